//! Cutting arrays into parts, and iterating over those.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use nd4rs::prelude::*;
use nd4rs::shape::{Indices, ravel_index, unravel_index};
use nd4rs::{ErrorKind, Result};

use crate::chains::{along, tensors};
use crate::support::*;
use crate::views::{random_range, random_slice, transposed};

#[track_caller]
fn check_all<'a>(
    views: impl IntoIterator<Item = ArrayView<'a, i32>, IntoIter: ExactSizeIterator>,
    expected: &[Model<i32>],
) {
    let views = views.into_iter();
    assert_eq!(views.len(), expected.len());
    assert_eq!(views.map(|view| Model::of(&view)).collect::<Vec<_>>(), expected);
}

/// Asserts that writing each view's number to it gives each of the `parts` of the memory that number.
#[track_caller]
fn check_numbering(
    laid: &Laid<i32>,
    parts: &[Model<usize>],
    views: impl for<'a> FnOnce(&'a mut ArrayRef<i32>) -> Vec<ArrayViewMut<'a, i32>>,
) {
    let (mut written, mut expected) = (laid.clone(), laid.memory.clone());
    (0..)
        .zip(parts)
        .for_each(|(number, part)| part.data.iter().for_each(|&place| expected[place] = number));
    (0..).zip(views(&mut written.view_mut())).for_each(|(number, mut view)| view.fill(number));
    assert_eq!(written.memory, expected);
}

#[test]
fn parts_cover_the_array_in_order() {
    small_cases(110, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        let (view, model, places, axes) =
            (laid.view(), laid.model(), laid.places(), some_axes(rng, shape.len()));
        check_all(view.tensors_along(&axes).unwrap(), &tensors(&model, &axes));
        check_numbering(&laid, &tensors(&places, &axes), |a| {
            a.tensors_along_mut(&axes).unwrap().collect()
        });
        let backwards: Vec<_> = tensors(&model, &axes).into_iter().rev().collect();
        check_all(view.tensors_along(&axes).unwrap().rev(), &backwards);
        let (mut middle, mut seen) = (view.tensors_along(&axes).unwrap(), Vec::new());
        let ends = [middle.next(), middle.next_back()].map(|end| end.map(|end| Model::of(&end)));
        middle.for_each(|part| seen.push(Model::of(&part)));
        let [first, last] = ends;
        assert!(first.into_iter().chain(seen).chain(last).eq(tensors(&model, &axes)));

        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let others: Vec<_> = (0..shape.len()).filter(|&other| other != axis).collect();
        check_all(view.lanes(axis).unwrap(), &tensors(&model, &[axis]));
        check_numbering(&laid, &tensors(&places, &[axis]), |a| {
            a.lanes_mut(axis).unwrap().collect()
        });
        check_all(view.axis_iter(axis).unwrap(), &tensors(&model, &others));
        check_all(view.unstack(axis).unwrap(), &tensors(&model, &others));
        check_numbering(&laid, &tensors(&places, &others), |a| a.unstack_mut(axis).unwrap());

        let (positions, size) = ((0..shape[axis]).collect::<Vec<_>>(), rng.usize(1..5));
        let chunks: Vec<_> =
            positions.chunks(size).map(|chunk| along(&places, chunk, axis)).collect();
        let values = |parts: &[Model<usize>]| {
            parts.iter().map(|part| part.map(|p| laid.memory[p])).collect::<Vec<_>>()
        };
        check_all(view.chunks(size, axis).unwrap(), &values(&chunks));
        check_numbering(&laid, &chunks, |a| a.chunks_mut(size, axis).unwrap().collect());

        let mut cuts = [rng.usize(0..=shape[axis]), rng.usize(0..=shape[axis])];
        cuts.sort();
        let pieces = [0..cuts[0], cuts[0]..cuts[1], cuts[1]..shape[axis]]
            .map(|r| along(&places, &positions[r], axis));
        check_all(view.split(cuts, axis).unwrap(), &values(&pieces));
        check_numbering(&laid, &pieces, |a| a.split_mut(cuts, axis).unwrap());
    });
}

#[test]
fn slices_can_be_held_together_exactly_when_they_are_disjoint() {
    let check = |laid: &Laid<i32>,
                 (first, a): (Vec<_>, Model<usize>),
                 (second, b): (Vec<_>, Model<usize>)| {
        let _case = Case(format!("{first:?} and {second:?}"));
        if a.data.iter().any(|place| b.data.contains(place)) {
            assert_eq!(
                failure(laid.clone().view_mut().slices_mut([&first, &second])).kind(),
                &ErrorKind::Overlap
            );
        } else {
            check_numbering(laid, &[a, b], |array| {
                array.slices_mut([&first, &second]).unwrap().into()
            });
        }
    };
    small_cases(111, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        check(&laid, random_slice(rng, &laid.places()), random_slice(rng, &laid.places()));
    });
    let mut rng = Rng::with_seed(112);
    let line = Laid::new(&mut rng, &[23], Family::C, |rng| rng.i32(..));
    for _ in 0..20_000 {
        let [first, second] = [(); 2].map(|()| {
            let (selector, positions) = random_range(&mut rng, 23);
            (vec![selector], along(&line.places(), &positions, 0))
        });
        check(&line, first, second);
    }
}

#[test]
fn copy_within_acts_as_if_through_a_temporary() {
    small_cases(113, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let len = rng.usize(0..=shape[axis]);
        let [from, to] = [(); 2].map(|()| rng.usize(0..=shape[axis] - len));
        let mut sources: Vec<_> = (0..shape[axis]).collect();
        sources.copy_within(from..from + len, to);
        let slice =
            |start: usize| [vec![(..).into(); axis], vec![(start..start + len).into()]].concat();
        laid.check_write(&along(&laid.model(), &sources, axis), |mut a| {
            a.copy_within(&slice(from), &slice(to)).unwrap()
        });
    });
}

#[test]
fn indices_ravel_and_unravel_in_either_order() {
    small_cases(114, |rng, shape, family| {
        let all = Model::from_fn(shape, <[usize]>::to_vec);
        for (order, expected) in [(Order::C, all.data.clone()), (Order::F, transposed(&all).data)] {
            assert!(Indices::new(shape, order).eq(expected.iter().cloned()));
            let Some((position, index)) = rng.choice(expected.iter().enumerate()) else { continue };
            assert_eq!(ravel_index(index, shape, order).unwrap(), position);
            assert_eq!(unravel_index(position, shape, order).unwrap(), *index);
        }
        let mut laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        let model = laid.model();
        assert_eq!(
            laid.view().indexed_iter().filter(|(index, x)| model.at(index) == **x).count(),
            model.data.len()
        );
        laid.view_mut()
            .indexed_iter_mut()
            .for_each(|(index, x)| *x = model.position(&index) as i32);
        assert!(laid.model().data.into_iter().eq(0..model.data.len() as i32));
    });
}

#[cfg(feature = "rayon")]
#[test]
fn parts_iterate_in_parallel() {
    use rayon::prelude::*;

    in_pool(3, || {
        small_cases(115, |rng, shape, family| {
            let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
            let Some(axis) = rng.choice(0..shape.len()) else { return };
            let lanes = laid.view().lanes(axis).unwrap().into_par_iter().with_max_len(2);
            check_all(lanes.collect::<Vec<_>>(), &tensors(&laid.model(), &[axis]));
            laid.check_write(&Model::from_fn(shape, |index| index[axis] as i32), |mut a| {
                let parts = a.axis_iter_mut(axis).unwrap().into_par_iter();
                parts.enumerate().for_each(|(i, mut part)| part.fill(i as i32));
            });
        });
        let rows = Array::<u8>::zeros([1001, 2]);
        let pieces = || rows.rows().unwrap().into_par_iter().fold(|| (), |(), _| ()).count();
        assert_eq!((nd4rs::with_threads(1, pieces), nd4rs::with_threads(2, pieces)), (1, 2));
    });
}

#[test]
fn order_and_hash_ignore_the_layout() {
    let hasher = RandomState::new();
    small_cases(116, |rng, shape, family| {
        let (a, b) = (
            Laid::new(rng, shape, family, |rng| rng.i32(0..2)),
            Laid::any(rng, shape, |rng| rng.i32(0..2)),
        );
        assert_eq!(a.view().total_cmp(&b.view()), a.model().data.cmp(&b.model().data));
        assert_eq!(
            hasher.hash_one(a.view()) == hasher.hash_one(b.view().to_owned()),
            a.model() == b.model()
        );
        a.model().zip(&b.model(), |x, y| x < y).check(&a.view().less(b.view()).unwrap());
        a.model().zip(&b.model(), |x, y| x >= y).check(&a.view().greater_equal(b.view()).unwrap());
        a.model().map(|x| x != 1).check(&a.view().not_equal(1).unwrap());
    });
    let ascending = [f64::NEG_INFINITY, -0.0, 0.0, f64::INFINITY, -f64::NAN].map(Array::scalar);
    assert!(ascending.is_sorted_by(|a, b| a.total_cmp(b).is_lt()));
    assert_eq!(array![f32::NAN].total_cmp(&array![-f32::NAN]), Ordering::Equal);
}

#[test]
fn bad_parts_name_the_value_and_the_bounds() -> Result<()> {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    for (found, wanted) in [
        (message(a.split_at(4, 1)), "split_at: cannot cut at 4 on axis 1 of length 3"),
        (message(a.split(2, 1)), "split: axis 1 of length 3 does not divide into 2 equal parts"),
        (message(a.split(0, 1)), "split: axis 1 of length 3 does not divide into 0 equal parts"),
        (message(a.split_mut([2, 1], 1)), "split: the cuts must ascend, but 1 follows 2"),
        (message(a.unstack(2)), "unstack: axis 2 is out of range for rank 2"),
        (message(a.chunks(0, 0)), "chunks: a chunk cannot have length 0"),
        (message(a.lanes(-3)), "lanes: axis -3 is out of range for rank 2"),
        (message(a.row(0)?.rows()), "rows: needs a matrix, but the shape is [3]"),
        (
            message(a.slices_mut([s![0], s![1], s![.., 2]])),
            "slices_mut: slices 0 and 2 of [2, 3] overlap",
        ),
        (message(a.copy_within(s![0], s![.., 0])), "copy_within: cannot broadcast [3] to [2]"),
        (
            message(unravel_index(6, [2, 3], Order::C)),
            "unravel_index: position 6 is out of range for shape [2, 3]",
        ),
        (
            message(ravel_index([0, 3], [2, 3], Order::C)),
            "ravel_index: index 3 is out of range for axis 1 of length 3",
        ),
    ] {
        assert_eq!(found, wanted);
    }
    assert_eq!(a, array![[1, 2, 3], [4, 5, 6]]);
    Ok(())
}

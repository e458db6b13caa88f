//! Joining, repeating and padding against the naive model.

use nd4rs::prelude::*;
use nd4rs::{Indexing, Result, concat, hstack, meshgrid, stack, vstack};

use crate::allocator::taken;
use crate::chains::{along, replaced};
use crate::support::*;

fn any(rng: &mut Rng) -> i32 {
    rng.i32(1..)
}

#[test]
fn concat_and_stack_place_every_element() {
    cases(130, |rng, shape, family| {
        let arrays = [Laid::new(rng, shape, family, any), Laid::any(rng, shape, any)];
        let (models, at) = (arrays.each_ref().map(Laid::model), rng.usize(0..=shape.len()));
        let stacked = Model::from_fn(&[&shape[..at], &[2], &shape[at..]].concat(), |i| {
            models[i[at]].at(&replaced(i, at, &[]))
        });
        stacked.check(&stack(arrays.iter().map(Laid::view), at).unwrap());

        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let lengths = [rng.usize(0..=shape[axis]), 0, rng.usize(0..=shape[axis])];
        let pieces = lengths.map(|len| Laid::any(rng, &replaced(shape, axis, &[len]), any));
        let models = pieces.each_ref().map(Laid::model);
        let joined =
            Model::from_fn(&replaced(shape, axis, &[lengths[0] + lengths[2]]), |i| {
                match i[axis].checked_sub(lengths[0]) {
                    None => models[0].at(i),
                    Some(position) => models[2].at(&replaced(i, axis, &[position])),
                }
            });
        joined.check(&concat(pieces.iter().map(Laid::view), axis).unwrap());
    });
}

#[test]
fn many_small_pieces_join_on_threads() -> Result<()> {
    let a = Array::arange(0, 300_000, 1)?.into_reshape([600, 500])?;
    assert_eq!(stack(a.columns()?, 1)?, a);
    assert_eq!(concat(a.chunks(7, 0)?, 0)?, a);
    Ok(())
}

#[test]
fn narrow_pieces_join_slab_by_slab() -> Result<()> {
    let a = Array::from_fn([3001, 97], |i| (i[0] * 97 + i[1]) as u16);
    for cut in [1, 2, 3, 7, 15, 16, 31, 33, 48] {
        let pieces = [a.slice_axis(..cut, 1)?.to_owned(), a.slice_axis(cut.., 1)?.to_owned()];
        Model::of(&a).check(&concat(&pieces, 1)?);
    }
    Ok(())
}

#[test]
fn stacking_promotes_low_ranks_as_numpy_does() -> Result<()> {
    let (row, matrix) = (array![1, 2], array![[3, 4], [5, 6]]);
    assert_eq!(vstack([&row, &matrix])?, array![[1, 2], [3, 4], [5, 6]]);
    assert_eq!(vstack([Array::scalar(1), Array::scalar(2)])?, array![[1], [2]]);
    assert_eq!(hstack([&row, &Array::scalar(3)])?, array![1, 2, 3]);
    assert_eq!(hstack([matrix.view(), matrix.t()])?, array![[3, 4, 3, 5], [5, 6, 4, 6]]);
    Ok(())
}

#[test]
fn tile_repeat_and_roll() {
    small_cases(131, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, any);
        let (view, model) = (laid.view(), laid.model());
        let counts: Vec<_> =
            (0..rng.usize(0..4)).map(|_| [0, 1, 1, 2, 2, 2, 3][rng.usize(..7)]).collect();
        let rank = shape.len().max(counts.len());
        let [lengths, times] =
            [shape, &counts].map(|list| [&vec![1; rank - list.len()], list].concat());
        let tiled: Vec<_> = lengths.iter().zip(&times).map(|(len, count)| len * count).collect();
        let wrapped = |index: &[usize]| {
            model.at(&index.iter().zip(&lengths).map(|(i, len)| i % len).collect::<Vec<_>>())
        };
        Model::from_fn(&tiled, wrapped).check(&view.tile(&counts).unwrap());

        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let (len, count, shift) = (shape[axis], rng.usize(0..4), rng.i64(-300..300));
        along(&model, &(0..len * count).map(|i| i / count).collect::<Vec<_>>(), axis)
            .check(&view.repeat(count, axis).unwrap());
        let counts: Vec<_> = (0..len).map(|_| rng.usize(0..3)).collect();
        let repeated: Vec<_> = (0..len).flat_map(|i| vec![i; counts[i]]).collect();
        along(&model, &repeated, axis).check(&view.repeat_each(&counts, axis).unwrap());
        let rolled: Vec<_> =
            (0..len as i64).map(|i| (i - shift).rem_euclid(len as i64) as usize).collect();
        along(&model, &rolled, axis).check(&view.roll(shift, axis).unwrap());
    });
    assert_eq!(Array::<u8>::ones([1; 64]).tile([3, 1]).unwrap().len(), 3);
}

#[test]
fn padding_matches_numpy() -> Result<()> {
    let wide = |fill| array![1, 2, 3].pad([(5, 4)], fill).map(Array::into_vec);
    assert_eq!(wide(Pad::Edge)?, [1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3]);
    assert_eq!(wide(Pad::Reflect)?, [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]);
    assert_eq!(wide(Pad::Symmetric)?, [2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1]);
    assert_eq!(wide(Pad::Wrap)?, [2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]);
    assert_eq!(array![7].pad([(2, 1)], Pad::Reflect)?, array![7, 7, 7, 7]);
    assert_eq!(Array::zeros([0]).pad([(1, 1)], Pad::Constant(4))?, array![4, 4]);
    assert_eq!(Array::<u8>::zeros([0, 2]).pad([(0, 0), (1, 1)], Pad::Edge)?.shape(), [0, 4]);
    Ok(())
}

#[test]
fn padding_fills_the_corners_on_every_layout() {
    small_cases(132, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, any);
        let margins: Vec<_> = shape
            .iter()
            .map(|&len| (rng.usize(0..=len.min(1)), rng.usize(0..=len.min(1))))
            .collect();
        let padded: Vec<_> =
            shape.iter().zip(&margins).map(|(len, (before, after))| before + len + after).collect();
        let model = laid.model();
        let nearest = Model::from_fn(&padded, |index| {
            let inside: Vec<_> = (0..shape.len())
                .map(|a| index[a].saturating_sub(margins[a].0).min(shape[a] - 1))
                .collect();
            (model.at(&inside), (0..shape.len()).all(|a| inside[a] + margins[a].0 == index[a]))
        });
        nearest.map(|(x, _)| x).check(&laid.view().pad(&margins, Pad::Edge).unwrap());
        nearest
            .map(|(x, is_inside)| if is_inside { x } else { -5 })
            .check(&laid.view().pad(&margins, Pad::Constant(-5)).unwrap());
    });
}

#[test]
fn triangles_and_diagonals() {
    cases(133, |rng, shape, family| {
        let Some(row) = shape.len().checked_sub(2) else { return };
        let (laid, k) = (
            Laid::new(rng, shape, family, any),
            [isize::MIN, -2, -1, 0, 0, 1, 3, isize::MAX][rng.usize(..8)],
        );
        let diagonals = Model::from_fn(shape, |i| i[row + 1] as isize - i[row] as isize);
        laid.model()
            .zip(&diagonals, |x, d| if d >= k { x } else { 0 })
            .check(&laid.view().triu(k).unwrap());
        laid.model()
            .zip(&diagonals, |x, d| if d <= k { x } else { 0 })
            .check(&laid.view().tril(k).unwrap());
    });
    assert_eq!(Array::eye(2), array![[true, false], [false, true]]);
    assert_eq!(array![1, 2].diag(-1).unwrap(), array![[0, 0, 0], [1, 0, 0], [0, 2, 0]]);
}

#[test]
fn grids_and_one_hot() -> Result<()> {
    let vectors = [array![1, 2], array![3, 4, 5], array![6]];
    for (indexing, shape, axes) in
        [(Indexing::Ij, [2, 3, 1], [0, 1, 2]), (Indexing::Xy, [3, 2, 1], [1, 0, 2])]
    {
        for (i, grid) in meshgrid(&vectors, indexing)?.iter().enumerate() {
            Model::from_fn(&shape, |index| vectors[i][[index[axes[i]]]]).check(grid);
        }
    }
    let classes = array![[2_u8, 0, 1], [1, 1, 3]];
    for axis in 0..3 {
        let shape = [&[2, 3][..axis], &[4], &[2, 3][axis..]].concat();
        let expected = |i: &[usize]| {
            if usize::from(classes[replaced(i, axis, &[])]) == i[axis] { 'x' } else { '.' }
        };
        Model::from_fn(&shape, expected)
            .check(&Array::one_hot_values(&classes, 4, 'x', '.', axis)?);
    }
    Model::from_fn(&[300, 2, 70], |i| [i[0], i[1], i[2]])
        .check(&Array::from_fn([300, 2, 70], |i| [i[0], i[1], i[2]]));
    Ok(())
}

#[test]
fn appending_works_from_any_layout() {
    small_cases(134, |rng, shape, family| {
        let Some((&rows, rest)) = shape.split_first() else { return };
        let start = Laid::new(rng, shape, family.writable(), any);
        let (block, row) = (Laid::any(rng, &[&[3], rest].concat(), any), Laid::any(rng, rest, any));
        let mut a = start.owned();
        a.push(row.view()).unwrap();
        a.append(block.view()).unwrap();
        let data = [start.model().data, row.model().data, block.model().data].concat();
        Model { shape: [&[rows + 4], rest].concat(), data }.check(&a);
    });
}

#[test]
fn appending_is_amortised() {
    let (mut a, row) = (Array::zeros([0, 4]), array![1_u64, 2, 3, 4]);
    let memory = taken(|| (0..10_000).for_each(|_| a.push(&row).unwrap()));
    assert!(memory.count <= 16 && memory.bytes <= 4 * a.len() * size_of::<u64>(), "{memory:?}");
}

#[test]
fn bad_arguments_name_the_value_and_change_nothing() {
    let (mut a, v) = (array![[1, 2, 3], [4, 5, 6]], array![1, 2]);
    for (found, wanted) in [
        (
            message(concat([a.view(), a.t()], 0)),
            "concat: array 1 of shape [3, 2] does not fit [2, 3] along axis 0",
        ),
        (message(concat([&a], 2)), "concat: axis 2 is out of range for rank 2"),
        (message(concat(Vec::<Array<u8>>::new(), 0)), "concat: needs at least one array"),
        (
            message(stack([&a, &v], 0)),
            "stack: array 1 of shape [2] does not fit [2, 3], which has another rank",
        ),
        (message(stack([&a], -4)), "stack: axis -4 is out of range for rank 3"),
        (message(v.tile([1 << 62, 2])), "tile: shape [4611686018427387904, 4] is too large"),
        (message(a.repeat_each([1, -1], 0)), "repeat_each: a count is negative"),
        (message(a.repeat_each([1], 0)), "repeat_each: 1 counts do not match axis 0 of [2, 3]"),
        (message(a.roll(1, 2)), "roll: axis 2 is out of range for rank 2"),
        (
            message(a.pad([(1, 1)], Pad::Edge)),
            "pad: needs one axis for each of the 1 pairs of margins, but the shape is [2, 3]",
        ),
        (
            message(Array::<u8>::zeros([0]).pad([(1, 0)], Pad::Wrap)),
            "pad: axis 0 of [0] has no element to fill its margin with",
        ),
        (message(v.triu(0)), "triu: needs a matrix or a batch of them, but the shape is [2]"),
        (message(meshgrid([&a], Indexing::Ij)), "meshgrid: needs vectors, but the shape is [2, 3]"),
        (
            message(Array::<f32>::one_hot([0, -1], 3, -1)),
            "one_hot: class -1 is out of range for a depth of 3",
        ),
        (message(a.push(&v)), "push: cannot add [1, 2] to the first axis of [2, 3]"),
    ] {
        assert_eq!(found, wanted);
    }
    assert_eq!(a, array![[1, 2, 3], [4, 5, 6]]);
}

#[test]
fn counts_of_any_size_are_repeated() -> Result<()> {
    let counts = [20, 0, 9, 8, 0, 0, 7, 1, 33, 0];
    let wanted = (0..10).zip(counts).flat_map(|(value, count)| std::iter::repeat_n(value, count));
    assert_eq!(Array::arange(0, 10, 1)?.repeat_each(counts, 0)?, Array::from_iter(wanted));
    Ok(())
}

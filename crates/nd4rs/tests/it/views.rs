//! Views, copies and iteration against the naive model.

use nd4rs::prelude::*;
use nd4rs::shape::{Layout, Selector};
use nd4rs::{ErrorKind, Result};

use crate::support::*;

#[test]
fn elements_lie_where_the_strides_say() {
    small_cases(1, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        let (view, model) = (laid.view(), laid.model());
        model.check(&view);
        assert_eq!(
            (view.len(), view.rank(), view.is_empty()),
            (model.data.len(), shape.len(), model.data.is_empty())
        );
        indices(shape, |index| {
            let from_end: Vec<i64> =
                index.iter().zip(shape).map(|(&i, &n)| i as i64 - n as i64).collect();
            assert_eq!(view.get(from_end), Some(&model.at(index)));
        });
        let places = laid.places().data;
        let is_run = places.windows(2).all(|pair| pair[1] == pair[0] + 1);
        assert_eq!(view.as_slice(), is_run.then_some(&model.data[..]));
    });
}

#[test]
fn iterators_are_row_major_from_either_end() {
    small_cases(2, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        let model = laid.model();
        let (mut ours, mut theirs) = (laid.view().iter(), model.data.iter());
        for _ in 0..6 {
            let n = rng.usize(0..9);
            assert_eq!(ours.nth(n), theirs.nth(n));
            assert_eq!(ours.next_back(), theirs.next_back());
            assert_eq!(ours.next(), theirs.next());
            assert_eq!(ours.len(), theirs.len());
            let mut rest = Vec::new();
            ours.clone().for_each(|&x| rest.push(x));
            assert_eq!(rest, theirs.as_slice());
        }
        let counted = Model { shape: shape.to_vec(), data: (0..).take(model.data.len()).collect() };
        laid.check_write(&counted, |view| view.into_iter().zip(0..).for_each(|(x, i)| *x = i));
    });
}

fn check_copies<T: Copy + PartialEq + std::fmt::Debug + Send + Sync>(
    rng: &mut Rng,
    shape: &[usize],
    family: Family,
    value: fn(&mut Rng) -> T,
) {
    let laid = Laid::new(rng, shape, family, value);
    let (view, model) = (laid.view(), laid.model());
    assert!(view.to_vec() == model.data);
    for order in [Order::C, Order::F] {
        let copy = view.to_contiguous(order);
        model.check(&copy);
        assert!(copy.is_contiguous(order) && copy == view);
        assert_eq!(copy.is_view(), view.is_contiguous(order));
    }

    let target = Laid::new(rng, shape, family.writable(), value);
    target.model().check(&target.owned().clone());
    assert!(target.owned().into_vec() == target.model().data);
    let source_shape = broadcastable(rng, shape);
    let source = Laid::any(rng, &source_shape, value);
    let assigned = target.model().zip(&source.model(), |_, x| x);
    target.check_write(&assigned, |mut view| view.assign(source.view()).unwrap());
    let filler = value(rng);
    target.check_write(&model.map(|_| filler), |mut view| view.fill(filler));
}

#[test]
fn copies_keep_every_element() {
    cases(3, |rng, shape, family| match rng.u32(0..6) {
        0 => check_copies(rng, shape, family, |rng| rng.u8(..)),
        1 => check_copies(rng, shape, family, |rng| rng.u16(..)),
        2 => check_copies(rng, shape, family, |rng| rng.u64(..)),
        3 => check_copies(rng, shape, family, fraction::<Complex64>),
        _ => check_copies(rng, shape, family, |rng| rng.u32(..)),
    });
}

#[test]
fn any_copy_type_can_be_stored() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(256))]
    struct Aligned(u8);

    small_cases(4, |rng, shape, family| match rng.u32(0..5) {
        0 => check_copies(rng, shape, family, |_| ()),
        1 => check_copies(rng, shape, family, |rng| [rng.u8(..); 3]),
        2 => check_copies(rng, shape, family, |rng| (rng.u8(..), rng.u32(..))),
        3 => check_copies(rng, shape, family, |rng| ["a", "b", "c"][rng.usize(..3)]),
        _ => check_copies(rng, shape, family, |rng| Aligned(rng.u8(..))),
    });
    let huge = Array::from_vec([2, 2], (0..4).map(|i| [i; 70_000]).collect::<Vec<[u8; 70_000]>>())
        .unwrap();
    assert!(huge.t().to_owned().iter().map(|x| x[69_999]).eq([0, 2, 1, 3]));
}

/// Returns a range as a selector, and as the positions that Python would take.
pub(crate) fn random_range(rng: &mut Rng, len: usize) -> (Selector, Vec<usize>) {
    let (n, step) = (len as i64, [1, 1, 1, 2, 3, -1, -1, -2, 7][rng.usize(..9)]);
    let mut bound = || (rng.u32(0..3) == 0).then(|| rng.i64(-n - 2..=n + 2));
    let (start, end, inclusive) = (bound(), bound(), rng.bool());
    let selector = match (start, end) {
        (None, None) => Selector::stepped(.., step),
        (Some(start), None) => Selector::stepped(start.., step),
        (None, Some(end)) if inclusive => Selector::stepped(..=end, step),
        (None, Some(end)) => Selector::stepped(..end, step),
        (Some(start), Some(end)) if inclusive => Selector::stepped(start..=end, step),
        (Some(start), Some(end)) => Selector::stepped(start..end, step),
    };
    let place = |bound: i64| if bound < 0 { bound + n } else { bound };
    let ahead = |from: i64, to: i64, or_at: bool| (to - from) * step > 0 || (or_at && from == to);
    let mut positions: Vec<i64> = if step > 0 { (0..n).collect() } else { (0..n).rev().collect() };
    positions.retain(|&i| start.is_none_or(|start| ahead(place(start), i, true)));
    positions.retain(|&i| end.is_none_or(|end| ahead(i, place(end), inclusive)));
    (
        selector,
        positions.into_iter().step_by(step.unsigned_abs() as usize).map(|i| i as usize).collect(),
    )
}

/// Returns random selectors, and what they take from `model`.
pub(crate) fn random_slice<T: Clone>(rng: &mut Rng, model: &Model<T>) -> (Vec<Selector>, Model<T>) {
    let rank = model.shape.len();
    let skip_from = rng.usize(0..=rank);
    let skipped = if rng.bool() { skip_from..rng.usize(skip_from..=rank) } else { rank..rank };
    // For each old axis: its positions, and the new axis that runs over them.
    let (mut selectors, mut shape, mut sources) = (Vec::new(), Vec::new(), Vec::new());
    for (axis, &len) in model.shape.iter().enumerate() {
        if axis == skipped.start && (skipped.end < rank || rng.bool()) {
            selectors.push(Selector::ELLIPSIS);
        }
        if !skipped.contains(&axis) && rng.u32(0..8) == 0 {
            selectors.push(NewAxis.into());
            shape.push(1);
        }
        let positions = if skipped.contains(&axis) {
            (0..len).collect()
        } else if len > 0 && rng.u32(0..5) == 0 {
            let at = rng.usize(..len);
            selectors.push(if rng.bool() {
                at.into()
            } else {
                (at as isize - len as isize).into()
            });
            sources.push((vec![at], None));
            continue;
        } else {
            let (selector, positions) = random_range(rng, len);
            selectors.push(selector);
            positions
        };
        shape.push(positions.len());
        sources.push((positions, Some(shape.len() - 1)));
    }
    let sliced = Model::from_fn(&shape, |index| {
        let old = sources.iter().map(|(positions, new)| positions[new.map_or(0, |new| index[new])]);
        model.at(&old.collect::<Vec<_>>())
    });
    (selectors, sliced)
}

#[test]
fn slices_select_as_python_does() {
    small_cases(5, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        for _ in 0..4 {
            let (selectors, expected) = random_slice(rng, &laid.model());
            let _case = Case(format!("{selectors:?}"));
            expected.check(&laid.view().slice(&selectors).unwrap());
            expected.check(&laid.clone().view_mut().slice_mut(&selectors).unwrap());
            expected.check(&laid.owned().into_slice(&selectors).unwrap());
        }
    });
}

pub(crate) fn permuted<T: Clone>(model: &Model<T>, axes: &[usize]) -> Model<T> {
    let shape: Vec<_> = axes.iter().map(|&axis| model.shape[axis]).collect();
    Model::from_fn(&shape, |index| {
        let mut old = vec![0; axes.len()];
        axes.iter().zip(index).for_each(|(&axis, &i)| old[axis] = i);
        model.at(&old)
    })
}

pub(crate) fn transposed<T: Clone>(model: &Model<T>) -> Model<T> {
    permuted(model, &(0..model.shape.len()).rev().collect::<Vec<_>>())
}

pub(crate) fn reshaped<T: Clone>(model: &Model<T>, shape: &[usize], order: Order) -> Model<T> {
    match order {
        Order::C => Model { shape: shape.to_vec(), data: model.data.clone() },
        Order::F => {
            let shape = shape.iter().rev().copied().collect();
            transposed(&Model { shape, data: transposed(model).data })
        }
    }
}

/// Returns another shape of as many elements, by splitting and joining axes.
pub(crate) fn random_reshape(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let mut result: Vec<usize> = Vec::new();
    for &len in shape {
        let factor =
            (2..len).find(|&factor| len.is_multiple_of(factor)).filter(|_| rng.bool()).unwrap_or(1);
        for part in [factor, len / factor] {
            match result.last_mut() {
                Some(last) if rng.u32(0..if part == 1 { 1 } else { 4 }) == 0 => *last *= part,
                _ => result.push(part),
            }
        }
    }
    result
}

#[test]
fn permuting_and_broadcasting_move_no_element() {
    small_cases(6, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        let mut axes: Vec<usize> = (0..shape.len()).collect();
        rng.shuffle(&mut axes);
        permuted(&laid.model(), &axes).check(&laid.view().permute(&axes).unwrap());
        transposed(&laid.model()).check(&laid.view().t());

        let small_shape = broadcastable(rng, shape);
        let small = Laid::new(rng, &small_shape, family, |rng| rng.i32(..));
        laid.model()
            .zip(&small.model(), |_, x| x)
            .check(&small.view().broadcast_to(shape).unwrap());
    });
}

#[test]
fn reshape_copies_only_when_no_strides_fit() {
    small_cases(7, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        for order in [Order::C, Order::F] {
            let new_shape = random_reshape(rng, shape);
            let (expected, places) = (
                reshaped(&laid.model(), &new_shape, order),
                reshaped(&laid.places(), &new_shape, order),
            );
            // Strides exist exactly when each place is the sum of its steps along the axes.
            let mut has_strides = true;
            indices(&new_shape, |index| {
                let step = |axis: usize| {
                    let unit: Vec<_> = (0..index.len()).map(|a| usize::from(a == axis)).collect();
                    index[axis] as isize * (places.at(&unit) as isize - places.data[0] as isize)
                };
                let offset: isize = (0..index.len()).map(step).sum();
                has_strides &= places.data[0] as isize + offset == places.at(index) as isize;
            });

            let result = laid.view().reshape_with(&new_shape, order).unwrap();
            expected.check(&result);
            assert_eq!(
                result.is_view(),
                has_strides,
                "{:?} as {new_shape:?}, {order:?}",
                laid.strides
            );
            assert_eq!(laid.view().reshape_view(&new_shape, order).is_ok(), has_strides);
            if family != Family::Broadcast {
                expected.check(&laid.owned().into_reshape_with(&new_shape, order).unwrap());
            }
        }
    });
}

#[test]
fn bad_views_name_the_values() {
    let a = Array::<u8>::zeros([2, 3]);
    for (found, wanted) in [
        (message(a.slice(s![0, -4])), "slice: index -4 is out of range for axis 1 of length 3"),
        (
            message(a.slice(s![usize::MAX])),
            "slice: index 18446744073709551615 is out of range for axis 0 of length 2",
        ),
        (message(a.slice(s![0, 0, 0])), "slice: 3 selectors are too many for shape [2, 3]"),
        (message(a.slice(s![.., ..;0])), "slice: axis 1 has a step of 0"),
        (message(a.slice(s![..., 0, ...])), "slice: `...` can appear only once"),
        (
            message(a.slice(s![[0, 1]])),
            "slice: the list on axis 0 cannot be a view; use `select` or `put`",
        ),
        (message(a.slice(&vec![NewAxis.into(); 63])), "slice: rank 65 is over the limit of 64"),
        (message(a.permute([0, 2])), "permute: axis 2 is out of range for rank 2"),
        (message(a.permute([1, -1])), "permute: axis 1 is named twice"),
        (message(a.permute([1])), "permute: [1] does not name every axis of [2, 3]"),
        (message(a.broadcast_to([3, 3])), "broadcast_to: cannot broadcast [2, 3] to [3, 3]"),
        (message(a.reshape([4, INFER])), "reshape: cannot arrange 6 elements as [4, INFER]"),
        (message(a.item()), "item: needs exactly one element, but the shape is [2, 3]"),
        (panic_message(|| a[[1, 3]]), "index: index 3 is out of range for axis 1 of length 3"),
        (panic_message(|| a[[1]]), "index: [1] does not have one position for each axis of [2, 3]"),
    ] {
        assert_eq!(found, wanted);
    }
}

#[test]
fn extreme_bounds_and_steps_do_not_overflow() -> Result<()> {
    let a = array![1, 2, 3];
    assert_eq!(a.slice(s![i64::MIN..=i64::MAX])?, a);
    assert_eq!(a.slice(s![..=usize::MAX;usize::MAX])?, array![1]);
    assert_eq!(a.slice(s![i64::MAX..=i64::MIN;i64::MIN])?, array![3]);
    Ok(())
}

#[test]
fn borrowed_layouts_are_validated() -> Result<()> {
    let mut memory = [0; 6];
    let kind = |result: Result<ArrayViewMut<'_, i32>>| failure(result).kind().clone();
    for (shape, strides, start, wanted) in [
        ([2, 3], [3, 1], 1, ErrorKind::OutOfBounds),
        ([2, 3], [-3, 1], 2, ErrorKind::OutOfBounds),
        ([0, 3], [3, 1], 7, ErrorKind::OutOfBounds),
        ([2, 3], [3, 1], usize::MAX, ErrorKind::OutOfBounds),
        ([2, 3], [2, 1], 0, ErrorKind::Overlap),
        ([2, 3], [0, 1], 0, ErrorKind::Overlap),
        ([2, 2], [-1, 1], 1, ErrorKind::Overlap),
    ] {
        assert_eq!(
            kind(ArrayViewMut::from_layout(Layout::new(shape, strides)?, start, &mut memory)),
            wanted
        );
    }
    assert!(Layout::new([3, 2], [isize::MAX / 2, 2]).is_err());
    assert!(Layout::new([1], [isize::MIN]).is_err());
    assert!(Layout::new([2], [1, 1]).is_err());
    Ok(())
}

#[test]
fn views_have_the_auto_traits_of_slices() {
    fn is_send<T: Send>() {}
    fn is_sync<T: Sync>() {}
    /// A guard can be shared among threads but not sent, and a `Cell` the other way round.
    type SyncOnly = std::sync::MutexGuard<'static, u8>;
    is_send::<ArrayView<'_, SyncOnly>>();
    is_sync::<ArrayViewMut<'_, SyncOnly>>();
    is_send::<ArrayViewMut<'_, std::cell::Cell<u8>>>();
    is_send::<(Array<f32>, CowArray<'_, f32>, AnyArray, nd4rs::Error)>();
    is_sync::<(Array<f32>, CowArray<'_, f32>, AnyArray, nd4rs::Error)>();
    assert_eq!(size_of::<Result<()>>(), size_of::<usize>());
}

#[test]
fn each_index_reaches_its_element() {
    small_cases(77, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        let view = laid.view();
        assert_eq!(Model::from_fn(shape, |index| view[index]), laid.model());
    });
}

//! Random chains of views, ending in a read or a write, against the naive model.
//!
//! The model's elements are places in memory, so it says which elements a write may change.

use nd4rs::prelude::*;
use nd4rs::shape::Selector;
use nd4rs::{ErrorKind, Result};

use crate::support::*;
use crate::views::{permuted, random_range, random_reshape, random_slice, reshaped, transposed};

#[derive(Debug)]
enum Step {
    Slice(Vec<Selector>),
    SliceAxis(Selector, usize),
    IndexAxis(usize, usize),
    TensorAlong(usize, Vec<usize>),
    Transpose,
    Permute(Vec<usize>),
    Swap(usize, usize),
    Move(usize, usize),
    Flip(Vec<usize>),
    Diagonal(isize),
    Squeeze,
    Expand(usize),
    Reshape(Vec<usize>, Order),
    Back(usize, usize),
    Windows(usize, usize),
    Broadcast(Vec<usize>),
}

/// Returns the given positions along `axis`.
pub(crate) fn along<T: Clone>(model: &Model<T>, positions: &[usize], axis: usize) -> Model<T> {
    let mut shape = model.shape.clone();
    shape[axis] = positions.len();
    Model::from_fn(&shape, |index| model.at(&replaced(index, axis, &[positions[index[axis]]])))
}

/// Returns `list` with `items` in place of the one at `at`.
pub(crate) fn replaced(list: &[usize], at: usize, items: &[usize]) -> Vec<usize> {
    [&list[..at], items, &list[at + 1..]].concat()
}

/// Returns the sub-arrays that span `axes`.
pub(crate) fn tensors<T: Clone>(model: &Model<T>, axes: &[usize]) -> Vec<Model<T>> {
    let shape: Vec<_> =
        (0..model.shape.len()).filter(|a| axes.contains(a)).map(|a| model.shape[a]).collect();
    model.groups(axes).data.into_iter().map(|data| Model { shape: shape.clone(), data }).collect()
}

/// Returns a step that suits `model`, and what it gives.
fn random_step(
    rng: &mut Rng,
    model: &Model<usize>,
    writable: bool,
) -> Option<(Step, Model<usize>)> {
    let (shape, rank) = (&model.shape, model.shape.len());
    let (axis, other) = (rng.choice(0..rank), rng.choice(0..rank));
    let mut axes: Vec<usize> = (0..rank).collect();
    let with_shape = |shape: Vec<usize>| Model { shape, data: model.data.clone() };
    Some(match rng.u32(0..if writable { 14 } else { 16 }) {
        0 => {
            let (selectors, sliced) = random_slice(rng, model);
            (Step::Slice(selectors), sliced)
        }
        1 => {
            let (selector, positions) = random_range(rng, shape[axis?]);
            (Step::SliceAxis(selector, axis?), along(model, &positions, axis?))
        }
        2 => {
            let at = rng.choice(0..shape[axis?])?;
            let data = along(model, &[at], axis?).data;
            (Step::IndexAxis(at, axis?), Model { shape: replaced(shape, axis?, &[]), data })
        }
        3 => {
            let axes = some_axes(rng, rank);
            let (number, tensor) = rng.choice(tensors(model, &axes).into_iter().enumerate())?;
            (Step::TensorAlong(number, axes), tensor)
        }
        4 => (Step::Transpose, transposed(model)),
        5 => {
            rng.shuffle(&mut axes);
            (Step::Permute(axes.clone()), permuted(model, &axes))
        }
        6 => {
            axes.swap(axis?, other?);
            (Step::Swap(axis?, other?), permuted(model, &axes))
        }
        7 => {
            axes.remove(axis?);
            axes.insert(other?, axis?);
            (Step::Move(axis?, other?), permuted(model, &axes))
        }
        8 => {
            let axes = some_axes(rng, rank);
            let flip = |m: Model<usize>, &a: &usize| {
                along(&m, &(0..shape[a]).rev().collect::<Vec<_>>(), a)
            };
            (Step::Flip(axes.clone()), axes.iter().fold(model.clone(), flip))
        }
        9 => {
            let ((batch, &[rows, cols]), k) = (shape.split_last_chunk()?, rng.isize(-2..=2));
            let cell =
                |row: usize| Some([row, row.checked_add_signed(k).filter(|&col| col < cols)?]);
            let cells: Vec<_> = (0..rows).filter_map(cell).collect();
            let at =
                |index: &[usize]| model.at(&replaced(index, rank - 2, &cells[index[rank - 2]]));
            (Step::Diagonal(k), Model::from_fn(&[batch, &[cells.len()]].concat(), at))
        }
        10 => (Step::Squeeze, with_shape(shape.iter().copied().filter(|&len| len != 1).collect())),
        11 => {
            let at = rng.usize(0..=rank);
            (Step::Expand(at), with_shape([&shape[..at], &[1], &shape[at..]].concat()))
        }
        12 => {
            let (new, order) =
                (random_reshape(rng, shape), if rng.bool() { Order::C } else { Order::F });
            (Step::Reshape(new.clone(), order), reshaped(model, &new, order))
        }
        13 => {
            let cut = rng.usize(0..=shape[axis?]);
            (Step::Back(cut, axis?), along(model, &(cut..shape[axis?]).collect::<Vec<_>>(), axis?))
        }
        14 => {
            let (axis, size) = (axis?, 1 + rng.choice(0..shape[axis?].min(3))?);
            let new = [replaced(shape, axis, &[shape[axis] - size + 1]), vec![size]].concat();
            let at = |index: &[usize]| {
                model.at(&replaced(&index[..rank], axis, &[index[axis] + index[rank]]))
            };
            (Step::Windows(size, axis), Model::from_fn(&new, at))
        }
        _ => {
            let new = [&[2], &shape[..]].concat();
            (Step::Broadcast(new.clone()), Model::from_fn(&new, |index| model.at(index)))
        }
    })
}

fn read<'a>(view: &ArrayView<'a, i32>, step: &Step) -> Result<ArrayView<'a, i32>> {
    match step {
        Step::Slice(selectors) => view.slice(selectors),
        Step::SliceAxis(selector, axis) => view.slice_axis(selector.clone(), *axis),
        Step::IndexAxis(index, axis) => view.index_axis(*index, *axis),
        Step::TensorAlong(index, axes) => view.tensor_along(*index, axes),
        Step::Transpose => Ok(view.t()),
        Step::Permute(axes) => view.permute(axes),
        Step::Swap(a, b) => view.swap_axes(*a, *b),
        Step::Move(from, to) => view.move_axis(*from, *to),
        Step::Flip(axes) => view.flip(axes),
        Step::Diagonal(k) => view.diagonal(*k),
        Step::Squeeze => Ok(view.squeeze()),
        Step::Expand(axis) => view.expand_dims(*axis),
        Step::Reshape(shape, order) => view.reshape_view(shape, *order),
        Step::Back(cut, axis) => view.split_at(*cut, *axis).map(|(_, back)| back),
        Step::Windows(size, axis) => view.windows(*size, *axis),
        Step::Broadcast(shape) => view.broadcast_to(shape),
    }
}

fn write<'a>(view: ArrayViewMut<'a, i32>, step: &Step) -> Result<ArrayViewMut<'a, i32>> {
    match step {
        Step::Slice(selectors) => view.into_slice(selectors),
        Step::SliceAxis(selector, axis) => view.into_slice_axis(selector.clone(), *axis),
        Step::IndexAxis(index, axis) => view.into_index_axis(*index, *axis),
        Step::TensorAlong(index, axes) => view.into_tensor_along(*index, axes),
        Step::Transpose => Ok(view.into_t()),
        Step::Permute(axes) => view.into_permute(axes),
        Step::Swap(a, b) => view.into_swap_axes(*a, *b),
        Step::Move(from, to) => view.into_move_axis(*from, *to),
        Step::Flip(axes) => view.into_flip(axes),
        Step::Diagonal(k) => view.into_diagonal(*k),
        Step::Squeeze => Ok(view.into_squeeze()),
        Step::Expand(axis) => view.into_expand_dims(*axis),
        Step::Reshape(shape, order) => view.into_reshape_with(shape, *order),
        Step::Back(cut, axis) => view.into_split_at(*cut, *axis).map(|(_, back)| back),
        Step::Windows(..) | Step::Broadcast(_) => unreachable!("these have no mutable form"),
    }
}

/// Returns up to `count` steps from `laid`, and the places that they lead to.
pub(crate) fn random_chain(
    rng: &mut Rng,
    laid: &Laid<i32>,
    count: usize,
    writable: bool,
) -> (Chain, Model<usize>) {
    let (mut steps, mut view, mut places) = (Vec::new(), laid.view(), laid.places());
    for _ in 0..count {
        let Some((step, next)) = random_step(rng, &places, writable) else { continue };
        match read(&view, &step) {
            Err(error) => {
                assert_eq!(error.kind(), &ErrorKind::NeedsCopy, "{steps:?} then {step:?}")
            }
            Ok(_) if next.data.is_empty() && rng.u32(0..4) > 0 => {}
            Ok(derived) => {
                (view, places) = (derived, next);
                steps.push(step);
            }
        }
    }
    (Chain(steps), places)
}

#[derive(Debug)]
pub(crate) struct Chain(Vec<Step>);

impl Chain {
    pub(crate) fn read<'a>(&self, laid: &'a Laid<i32>) -> ArrayView<'a, i32> {
        self.0.iter().fold(laid.view(), |view, step| read(&view, step).unwrap())
    }

    /// Asserts that `f`, given the end of the chain, leaves the whole memory as `expected`.
    #[track_caller]
    pub(crate) fn check_write(
        &self,
        laid: &Laid<i32>,
        expected: &[i32],
        f: impl FnOnce(ArrayViewMut<'_, i32>),
    ) {
        let mut written = laid.clone();
        f(self.0.iter().fold(written.view_mut(), |view, step| write(view, step).unwrap()));
        assert!(written.memory == expected, "after {self:?}");
    }
}

#[test]
fn chains_read_the_right_elements() {
    small_cases(100, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        for _ in 0..6 {
            let (chain, places) = random_chain(rng, &laid, 5, false);
            let _case = Case(format!("{chain:?}"));
            let expected = places.map(|place| laid.memory[place]);
            expected.check(&chain.read(&laid));
            assert_eq!(chain.read(&laid).to_vec(), expected.data);
            assert!(chain.read(&laid).ravel_with(Order::F).iter().eq(&transposed(&expected).data));
        }
    });
}

#[test]
fn chains_write_nothing_outside_the_selection() {
    small_cases(101, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), |rng| rng.i32(..));
        for _ in 0..6 {
            let (chain, places) = random_chain(rng, &laid, 5, true);
            let (values, mut expected) =
                (Laid::any(rng, &places.shape, |rng| rng.i32(..)), laid.memory.clone());
            places
                .data
                .iter()
                .zip(values.model().data)
                .for_each(|(&place, x)| expected[place] ^= x);
            chain.check_write(&laid, &expected, |mut view| view ^= values.view());
        }
    });
}

#[test]
fn complex_parts_are_views() {
    small_cases(102, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family.writable(), fraction::<Complex32>);
        laid.model().map(|z| z.re).check(&laid.view().real());
        laid.model().map(|z| z.im).check(&laid.view().imag());
        laid.check_write(&laid.model().map(|z| Complex32::new(2.0, -z.im)), |mut view| {
            view.real_mut().fill(2.0);
            *view.imag_mut() *= -1.0;
        });
    });
}

#[test]
fn bad_view_arguments_name_the_value_and_the_bounds() {
    let (a, v) = (Array::<u8>::zeros([2, 3]), Array::<u8>::zeros([4]));
    for (found, wanted) in [
        (
            message(a.index_axis(3, -1)),
            "index_axis: index 3 is out of range for axis 1 of length 3",
        ),
        (message(a.index_axis(0, 2)), "index_axis: axis 2 is out of range for rank 2"),
        (
            message(a.slice_axis(-4, 1)),
            "slice_axis: index -4 is out of range for axis 1 of length 3",
        ),
        (message(a.row(2)), "row: index 2 is out of range for axis 0 of length 2"),
        (message(v.column(0)), "column: needs a matrix, but the shape is [4]"),
        (message(a.tensor_along(3, 0)), "tensor_along: index 3 is out of range for 3 sub-arrays"),
        (message(a.flip([0, 0])), "flip: axis 0 is named twice"),
        (
            message(v.diagonal(0)),
            "diagonal: needs a matrix or a batch of them, but the shape is [4]",
        ),
        (message(a.windows(4, 1)), "windows: a window of 4 does not fit axis 1 of length 3"),
        (message(a.squeeze_axis(0)), "squeeze_axis: axis 0 of [2, 3] does not have length 1"),
        (message(a.expand_dims(3)), "expand_dims: axis 3 is out of range for rank 3"),
        (message(a.swap_axes(0, -3)), "swap_axes: axis -3 is out of range for rank 2"),
        (message(a.move_axis(0, 5)), "move_axis: axis 5 is out of range for rank 2"),
    ] {
        assert_eq!(found, wanted);
    }
    assert!(
        a.diagonal(isize::MIN).unwrap().is_empty() && a.diagonal(isize::MAX).unwrap().is_empty()
    );
    assert_eq!(failure(a.clone().t_mut().reshape_mut([6])).kind(), &ErrorKind::NeedsCopy);
}

#[test]
fn selectors_parse_from_numpy_text() -> Result<()> {
    for (text, wanted) in [
        ("0, ::2, ..., -1", s![0, ..;2, ..., -1]),
        (" 1 : -1 ,:,5::-3,None,np.newaxis , ", s![1..-1, .., 5..;-3, NewAxis, NewAxis]),
        ("[0, -2,], :+3:, None:4", s![[0, -2], ..3, ..4]),
        ("", s![]),
    ] {
        assert_eq!(Selector::parse_list(text)?, wanted);
    }
    for text in ["0,,1", ",", "1:2:3:4", "1.0", "1..2", "[0, 1", "[[0]]", "[0:1]", "1 2", "x"] {
        assert!(Selector::parse_list(text).is_err(), "{text}");
    }
    assert!(
        message(Selector::parse_list("0, a:b"))
            .starts_with("parse_list: selector 1, \"a:b\", is not")
    );
    Ok(())
}

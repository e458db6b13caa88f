//! Joining arrays.

use alloc::vec::Vec;

use nd_shape::During;
use nd_shape::resolve::resolve_axis;
use nd_shape::{Dims, Error, ErrorKind, Layout, Order, Position, Result};

use crate::engine::{self, Access, Stream};
use crate::threads;
use crate::{Array, ArrayView, AsArray};

/// About how many elements of one array repay planning a copy.
const PIECE: usize = 1 << 14;

/// Joins `arrays` along `axis`, after `prepare` has given each the axes that it needs.
fn join<T: Copy + Send + Sync, A: AsArray<Elem = T>>(
    operation: &'static str,
    arrays: impl IntoIterator<Item = A>,
    prepare: impl for<'a> Fn(ArrayView<'a, T>) -> Result<ArrayView<'a, T>>,
    axis: impl FnOnce(usize) -> Result<usize>,
) -> Result<Array<T>> {
    let arrays: Vec<A> = arrays.into_iter().collect();
    let views = arrays.iter().map(|array| prepare(array.as_array().view()));
    let views = views.collect::<Result<Vec<_>>>().during(operation)?;
    let Some(first) = views.first() else {
        return Err(Error::new(operation, ErrorKind::Empty, "needs at least one array"));
    };
    let axis = axis(first.rank())?;
    if let Some(number) = misfit(views.iter().map(|view| view.shape()), axis) {
        let is_same_rank = views[number].rank() == first.rank();
        let shapes = [0, number].map(|number| arrays[number].as_array().shape());
        return Err(refuse(operation, number, shapes, is_same_rank.then_some(axis)));
    }
    copy_end_to_end(operation, &views, axis)
}

/// Returns the number of the first of `shapes` that differs from the first, apart from `axis`.
fn misfit<'a>(mut shapes: impl Iterator<Item = &'a [usize]>, axis: usize) -> Option<usize> {
    let first = shapes.next()?;
    let fits = |shape: &[usize]| {
        shape.len() == first.len() && (0..shape.len()).all(|i| shape[i] == first[i] || i == axis)
    };
    shapes.position(|shape| !fits(shape)).map(|number| number + 1)
}

/// Returns the error for array `number`. With no `axis`, its rank is wrong.
#[cold]
fn refuse(
    operation: &'static str,
    number: usize,
    [first, other]: [&[usize]; 2],
    axis: Option<usize>,
) -> Error {
    let why =
        axis.map_or(", which has another rank".into(), |axis| alloc::format!(" along axis {axis}"));
    Error::shapes(
        operation,
        first,
        other,
        format_args!("array {number} of shape {other:?} does not fit {first:?}{why}"),
    )
}

/// Returns the shape of some arrays, joined along an axis that the first has.
///
/// # Errors
/// Fails unless they agree on the other axes.
pub fn joined_shape(operation: &'static str, shapes: &[&[usize]], axis: usize) -> Result<Dims> {
    if let Some(number) = misfit(shapes.iter().copied(), axis) {
        let is_same_rank = shapes[number].len() == shapes[0].len();
        return Err(refuse(
            operation,
            number,
            [shapes[0], shapes[number]],
            is_same_rank.then_some(axis),
        ));
    }
    let mut joined = Dims::from(shapes[0]);
    joined[axis] = shapes.iter().fold(0, |len, shape| shape[axis].saturating_add(len));
    Ok(joined)
}

/// The shapes of `views` must agree apart from `axis`.
fn copy_end_to_end<T: Copy + Send + Sync>(
    operation: &'static str,
    views: &[ArrayView<'_, T>],
    axis: usize,
) -> Result<Array<T>> {
    let mut shape = Dims::from(views[0].shape());
    shape[axis] = 0;
    let place = |view: &ArrayView<'_, T>| {
        let start = shape[axis];
        shape[axis] = start.saturating_add(view.shape()[axis]);
        start..shape[axis]
    };
    let places: Vec<_> = views.iter().map(place).collect();
    let layout = Layout::contiguous(shape, Order::C).during(operation)?;

    // Where the views take turns in memory, all fill one slab before the next, while it is in cache.
    let (rows, total) = (layout.shape()[0], layout.len());
    let slabs = if axis == 0 { 1 } else { (total / views.len() / PIECE).clamp(1, rows.max(1)) };
    let height = rows.div_ceil(slabs).max(1);
    let slabs = rows.div_ceil(height);
    // Pieces too small to share among threads are shared out whole.
    let is_large = |view: &ArrayView<'_, T>| threads::repay(view.len() / slabs.max(1));
    let work = if views.iter().any(is_large) { 0 } else { total };
    // SAFETY: the places cover the axis once and the slabs the first axis, so each piece of the new
    // buffer is written once, by a view of its shape.
    unsafe {
        Array::build(operation, &layout, total, |ptr: *mut T| {
            let whole = Stream::new(ptr, &layout, Access::Write);
            threads::split(slabs * views.len(), work, &|tasks| {
                for (slab, number) in tasks.map(|task| (task / views.len(), task % views.len())) {
                    let (place, offset) = layout.narrow(places[number].clone(), axis);
                    let part = slab * height..place.shape()[0].min((slab + 1) * height);
                    let source = Stream::read(&views[number]);
                    let [(to, skip), (from, start)] =
                        [&place, source.layout].map(|layout| layout.narrow(part.clone(), 0));
                    engine::copy(
                        Stream { ptr: whole.at(offset + skip), layout: &to, ..whole },
                        Stream { ptr: source.at(start), layout: &from, ..source },
                    );
                }
            });
        })
    }
}

/// Joins arrays end to end along an axis that they have.
///
/// # Errors
/// Fails when there are none, the axis does not exist, or they differ on another axis.
///
/// # Examples
/// ```
/// use nd_index::{array, concat, stack};
///
/// let (a, b) = (array![1, 2], array![3, 4]);
/// assert_eq!(concat([&a, &b], 0)?, array![1, 2, 3, 4]);
/// assert_eq!(stack([a.view(), b.flip(0)?], -1)?, array![[1, 4], [2, 3]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("concatenate", "cat"))]
pub fn concat<T: Copy + Send + Sync>(
    arrays: impl IntoIterator<Item: AsArray<Elem = T>>,
    axis: impl Position,
) -> Result<Array<T>> {
    join("concat", arrays, |view| Ok(view), |rank| resolve_axis("concat", axis, rank))
}

/// Joins arrays of one shape along a new axis, which is at `axis` in the result.
///
/// # Errors
/// Fails when there are none, the result has no such axis, or the shapes differ.
#[doc(alias = "pile")]
pub fn stack<T: Copy + Send + Sync>(
    arrays: impl IntoIterator<Item: AsArray<Elem = T>>,
    axis: impl Position,
) -> Result<Array<T>> {
    let new_axis = |rank| resolve_axis("stack", axis, rank);
    join("stack", arrays, |view| view.expand_dims(new_axis(view.rank() + 1)?), new_axis)
}

fn at_least<T>(view: ArrayView<'_, T>, rank: usize) -> Result<ArrayView<'_, T>> {
    view.expand_dims(&[0, 1][..rank.saturating_sub(view.rank())])
}

/// Joins arrays along their first axis, with vectors and scalars counting as rows.
///
/// # Errors
/// Fails as [`concat()`] does.
pub fn vstack<T: Copy + Send + Sync>(
    arrays: impl IntoIterator<Item: AsArray<Elem = T>>,
) -> Result<Array<T>> {
    join("vstack", arrays, |view| at_least(view, 2), |_| Ok(0))
}

/// Joins arrays along their second axis, or vectors and scalars end to end.
///
/// # Errors
/// Fails as [`concat()`] does.
pub fn hstack<T: Copy + Send + Sync>(
    arrays: impl IntoIterator<Item: AsArray<Elem = T>>,
) -> Result<Array<T>> {
    join("hstack", arrays, |view| at_least(view, 1), |rank| Ok(usize::from(rank > 1)))
}

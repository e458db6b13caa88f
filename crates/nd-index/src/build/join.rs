//! Joining arrays.

use alloc::vec::Vec;

use nd_shape::During;
use nd_shape::resolve::resolve_axis;
use nd_shape::{Dims, Error, ErrorKind, Layout, Order, Position, Result};

use crate::engine::{self, Access, Stream};
use crate::threads;
use crate::{Array, AsArray};

/// About how many elements of one array repay planning a copy.
const PIECE: usize = 1 << 14;

/// Gives each array the axes that it is joined with.
type Prepare<'a> = &'a dyn Fn(&Layout) -> Result<Layout>;
/// Picks the axis to join along, given the rank.
type PickAxis<'a> = &'a dyn Fn(usize) -> Result<usize>;

fn join<T: Copy + Send + Sync, A: AsArray<Elem = T>>(
    operation: &'static str,
    arrays: impl IntoIterator<Item = A>,
    prepare: Prepare<'_>,
    axis: PickAxis<'_>,
) -> Result<Array<T>> {
    let arrays: Vec<A> = arrays.into_iter().collect();
    let sources = Vec::from_iter(arrays.iter().map(|array| Stream::read(array.as_array())));
    let joint = Joint::new(operation, &sources, prepare, axis)?;
    // SAFETY: the sources are borrowed arrays of `T`, and the new buffer has the joint's layout.
    unsafe {
        Array::build(operation, &joint.layout, joint.layout.len(), |ptr: *mut T| {
            joint.write(ptr.cast())
        })
    }
}

/// Arrays of any one type that fit end to end.
struct Joint<'a> {
    sources: &'a [Stream<'a>],
    /// The prepared layout of each source, and where on the axis it starts.
    parts: Vec<(Layout, usize)>,
    axis: usize,
    /// That of the result, which is row-major.
    layout: Layout,
}

impl<'a> Joint<'a> {
    fn new(
        operation: &'static str,
        sources: &'a [Stream<'a>],
        prepare: Prepare<'_>,
        axis: PickAxis<'_>,
    ) -> Result<Self> {
        let parts = sources.iter().map(|source| Ok((prepare(source.layout)?, 0)));
        let mut parts = parts.collect::<Result<Vec<_>>>().during(operation)?;
        let Some((first, _)) = parts.first() else {
            return Err(Error::new(operation, ErrorKind::Empty, "needs at least one array"));
        };
        let axis = axis(first.rank())?;
        if let Some(number) = misfit(parts.iter().map(|(layout, _)| layout.shape()), axis) {
            let is_same_rank = parts[number].0.rank() == first.rank();
            let shapes = [0, number].map(|number| sources[number].layout.shape());
            return Err(refuse(operation, number, shapes, is_same_rank.then_some(axis)));
        }
        let mut shape = Dims::from(first.shape());
        shape[axis] = 0;
        for (layout, start) in &mut parts {
            *start = shape[axis];
            shape[axis] = start.saturating_add(layout.shape()[axis]);
        }
        let layout = Layout::contiguous(shape, Order::C).during(operation)?;
        Ok(Self { sources, parts, axis, layout })
    }

    /// Writes every element of the result.
    ///
    /// # Safety
    /// The sources must be valid, and `result` must be room apart from them for the joint's layout of their type.
    unsafe fn write(&self, result: *mut u8) {
        let &Self { sources, ref parts, axis, ref layout } = self;
        let whole = Stream { ptr: result, layout, access: Access::Write, ..sources[0] };
        // Where the parts take turns in memory, all fill one slab before the next, while it is in cache.
        // Each thread then needs slabs of its own, or they would write the same cache lines.
        let work = |len: usize| threads::work(len, 1, whole.element.size());
        let rows = layout.shape()[0];
        let share = layout.len() / parts.len();
        let fewest = if threads::repay(work(layout.len())) { threads::thread_count() } else { 1 };
        let slabs = if axis == 0 { 1 } else { (share / PIECE).max(fewest).min(rows.max(1)) };
        let height = (rows / slabs).max(1);
        let slabs = rows.div_ceil(height);
        // Pieces are shared out whole, unless a few large ones would keep the threads uneven.
        let is_large = |(part, _): &(Layout, _)| {
            let piece = part.len() / slabs.max(1);
            threads::repay(work(piece)) && piece > layout.len() / (4 * fewest)
        };
        let work =
            threads::unless_few(slabs < fewest && parts.iter().any(is_large), work(layout.len()));
        let each = if slabs >= fewest.max(2) { parts.len() } else { 1 };
        threads::split(slabs * parts.len() / each, work, &|tasks| {
            let pieces = tasks.start * each..tasks.end * each;
            for (slab, number) in pieces.map(|piece| (piece / parts.len(), piece % parts.len())) {
                let (part, start) = &parts[number];
                let (place, offset) = layout.narrow(*start..start + part.shape()[axis], axis);
                let own_rows = slab * height..place.shape()[0].min((slab + 1) * height);
                let [(to, to_offset), (from, from_offset)] =
                    [&place, part].map(|layout| layout.narrow(own_rows.clone(), 0));
                let source = sources[number];
                // SAFETY: the places cover the axis once and the slabs the first axis, so each piece of
                // the result is written once, from a piece of its shape.
                unsafe {
                    engine::copy(
                        Stream { ptr: whole.at(offset + to_offset), layout: &to, ..whole },
                        Stream { ptr: source.at(from_offset), layout: &from, ..source },
                    );
                }
            }
        });
    }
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
    join("concat", arrays, &|layout| Ok(layout.clone()), &|rank| resolve_axis("concat", axis, rank))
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
    join("stack", arrays, &|layout| layout.expand_dims(new_axis(layout.rank() + 1)?), &new_axis)
}

fn at_least(layout: &Layout, rank: usize) -> Result<Layout> {
    layout.expand_dims(&[0, 1][..rank.saturating_sub(layout.rank())])
}

/// Joins arrays along their first axis, with vectors and scalars counting as rows.
///
/// # Errors
/// Fails as [`concat()`] does.
pub fn vstack<T: Copy + Send + Sync>(
    arrays: impl IntoIterator<Item: AsArray<Elem = T>>,
) -> Result<Array<T>> {
    join("vstack", arrays, &|layout| at_least(layout, 2), &|_| Ok(0))
}

/// Joins arrays along their second axis, or vectors and scalars end to end.
///
/// # Errors
/// Fails as [`concat()`] does.
pub fn hstack<T: Copy + Send + Sync>(
    arrays: impl IntoIterator<Item: AsArray<Elem = T>>,
) -> Result<Array<T>> {
    join("hstack", arrays, &|layout| at_least(layout, 1), &|rank| Ok(usize::from(rank > 1)))
}

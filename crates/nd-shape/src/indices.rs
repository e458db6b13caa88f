//! The indices of a shape, in order.

use core::iter::FusedIterator;

use crate::error::During;
use crate::layout::check_shape;
use crate::plan::{Cursor, Loop};
use crate::position::resolve_index;
use crate::{Dims, ElementIndex, Error, Layout, Order, Position, Result, Shape};

/// An iterator over every index of a shape.
///
/// ```
/// use nd_shape::{Indices, Order};
///
/// let indices: Vec<_> = Indices::new([2, 2], Order::F).collect();
/// assert_eq!(indices, [[0, 0], [1, 0], [0, 1], [1, 1]]);
/// ```
#[doc(alias("ndindex", "NdIndexIterator"))]
#[derive(Clone, Debug)]
pub struct Indices {
    loops: Dims<Loop<0>>,
    cursor: Cursor<0>,
    order: Order,
    remaining: usize,
}

impl Indices {
    /// Starts at the first index of `shape`. Rank 0 has one index, and an empty shape has none.
    /// At most `usize::MAX` indices are given.
    pub fn new(shape: impl Shape, order: Order) -> Self {
        let shape = shape.lengths();
        let axes = order.fastest_first(shape.len());
        let mut loops: Dims<_> = axes.map(|axis| Loop { len: shape[axis], strides: [] }).collect();
        loops.reverse();
        let remaining = shape.iter().fold(1_usize, |count, &len| count.saturating_mul(len));
        Self { cursor: Cursor::at(&loops, 0), loops, order, remaining }
    }

    /// Returns a copy that is at the index with the given position, which must exist.
    #[doc(hidden)]
    #[must_use]
    pub fn starting_at(&self, position: usize) -> Self {
        Self { cursor: Cursor::at(&self.loops, position), ..self.clone() }
    }

    /// Lends the next row-major index to `visit`, which is cheaper than returning it.
    #[doc(hidden)]
    #[inline]
    pub fn lend<R>(&mut self, visit: impl FnOnce(&[usize]) -> R) -> R {
        debug_assert_eq!(self.order, Order::C);
        let result = visit(self.cursor.index());
        self.cursor.advance(&self.loops);
        result
    }
}

impl Iterator for Indices {
    type Item = Dims;

    #[inline]
    fn next(&mut self) -> Option<Dims> {
        self.remaining = self.remaining.checked_sub(1)?;
        let mut index = Dims::from(self.cursor.index());
        if self.order == Order::F {
            index.reverse();
        }
        self.cursor.advance(&self.loops);
        Some(index)
    }

    fn nth(&mut self, n: usize) -> Option<Dims> {
        self.remaining = self.remaining.saturating_sub(n);
        if self.remaining > 0 {
            self.cursor = Cursor::at(&self.loops, self.cursor.position(&self.loops) + n);
        }
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Indices {}
impl FusedIterator for Indices {}

/// Returns how many indices of `shape` come before `index` in `order`.
///
/// # Errors
/// Fails when `index` is not one of `shape`, or the shape is too large.
///
/// # Examples
/// ```
/// use nd_shape::{Order, ravel_index, unravel_index};
///
/// assert_eq!(ravel_index([1, -1], [2, 3], Order::C)?, 5);
/// assert_eq!(unravel_index(3, [2, 3], Order::F)?, [1, 1]);
/// # Ok::<(), nd_shape::Error>(())
/// ```
#[doc(alias("ravel_multi_index", "sub2Ind"))]
pub fn ravel_index(index: impl ElementIndex, shape: impl Shape, order: Order) -> Result<usize> {
    let offset = Layout::contiguous(shape, order).and_then(|layout| layout.offset(index));
    offset.map(isize::unsigned_abs).during("ravel_index")
}

/// Returns the index of `shape` that is at `position` in `order`: the inverse of [`ravel_index`].
///
/// # Errors
/// Fails when there is no such position, or the shape is too large.
#[doc(alias = "ind2sub")]
pub fn unravel_index(position: impl Position, shape: impl Shape, order: Order) -> Result<Dims> {
    let (shape, position) = (shape.lengths(), position.exactly());
    check_shape("unravel_index", shape)?;
    let mut indices = Indices::new(shape, order);
    let position = resolve_index("unravel_index", position, 0, indices.len()).map_err(|error| {
        let message = format_args!("position {position} is out of range for shape {shape:?}");
        Error::new("unravel_index", error.kind().clone(), message)
    })?;
    Ok(indices.nth(position).expect("the position was checked"))
}

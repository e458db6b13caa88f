//! Selecting by arrays of positions.

use nd_shape::During;
use nd_shape::plan::Offsets;
use nd_shape::resolve::resolve_axis;
use nd_shape::{Dims, Error, Layout, Order, Position, Result, broadcast_shapes};

use super::indices::offsets;
use super::selection::Selection;
use super::{IndexArray, IndexInt};
use crate::{Array, ArrayRef, Operand, Zip, scratch};

/// Selects `positions` along one axis.
pub(super) fn on_axis<I: IndexInt>(
    operation: &'static str,
    layout: &Layout,
    positions: &ArrayRef<I>,
    axis: impl Position,
) -> Result<Selection> {
    let axis = resolve_axis(operation, axis, layout.rank())?;
    Selection::replacing(
        operation,
        layout,
        axis..axis + 1,
        offsets(operation, layout, positions, axis)?,
    )
}

/// Selects by the coordinates along the last axis of `points`.
pub(super) fn at_points<I: IndexInt>(
    operation: &'static str,
    layout: &Layout,
    points: &ArrayRef<I>,
) -> Result<Selection> {
    let Some((&depth, outer)) =
        points.shape().split_last().filter(|(depth, _)| **depth <= layout.rank())
    else {
        let (shape, points) = (layout.shape(), points.shape());
        let message = format_args!(
            "the last axis of {points:?} must hold at most one position for each axis of {shape:?}"
        );
        return Err(Error::shapes(operation, shape, points, message));
    };
    let mut table = Array::try_full(outer, 0).during(operation)?;
    for axis in 0..depth {
        let steps = offsets(operation, layout, &points.index_axis(axis, -1)?, axis)?;
        Zip::new((&mut table, &steps))?.up_to_avx2().for_each(|(offset, step)| *offset += step);
    }
    Selection::replacing(operation, layout, 0..depth, table)
}

/// Selects a position along `axis` for each index of the other axes.
fn along_axis<I: IndexInt>(
    operation: &'static str,
    layout: &Layout,
    positions: &ArrayRef<I>,
    axis: impl Position,
) -> Result<Selection> {
    let axis = resolve_axis(operation, axis, layout.rank())?;
    let mut lengths = Dims::from(layout.shape());
    lengths[axis] = 1;
    let shape = broadcast_shapes(&lengths, positions.shape()).ok();
    let Some(shape) = shape.filter(|_| positions.rank() == layout.rank()) else {
        let (shape, positions) = (layout.shape(), positions.shape());
        let message = format_args!(
            "positions of shape {positions:?} do not match {shape:?} apart from axis {axis}"
        );
        return Err(Error::shapes(operation, shape, positions, message));
    };
    let steps = offsets(operation, layout, positions, axis)?;
    within_lanes(operation, layout, &lengths, &shape, steps)
}

/// Selects `steps`, broadcast to `shape`, from the start of each lane. The lanes lie in a grid of `lengths`.
fn within_lanes(
    operation: &'static str,
    layout: &Layout,
    lengths: &[usize],
    shape: &[usize],
    steps: Array<isize>,
) -> Result<Selection> {
    let mut table = if shape == steps.shape() {
        steps
    } else {
        steps.broadcast_to(shape)?.copy_in(operation, Order::C)?
    };
    if !table.is_empty() {
        let starts = Offsets::new(&Layout::new(lengths, layout.strides())?);
        let starts = Array::from_vec(lengths, scratch::collect(operation, starts)?)?;
        Zip::new((&mut table, &starts))?.up_to_avx2().for_each(|(offset, start)| *offset += start);
    }
    Selection::replacing(operation, layout, 0..layout.rank(), table)
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a copy of the given positions along `axis`, whose place their shape takes.
    ///
    /// # Errors
    /// Fails when the axis or a position does not exist.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[1, 2], [3, 4], [5, 6]];
    /// assert_eq!(a.take([-1, 0, 0], 0)?, array![[5, 6], [1, 2], [1, 2]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("gather", "getRows", "getColumns", "pullRows", "embeddingLookup", "index_select"))]
    pub fn take(&self, positions: impl IndexArray, axis: impl Position) -> Result<Array<T>> {
        // SAFETY: the selection was checked against this array.
        unsafe { on_axis("take", self.layout(), &positions.positions(), axis)?.gather(self) }
    }

    /// Returns the elements or sub-arrays at the coordinates along the last axis of `points`.
    ///
    /// This is NumPy's `a[rows, columns]`, with the lists as the columns of `points`.
    ///
    /// # Errors
    /// Fails when a point has more coordinates than there are axes, or one is out of range.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[1, 2], [3, 4]];
    /// assert_eq!(a.gather_nd(array![[0, 1], [1, 0]])?, array![2, 3]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "gatherNd")]
    pub fn gather_nd(&self, points: impl IndexArray) -> Result<Array<T>> {
        // SAFETY: the selection was checked against this array.
        unsafe { at_points("gather_nd", self.layout(), &points.positions())?.gather(self) }
    }

    /// Takes its own positions from each lane along `axis`, such as those that `argsort` gives.
    ///
    /// # Errors
    /// Fails when the axis or a position does not exist, the ranks differ, or the other axes do not
    /// broadcast.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let mut a = array![[1, 2], [3, 4]];
    /// assert_eq!(a.take_along_axis(array![[1], [0]], 1)?, array![[2], [3]]);
    /// a.put_along_axis(array![[1], [0]], 0, 1)?;
    /// assert_eq!(a, array![[1, 0], [0, 4]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn take_along_axis(
        &self,
        positions: impl IndexArray,
        axis: impl Position,
    ) -> Result<Array<T>> {
        // SAFETY: the selection was checked against this array.
        unsafe {
            along_axis("take_along_axis", self.layout(), &positions.positions(), axis)?.gather(self)
        }
    }

    /// Writes `values`, broadcast, where [`take_along_axis`](Self::take_along_axis) would read. Of
    /// repeated positions, the last wins.
    ///
    /// # Errors
    /// Fails, and writes nothing, where that would or when `values` does not broadcast.
    pub fn put_along_axis(
        &mut self,
        positions: impl IndexArray,
        values: impl Operand<T>,
        axis: impl Position,
    ) -> Result<()> {
        let selection = along_axis("put_along_axis", self.layout(), &positions.positions(), axis)?;
        // SAFETY: the selection was checked against this array.
        values.with_array(|values| unsafe { selection.assign(self, values) })
    }
}

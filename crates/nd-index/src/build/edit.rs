//! Copies with positions added to an axis, or taken out of it.

use alloc::vec::Vec;

use nd_shape::resolve::{resolve_axis, resolve_cut, resolve_index};
use nd_shape::{Dims, During, Position, Result};

use crate::{Array, ArrayRef, IndexArray, IndexInt, Operand, concat, scratch};

/// Returns the positions below `len` that are not among `positions`.
///
/// # Errors
/// Fails when a position is out of range.
pub fn remaining<I: IndexInt>(
    positions: &ArrayRef<I>,
    axis: usize,
    len: usize,
) -> Result<Vec<i64>> {
    let mut stays = scratch::filled("delete", len, true)?;
    for position in positions {
        stays[resolve_index("delete", position.exact(), axis, len)?] = false;
    }
    let mut remaining = scratch::with_room("delete", len)?;
    remaining.extend((0..).zip(stays).filter_map(|(position, stays)| stays.then_some(position)));
    Ok(remaining)
}

/// Returns the order in which to take from `len` old positions followed by the new ones, so that each
/// new one comes before its one of `positions`.
///
/// # Errors
/// Fails when a position is out of range.
pub fn inserted_order<I: IndexInt>(
    positions: &ArrayRef<I>,
    axis: usize,
    len: usize,
) -> Result<Vec<i64>> {
    let mut cuts = scratch::with_room("insert", positions.len())?;
    for (position, new) in positions.iter().zip(len as i64..) {
        cuts.push((resolve_cut("insert", position.saturated(), axis, len)? as i64, new));
    }
    cuts.sort_unstable();
    let mut order = scratch::with_room("insert", len + cuts.len())?;
    let mut old = 0;
    for (cut, new) in cuts {
        order.extend((old..cut).chain([new]));
        old = cut;
    }
    order.extend(old..len as i64);
    Ok(order)
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a copy without these `positions` of `axis`.
    ///
    /// # Errors
    /// Fails when the axis or a position does not exist.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.delete([0, -1], 1)?, array![[2], [5]]);
    /// assert_eq!(a.insert([1], [7, 8, 9], 0)?, array![[1, 2, 3], [7, 8, 9], [4, 5, 6]]);
    /// assert_eq!(a.insert([0, 3], 0, 1)?, array![[0, 1, 2, 3, 0], [0, 4, 5, 6, 0]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn delete(&self, positions: impl IndexArray, axis: impl Position) -> Result<Array<T>> {
        let axis = resolve_axis("delete", axis, self.rank())?;
        self.take(remaining(&positions.positions(), axis, self.shape()[axis])?, axis)
            .during("delete")
    }

    /// Returns a copy with a new position on `axis` before each of `positions`, which may also be the
    /// axis's length. `values` broadcasts to the new positions, side by side.
    ///
    /// # Errors
    /// Fails when the axis does not exist, a position is out of range, or `values` does not broadcast.
    pub fn insert(
        &self,
        positions: impl IndexArray,
        values: impl Operand<T>,
        axis: impl Position,
    ) -> Result<Array<T>> {
        let axis = resolve_axis("insert", axis, self.rank())?;
        let positions = positions.positions();
        let order = inserted_order(&positions, axis, self.shape()[axis])?;
        let mut shape = Dims::from(self.shape());
        shape[axis] = positions.len();
        values
            .with_array(|values| {
                concat([self.view(), values.broadcast_to(shape)?], axis)?.take(order, axis)
            })
            .during("insert")
    }
}

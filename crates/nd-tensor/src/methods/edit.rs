//! Cutting an axis unevenly, and adding or dropping its positions.

#[cfg(doc)]
use nd_index::ArrayRef;
use nd_index::kernel::{inserted_order, remaining};
use nd_index::resolve::{even_cuts, resolve_axis};
use nd_index::{Dims, IndexArray, Position, Result};

use super::named;
use crate::argument::{TensorOperand, unified};
use crate::{Tensor, concat};

impl Tensor {
    /// As [`ArrayRef::array_split`].
    #[track_caller]
    pub fn array_split(&self, count: usize, axis: impl Position) -> Result<Vec<Self>> {
        named("array_split", || {
            let axis = resolve_axis("array_split", axis, self.rank())?;
            self.split(even_cuts("array_split", count, self.shape()[axis])?, axis)
        })
    }

    /// As [`ArrayRef::delete`].
    #[track_caller]
    pub fn delete(&self, positions: impl IndexArray, axis: impl Position) -> Result<Self> {
        named("delete", || {
            let axis = resolve_axis("delete", axis, self.rank())?;
            self.take(remaining(&positions.positions(), axis, self.shape()[axis])?, axis)
        })
    }

    /// As [`ArrayRef::insert`].
    #[track_caller]
    pub fn insert(
        &self,
        positions: impl IndexArray,
        values: impl TensorOperand,
        axis: impl Position,
    ) -> Result<Self> {
        named("insert", || {
            let axis = resolve_axis("insert", axis, self.rank())?;
            let positions = positions.positions();
            let order = inserted_order(&positions, axis, self.shape()[axis])?;
            let mut shape = Dims::from(self.shape());
            shape[axis] = positions.len();
            let pair = unified!(self, values)?;
            concat([&pair[0], &pair[1].broadcast_to(shape)?], axis)?.take(order, axis)
        })
    }
}

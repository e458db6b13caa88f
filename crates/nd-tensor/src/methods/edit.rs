//! Cutting an axis unevenly, and adding or dropping its positions.

use nd_index::kernel::{inserted_order, remaining};
use nd_index::resolve::{even_cuts, resolve_axis};
#[cfg(doc)]
use nd_index::{Array, ArrayRef};
use nd_index::{Dims, IndexArray, Position, Result};

use super::named;
use crate::argument::{TensorOperand, unified};
use crate::dtypes::{carrier, match_among};
use crate::op::attributed;
use crate::{Tensor, concat};

fn pair(tensors: Vec<Tensor>) -> [Tensor; 2] {
    tensors.try_into().expect("two tensors were unified")
}

impl Tensor {
    /// As [`ArrayRef::array_split`].
    #[track_caller]
    pub fn array_split(&self, count: usize, axis: impl Position) -> Result<Vec<Self>> {
        named("array_split", || {
            let axis = resolve_axis("array_split", axis, self.rank())?;
            self.split(even_cuts("array_split", count, self.shape()[axis])?, axis)
        })
    }

    /// As [`Array::append`]. Its time is amortised as that is, while nothing shares the tensor. Like any
    /// writer, it consumes the tensor even if it fails.
    #[track_caller]
    pub fn append(self, rows: impl TensorOperand) -> Result<Self> {
        named("append", || {
            let [all, rows] = pair(unified!(self, rows)?);
            all.grown(&rows)
        })
    }

    /// Like [`append`](Self::append), for one row, as [`Array::push`] is.
    #[track_caller]
    pub fn push(self, row: impl TensorOperand) -> Result<Self> {
        named("push", || {
            let [all, row] = pair(unified!(self, row)?);
            all.grown(&row.expand_dims(0)?)
        })
    }

    /// Returns it followed by `rows`, which have its dtype.
    #[track_caller]
    fn grown(self, rows: &Self) -> Result<Self> {
        if self.is_recording() || rows.is_recording() {
            return concat([&self, rows], 0);
        }
        let dtype = self.dtype();
        let bits = self.reinterpreted(carrier(dtype));
        let grow = || {
            match_among!(carrier, bits.dtype(), T => {
                let mut all = bits.into_typed::<T>()?;
                all.append(rows.bits::<T>())?;
                Ok(Self::from(all).reinterpreted(dtype))
            })
        };
        grow().map_err(|error| attributed(error, "append", dtype))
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

//! Scans, sorting and searching.

use nd_index::resolve::resolve_axis;
use nd_index::{DType, Error, Position, Result};
use nd_linalg::Side;
#[cfg(doc)]
use nd_linalg::{ScanExt, SortExt};

use super::named;
use crate::Tensor;
use crate::argument::{TensorOperand, unified};
use crate::dtypes::{self, inexact};
use crate::op::{Along, Op, Search};

/// The result of [`Tensor::top_k`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopK {
    /// The greatest elements of each lane, greatest first.
    pub values: Tensor,
    /// Their positions along the lane.
    pub indices: Tensor,
}

/// The result of [`Tensor::unique_all`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct elements, sorted.
    pub values: Tensor,
    /// How often each occurs.
    pub counts: Tensor,
    /// The row-major position where each first occurs.
    pub indices: Tensor,
    /// For each element of the tensor, its position in `values`.
    pub inverse: Tensor,
}

macro_rules! along {
    ($($Ext:ident::$name:ident = $op:ident of $adjust:expr;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`", stringify!($Ext), "::", stringify!($name), "`].")]
            pub fn $name(&self, axis: impl Position) -> Result<Self> {
                let op = Op::Along(Along::$op, resolve_axis(stringify!($name), axis, self.rank())?);
                named(stringify!($name), || op.one(stringify!($name), [self.to_dtype($adjust(self.dtype()))?]))
            }
        )*}
    };
}

along! {
    ScanExt::cumsum = Cumsum of std::convert::identity;
    ScanExt::cumprod = Cumprod of std::convert::identity;
    ScanExt::softmax = Softmax of inexact;
    ScanExt::log_softmax = LogSoftmax of inexact;
    SortExt::sorted = Sort of std::convert::identity;
    SortExt::argsort = Argsort of std::convert::identity;
}

impl Tensor {
    /// As [`ScanExt::diff`].
    pub fn diff(&self, n: usize, axis: impl Position) -> Result<Self> {
        let axis = resolve_axis("diff", axis, self.rank())?;
        if self.dtype() == DType::Bool {
            return Err(Error::dtype("diff", self.dtype()));
        }
        if n >= self.shape()[axis] || self.is_empty() {
            return self.picked("diff", n.., axis);
        }
        let step =
            |x: Self, _| x.picked("diff", 1.., axis)?.try_sub(x.picked("diff", ..-1, axis)?);
        named("diff", || (0..n).try_fold(self.clone(), step))
    }

    /// As [`SortExt::top_k`].
    pub fn top_k(&self, k: usize, axis: impl Position) -> Result<TopK> {
        let op = Op::Along(Along::TopK(k), resolve_axis("top_k", axis, self.rank())?);
        op.several("top_k", [self.clone()]).map(|[values, indices]| TopK { values, indices })
    }

    /// As [`SortExt::unique`].
    pub fn unique(&self) -> Result<Self> {
        Op::Search(Search::Unique).one("unique", [self.clone()])
    }

    /// As [`SortExt::unique_all`].
    pub fn unique_all(&self) -> Result<Unique> {
        let [values, counts, indices, inverse] =
            Op::Search(Search::UniqueAll).several("unique_all", [self.clone()])?;
        Ok(Unique { values, counts, indices, inverse })
    }

    /// As [`SortExt::searchsorted`].
    pub fn searchsorted(&self, values: impl TensorOperand, side: Side) -> Result<Self> {
        named("searchsorted", || {
            Op::Search(Search::SearchSorted(side)).one("searchsorted", unified!(self, values)?)
        })
    }

    /// As [`SortExt::isin`].
    pub fn isin(&self, values: impl TensorOperand) -> Result<Self> {
        named("isin", || Op::Search(Search::IsIn).one("isin", unified!(self, values)?))
    }

    /// As [`SortExt::interp`]. If all three are integers, they are taken as `f64`.
    pub fn interp(&self, known: &Self, values: &Self) -> Result<Self> {
        named("interp", || {
            Op::Search(Search::Interp).one("interp", unified!(self, known, values; dtypes::mean)?)
        })
    }
}

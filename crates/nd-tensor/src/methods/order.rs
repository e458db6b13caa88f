//! Scans, sorting and searching.

use nd_index::resolve::{resolve_axis, resolve_index};
use nd_index::{DType, Error, Position, Result};
#[cfg(doc)]
use nd_linalg::{ScanExt, SortExt};
use nd_linalg::{Side, Ties};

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
            #[track_caller]
            pub fn $name(&self, axis: impl Position) -> Result<Self> {
                named(stringify!($name), || {
                    let op = Op::Along(Along::$op, resolve_axis(stringify!($name), axis, self.rank())?);
                    op.of_borrowed(stringify!($name), [&self.to_dtype($adjust(self.dtype()))?])
                })
            }
        )*}
    };
}

along! {
    ScanExt::cumsum = Cumsum of std::convert::identity;
    ScanExt::cumprod = Cumprod of std::convert::identity;
    ScanExt::softmax = Softmax of inexact;
    ScanExt::log_softmax = LogSoftmax of inexact;
    ScanExt::cummax = Cummax of std::convert::identity;
    ScanExt::cummin = Cummin of std::convert::identity;
    SortExt::sorted = Sort of std::convert::identity;
    SortExt::argsort = Argsort of std::convert::identity;
}

impl Tensor {
    /// As [`ScanExt::diff`].
    #[track_caller]
    pub fn diff(&self, n: usize, axis: impl Position) -> Result<Self> {
        named("diff", || {
            let axis = resolve_axis("diff", axis, self.rank())?;
            if self.dtype() == DType::Bool {
                return Err(Error::dtype("diff", self.dtype()));
            }
            if n >= self.shape()[axis] || self.is_empty() {
                return self.picked("diff", n.., axis);
            }
            let step =
                |x: Self, _| x.picked("diff", 1.., axis)?.try_sub(x.picked("diff", ..-1, axis)?);
            (0..n).try_fold(self.clone(), step)
        })
    }

    /// As [`SortExt::sorted_descending`].
    #[track_caller]
    pub fn sorted_descending(&self, axis: impl Position) -> Result<Self> {
        named("sorted_descending", || {
            let axis = resolve_axis("sorted_descending", axis, self.rank())?;
            self.sorted(axis)?.flip(axis)
        })
    }

    /// As [`SortExt::argsort_descending`].
    #[track_caller]
    pub fn argsort_descending(&self, axis: impl Position) -> Result<Self> {
        named("argsort_descending", || {
            let axis = resolve_axis("argsort_descending", axis, self.rank())?;
            self.flip(axis)?.argsort(axis)?.flip(axis)?.rsub(self.shape()[axis] as i64 - 1)
        })
    }

    /// As [`SortExt::lexsort`].
    #[track_caller]
    pub fn lexsort(&self) -> Result<Self> {
        named("lexsort", || {
            let &[count, len] = self.shape() else {
                return Err(Error::rank(
                    "lexsort",
                    self.shape(),
                    "a matrix with a key in each row",
                ));
            };
            let step =
                |order: Self, key| order.take(self.row(key)?.take(&order, 0)?.argsort(0)?, 0);
            (0..count).try_fold(Self::arange(0, len as i64, 1, DType::I64)?, step)
        })
    }

    /// As [`SortExt::partition`].
    #[track_caller]
    pub fn partition(&self, k: impl Position, axis: impl Position) -> Result<Self> {
        self.select_nth("partition", Along::Partition, k, axis)
    }

    /// As [`SortExt::argpartition`].
    #[track_caller]
    pub fn argpartition(&self, k: impl Position, axis: impl Position) -> Result<Self> {
        self.select_nth("argpartition", Along::ArgPartition, k, axis)
    }

    #[track_caller]
    fn select_nth(
        &self,
        operation: &'static str,
        op: fn(usize) -> Along,
        k: impl Position,
        axis: impl Position,
    ) -> Result<Self> {
        named(operation, || {
            let axis = resolve_axis(operation, axis, self.rank())?;
            Op::Along(op(resolve_index(operation, k.exactly(), axis, self.shape()[axis])?), axis)
                .one(operation, [self.clone()])
        })
    }

    /// As [`SortExt::ranks`].
    #[track_caller]
    pub fn ranks(&self, ties: Ties, axis: impl Position) -> Result<Self> {
        named("ranks", || {
            Op::Along(Along::Ranks(ties), resolve_axis("ranks", axis, self.rank())?)
                .one("ranks", [self.clone()])
        })
    }

    /// As [`SortExt::unique_axis`].
    #[track_caller]
    pub fn unique_axis(&self, axis: impl Position) -> Result<Unique> {
        named("unique_axis", || {
            let op =
                Op::Search(Search::UniqueAxis(resolve_axis("unique_axis", axis, self.rank())?));
            op.several("unique_axis", [self.clone()]).map(|[values, counts, indices, inverse]| {
                Unique { values, counts, indices, inverse }
            })
        })
    }

    /// As [`SortExt::top_k`].
    #[track_caller]
    pub fn top_k(&self, k: usize, axis: impl Position) -> Result<TopK> {
        named("top_k", || {
            let op = Op::Along(Along::TopK(k), resolve_axis("top_k", axis, self.rank())?);
            op.several("top_k", [self.clone()]).map(|[values, indices]| TopK { values, indices })
        })
    }

    /// As [`SortExt::unique`].
    #[track_caller]
    pub fn unique(&self) -> Result<Self> {
        Op::Search(Search::Unique).one("unique", [self.clone()])
    }

    /// As [`SortExt::unique_all`].
    #[track_caller]
    pub fn unique_all(&self) -> Result<Unique> {
        named("unique_all", || {
            let [values, counts, indices, inverse] =
                Op::Search(Search::UniqueAll).several("unique_all", [self.clone()])?;
            Ok(Unique { values, counts, indices, inverse })
        })
    }

    /// As [`SortExt::searchsorted`].
    #[track_caller]
    pub fn searchsorted(&self, values: impl TensorOperand, side: Side) -> Result<Self> {
        named("searchsorted", || {
            Op::Search(Search::SearchSorted(side)).one("searchsorted", unified!(self, values)?)
        })
    }

    /// As [`SortExt::isin`].
    #[track_caller]
    pub fn isin(&self, values: impl TensorOperand) -> Result<Self> {
        named("isin", || Op::Search(Search::IsIn).one("isin", unified!(self, values)?))
    }

    /// As [`SortExt::interp`]. If all three are integers, they are taken as `f64`.
    #[track_caller]
    pub fn interp(&self, known: &Self, values: &Self) -> Result<Self> {
        named("interp", || {
            Op::Search(Search::Interp).one("interp", unified!(self, known, values; dtypes::mean)?)
        })
    }
}

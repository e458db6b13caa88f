//! Scans and sorts: the operations on each lane of one axis.

use nd_index::resolve::resolve_index;
use nd_index::{ArrayRef, DType, Error, Ordered, Result};
use nd_linalg::rules::rolled_len;
use nd_linalg::{Ddof, ScanExt, SeriesExt, SortExt, Ties};

use super::rule::{Outcome, RULE, Signature};
use super::widen;
use crate::Tensor;
use crate::dtypes::{self, match_among, widened};

/// An operation on the lanes of one operand. Each is as the typed method of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Along {
    Cumsum,
    Cumprod,
    Softmax,
    LogSoftmax,
    Sort,
    Argsort,
    /// Its results are the values and their positions.
    TopK(usize),
    Cummax,
    Cummin,
    Partition(usize),
    ArgPartition(usize),
    Ranks(Ties),
    /// It has the window's length.
    Rolling(Rolling, usize),
}

/// A statistic of a moving window.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Rolling {
    Sum,
    Mean,
    Var(Ddof),
    Std(Ddof),
    Min,
    Max,
}

impl Along {
    pub(super) fn outcomes(self, axis: usize, operand: &Signature) -> Result<Vec<Outcome>> {
        let Signature { dtype, shape } = operand;
        let dtype = match self {
            Self::Cumsum | Self::Cumprod => dtypes::sum(*dtype),
            Self::Softmax | Self::LogSoftmax => {
                operand.require(DType::is_float).map(|()| *dtype)?
            }
            Self::Sort | Self::Cummax | Self::Cummin => operand.require_order().map(|()| *dtype)?,
            Self::Ranks(_) => operand.require_order().map(|()| DType::F64)?,
            Self::Partition(k) | Self::ArgPartition(k) => {
                operand.require_order()?;
                resolve_index(RULE, k as i128, axis, shape[axis])?;
                if self == Self::Partition(k) { *dtype } else { DType::I64 }
            }
            Self::Rolling(statistic, window) => {
                operand.require_order()?;
                let dtype = match statistic {
                    Rolling::Sum => dtypes::sum(*dtype),
                    Rolling::Min | Rolling::Max => *dtype,
                    _ => dtypes::norm(*dtype),
                };
                return Ok(vec![Outcome::new(
                    dtype,
                    &operand.resized(axis, rolled_len(RULE, shape, window, axis)?),
                )]);
            }
            Self::Argsort => operand.require_order().map(|()| DType::I64)?,
            Self::TopK(k) => {
                operand.require_order()?;
                if k > shape[axis] {
                    return Err(Error::invalid(
                        RULE,
                        format_args!("cannot take {k} from axis {axis} of length {}", shape[axis]),
                    ));
                }
                return Ok([*dtype, DType::I64]
                    .map(|dtype| Outcome::new(dtype, &operand.resized(axis, k)))
                    .into());
            }
        };
        Ok(vec![Outcome::new(dtype, shape)])
    }

    pub(super) fn run(self, axis: usize, x: &Tensor) -> Result<Tensor> {
        let dtype = x.dtype();
        if widened(dtype) != dtype {
            return self.run(axis, &widen(x.clone())?);
        }
        Ok(match self {
            Self::Cumsum => match_among!(widened, dtype, T => x.typed::<T>().cumsum(axis)?.into()),
            Self::Cumprod => {
                match_among!(widened, dtype, T => x.typed::<T>().cumprod(axis)?.into())
            }
            Self::Softmax => {
                match_among!(widened, dtype, T: Float => x.typed::<T>().softmax(axis)?.into())
            }
            Self::LogSoftmax => {
                match_among!(widened, dtype, T: Float => x.typed::<T>().log_softmax(axis)?.into())
            }
            _ => {
                match_among!(widened, dtype, T: Ordered => self.of_ordered::<T>(&x.typed(), axis)?)
            }
        })
    }

    #[inline(never)]
    fn of_ordered<T: Ordered>(self, array: &ArrayRef<T>, axis: usize) -> Result<Tensor> {
        Ok(match self {
            Self::Sort => array.sorted(axis)?.into(),
            Self::Argsort => array.argsort(axis)?.into(),
            Self::Cummax => array.cummax(axis)?.into(),
            Self::Cummin => array.cummin(axis)?.into(),
            Self::Partition(k) => array.partition(k, axis)?.into(),
            Self::ArgPartition(k) => array.argpartition(k, axis)?.into(),
            Self::Ranks(ties) => array.ranks(ties, axis)?.into(),
            Self::Rolling(Rolling::Sum, window) => array.rolling_sum(window, axis)?.into(),
            Self::Rolling(Rolling::Mean, window) => array.rolling_mean(window, axis)?.into(),
            Self::Rolling(Rolling::Var(ddof), window) => {
                array.rolling_var(ddof, window, axis)?.into()
            }
            Self::Rolling(Rolling::Std(ddof), window) => {
                array.rolling_std(ddof, window, axis)?.into()
            }
            Self::Rolling(Rolling::Min, window) => array.rolling_min(window, axis)?.into(),
            Self::Rolling(Rolling::Max, window) => array.rolling_max(window, axis)?.into(),
            Self::Cumsum | Self::Cumprod | Self::Softmax | Self::LogSoftmax => {
                unreachable!("{self:?} needs no order")
            }
            Self::TopK(_) => unreachable!("{self:?} has two results"),
        })
    }
}

/// The kernel of [`Along::TopK`].
pub(super) fn top_k(x: &Tensor, k: usize, axis: usize) -> Result<Vec<Tensor>> {
    let x = widen(x.clone())?;
    match_among!(widened, x.dtype(), T: Ordered => {
        let top = x.typed::<T>().top_k(k, axis)?;
        Ok(vec![top.values.into(), top.indices.into()])
    })
}

//! Scans and sorts: the operations on each lane of one axis.

use nd_index::{DType, Error, Result};
use nd_linalg::{ScanExt, SortExt};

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
}

impl Along {
    pub(super) fn outcomes(self, axis: usize, operand: &Signature) -> Result<Vec<Outcome>> {
        let Signature { dtype, shape } = operand;
        let dtype = match self {
            Self::Cumsum | Self::Cumprod => dtypes::sum(*dtype),
            Self::Softmax | Self::LogSoftmax => {
                operand.require(DType::is_float).map(|()| *dtype)?
            }
            Self::Sort => operand.require_order().map(|()| *dtype)?,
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

    pub(super) fn run(self, axis: usize, operand: Tensor) -> Result<Vec<Tensor>> {
        let x = widen(operand)?;
        let dtype = x.dtype();
        Ok(vec![match self {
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
            Self::Sort => {
                match_among!(widened, dtype, T: Ordered => x.typed::<T>().sorted(axis)?.into())
            }
            Self::Argsort => {
                match_among!(widened, dtype, T: Ordered => x.typed::<T>().argsort(axis)?.into())
            }
            Self::TopK(k) => {
                return match_among!(widened, dtype, T: Ordered => {
                    x.typed::<T>().top_k(k, axis).map(|top| vec![top.values.into(), top.indices.into()])
                });
            }
        }])
    }
}

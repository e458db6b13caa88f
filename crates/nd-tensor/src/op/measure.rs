//! Distances, and comparisons within a tolerance.

use nd_index::resolve::{AxisSet, broadcast_shapes};
use nd_index::{DType, Result};
use nd_linalg::{CloseExt, DistanceExt, Metric};

use super::converted;
use super::rule::{Outcome, Signature};
use crate::Tensor;
use crate::dtypes::{self, match_among, widened};

/// How far apart two operands are. Each is as the typed method of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Measure {
    IsClose { rtol: f64, atol: f64 },
    RelativeError { floor: f64 },
    Distance(Metric, AxisSet),
    Cdist(Metric),
}

impl Measure {
    pub(super) fn outcome(self, operands: &[Signature]) -> Result<Outcome> {
        let [left, right] = [&operands[0], &operands[1]];
        let broadcast = || broadcast_shapes(&left.shape, &right.shape);
        match self {
            Self::IsClose { .. } => Ok(Outcome::new(DType::Bool, &broadcast()?)),
            Self::RelativeError { .. } => {
                left.require_fit(right, left.shape == right.shape, "one shape")?;
                Ok(Outcome::new(DType::F64, &left.shape))
            }
            Self::Distance(_, axes) => {
                left.require_order()?;
                Ok(Outcome::new(dtypes::norm(left.dtype), &axes.reduce(&broadcast()?)))
            }
            Self::Cdist(_) => {
                left.require_order()?;
                match (&left.shape[..], &right.shape[..]) {
                    (&[m, k], &[n, depth]) if k == depth => {
                        Ok(Outcome::new(dtypes::norm(left.dtype), &[m, n]))
                    }
                    _ => Err(left.misfit(right, "matrices with rows of one length")),
                }
            }
        }
    }

    pub(super) fn run(self, operands: Vec<Tensor>) -> Result<Tensor> {
        let operands = converted(operands, widened)?;
        let [a, b] = [&operands[0], &operands[1]];
        let dtype = a.dtype();
        Ok(match self {
            Self::IsClose { rtol, atol } => {
                match_among!(widened, dtype, T => a.typed::<T>().isclose(&*b.typed::<T>(), rtol, atol)?.into())
            }
            Self::RelativeError { floor } => {
                match_among!(widened, dtype, T => a.typed::<T>().relative_error(&b.typed(), floor)?.into())
            }
            Self::Distance(metric, axes) => {
                match_among!(widened, dtype, T: Ordered => a.typed::<T>().distance_axis(&*b.typed::<T>(), metric, axes)?.into())
            }
            Self::Cdist(metric) => {
                match_among!(widened, dtype, T: Ordered => a.typed::<T>().cdist(&b.typed(), metric)?.into())
            }
        })
    }
}

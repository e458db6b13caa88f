//! Comparisons within a tolerance.

use nd_index::{ErrorKind, Result};
use nd_linalg::{CloseExt, Mismatch};

use super::named;
use crate::Tensor;
use crate::argument::{TensorOperand, unified};
use crate::dtypes::{match_among, widened};
use crate::op::{Measure, Op};

fn worst_mismatch(pair: &[Tensor], rtol: f64, atol: f64) -> Result<Option<Mismatch<Tensor>>> {
    let dtype = pair[0].dtype();
    let left = pair[0].known()?.to_dtype(widened(dtype))?;
    let right = pair[1].known()?.to_dtype(widened(dtype))?;
    let worst = match_among!(widened, left.dtype(), T => {
        let worst = left.typed::<T>().worst_mismatch(&*right.typed::<T>(), rtol, atol)?;
        worst.map(|worst| worst.try_map(|element| Tensor::of(element).into_dtype(dtype)))
    });
    worst.transpose()
}

impl Tensor {
    /// As [`CloseExt::isclose`].
    #[track_caller]
    pub fn isclose(&self, other: impl TensorOperand, rtol: f64, atol: f64) -> Result<Self> {
        named("isclose", || {
            Op::Measure(Measure::IsClose { rtol, atol }).one("isclose", unified!(self, other)?)
        })
    }

    /// As [`CloseExt::allclose`].
    #[track_caller]
    pub fn allclose(&self, other: impl TensorOperand, rtol: f64, atol: f64) -> Result<bool> {
        named("allclose", || match self.isclose(other, rtol, atol) {
            Err(error) if matches!(error.kind(), ErrorKind::Shape { .. }) => Ok(false),
            flags => flags?.all()?.item(),
        })
    }

    /// As [`CloseExt::worst_mismatch`], with elements of rank 0. It reads the values, as [`item`](Self::item) does.
    #[track_caller]
    pub fn worst_mismatch(
        &self,
        other: impl TensorOperand,
        rtol: f64,
        atol: f64,
    ) -> Result<Option<Mismatch<Self>>> {
        named("worst_mismatch", || worst_mismatch(&unified!(self, other)?, rtol, atol))
    }

    /// As [`CloseExt::relative_error`].
    #[track_caller]
    pub fn relative_error(&self, other: &Self, floor: f64) -> Result<Self> {
        named("relative_error", || {
            Op::Measure(Measure::RelativeError { floor })
                .one("relative_error", unified!(self, other)?)
        })
    }
}

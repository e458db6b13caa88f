//! Comparisons within a tolerance.

use std::fmt;

use nd_index::resolve::broadcast_shapes;
use nd_index::{Dims, ErrorKind, Result};
use nd_linalg::CloseExt;

use super::named;
use crate::Tensor;
use crate::argument::{TensorOperand, unified};
use crate::dtypes::{match_among, widened};
use crate::op::{Measure, Op};

/// The result of [`Tensor::worst_mismatch`]. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The index of the pair, in the broadcast shape.
    pub index: Dims,
    /// The element of the first tensor, with rank 0.
    pub left: Tensor,
    /// The element of the second.
    pub right: Tensor,
    /// How many pairs are not close.
    pub count: usize,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, left, right, count } = self;
        write!(f, "{left} is not close to {right} at {index:?}, the worst of {count}")
    }
}

fn worst_mismatch(pair: &[Tensor], rtol: f64, atol: f64) -> Result<Option<Mismatch>> {
    let left = pair[0].known()?;
    let right = pair[1].known()?;
    let dtype = widened(left.dtype());
    let wide = [left.to_dtype(dtype)?, right.to_dtype(dtype)?];
    let worst = match_among!(widened, dtype, T => {
        let worst = wide[0].typed::<T>().worst_mismatch(&*wide[1].typed::<T>(), rtol, atol)?;
        worst.map(|worst| (worst.index, worst.count))
    });
    let Some((index, count)) = worst else { return Ok(None) };
    let shape = broadcast_shapes(left.shape(), right.shape())?;
    let left = left.broadcast_to(&shape)?.get(&index)?;
    let right = right.broadcast_to(&shape)?.get(&index)?;
    Ok(Some(Mismatch { index, left, right, count }))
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

    /// As [`CloseExt::worst_mismatch`]. It reads the values, as [`item`](Self::item) does.
    #[track_caller]
    pub fn worst_mismatch(
        &self,
        other: impl TensorOperand,
        rtol: f64,
        atol: f64,
    ) -> Result<Option<Mismatch>> {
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

//! Covariances, histograms and reductions by segment.

use nd_index::{DType, Result, match_dtype};
use nd_linalg::{Bins, Ddof, StatsExt};

use super::rule::{Outcome, Signature};
use super::{cast, widen};
use crate::Tensor;
use crate::dtypes::{self, is_half, match_among, widened};

/// A statistic of the first operand. Each is as the method of [`StatsExt`] of its name.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Statistic {
    Cov {
        ddof: Ddof,
        axis: usize,
    },
    Corrcoef {
        axis: usize,
    },
    /// Its results are the counts and the edges.
    Histogram(Bins),
    Bincount {
        min_len: usize,
    },
    /// The second operand is the ids.
    Segment {
        how: Segment,
        count: usize,
        axis: usize,
    },
}

/// How the members of a segment are combined.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Segment {
    Sum,
    Prod,
    Mean,
    Min,
    Max,
}

/// Returns the type that a histogram is taken in. A half's is its own, since the edges are rounded to it.
const fn binned(dtype: DType) -> DType {
    if is_half(dtype) { dtype } else { widened(dtype) }
}

impl Statistic {
    pub(super) fn outcomes(&self, operands: &[Signature]) -> Result<Vec<Outcome>> {
        let array = &operands[0];
        let variables =
            |axis: usize| array.lengths::<2>("a matrix").map(|lengths| [lengths[1 - axis]; 2]);
        Ok(match *self {
            Self::Cov { axis, .. } => {
                vec![Outcome::new(dtypes::mean(array.dtype), &variables(axis)?)]
            }
            Self::Corrcoef { axis } => {
                array.require_order()?;
                vec![Outcome::new(dtypes::norm(array.dtype), &variables(axis)?)]
            }
            Self::Histogram(ref bins) => {
                array.require_order()?;
                let count = bins.count();
                vec![
                    Outcome::new(DType::I64, &[count]),
                    Outcome::new(DType::F64, &[count.saturating_add(1)]),
                ]
            }
            Self::Bincount { .. } => {
                vec![array.require(DType::is_integer).map(|()| Outcome::shapeless(DType::I64))?]
            }
            Self::Segment { how, count, axis } => {
                let dtype = match how {
                    Segment::Sum | Segment::Prod => dtypes::sum(array.dtype),
                    Segment::Mean => dtypes::mean(array.dtype),
                    Segment::Min | Segment::Max => array.require_order().map(|()| array.dtype)?,
                };
                let fits = operands[1].shape == [array.shape[axis]];
                array.require_fit(
                    &operands[1],
                    fits,
                    format_args!("an id for each position of axis {axis}"),
                )?;
                vec![Outcome::new(dtype, &array.resized(axis, count))]
            }
        })
    }

    pub(super) fn run(&self, mut operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let x = operands.remove(0);
        let wide = widened(x.dtype());
        Ok(vec![match *self {
            Self::Cov { ddof, axis } => {
                match_among!(widened, wide, T => widen(x)?.typed::<T>().cov(ddof, axis)?.into())
            }
            Self::Corrcoef { axis } => {
                match_among!(widened, wide, T: Ordered => widen(x)?.typed::<T>().corrcoef(axis)?.into())
            }
            Self::Histogram(ref bins) => {
                let dtype = binned(x.dtype());
                let found = match_among!(binned, dtype, T: Ordered => cast(x, dtype)?.typed::<T>().histogram(bins.clone())?);
                return Ok(vec![found.counts.into(), found.edges.into()]);
            }
            Self::Bincount { min_len } => {
                match_among!(widened, wide, T: Integer => widen(x)?.typed::<T>().bincount(min_len)?.into())
            }
            Self::Segment { how, count, axis } => {
                how.run(x, &cast(operands.remove(0), DType::I64)?, count, axis)?
            }
        }])
    }
}

impl Segment {
    fn run(self, x: Tensor, ids: &Tensor, count: usize, axis: usize) -> Result<Tensor> {
        let ids = &*ids.typed::<i64>();
        let wide = widened(x.dtype());
        // An empty segment's extreme is that of the type itself, so those two are not widened.
        macro_rules! extremes {
            ($method:ident) => {
                match_dtype!(x.dtype(), T: Ordered => x.typed::<T>().$method(ids, count, axis)?.into(),
                    _ => unreachable!("the rule has checked the dtype"))
            };
        }
        Ok(match self {
            Self::Sum => {
                match_among!(widened, wide, T => widen(x)?.typed::<T>().segment_sum(ids, count, axis)?.into())
            }
            Self::Prod => {
                match_among!(widened, wide, T => widen(x)?.typed::<T>().segment_prod(ids, count, axis)?.into())
            }
            Self::Mean => {
                match_among!(widened, wide, T => widen(x)?.typed::<T>().segment_mean(ids, count, axis)?.into())
            }
            Self::Min => extremes!(segment_min),
            Self::Max => extremes!(segment_max),
        })
    }
}

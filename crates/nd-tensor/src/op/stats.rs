//! Covariances, histograms and reductions by segment.

use nd_index::resolve::AxisSet;
use nd_index::{ArrayRef, DType, Float, Ordered, Result};
use nd_linalg::rules::check_not_empty;
use nd_linalg::{Bins, Ddof, Quantile, ReduceExt, StatsExt};

use super::rule::{Outcome, RULE, Signature};
use super::{cast, saturated, widen};
use crate::Tensor;
use crate::dtypes::{self, match_among, widened, widened_but_halves};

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
    /// The second operand is the weights.
    WeightedHistogram(Bins),
    /// Its operands are x, y and any weights. Its results are the counts, and the edges of each.
    Histogram2d {
        bins: [Bins; 2],
        is_weighted: bool,
    },
    /// As [`ReduceExt::quantiles_axis`].
    Quantiles {
        shares: Vec<Quantile>,
        skips_nan: bool,
        axes: AxisSet,
    },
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
    Var(Ddof),
    Std(Ddof),
    Median,
    NanSum,
    NanMean,
    NanVar(Ddof),
    NanStd(Ddof),
    NanMin,
    NanMax,
    NanMedian,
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
                histogram_outcomes(operands, std::slice::from_ref(bins), false)?
            }
            Self::WeightedHistogram(ref bins) => {
                histogram_outcomes(operands, std::slice::from_ref(bins), true)?
            }
            Self::Histogram2d { ref bins, is_weighted } => {
                histogram_outcomes(operands, bins, is_weighted)?
            }
            Self::Quantiles { ref shares, skips_nan, axes } => {
                array.require(
                    |dtype| if skips_nan { dtype.is_float() } else { !dtype.is_complex() },
                )?;
                check_not_empty(RULE, &array.shape, axes)?;
                vec![Outcome::joined(
                    dtypes::norm(array.dtype),
                    &[&[shares.len()], &axes.reduce(&array.shape)],
                )]
            }
            Self::Bincount { .. } => {
                vec![array.require(DType::is_integer).map(|()| Outcome::shapeless(DType::I64))?]
            }
            Self::Segment { how, count, axis } => {
                let dtype = match how {
                    Segment::Sum | Segment::Prod => dtypes::sum(array.dtype),
                    Segment::Mean => dtypes::mean(array.dtype),
                    Segment::Min | Segment::Max => array.require_order().map(|()| array.dtype)?,
                    Segment::Var(_) | Segment::Std(_) => dtypes::norm(array.dtype),
                    Segment::Median => array.require_order().map(|()| dtypes::norm(array.dtype))?,
                    _ => array.require(DType::is_float).map(|()| array.dtype)?,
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
            Self::Histogram(_) | Self::WeightedHistogram(_) | Self::Histogram2d { .. } => {
                // The edges are rounded to the elements' type.
                let dtype = widened_but_halves(x.dtype());
                return match_among!(widened_but_halves, dtype, T: Ordered => self.histogram::<T>(&cast(&x, dtype)?.typed(), operands));
            }
            Self::Quantiles { ref shares, skips_nan: false, axes } => {
                match_among!(widened, wide, T: Ordered => widen(x)?.typed::<T>().quantiles_axis(shares.iter().copied(), axes)?.into())
            }
            Self::Quantiles { ref shares, axes, .. } => {
                match_among!(widened, wide, T: Float => widen(x)?.typed::<T>().nanquantiles_axis(shares.iter().copied(), axes)?.into())
            }
            Self::Bincount { min_len } => {
                match_among!(widened, wide, T: Integer => widen(x)?.typed::<T>().bincount(min_len)?.into())
            }
            Self::Segment { how, count, axis } => {
                how.run(x, &cast(&operands.remove(0), DType::I64)?, count, axis)?
            }
        }])
    }

    #[inline(never)]
    fn histogram<T: Ordered>(&self, x: &ArrayRef<T>, others: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let weights = || others[others.len() - 1].typed::<f64>();
        match self.clone() {
            Self::Histogram(bins) => {
                x.histogram(bins).map(|found| vec![found.counts.into(), found.edges.into()])
            }
            Self::WeightedHistogram(bins) => x
                .histogram_weighted(bins, weights())
                .map(|found| vec![found.counts.into(), found.edges.into()]),
            Self::Histogram2d { bins: [x_bins, y_bins], is_weighted } => {
                let y = cast(&others[0], T::DTYPE)?;
                match is_weighted {
                    true => x.histogram2d_weighted(y.typed::<T>(), x_bins, y_bins, weights()).map(
                        |found| {
                            vec![found.counts.into(), found.x_edges.into(), found.y_edges.into()]
                        },
                    ),
                    false => x.histogram2d(y.typed::<T>(), x_bins, y_bins).map(|found| {
                        vec![found.counts.into(), found.x_edges.into(), found.y_edges.into()]
                    }),
                }
            }
            _ => unreachable!("{self:?} is not a histogram"),
        }
    }
}

fn histogram_outcomes(
    operands: &[Signature],
    bins: &[Bins],
    is_weighted: bool,
) -> Result<Vec<Outcome>> {
    let array = &operands[0];
    array.require_order()?;
    operands.iter().try_for_each(|other| {
        array.require_fit(other, other.shape == array.shape, "operands of one shape")
    })?;
    let shape = Vec::from_iter(bins.iter().map(Bins::count));
    let edges = shape.iter().map(|count| Outcome::new(DType::F64, &[count.saturating_add(1)]));
    Ok([Outcome::new(if is_weighted { DType::F64 } else { DType::I64 }, &shape)]
        .into_iter()
        .chain(edges)
        .collect())
}

impl Segment {
    /// Returns the statistic that is the same where there is no NaN.
    pub(crate) fn without_nan(self) -> Self {
        match self {
            Self::NanSum => Self::Sum,
            Self::NanMean => Self::Mean,
            Self::NanVar(ddof) => Self::Var(ddof),
            Self::NanStd(ddof) => Self::Std(ddof),
            Self::NanMin => Self::Min,
            Self::NanMax => Self::Max,
            Self::NanMedian => Self::Median,
            _ => self,
        }
    }
    #[inline(never)]
    fn skipping_nan<T: Float>(
        self,
        x: &ArrayRef<T>,
        ids: &ArrayRef<i64>,
        count: usize,
        axis: usize,
    ) -> Result<Tensor> {
        match self {
            Self::NanSum => x.segment_nansum(ids, count, axis),
            Self::NanMean => x.segment_nanmean(ids, count, axis),
            Self::NanVar(ddof) => x.segment_nanvar(ddof, ids, count, axis),
            Self::NanStd(ddof) => x.segment_nanstd(ddof, ids, count, axis),
            Self::NanMin => x.segment_nanmin(ids, count, axis),
            Self::NanMax => x.segment_nanmax(ids, count, axis),
            Self::NanMedian => x.segment_nanmedian(ids, count, axis),
            _ => unreachable!("{self:?} is for more types"),
        }
        .map(Tensor::from)
    }
    fn run(self, x: Tensor, ids: &Tensor, count: usize, axis: usize) -> Result<Tensor> {
        let ids = &*ids.typed::<i64>();
        let wide = widened(x.dtype());
        let dtype = x.dtype();
        macro_rules! extremes {
            ($method:ident) => {
                saturated(match_among!(widened, wide, T: Ordered => widen(x)?.typed::<T>().$method(ids, count, axis)?.into()), dtype)?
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
            Self::Var(ddof) => {
                match_among!(widened, wide, T => widen(x)?.typed::<T>().segment_var(ddof, ids, count, axis)?.into())
            }
            Self::Std(ddof) => {
                match_among!(widened, wide, T => widen(x)?.typed::<T>().segment_std(ddof, ids, count, axis)?.into())
            }
            Self::Median => {
                match_among!(widened, wide, T: Ordered => widen(x)?.typed::<T>().segment_median(ids, count, axis)?.into())
            }
            _ => {
                match_among!(widened, wide, T: Float => self.skipping_nan::<T>(&widen(x)?.typed(), ids, count, axis)?)
            }
        })
    }
}

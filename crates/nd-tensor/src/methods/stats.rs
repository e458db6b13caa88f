//! Statistics and distances.

use nd_index::resolve::{AxisSet, broadcast_shapes, resolve_axis};
use nd_index::{Position, ReduceAxes, Result};
use nd_linalg::{Bins, Ddof, Metric};
#[cfg(doc)]
use nd_linalg::{DistanceExt, StatsExt};

use super::named;
use crate::Tensor;
use crate::argument::{Positions, TensorOperand, unified};
use crate::dtypes::is_inexact;
use crate::op::{Measure, Op, Segment, Statistic};

/// The result of [`Tensor::histogram`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Histogram {
    /// The number of elements in each bin.
    pub counts: Tensor,
    /// The edges of the bins: one more than there are bins.
    pub edges: Tensor,
}

/// The result of [`Tensor::histogram2d`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Histogram2d {
    /// The number of points in each bin, or their total weight. A row is a bin of `x`.
    pub counts: Tensor,
    /// The edges of the bins of `x`.
    pub x_edges: Tensor,
    /// The edges of the bins of `y`.
    pub y_edges: Tensor,
}

macro_rules! segments {
    ($($name:ident($($ddof:ident)?) = $how:ident;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`StatsExt::", stringify!($name), "`].")]
            #[track_caller]
            pub fn $name(&self, $($ddof: Ddof,)? ids: impl Positions, count: usize, axis: impl Position) -> Result<Self> {
                named(stringify!($name), || {
                    let axis = resolve_axis(stringify!($name), axis, self.rank())?;
                    let how = Segment::$how$(($ddof))?;
                    let how = if is_inexact(self.dtype()) { how } else { how.without_nan() };
                    let op = Op::Statistic(Statistic::Segment { how, count, axis });
                    op.one(stringify!($name), [self.clone(), ids.into_positions()?])
                })
            }
        )*}
    };
}

segments! {
    segment_sum() = Sum;
    segment_prod() = Prod;
    segment_mean() = Mean;
    segment_min() = Min;
    segment_max() = Max;
    segment_var(ddof) = Var;
    segment_std(ddof) = Std;
    segment_median() = Median;
    segment_nansum() = NanSum;
    segment_nanmean() = NanMean;
    segment_nanvar(ddof) = NanVar;
    segment_nanstd(ddof) = NanStd;
    segment_nanmin() = NanMin;
    segment_nanmax() = NanMax;
    segment_nanmedian() = NanMedian;
}

impl Tensor {
    /// As [`StatsExt::cov`].
    #[track_caller]
    pub fn cov(&self, ddof: Ddof, axis: impl Position) -> Result<Self> {
        named("cov", || {
            let axis = resolve_axis("cov", axis, self.rank())?;
            Op::Statistic(Statistic::Cov { ddof, axis }).one("cov", [self.clone()])
        })
    }

    /// As [`StatsExt::corrcoef`].
    #[track_caller]
    pub fn corrcoef(&self, axis: impl Position) -> Result<Self> {
        named("corrcoef", || {
            let axis = resolve_axis("corrcoef", axis, self.rank())?;
            Op::Statistic(Statistic::Corrcoef { axis }).one("corrcoef", [self.clone()])
        })
    }

    /// As [`StatsExt::histogram`].
    #[track_caller]
    pub fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram> {
        let op = Op::Statistic(Statistic::Histogram(bins.into()));
        op.several("histogram", [self.clone()]).map(|[counts, edges]| Histogram { counts, edges })
    }

    /// As [`StatsExt::histogram_weighted`].
    #[track_caller]
    pub fn histogram_weighted(&self, bins: impl Into<Bins>, weights: &Self) -> Result<Histogram> {
        named("histogram_weighted", || {
            let op = Op::Statistic(Statistic::WeightedHistogram(bins.into()));
            let results = op.several("histogram_weighted", [self.clone(), weights.real_doubles()?]);
            results.map(|[counts, edges]| Histogram { counts, edges })
        })
    }

    /// As [`StatsExt::histogram2d`].
    #[track_caller]
    pub fn histogram2d(
        &self,
        y: &Self,
        x_bins: impl Into<Bins>,
        y_bins: impl Into<Bins>,
    ) -> Result<Histogram2d> {
        named("histogram2d", || self.planar(y, [x_bins.into(), y_bins.into()], None))
    }

    /// As [`StatsExt::histogram2d_weighted`].
    #[track_caller]
    pub fn histogram2d_weighted(
        &self,
        y: &Self,
        x_bins: impl Into<Bins>,
        y_bins: impl Into<Bins>,
        weights: &Self,
    ) -> Result<Histogram2d> {
        named("histogram2d_weighted", || {
            self.planar(y, [x_bins.into(), y_bins.into()], Some(weights.real_doubles()?))
        })
    }

    fn planar(&self, y: &Self, bins: [Bins; 2], weights: Option<Self>) -> Result<Histogram2d> {
        let op = Op::Statistic(Statistic::Histogram2d { bins, is_weighted: weights.is_some() });
        let mut operands = unified!(self, y)?;
        operands.extend(weights);
        op.several("histogram2d", operands).map(|[counts, x_edges, y_edges]| Histogram2d {
            counts,
            x_edges,
            y_edges,
        })
    }

    /// Returns the elements as `f64`, unless they are complex.
    pub(super) fn real_doubles(&self) -> Result<Self> {
        if self.dtype().is_complex() {
            Err(nd_index::Error::dtype("cast", self.dtype()))
        } else {
            self.to_dtype(nd_index::DType::F64)
        }
    }

    /// As [`StatsExt::bincount`].
    #[track_caller]
    pub fn bincount(&self, min_len: usize) -> Result<Self> {
        Op::Statistic(Statistic::Bincount { min_len }).one("bincount", [self.clone()])
    }

    /// As [`DistanceExt::distance`], as a tensor of rank 0.
    #[track_caller]
    pub fn distance(&self, other: impl TensorOperand, metric: Metric) -> Result<Self> {
        named("distance", || self.distance_axis(other, metric, AxisSet::ALL))
    }

    /// As [`DistanceExt::distance_axis`].
    #[track_caller]
    pub fn distance_axis(
        &self,
        other: impl TensorOperand,
        metric: Metric,
        axes: impl ReduceAxes,
    ) -> Result<Self> {
        named("distance_axis", || {
            let pair = unified!(self, other)?;
            let axes = axes.to_set(
                "distance_axis",
                broadcast_shapes(pair[0].shape(), pair[1].shape())?.len(),
            )?;
            Op::Measure(Measure::Distance(metric, axes)).one("distance_axis", pair)
        })
    }

    /// As [`DistanceExt::cdist`].
    #[track_caller]
    pub fn cdist(&self, other: &Self, metric: Metric) -> Result<Self> {
        named("cdist", || Op::Measure(Measure::Cdist(metric)).one("cdist", unified!(self, other)?))
    }
}

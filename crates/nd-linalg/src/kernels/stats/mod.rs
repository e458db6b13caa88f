//! Statistics that are more than one number for each group: covariances, histograms, segments.

mod covariance;
mod histogram;
mod segments;
mod tally;

use nd_index::{
    Array, ArrayRef, AsArray, During, Element, Float, IndexArray, Integer, Ordered, Position,
    Result, Scatter,
};

pub use self::histogram::{Bins, Histogram, Histogram2d};
use self::segments::Segments;
use crate::sealed::Sealed;
use crate::{Ddof, ReduceExt};

/// Declares or defines the statistics of segments that are one of [`ReduceExt`]'s on each.
macro_rules! by_segment {
    ($form:ident) => {
        by_segment! { @$form
            segment_var = var_axis(ddof: Ddof) -> T::Norm, Element, NAN;
            segment_std = std_axis(ddof: Ddof) -> T::Norm, Element, NAN;
            segment_median = median_axis() -> T::Norm, Ordered, NAN;
            segment_nansum = nansum_axis() -> T, Float, ZERO;
            segment_nanmean = nanmean_axis() -> T, Float, NAN;
            segment_nanvar = nanvar_axis(ddof: Ddof) -> T, Float, NAN;
            segment_nanstd = nanstd_axis(ddof: Ddof) -> T, Float, NAN;
            segment_nanmin = nanmin_axis() -> T, Float, NAN;
            segment_nanmax = nanmax_axis() -> T, Float, NAN;
            segment_nanmedian = nanmedian_axis() -> T, Float, NAN;
        }
    };
    (@declare $($name:ident = $reduce:ident($($arg:ident: $type:ty)?) -> $out:ty, $Bound:ident, $empty:ident;)*) => {$(
        #[doc = concat!("Like [`segment_sum`](Self::segment_sum), for [`", stringify!($reduce), "`](ReduceExt::", stringify!($reduce),
            "). An empty segment is `", stringify!($empty), "`.")]
        fn $name(&self, $($arg: $type,)? ids: impl IndexArray, count: usize, axis: impl Position) -> Result<Array<$out>>
        where
            T: $Bound;
    )*};
    (@define $($name:ident = $reduce:ident($($arg:ident: $type:ty)?) -> $out:ty, $Bound:ident, $empty:ident;)*) => {$(
        fn $name(&self, $($arg: $type,)? ids: impl IndexArray, count: usize, axis: impl Position) -> Result<Array<$out>>
        where
            T: $Bound,
        {
            Segments::new(stringify!($name), self, &ids, count, axis)?
                .reduce_each(<$out>::$empty, |members, axis| members.$reduce($($arg,)? axis))
        }
    )*};
}

/// Covariances, histograms and reductions by segment.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let samples = array![[1.0, 8.0], [2.0, 4.0], [3.0, 0.0]];
/// assert_eq!(samples.cov(Ddof(1), 0)?, array![[1.0, -4.0], [-4.0, 16.0]]);
/// assert_eq!(samples.histogram(2)?.counts, array![4, 2]);
/// assert_eq!(samples.segment_mean([1, 0, 1], 2, 0)?, array![[2.0, 4.0], [2.0, 4.0]]);
/// assert_eq!(samples.segment_sum([1, 0, 1], 2, 0)?, array![[2.0, 4.0], [4.0, 8.0]]);
/// assert!(samples.corrcoef(0)?.allclose(array![[1.0, -1.0], [-1.0, 1.0]], 1e-15, 0.0));
/// assert_eq!(array![1, 3, 1].bincount(0)?, array![0, 2, 0, 1]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// The `segment_*` methods fail when the axis does not exist, or `ids` is not a vector with an id
/// below `count` for each of its positions.
#[allow(clippy::missing_errors_doc)]
pub trait StatsExt<T: Element>: Sealed {
    /// Returns the covariance matrix of a matrix whose samples run along `axis`: 0 if each row is a
    /// sample, and 1 for NumPy's default.
    ///
    /// # Errors
    /// Fails unless the rank is 2 and the axis exists.
    fn cov(&self, ddof: Ddof, axis: impl Position) -> Result<Array<T::Mean>>;

    /// Like [`cov`](Self::cov), for Pearson's correlation. A constant variable gives NaN.
    fn corrcoef(&self, axis: impl Position) -> Result<Array<T::Norm>>
    where
        T: Ordered;

    /// Counts the elements in each of some [`Bins`], such as a plain number of equal ones. Each bin
    /// holds its lower edge, and the last its upper edge too. Other elements, and NaN, are left out.
    /// Floats are compared with the edges as rounded to their own type, and integers exactly.
    ///
    /// # Errors
    /// Fails when there are no bins, given edges do not ascend, or a range is not finite or is too
    /// narrow to divide.
    fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram>
    where
        T: Ordered;

    /// Like [`histogram`](Self::histogram), but it adds up `weights`, which must have this shape.
    fn histogram_weighted(
        &self,
        bins: impl Into<Bins>,
        weights: impl AsArray<Elem: Ordered>,
    ) -> Result<Histogram<f64>>
    where
        T: Ordered;

    /// Like [`histogram`](Self::histogram), for the points `(self, y)`. The two must have one shape.
    fn histogram2d(
        &self,
        y: impl AsArray<Elem = T>,
        x_bins: impl Into<Bins>,
        y_bins: impl Into<Bins>,
    ) -> Result<Histogram2d>
    where
        T: Ordered;

    /// Like [`histogram2d`](Self::histogram2d), but it adds up `weights`.
    fn histogram2d_weighted(
        &self,
        y: impl AsArray<Elem = T>,
        x_bins: impl Into<Bins>,
        y_bins: impl Into<Bins>,
        weights: impl AsArray<Elem: Ordered>,
    ) -> Result<Histogram2d<f64>>
    where
        T: Ordered;

    /// Returns how often each of 0, 1, 2, ... occurs, in at least `min_len` counts. For weights, use
    /// [`segment_sum`](Self::segment_sum).
    ///
    /// # Errors
    /// Fails when an element is negative, or too large for memory.
    fn bincount(&self, min_len: usize) -> Result<Array<i64>>
    where
        T: Integer;

    /// Adds up the positions of `axis` that share an id, into `count` segments. The ids need not be
    /// sorted. Floats are added in double precision. An empty segment is 0.
    #[doc(alias("segmentSum", "unsortedSegmentSum"))]
    fn segment_sum(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Sum>>;

    /// Like [`segment_sum`](Self::segment_sum), for products. An empty segment is 1.
    fn segment_prod(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Sum>>;

    /// Like [`segment_sum`](Self::segment_sum), for means. An empty segment is NaN.
    fn segment_mean(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Mean>>;

    /// Like [`segment_sum`](Self::segment_sum), for minima. An empty segment is [`Ordered::HIGHEST`].
    fn segment_min(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>>
    where
        T: Ordered;

    /// Like [`segment_sum`](Self::segment_sum), for maxima. An empty segment is [`Ordered::LOWEST`].
    fn segment_max(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>>
    where
        T: Ordered;

    by_segment!(declare);
}

impl<T: Element> StatsExt<T> for ArrayRef<T> {
    by_segment!(define);

    fn histogram_weighted(
        &self,
        bins: impl Into<Bins>,
        weights: impl AsArray<Elem: Ordered>,
    ) -> Result<Histogram<f64>>
    where
        T: Ordered,
    {
        histogram::weighted(self, bins.into(), weights.as_array()).during("histogram_weighted")
    }

    fn histogram2d(
        &self,
        y: impl AsArray<Elem = T>,
        x_bins: impl Into<Bins>,
        y_bins: impl Into<Bins>,
    ) -> Result<Histogram2d>
    where
        T: Ordered,
    {
        histogram::histogram2d([self, y.as_array()], [x_bins.into(), y_bins.into()])
            .during("histogram2d")
    }

    fn histogram2d_weighted(
        &self,
        y: impl AsArray<Elem = T>,
        x_bins: impl Into<Bins>,
        y_bins: impl Into<Bins>,
        weights: impl AsArray<Elem: Ordered>,
    ) -> Result<Histogram2d<f64>>
    where
        T: Ordered,
    {
        histogram::weighted2d(
            [self, y.as_array()],
            [x_bins.into(), y_bins.into()],
            weights.as_array(),
        )
        .during("histogram2d_weighted")
    }
    fn cov(&self, ddof: Ddof, axis: impl Position) -> Result<Array<T::Mean>> {
        covariance::cov(self, ddof, axis)
    }

    fn corrcoef(&self, axis: impl Position) -> Result<Array<T::Norm>>
    where
        T: Ordered,
    {
        covariance::corrcoef(self, axis)
    }

    fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram>
    where
        T: Ordered,
    {
        histogram::histogram(self, bins.into())
    }

    fn bincount(&self, min_len: usize) -> Result<Array<i64>>
    where
        T: Integer,
    {
        histogram::bincount(self, min_len)
    }

    fn segment_sum(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Sum>> {
        Segments::new("segment_sum", self, &ids, count, axis)?.totals(Scatter::Add, T::Total::ZERO)
    }

    fn segment_prod(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Sum>> {
        Segments::new("segment_prod", self, &ids, count, axis)?.totals(Scatter::Mul, T::Total::ONE)
    }

    fn segment_mean(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Mean>> {
        Segments::new("segment_mean", self, &ids, count, axis)?.means()
    }

    fn segment_min(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>>
    where
        T: Ordered,
    {
        Segments::new("segment_min", self, &ids, count, axis)?.extremes(Scatter::Min, T::HIGHEST)
    }

    fn segment_max(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T>>
    where
        T: Ordered,
    {
        Segments::new("segment_max", self, &ids, count, axis)?.extremes(Scatter::Max, T::LOWEST)
    }
}

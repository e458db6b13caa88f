//! Statistics that are more than one number for each group: covariances, histograms, segments.

mod covariance;
mod histogram;
mod segments;

use nd_index::{Array, ArrayRef, Element, IndexArray, Integer, Ordered, Position, Result, Scatter};

pub use self::histogram::{Bins, Histogram};
use self::segments::{counts_along, segments};
use crate::Ddof;
use crate::sealed::Sealed;
use crate::wide::{Wide, share};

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
    ///
    /// # Errors
    /// Fails when there are no bins, or their edges are not finite and ascending.
    fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram>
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

    /// Adds up the positions of `axis` that share an id, in order, into `count` segments. The ids
    /// need not be sorted. An empty segment is 0.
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
}

impl<T: Element> StatsExt<T> for ArrayRef<T> {
    fn cov(&self, ddof: Ddof, axis: impl Position) -> Result<Array<T::Mean>> {
        covariance::cov("cov", self, ddof, axis).map(Array::into_cast)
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
        segments("segment_sum", self, (Scatter::Add, T::Accumulator::ZERO), ids, count, axis)
            .map(Array::into_cast)
    }

    fn segment_prod(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Sum>> {
        segments("segment_prod", self, (Scatter::Mul, T::Accumulator::ONE), ids, count, axis)
            .map(Array::into_cast)
    }

    fn segment_mean(
        &self,
        ids: impl IndexArray,
        count: usize,
        axis: impl Position,
    ) -> Result<Array<T::Mean>> {
        let mut sums =
            segments("segment_mean", self, (Scatter::Add, Wide::<T>::ZERO), &ids, count, axis)?;
        let counts = counts_along(ids, count)?;
        nd_index::Zip::new((sums.move_axis_mut(axis, -1)?, &counts))?
            .for_each(|(sum, n)| *sum = share(*sum, n));
        Ok(sums.into_cast())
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
        segments("segment_min", self, (Scatter::Min, T::HIGHEST), ids, count, axis)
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
        segments("segment_max", self, (Scatter::Max, T::LOWEST), ids, count, axis)
    }
}

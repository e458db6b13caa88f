//! Reductions, over a whole array or some of its axes.

mod extremes;
mod moments;
mod sums;

use nd_index::internal::During;
use nd_index::{Array, ArrayRef, Element, Ordered, ReduceAxes, Result};

use self::extremes::{max, max_axis, min, min_axis};
use self::moments::{mean, mean_axis, spread, spread_axis};
use self::sums::{sum, sum_axis};
use crate::compiled::compiled_once;
use crate::sealed::Sealed;

/// The "delta degrees of freedom" of a variance: the sum of squares is divided by `n - ddof`.
///
/// NumPy's default is `Ddof(0)`, and ND4J's is `Ddof(1)`.
#[doc(alias("biasCorrected", "correction"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ddof(pub usize);

/// Reductions. `f()` covers the whole array, and `f_axis(axes)` one axis or several.
///
/// Sums have pairwise accuracy along every axis, and the number of threads never changes a bit.
///
/// ```
/// use nd_index::{Keep, array};
/// use nd_linalg::prelude::*;
///
/// let a = array![[1_u8, 2, 3], [200, 200, 200]];
/// assert_eq!((a.sum(), a.mean(), a.max()?), (606_u64, 101.0, 200));
/// assert_eq!(a.sum_axis(0)?, array![201, 202, 203]);
/// assert_eq!(a.min_axis(Keep(-1))?, array![[1], [200]]);
/// assert_eq!(a.var_axis(Ddof(1), 1)?, array![1.0, 0.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Each `_axis` method fails when an axis does not exist or is named twice.
#[allow(clippy::missing_errors_doc)]
pub trait ReduceExt<T: Element>: Sealed {
    /// Returns the sum, which is 0 for no elements. Integers and `bool` are widened to 64 bits, and
    /// wrap beyond that. Halves are added as `f32`.
    #[doc(alias = "sumNumber")]
    fn sum(&self) -> T::Sum;
    /// Returns the [`sum`](Self::sum) over `axes`.
    fn sum_axis(&self, axes: impl ReduceAxes) -> Result<Array<T::Sum>>;

    /// Returns the mean, which is NaN for no elements.
    #[doc(alias("meanNumber", "average"))]
    fn mean(&self) -> T::Mean;
    /// Returns the [`mean`](Self::mean) over `axes`.
    fn mean_axis(&self, axes: impl ReduceAxes) -> Result<Array<T::Mean>>;

    /// Returns the variance, from two passes. It is NaN or infinite unless there are more than
    /// `ddof` elements.
    #[doc(alias = "varNumber")]
    fn var(&self, ddof: Ddof) -> T::Norm;
    /// Returns the [`var`](Self::var) over `axes`.
    fn var_axis(&self, ddof: Ddof, axes: impl ReduceAxes) -> Result<Array<T::Norm>>;

    /// Returns the standard deviation: the square root of [`var`](Self::var).
    #[doc(alias = "stdNumber")]
    fn std(&self, ddof: Ddof) -> T::Norm;
    /// Returns the [`std`](Self::std) over `axes`.
    fn std_axis(&self, ddof: Ddof, axes: impl ReduceAxes) -> Result<Array<T::Norm>>;

    /// Returns the least element, or NaN if there is one.
    ///
    /// # Errors
    /// Fails when there are no elements.
    #[doc(alias = "minNumber")]
    fn min(&self) -> Result<T>
    where
        T: Ordered;
    /// Returns the [`min`](Self::min) over `axes`, which must have elements.
    fn min_axis(&self, axes: impl ReduceAxes) -> Result<Array<T>>
    where
        T: Ordered;

    /// Returns the greatest element, or NaN if there is one.
    ///
    /// # Errors
    /// Fails when there are no elements.
    #[doc(alias = "maxNumber")]
    fn max(&self) -> Result<T>
    where
        T: Ordered;
    /// Returns the [`max`](Self::max) over `axes`, which must have elements.
    fn max_axis(&self, axes: impl ReduceAxes) -> Result<Array<T>>
    where
        T: Ordered;
}

/// Checks `axes`, and calls a reduction with the set of them as its last argument.
macro_rules! over {
    ($name:literal, $axes:ident, $f:ident(&$array:ident $(, $arg:ident: $type:ty)*)) => {{
        let axes = $axes.to_set($name, $array.rank())?;
        let result: Result<_> = compiled_once!($f(&$array $(, $arg: $type)*, axes: nd_index::internal::AxisSet));
        result.during($name)
    }};
}

impl<T: Element> ReduceExt<T> for ArrayRef<T> {
    #[inline]
    fn sum(&self) -> T::Sum {
        compiled_once!(sum(&self))
    }

    fn sum_axis(&self, axes: impl ReduceAxes) -> Result<Array<T::Sum>> {
        over!("sum_axis", axes, sum_axis(&self))
    }

    fn mean(&self) -> T::Mean {
        compiled_once!(mean(&self))
    }

    fn mean_axis(&self, axes: impl ReduceAxes) -> Result<Array<T::Mean>> {
        over!("mean_axis", axes, mean_axis(&self))
    }

    fn var(&self, ddof: Ddof) -> T::Norm {
        let root = false;
        compiled_once!(spread(&self, ddof: Ddof, root: bool))
    }

    fn var_axis(&self, ddof: Ddof, axes: impl ReduceAxes) -> Result<Array<T::Norm>> {
        let root = false;
        over!("var_axis", axes, spread_axis(&self, ddof: Ddof, root: bool))
    }

    fn std(&self, ddof: Ddof) -> T::Norm {
        let root = true;
        compiled_once!(spread(&self, ddof: Ddof, root: bool))
    }

    fn std_axis(&self, ddof: Ddof, axes: impl ReduceAxes) -> Result<Array<T::Norm>> {
        let root = true;
        over!("std_axis", axes, spread_axis(&self, ddof: Ddof, root: bool))
    }

    fn min(&self) -> Result<T>
    where
        T: Ordered,
    {
        compiled_once!(min(&self))
    }

    fn min_axis(&self, axes: impl ReduceAxes) -> Result<Array<T>>
    where
        T: Ordered,
    {
        over!("min_axis", axes, min_axis(&self))
    }

    fn max(&self) -> Result<T>
    where
        T: Ordered,
    {
        compiled_once!(max(&self))
    }

    fn max_axis(&self, axes: impl ReduceAxes) -> Result<Array<T>>
    where
        T: Ordered,
    {
        over!("max_axis", axes, max_axis(&self))
    }
}

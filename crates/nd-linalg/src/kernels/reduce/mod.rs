//! Reductions, over a whole array or some of its axes.

mod any;
mod extremes;
mod moments;
pub(crate) mod norms;
mod positions;
mod products;
mod quantiles;
mod sums;
mod truth;

use nd_index::During;
use nd_index::kernel::or_panic;
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, Element, Float, Ordered, ReduceAxes, Result};

pub use self::any::AnyReduceExt;

pub use self::extremes::check_not_empty;
pub use self::quantiles::Quantile;
use crate::compiled::compiled_once;
use crate::kernels::groups::Groups;
use crate::sealed::Sealed;

/// The "delta degrees of freedom" of a variance: the sum of squares is divided by `n - ddof`.
///
/// NumPy's default is `Ddof(0)`, and ND4J's is `Ddof(1)`.
#[doc(alias("biasCorrected", "correction"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ddof(pub usize);

/// Declares and implements each reduction in its two forms.
///
/// After the `=` is the function for some axes, which takes an `AxisSet` last. `whole` names a
/// faster one for all axes. `once` compiles one for `f32` and `f64` in the library.
macro_rules! reductions {
    ($(#[$trait_doc:meta])* pub trait ReduceExt; $(
        $(#[$doc:meta])*
        fn $name:ident, $axis_name:ident($($arg:ident: $type:ty),*) -> $kind:ident<$out:ty>
            $(where $Bound:ident)? = $how:ident $f:path $(, whole $whole_how:ident $whole:path)?;
    )*) => {
        $(#[$trait_doc])*
        #[allow(clippy::missing_errors_doc)]
        pub trait ReduceExt<T: Element>: Sealed {
            $(
                $(#[$doc])*
                fn $name(&self $(, $arg: $type)*) -> reductions!(@type $kind $out) $(where T: $Bound)?;

                #[doc = concat!("Like [`", stringify!($name), "`](Self::", stringify!($name), "), over `axes` only.")]
                fn $axis_name(&self $(, $arg: $type)*, axes: impl ReduceAxes) -> Result<Array<$out>> $(where T: $Bound)?;
            )*

            /// Returns a vector with the [`quantile`](Self::quantile) for each of `shares`, all found together.
            fn quantiles(&self, shares: impl IntoIterator<Item: Into<Quantile>>) -> Result<Array<T::Norm>> where T: Ordered {
                self.quantiles_axis(shares, AxisSet::ALL).during("quantiles")
            }

            /// Like [`quantiles`](Self::quantiles), over `axes` only. The shares make a new first axis.
            fn quantiles_axis(&self, shares: impl IntoIterator<Item: Into<Quantile>>, axes: impl ReduceAxes) -> Result<Array<T::Norm>> where T: Ordered;

            /// Returns the [`quantiles`](Self::quantiles) of the elements that are not NaN.
            fn nanquantiles(&self, shares: impl IntoIterator<Item: Into<Quantile>>) -> Result<Array<T>> where T: Float {
                self.nanquantiles_axis(shares, AxisSet::ALL).during("nanquantiles")
            }

            /// Like [`nanquantiles`](Self::nanquantiles), over `axes` only.
            fn nanquantiles_axis(&self, shares: impl IntoIterator<Item: Into<Quantile>>, axes: impl ReduceAxes) -> Result<Array<T>> where T: Float;

            /// Folds the elements over `axes`, each result from `initial` and in row-major order.
            /// If the order does not matter, [`reduce_axis`](ArrayRef::reduce_axis) is faster.
            fn fold_axis<B: Copy + Send + Sync>(
                &self,
                initial: B,
                f: impl Fn(B, T) -> B + Sync,
                axes: impl ReduceAxes,
            ) -> Result<Array<B>>;
        }

        impl<T: Element> ReduceExt<T> for ArrayRef<T> {
            $(
                #[inline]
                fn $name(&self $(, $arg: $type)*) -> reductions!(@type $kind $out) $(where T: $Bound)? {
                    reductions!(@whole $name $kind $how self [$($arg: $type),*] $f $(, $whole_how $whole)?)
                }

                fn $axis_name(&self $(, $arg: $type)*, axes: impl ReduceAxes) -> Result<Array<$out>> $(where T: $Bound)? {
                    let axes = axes.to_set(stringify!($axis_name), self.rank())?;
                    let result: Result<_> = reductions!(@$how $f, self $(, $arg: $type)*, axes: AxisSet);
                    result.during(stringify!($axis_name))
                }
            )*

            fn quantiles_axis(&self, shares: impl IntoIterator<Item: Into<Quantile>>, axes: impl ReduceAxes) -> Result<Array<T::Norm>> where T: Ordered {
                quantiles::quantiles(self, shares, false, axes.to_set("quantiles_axis", self.rank())?).during("quantiles_axis")
            }

            fn nanquantiles_axis(&self, shares: impl IntoIterator<Item: Into<Quantile>>, axes: impl ReduceAxes) -> Result<Array<T>> where T: Float {
                quantiles::quantiles(self, shares, true, axes.to_set("nanquantiles_axis", self.rank())?).during("nanquantiles_axis")
            }

            fn fold_axis<B: Copy + Send + Sync>(
                &self,
                initial: B,
                f: impl Fn(B, T) -> B + Sync,
                axes: impl ReduceAxes,
            ) -> Result<Array<B>> {
                fold_axis(self, initial, f, axes.to_set("fold_axis", self.rank())?)
            }
        }
    };
    (@type Plain $out:ty) => { $out };
    (@type Result $out:ty) => { Result<$out> };
    (@type Count $out:ty) => { usize };
    (@type Position $out:ty) => { Result<usize> };
    (@once $f:path, $array:ident $(, $arg:ident: $type:ty)*) => {{
        use $f as function;
        compiled_once!(function(&$array $(, $arg: $type)*))
    }};
    (@generic $f:path, $array:ident $(, $arg:ident: $type:ty)*) => { $f($array $(, $arg)*) };
    (@whole $name:ident $kind:ident $how:ident $array:ident [$($args:tt)*] $f:path, $whole_how:ident $whole:path) => {
        reductions!(@call $whole_how $whole, $array [$($args)*])
    };
    (@whole $name:ident $kind:ident $how:ident $array:ident [$($arg:ident: $type:ty),*] $f:path) => {{
        let axes = AxisSet::ALL;
        let result: Result<Array<_>> = reductions!(@$how $f, $array $(, $arg: $type)*, axes: AxisSet);
        reductions!(@finish $kind result.and_then(|only| only.item()).during(stringify!($name)))
    }};
    (@call $how:ident $f:path, $array:ident [$($arg:ident: $type:ty),*]) => {
        reductions!(@$how $f, $array $(, $arg: $type)*)
    };
    (@finish Plain $result:expr) => { or_panic($result) };
    (@finish Result $result:expr) => { $result };
    (@finish Position $result:expr) => { $result.map(|position| position as usize) };
}

fn fold_axis<T: Element, B: Copy + Send + Sync>(
    array: &ArrayRef<T>,
    initial: B,
    f: impl Fn(B, T) -> B + Sync,
    axes: AxisSet,
) -> Result<Array<B>> {
    let mut results = Array::try_full(axes.reduce(array.shape()), initial).during("fold_axis")?;
    let out = results.as_mut_slice().expect("a new array is row-major");
    Groups::new(array, axes).fill(out, 1, 4, |(), group, out| out[0] = group.fold(initial, &f));
    Ok(results)
}

reductions! {
    /// Reductions. `f()` covers the whole array, and `f_axis(axes)` one axis or several.
    ///
    /// Sums have pairwise accuracy along every axis, and the number of threads never changes a bit.
    /// NaN spreads to the result, except in the `nan*` forms, which pass over it.
    ///
    /// ```
    /// use nd_index::{Keep, array};
    /// use nd_linalg::prelude::*;
    ///
    /// let a = array![[1_u8, 2, 3], [200, 200, 200]];
    /// assert_eq!((a.sum(), a.mean(), a.max()?, a.argmax()?), (606_u64, 101.0, 200, 3));
    /// assert_eq!(a.min_axis(Keep(-1))?, array![[1], [200]]);
    /// assert_eq!(a.var_axis(Ddof(1), 1)?, array![1.0, 0.0]);
    /// assert_eq!(a.quantile_axis(0.25, 1)?, array![1.5, 200.0]);
    /// assert_eq!(array![3e200, f64::NAN, -4e200].nanmax()?, 3e200);
    /// assert_eq!(a.fold_axis(0, |n, x| 10 * n + u32::from(x), 1)?, array![123, 22200]);
    /// assert_eq!((a.any(), a.count_nonzero(), a.norm_l1(), a.median()?), (true, 6, 606.0, 101.5));
    /// assert_eq!(array![1000.0_f64, f64::NEG_INFINITY].logsumexp(), 1000.0);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    ///
    /// A single position or count is a `usize`, and an array of them holds `i64`.
    ///
    /// # Errors
    /// Each `_axis` method fails when an axis does not exist or is named twice. The extremes, their
    /// positions and the quantiles fail when a result has no element to come from.
    pub trait ReduceExt;

    /// Returns the sum, which is 0 for no elements. Integers and `bool` are widened to 64 bits, and
    /// wrap beyond that. Halves are added as `f32`.
    #[doc(alias = "sumNumber")]
    fn sum, sum_axis() -> Plain<T::Sum> = once sums::sum_axis, whole generic sums::sum;

    /// Returns the product, which is 1 for no elements. Types widen as for [`sum`](Self::sum), and
    /// floats are multiplied in double precision.
    #[doc(alias("product", "prodNumber"))]
    fn prod, prod_axis() -> Plain<T::Sum> = generic products::prod;

    /// Returns the mean, which is NaN for no elements.
    #[doc(alias("meanNumber", "average"))]
    fn mean, mean_axis() -> Plain<T::Mean> = once moments::mean_axis, whole once moments::mean;

    /// Returns the variance, which is exactly 0 for a constant. It is NaN or infinite unless there
    /// are more than `ddof` elements.
    #[doc(alias = "varNumber")]
    fn var, var_axis(ddof: Ddof) -> Plain<T::Norm> = once moments::var_axis, whole once moments::var;

    /// Returns the standard deviation: the square root of [`var`](Self::var), even if that is out
    /// of range.
    #[doc(alias = "stdNumber")]
    fn std, std_axis(ddof: Ddof) -> Plain<T::Norm> = once moments::std_axis, whole once moments::std;

    /// Returns the least element.
    #[doc(alias = "minNumber")]
    fn min, min_axis() -> Result<T> where Ordered = once extremes::min_axis, whole once extremes::min;

    /// Returns the greatest element.
    #[doc(alias = "maxNumber")]
    fn max, max_axis() -> Result<T> where Ordered = once extremes::max_axis, whole once extremes::max;

    /// Returns the row-major position of the first least element, or of the first NaN.
    #[doc(alias = "argMin")]
    fn argmin, argmin_axis() -> Position<i64> where Ordered = once positions::argmin;

    /// Returns the row-major position of the first greatest element, or of the first NaN.
    #[doc(alias = "argMax")]
    fn argmax, argmax_axis() -> Position<i64> where Ordered = once positions::argmax;

    /// Tells whether some element is not zero.
    fn any, any_axis() -> Plain<bool> = generic truth::any_axis, whole generic truth::any;

    /// Tells whether no element is zero.
    fn all, all_axis() -> Plain<bool> = generic truth::all_axis, whole generic truth::all;

    /// Returns how many elements are not zero.
    #[doc(alias("countNonZero", "matchConditionCount"))]
    fn count_nonzero, count_nonzero_axis() -> Count<i64> = generic sums::count_nonzero_axis, whole generic sums::count_nonzero;

    /// Returns the sum of the magnitudes.
    #[doc(alias("norm1", "asum"))]
    fn norm_l1, norm_l1_axis() -> Plain<T::Norm> = generic norms::l1;

    /// Returns the Euclidean norm: for a matrix, the Frobenius norm. Squares that would overflow or
    /// underflow are scaled first.
    #[doc(alias("norm", "norm2", "nrm2"))]
    fn norm_l2, norm_l2_axis() -> Plain<T::Norm> = once norms::l2_axis, whole once norms::l2;

    /// Returns the greatest magnitude, which is 0 for no elements.
    #[doc(alias("normmax", "amax"))]
    fn norm_max, norm_max_axis() -> Plain<T::Norm> = generic norms::max;

    /// Returns `sum(|x|^p)^(1/p)` without overflow, for any `p` but NaN. For 0 it counts the elements that
    /// are not 0, and the infinities give the greatest and the least magnitude.
    #[doc(alias = "norm_p")]
    fn vector_norm, vector_norm_axis(p: f64) -> Result<T::Norm> = generic norms::of_order;

    /// Returns `ln(sum(exp(x)))` without overflow. It is negative infinity for no elements.
    #[doc(alias = "logSumExp")]
    fn logsumexp, logsumexp_axis() -> Plain<T> where Float = once norms::logsumexp;

    /// Returns the middle element, or the mean of the middle two.
    fn median, median_axis() -> Result<T::Norm> where Ordered = generic quantiles::median;

    /// Returns the value that a share `q` of the elements lie below. A plain number, from 0 to 1,
    /// interpolates linearly; [`Quantile`] has ND4J's rule too.
    #[doc(alias = "percentile")]
    fn quantile, quantile_axis(q: impl Into<Quantile>) -> Result<T::Norm> where Ordered = generic quantiles::quantile;

    /// Returns the [`sum`](Self::sum) of the elements that are not NaN.
    fn nansum, nansum_axis() -> Plain<T> where Float = generic sums::nansum;

    /// Returns the [`prod`](Self::prod) of the elements that are not NaN.
    fn nanprod, nanprod_axis() -> Plain<T> where Float = generic products::nanprod;

    /// Returns the [`mean`](Self::mean) of the elements that are not NaN.
    fn nanmean, nanmean_axis() -> Plain<T> where Float = generic moments::nanmean;

    /// Returns the [`var`](Self::var) of the elements that are not NaN, or NaN unless there are
    /// more than `ddof` of them.
    fn nanvar, nanvar_axis(ddof: Ddof) -> Plain<T> where Float = generic moments::nanvar;

    /// Returns the square root of [`nanvar`](Self::nanvar).
    fn nanstd, nanstd_axis(ddof: Ddof) -> Plain<T> where Float = generic moments::nanstd;

    /// Returns the least element that is not NaN, or NaN if all are.
    fn nanmin, nanmin_axis() -> Result<T> where Float = generic extremes::nanmin;

    /// Returns the greatest element that is not NaN, or NaN if all are.
    fn nanmax, nanmax_axis() -> Result<T> where Float = generic extremes::nanmax;

    /// Returns the [`argmin`](Self::argmin) of the elements that are not NaN. It fails if all are.
    fn nanargmin, nanargmin_axis() -> Position<i64> where Float = generic positions::nanargmin;

    /// Returns the [`argmax`](Self::argmax) of the elements that are not NaN. It fails if all are.
    fn nanargmax, nanargmax_axis() -> Position<i64> where Float = generic positions::nanargmax;

    /// Returns the [`median`](Self::median) of the elements that are not NaN, or NaN if all are.
    fn nanmedian, nanmedian_axis() -> Result<T> where Float = generic quantiles::nanmedian;

    /// Returns the [`quantile`](Self::quantile) of the elements that are not NaN, or NaN if all are.
    fn nanquantile, nanquantile_axis(q: impl Into<Quantile>) -> Result<T> where Float = generic quantiles::nanquantile;
}

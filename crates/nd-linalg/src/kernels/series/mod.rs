//! Series of samples: their derivatives and integrals, and statistics over a moving window.

mod calculus;
mod rolling;

use std::ops::BitOr;

use nd_index::kernel::{greater, lesser};
use nd_index::resolve::resolve_axis;
use nd_index::{
    Array, ArrayRef, DType, During, Element, Float, Number, Operand, Ordered, Position, Result, Zip,
};

pub use self::calculus::check_spacing;
pub use self::rolling::rolled_len;
use self::rolling::{Moments, Rolling};
use crate::Ddof;
use crate::sealed::Sealed;
use crate::wide::{converted, exact, is_finite, is_long_integer};

/// Calculus on samples, and statistics over a moving window.
///
/// A `rolling_*` method gives a result for each whole window along the axis, so that gets `window - 1`
/// shorter. Its time does not depend on the window. Nothing is ever subtracted from a running total, so
/// a NaN or a huge element affects only the windows that hold it.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::prelude::*;
///
/// let y = array![0.0_f64, 1.0, 4.0, 9.0];
/// assert_eq!(y.gradient(1.0, 0)?, array![1.0, 2.0, 4.0, 5.0]);
/// assert_eq!(y.trapezoid([0.0, 2.0, 4.0, 5.0], 0)?.item()?, 12.5);
/// assert_eq!(y.rolling_mean(2, 0)?, array![0.5, 2.5, 6.5]);
/// assert_eq!(y.rolling_var(Ddof(0), 2, 0)?, array![0.25, 2.25, 6.25]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Each fails when the axis does not exist, `spacing` does not fit it, or the window is 0 or longer than it.
#[allow(clippy::missing_errors_doc)]
pub trait SeriesExt<T: Ordered>: Sealed {
    /// Returns the derivative, by central differences inside and one-sided ones at the ends. `spacing` is
    /// the step between samples, or a vector of their coordinates. It needs two samples.
    fn gradient(&self, spacing: impl Operand<T>, axis: impl Position) -> Result<Array<T>>
    where
        T: Float;

    /// Returns the integral along `axis`, by the trapezoidal rule. `spacing` is as for [`gradient`](Self::gradient).
    #[doc(alias = "trapz")]
    fn trapezoid(&self, spacing: impl Operand<T>, axis: impl Position) -> Result<Array<T>>
    where
        T: Float;

    /// Returns the sum of each window. Types widen as for `sum`, and floats are added in double precision.
    fn rolling_sum(&self, window: usize, axis: impl Position) -> Result<Array<T::Sum>>;

    /// Returns the mean of each window.
    #[doc(alias = "moving_average")]
    fn rolling_mean(&self, window: usize, axis: impl Position) -> Result<Array<T::Norm>>;

    /// Returns the variance of each window, or NaN unless it has more than `ddof` elements.
    fn rolling_var(&self, ddof: Ddof, window: usize, axis: impl Position)
    -> Result<Array<T::Norm>>;

    /// Returns the square root of [`rolling_var`](Self::rolling_var).
    fn rolling_std(&self, ddof: Ddof, window: usize, axis: impl Position)
    -> Result<Array<T::Norm>>;

    /// Returns the least element of each window.
    fn rolling_min(&self, window: usize, axis: impl Position) -> Result<Array<T>>;

    /// Returns the greatest element of each window.
    fn rolling_max(&self, window: usize, axis: impl Position) -> Result<Array<T>>;
}

impl<T: Ordered> SeriesExt<T> for ArrayRef<T> {
    fn gradient(&self, spacing: impl Operand<T>, axis: impl Position) -> Result<Array<T>>
    where
        T: Float,
    {
        let axis = resolve_axis("gradient", axis, self.rank())?;
        spacing.with_array(|spacing| calculus::gradient(self, spacing, axis)).during("gradient")
    }

    fn trapezoid(&self, spacing: impl Operand<T>, axis: impl Position) -> Result<Array<T>>
    where
        T: Float,
    {
        let axis = resolve_axis("trapezoid", axis, self.rank())?;
        spacing.with_array(|spacing| calculus::trapezoid(self, spacing, axis)).during("trapezoid")
    }

    fn rolling_sum(&self, window: usize, axis: impl Position) -> Result<Array<T::Sum>> {
        Rolling::new("rolling_sum", self, window, axis)?.merge(
            T::cast,
            T::Total::plus,
            Element::cast,
        )
    }

    fn rolling_mean(&self, window: usize, axis: impl Position) -> Result<Array<T::Norm>> {
        if const { is_long_integer::<T>() } {
            return Rolling::new("rolling_mean", self, window, axis)?.merge(
                exact,
                |a, b| a + b,
                |sum| (sum as f64 / window as f64).cast(),
            );
        }
        // Scaling by a power of two is exact, and keeps the sum from overflowing.
        let scale = (-(window as f64).log2().ceil()).exp2();
        let count = window as f64 * scale;
        Rolling::new("rolling_mean", self, window, axis)?.merge(
            move |x| x.cast::<f64>() * scale,
            f64::plus,
            move |sum| (sum / count).cast(),
        )
    }

    fn rolling_var(
        &self,
        ddof: Ddof,
        window: usize,
        axis: impl Position,
    ) -> Result<Array<T::Norm>> {
        spreads(
            "rolling_var",
            self,
            ddof,
            window,
            resolve_axis("rolling_var", axis, self.rank())?,
            false,
        )
    }

    fn rolling_std(
        &self,
        ddof: Ddof,
        window: usize,
        axis: impl Position,
    ) -> Result<Array<T::Norm>> {
        spreads(
            "rolling_std",
            self,
            ddof,
            window,
            resolve_axis("rolling_std", axis, self.rank())?,
            true,
        )
    }

    fn rolling_min(&self, window: usize, axis: impl Position) -> Result<Array<T>> {
        Rolling::new("rolling_min", self, window, axis)?.merge(|x| x, lesser, |x| x)
    }

    fn rolling_max(&self, window: usize, axis: impl Position) -> Result<Array<T>> {
        Rolling::new("rolling_max", self, window, axis)?.merge(|x| x, greater, |x| x)
    }
}

/// Returns each window's variance, or its root.
#[inline(never)]
fn spreads<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    ddof: Ddof,
    window: usize,
    axis: usize,
    is_root: bool,
) -> Result<Array<T::Norm>> {
    // A bad window is refused before any copy is made.
    rolled_len(operation, array.shape(), window, axis)?;
    // Beside a window's divisions, a copy in double precision costs little.
    if const { size_of::<T>() < size_of::<f64>() } {
        let wide = converted::<T, f64>(operation, array)?;
        return spreads(operation, &wide, ddof, window, axis, is_root)?
            .try_into_cast()
            .during(operation);
    }
    let rolling = Rolling::new(operation, array, window, axis)?;
    let is_extreme =
        |x: T| x != T::ZERO && is_finite(x) && !(1e-130..1e130).contains(&x.cast::<f64>().abs());
    if const { matches!(T::DTYPE, DType::F64) }
        && is_root
        && Zip::of(operation, array).up_to_avx2().reduce(false, is_extreme, BitOr::bitor)
    {
        return rolling
            .merge(Moments::of, Moments::merge_roots, |moments| moments.deviation(ddof).cast());
    }
    rolling.merge(Moments::of, Moments::merge, move |moments| {
        let variance = moments.variance(ddof);
        (if is_root { variance.sqrt() } else { variance }).cast()
    })
}

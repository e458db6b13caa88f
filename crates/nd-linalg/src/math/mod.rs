//! Scalar functions that vectorise inside a [`Zip`](nd_index::Zip) closure.
//!
//! A call to `f32::exp` goes to the system's library, one element at a time. These are straight-line
//! arithmetic, so a closure that uses them runs as fast as the built-in array methods, which are
//! made of them.
//!
//! ```
//! use nd_index::{Zip, array};
//! use nd_linalg::math;
//!
//! let (weight, x) = (array![2.0_f32, 3.0], array![0.0, f32::INFINITY]);
//! assert_eq!(Zip::new((&weight, &x))?.map(|(w, x)| w * math::exp(-x)), array![2.0, 0.0]);
//! # Ok::<(), nd_index::Error>(())
//! ```
//!
//! They use no fused multiply-add, so they give the same bits on every CPU. Errors are stated in
//! units in the last place (ULP). The halves are computed as `f32` and rounded.

mod erf;
mod exp;
mod log;
mod real;
mod trig;

use nd_index::{DType, Element, Float};

pub(crate) use self::trig::is_small_angle;

/// Calls `$kernel` on `$x` as an `f64` if it is one, and else as an `f32`.
macro_rules! widened {
    ($kernel:expr, $x:ident) => {
        if const { matches!(T::DTYPE, DType::F64) } {
            $kernel($x.cast::<f64>()).cast()
        } else {
            $kernel($x.cast::<f32>()).cast()
        }
    };
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident within $bound:literal = $kernel:expr;)*) => {
        $(
            $(#[$doc])*
            ///
            #[doc = concat!("The error is at most ", $bound, " ULP.")]
            #[inline(always)]
            pub fn $name<T: Float>(x: T) -> T {
                widened!($kernel, x)
            }
        )*

        /// The bound on each function's error, for the checks of it.
        #[doc(hidden)]
        pub const MAX_ULP: &[(&str, u32)] = &[$((stringify!($name), $bound)),*];
    };
}

functions! {
    /// Returns e to the power `x`.
    exp within 2 = exp::exp;
    /// Returns `e^x - 1`, accurate near 0 too.
    exp_m1 within 4 = exp::exp_m1;
    /// Returns the natural logarithm of `x`.
    ln within 2 = log::ln;
    /// Returns `ln(1 + x)`, accurate near 0 too.
    ln_1p within 4 = log::ln_1p;
    /// Returns the hyperbolic tangent of `x`.
    tanh within 4 = exp::tanh;
    /// Returns `1 / (1 + e^-x)`.
    sigmoid within 4 = exp::sigmoid;
    /// Returns the sine of `x`, however large. The array method has the same results, and is faster
    /// when it finds that no element is above 2^20.
    sin within 4 = trig::sin::<_, false>;
    /// Returns the cosine of `x`. What is said of [`sin`] holds here too.
    cos within 4 = trig::cos::<_, false>;
    /// Returns the error function of `x`. For `f64` it calls libm, and so does not vectorise.
    erf within 4 = erf::erf;
}

/// Returns [`sin`] of `x`, which if `SMALL` must be below 2^20.
#[doc(hidden)]
#[inline(always)]
pub fn sin_of<T: Float, const SMALL: bool>(x: T) -> T {
    widened!(trig::sin::<_, SMALL>, x)
}

/// Returns [`cos`] of `x`, which if `SMALL` must be below 2^20.
#[doc(hidden)]
#[inline(always)]
pub fn cos_of<T: Float, const SMALL: bool>(x: T) -> T {
    widened!(trig::cos::<_, SMALL>, x)
}

//! Scalar functions that vectorise inside a [`Zip`](nd_index::Zip) closure.
//!
//! A call to `f32::exp` goes to the system's library, one element at a time. These are straight-line
//! arithmetic, so a closure that uses them is vectorised.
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
//! They give the same bits on every CPU. The array methods of the same names have the same error
//! bounds, but those of one argument use fused multiply-add where the CPU has it, so their last bit
//! may differ. Errors are stated in units in the last place (ULP). The halves are computed as `f32`
//! and rounded.

mod activations;
mod arcs;
mod cbrt;
#[allow(missing_docs)]
pub(crate) mod complex;
mod erf;
mod exp;
mod hyperbolic;
mod log;
mod pairs;
mod power;
mod powf;
mod real;
#[doc(hidden)]
pub mod runs;
#[allow(missing_docs)]
pub(crate) mod special;
mod tangent;
mod trig;

use nd_index::{DType, Element, Float};

pub(crate) use self::real::mul_add;

/// Calls `$kernel` on each `$x` as an `f64` if it is one, and else as an `f32`.
macro_rules! widened {
    ($kernel:expr, $($x:ident),*) => {
        if const { matches!(T::DTYPE, DType::F64) } {
            $kernel($($x.cast::<f64>()),*).cast()
        } else {
            $kernel($($x.cast::<f32>()),*).cast()
        }
    };
}

/// Evaluates a block, vectorised, with the constant `FUSED` telling whether `mul_add` is fast.
macro_rules! fusing {
    ($body:expr) => {
        nd_index::simd::fused(|| {
            const FUSED: bool = true;
            $body
        })
        .unwrap_or_else(|| {
            const FUSED: bool = false;
            $body
        })
    };
}

pub(crate) use fusing;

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
    exp within 2 = exp::exp::<_, false>;
    /// Returns 2 to the power `x`, exactly if `x` is whole.
    exp2 within 2 = exp::exp2::<_, false>;
    /// Returns `e^x - 1`, accurate near 0 too.
    exp_m1 within 4 = exp::exp_m1::<_, false>;
    /// Returns the natural logarithm of `x`.
    ln within 2 = log::log::<_, false, { log::NATURAL }>;
    /// Returns the base 2 logarithm of `x`, exactly for a power of 2.
    log2 within 2 = log::log::<_, false, 2>;
    /// Returns the base 10 logarithm of `x`, exactly for a power of 10.
    log10 within 2 = log::log::<_, false, 10>;
    /// Returns `ln(1 + x)`, accurate near 0 too.
    ln_1p within 4 = log::ln_1p::<_, false>;
    /// Returns the hyperbolic tangent of `x`.
    tanh within 4 = hyperbolic::tanh::<_, false>;
    /// Returns the hyperbolic sine of `x`.
    sinh within 4 = hyperbolic::sinh::<_, false>;
    /// Returns the hyperbolic cosine of `x`.
    cosh within 4 = hyperbolic::cosh::<_, false>;
    /// Returns the inverse hyperbolic sine of `x`.
    asinh within 4 = hyperbolic::asinh::<_, false>;
    /// Returns the inverse hyperbolic cosine of `x`.
    acosh within 4 = hyperbolic::acosh::<_, false>;
    /// Returns the inverse hyperbolic tangent of `x`.
    atanh within 4 = hyperbolic::atanh::<_, false>;
    /// Returns `1 / (1 + e^-x)`.
    sigmoid within 4 = exp::sigmoid::<_, false>;
    /// Returns the sine of `x`, however large. The array method is faster below 2^20.
    sin within 4 = trig::sin::<_, false, false>;
    /// Returns the cosine of `x`. What is said of [`sin`] holds here too.
    cos within 4 = trig::cos::<_, false, false>;
    /// Returns the tangent of `x`. What is said of [`sin`] holds here too.
    tan within 4 = tangent::tan::<_, false, false>;
    /// Returns the inverse sine of `x`.
    asin within 2 = arcs::asin::<_, false>;
    /// Returns the inverse cosine of `x`.
    acos within 2 = arcs::acos::<_, false>;
    /// Returns the inverse tangent of `x`.
    atan within 2 = arcs::atan::<_, false>;
    /// Returns the error function of `x`.
    erf within 4 = erf::erf::<_, false>;
    /// Returns `1 - erf(x)`, accurate for large `x` too.
    erfc within 4 = erf::erfc::<_, false>;
    /// Returns the cube root of `x`, exactly if `x` is a cube.
    cbrt within 2 = cbrt::cbrt::<_, false>;
}

/// Returns the angle of the point `(x, y)`.
///
/// The error is at most 2 ULP.
#[inline(always)]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    widened!(arcs::atan2, y, x)
}

/// Returns `sqrt(x^2 + y^2)`, without overflow in between.
///
/// The error is at most 2 ULP.
#[inline(always)]
pub fn hypot<T: Float>(x: T, y: T) -> T {
    widened!(arcs::hypot, x, y)
}

/// Returns [`exp`] of `x`, by fused steps if `FUSED`.
#[inline(always)]
pub(crate) fn exp_with<T: Float, const FUSED: bool>(x: T) -> T {
    widened!(exp::exp::<_, FUSED>, x)
}

/// Returns [`cos`] and [`sin`] of `x`, which must be below 2^20.
#[doc(hidden)]
#[inline(always)]
pub fn unit_vector<T: Float>(x: T) -> [T; 2] {
    [widened!(trig::cos::<_, false, true>, x), widened!(trig::sin::<_, false, true>, x)]
}

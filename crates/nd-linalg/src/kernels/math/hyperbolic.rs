//! The hyperbolic functions, and their inverses.

use nd_index::Number;

use super::exp::{clamp, reduce, scale};
use super::log::ln_1p;
use super::real::{Real, mul_add};

/// Returns half of e^|x|, which is finite for as long as the hyperbolic cosine is.
#[inline(always)]
fn half_exp<T: Real, const FUSED: bool>(x: T) -> T {
    let (m, n) = reduce::<_, FUSED>(clamp(x.abs(), T::NEG_INFINITY, T::of(89.6, 710.6)));
    scale::<T, FUSED>(m, n.minus(1.into()))
}

#[inline(always)]
pub(super) fn sinh<T: Real, const FUSED: bool>(x: T) -> T {
    // Minimax fits of (sinh(x) / x - 1) / x^2 below 1, good to 2^-34 and 2^-63.
    let series = (x * x).polynomial::<FUSED, _, _>(
        [1.6666667e-1, 8.3333505e-3, 1.9836066e-4, 2.8174395e-6],
        [
            1.6666666666666669e-1,
            8.333333333333139e-3,
            1.984126984143768e-4,
            2.7557319155336803e-6,
            2.5052123398558897e-8,
            1.6057240341321114e-10,
            7.759312194479256e-13,
        ],
    );
    let (near, half) = (mul_add::<_, FUSED>(x * (x * x), series, x), half_exp::<_, FUSED>(x));
    if x.abs() < T::ONE { near } else { (half - T::from_f64(0.25) / half).copysign(x) }
}

#[inline(always)]
pub(super) fn cosh<T: Real, const FUSED: bool>(x: T) -> T {
    let half = half_exp::<_, FUSED>(x);
    half + T::from_f64(0.25) / half
}

#[inline(always)]
pub(super) fn tanh<T: Real, const FUSED: bool>(x: T) -> T {
    let (m, n) = reduce::<_, FUSED>(clamp(x.abs() + x.abs(), T::NEG_INFINITY, T::from_f64(40.0)));
    // This is (e - 1) / (e + 1) for e = exp(2|x|), with no rounding of `e` itself.
    let scale = T::power_of_two(n);
    (mul_add::<_, FUSED>(scale, m, scale - T::ONE) / mul_add::<_, FUSED>(scale, m, scale + T::ONE))
        .copysign(x)
}

/// Returns `ln(1 + excess)`, or `ln(2x)` where `x` is so large that `excess` might have overflowed.
#[inline(always)]
fn area<T: Real, const FUSED: bool>(x: T, excess: T) -> T {
    let is_large = x > T::EPSILON.recip();
    let doubling = if is_large { T::from_f64(std::f64::consts::LN_2) } else { T::ZERO };
    ln_1p::<_, FUSED>(if is_large { x } else { excess }) + doubling
}

#[inline(always)]
pub(super) fn asinh<T: Real, const FUSED: bool>(x: T) -> T {
    let excess = x.abs() + x * x / (T::ONE + mul_add::<_, FUSED>(x, x, T::ONE).sqrt());
    area::<_, FUSED>(x.abs(), excess).copysign(x)
}

#[inline(always)]
pub(super) fn acosh<T: Real, const FUSED: bool>(x: T) -> T {
    let t = if x < T::ONE { T::NAN } else { x - T::ONE };
    area::<_, FUSED>(x, t + mul_add::<_, FUSED>(t, t, t + t).sqrt())
}

#[inline(always)]
pub(super) fn atanh<T: Real, const FUSED: bool>(x: T) -> T {
    let size = if x.abs() > T::ONE { T::NAN } else { x.abs() };
    // This is 2x / (1 - x), with the exact 2x in the lead.
    let excess = mul_add::<_, FUSED>(size + size, size / (T::ONE - size), size + size);
    (T::from_f64(0.5) * ln_1p::<_, FUSED>(excess)).copysign(x)
}

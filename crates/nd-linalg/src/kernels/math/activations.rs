//! Activation functions that are made of the others.

use nd_index::kernel::greater;

use super::erf::weighted_tail;
use super::exp::{exp, sigmoid};
use super::log::ln_1p;
use super::real::Real;

/// Returns `x * share`, which tends to 0 as `x` tends to negative infinity.
#[inline(always)]
fn gate<T: Real>(x: T, share: T) -> T {
    greater(x, T::MIN) * share
}

#[inline(always)]
pub(super) fn gelu<T: Real, const FUSED: bool>(x: T) -> T {
    greater(x, T::ZERO) - weighted_tail::<_, FUSED>(x)
}

#[inline(always)]
pub(super) fn gelu_tanh<T: Real, const FUSED: bool>(x: T) -> T {
    // (1 + tanh(u)) / 2 is sigmoid(2u), and the factor is 2 sqrt(2 / pi).
    let factor = T::from_f64(std::f64::consts::FRAC_2_SQRT_PI * std::f64::consts::SQRT_2);
    gate(x, sigmoid::<_, FUSED>(factor * (x + T::from_f64(0.044715) * x * x * x)))
}

#[inline(always)]
pub(super) fn swish<T: Real, const FUSED: bool>(x: T) -> T {
    gate(x, sigmoid::<_, FUSED>(x))
}

#[inline(always)]
pub(super) fn softplus<T: Real, const FUSED: bool>(x: T) -> T {
    greater(x, T::ZERO) + ln_1p::<_, FUSED>(exp::<_, FUSED>(-x.abs()))
}

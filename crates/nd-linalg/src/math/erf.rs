//! The error function.

use nd_index::{DType, Element};

use super::exp::{clamp, reduce};
use super::real::{Real, mul_add, polynomial};

#[inline(always)]
pub(super) fn erf<T: Real, const FUSED: bool>(x: T) -> T {
    if const { matches!(T::DTYPE, DType::F64) } {
        libm::erf(x.cast()).cast()
    } else {
        erf_f32::<FUSED>(x.cast()).cast()
    }
}

#[inline(always)]
fn erf_f32<const FUSED: bool>(x: f32) -> f32 {
    // Minimax fits, of erf(x) / x - 1 below 1 and of ln(erfc(x)) from 1 to 4. Both give 2^-28.
    const NEAR: [f32; 7] = [
        1.2837917e-1,
        -3.7612626e-1,
        1.12836e-1,
        -2.6854444e-2,
        5.189535e-3,
        -8.020842e-4,
        7.889122e-5,
    ];
    const FAR: [f32; 7] = [
        -1.8496056,
        -2.6389658,
        -8.43131e-1,
        -4.1449364e-2,
        9.80386e-3,
        -1.7626528e-3,
        1.6923218e-4,
    ];
    let near = mul_add::<_, FUSED>(x, polynomial::<_, FUSED, _>(x * x, NEAR), x);
    let (m, n) = reduce::<_, FUSED>(polynomial::<_, FUSED, _>(clamp(x.abs(), 1.0, 4.0) - 1.0, FAR));
    let far = 1.0 - (1.0 + m) * f32::power_of_two(n);
    if x.abs() < 1.0 { near } else { far.copysign(x) }
}

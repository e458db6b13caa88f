//! The cube root.

use super::log::split;
use super::real::{Real, mul_add};

#[inline(always)]
pub(super) fn cbrt<T: Real, const FUSED: bool>(x: T) -> T {
    const BOOST: i32 = 54;
    let size = x.abs();
    let is_subnormal = size < T::MIN_POSITIVE;
    let normal = if is_subnormal { size * T::power_of_two(BOOST.into()) } else { size };
    let (f, k) = split(normal, if is_subnormal { BOOST } else { 0 });
    let (third, n) = k.round_product::<FUSED>(1.0 / 3.0);
    let left = mul_add::<_, FUSED>(third, T::from_f64(-3.0), k);
    let by_left = |less: f64, more: f64| match left {
        _ if left < T::ZERO => T::from_f64(less),
        _ if left > T::ZERO => T::from_f64(more),
        _ => T::ONE,
    };
    let cube = (T::ONE + f) * by_left(0.5, 2.0);

    // Chebyshev fits of the root of 1 + f, good to 2^-13 and 2^-24.
    let fit = f.polynomial::<FUSED, _, _>(
        [1.0000557, 3.3382034e-1, -1.1527069e-1, 5.5811226e-2],
        [
            1.000000005,
            0.3333338702,
            -0.111112906,
            0.06168380043,
            -0.041030374,
            0.03106090723,
            -0.02606849767,
            0.01511842241,
        ],
    );
    // Rounded to 10 or 22 places, the guess has an exact square, and is the root itself if that is a float.
    let shift = T::of(8192.0, 1_073_741_824.0);
    let guess = mul_add::<_, FUSED>(fit, by_left(0.793_700_526, 1.259_921_05), shift) - shift;
    // Halley's step triples its digits.
    let quotient = cube / (guess * guess);
    let root = mul_add::<_, FUSED>(guess, (quotient - guess) / (guess + guess + quotient), guess);
    if (size > T::ZERO) & (size < T::INFINITY) {
        (root * T::power_of_two(n)).copysign(x)
    } else {
        x
    }
}

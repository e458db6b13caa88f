//! The tangent, as a sine over a cosine.
//!
//! The quotient adds up their errors. An `f64` angle is rounded several times as it is reduced, which
//! would break the bound, so here it is kept as a sum of two numbers.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use nd_index::Element;

use super::real::{Real, mul_add};
use super::trig::{PARTS, SMALL_ANGLE, flip_sign, quarters, reduce, sin_cos_near_zero, tails};

/// Returns `a + b` and its rounding error. Unless the sum is exact, `a` must be the larger.
#[inline(always)]
fn sum(a: f64, b: f64) -> (f64, f64) {
    (a + b, (a - (a + b)) + b)
}

/// Returns what a small positive `x` has over `k` quarter turns, and `k`.
#[inline(always)]
fn reduce_small(x: f64) -> ((f64, f64), i64) {
    let (turns, k) = x.round_product::<false>(FRAC_2_PI);
    let (r, first) = sum(x - turns * PARTS[0], -turns * PARTS[1]);
    let (r, second) = sum(r, -turns * PARTS[2]);
    (sum(r, first + second - turns * PARTS[3]), k)
}

/// The same for a large `x`.
#[inline(always)]
fn reduce_large(x: f64) -> ((f64, f64), i64) {
    // The first part of pi/2 has 26 bits, as has `head`, so their product is exact.
    const HALF_PI: (f64, f64) = (1.5707963109016418, 1.5893254773528196e-08);
    const UNIT: f64 = 1.0 / (1_u128 << 64) as f64;
    let (whole, fraction, k) = quarters(x);
    let (q, first) = sum((whole >> 32 << 32) as f64, f64::from(whole as u32));
    let (q, second) = sum(q, fraction);
    let head = f64::from_bits(q.to_bits() >> 27 << 27);
    let rest = (q - head + (first + second)) * FRAC_PI_2 + head * HALF_PI.1;
    (sum(if x.is_finite() { head * HALF_PI.0 * UNIT } else { f64::NAN }, rest * UNIT), k)
}

/// If `IS_SMALL_ANGLE`, `x` must be a small angle.
#[inline(always)]
pub(super) fn tan<T: Real, const FUSED: bool, const IS_SMALL_ANGLE: bool>(x: T) -> T {
    let ((sine, cosine), k) = if T::BIAS == f32::BIAS {
        let (r, k) = reduce::<_, FUSED, IS_SMALL_ANGLE>(x);
        (sin_cos_near_zero::<_, FUSED>(r), k)
    } else {
        let size = x.abs().to_f64();
        let (near, far) = (reduce_small(size), reduce_large(size));
        let ((r, rest), k) = if IS_SMALL_ANGLE || size < SMALL_ANGLE { near } else { far };
        let (sine, cosine) = tails::<_, FUSED>(r * r);
        let sine = r + mul_add::<_, FUSED>(r * r * r, sine, rest);
        let cosine = 1.0 + mul_add::<_, FUSED>(r * r, cosine, -r * rest);
        ((T::from_f64(sine), T::from_f64(cosine)), k.cast())
    };
    let (rise, run) = if k & 1.into() == 0.into() { (sine, cosine) } else { (-cosine, sine) };
    flip_sign(rise / run, x.to_int_bits())
}

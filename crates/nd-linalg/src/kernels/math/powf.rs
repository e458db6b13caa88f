//! Real powers, as `exp(y ln |x|)`, with fused multiply-add.
//!
//! Both steps carry extra digits. So the error is under 1 ULP, and a power that is a float comes out exactly.

use super::exp::{clamp, exp, exp_tail, ln_2, scale_factors};
use super::log::{NATURAL, log_normal, split};
use super::real::Real;

/// Tells whether the functions here take this pair.
#[inline(always)]
pub(super) fn is_ordinary(x: f64, y: f64) -> bool {
    (x.abs() >= f64::MIN_POSITIVE) & (x.abs() <= f64::MAX) & (y.abs() < 1e300)
}

/// Returns the power, given its size.
#[inline(always)]
fn signed<T: Real>(size: T, x: T, y: T) -> T {
    let half = y * T::from_f64(0.5);
    let of_whole = if half.floor() == half { size } else { -size };
    let of_negative = if y.floor() == y { of_whole } else { T::NAN };
    if x < T::ZERO { of_negative } else { size }
}

#[inline(always)]
pub(super) fn single(x: f32, y: f32) -> f32 {
    let logarithm = log_normal::<f64, true, NATURAL>(x.abs().into(), 0);
    signed(exp::<_, true>(f64::from(y) * logarithm) as f32, x, y)
}

/// Returns `a + b` and its rounding error. `a` must be 0 or the larger.
#[inline(always)]
fn ordered_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// Returns `a * b` and its rounding error.
#[inline(always)]
fn product(a: f64, b: f64) -> (f64, f64) {
    (a * b, a.mul_add(b, -(a * b)))
}

/// Returns the logarithm of a positive, normal `x` in two parts, to about 2^-64.
#[inline(always)]
fn long_logarithm(x: f64) -> (f64, f64) {
    const TWO_THIRDS: (f64, f64) = (2.0 / 3.0, f64::EPSILON / 6.0);
    const SERIES: [f64; 11] = {
        let mut series = [0.0; 11];
        let mut i = 0;
        while i < series.len() {
            series[i] = 2.0 / (2 * i + 5) as f64;
            i += 1;
        }
        series
    };
    // ln(1 + f) is 2s + 2s^3/3 + 2s^5/5 and so on. The first two terms keep their rounding errors.
    let (f, k) = split(x, 0);
    let s = f / (2.0 + f);
    let s_error = (-s).mul_add(f, s.mul_add(-2.0, f)) * s.mul_add(-0.5, 0.5);
    let (square, square_error) = product(s, s);
    let (cube, cube_error) = product(square, s);
    let (second, second_error) = product(cube, TWO_THIRDS.0);
    let second_error = square_error
        .mul_add(s, cube_error)
        .mul_add(TWO_THIRDS.0, cube.mul_add(TWO_THIRDS.1, second_error));
    // The slope of the series is 2 / (1 - s^2).
    let errors = (2.0 * s_error).mul_add(square.mul_add(square, square) + 1.0, second_error);
    let rest = (cube * square).mul_add(square.polynomial::<true, 2, _>([0.0; 2], SERIES), errors);

    let (high, low) = ln_2::<f64>();
    let (sum, first_error) = ordered_sum(k * high, 2.0 * s);
    let (sum, next_error) = ordered_sum(sum, second);
    ordered_sum(sum, k.mul_add(low, rest) + (first_error + next_error))
}

#[inline(always)]
pub(super) fn double(x: f64, y: f64) -> f64 {
    let (logarithm, logarithm_error) = long_logarithm(x.abs());
    let (exponent, error) = product(y, logarithm);
    let clamped = clamp(exponent, -746.0, 710.0);
    let error = if clamped == exponent { y.mul_add(logarithm_error, error) } else { 0.0 };

    let (turns, n) = clamped.round_product::<true>(std::f64::consts::LOG2_E);
    let (high, low) = ln_2::<f64>();
    let r = turns.mul_add(-high, clamped);
    let r_error = turns.mul_add(-low, error);
    let (head, head_error) = ordered_sum(1.0, r);
    let curve = r * r * exp_tail::<_, true>(r);
    let mantissa = head + (curve + r_error.mul_add(head + curve, head_error));
    let [first, second] = scale_factors::<f64>(n);
    signed(mantissa * first * second, x, y)
}

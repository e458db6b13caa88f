//! The inverse trigonometric functions, and the length that goes with an angle.

use std::f64::consts::FRAC_PI_2;

use super::real::{Real, mul_add};

/// Returns pi/2 in two parts. The first is short enough that up to three halves of it are exact.
#[inline(always)]
#[allow(clippy::approx_constant, reason = "it is cut short on purpose")]
fn quarter_turn<T: Real>() -> (T, T) {
    (T::of(1.570796, FRAC_PI_2), T::of(3.1391647e-7, 6.123233995736766e-17))
}

/// Returns `lead + rest`, plus some quarter turns.
#[inline(always)]
fn turned<T: Real, const FUSED: bool>(quarters: T, lead: T, rest: T) -> T {
    let (high, low) = quarter_turn::<T>();
    mul_add::<_, FUSED>(quarters, high, lead + mul_add::<_, FUSED>(quarters, low, rest))
}

/// Returns, in two parts, the inverse sine of `|x|` if that is at most 1/2, and else its inverse cosine.
#[inline(always)]
fn smaller_angle<T: Real, const FUSED: bool>(x: T) -> (T, T) {
    let (size, half) = (x.abs(), T::from_f64(0.5));
    // acos(x) is 2 asin(sqrt((1 - x) / 2)).
    let z = if size <= half { x * x } else { half - half * size };
    let lead = if size <= half { size } else { z.sqrt() + z.sqrt() };
    // Minimax fits of (asin(s) / s - 1) / s^2, good to 2^-27 and 2^-55.
    let series = z.polynomial::<FUSED, _, _>(
        [1.6666754e-1, 7.4952416e-2, 4.5477096e-2, 2.4147613e-2, 4.2218547e-2],
        [
            1.6666666666665383e-1,
            7.500000000343049e-2,
            4.464285682348075e-2,
            3.038195933125114e-2,
            2.2371753524885737e-2,
            1.7359771065134047e-2,
            1.3884598998377616e-2,
            1.2173275453048816e-2,
            6.510870724069529e-3,
            1.957385805767444e-2,
            -1.629399835661941e-2,
            3.195891456643849e-2,
        ],
    );
    (lead, lead * z * series)
}

#[inline(always)]
pub(super) fn asin<T: Real, const FUSED: bool>(x: T) -> T {
    let ((lead, rest), (high, low)) = (smaller_angle::<_, FUSED>(x), quarter_turn::<T>());
    let complement = high - lead;
    let far = complement + (((high - complement) - lead) + (low - rest));
    if x.abs() <= T::from_f64(0.5) { lead + rest } else { far }.copysign(x)
}

#[inline(always)]
pub(super) fn acos<T: Real, const FUSED: bool>(x: T) -> T {
    let ((lead, rest), sign) = (smaller_angle::<_, FUSED>(x), T::ONE.copysign(x));
    let is_small = x.abs() <= T::from_f64(0.5);
    let (quarters, sign) = if is_small { (T::ONE, -sign) } else { (T::ONE - sign, sign) };
    turned::<_, FUSED>(quarters, sign * lead, sign * rest)
}

/// Returns `t` and `q` such that the angle of `(x, y)` is atan(t) + q pi/2, with |t| at most 1/2. Neither
/// may be negative, and their sum must not overflow.
#[inline(always)]
fn reduce<T: Real>(y: T, x: T) -> (T, T) {
    let (is_low, is_high) = (y + y <= x, x + x <= y);
    // Between the two, the difference is exact.
    let (rise, run, quarters) = (y - x, y + x, T::from_f64(0.5));
    let (rise, run, quarters) = if is_high { (-x, y, T::ONE) } else { (rise, run, quarters) };
    let (rise, run, quarters) = if is_low { (y, x, T::ZERO) } else { (rise, run, quarters) };
    (rise / run, quarters)
}

/// Returns atan(t) + quarters pi/2.
#[inline(always)]
fn turned_arctangent<T: Real, const FUSED: bool>(t: T, quarters: T) -> T {
    // Minimax fits of (atan(t) / t - 1) / t^2, good to 2^-31 and 2^-62.
    let series = (t * t).polynomial::<FUSED, _, _>(
        [-3.3333328e-1, 1.99995e-1, -1.4272252e-1, 1.0942372e-1, -7.989133e-2, 3.8792063e-2],
        [
            -3.3333333333333315e-1,
            1.9999999999993445e-1,
            -1.4285714284977752e-1,
            1.1111111069363411e-1,
            -9.090907692067875e-2,
            7.692277476575747e-2,
            -6.666223704329241e-2,
            5.877809375221721e-2,
            -5.230030410087015e-2,
            4.589534411003088e-2,
            -3.7121327081207564e-2,
            2.3659355880067758e-2,
            -8.368796773109548e-3,
        ],
    );
    turned::<_, FUSED>(quarters, t, t * (t * t) * series)
}

#[inline(always)]
pub(super) fn atan<T: Real, const FUSED: bool>(x: T) -> T {
    let (t, quarters) = reduce(x.abs(), T::ONE);
    turned_arctangent::<_, FUSED>(t, quarters).copysign(x)
}

#[inline(always)]
pub(super) fn atan2<T: Real>(y: T, x: T) -> T {
    let (rise, run) = (y.abs(), x.abs());
    let scale = if rise + run > T::MAX * T::from_f64(0.25) { T::from_f64(0.25) } else { T::ONE };
    // Two zeros lie along the axis, and two infinities along the diagonal.
    let (t, quarters) =
        reduce(rise * scale, if rise + run == T::ZERO { T::ONE } else { run * scale });
    let is_diagonal = (rise == T::INFINITY) & (run == T::INFINITY);
    let (t, quarters) = if is_diagonal { (T::ZERO, T::from_f64(0.5)) } else { (t, quarters) };
    let sign = T::ONE.copysign(x);
    turned_arctangent::<_, false>(sign * t, T::ONE - sign + sign * quarters).copysign(y)
}

#[inline(always)]
pub(super) fn hypot<T: Real>(x: T, y: T) -> T {
    let (size, power) =
        (x.abs() + y.abs(), |tenths: i32| T::power_of_two((T::BIAS * tenths / 10).into()));
    // Scaling by a power of two keeps the squares that matter within range.
    let (scale, back) = if size < power(-3) { (power(7), power(-7)) } else { (T::ONE, T::ONE) };
    let (scale, back) = if size > power(4) { (power(-6), power(6)) } else { (scale, back) };
    let length = ((x * scale) * (x * scale) + (y * scale) * (y * scale)).sqrt() * back;
    if x.is_infinite() | y.is_infinite() { T::INFINITY } else { length }
}

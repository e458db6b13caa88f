//! The exponential function, and those that follow from it.

use nd_index::{Integer, Number};

use super::real::{Real, mul_add};

/// Returns ln 2 in two parts. The first is short enough that its product with an exponent is exact.
#[inline(always)]
pub(super) fn ln_2<T: Real>() -> (T, T) {
    (T::of(6.9314575e-1, 6.931471805592082e-1), T::of(1.4286068e-6, 7.371002565167799e-13))
}

/// Returns `m` and `n` such that e^x is (1 + m) 2^n, with |m| below 0.42.
#[inline(always)]
pub(super) fn reduce<T: Real, const FUSED: bool>(x: T) -> (T, T::Int) {
    let ((turns, n), (high, low)) =
        (x.round_product::<FUSED>(std::f64::consts::LOG2_E), ln_2::<T>());
    let r = mul_add::<_, FUSED>(turns, -low, mul_add::<_, FUSED>(turns, -high, x));
    (exp_m1_near_zero::<_, FUSED>(r), n)
}

#[inline(always)]
fn exp_m1_near_zero<T: Real, const FUSED: bool>(r: T) -> T {
    mul_add::<_, FUSED>(r * r, exp_tail::<_, FUSED>(r), r)
}

/// Returns minimax fits of (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2, which give e^r to 2^-28 and 2^-57.
#[inline(always)]
pub(super) fn exp_tail<T: Real, const FUSED: bool>(r: T) -> T {
    r.polynomial::<FUSED, _, _>(
        [4.9999994e-1, 1.666652e-1, 4.1668393e-2, 8.368781e-3, 1.3814467e-3],
        [
            5.000000000000011e-1,
            1.666666666666641e-1,
            4.166666666652919e-2,
            8.33333333349562e-3,
            1.3888888943922749e-3,
            1.98412695047683e-4,
            2.4801492762688006e-5,
            2.7557587342540675e-6,
            2.763037865588794e-7,
            2.4999964517477035e-8,
        ],
    )
}

#[inline(always)]
pub(super) fn exp<T: Real, const FUSED: bool>(x: T) -> T {
    // Beyond these bounds the result is 0 or infinite anyway.
    let (m, n) = reduce::<_, FUSED>(clamp(x, T::of(-104.0, -746.0), T::of(89.0, 710.0)));
    scale::<T, FUSED>(m, n)
}

#[inline(always)]
pub(super) fn exp2<T: Real, const FUSED: bool>(x: T) -> T {
    let x = clamp(x, T::of(-151.0, -1076.0), T::of(129.0, 1025.0));
    let (whole, n) = x.round_product::<false>(1.0);
    let r = (x - whole) * T::from_f64(std::f64::consts::LN_2);
    scale::<T, FUSED>(exp_m1_near_zero::<_, FUSED>(r), n)
}

/// Returns (1 + m) 2^n. Two steps reach the subnormals and infinity with one rounding.
#[inline(always)]
pub(super) fn scale<T: Real, const FUSED: bool>(m: T, n: T::Int) -> T {
    let [first, second] = scale_factors(n);
    mul_add::<_, FUSED>(m, first, first) * second
}

/// Returns two normal numbers whose product is 2^n.
#[inline(always)]
pub(super) fn scale_factors<T: Real>(n: T::Int) -> [T; 2] {
    let exponents = n.plus((2 * T::BIAS).into());
    let first = exponents.shifted_right(1.into()).shifted_left(T::FRACTION_BITS.into());
    let second = exponents.shifted_left(T::FRACTION_BITS.into()).minus(first);
    [T::from_int_bits(first), T::from_int_bits(second)]
}

#[inline(always)]
pub(super) fn exp_m1<T: Real, const FUSED: bool>(x: T) -> T {
    let (m, n) = reduce::<_, FUSED>(clamp(x, T::from_f64(-40.0), T::of(89.0, 710.0)));
    // Half of the result stays finite for as long as the result does.
    let (scale, half) = (T::power_of_two(n.minus(1.into())), T::from_f64(0.5));
    let halved = mul_add::<_, FUSED>(scale, m, scale - half);
    if scale == half { m } else { halved + halved }.copysign(x)
}

#[inline(always)]
pub(super) fn sigmoid<T: Real, const FUSED: bool>(x: T) -> T {
    let small = exp::<_, FUSED>(-x.abs());
    (if x < T::ZERO { small } else { T::ONE }) / (T::ONE + small)
}

/// Keeps `x` within bounds. NaN fails both tests, and so stays.
#[inline(always)]
pub(super) fn clamp<T: Real>(x: T, lowest: T, highest: T) -> T {
    let x = if lowest > x { lowest } else { x };
    if highest < x { highest } else { x }
}

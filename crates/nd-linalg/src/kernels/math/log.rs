//! Logarithms. A `BASE` is 2, 10 or [`NATURAL`].

use nd_index::{Integer, Number};

use super::exp::ln_2;
use super::real::{Real, mul_add};

pub(super) const NATURAL: u8 = 0;

/// Returns a negative number unless `x` is positive and normal.
#[inline(always)]
pub(super) fn stray<T: Real>(x: T) -> T::Int {
    let bits = x.to_int_bits();
    bits.minus(T::MIN_POSITIVE.to_int_bits()) | T::MAX.to_int_bits().minus(bits)
}

/// Returns `f` and `k` such that `x / 2^boost` is (1 + f) 2^k, with 1 + f between sqrt(1/2) and sqrt(2).
#[inline(always)]
pub(super) fn split<T: Real>(x: T, boost: i32) -> (T, T) {
    let lowest = T::from_f64(std::f64::consts::FRAC_1_SQRT_2).to_int_bits();
    let bits = x.to_int_bits().plus(T::ONE.to_int_bits().minus(lowest));
    let fraction = bits & T::MIN_POSITIVE.to_int_bits().minus(1.into());
    let f = T::from_int_bits(fraction.plus(lowest)) - T::ONE;
    let exponent = bits.shifted_right(T::FRACTION_BITS.into()) & (4 * T::BIAS + 3).into();
    let k = T::from_small_int(exponent.minus((T::BIAS + boost).into()));
    (f, k)
}

/// Returns the logarithm of `x / 2^boost`, for an `x` that is positive and normal.
#[inline(always)]
pub(super) fn log_normal<T: Real, const FUSED: bool, const BASE: u8>(x: T, boost: i32) -> T {
    let (f, k) = split(x, boost);

    // ln(1 + f) is 2 atanh(s), which is 2s + s^3 P(s^2). The fits are good to 2^-30 and 2^-59.
    let s = f / (T::from_f64(2.0) + f);
    let z = s * s;
    let series = z * z.polynomial::<FUSED, _, _>(
        [6.6666776e-1, 3.9977527e-1, 2.9872152e-1],
        [
            6.666666666666734e-1,
            3.9999999999413544e-1,
            2.857142874266417e-1,
            2.2222198542467594e-1,
            1.8183566037031582e-1,
            1.5314003993699327e-1,
            1.4796442214516087e-1,
        ],
    );
    // Since 2s is f - sf, the exact `f` can lead, and rounding touches only the small terms.
    if BASE == NATURAL {
        let (high, low) = ln_2::<T>();
        let small = mul_add::<_, FUSED>(s, f - series, k * -low);
        return mul_add::<_, FUSED>(k, high, f - small);
    }
    // These are the logarithms of 2 and of e. The first part of each is short, and so is `head`, so
    // that the two large products are exact.
    let ((high, low), (factor, excess)) = match BASE {
        2 => (
            (T::ONE, T::ZERO),
            (T::of(1.4453125, 1.4426956176757812), T::of(-2.617459e-3, -5.767868178426401e-7)),
        ),
        _ => (
            (
                T::of(3.0078125e-1, 3.0103015899658203e-1),
                T::of(2.4874567e-4, -1.6333260083603626e-7),
            ),
            (T::of(4.3359375e-1, 4.342947006225586e-1), T::of(7.007319e-4, -2.1871930676609888e-7)),
        ),
    };
    let head = T::from_int_bits(f.to_int_bits() & (-1 << (T::FRACTION_BITS / 2)).into());
    let rest = mul_add::<_, FUSED>(s, series - f, f - head);
    let small =
        mul_add::<_, FUSED>(rest, factor + excess, mul_add::<_, FUSED>(head, excess, k * low));
    mul_add::<_, FUSED>(k, high, mul_add::<_, FUSED>(head, factor, small))
}

#[inline(always)]
pub(super) fn log<T: Real, const FUSED: bool, const BASE: u8>(x: T) -> T {
    const BOOST: i32 = 54;
    let is_subnormal = x < T::MIN_POSITIVE;
    let normal = if is_subnormal { x * T::power_of_two(BOOST.into()) } else { x };
    let result = log_normal::<_, FUSED, BASE>(normal, if is_subnormal { BOOST } else { 0 });

    let outside = if x == T::ZERO { T::NEG_INFINITY } else { T::NAN };
    let positive = if x == T::INFINITY { x } else { result };
    if x > T::ZERO { positive } else { outside }
}

#[inline(always)]
pub(super) fn ln_1p<T: Real, const FUSED: bool>(x: T) -> T {
    let sum = T::ONE + x;
    // What rounding took from the sum is put back, to first order.
    let lost = (x - (sum - T::ONE)) / sum;
    let result = log::<_, FUSED, NATURAL>(sum) + if lost.is_finite() { lost } else { T::ZERO };
    if sum == T::ONE { x } else { result }
}

//! What the element-wise methods do to one element, where that takes more than a line.

use nd_index::kernel::greater;
use nd_index::{Complex64, DType, Element, Float, Inexact, Integer, Number, Ordered, bf16, f16};

use crate::compiled::same;
use crate::kernels::math;
use crate::kernels::math::complex;
pub use crate::kernels::math::complex::sqrt as complex_sqrt;
pub use crate::kernels::math::special::{betainc, digamma, gammainc, gammaincc, polygamma};
use crate::wide::WideNorm;

/// Applies whichever function suits the type.
#[inline(always)]
pub fn real_or_complex<T: Inexact>(
    x: T,
    real: impl Fn(WideNorm<T>) -> WideNorm<T>,
    complex: impl Fn(Complex64) -> Complex64,
) -> T {
    if const { T::DTYPE.is_complex() } { complex(x.cast()).cast() } else { real(x.cast()).cast() }
}

#[inline(always)]
pub fn in_f64<T: Float>(x: T, f: impl Fn(f64) -> f64) -> T {
    T::from_f64(f(x.to_f64()))
}

/// Returns `|x|` as a float.
#[inline(always)]
pub(crate) fn magnitude<T: Element, W: Float>(x: T) -> W {
    if const { T::DTYPE.is_complex() } {
        let z = x.cast::<Complex64>();
        W::from_f64(math::hypot(z.re, z.im))
    } else {
        x.cast::<W>().abs()
    }
}

#[inline(always)]
pub fn abs<T: Element>(x: T) -> T::Real {
    if const { T::DTYPE.is_signed_integer() } {
        x.cast::<i64>().wrapping_abs().cast()
    } else if const { matches!(T::DTYPE, DType::F16) } {
        same(same::<T, f16>(x).copysign(f16::ONE))
    } else if const { matches!(T::DTYPE, DType::BF16) } {
        same(same::<T, bf16>(x).copysign(bf16::ONE))
    } else if const { T::DTYPE.is_float() || T::DTYPE.is_complex() } {
        magnitude::<T, WideNorm<T>>(x).cast()
    } else {
        x.cast()
    }
}

#[inline(always)]
pub fn sign<T: Number>(x: T) -> T {
    if const { T::DTYPE.is_float() } {
        let x = x.cast::<WideNorm<T>>();
        let zero = WideNorm::<T>::ZERO;
        // Adding 0 keeps a NaN, and takes the sign from a zero.
        return if x.abs() > zero { WideNorm::<T>::ONE.copysign(x) } else { x + zero }.cast();
    }
    let real = x.cast::<T::Real>();
    match x {
        _ if x == T::ZERO => T::ZERO,
        _ if T::DTYPE.is_complex() => direction(x.cast()).cast(),
        _ if real > T::Real::ZERO => T::ONE,
        _ => T::ONE.negated(),
    }
}

/// Returns `z / |z|`, though `|z|` may overflow or be subnormal.
#[inline(always)]
fn direction(z: Complex64) -> Complex64 {
    let size = z.re.abs().max(z.im.abs());
    let scale = match size {
        1e300.. => 0.25,
        ..1e-300 => f64::EPSILON.recip(),
        _ => 1.0,
    };
    z.scale(scale).unscale(magnitude(z.scale(scale)))
}

#[inline(always)]
pub(crate) fn powf<T: Inexact>(x: T, y: T) -> T {
    let complex = |z: Complex64| match y.cast::<Complex64>() {
        power if z == Complex64::ZERO && power.re > 0.0 => z,
        Complex64::ZERO => Complex64::ONE,
        power => (power * complex::ln(z)).exp(),
    };
    real_or_complex(x, |x| x.powf(y.cast()), complex)
}

#[inline(always)]
pub fn logaddexp<T: Float>(x: T, y: T) -> T {
    // Equal infinities have no difference to take.
    let gap = if x == y { T::ZERO } else { (x - y).abs() };
    greater(x, y) + math::ln_1p(math::exp(-gap))
}

#[inline]
pub fn integer_power<T: Integer>(x: T, y: T) -> T {
    let mut base = if y < T::ZERO { T::ONE.divided_by(x) } else { x };
    let mut rest = y.into().unsigned_abs() as u64;
    let mut power = T::ONE;
    while rest > 0 {
        power = if rest & 1 == 1 { power.times(base) } else { power };
        base = base.times(base);
        rest >>= 1;
    }
    power
}

#[inline(always)]
pub fn nextafter<T: Float>(x: T, y: T) -> T {
    if x == y || x.is_nan() || y.is_nan() {
        return if x.is_nan() { x } else { y };
    }
    // The bits of a half count up as it grows in size.
    let step = |bits: u16| match x == T::ZERO {
        true => u16::from(y < x) << 15 | 1,
        false => bits.wrapping_add_signed(if (y > x) == (x > T::ZERO) { 1 } else { -1 }),
    };
    match T::DTYPE {
        DType::F16 => f16::from_bits(step(x.cast::<f16>().to_bits())).cast(),
        DType::BF16 => bf16::from_bits(step(x.cast::<bf16>().to_bits())).cast(),
        DType::F32 => {
            if y > x { x.cast::<f32>().next_up() } else { x.cast::<f32>().next_down() }.cast()
        }
        _ => if y > x { x.to_f64().next_up() } else { x.to_f64().next_down() }.cast(),
    }
}

#[inline(always)]
pub fn round_to(x: f64, decimals: i32) -> f64 {
    /// The greatest power of ten that is finite.
    const MOST: i32 = f64::MAX_10_EXP;
    let scale = 10_f64.powi(decimals.saturating_abs().min(MOST));
    let extra = 10_f64.powi(decimals.saturating_abs().clamp(MOST, 2 * MOST) - MOST);
    let scaled = if decimals < 0 { x / scale / extra } else { x * scale * extra };
    let whole = scaled.round_ties_even();
    let rounded = if decimals < 0 { whole * scale * extra } else { whole / scale / extra };
    // A number with no digits in those places stays, though scaling it might overflow.
    if scaled.abs() < 1.0 / f64::EPSILON { rounded } else { x }
}

/// Returns the quotient rounded down, and the remainder that goes with it.
#[inline(always)]
pub(crate) fn floor_div_mod<T: Number + Ordered>(x: T, y: T) -> (T, T) {
    floored(x, y, x.remainder(y))
}

/// Like [`floor_div_mod`], given the `remainder` that has the sign of `x`.
#[inline(always)]
pub(crate) fn floored<T: Number + Ordered>(x: T, y: T, remainder: T) -> (T, T) {
    let overshot = remainder != T::ZERO && (remainder < T::ZERO) != (y < T::ZERO);
    let floored = if overshot { remainder.plus(y) } else { remainder };
    if const { T::DTYPE.is_integer() } {
        return (x.divided_by(y).minus(overshot.cast()), floored);
    }
    // Without its remainder, `x` is a whole multiple of `y` up to rounding. Zeros keep their signs.
    let wide = T::cast::<WideNorm<T>>;
    let [x, y, remainder, floored] = [wide(x), wide(y), wide(remainder), wide(floored)];
    let quotient = ((x - remainder) / y - overshot.cast()).round().copysign(x / y);
    (if y == Element::ZERO { x / y } else { quotient }.cast(), floored.copysign(y).cast())
}

/// Returns `x`, or `below` if it is negative.
#[inline(always)]
pub fn rectify<T: Float>(x: T, below: T) -> T {
    if x < T::ZERO { below } else { x }
}

#[inline(always)]
pub fn softsign<T: Float>(x: T) -> T {
    if x.is_infinite() { x.signum() } else { x / (T::ONE + x.abs()) }
}

const fn width<T>() -> u32 {
    8 * size_of::<T>() as u32
}

/// Returns the bits of `x`, without its sign extended.
#[inline(always)]
pub fn bits_of<T: Integer>(x: T) -> u64 {
    x.cast::<u64>() & u64::MAX >> (64 - width::<T>())
}

#[inline(always)]
pub fn rotate_left<T: Integer>(x: T, n: u32) -> T {
    let (bits, n) = (bits_of(x), n % width::<T>());
    (bits << n | bits.unbounded_shr(width::<T>() - n)).cast()
}

/// Returns the greater, passing over NaN. Arm's instruction for `f32::max` would keep a signalling one.
#[inline(always)]
pub fn fmax<T: Float>(a: T, b: T) -> T {
    if (b > a) | a.is_nan() { b } else { a }
}

/// Returns the lesser, passing over NaN.
#[inline(always)]
pub fn fmin<T: Float>(a: T, b: T) -> T {
    if (b < a) | a.is_nan() { b } else { a }
}

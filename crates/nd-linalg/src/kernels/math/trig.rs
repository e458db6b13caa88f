//! Sine and cosine.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use nd_index::{Element, Integer, Number};

use super::real::{Real, mul_add};

/// Below this, an angle can be reduced by subtracting a few products.
pub(super) const SMALL_ANGLE: f64 = (1 << 20) as f64;
/// Parts of pi/2. Each but the last has 32 bits, so that its product with a few turns is exact.
pub(super) const PARTS: [f64; 4] =
    [1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32];

/// Returns a negative number unless `x` is a small angle.
#[inline(always)]
pub(super) fn stray<T: Real>(x: T) -> T::Int {
    T::from_f64(SMALL_ANGLE).to_int_bits().minus(1.into()).minus(x.abs().to_int_bits())
}

/// Returns `r` and `k` such that `x`, which is small, is r + k pi/2 with |r| about pi/4 at most.
#[inline(always)]
fn reduce_small<T: Real, const FUSED: bool>(x: T) -> (T, T::Int) {
    if FUSED {
        let (turns, k) = x.round_product::<true>(FRAC_2_PI);
        let r = turns.mul_add(T::from_f64(-FRAC_PI_2), x);
        let r = turns.mul_add(T::of(4.371139e-8, -6.123233995736766e-17), r);
        return (turns.mul_add(T::of(1.7151245e-15, 1.4973849048591698e-33), r), k);
    }
    let (x, [a, b, c, d]) = (x.to_f64(), PARTS);
    let (turns, k) = x.round_product::<false>(FRAC_2_PI);
    let r = match T::BIAS == f32::BIAS {
        true => x - turns * a - turns * 6.077100506506192e-11,
        false => x - turns * a - turns * b - turns * c - turns * d,
    };
    (T::from_f64(r), k.cast())
}

/// The bytes of 1 / (2 pi), least significant first, down to 2^-1184 and up to 2^31.
const INVERSE_TURN: [u8; 152] = {
    #[rustfmt::skip]
    let words: [u64; 19] = [
        0x0000000028be60db, 0x9391054a7f09d5f4, 0x7d4d377036d8a566, 0x4f10e4107f9458ea,
        0xf7aef1586dc91b8e, 0x909374b801924bba, 0x827464873f877ac7, 0x2c4a69cfba208d7d,
        0x4baed1213a671c09, 0xad17df904e64758e, 0x60d4ce7d272117e2, 0xef7e4a0ec7fe25ff,
        0xf7816603fbcbc462, 0xd6829b47db4d9fb3, 0xc9f2c26dd3d18fd9, 0xa797fa8b5d49eeb1,
        0xfaf97c5ecf41ce7d, 0xe294a4ba9afed7ec, 0x47e357421580cc11,
    ];
    let (mut bytes, mut i) = ([0; 152], 0);
    while i < bytes.len() {
        bytes[i] = words[words.len() - 1 - i / 8].to_le_bytes()[i % 8];
        i += 1;
    }
    bytes
};

/// Returns what a large positive `x` has over `k` quarter turns, in 2^-64ths of one, as a whole number
/// and a fraction, and then `k`. The method is Payne and Hanek's.
///
/// `x` is an integer times a power of 256. Only a window of 1 / (2 pi) then matters: higher bits add
/// whole turns, and lower ones nothing. The product is taken in 32-bit limbs, which vectorise.
#[inline(always)]
pub(super) fn quarters<T: Real>(x: T) -> (i64, f64, T::Int) {
    const LOW: u64 = u32::MAX as u64;
    let (bits, one) = (x.to_int_bits().cast::<u64>(), 1 << T::FRACTION_BITS);
    let exponent = ((bits >> T::FRACTION_BITS) as i64 - i64::from(T::BIAS + T::FRACTION_BITS) + 32)
        .clamp(0, 1023) as usize;
    let integer = (bits & (one - 1) | one) << (exponent % 8);
    let word = |i: usize| {
        let start = INVERSE_TURN.len() - exponent / 8 - 8 * (i + 1);
        u64::from_le_bytes(*INVERSE_TURN[start..].first_chunk().unwrap_or(&[0; 8]))
    };
    let is_single = T::BIAS == f32::BIAS;
    let [a, b, c] = [word(0), word(1), if is_single { 0 } else { word(2) }];
    let window = [a >> 32, a & LOW, b >> 32, b & LOW, c >> 32, c & LOW, 0];

    let (mut limbs, mut carries) = ([0; 6], (0, 0));
    for i in (0..6).rev() {
        let low = (integer & LOW) * window[i] + carries.0;
        let both = (integer >> 32) * window[i + 1] + (low & LOW) + carries.1;
        (limbs[i], carries) = (both & LOW, (low >> 32, both >> 32));
    }
    // The fraction of a turn, to 128 bits. Its top two bits, rounded, are the quadrant.
    let (high, low) = (limbs[0] << 32 | limbs[1], limbs[2] << 32 | limbs[3]);
    let fraction = if is_single { 0.0 } else { (low >> 11) as f64 / (1_u64 << 51) as f64 };
    ((high << 2) as i64, fraction, (high.wrapping_add(1 << 61) >> 62).cast())
}

/// Like [`reduce_small`], for a large positive `x`.
#[inline(always)]
fn reduce_large<T: Real>(x: T) -> (T, T::Int) {
    let (whole, fraction, k) = quarters(x);
    let r = T::from_f64((whole as f64 + fraction) * (FRAC_PI_2 / (1_u128 << 64) as f64));
    (if x.is_finite() { r } else { T::NAN }, k)
}

/// Returns `(sin(r) - r) / r^3` and `(cos(r) - 1) / r^2`, from the square of `r`, which is at most pi/4.
#[inline(always)]
pub(super) fn tails<T: Real, const FUSED: bool>(z: T) -> (T, T) {
    // Minimax fits, good to 2^-28 and 2^-58 for the sine and better for the cosine.
    let sine = z.polynomial::<FUSED, _, _>(
        [-1.6666655e-1, 8.332173e-3, -1.9516656e-4],
        [
            -1.6666666666666632e-1,
            8.333333333322316e-3,
            -1.98412698297252e-4,
            2.755731366205637e-6,
            -2.505075326445636e-8,
            1.5896504947120473e-10,
        ],
    );
    let cosine = z.polynomial::<FUSED, _, _>(
        [4.1666646e-2, -1.3887362e-3, 2.443773e-5],
        [
            4.16666666666666e-2,
            -1.388888888887399e-3,
            2.4801587289394896e-5,
            -2.755731432602245e-7,
            2.087571955761569e-9,
            -1.1359448624784729e-11,
        ],
    );
    (sine, mul_add::<_, FUSED>(z, cosine, T::from_f64(-0.5)))
}

/// Returns the sine and cosine of `r`, which is at most pi/4 in size.
#[inline(always)]
pub(super) fn sin_cos_near_zero<T: Real, const FUSED: bool>(r: T) -> (T, T) {
    let z = r * r;
    let (sine, cosine) = tails::<_, FUSED>(z);
    (mul_add::<_, FUSED>(r * z, sine, r), mul_add::<_, FUSED>(z, cosine, T::ONE))
}

/// Like [`reduce_small`], for `|x|`. If `IS_SMALL_ANGLE`, it must be a small angle.
#[inline(always)]
pub(super) fn reduce<T: Real, const FUSED: bool, const IS_SMALL_ANGLE: bool>(x: T) -> (T, T::Int) {
    let (near, far) = (reduce_small::<_, FUSED>(x.abs()), reduce_large(x.abs()));
    if IS_SMALL_ANGLE || x.abs() < T::from_f64(SMALL_ANGLE) { near } else { far }
}

/// Returns the sine of `|x|` plus some quarter turns.
#[inline(always)]
fn turned_sine<T: Real, const FUSED: bool, const IS_SMALL_ANGLE: bool>(x: T, quarters: i32) -> T {
    let (r, k) = reduce::<_, FUSED, IS_SMALL_ANGLE>(x);
    let ((sine, cosine), k) = (sin_cos_near_zero::<_, FUSED>(r), k.plus(quarters.into()));
    let value = if k & 1.into() == 0.into() { sine } else { cosine };
    flip_sign(value, k.shifted_left((8 * size_of::<T>() as i32 - 2).into()))
}

/// Negates `x` if `sign` is negative.
#[inline(always)]
pub(super) fn flip_sign<T: Real>(x: T, sign: T::Int) -> T {
    T::from_int_bits(x.to_int_bits() ^ (sign & (-T::ZERO).to_int_bits()))
}

#[inline(always)]
pub(super) fn sin<T: Real, const FUSED: bool, const IS_SMALL_ANGLE: bool>(x: T) -> T {
    flip_sign(turned_sine::<T, FUSED, IS_SMALL_ANGLE>(x, 0), x.to_int_bits())
}

#[inline(always)]
pub(super) fn cos<T: Real, const FUSED: bool, const IS_SMALL_ANGLE: bool>(x: T) -> T {
    turned_sine::<T, FUSED, IS_SMALL_ANGLE>(x, 1)
}

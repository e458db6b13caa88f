//! Conversions to and from the 16-bit floats, free of branches and calls so that loops vectorise.
//!
//! The `half` crate's scalar conversions test the CPU on each call, and from `f64` they can round
//! twice.

use crate::{bf16, f16};

/// Moves an `f16` exponent to an `f32` one: the difference of their biases, in place.
const REBIAS: u32 = (127 - 15) << 23;
const F32_INFINITY: u32 = 0xff << 23;
/// The bits of 2^-14, the smallest normal `f16`, as an `f32`.
const SMALLEST_NORMAL: u32 = REBIAS + (1 << 23);

#[inline(always)]
pub(crate) fn f16_to_f32(x: f16) -> f32 {
    let bits = u32::from(x.to_bits());
    let shifted = (bits & 0x7fff) << 13;
    // A subnormal is read with an implicit one, which is then taken away.
    let subnormal = f32::from_bits(shifted + SMALLEST_NORMAL) - f32::from_bits(SMALLEST_NORMAL);
    let finite = if shifted < 1 << 23 { subnormal.to_bits() } else { shifted + REBIAS };
    // A NaN becomes quiet, as it does in the CPU's own conversion.
    let special = shifted | F32_INFINITY | u32::from(shifted > 0x1f << 23) << 22;
    let magnitude = if shifted >= 0x1f << 23 { special } else { finite };
    f32::from_bits(magnitude | (bits & 0x8000) << 16)
}

#[inline(always)]
pub(crate) fn f32_to_f16(x: f32) -> f16 {
    let bits = x.to_bits() & 0x7fff_ffff;
    // Beside 0.5, an `f32` has the spacing of the subnormal halves, so adding it rounds to them.
    let subnormal = (f32::from_bits(bits) + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let normal = shift_to_nearest_even(bits.wrapping_sub(REBIAS), 13).min(0x7c00);
    let number = if bits < SMALLEST_NORMAL { subnormal } else { normal };
    let magnitude = if bits > F32_INFINITY { 0x7e00 | (bits >> 13 & 0x3ff) } else { number };
    f16::from_bits((magnitude | (x.to_bits() >> 16 & 0x8000)) as u16)
}

#[inline(always)]
pub(crate) fn bf16_to_f32(x: bf16) -> f32 {
    f32::from_bits(u32::from(x.to_bits()) << 16)
}

#[inline(always)]
pub(crate) fn f32_to_bf16(x: f32) -> bf16 {
    let bits = x.to_bits();
    let rounded = if x.is_nan() { bits >> 16 | 0x40 } else { shift_to_nearest_even(bits, 16) };
    bf16::from_bits(rounded as u16)
}

#[inline(always)]
fn shift_to_nearest_even(bits: u32, shift: u32) -> u32 {
    bits.wrapping_add((1 << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift
}

/// Rounds to odd: truncates, and sets the last bit if anything was lost. Rounding the result to a
/// half then gives what rounding `x` would.
#[inline(always)]
pub(crate) fn narrow_to_odd(x: f64) -> f32 {
    // The 13 bits that stay are two more than an `f16` has. An `f32` holds them exactly, unless the
    // half will be zero or infinite.
    f64::from_bits(round_to_odd(x.to_bits(), 40)) as f32
}

/// Converts exactly below 2^53. Above, it drops eleven bits and rounds to odd.
#[inline(always)]
pub(crate) fn widen_to_odd(x: u64) -> f64 {
    (if x >> 53 == 0 { x } else { round_to_odd(x, 11) }) as f64
}

/// Clears the last `count` bits, and sets the one before them if any was set.
#[inline(always)]
fn round_to_odd(bits: u64, count: u32) -> u64 {
    let lost = (1 << count) - 1;
    (bits | ((bits & lost) + lost)) & !lost
}

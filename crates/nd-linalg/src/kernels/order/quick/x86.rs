//! The vectors of AVX2 and AVX-512, for words of 32 or 64 bits.

use std::arch::x86_64::*;
use std::mem::transmute;

use nd_index::simd::Level;

use super::vectors::{self, SHORT, Vector};
use super::{Kernels, Word};

/// Beyond this many bytes, a partition is faster with narrow vectors, since each wide store straddles two cache lines.
const CACHED: usize = 4 << 20;

macro_rules! kernels {
    ($vector:ty, $features:literal) => {{
        #[target_feature(enable = $features)]
        fn sort_short<W: Word>(words: &mut [W]) {
            // SAFETY: these features include the vector.
            unsafe { vectors::sort_short::<$vector, W>(words) }
        }
        #[target_feature(enable = $features)]
        fn partition<W: Word>(words: &mut [W], bound: W) -> usize {
            // SAFETY: these features include both vectors.
            unsafe {
                if size_of::<$vector>() > size_of::<__m256i>() && size_of_val(words) > CACHED {
                    vectors::partition::<__m256i, W>(words, bound)
                } else {
                    vectors::partition::<$vector, W>(words, bound)
                }
            }
        }
        Kernels {
            short: SHORT * size_of::<$vector>(),
            // SAFETY: the level has these features, and is never above what the CPU has.
            sort_short: |words| unsafe { sort_short(words) },
            // SAFETY: as above.
            partition: |words, bound| unsafe { partition(words, bound) },
        }
    }};
}

pub(super) fn kernels<W: Word>() -> Option<Kernels<W>> {
    match Level::current() {
        Level::Avx512 => Some(kernels!(__m512i, "avx512f,avx512dq,bmi2,popcnt")),
        Level::Avx2 => Some(kernels!(__m256i, "avx2,popcnt")),
        Level::Baseline => None,
    }
}

/// For each choice of eight lanes, the order that puts them after the others.
static ORDERS: [[u8; 8]; 256] = {
    let (mut orders, mut choice) = ([[0; 8]; 256], 0_usize);
    while choice < 256 {
        let (mut next, mut lane) = ([0, 8 - choice.count_ones() as usize], 0);
        while lane < 8 {
            let side = choice >> lane & 1;
            orders[choice][next[side]] = lane as u8;
            (next[side], lane) = (next[side] + 1, lane + 1);
        }
        choice += 1;
    }
    orders
};

/// Returns the order that pairs each word with the one whose lane differs by the bits of `across`, in `N` lanes of 32 bits.
const fn partners<W: Word, const N: usize>(across: usize) -> [i32; N] {
    let mut order = [0; N];
    let mut lane = 0;
    while lane < N {
        order[lane] = (lane ^ (across * size_of::<W>() / 4)) as i32;
        lane += 1;
    }
    order
}

/// Returns -1 for each lane that comes after its partner, and else 0.
const fn later<const N: usize>(mut partners: [i32; N]) -> [i32; N] {
    let mut lane = 0;
    while lane < N {
        partners[lane] = -((partners[lane] < lane as i32) as i32);
        lane += 1;
    }
    partners
}

/// Returns a bit for each word of a 512-bit vector that comes after its partner.
const fn later_bits<W: Word>(across: usize) -> u16 {
    let mut bits = 0;
    let mut lane = 0;
    while lane < size_of::<__m512i>() / size_of::<W>() {
        bits |= (((lane ^ across) < lane) as u16) << lane;
        lane += 1;
    }
    bits
}

/// AVX2 compares signed integers, so the sign bits are flipped first.
#[inline]
#[target_feature(enable = "avx2")]
fn flipped<W: Word>(x: __m256i) -> __m256i {
    let signs =
        if W::BITS == 32 { _mm256_set1_epi32(i32::MIN) } else { _mm256_set1_epi64x(i64::MIN) };
    _mm256_xor_si256(x, signs)
}

#[inline]
#[target_feature(enable = "avx2")]
fn exceeds<W: Word>(a: __m256i, b: __m256i) -> __m256i {
    if W::BITS == 32 { _mm256_cmpgt_epi32(a, b) } else { _mm256_cmpgt_epi64(a, b) }
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "these are a few instructions each, under the trait's terms"
)]
impl Vector for __m256i {
    #[inline(always)]
    unsafe fn divided<W: Word>(self, bound: W) -> (Self, usize) {
        let bounds = match W::BITS {
            32 => _mm256_set1_epi32(bound.bits() as i32),
            _ => _mm256_set1_epi64x(bound.bits() as i64),
        };
        let above = exceeds::<W>(flipped::<W>(self), flipped::<W>(bounds));
        let choice = _mm256_movemask_ps(_mm256_castsi256_ps(above)) as u8;
        let order = _mm_cvtsi64_si128(i64::from_le_bytes(ORDERS[usize::from(choice)]));
        let count = choice.count_ones() as usize * 4 / size_of::<W>();
        (_mm256_permutevar8x32_epi32(self, _mm256_cvtepu8_epi32(order)), count)
    }

    /// It copies, since AMD's cores take tens of cycles for AVX2's masked store.
    #[inline(always)]
    unsafe fn load<W: Word, const R: usize>(words: &[W]) -> [Self; R] {
        let mut vectors = [_mm256_set1_epi8(-1); R];
        words.as_ptr().copy_to_nonoverlapping(vectors.as_mut_ptr().cast(), words.len());
        for vector in &mut vectors {
            *vector = flipped::<W>(*vector);
        }
        vectors
    }

    #[inline(always)]
    unsafe fn store<W: Word, const R: usize>(mut vectors: [Self; R], words: &mut [W]) {
        for vector in &mut vectors {
            *vector = flipped::<W>(*vector);
        }
        words.as_mut_ptr().copy_from_nonoverlapping(vectors.as_ptr().cast(), words.len());
    }

    #[inline(always)]
    unsafe fn ordered<W: Word, const R: usize, const X: usize>(self, other: Self) -> [Self; 2] {
        let [partners, later] = transmute::<[[i32; 8]; 2], [Self; 2]>(
            const { [partners::<W, 8>(X / R), later(partners::<W, 8>(X / R))] },
        );
        let other = _mm256_permutevar8x32_epi32(other, partners);
        let (a, b, swaps) = match W::BITS {
            32 => (_mm256_min_epi32(self, other), _mm256_max_epi32(self, other), later),
            _ => (self, other, _mm256_xor_si256(exceeds::<W>(self, other), later)),
        };
        let second = _mm256_blendv_epi8(b, a, swaps);
        [_mm256_blendv_epi8(a, b, swaps), _mm256_permutevar8x32_epi32(second, partners)]
    }

    #[inline(always)]
    unsafe fn interleaved<W: Word>(self, other: Self) -> [Self; 2] {
        let [even, odd] = match W::BITS {
            32 => [_mm256_unpacklo_epi32(self, other), _mm256_unpackhi_epi32(self, other)],
            _ => [_mm256_unpacklo_epi64(self, other), _mm256_unpackhi_epi64(self, other)],
        };
        [_mm256_permute2x128_si256::<0x20>(even, odd), _mm256_permute2x128_si256::<0x31>(even, odd)]
    }
}

/// Returns a bit for each 32-bit lane of vector `number` that `words` reach.
#[inline(always)]
fn reached<W>(words: &[W], number: usize) -> u16 {
    let lanes = (size_of_val(words) / 4).saturating_sub(16 * number).min(16);
    ((1_u32 << lanes) - 1) as u16
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "these are a few instructions each, under the trait's terms"
)]
impl Vector for __m512i {
    #[inline(always)]
    unsafe fn divided<W: Word>(self, bound: W) -> (Self, usize) {
        if W::BITS == 32 {
            let above = _mm512_cmpgt_epu32_mask(self, _mm512_set1_epi32(bound.bits() as i32));
            let count = above.count_ones();
            let lows = _mm512_maskz_compress_epi32(!above, self);
            let highs = _mm512_maskz_compress_epi32(above, self);
            let last_lanes = (u32::MAX << (16 - count)) as u16;
            return (_mm512_mask_expand_epi32(lows, last_lanes, highs), count as usize);
        }
        let above = _mm512_cmpgt_epu64_mask(self, _mm512_set1_epi64(bound.bits() as i64));
        let order = _mm_cvtsi64_si128(i64::from_le_bytes(ORDERS[usize::from(above)]));
        (_mm512_permutexvar_epi64(_mm512_cvtepu8_epi64(order), self), above.count_ones() as usize)
    }

    #[inline(always)]
    unsafe fn load<W: Word, const R: usize>(words: &[W]) -> [Self; R] {
        let mut vectors = [_mm512_set1_epi32(-1); R];
        for (number, vector) in vectors.iter_mut().enumerate() {
            let start = words.as_ptr().cast::<Self>().wrapping_add(number);
            *vector = _mm512_mask_loadu_epi32(*vector, reached(words, number), start.cast());
        }
        vectors
    }

    #[inline(always)]
    unsafe fn store<W: Word, const R: usize>(vectors: [Self; R], words: &mut [W]) {
        for (number, &vector) in vectors.iter().enumerate() {
            let mask = reached(words, number);
            let start = words.as_mut_ptr().cast::<Self>().wrapping_add(number);
            _mm512_mask_storeu_epi32(start.cast(), mask, vector);
        }
    }

    #[inline(always)]
    unsafe fn ordered<W: Word, const R: usize, const X: usize>(self, other: Self) -> [Self; 2] {
        let partners = transmute::<[i32; 16], Self>(const { partners::<W, 16>(X / R) });
        let later = const { later_bits::<W>(X / R) };
        let other = _mm512_permutexvar_epi32(partners, other);
        let [first, second] = match W::BITS {
            32 => [
                _mm512_mask_max_epu32(_mm512_min_epu32(self, other), later, self, other),
                _mm512_mask_min_epu32(_mm512_max_epu32(self, other), later, self, other),
            ],
            _ => [
                _mm512_mask_max_epu64(_mm512_min_epu64(self, other), later as u8, self, other),
                _mm512_mask_min_epu64(_mm512_max_epu64(self, other), later as u8, self, other),
            ],
        };
        [first, _mm512_permutexvar_epi32(partners, second)]
    }

    #[inline(always)]
    unsafe fn interleaved<W: Word>(self, other: Self) -> [Self; 2] {
        let low = match W::BITS {
            32 => _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
            _ => _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23),
        };
        let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
        [_mm512_permutex2var_epi32(self, low, other), _mm512_permutex2var_epi32(self, high, other)]
    }
}

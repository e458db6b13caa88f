//! A partition and a sorting network for words of 32 or 64 bits, in AVX2.

use std::arch::x86_64::*;
use std::mem::transmute;

use nd_index::simd::Level;

use super::{Kernels, SHORT, Word};

const BYTES: usize = size_of::<__m256i>();
/// How many vectors the partition reads at a time. Two such blocks fit in [`SHORT`] bytes.
const BLOCK: usize = 8;

pub(super) fn kernels<W: Word>() -> Option<Kernels<W>> {
    (W::BITS <= 64 && Level::current() >= Level::Avx2).then_some(Kernels {
        // SAFETY: the level is never above what the CPU has.
        sort_short: |words| unsafe { sort_short(words) },
        // SAFETY: as above.
        partition: |words, bound| unsafe { partition(words, bound) },
    })
}

const fn lanes<W>() -> usize {
    BYTES / size_of::<W>()
}

/// For each choice of 32-bit lanes, the order that puts them after the others.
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

/// Writes from both ends of the words towards the middle, as Bramas does. A block is set aside from
/// each end first, and the end with less room is read next, so nothing unread is overwritten.
#[target_feature(enable = "avx2,popcnt")]
fn partition<W: Word>(words: &mut [W], bound: W) -> usize {
    let (len, lanes, block) = (words.len(), lanes::<W>(), BLOCK * lanes::<W>());
    assert!(len >= 2 * block);
    let limit = flipped::<W>(match W::BITS {
        32 => _mm256_set1_epi32(bound.bits() as i32),
        _ => _mm256_set1_epi64x(bound.bits() as i64),
    });
    let (start, mut low, mut high) = (words.as_mut_ptr(), 0, len);
    // It needs room for a vector at each end, or for exactly one between them.
    let place = |x: __m256i, low: &mut usize, high: &mut usize| {
        let above = exceeds::<W>(flipped::<W>(x), limit);
        let choice = _mm256_movemask_ps(_mm256_castsi256_ps(above)) as u8;
        let order = _mm_cvtsi64_si128(i64::from_le_bytes(ORDERS[usize::from(choice)]));
        let x = _mm256_permutevar8x32_epi32(x, _mm256_cvtepu8_epi32(order));
        // SAFETY: each call below leaves that room within the words.
        unsafe {
            _mm256_storeu_si256(start.add(*low).cast(), x);
            _mm256_storeu_si256(start.add(*high - lanes).cast(), x);
        }
        let count = choice.count_ones() as usize / (8 / lanes);
        (*low, *high) = (*low + lanes - count, *high - count);
    };
    // SAFETY: each read is within `0..len`. The room at the two ends comes to at least two blocks, so
    // each has a block once the smaller has been read from. What is set aside fills the last gap.
    unsafe {
        let read = |at: usize| start.add(at).cast::<[__m256i; BLOCK]>().read_unaligned();
        let (head, odd, tail) = (read(0), read(block), read(len - block));
        let (mut next, mut end) = (block + len % block, len - block);
        while next < end {
            let at = if next - low <= high - end {
                next += block;
                next - block
            } else {
                end -= block;
                end
            };
            read(at).into_iter().for_each(|x| place(x, &mut low, &mut high));
        }
        let (whole, rest) = (len % block / lanes, len % lanes);
        for i in 0..rest {
            let word = odd.as_ptr().cast::<W>().add(whole * lanes + i).read();
            start.add(low).write(word);
            start.add(high - 1).write(word);
            (low, high) = (low + usize::from(word <= bound), high - usize::from(word > bound));
        }
        for vectors in [&odd[..whole], &head, &tail] {
            vectors.iter().for_each(|&x| place(x, &mut low, &mut high));
        }
    }
    low
}

#[target_feature(enable = "avx2")]
fn sort_short<W: Word>(words: &mut [W]) {
    match size_of_val(words).div_ceil(BYTES) {
        _ if words.len() < 2 => {}
        ..=2 => sort_in::<W, 2>(words),
        3..=4 => sort_in::<W, 4>(words),
        5..=8 => sort_in::<W, 8>(words),
        _ => sort_in::<W, { SHORT / BYTES }>(words),
    }
}

/// Sorts by a bitonic network in `R` vectors, padded with the greatest word. Place `i` is lane `i / R`
/// of vector `i % R`, so that most comparisons are between whole vectors.
#[target_feature(enable = "avx2")]
fn sort_in<W: Word, const R: usize>(words: &mut [W]) {
    let (mut v, len) = ([_mm256_set1_epi8(-1); R], words.len());
    assert!(size_of_val(words) <= size_of_val(&v));
    // SAFETY: they fit.
    unsafe { words.as_ptr().copy_to_nonoverlapping(v.as_mut_ptr().cast(), len) };
    v.iter_mut().for_each(|x| *x = flipped::<W>(*x));

    // A run is merged by comparing mirrored places, and then places ever nearer.
    macro_rules! merges {
        ($($run:literal: $($gap:literal)*;)*) => {$(
            if $run <= R * lanes::<W>() {
                exchange::<W, R, { $run - 1 }>(&mut v);
                $(exchange::<W, R, $gap>(&mut v);)*
            }
        )*};
    }
    merges!(2:; 4: 1; 8: 2 1; 16: 4 2 1; 32: 8 4 2 1; 64: 16 8 4 2 1; 128: 32 16 8 4 2 1;);

    // Each perfect shuffle moves one bit of a place from its vector to its lane.
    for _ in 0..R.ilog2() {
        let before = v;
        for i in 0..R / 2 {
            let (a, b) = (before[i], before[i + R / 2]);
            let (even, odd) = match W::BITS {
                32 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
                _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            };
            v[2 * i] = _mm256_permute2x128_si256::<0x20>(even, odd);
            v[2 * i + 1] = _mm256_permute2x128_si256::<0x31>(even, odd);
        }
    }
    v.iter_mut().for_each(|x| *x = flipped::<W>(*x));
    // SAFETY: they fit, and any bits are a word.
    unsafe { words.as_mut_ptr().copy_from_nonoverlapping(v.as_ptr().cast(), len) };
}

/// Puts each place `i` and place `i ^ X` in order.
#[inline]
#[target_feature(enable = "avx2")]
fn exchange<W: Word, const R: usize, const X: usize>(v: &mut [__m256i; R]) {
    // The order that pairs 32-bit lanes, and which lane of each pair is the later.
    let [partners, later] = const {
        let (across, mut table, mut lane) = (X / R * (W::BITS as usize / 32), [[0; 8]; 2], 0);
        while lane < 8 {
            table[0][lane] = (lane ^ across) as i32;
            table[1][lane] = -(((lane ^ across) < lane) as i32);
            lane += 1;
        }
        // SAFETY: any 32 bytes are a vector.
        unsafe { transmute::<[[i32; 8]; 2], [__m256i; 2]>(table) }
    };
    for i in 0..R {
        let j = i ^ (X % R);
        if i <= j {
            let (a, b) = (v[i], _mm256_permutevar8x32_epi32(v[j], partners));
            let (first, second) = if W::BITS == 32 {
                let (least, most) = (_mm256_min_epi32(a, b), _mm256_max_epi32(a, b));
                (_mm256_blendv_epi8(least, most, later), _mm256_blendv_epi8(most, least, later))
            } else {
                let swaps = _mm256_xor_si256(exceeds::<W>(a, b), later);
                (_mm256_blendv_epi8(a, b, swaps), _mm256_blendv_epi8(b, a, swaps))
            };
            v[j] = _mm256_permutevar8x32_epi32(second, partners);
            v[i] = first;
        }
    }
}

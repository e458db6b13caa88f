//! The tiles for AVX2 and AVX-512. LLVM does not reliably keep a tile of plain loops in registers.

use std::arch::x86_64::*;
use std::mem::transmute;

use nd_index::DType;
use nd_index::simd::Level;

use super::dots::{Summed, dot, dots};
use super::tile::{Ahead, Vector, tile};
use super::{SHORT, Task, Tiler};

macro_rules! vectors {
    ($($vector:ty: $lane:ty, $mask:ty, $splat:ident, $mul_add:ident,
        |$lanes:ident| $first:expr, |$at:ident, $m:ident, $x:ident| ($load:expr, $store:expr);)*) => {$(
        #[allow(unsafe_op_in_unsafe_fn, reason = "each is one instruction, under the trait's terms")]
        impl Vector for $vector {
            type Lane = $lane;
            type Mask = $mask;

            #[inline(always)]
            unsafe fn mask($lanes: usize) -> $mask {
                $first
            }

            #[inline(always)]
            unsafe fn splat(x: $lane) -> Self {
                $splat(x)
            }

            #[inline(always)]
            unsafe fn of(x: f64) -> Self {
                $splat(x as $lane)
            }

            #[inline(always)]
            unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
                $mul_add(self, factor, addend)
            }

            #[inline(always)]
            unsafe fn load($at: *const $lane, mask: Option<$mask>) -> Self {
                if let Some($m) = mask { $load } else { $at.cast::<Self>().read_unaligned() }
            }

            #[inline(always)]
            unsafe fn store(self, $at: *mut $lane, mask: Option<$mask>) {
                let $x = self;
                if let Some($m) = mask { $store } else { $at.cast::<Self>().write_unaligned($x) }
            }
        }
    )*};
}

vectors! {
    __m512: f32, u16, _mm512_set1_ps, _mm512_fmadd_ps, |n| u16::MAX >> (16 - n),
        |at, mask, x| (_mm512_maskz_loadu_ps(mask, at), _mm512_mask_storeu_ps(at, mask, x));
    __m512d: f64, u8, _mm512_set1_pd, _mm512_fmadd_pd, |n| u8::MAX >> (8 - n),
        |at, mask, x| (_mm512_maskz_loadu_pd(mask, at), _mm512_mask_storeu_pd(at, mask, x));
    __m256: f32, Prefix, _mm256_set1_ps, _mm256_fmadd_ps, |n| Prefix::of_words(n),
        |at, prefix, x| (_mm256_maskload_ps(at, prefix.mask), prefix.store(at, x));
    __m256d: f64, Prefix, _mm256_set1_pd, _mm256_fmadd_pd, |n| Prefix::of_words(2 * n),
        |at, prefix, x| (_mm256_maskload_pd(at, prefix.mask), prefix.store(at.cast(), _mm256_castpd_ps(x)));
}

/// The first few 32-bit words of a 256-bit vector.
#[derive(Clone, Copy)]
pub(super) struct Prefix {
    mask: __m256i,
    words: usize,
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "these are single instructions, under the terms of `Vector`"
)]
impl Prefix {
    #[inline(always)]
    unsafe fn of_words(words: usize) -> Self {
        let places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        Self { mask: _mm256_cmpgt_epi32(_mm256_set1_epi32(words as i32), places), words }
    }

    /// Stores fewer than all of the words, in parts. AMD's cores take tens of cycles for a masked store.
    #[inline(always)]
    unsafe fn store(self, mut to: *mut f32, vector: __m256) {
        let mut rest = _mm256_castps256_ps128(vector);
        if self.words & 4 != 0 {
            _mm_storeu_ps(to, rest);
            rest = _mm256_extractf128_ps::<1>(vector);
            to = to.add(4);
        }
        if self.words & 2 != 0 {
            to.cast::<f64>().write_unaligned(_mm_cvtsd_f64(_mm_castps_pd(rest)));
            rest = _mm_movehl_ps(rest, rest);
            to = to.add(2);
        }
        if self.words & 1 != 0 {
            to.write(_mm_cvtss_f32(rest));
        }
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "these are single instructions, under the trait's terms")]
impl Summed for __m256 {
    #[inline(always)]
    unsafe fn sums([a, b, c, d]: [Self; 4]) -> [f32; 4] {
        let halves = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
        transmute(_mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps::<1>(halves)))
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "these are single instructions, under the trait's terms")]
impl Summed for __m256d {
    #[inline(always)]
    unsafe fn sums([a, b, c, d]: [Self; 4]) -> [f64; 4] {
        let first = _mm256_hadd_pd(a, b);
        let second = _mm256_hadd_pd(c, d);
        let lows = _mm256_permute2f128_pd::<0x20>(first, second);
        transmute(_mm256_add_pd(lows, _mm256_permute2f128_pd::<0x31>(first, second)))
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "these are single instructions, under the trait's terms")]
impl Summed for __m512 {
    #[inline(always)]
    unsafe fn sums(vectors: [Self; 4]) -> [f32; 4] {
        let mut halved = [_mm256_setzero_ps(); 4];
        for (sum, [low, high]) in
            halved.iter_mut().zip(transmute::<[Self; 4], [[__m256; 2]; 4]>(vectors))
        {
            *sum = _mm256_add_ps(low, high);
        }
        Summed::sums(halved)
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "these are single instructions, under the trait's terms")]
impl Summed for __m512d {
    #[inline(always)]
    unsafe fn sums(vectors: [Self; 4]) -> [f64; 4] {
        let mut halved = [_mm256_setzero_pd(); 4];
        for (sum, [low, high]) in
            halved.iter_mut().zip(transmute::<[Self; 4], [[__m256d; 2]; 4]>(vectors))
        {
            *sum = _mm256_add_pd(low, high);
        }
        Summed::sums(halved)
    }
}

macro_rules! tilers {
    ($($name:ident: $vector:ty, $features:literal, $rows:literal by [$($width:literal)*], $kib:literal KiB;)*) => {$(
        static $name: Tiler = {
            #[target_feature(enable = $features)]
            unsafe fn kernel<const R: usize, const C: usize, const PART: bool>(task: &Task, ahead: Option<Ahead>) {
                // SAFETY: the caller gave a valid task of this tile's size, on a CPU with these instructions.
                unsafe { tile::<$vector, R, C, PART>(task, ahead) }
            }
            #[target_feature(enable = $features)]
            unsafe fn many_dots(task: &Task) {
                // SAFETY: the caller gave a valid task, on a CPU with these instructions.
                unsafe { dots::<$vector>(task) }
            }
            #[target_feature(enable = $features)]
            unsafe fn one_dot(task: &Task) {
                // SAFETY: the caller gave a valid task, on a CPU with these instructions.
                unsafe { dot::<$vector>(task) }
            }
            Tiler {
                size: size_of::<<$vector as Vector>::Lane>(),
                rows: $rows,
                cols: [$($width),*].len() * <$vector>::LANES,
                lanes: <$vector>::LANES,
                block: $kib << 10,
                kernels: [
                    &[$([kernel::<$rows, $width, false>, kernel::<$rows, $width, true>]),*],
                    &[$([kernel::<SHORT, $width, false>, kernel::<SHORT, $width, true>]),*],
                ],
                dots: many_dots,
                dot: one_dot,
            }
        };
    )*};
}

// A tile takes three quarters of the registers, and a block about half of the cache of such CPUs.
tilers! {
    SINGLE_512: __m512, "avx512f", 8 by [1 2 3], 512 KiB;
    DOUBLE_512: __m512d, "avx512f", 8 by [1 2 3], 512 KiB;
    SINGLE_256: __m256, "avx2,fma", 6 by [1 2], 192 KiB;
    DOUBLE_256: __m256d, "avx2,fma", 6 by [1 2], 192 KiB;
}

#[inline]
pub(super) fn tiler(dtype: DType) -> Option<&'static Tiler> {
    let [narrow, wide] = match dtype {
        DType::F32 => [&SINGLE_256, &SINGLE_512],
        DType::F64 => [&DOUBLE_256, &DOUBLE_512],
        _ => return None,
    };
    match Level::current() {
        Level::Avx512 => Some(wide),
        Level::Avx2 => Some(narrow),
        Level::Baseline => None,
    }
}

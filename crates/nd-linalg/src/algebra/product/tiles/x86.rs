//! The tiles for AVX2 and AVX-512. LLVM does not reliably keep a tile of plain loops in registers.

use std::arch::x86_64::*;

use nd_index::DType;
use nd_index::simd::Level;

use super::tile::{Vector, tile};
use super::{Task, Tiler};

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
    __m256: f32, __m256i, _mm256_set1_ps, _mm256_fmadd_ps,
        |n| _mm256_cmpgt_epi32(_mm256_set1_epi32(n as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)),
        |at, mask, x| (_mm256_maskload_ps(at, mask), _mm256_maskstore_ps(at, mask, x));
    __m256d: f64, __m256i, _mm256_set1_pd, _mm256_fmadd_pd,
        |n| _mm256_cmpgt_epi64(_mm256_set1_epi64x(n as i64), _mm256_setr_epi64x(0, 1, 2, 3)),
        |at, mask, x| (_mm256_maskload_pd(at, mask), _mm256_maskstore_pd(at, mask, x));
}

macro_rules! tilers {
    ($($name:ident: $vector:ty, $features:literal, $rows:literal by [$($width:literal)*], $kib:literal KiB;)*) => {$(
        static $name: Tiler = {
            #[target_feature(enable = $features)]
            unsafe fn kernel<const C: usize, const PART: bool>(task: &Task) {
                // SAFETY: the caller gave a valid task of this tile's size, on a CPU with these instructions.
                unsafe { tile::<$vector, $rows, C, PART>(task) }
            }
            Tiler {
                size: size_of::<<$vector as Vector>::Lane>(),
                rows: $rows,
                cols: [$($width),*].len() * <$vector>::LANES,
                lanes: <$vector>::LANES,
                block: $kib << 10,
                kernels: &[$([kernel::<$width, false>, kernel::<$width, true>]),*],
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

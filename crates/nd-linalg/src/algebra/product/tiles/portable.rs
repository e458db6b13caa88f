//! The tiles for any CPU, in arrays of 16 bytes that LLVM keeps in NEON or SSE2 registers.

use nd_index::DType;

use super::dots::{Summed, dot, dots};
use super::tile::{Ahead, Vector, tile};
use super::{Kernels, SHORT, Task, Tiler};

macro_rules! tilers {
    ($($name:ident: [$lane:ty; $lanes:literal];)*) => {$(
        impl Vector for [$lane; $lanes] {
            type Lane = $lane;
            type Mask = usize;

            #[inline(always)]
            unsafe fn mask(lanes: usize) -> usize {
                lanes
            }

            #[inline(always)]
            unsafe fn splat(x: $lane) -> Self {
                [x; $lanes]
            }

            #[inline(always)]
            unsafe fn of(x: f64) -> Self {
                [x as $lane; $lanes]
            }

            #[inline(always)]
            unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
                // Elsewhere, fusing would be a call to a library.
                std::array::from_fn(|i| match cfg!(target_arch = "aarch64") {
                    true => self[i].mul_add(factor[i], addend[i]),
                    false => self[i] * factor[i] + addend[i],
                })
            }

            #[inline(always)]
            unsafe fn load(from: *const $lane, mask: Option<usize>) -> Self {
                // SAFETY: the caller vouches for the lanes that are chosen, and no other is read.
                std::array::from_fn(|i| if i < mask.unwrap_or($lanes) { unsafe { *from.add(i) } } else { 0.0 })
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut $lane, mask: Option<usize>) {
                // SAFETY: the caller vouches for the lanes that are chosen, of which there are no more than here.
                unsafe { to.copy_from_nonoverlapping(self.as_ptr(), mask.unwrap_or($lanes)) }
            }
        }

        impl Summed for [$lane; $lanes] {
            #[inline(always)]
            unsafe fn sums(vectors: [Self; 4]) -> [$lane; 4] {
                vectors.map(|lanes| lanes.into_iter().sum())
            }
        }

        static $name: Tiler = {
            unsafe fn kernel<const R: usize, const C: usize, const PART: bool>(task: &Task, ahead: Option<Ahead>) {
                // SAFETY: the caller gave a valid task of this tile's size, and any CPU has arrays.
                unsafe { tile::<[$lane; $lanes], R, C, PART>(task, ahead) }
            }
            const fn kernels<const R: usize>() -> Kernels {
                &[[kernel::<R, 1, false>, kernel::<R, 1, true>], [kernel::<R, 2, false>, kernel::<R, 2, true>]]
            }
            Tiler {
                size: size_of::<$lane>(),
                rows: ROWS,
                cols: 2 * $lanes,
                lanes: $lanes,
                block: 192 << 10,
                kernels: [kernels::<ROWS>(), kernels::<SHORT>()],
                dots: dots::<[$lane; $lanes]>,
                dot: dot::<[$lane; $lanes]>,
            }
        };
    )*};
}

/// A tile takes half of the registers, of which Arm has 32.
const ROWS: usize = if cfg!(target_arch = "aarch64") { 8 } else { 4 };

tilers! {
    SINGLE: [f32; 4];
    DOUBLE: [f64; 2];
}

pub(super) fn tiler(dtype: DType) -> Option<&'static Tiler> {
    match dtype {
        DType::F32 => Some(&SINGLE),
        DType::F64 => Some(&DOUBLE),
        _ => None,
    }
}

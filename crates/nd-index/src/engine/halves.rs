//! Converting `f16` by the CPU's own instructions, which LLVM does not choose by itself.

use nd_buffer::{Element, f16};

use super::Run;

/// What can be done to two runs of `f16` without converting each element in software.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    /// The second less the first.
    SubFrom,
    /// The second over the first.
    DivInto,
}

impl Arithmetic {
    /// Returns the same, for operands that have changed places.
    pub(crate) fn flipped(self) -> Self {
        match self {
            Self::Add | Self::Mul => self,
            Self::Sub => Self::SubFrom,
            Self::SubFrom => Self::Sub,
            Self::Div => Self::DivInto,
            Self::DivInto => Self::Div,
        }
    }

    /// Writes `len` results at `to`.
    ///
    /// # Safety
    /// Each must be valid for `len` elements. `to` must be `left`, or lie apart from both.
    pub unsafe fn apply(self, [to, left, right]: [*mut f16; 3], len: usize) {
        // SAFETY: each is valid for `len` elements, and `to` is one of the others or apart from both.
        unsafe {
            match self {
                Self::Add => combine([to, left, right], len, |a, b| a + b),
                Self::Mul => combine([to, left, right], len, |a, b| a * b),
                Self::Sub => combine([to, left, right], len, |a, b| a - b),
                Self::Div => combine([to, left, right], len, |a, b| a / b),
                Self::SubFrom => Self::Sub.apply([to, right, left], len),
                Self::DivInto => Self::Div.apply([to, right, left], len),
            }
        }
    }
}

/// # Safety
/// Each must be valid for `len` elements. `to` must be one of the others, or lie apart from both.
unsafe fn combine(
    ptrs @ [to, left, right]: [*mut f16; 3],
    len: usize,
    f: impl Fn(f32, f32) -> f32,
) {
    // SAFETY: each position is below `len`, and is read before it is written.
    unsafe {
        for i in vectors::combine(ptrs, len, &f)..len {
            to.add(i).write(f(left.add(i).read().cast(), right.add(i).read().cast()).cast());
        }
    }
}

/// Writes the run at the second pointer, rounded, at the first.
///
/// # Safety
/// They must be valid for `run.len` elements of `f16` and `S`.
pub unsafe fn narrow<S: Element>(run: &Run) {
    let (to, from) = (run.ptrs[0].cast::<f16>(), run.ptrs[1].cast::<S>());
    // SAFETY: each position is below `run.len`, for which both runs are valid.
    unsafe {
        for i in vectors::narrow(to, from, run.len)..run.len {
            to.add(i).write(from.add(i).read().cast());
        }
    }
}

/// Writes the run at the second pointer, widened, at the first.
///
/// # Safety
/// They must be valid for `run.len` elements of `f32` and `f16`.
pub unsafe fn widen(run: &Run) {
    let (to, from) = (run.ptrs[0].cast::<f32>(), run.ptrs[1].cast::<f16>());
    // SAFETY: each position is below `run.len`, for which both runs are valid.
    unsafe {
        for i in vectors::widen(to, from, run.len)..run.len {
            to.add(i).write(from.add(i).read().cast());
        }
    }
}

/// Each does the elements that fill whole vectors, if the CPU can, and returns how many that was.
/// Each needs what its namesake above needs.
#[cfg(all(feature = "std", target_arch = "x86_64", target_feature = "sse2"))]
mod vectors {
    use core::arch::x86_64::*;
    use core::mem::transmute;

    use nd_buffer::{Element, before_halving, f16};

    use crate::simd::Level;

    /// Writes `vector` of every eighth position, rounded.
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn fill(to: *mut f16, len: usize, vector: impl Fn(usize) -> __m256) -> usize {
        for i in 0..len / 8 {
            let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(8 * i));
            // SAFETY: these eight elements are within the run.
            unsafe { _mm_storeu_si128(to.add(8 * i).cast(), halves) };
        }
        len - len % 8
    }

    pub(super) unsafe fn narrow<S: Element>(to: *mut f16, from: *const S, len: usize) -> usize {
        #[target_feature(enable = "avx2,f16c")]
        unsafe fn convert<S: Element>(to: *mut f16, from: *const S, len: usize) -> usize {
            // SAFETY: `fill` asks only for elements of the run, and a vector is eight floats.
            unsafe {
                fill(to, len, |i| {
                    let singles = core::array::from_fn(|j| before_halving(*from.add(i + j)));
                    transmute::<[f32; 8], __m256>(singles)
                })
            }
        }
        // SAFETY: the caller's runs hold `len` elements, and these levels have AVX2 and F16C.
        if Level::current() >= Level::Avx2 { unsafe { convert(to, from, len) } } else { 0 }
    }

    pub(super) unsafe fn widen(to: *mut f32, from: *const f16, len: usize) -> usize {
        #[target_feature(enable = "f16c")]
        unsafe fn convert(to: *mut f32, from: *const f16, len: usize) -> usize {
            for i in 0..len / 8 {
                // SAFETY: these eight elements are within the runs.
                unsafe {
                    let halves = _mm_loadu_si128(from.add(8 * i).cast());
                    _mm256_storeu_ps(to.add(8 * i), _mm256_cvtph_ps(halves));
                }
            }
            len - len % 8
        }
        // SAFETY: the caller's runs hold `len` elements, and these levels have AVX2 and F16C.
        if Level::current() >= Level::Avx2 { unsafe { convert(to, from, len) } } else { 0 }
    }

    pub(super) unsafe fn combine(
        ptrs: [*mut f16; 3],
        len: usize,
        f: impl Fn(f32, f32) -> f32,
    ) -> usize {
        #[target_feature(enable = "avx2,f16c")]
        unsafe fn convert(
            [to, left, right]: [*mut f16; 3],
            len: usize,
            f: impl Fn(f32, f32) -> f32,
        ) -> usize {
            // SAFETY: `fill` asks only for elements of the runs, and a vector is eight floats.
            unsafe {
                let widen = |from: *mut f16| {
                    transmute::<__m256, [f32; 8]>(_mm256_cvtph_ps(_mm_loadu_si128(from.cast())))
                };
                fill(to, len, |i| {
                    let (a, b) = (widen(left.add(i)), widen(right.add(i)));
                    transmute::<[f32; 8], __m256>(core::array::from_fn(|j| f(a[j], b[j])))
                })
            }
        }
        // SAFETY: the caller's runs hold `len` elements, and these levels have AVX2 and F16C.
        if Level::current() >= Level::Avx2 { unsafe { convert(ptrs, len, f) } } else { 0 }
    }
}

#[cfg(not(all(feature = "std", target_arch = "x86_64", target_feature = "sse2")))]
mod vectors {
    use nd_buffer::f16;

    pub(super) unsafe fn narrow<S>(_: *mut f16, _: *const S, _: usize) -> usize {
        0
    }

    pub(super) unsafe fn widen(_: *mut f32, _: *const f16, _: usize) -> usize {
        0
    }

    pub(super) unsafe fn combine(_: [*mut f16; 3], _: usize, _: impl Fn(f32, f32) -> f32) -> usize {
        0
    }
}

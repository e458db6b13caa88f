//! Rounding `f32` to `f16` by the CPU's own instruction, which LLVM does not choose by itself.

use nd_buffer::{Element, f16};

use super::Run;
use super::simd::vectorized;

/// Writes the run at the second pointer, rounded, at the first.
///
/// # Safety
/// They must be valid for `run.len` elements of `f16` and `f32`.
pub(crate) unsafe fn narrow(run: &Run) {
    let (to, from) = (run.ptrs[0].cast::<f16>(), run.ptrs[1].cast::<f32>());
    // SAFETY: the caller's promise.
    let done = unsafe { narrow_vectors(to, from, run.len) };
    if done < run.len {
        // SAFETY: the caller's promise.
        vectorized(|| unsafe {
            (done..run.len).for_each(|i| to.add(i).write(from.add(i).read().cast()))
        });
    }
}

/// Converts the elements that fill whole vectors, if the CPU can, and returns how many that was.
///
/// # Safety
/// As for [`narrow`].
#[allow(unused_variables, reason = "only x86-64 has a use for them")]
unsafe fn narrow_vectors(to: *mut f16, from: *const f32, len: usize) -> usize {
    #[cfg(all(feature = "std", target_arch = "x86_64", target_feature = "sse2"))]
    if super::simd::Level::current() >= super::simd::Level::Avx2 {
        use core::arch::x86_64::{
            _MM_FROUND_TO_NEAREST_INT, _mm_storeu_si128, _mm256_cvtps_ph, _mm256_loadu_ps,
        };

        #[target_feature(enable = "f16c")]
        unsafe fn convert(to: *mut f16, from: *const f32, vectors: usize) {
            for i in 0..vectors {
                // SAFETY: these eight elements are within both runs.
                unsafe {
                    let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_loadu_ps(
                        from.add(8 * i),
                    ));
                    _mm_storeu_si128(to.add(8 * i).cast(), halves);
                }
            }
        }
        // SAFETY: the caller's promise, and this level has F16C.
        unsafe { convert(to, from, len / 8) };
        return len - len % 8;
    }
    0
}

//! Rounding floats towards zero as `i64`, for which AVX2 has no instruction.

use core::slice;

use nd_buffer::Element;

use super::Run;
use crate::build::chunks::Unwritten;
use crate::simd::{Level, vectorized};

/// A piece of this many elements stays in the first-level cache.
const PIECE: usize = 512;

/// Writes the run at the second pointer, as `i64`, at the first. Pieces go by way of `i32` until one does not fit.
///
/// # Safety
/// They must be valid for `run.len` elements of `i64` and `S`, and lie apart.
pub unsafe fn truncate<S: Element>(run: &Run) {
    // SAFETY: the caller gave these two runs.
    let (slots, floats) = unsafe {
        (
            slice::from_raw_parts_mut(run.ptrs[0].cast(), run.len),
            slice::from_raw_parts(run.ptrs[1].cast::<S>(), run.len),
        )
    };
    let mut is_direct = Level::current() != Level::Avx2;
    Unwritten::<i64>::complete(slots, |out| {
        vectorized(|| {
            for piece in floats.chunks(PIECE) {
                if is_direct {
                    out.write(piece, S::cast);
                    continue;
                }
                let mut strays = 0;
                let wholes = out.write(piece, |x| {
                    let whole = x.cast::<i32>();
                    strays |= i32::from(whole == i32::MIN) | i32::from(whole == i32::MAX);
                    whole.into()
                });
                is_direct = strays != 0;
                if is_direct {
                    wholes.iter_mut().zip(piece).for_each(|(whole, x)| *whole = x.cast());
                }
            }
        })
    });
}

//! Asking for memory before a kernel needs it.
//!
//! The hardware's own prefetcher cannot follow tiles, or short rows that lie apart. On long runs it
//! needs help only where a cheap kernel fills a new array, and not on AMD's cores: elsewhere, asking
//! costs more than it gains.

use nd_shape::plan::{MAX_OPERANDS, Plan, Style};

use super::{Access, Kernel, Run, Stream};
use crate::simd::prefetch;

/// Operands with fewer bytes than this, together, may well be in a core's own cache.
pub const UNCACHED: usize = 4 << 20;
/// How many bytes ahead of the kernel to ask.
pub(super) const DISTANCE: usize = 4 << 10;
/// Rows that overlap, or have at most this many bytes between them, are fetched as one long run is.
const GAP: usize = 128;
/// How many bytes of the widest operand the kernel gets between requests.
const PIECE: usize = 1 << 10;

/// Only AMD's cores have SSE4a.
#[inline]
fn is_amd() -> bool {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    return std::is_x86_feature_detected!("sse4a");
    #[cfg(not(all(feature = "std", target_arch = "x86_64")))]
    false
}

/// Tells whether a fold gains by asking. On AMD's cores it loses up to a third while the values are in any cache.
#[inline]
pub(super) fn helps_folds() -> bool {
    !is_amd()
}

/// Feeds a kernel in pieces, and asks for what it will need some pieces later.
pub(super) struct Lookahead {
    /// Each stream's element size, and the bytes from a piece to what is asked for, or 0.
    streams: [(usize, isize); MAX_OPERANDS],
    count: usize,
    piece: usize,
}

impl Lookahead {
    /// Returns it, if a traversal of `len` indices gains by it.
    pub(super) fn new(
        plan: &Plan,
        streams: &[Stream<'_>],
        len: usize,
        cost: usize,
    ) -> Option<Self> {
        let sizes = streams.iter().map(|stream| stream.element.size());
        if len.saturating_mul(sizes.clone().fold(0, usize::saturating_add)) < UNCACHED {
            return None;
        }
        let helps_long_runs =
            cost == 1 && !is_amd() && streams.iter().any(|stream| stream.access == Access::Write);
        let ((rows, cols), mut all) = (plan.block_shape(), [(0, 0); MAX_OPERANDS]);
        for (i, size) in sizes.clone().enumerate().filter(|&(_, size)| size > 0) {
            let (row_stride, row_bytes) = (plan.row_strides()[i], cols * size);
            let ahead = match plan.style() {
                _ if plan.col_strides()[i] != 1 => 0,
                Style::Tiled => row_bytes as isize,
                _ if rows == 1 || (1..=(cols + GAP / size) as isize).contains(&row_stride) => {
                    if helps_long_runs {
                        DISTANCE as isize
                    } else {
                        0
                    }
                }
                Style::ShortRows => 0,
                _ => row_stride.wrapping_mul((size * DISTANCE.div_ceil(row_bytes)) as isize),
            };
            all[i] = (size, ahead);
        }
        let piece = PIECE.div_ceil(sizes.max()?);
        all.iter().any(|&(_, ahead)| ahead != 0).then_some(Self {
            streams: all,
            count: streams.len(),
            piece,
        })
    }

    /// Calls `kernel` on all of `run`.
    #[inline]
    pub(super) fn feed(&self, mut run: Run, kernel: Kernel<'_>) {
        let (streams, mut left) = (&self.streams[..self.count], run.len);
        while left > 0 {
            run.len = if left < 2 * self.piece { left } else { self.piece };
            for (ptr, &(size, ahead)) in run.ptrs.iter().zip(streams) {
                prefetch(ptr.wrapping_offset(ahead), if ahead == 0 { 0 } else { run.len * size });
            }
            kernel(&run);
            for (ptr, (size, _)) in run.ptrs.iter_mut().zip(streams) {
                *ptr = ptr.wrapping_add(run.len * size);
            }
            (run.position, left) = (run.position + run.len, left - run.len);
        }
    }
}

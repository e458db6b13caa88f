//! Dividing a product among threads. Each takes one part, since a part packs an operand anew.

use nd_index::threads::{split_mut, thread_count};

/// The fewest multiplications that repay a thread.
const SHARE: usize = 1 << 18;
/// Parts start at multiples of this, so that they hold whole vectors.
pub(crate) const ALIGN: usize = 16;

/// Returns how many threads a product of these lengths keeps busy.
pub(super) fn threads(lengths: [usize; 3]) -> usize {
    match lengths.into_iter().fold(1, usize::saturating_mul) / SHARE {
        0 | 1 => 1,
        most => thread_count().min(most),
    }
}

/// Returns how much of `len` each thread takes, in a product of these lengths.
pub(crate) fn share(len: usize, lengths: [usize; 3]) -> usize {
    match threads(lengths) {
        1 => len,
        threads => len.div_ceil(threads).next_multiple_of(ALIGN),
    }
}

/// Calls `f` on each part of a product of these lengths, each with a thread of its own.
pub(crate) fn run<P: Send>(parts: &mut [P], lengths: [usize; 3], f: impl Fn(&mut P) + Sync) {
    // Two multiplications take about as long as an addition that loads and stores.
    let work = lengths.into_iter().fold(1, usize::saturating_mul) / 2;
    split_mut(parts, 1, work, |_, parts| parts.iter_mut().for_each(&f));
}

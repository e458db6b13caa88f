//! Dividing a product among threads. Each takes one part, since a part packs an operand anew.

use nd_index::threads::{split_mut, thread_count};

/// The fewest multiplications that repay a thread.
const SHARE: usize = 1 << 18;
/// Parts start at multiples of this, so that they hold whole vectors.
pub(crate) const ALIGN: usize = 16;
/// Reading an element of an operand costs about as much as this many multiplications.
const READ: usize = 24;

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

/// Returns the rows and the columns of the result that each thread takes, as multiples of `units`. The fewer a part has of
/// either, the less use it makes of each element that it reads.
pub(super) fn grid(lengths: [usize; 3], units: [usize; 2]) -> [usize; 2] {
    let [m, _, n] = lengths;
    let threads = threads(lengths);
    if threads == 1 {
        return [m, n];
    }
    let part = |down: usize| {
        let rows = m.div_ceil(down).next_multiple_of(units[0]);
        let cols = n.div_ceil(threads / down).next_multiple_of(units[1]);
        [rows.min(m), cols.min(n)]
    };
    let cost = |[rows, cols]: &[usize; 2]| (rows + READ).saturating_mul(cols + READ);
    (1..=threads).map(part).min_by_key(cost).expect("there is a thread")
}

/// Calls `f` on each part of a product of these lengths, each with a thread of its own.
pub(crate) fn run<P: Send>(parts: &mut [P], lengths: [usize; 3], f: impl Fn(&mut P) + Sync) {
    // Two multiplications take about as long as an addition that loads and stores.
    let work = lengths.into_iter().fold(1, usize::saturating_mul) / 2;
    split_mut(parts, 1, work, |_, parts| parts.iter_mut().for_each(&f));
}

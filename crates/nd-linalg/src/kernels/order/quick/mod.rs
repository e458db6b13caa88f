//! Quicksort of unsigned integers, in place, on vector instructions.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod vectors;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod x86;

use nd_index::threads::{split_mut, thread_count, unless_few};

use super::keys::Word;

/// How many words a pivot is the median of.
const SAMPLES: usize = 16;
/// A part with fewer words than this is left to one thread.
const SHARED: usize = 1 << 13;
/// From this many words on, threads share one partition.
const IN_PIECES: usize = 4 * SHARED;
/// About what a partition costs for each word, in additions.
const PASS: usize = 4;

/// The two steps that need vector instructions.
#[derive(Clone, Copy)]
pub(super) struct Kernels<W> {
    short: usize,
    /// Sorts at most `short` bytes.
    sort_short: fn(&mut [W]),
    /// Moves the words that are at most a bound to the front, and counts them. There must be more
    /// than `short` bytes.
    partition: fn(&mut [W], W) -> usize,
}

impl<W: Word> Kernels<W> {
    /// Returns the kernels, if there are any for this width and CPU.
    pub(super) fn new() -> Option<Self> {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        return x86::kernels();
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
        None
    }

    pub(super) fn sort(self, words: &mut [W]) {
        let (len, depth) = (words.len(), 2 * words.len().max(1).ilog2());
        if len < SHARED || thread_count() == 1 {
            return self.sort_within(words, depth);
        }
        // Each round halves the long parts, until all are short enough to keep the threads even.
        let longest = SHARED.max(len / (4 * thread_count()));
        let work = len.saturating_mul(PASS);
        let mut parts = vec![[words, &mut []]];
        for _ in 0..depth / 2 {
            let long = parts.iter().filter(|[words, _]| words.len() >= longest).count();
            if long == 0 {
                break;
            }
            let are_few =
                parts.len().saturating_pow(2) < thread_count() && len / parts.len() >= IN_PIECES;
            let work = unless_few(are_few, long * longest * PASS);
            split_mut(&mut parts, 1, work, |_, parts| {
                for part in parts.iter_mut().filter(|[words, _]| words.len() >= longest) {
                    *part = self.divide(std::mem::take(&mut part[0]));
                }
            });
            let halves = parts.into_iter().flatten().filter(|words| !words.is_empty());
            parts = halves.map(|words| [words, &mut []]).collect();
        }
        split_mut(&mut parts, 1, work.saturating_mul(8), |_, parts| {
            parts.iter_mut().for_each(|[words, _]| self.sort_within(words, depth));
        });
    }

    /// Beyond `depth` partitions, the pivots are taken to be bad, which keeps the time to n log n.
    fn sort_within(self, words: &mut [W], depth: u32) {
        if size_of_val(words) <= self.short {
            (self.sort_short)(words);
        } else if depth == 0 {
            words.sort_unstable();
        } else {
            self.divide(words).into_iter().for_each(|part| self.sort_within(part, depth - 1));
        }
    }

    /// Puts a word in its sorted place at each of `places`, which ascend. `words` starts at place `first`.
    /// Where the others end depends on the number of threads.
    pub(super) fn select(self, words: &mut [W], first: usize, places: &[usize]) {
        self.select_within(words, first, places, 2 * words.len().max(1).ilog2());
    }

    fn select_within(self, words: &mut [W], first: usize, places: &[usize], depth: u32) {
        if places.is_empty() {
        } else if size_of_val(words) <= self.short || depth == 0 {
            self.sort_within(words, 0);
        } else {
            let [low, high] = self.divide(words);
            let middle = first + low.len();
            let (early, late) = places.split_at(places.partition_point(|&place| place < middle));
            self.select_within(low, first, early, depth - 1);
            self.select_within(high, middle, late, depth - 1);
        }
    }

    /// Returns the two parts that are still to be sorted. Each is shorter than `words`.
    fn divide(self, words: &mut [W]) -> [&mut [W]; 2] {
        let step = words.len() / SAMPLES;
        // The squares keep a period in the words from falling in with the samples.
        let mut samples: [W; SAMPLES] =
            std::array::from_fn(|i| words[i * step + i * i % SAMPLES * step / SAMPLES]);
        (self.sort_short)(&mut samples);
        let pivot = samples[SAMPLES / 2 - 1];
        let low = self.partition(words, pivot);
        if low < words.len() {
            return words.split_at_mut(low).into();
        }
        // The pivot is the greatest, so its copies are finished once they are last.
        let below = pivot.bits().checked_sub(1);
        let low = below.map_or(0, |bound| self.partition(words, W::of(bound)));
        [&mut words[..low], &mut []]
    }

    /// Moves the words that are at most `bound` to the front, and counts them.
    #[inline]
    fn partition(self, words: &mut [W], bound: W) -> usize {
        if words.len() < IN_PIECES || thread_count() == 1 {
            return (self.partition)(words, bound);
        }
        self.partition_in_pieces(words, bound)
    }

    /// Has each thread partition a piece, and then exchanges the words that are on the wrong side of the whole.
    #[inline(never)]
    fn partition_in_pieces(self, words: &mut [W], bound: W) -> usize {
        let len = words.len();
        // The last piece lacks fewer words than there are pieces, so it is still long enough for the kernel.
        let each = len.div_ceil(thread_count().min(len / SHARED).min(SHARED / 2));
        let mut pieces = Vec::from_iter(words.chunks_mut(each).map(|piece| (piece, 0)));
        split_mut(&mut pieces, 1, len.saturating_mul(PASS), |_, pieces| {
            pieces.iter_mut().for_each(|(piece, low)| *low = (self.partition)(piece, bound));
        });
        let total: usize = pieces.iter().map(|(_, low)| low).sum();
        let mut early_highs = Vec::new();
        let mut late_lows = Vec::new();
        for ((piece, low), start) in pieces.into_iter().zip((0..).step_by(each)) {
            let border = total.saturating_sub(start).min(piece.len());
            let misplaced = if low < border { &mut early_highs } else { &mut late_lows };
            misplaced.extend((low != border).then(|| &mut piece[low.min(border)..low.max(border)]));
        }
        exchange(early_highs, late_lows);
        total
    }
}

/// Swaps the words of two lists of runs. The lists hold as many words, and no run is empty.
fn exchange<W: Word>(mut these: Vec<&mut [W]>, mut those: Vec<&mut [W]>) {
    let mut pairs = Vec::new();
    while let (Some(this), Some(that)) = (these.pop(), those.pop()) {
        let len = this.len().min(that.len()).min(SHARED);
        let (this, rest_of_this) = this.split_at_mut(len);
        let (that, rest_of_that) = that.split_at_mut(len);
        these.extend(Some(rest_of_this).filter(|rest| !rest.is_empty()));
        those.extend(Some(rest_of_that).filter(|rest| !rest.is_empty()));
        pairs.push((this, that));
    }
    let work = pairs.len() * SHARED * PASS;
    split_mut(&mut pairs, 1, work, |_, pairs| {
        pairs.iter_mut().for_each(|(this, that)| this.swap_with_slice(that));
    });
}

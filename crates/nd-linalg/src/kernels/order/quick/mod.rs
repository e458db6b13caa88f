//! Quicksort of unsigned integers, in place, on vector instructions.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod vectors;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod x86;

use nd_index::threads::{split_mut, thread_count};

use super::keys::Word;

/// How many words a pivot is the median of.
const SAMPLES: usize = 16;
/// A part with fewer words than this is left to one thread.
const SHARED: usize = 1 << 13;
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
        // Each round halves the parts, until there are enough to keep the threads even.
        let (mut parts, work) = (vec![[words, &mut []]], len.saturating_mul(PASS));
        for _ in 0..(4 * thread_count()).ilog2() {
            split_mut(&mut parts, 1, work, |_, parts| {
                for part in parts.iter_mut().filter(|[words, _]| words.len() >= SHARED) {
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
        let low = (self.partition)(words, pivot);
        if low < words.len() {
            return words.split_at_mut(low).into();
        }
        // The pivot is the greatest, so its copies are finished once they are last.
        let below = pivot.bits().checked_sub(1);
        let low = below.map_or(0, |bound| (self.partition)(words, W::of(bound)));
        [&mut words[..low], &mut []]
    }
}

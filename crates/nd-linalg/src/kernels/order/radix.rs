//! Sorting unsigned integers by their digits.

use nd_index::scratch;
use nd_index::simd::vectorized;
use nd_index::threads::split_mut;

use super::keys::{Word, bounds};

/// The most bits in a digit.
const DIGIT: u32 = 11;
/// Up to this many words, comparing them is faster than counting.
pub(super) const FEW: usize = 512;
/// This many words can be distributed within a core's cache.
const CHUNK: usize = 1 << 16;
/// About what a pass costs for each word, in additions.
const PASS: usize = 16;

/// Some of the bits of each word, once `base` has been taken from it.
#[derive(Clone, Copy)]
struct Digit<W> {
    base: W,
    shift: u32,
    width: u32,
}

/// Where the words with each value of a digit end.
type Ends = [usize; 1 << DIGIT];

impl<W: Word> Digit<W> {
    /// Returns all of the unsettled bits in which `words` differ.
    fn spanning(words: &[W], settled: u32) -> Self {
        let (least, most) = bounds(words, |word| word);
        let (least, most) = (least.bits() >> settled, most.bits() >> settled);
        Self {
            base: W::of(least << settled),
            shift: settled,
            width: u128::BITS - (most - least).leading_zeros(),
        }
    }

    /// Returns at most `width` of the highest bits.
    fn highest(self, width: u32) -> Self {
        let width = width.min(self.width);
        Self { shift: self.shift + self.width - width, width, ..self }
    }

    /// Copies `from` to `to` in order of this digit, keeping the order of those that share it.
    fn distribute(self, from: &[W], to: &mut [W], ends: &mut Ends) {
        let mask = ((1 << self.width) - 1) % ends.len();
        let value = move |word: W| word.digits(self.base, self.shift) & mask;
        // The vector levels also have the faster shifts.
        vectorized(move || {
            ends[..=mask].fill(0);
            from.iter().for_each(|&word| ends[value(word)] += 1);
            ends[..=mask]
                .iter_mut()
                .fold(0, |start, count| start + std::mem::replace(count, start));
            for &word in from {
                let end = &mut ends[value(word)];
                let place = *end;
                *end = place + 1;
                to[place] = word;
            }
        });
    }
}

fn bucket(ends: &Ends, value: usize) -> std::ops::Range<usize> {
    value.checked_sub(1).map_or(0, |before| ends[before])..ends[value]
}

/// Sorts `words`. Those that agree but for their `settled` lowest bits must be in order already.
pub(super) fn sort<W: Word>(words: &mut [W], spare: &mut Vec<W>, settled: u32) {
    if words.len() <= FEW {
        return words.sort_unstable();
    }
    let (span, width) = (Digit::spanning(words, settled), words.len().ilog2().min(DIGIT));
    if span.width == 0 {
        return;
    }
    if spare.len() < words.len() {
        let Ok(room) = scratch::filled("sort", words.len(), W::default()) else {
            return words.sort_unstable();
        };
        *spare = room;
    }
    let (copy, mut ends) = (&mut spare[..words.len()], [0; 1 << DIGIT]);
    if words.len() > 2 * CHUNK {
        sort_in_chunks(words, copy, span.highest(DIGIT), settled);
    } else if span.width <= 3 * width {
        let passes = span.width.div_ceil(width);
        let (width, mut from, mut to) = (span.width.div_ceil(passes), words, copy);
        for pass in 0..passes {
            Digit { shift: span.shift + pass * width, width, ..span }
                .distribute(from, to, &mut ends);
            (from, to) = (to, from);
        }
        if passes % 2 == 1 {
            to.copy_from_slice(from);
        }
    } else {
        span.highest(width).distribute(words, copy, &mut ends);
        words.copy_from_slice(copy);
        (0..1 << width).for_each(|value| sort(&mut words[bucket(&ends, value)], spare, settled));
    }
}

/// Distributes each chunk on its own, and then gathers and sorts each bucket on its own, so that
/// both steps stay in cache and can be shared among threads.
fn sort_in_chunks<W: Word>(words: &mut [W], copy: &mut [W], digit: Digit<W>, settled: u32) {
    let work = words.len().saturating_mul(PASS);
    let chunks = copy.chunks_mut(CHUNK).map(|chunk| (chunk, [0; 1 << DIGIT]));
    let Ok(mut chunks) = scratch::collect("sort", chunks) else { return words.sort_unstable() };
    split_mut(&mut chunks, 1, work, |numbers, chunks| {
        for ((to, ends), from) in chunks.iter_mut().zip(words.chunks(CHUNK).skip(numbers.start)) {
            digit.distribute(from, to, ends);
        }
    });
    let parts = |value| chunks.iter().map(move |(chunk, ends)| &chunk[bucket(ends, value)]);
    let (mut rest, mut buckets) = (words, Vec::new());
    for value in 0..1 << digit.width {
        let len = parts(value).map(<[W]>::len).sum();
        buckets.extend(rest.split_off_mut(..len).filter(|_| len > 0).map(|words| (value, words)));
    }
    split_mut(&mut buckets, 1, work, |_, buckets| {
        let mut spare = Vec::new();
        for (value, words) in buckets {
            parts(*value).fold(0, |start, part| {
                words[start..][..part.len()].copy_from_slice(part);
                start + part.len()
            });
            sort(words, &mut spare, settled);
        }
    });
}

//! A partition and a sorting network, for any kind of vector.
//!
//! They use no closures, which would not be compiled with their caller's instructions.

use super::Word;

/// The most vectors that the network sorts.
pub(super) const SHORT: usize = 16;
/// How many vectors the partition reads at a time.
const BLOCK: usize = SHORT / 2;

/// A register of words.
///
/// # Safety
/// Each method needs a CPU that has the register.
pub(super) trait Vector: Copy {
    /// Puts the words that are above `bound` after the others, and counts them.
    unsafe fn divided<W: Word>(self, bound: W) -> (Self, usize);

    /// Returns `words`, which must fit, padded with the greatest, in the form that [`ordered`](Self::ordered) compares.
    unsafe fn load<W: Word, const R: usize>(words: &[W]) -> [Self; R];

    /// Undoes [`load`](Self::load). The vectors must cover `words`.
    unsafe fn store<W: Word, const R: usize>(vectors: [Self; R], words: &mut [W]);

    /// Orders each lane `i` of `self` with lane `i ^ (X / R)` of `other`. The lesser word goes to the earlier lane, or
    /// else to `self`.
    unsafe fn ordered<W: Word, const R: usize, const X: usize>(self, other: Self) -> [Self; 2];

    /// Returns the words of the two by turns.
    unsafe fn interleaved<W: Word>(self, other: Self) -> [Self; 2];
}

const fn lanes<V, W>() -> usize {
    size_of::<V>() / size_of::<W>()
}

/// The words that a partition has yet to write.
struct Gap<W> {
    start: *mut W,
    low: usize,
    high: usize,
    bound: W,
}

impl<W: Word> Gap<W> {
    /// Writes each word to its end of the gap.
    ///
    /// # Safety
    /// The CPU must have `V`. For each vector in turn, there must be room for it at each end, or exactly for it between them.
    #[inline(always)]
    unsafe fn place<V: Vector>(&mut self, vectors: &[V]) {
        for vector in vectors {
            // SAFETY: both stores are within that room.
            let above = unsafe {
                let (divided, above) = vector.divided(self.bound);
                self.start.add(self.low).cast::<V>().write_unaligned(divided);
                self.start.add(self.high - lanes::<V, W>()).cast::<V>().write_unaligned(divided);
                above
            };
            self.low += lanes::<V, W>() - above;
            self.high -= above;
        }
    }
}

/// Writes from both ends of the words towards the middle, as Bramas does. A block is set aside from
/// each end first, and the end with less room is read next, so nothing unread is overwritten.
///
/// # Safety
/// The CPU must have `V`.
#[inline(always)]
pub(super) unsafe fn partition<V: Vector, W: Word>(words: &mut [W], bound: W) -> usize {
    let len = words.len();
    let lanes = lanes::<V, W>();
    let block = BLOCK * lanes;
    assert!(len >= 2 * block);
    let start = words.as_mut_ptr();
    let mut gap = Gap { start, low: 0, high: len, bound };
    // SAFETY: each read is within `0..len`. The room at the two ends comes to at least two blocks, so
    // each has a block once the smaller has been read from. What is set aside fills the last gap.
    unsafe {
        let head = start.cast::<[V; BLOCK]>().read_unaligned();
        let odd = start.add(block).cast::<[V; BLOCK]>().read_unaligned();
        let tail = start.add(len - block).cast::<[V; BLOCK]>().read_unaligned();
        let mut next = block + len % block;
        let mut end = len - block;
        while next < end {
            let at = if next - gap.low <= gap.high - end {
                next += block;
                next - block
            } else {
                end -= block;
                end
            };
            gap.place(&start.add(at).cast::<[V; BLOCK]>().read_unaligned());
        }
        let whole = len % block / lanes;
        for i in 0..len % lanes {
            let word = odd.as_ptr().cast::<W>().add(whole * lanes + i).read();
            start.add(gap.low).write(word);
            start.add(gap.high - 1).write(word);
            gap.low += usize::from(word <= bound);
            gap.high -= usize::from(word > bound);
        }
        gap.place(&odd[..whole]);
        gap.place(&head);
        gap.place(&tail);
    }
    gap.low
}

/// Sorts the words of at most [`SHORT`] vectors.
///
/// # Safety
/// The CPU must have `V`.
#[inline(always)]
pub(super) unsafe fn sort_short<V: Vector, W: Word>(words: &mut [W]) {
    // SAFETY: the caller vouches for the CPU.
    unsafe {
        match words.len().div_ceil(lanes::<V, W>()) {
            _ if words.len() < 2 => {}
            1 => sort_in::<V, W, 1>(words),
            2 => sort_in::<V, W, 2>(words),
            3..=4 => sort_in::<V, W, 4>(words),
            5..=8 => sort_in::<V, W, 8>(words),
            _ => sort_in::<V, W, SHORT>(words),
        }
    }
}

/// Sorts by a bitonic network in `R` vectors, padded with the greatest word. Place `i` is lane `i / R`
/// of vector `i % R`, so that most comparisons are between whole vectors.
///
/// # Safety
/// The CPU must have `V`.
#[inline(always)]
unsafe fn sort_in<V: Vector, W: Word, const R: usize>(words: &mut [W]) {
    assert!(words.len() <= R * lanes::<V, W>());
    // SAFETY: the words fit, and the caller vouches for the CPU.
    unsafe {
        let mut vectors = V::load::<W, R>(words);

        // A run is merged by comparing mirrored places, and then places ever nearer.
        macro_rules! merges {
            ($($run:literal: $($gap:literal)*;)*) => {$(
                if const { $run <= R * lanes::<V, W>() } {
                    exchange::<V, W, R, { $run - 1 }>(&mut vectors);
                    $(exchange::<V, W, R, $gap>(&mut vectors);)*
                }
            )*};
        }
        merges!(2:; 4: 1; 8: 2 1; 16: 4 2 1; 32: 8 4 2 1; 64: 16 8 4 2 1; 128: 32 16 8 4 2 1; 256: 64 32 16 8 4 2 1;);

        // Each perfect shuffle moves one bit of a place from its vector to its lane.
        for _ in 0..R.ilog2() {
            let before = vectors;
            for i in 0..R / 2 {
                [vectors[2 * i], vectors[2 * i + 1]] =
                    before[i].interleaved::<W>(before[i + R / 2]);
            }
        }
        V::store(vectors, words);
    }
}

/// Puts each place `i` and place `i ^ X` in order.
///
/// # Safety
/// The CPU must have `V`.
#[inline(always)]
unsafe fn exchange<V: Vector, W: Word, const R: usize, const X: usize>(vectors: &mut [V; R]) {
    for i in 0..R {
        let j = i ^ (X % R);
        if i <= j {
            // SAFETY: the caller vouches for the CPU.
            let [first, second] = unsafe { vectors[i].ordered::<W, R, X>(vectors[j]) };
            vectors[j] = second;
            vectors[i] = first;
        }
    }
}

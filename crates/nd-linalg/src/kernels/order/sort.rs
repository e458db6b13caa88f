//! Sorting lanes.

use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, Ordered, Result, scratch};

use super::keys::{Word, decode, encode, is_wide, rank};
use super::{quick, radix};
use crate::kernels::groups::{Group, map_lanes};

/// About what sorting costs for each element, in additions.
const COST: usize = 50;

/// A word that can be sorted, by code that is compiled once, here.
trait Sortable: Word {
    /// Sorts `words`. Those that agree but for their `settled` lowest bits must be in order already.
    fn sort(words: &mut [Self], spare: &mut Vec<Self>, settled: u32);
}

macro_rules! sortable {
    ($($word:ty)*) => {$(
        impl Sortable for $word {
            fn sort(words: &mut [Self], spare: &mut Vec<Self>, settled: u32) {
                // Only a sort by digits gains from settled bits.
                match quick::Kernels::new().filter(|_| settled == 0 || words.len() <= radix::FEW) {
                    Some(kernels) => kernels.sort(words),
                    None => radix::sort(words, spare, settled),
                }
            }
        }
    )*};
}

sortable!(u32 u64 u128);

/// The words of a lane, and the room that sorting them needs. It is kept from lane to lane.
#[derive(Default)]
struct Words<W> {
    words: Vec<W>,
    spare: Vec<W>,
}

impl<W: Sortable> Words<W> {
    /// Makes room for a lane of `len`.
    fn resize(&mut self, len: usize) -> Result<()> {
        if self.words.len() != len {
            self.words = scratch::filled("sort", len, W::default())?;
        }
        Ok(())
    }

    /// Makes a word of each element and its position, and sorts them.
    fn sort<T: Ordered>(
        &mut self,
        lane: Group<'_, T>,
        settled: u32,
        word: impl Fn(usize, T) -> W + Sync,
    ) {
        lane.map_into(&mut self.words, word);
        W::sort(&mut self.words, &mut self.spare, settled);
    }

    /// Sorts `lane` into `out`, or else `out` in place.
    fn values<T: Ordered>(&mut self, lane: Option<Group<'_, T>>, out: &mut [T]) {
        if self.resize(out.len()).is_err() {
            return sort_by_comparing::<T, W>(lane, out);
        }
        self.sort(lane.unwrap_or(Group::Slice(out)), 0, |_, x| encode(x));
        Group::Slice(&self.words).map_into(out, |_, word| decode(word));
    }

    /// Writes the positions that sort `lane`. Each is kept in the lower half of a word.
    fn positions<T: Ordered>(&mut self, lane: Group<'_, T>, out: &mut [i64]) -> Result<()> {
        self.resize(out.len())?;
        let word = |i, x| W::of(rank::<T, u128>(x) << (W::BITS / 2) | i as u128);
        self.sort(lane, W::BITS / 2, word);
        Group::Slice(&self.words)
            .map_into(out, |_, word| (word.bits() % (1 << (W::BITS / 2))) as i64);
        Ok(())
    }
}

/// Sorts the values of lanes, with words of whichever width their type needs.
#[derive(Default)]
struct Sorter(Words<u32>, Words<u64>);

impl Sorter {
    fn sort<T: Ordered>(&mut self, lane: Option<Group<'_, T>>, out: &mut [T]) {
        if const { is_wide::<T>() } {
            self.1.values(lane, out);
        } else if const { size_of::<T>() <= 2 } && out.len() >= 2 * patterns::<T>() {
            sort_by_counting(lane, out);
        } else if const { size_of::<T>() == 2 && T::DTYPE.is_float() } {
            // Decoding a key would quieten a signalling NaN.
            sort_by_comparing::<T, u32>(lane, out);
        } else {
            self.0.values(lane, out);
        }
    }
}

/// Sorts with no memory but `out`.
fn sort_by_comparing<T: Ordered, W: Word>(lane: Option<Group<'_, T>>, out: &mut [T]) {
    lane.inspect(|lane| lane.for_each(|i, x| out[i] = x));
    out.sort_unstable_by_key(|&x| encode::<T, W>(x));
}

/// Returns how many patterns of bits an element of one or two bytes can have.
fn patterns<T>() -> usize {
    if size_of::<T>() == 1 { 1 << 8 } else { 1 << 16 }
}

/// Sorts elements of one or two bytes, by counting each pattern of bits.
fn sort_by_counting<T: Ordered>(lane: Option<Group<'_, T>>, out: &mut [T]) {
    let mut counts = vec![(T::ZERO, 0); patterns::<T>()];
    lane.unwrap_or(Group::Slice(out)).for_each(|_, x| {
        let bits =
            T::as_native_bytes(&[x]).iter().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        counts[bits] = (x, counts[bits].1 + 1);
    });
    counts.retain(|&(_, count)| count > 0);
    counts.sort_unstable_by_key(|&(x, _)| encode::<T, u32>(x));
    counts.into_iter().fold(0, |start, (x, count)| {
        out[start..][..count].fill(x);
        start + count
    });
}

pub(super) fn sort_slice<T: Ordered>(elements: &mut [T]) {
    Sorter::default().sort(None, elements);
}

pub(super) fn sort<T: Ordered>(array: &mut ArrayRef<T>, axis: usize) -> Result<()> {
    let (len, is_last, work) =
        (array.shape()[axis], axis + 1 == array.rank(), array.len().saturating_mul(COST));
    match array.as_mut_slice() {
        Some(elements) if is_last && len > 0 => {
            split_mut(elements, len, work, |_, lanes| {
                let mut sorter = Sorter::default();
                lanes.chunks_exact_mut(len).for_each(|lane| sorter.sort(None, lane));
            });
            Ok(())
        }
        _ => array.assign(sorted("sort", array, axis)?),
    }
}

pub(super) fn sorted<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
) -> Result<Array<T>> {
    let lanes = (axis, array.shape()[axis]);
    map_lanes(operation, array, lanes, COST, |sorter: &mut Sorter, lane, out| {
        sorter.sort(Some(lane), out);
        Ok(())
    })
}

pub(super) fn argsort<T: Ordered>(array: &ArrayRef<T>, axis: usize) -> Result<Array<i64>> {
    let len = array.shape()[axis];
    if const { is_wide::<T>() } || u32::try_from(len).is_err() {
        map_lanes("argsort", array, (axis, len), COST, Words::<u128>::positions)
    } else {
        map_lanes("argsort", array, (axis, len), COST, Words::<u64>::positions)
    }
}

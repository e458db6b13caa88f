//! Sorting lanes.

use std::hint::select_unpredictable;

use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{sharers, split_mut, unless_few};
use nd_index::{Array, ArrayRef, Ordered, Result, scratch, with_threads};

use super::keys::{Word, bounds, decode, encode, is_wide, rank};
use super::{quick, radix};
use crate::kernels::groups::{Group, are_few_and_long, map_lanes};

/// About what sorting costs for each element, in additions.
const COST: usize = 50;
/// Up to this many elements, comparing every pair costs less than setting up a sort.
const COUNTED: usize = 6;

/// How much order is wanted.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    Sorted,
    /// Each of these places, which ascend, has its word, with nothing greater before it or less after it.
    Places(&'a [usize]),
    /// Likewise, but nobody will see the order of the rest, so it may depend on the number of threads.
    Values(&'a [usize]),
}

impl Goal<'_> {
    /// Returns what each element adds to the work of sharing out the lanes.
    fn cost<T>(self, array: &ArrayRef<T>, axis: usize) -> usize {
        match self {
            Self::Places(_) => COST,
            Self::Sorted | Self::Values(_) => {
                unless_few(are_few_and_long(array, array.shape()[axis]), COST)
            }
        }
    }
}

/// A word that can be sorted, by code that is compiled once, here.
trait Sortable: Word {
    /// Orders `words`. Those that agree but for their `settled` lowest bits must be in order already.
    fn arrange(words: &mut [Self], goal: Goal<'_>, spare: &mut Vec<Self>, settled: u32);
}

macro_rules! sortable {
    ($($word:ty)*) => {$(
        impl Sortable for $word {
            fn arrange(words: &mut [Self], goal: Goal<'_>, spare: &mut Vec<Self>, settled: u32) {
                match (goal, quick::Kernels::new()) {
                    (Goal::Places(places), Some(kernels)) => with_threads(1, || kernels.select(words, 0, places)),
                    (Goal::Values(places), Some(kernels)) => kernels.select(words, 0, places),
                    (Goal::Places(places) | Goal::Values(places), None) => select_by_comparing(words, 0, places),
                    // Only a sort by digits gains from settled bits.
                    (Goal::Sorted, Some(kernels)) if settled == 0 || words.len() <= radix::FEW => kernels.sort(words),
                    (Goal::Sorted, _) => radix::sort(words, spare, settled),
                }
            }
        }
    )*};
}

sortable!(u32 u64);

/// Reaches [`Goal::Places`] for `words`, which start at place `first`.
fn select_by_comparing<W: Word>(words: &mut [W], first: usize, places: &[usize]) {
    let (early, late) = places.split_at(places.len() / 2);
    if let [middle, late @ ..] = late {
        let (low, _, high) = words.select_nth_unstable(middle - first);
        select_by_comparing(low, first, early);
        select_by_comparing(high, middle + 1, late);
    }
}

/// Puts `positions`, which ascend and have `bits` bits, in the stable order of their `ranks`. A goal of places has one.
///
/// The bits above each position hold as much of its rank as fits. Positions that then tie are ordered again.
fn order_positions(
    positions: &mut [u64],
    ranks: &[u64],
    bits: u32,
    goal: Goal<'_>,
    spare: &mut Vec<u64>,
) {
    /// Up to this many bits, sorting by digits is the faster.
    const NARROW: u32 = 33;
    let (least, most) = bounds(positions, |position| ranks[position as usize]);
    if least >= most {
        return;
    }
    let width = (most - least).ilog2() + 1;
    let lost = (width + bits).saturating_sub(u64::BITS);
    update(positions, |word| word | (ranks[word as usize] - least) >> lost << bits);
    let strip = |words: &mut [u64]| update(words, |word| word & ((1 << bits) - 1));
    if lost == 0 {
        u64::arrange(positions, goal, spare, if width <= NARROW { bits } else { 0 });
        return strip(positions);
    }
    u64::arrange(positions, goal, spare, 0);
    let ties = |a: &u64, b: &u64| (a ^ b) >> bits == 0;
    let untie = |run: &mut [u64], spare: &mut Vec<u64>| {
        strip(run);
        if run.len() > 1 {
            order_positions(run, ranks, bits, Goal::Sorted, spare);
        }
    };
    let Goal::Places(&[place]) = goal else { return for_each_run(positions, ties, spare, untie) };
    // Those that tie with the word at the place are gathered round it.
    let middle = positions[place];
    let mut run = place..place + 1;
    for i in (0..place).rev() {
        if ties(&positions[i], &middle) {
            run.start -= 1;
            positions.swap(i, run.start);
        }
    }
    for i in place + 1..positions.len() {
        if ties(&positions[i], &middle) {
            positions.swap(i, run.end);
            run.end += 1;
        }
    }
    positions[run.clone()].sort_unstable();
    untie(&mut positions[run], spare);
    strip(positions);
}

#[inline]
fn update(words: &mut [u64], f: impl Fn(u64) -> u64 + Sync) {
    let work = 2 * words.len();
    split_mut(words, 1, work, |_, words| words.iter_mut().for_each(|word| *word = f(*word)));
}

/// Calls `f` on each run of sorted `words` that tie, with spare room.
fn for_each_run(
    mut words: &mut [u64],
    ties: impl Fn(&u64, &u64) -> bool + Sync,
    spare: &mut Vec<u64>,
    f: impl Fn(&mut [u64], &mut Vec<u64>) + Sync,
) {
    /// About how many words a thread takes at a time.
    const PIECE: usize = 1 << 13;
    if words.len() <= PIECE {
        return words.chunk_by_mut(ties).for_each(|run| f(run, spare));
    }
    let work = words.len().saturating_mul(16);
    let mut pieces = Vec::new();
    while let Some(&last) = words[..words.len().min(PIECE)].last() {
        let len = words.partition_point(|word| *word <= last || ties(word, &last));
        pieces.extend(words.split_off_mut(..len));
    }
    split_mut(&mut pieces, 1, work, |_, pieces| {
        let mut spare = Vec::new();
        let runs = pieces.iter_mut().flat_map(|piece| piece.chunk_by_mut(&ties));
        runs.for_each(|run| f(run, &mut spare));
    });
}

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

    /// Orders `lane` into `out`, or else `out` in place.
    fn values<T: Ordered>(&mut self, lane: Option<Group<'_, T>>, goal: Goal<'_>, out: &mut [T]) {
        if out.len() <= COUNTED {
            return sort_few::<T, W>(lane, out);
        }
        if self.resize(out.len()).is_err() {
            return sort_by_comparing::<T, W>(lane, out);
        }
        self.load(lane.unwrap_or(Group::Slice(out)));
        W::arrange(&mut self.words, goal, &mut self.spare, 0);
        Group::Slice(&self.words).map_into(out, |_, word| decode(word));
    }

    fn load<T: Ordered>(&mut self, lane: Group<'_, T>) {
        lane.map_into(&mut self.words, |_, x| encode(x));
    }

    /// Takes the `len` elements of `lane`, and returns how many are not NaN.
    fn load_numbers<T: Ordered>(&mut self, lane: Group<'_, T>, len: usize) -> Result<usize> {
        self.resize(len)?;
        self.load(lane);
        if const { !T::DTYPE.is_float() } {
            return Ok(len);
        }
        let greatest = encode::<T, W>(T::HIGHEST);
        Ok(vectorized_to_avx2(|| self.words.iter().filter(|&&word| word <= greatest).count()))
    }
}

/// Orders the values of lanes, with words of whichever width their type needs.
#[derive(Default)]
pub(crate) struct Sorter(Words<u32>, Words<u64>);

impl Sorter {
    fn arrange<T: Ordered>(&mut self, lane: Option<Group<'_, T>>, goal: Goal<'_>, out: &mut [T]) {
        if const { is_wide::<T>() } {
            self.1.values(lane, goal, out);
        } else if const { size_of::<T>() <= 2 } && out.len() >= 2 * patterns::<T>() {
            sort_by_counting(lane, out);
        } else if const { size_of::<T>() == 2 && T::DTYPE.is_float() } {
            // Decoding a key would quieten a signalling NaN.
            sort_by_comparing::<T, u32>(lane, out);
        } else {
            self.0.values(lane, goal, out);
        }
    }

    /// Takes the `len` elements of `lane`, and returns how many are not NaN.
    pub(crate) fn load<T: Ordered>(&mut self, lane: Group<'_, T>, len: usize) -> Result<usize> {
        if const { is_wide::<T>() } {
            self.1.load_numbers(lane, len)
        } else {
            self.0.load_numbers(lane, len)
        }
    }

    /// Finds what was loaded at each of `places`, which ascend, as if it were sorted.
    pub(crate) fn select<T: Ordered>(&mut self, places: &[usize]) -> impl Fn(usize) -> T {
        if const { is_wide::<T>() } {
            u64::arrange(&mut self.1.words, Goal::Values(places), &mut self.1.spare, 0);
        } else {
            u32::arrange(&mut self.0.words, Goal::Values(places), &mut self.0.spare, 0);
        }
        |place| {
            if const { is_wide::<T>() } {
                decode(self.1.words[place])
            } else {
                decode(self.0.words[place])
            }
        }
    }
}

/// Orders the positions of lanes.
#[derive(Default)]
struct Positions {
    words: Words<u64>,
    ranks: Words<u64>,
}

impl Positions {
    fn arrange<T: Ordered>(
        &mut self,
        lane: Group<'_, T>,
        goal: Goal<'_>,
        out: &mut [i64],
    ) -> Result<()> {
        if out.len() <= COUNTED {
            let ranks = &mut [0_u64; COUNTED][..out.len()];
            lane.for_each(|i, x| ranks[i] = rank(x));
            order_by_counting(ranks, out);
            return Ok(());
        }
        self.words.resize(out.len())?;
        let bits = out.len().next_power_of_two().ilog2();
        let Words { words, spare } = &mut self.words;
        if const { !is_wide::<T>() } && bits <= u32::BITS {
            lane.map_into(words, |i, x| rank::<T, u64>(x) << bits | i as u64);
            u64::arrange(words, goal, spare, bits);
        } else {
            self.ranks.resize(out.len())?;
            lane.map_into(&mut self.ranks.words, |_, x| rank(x));
            Group::Slice(&self.ranks.words).map_into(words, |position, _| position as u64);
            order_positions(words, &self.ranks.words, bits, goal, spare);
        }
        write_positions(words, bits, out);
        Ok(())
    }
}

/// Fills `out`, which is not empty, with the first positions in the stable order of a few `ranks`. Each goes after all
/// that precede it.
#[inline]
pub(super) fn order_by_counting<W: Word>(ranks: &[W], out: &mut [i64]) {
    for (position, &rank) in ranks.iter().enumerate() {
        let precedes =
            |&(i, &other): &(usize, &W)| (other < rank) | (other == rank) & (i < position);
        // Whether a place is wanted cannot be predicted, so one that is not is written aside.
        let place = ranks.iter().enumerate().filter(precedes).count();
        let mut aside = 0;
        let is_wanted = place < out.len();
        let last = out.len() - 1;
        *select_unpredictable(is_wanted, &mut out[place.min(last)], &mut aside) = position as i64;
    }
}

fn write_positions(words: &[u64], bits: u32, out: &mut [i64]) {
    Group::Slice(words).map_into(out, |_, word| (word & ((1 << bits) - 1)) as i64);
}

/// Sorts up to [`COUNTED`] elements, by exchanges that take no branch.
#[inline]
fn sort_few<T: Ordered, W: Word>(lane: Option<Group<'_, T>>, out: &mut [T]) {
    let words = &mut [W::default(); COUNTED][..out.len()];
    lane.unwrap_or(Group::Slice(out)).for_each(|end, x| {
        let mut word = encode::<T, W>(x);
        for earlier in &mut words[..end] {
            (*earlier, word) = (word.min(*earlier), word.max(*earlier));
        }
        words[end] = word;
    });
    out.iter_mut().zip(words).for_each(|(out, word)| *out = decode(*word));
}

/// Sorts with no memory but `out`.
#[inline(never)]
fn sort_by_comparing<T: Ordered, W: Word>(lane: Option<Group<'_, T>>, out: &mut [T]) {
    lane.inspect(|lane| lane.for_each(|i, x| out[i] = x));
    out.sort_unstable_by_key(|&x| encode::<T, W>(x));
}

/// Returns how many patterns of bits an element of one or two bytes can have.
fn patterns<T>() -> usize {
    if size_of::<T>() == 1 { 1 << 8 } else { 1 << 16 }
}

/// For each pattern of bits, its element and how often that occurs.
type Counts<T> = Vec<(T, usize)>;

fn count_patterns<T: Ordered>(lane: &Group<'_, T>, counts: &mut [(T, usize)]) {
    lane.for_each(|_, x| {
        let bits =
            T::as_native_bytes(&[x]).iter().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        counts[bits] = (x, counts[bits].1 + 1);
    });
}

/// Has each thread count a part of `elements`, unless they are too few or there is no memory for it.
fn count_in_parts<T: Ordered>(elements: &[T]) -> Option<Counts<T>> {
    /// The fewest elements for each pattern that repay a thread's counts.
    const FULLEST: usize = 16;
    let work = elements.len().saturating_mul(4);
    let threads = sharers(work).min(elements.len() / FULLEST / patterns::<T>());
    if threads < 2 {
        return None;
    }
    let with_zeros =
        |part| Some((part, scratch::filled("sort", patterns::<T>(), (T::ZERO, 0)).ok()?));
    let mut parts = elements
        .chunks(elements.len().div_ceil(threads))
        .map(with_zeros)
        .collect::<Option<Vec<_>>>()?;
    split_mut(&mut parts, 1, work, |_, parts| {
        parts.iter_mut().for_each(|(part, counts)| count_patterns(&Group::Slice(part), counts));
    });
    parts.into_iter().map(|(_, counts)| counts).reduce(|mut totals, counts| {
        for (total, (x, count)) in totals.iter_mut().zip(counts).filter(|(_, own)| own.1 > 0) {
            *total = (x, total.1 + count);
        }
        totals
    })
}

/// Sorts elements of one or two bytes, by counting each pattern of bits.
fn sort_by_counting<T: Ordered>(lane: Option<Group<'_, T>>, out: &mut [T]) {
    let lane = lane.unwrap_or(Group::Slice(out));
    let shared = if let Group::Slice(elements) = lane { count_in_parts(elements) } else { None };
    let mut counts = shared.unwrap_or_else(|| {
        let mut counts = vec![(T::ZERO, 0); patterns::<T>()];
        count_patterns(&lane, &mut counts);
        counts
    });
    counts.retain(|&(_, count)| count > 0);
    counts.sort_unstable_by_key(|&(x, _)| encode::<T, u32>(x));
    counts.into_iter().fold(0, |start, (x, count)| {
        out[start..][..count].fill(x);
        start + count
    });
}

pub(super) fn sort_slice<T: Ordered>(elements: &mut [T]) {
    Sorter::default().arrange(None, Goal::Sorted, elements);
}

pub(super) fn sort<T: Ordered>(array: &mut ArrayRef<T>, axis: usize) -> Result<()> {
    let (len, is_last, work) = (
        array.shape()[axis],
        axis + 1 == array.rank(),
        array.len().saturating_mul(Goal::Sorted.cost(array, axis)),
    );
    match array.as_mut_slice() {
        Some(elements) if is_last && len > 0 => {
            split_mut(elements, len, work, |_, lanes| {
                let mut sorter = Sorter::default();
                lanes
                    .chunks_exact_mut(len)
                    .for_each(|lane| sorter.arrange(None, Goal::Sorted, lane));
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
    arranged(operation, array, Goal::Sorted, axis)
}

/// Returns a copy with each lane in the order of `goal`.
#[inline(never)]
pub(super) fn arranged<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    goal: Goal<'_>,
    axis: usize,
) -> Result<Array<T>> {
    let lanes = (axis, array.shape()[axis]);
    map_lanes(operation, array, lanes, goal.cost(array, axis), |sorter: &mut Sorter, lane, out| {
        sorter.arrange(Some(lane), goal, out);
        Ok(())
    })
}

pub(super) fn argsort<T: Ordered>(array: &ArrayRef<T>, axis: usize) -> Result<Array<i64>> {
    arrangement("argsort", array, Goal::Sorted, axis)
}

/// Returns the positions that put each lane in the order of `goal`.
#[inline(never)]
pub(super) fn arrangement<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    goal: Goal<'_>,
    axis: usize,
) -> Result<Array<i64>> {
    let lanes = (axis, array.shape()[axis]);
    map_lanes(
        operation,
        array,
        lanes,
        goal.cost(array, axis),
        |positions: &mut Positions, lane, out| positions.arrange(lane, goal, out),
    )
}

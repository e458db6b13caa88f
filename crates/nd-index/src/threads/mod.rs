//! Sharing work among threads, where that repays it.

#[cfg(feature = "rayon")]
mod crew;
mod limit;
#[cfg(feature = "rayon")]
mod pace;
#[cfg(feature = "rayon")]
mod rehearsal;
#[cfg(feature = "rayon")]
mod team;

use core::ops::Range;
use core::slice;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
#[cfg(feature = "std")]
use std::sync::OnceLock;

#[cfg(feature = "std")]
use nd_shape::Result;

pub use self::limit::{thread_count, with_threads};
#[cfg(feature = "rayon")]
pub use self::rehearsal::rehearse;

/// The least work that repays sharing it with a thread that is awake. The unit is one `f32` addition in a vector
/// loop, with its loads and its store.
const PARALLEL_WORK: usize = 3 << 14;

/// Returns the work of `cost` additions on each of `len` elements of `size` bytes. A vector holds fewer wide ones.
#[inline(always)]
pub fn work(len: usize, cost: usize, size: usize) -> usize {
    len.saturating_mul(cost.saturating_mul(size.clamp(2, 16))) / 4
}

/// Returns the work of filling `data`. That loads nothing, and so costs half of what adding would.
#[inline(always)]
pub fn fill_work<T>(data: &[T]) -> usize {
    size_of_val(data) / 8
}

/// Where sharing has each thread read scattered pieces, fewer threads than this lose more than they gain.
pub const FEWEST_SHARERS: usize = 4;

/// Tells whether this much work is worth sharing.
#[inline(always)]
pub fn repay(work: usize) -> bool {
    cfg!(feature = "rayon") && work >= PARALLEL_WORK
}

/// Returns how many threads this much work is shared among, if it has tasks enough.
#[inline]
pub fn sharers(work: usize) -> usize {
    if repay(work) { thread_count().min(work / (PARALLEL_WORK / 2)) } else { 1 }
}

/// Returns the work to give [`split`] for tasks that could each be shared in turn. While they `are_few` it is none, so
/// that they run one after another, each with all the threads.
#[inline(always)]
pub fn unless_few(are_few: bool, work: usize) -> usize {
    if are_few { 0 } else { work }
}

/// Calls `body` on non-empty ranges that cover `0..count` once. If `work`, the cost of them all, repays it,
/// the calls are shared among threads, and operations inside them use no more.
#[inline]
pub fn split(count: usize, work: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    if count > 1 && repay(work) {
        #[cfg(feature = "rayon")]
        if let threads @ 2.. = sharers(work).min(count) {
            // Tasks are small enough to even out the threads, and large enough to hide their cost.
            let tasks = (work / (PARALLEL_WORK / 4)).min(64 * threads);
            let grain = count.div_ceil(tasks);
            if rehearsal::is_under_way() {
                return rehearsal::run(threads, count, grain, body);
            }
            return team::run(threads, count, grain, work, body);
        }
    }
    if count > 0 {
        body(0..count);
    }
}

/// Like [`split`], over the consecutive chunks of `data`, each `unit` long. `body` gets the numbers
/// of some chunks, and those chunks.
pub fn split_mut<T: Send>(
    data: &mut [T],
    unit: usize,
    work: usize,
    body: impl Fn(Range<usize>, &mut [T]) + Sync,
) {
    let (count, start) =
        (data.len().checked_div(unit).unwrap_or(0), AtomicPtr::new(data.as_mut_ptr()));
    split(count, work, &|chunks| {
        // SAFETY: the ranges are within `0..count` and do not overlap, so neither do these slices.
        let part = unsafe {
            slice::from_raw_parts_mut(
                start.load(Relaxed).add(chunks.start * unit),
                chunks.len() * unit,
            )
        };
        body(chunks, part);
    });
}

/// Like [`split`], for a `body` that can fail.
///
/// # Errors
/// Returns one of the errors that it does.
#[cfg(feature = "std")]
pub fn try_split(
    count: usize,
    work: usize,
    body: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    let failure = OnceLock::new();
    split(count, work, &|range| _ = body(range).map_err(|error| failure.set(error)));
    failure.into_inner().map_or(Ok(()), Err)
}

/// Like [`split_mut`], for a `body` that can fail.
///
/// # Errors
/// Returns one of the errors that it does.
#[cfg(feature = "std")]
pub fn try_split_mut<T: Send>(
    data: &mut [T],
    unit: usize,
    work: usize,
    body: impl Fn(Range<usize>, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    let failure = OnceLock::new();
    split_mut(data, unit, work, |chunks, part| {
        if failure.get().is_none() {
            _ = body(chunks, part).map_err(|error| failure.set(error));
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

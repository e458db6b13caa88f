//! Deciding when to use threads, and how many.

use core::ops::Range;
use core::slice;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

/// The least work that repays sharing it with a thread that is awake. The unit is one `f32` addition in a vector
/// loop, with its loads and its store.
const PARALLEL_WORK: usize = 1 << 16;

/// Tells whether this much work is worth sharing.
#[inline(always)]
pub(crate) fn repay(work: usize) -> bool {
    cfg!(feature = "rayon") && work >= PARALLEL_WORK
}

#[cfg(feature = "rayon")]
thread_local! {
    pub(super) static LIMIT: core::cell::Cell<usize> = const { core::cell::Cell::new(usize::MAX) };
}

/// Calls `f` with `key` set to `value`, and restores it even if `f` panics.
#[cfg(feature = "std")]
pub fn scoped<T: Copy, R>(
    key: &'static std::thread::LocalKey<core::cell::Cell<T>>,
    value: T,
    f: impl FnOnce() -> R,
) -> R {
    struct Restore<T: Copy + 'static>(&'static std::thread::LocalKey<core::cell::Cell<T>>, T);

    impl<T: Copy> Drop for Restore<T> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _restore = Restore(key, key.replace(value));
    f()
}

/// Calls `f`, and keeps each nd4rs operation in it to at most `count` threads.
///
/// `f` runs on the calling thread, which is one of the `count`; 0 counts as 1. The others come from
/// rayon's current pool, so the pool's size is a limit too. Nested limits can only tighten.
///
/// Apart from products and decompositions, the number of threads never changes a bit of a result.
///
/// ```
/// use nd_index::{Array, Zip, with_threads};
///
/// let a = Array::linspace(0.0_f32, 1.0, 1_000_000);
/// let sum = || Zip::new(&a).unwrap().sum(|x| x * x);
/// assert_eq!(with_threads(1, sum), with_threads(2, sum));
/// ```
pub fn with_threads<R>(count: usize, f: impl FnOnce() -> R) -> R {
    #[cfg(feature = "rayon")]
    return scoped(&LIMIT, count.clamp(1, LIMIT.get()), f);
    #[cfg(not(feature = "rayon"))]
    {
        let _ = count;
        f()
    }
}

/// Returns how many threads an operation may use here.
pub fn thread_count() -> usize {
    #[cfg(feature = "rayon")]
    if LIMIT.get() > 1 {
        return LIMIT.get().min(rayon::current_num_threads());
    }
    1
}

/// Calls `body` on non-empty ranges that cover `0..count` once. If `work`, the cost of them all, repays it,
/// the calls are shared among threads, and operations inside them use no more.
#[inline]
pub fn split(count: usize, work: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    if count > 1 && repay(work) {
        #[cfg(feature = "rayon")]
        if let threads @ 2.. = thread_count().min(count).min(work / (PARALLEL_WORK / 2)) {
            // Tasks are small enough to even out the threads, and large enough to hide their cost.
            let tasks = (work / (PARALLEL_WORK / 4)).min(64 * threads);
            return super::team::run(threads, count, count.div_ceil(tasks), work, body);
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

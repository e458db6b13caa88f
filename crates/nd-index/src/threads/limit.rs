//! How many threads an operation may use.

#[cfg(feature = "rayon")]
use crate::scoped::scoped;

#[cfg(feature = "rayon")]
thread_local! {
    pub(super) static LIMIT: core::cell::Cell<usize> = const { core::cell::Cell::new(usize::MAX) };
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

//! When work may touch an array's memory, and with how many threads.
//!
//! Small work runs under the GIL. Large work releases it, and first lists the addresses that it reads and writes as
//! a claim. Work that clashes with earlier claims waits for them, without the GIL. Claims go by address, so they also
//! order two arrays that were each made from one foreign buffer.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use nd4rs::{Tensor, Workspace, with_threads};
use pyo3::prelude::*;

use crate::add_functions;
use crate::array::Array;
use crate::error::{Failure, Result};

/// The least work that releases the GIL, in additions: some tens of microseconds. Beside another busy thread,
/// taking it back costs 5 ms.
const LARGE: usize = 1 << 17;
/// The work of what is always large, such as reading a file.
pub(crate) const UNBOUNDED: usize = usize::MAX;

/// The buffers of large results that have been freed. An expression frees as many as it takes, and the system would
/// zero fresh pages for each.
static SPARE_BUFFERS: LazyLock<Arc<Workspace>> =
    LazyLock::new(|| Arc::new(Workspace::with_cap(64 << 20).for_large_buffers()));

/// It is locked only under the GIL, so never at a fork.
static CLAIMS: Mutex<Vec<Arc<Claim>>> = Mutex::new(Vec::new());
/// How many claims there are, which small work reads in place of taking the lock.
static CLAIM_COUNT: AtomicUsize = AtomicUsize::new(0);
/// Set while a fork is being prepared, when Python may still run other threads. Their work then keeps the GIL.
static IS_FORKING: AtomicBool = AtomicBool::new(false);
/// How many threads all work together may use.
static THREADS: AtomicUsize = AtomicUsize::new(1);

struct Claim {
    reads: Vec<Range<usize>>,
    write: Range<usize>,
    /// Whether it may wait for something outside, such as a pipe.
    is_unbounded: bool,
    done: OnceLock<()>,
}

/// Returns the addresses that the elements span.
fn extent(tensor: &Tensor) -> Range<usize> {
    let Some(offsets) = tensor.layout().offset_range().filter(|_| !tensor.is_recording()) else {
        return 0..0;
    };
    let size = tensor.dtype().size() as isize;
    let address = |offset: isize| tensor.first().addr().wrapping_add_signed(offset * size);
    address(*offsets.start())..address(offsets.end() + 1)
}

fn meet(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

pub(crate) fn may_overlap(a: &Tensor, b: &Tensor) -> bool {
    meet(&extent(a), &extent(b))
}

impl Claim {
    fn touches(&self, addresses: &Range<usize>) -> bool {
        self.reads.iter().chain([&self.write]).any(|own| meet(own, addresses))
    }

    fn clashes(&self, other: &Self) -> bool {
        self.touches(&other.write) || other.touches(&self.write)
    }
}

fn claims(_: Python<'_>) -> MutexGuard<'static, Vec<Arc<Claim>>> {
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `body` with so many threads. A panic becomes an error.
fn contained<R>(threads: usize, body: impl FnOnce() -> Result<R>) -> Result<R> {
    let outcome = catch_unwind(AssertUnwindSafe(|| with_threads(threads, body)));
    outcome.unwrap_or_else(|payload| Err(Failure::of_panic(&*payload)))
}

/// Calls `body` without the GIL. It may touch an array's memory only through this module.
pub(crate) fn detached<R: Send>(
    py: Python<'_>,
    body: impl FnOnce() -> Result<R> + Send,
) -> Result<R> {
    py.detach(|| contained(THREADS.load(Relaxed), body))
}

/// Calls `body` while nothing else of ours writes `reads`, or touches `write`. `body` must not need the GIL.
pub(crate) fn guarded<'a, R: Send>(
    py: Python<'_>,
    reads: impl IntoIterator<Item = &'a Tensor>,
    write: Option<&Tensor>,
    work: usize,
    body: impl FnOnce() -> Result<R> + Send,
) -> Result<R> {
    let is_brief = work < LARGE || IS_FORKING.load(Relaxed);
    if is_brief && CLAIM_COUNT.load(Relaxed) == 0 {
        return contained(THREADS.load(Relaxed), body);
    }
    let reads = reads.into_iter().map(extent).collect();
    let claim = Arc::new(Claim {
        reads,
        write: write.map_or(0..0, extent),
        is_unbounded: work == UNBOUNDED,
        done: OnceLock::new(),
    });
    let mut all = claims(py);
    // Work ends without the lock, so each claim is asked only once whether it has.
    let running = all.iter().filter(|other| other.done.get().is_none()).cloned();
    let (earlier, beside): (Vec<_>, Vec<_>) = running.partition(|other| other.clashes(&claim));
    // Python's threads, such as those of a Dask worker, share the cores.
    let threads = THREADS.load(Relaxed) / (1 + beside.len());
    if is_brief && earlier.is_empty() {
        drop(all);
        return contained(threads, body);
    }
    all.push(claim.clone());
    CLAIM_COUNT.store(all.len(), Relaxed);
    drop(all);

    let result =
        py.detach(|| {
            earlier.iter().for_each(|other| *other.done.wait());
            // A fork does not wait for unbounded work, which must therefore not hold the buffers' lock.
            let result = contained(threads, || {
                if claim.is_unbounded { body() } else { SPARE_BUFFERS.scope(body) }
            });
            claim.done.get_or_init(|| ());
            result
        });
    let mut all = claims(py);
    all.retain(|other| !Arc::ptr_eq(other, &claim));
    CLAIM_COUNT.store(all.len(), Relaxed);
    result
}

/// Returns what `body` makes of the arrays' tensors. If one is recording, the others are copies, since its
/// trace keeps them.
pub(crate) fn read<R: Send>(
    py: Python<'_>,
    arrays: &[&Array],
    work: usize,
    body: impl FnOnce(Vec<Tensor>) -> Result<R> + Send,
) -> Result<R> {
    let is_traced = arrays.iter().any(|array| array.tensor.is_recording());
    let prepare = if is_traced { Array::snapshot } else { Array::elements };
    guarded(py, arrays.iter().map(|array| &array.tensor), None, work, || {
        body(arrays.iter().map(|array| prepare(array)).collect::<nd4rs::Result<_>>()?)
    })
}

/// Has the memory of a large result be kept for later ones, when it is freed.
pub(crate) fn recycle(result: &mut Tensor) {
    if result.len() >= LARGE {
        result.free_into(&SPARE_BUFFERS);
    }
}

/// Returns the work of `cost` additions for each element of `arrays`.
pub(crate) fn work_of(arrays: &[&Array], cost: usize) -> usize {
    let len = arrays.iter().map(|array| array.tensor.len()).fold(0, usize::saturating_add);
    len.saturating_mul(cost)
}

/// Returns tensors that no write can change.
pub(crate) fn snapshots(py: Python<'_>, arrays: &[&Array]) -> Result<Vec<Tensor>> {
    guarded(py, arrays.iter().map(|array| &array.tensor), None, work_of(arrays, 1), || {
        arrays.iter().map(|array| Ok(array.snapshot()?)).collect()
    })
}

#[pyfunction]
fn set_threads(count: usize) {
    THREADS.store(count, Relaxed);
}

#[pyfunction]
fn threads() -> usize {
    THREADS.load(Relaxed)
}

#[pyfunction]
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Waits for the work under way, so that the child of a fork finds no write half done and no lock held.
#[pyfunction]
fn before_fork(py: Python<'_>) {
    IS_FORKING.store(true, Relaxed);
    claims(py).iter().filter(|claim| !claim.is_unbounded).for_each(|claim| *claim.done.wait());
}

/// The child also forgets the claims of the threads that it does not have.
#[pyfunction]
fn after_fork(py: Python<'_>, is_child: bool) {
    IS_FORKING.store(false, Relaxed);
    if is_child {
        claims(py).clear();
        CLAIM_COUNT.store(0, Relaxed);
    }
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module, set_threads, threads, cores, before_fork, after_fork)
}

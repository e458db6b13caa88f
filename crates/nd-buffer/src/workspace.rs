//! Keeping freed buffers for reuse.

use std::alloc::{Layout, dealloc};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most buffers that are kept, which bounds the search for one.
const MAX_BUFFERS: usize = 1 << 12;
/// The bytes in the smallest buffer whose page faults would cost more than the store does.
const LARGE: usize = 32 << 10;

/// The number of open scopes on all threads. While it is 0, no allocation looks any further.
static OPEN_SCOPES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CURRENT: RefCell<Option<Workspace>> = const { RefCell::new(None) };
}

/// A store of freed buffers, which spares a loop the allocator and the page faults of fresh memory.
///
/// Inside [`scope`](Self::scope), a dropped array leaves its buffer here, and a new array of the
/// same size in bytes takes it. Arrays own their buffers as usual, so they may outlive the scope and
/// the workspace, and move to other threads. Clones share one store.
///
/// ```
/// use nd_buffer::{Buffer, Workspace};
///
/// let workspace = Workspace::new();
/// for _ in 0..10 {
///     workspace.scope(|| drop(Buffer::<f32>::uninit(1000)));
/// }
/// assert_eq!((workspace.stats().allocated, workspace.stats().reused), (1, 9));
/// ```
#[doc(alias = "MemoryWorkspace")]
#[derive(Clone)]
pub struct Workspace {
    store: Arc<Mutex<Store>>,
    /// Buffers of fewer bytes than this pass it by.
    least: usize,
}

/// What a [`Workspace`] has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkspaceStats {
    /// How many buffers were taken from the store.
    pub reused: usize,
    /// How many had to come from the allocator.
    pub allocated: usize,
    /// How many were freed to stay within the cap.
    pub evicted: usize,
    /// The bytes that are in the store now.
    pub bytes_held: usize,
    /// The most bytes that have been in it.
    pub peak_bytes_held: usize,
}

struct Store {
    /// Oldest first.
    blocks: VecDeque<Block>,
    cap: usize,
    stats: WorkspaceStats,
}

/// Memory from the global allocator, which this owns.
struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the global allocator's memory may be freed on any thread.
unsafe impl Send for Block {}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block owns this allocation.
        unsafe { dealloc(self.start.as_ptr(), self.layout) }
    }
}

impl Workspace {
    /// Returns an empty workspace that keeps up to 1 GiB.
    pub fn new() -> Self {
        Self::with_cap(1 << 30)
    }

    /// Returns an empty workspace that keeps up to `bytes`, in up to 4096 buffers. Beyond that, those
    /// unused for longest are freed.
    pub fn with_cap(bytes: usize) -> Self {
        let store = Store { blocks: VecDeque::new(), cap: bytes, stats: WorkspaceStats::default() };
        Self { store: Arc::new(Mutex::new(store)), least: 0 }
    }

    /// Returns one that leaves small buffers to the allocator. That serves each thread from a list of its own, where
    /// a store has one lock and is searched.
    #[doc(hidden)]
    #[must_use]
    pub fn for_large_buffers(self) -> Self {
        Self { least: LARGE, ..self }
    }

    /// Calls `f` with this as the workspace of the calling thread, and of the threads that help its
    /// operations. Scopes nest, and the innermost one counts.
    #[doc(alias("notifyScopeEntered", "getAndActivateWorkspace"))]
    pub fn scope<R>(&self, f: impl FnOnce() -> R) -> R {
        struct Leave(Option<Workspace>);

        impl Drop for Leave {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
                OPEN_SCOPES.fetch_sub(1, Relaxed);
            }
        }

        // A thread that is ending has no workspace.
        let Ok(outer) = CURRENT.try_with(|current| current.replace(Some(self.clone()))) else {
            return f();
        };
        let _leave = Leave(outer);
        OPEN_SCOPES.fetch_add(1, Relaxed);
        f()
    }

    /// Returns the counts so far.
    pub fn stats(&self) -> WorkspaceStats {
        self.lock().stats
    }

    /// Frees every buffer in the store.
    pub fn clear(&self) {
        let mut store = self.lock();
        store.blocks.clear();
        store.stats.bytes_held = 0;
    }

    /// Returns the workspace whose scope this thread is in.
    #[doc(hidden)]
    #[inline]
    pub fn current() -> Option<Self> {
        Self::serving(usize::MAX)
    }

    /// Like [`current`](Self::current), or `None` if a buffer of `bytes` is too small for that.
    #[inline]
    pub(crate) fn serving(bytes: usize) -> Option<Self> {
        fn look_up(bytes: usize) -> Option<Workspace> {
            let serving = |current: &RefCell<Option<Workspace>>| {
                current.borrow().as_ref().filter(|workspace| bytes >= workspace.least).cloned()
            };
            CURRENT.try_with(serving).ok().flatten()
        }
        if Self::is_any_open() { look_up(bytes) } else { None }
    }

    /// Tells whether some thread is in a scope.
    #[inline]
    pub(crate) fn is_any_open() -> bool {
        OPEN_SCOPES.load(Relaxed) != 0
    }

    fn lock(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives up an allocation of exactly `layout`, if there is one.
    pub(crate) fn take(self, layout: Layout) -> Option<NonNull<u8>> {
        let mut store = self.lock();
        let found = store.blocks.iter().rposition(|block| block.layout == layout);
        let Some(block) = found.and_then(|i| store.blocks.remove(i)) else {
            store.stats.allocated += 1;
            return None;
        };
        store.stats.reused += 1;
        store.stats.bytes_held -= layout.size();
        Some(std::mem::ManuallyDrop::new(block).start)
    }

    /// Takes over an allocation.
    ///
    /// # Safety
    /// The caller must own it, and it must be from the global allocator with `layout`.
    pub(crate) unsafe fn give(self, start: NonNull<u8>, layout: Layout) {
        let (block, store) = (Block { start, layout }, &mut *self.lock());
        if layout.size() > store.cap {
            store.stats.evicted += 1;
            return;
        }
        while store.stats.bytes_held > store.cap - layout.size()
            || store.blocks.len() == MAX_BUFFERS
        {
            store.stats.bytes_held -=
                store.blocks.pop_front().map_or(0, |oldest| oldest.layout.size());
            store.stats.evicted += 1;
        }
        store.blocks.push_back(block);
        store.stats.bytes_held += layout.size();
        store.stats.peak_bytes_held = store.stats.peak_bytes_held.max(store.stats.bytes_held);
    }
}

impl Default for Workspace {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cap, stats) = {
            let store = self.lock();
            (store.cap, store.stats)
        };
        f.debug_struct("Workspace").field("cap", &cap).field("stats", &stats).finish()
    }
}

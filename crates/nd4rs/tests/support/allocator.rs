//! Counting what the calling thread allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use nd4rs::with_threads;

thread_local! {
    static TAKEN: Cell<Taken> = const { Cell::new(Taken { count: 0, bytes: 0 }) };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Taken {
    pub(crate) count: usize,
    pub(crate) bytes: usize,
}

struct Counting;

fn record(layout: Layout) {
    let Taken { count, bytes } = TAKEN.get();
    TAKEN.set(Taken { count: count + 1, bytes: bytes.saturating_add(layout.size()) });
}

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Returns what `f` allocates when it is kept to this thread.
pub(crate) fn taken<R>(f: impl FnOnce() -> R) -> Taken {
    TAKEN.set(Taken { count: 0, bytes: 0 });
    black_box(with_threads(1, f));
    TAKEN.get()
}

//! Counting what the calling thread allocates, and refusing some of it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use nd4rs::{ErrorKind, Result, with_threads};

/// An allocation of this many bytes may be refused.
pub(crate) const LARGE: usize = 1 << 20;

thread_local! {
    /// How many large allocations are granted before one is refused.
    static GRANTS: Cell<Option<usize>> = const { Cell::new(None) };
    static TAKEN: Cell<Taken> = const { Cell::new(Taken { count: 0, bytes: 0 }) };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Taken {
    pub(crate) count: usize,
    pub(crate) bytes: usize,
}

struct Counting;

/// Counts an allocation, and tells whether it is granted.
fn grant(size: usize) -> bool {
    let Taken { count, bytes } = TAKEN.get();
    TAKEN.set(Taken { count: count + 1, bytes: bytes.saturating_add(size) });
    size < LARGE || GRANTS.replace(GRANTS.get().and_then(|left| left.checked_sub(1))) != Some(0)
}

// SAFETY: every call is refused, or passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !grant(layout.size()) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller gives a layout that is not empty.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if !grant(layout.size()) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller gives a layout that is not empty.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // Giving memory back never fails.
        if size > layout.size() && !grant(size) {
            return std::ptr::null_mut();
        }
        // SAFETY: the block came from the system's allocator, with this layout.
        unsafe { System.realloc(ptr, layout, size) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the block came from the system's allocator, with this layout.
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

/// Calls `f` again and again, refusing each of its large allocations in turn. It must give an error
/// for that, or make do.
#[track_caller]
pub(crate) fn survives<R>(name: &str, f: impl Fn() -> Result<R>) {
    // An abort leaves no other trace of the case.
    eprintln!("refusing the allocations of {name}");
    // What a thread allocates once and keeps, whatever the job, is not at issue.
    with_threads(1, &f).unwrap();
    for grants in 0.. {
        GRANTS.set(Some(grants));
        let outcome = with_threads(1, &f).map(drop);
        if GRANTS.take().is_some() {
            assert!(
                outcome.is_ok() && grants > 0,
                "{name} made {grants} large allocations: {outcome:?}"
            );
            return;
        }
        assert!(
            outcome.as_ref().err().is_none_or(|error| error.kind() == &ErrorKind::TooLarge),
            "{outcome:?}"
        );
    }
}

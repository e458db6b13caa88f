//! Finding how work would divide among more cores than there are.

use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::limit::LIMIT;
use super::team::PARTS;
use crate::scoped::scoped;

thread_local! {
    /// In a rehearsal, the time that sharing would have saved so far.
    static SAVED: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// Calls `f` with its work divided for rayon's current pool, but all run on this thread. Returns the time that it took, and
/// what it would take if each thread had a core, and neither memory nor waking cost more.
pub fn rehearse(f: impl FnOnce()) -> [Duration; 2] {
    scoped(&SAVED, Some(Duration::ZERO), || {
        let start = Instant::now();
        f();
        let serial = start.elapsed();
        [serial, serial.saturating_sub(SAVED.get().unwrap_or_default())]
    })
}

pub(super) fn is_under_way() -> bool {
    SAVED.get().is_some()
}

/// Like [`team::run`](super::team::run), with each range charged to the thread that would be free first.
#[cold]
pub(super) fn run(threads: usize, count: usize, grain: usize, body: &dyn Fn(Range<usize>)) {
    let mut loads = vec![Duration::ZERO; threads];
    let mut first = 0;
    while first < count {
        let end = count.min(first + grain.max((count - first) / threads / PARTS));
        let start = Instant::now();
        scoped(&LIMIT, 1, || body(first..end));
        *loads.iter_mut().min().expect("there is a thread") += start.elapsed();
        first = end;
    }
    let longest = *loads.iter().max().expect("there is a thread");
    SAVED.set(SAVED.get().map(|saved| saved + (loads.iter().sum::<Duration>() - longest)));
}

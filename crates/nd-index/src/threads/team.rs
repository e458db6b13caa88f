//! Sharing a range of tasks between the calling thread and helpers from rayon's pool.
//!
//! rayon's own `join` would put the caller to sleep and wait for workers to wake, which takes as
//! long as a middle-sized operation. Here the caller starts at once, helpers join when they can,
//! and one that comes too late is never waited for. In a burst of operations a helper then stays
//! awake for a moment, and starts on the caller's next one at once.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use nd_buffer::Workspace;

use super::crew::Crew;
use super::limit::{LIMIT, thread_count};
use super::pace::Pace;
use crate::scoped::scoped;
use crate::simd::{Level, with_level};

type Body<'a> = dyn Fn(Range<usize>) + Sync + 'a;

/// A thread claims one in this many of the tasks that are left in a share, or the grain if that is more.
pub(super) const PARTS: usize = 4;

thread_local! {
    /// This thread's helpers, between jobs.
    static CREW: Cell<Option<Arc<Crew>>> = const { Cell::new(None) };
}

/// The tasks that one thread starts with, so that it meets the same memory in each operation.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

pub(super) struct Job {
    /// It lives as long as the job does.
    body: &'static Body<'static>,
    shares: Vec<Share>,
    grain: usize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    level: Level,
    workspace: Option<Workspace>,
}

/// A crew hands jobs to other threads by pointer, which the compiler does not check.
const _: fn(&Job) -> &dyn Sync = |job| job;

/// Calls `body` on ranges that cover `0..count`, on up to `threads` threads. Towards the end they shrink to
/// `grain` or less. `work` is the estimated cost of them all.
pub(super) fn run(threads: usize, count: usize, grain: usize, work: usize, body: &Body<'_>) {
    let pace = Pace::start(work);
    let start = |seat: usize| count / threads * seat + seat.min(count % threads);
    let share = |seat| Share { next: AtomicUsize::new(start(seat)), end: start(seat + 1) };
    let job = Job {
        // SAFETY: this only hides the lifetime. The job ends in this function, and `body` is not copied out of it.
        body: unsafe { std::mem::transmute::<&Body<'_>, &'static Body<'static>>(body) },
        shares: (0..threads).map(share).collect(),
        grain,
        panic: Mutex::new(None),
        level: Level::current(),
        workspace: Workspace::current(),
    };
    let mut crew = CREW.try_with(Cell::take).ok().flatten().unwrap_or_else(Crew::new);
    let staff = crew.with_job(&job, pace.is_in_burst(), |posting| {
        let mut staff = posting.offer(pace.threads(0, count));
        let mut done = 0;
        // Until every helper is called, the caller's ranges are short, so that it can judge its pace.
        let is_staffed = Cell::new(staff == threads);
        job.work(0, &is_staffed, |tasks| {
            if !is_staffed.get()
                && let wanted = pace.threads(done, count)
                && wanted > staff
            {
                staff = posting.offer(wanted);
                is_staffed.set(staff == threads);
            }
            done += tasks.len();
            body(tasks);
        });
        staff
    });
    _ = CREW.try_with(|kept| kept.set(Some(crew)));
    pace.finish(staff, thread_count());
    if let Some(payload) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
        resume_unwind(payload);
    }
}

impl Job {
    pub(super) fn threads(&self) -> usize {
        self.shares.len()
    }

    /// Works through the share at `seat`, and then through what is left of the others.
    fn work(&self, seat: usize, claims_much: &Cell<bool>, mut body: impl FnMut(Range<usize>)) {
        scoped(&LIMIT, 1, || {
            for share in self.shares[seat..].iter().chain(&self.shares[..seat]) {
                // Each call has its cost, so ranges start long. They shrink, so that the threads end together.
                let mut end = 0;
                let claim = |next: usize, end: &mut usize| {
                    let left = share.end.checked_sub(next).filter(|&left| left > 0)?;
                    let part = if claims_much.get() { left / PARTS } else { 0 };
                    *end = next + part.max(self.grain).min(left);
                    Some(*end)
                };
                while let Ok(start) =
                    share.next.fetch_update(Relaxed, Relaxed, |next| claim(next, &mut end))
                {
                    body(start..end);
                }
            }
        });
    }

    /// Leaves no task to be claimed.
    pub(super) fn cancel(&self) {
        self.shares.iter().for_each(|share| share.next.store(share.end, Relaxed));
    }

    /// Works as the helper at `seat`. A panic is kept for the caller.
    pub(super) fn help(&self, seat: usize) {
        let work = || with_level(self.level, || self.work(seat, &Cell::new(true), self.body));
        let work = || self.workspace.as_ref().map_or_else(work, |workspace| workspace.scope(work));
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            self.cancel();
            self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(payload);
        }
    }
}

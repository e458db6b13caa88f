//! Sharing a range of tasks between the calling thread and helpers from rayon's pool.
//!
//! rayon's own `join` would put the caller to sleep and wait for workers to wake, which takes as
//! long as a middle-sized operation. Here the caller starts at once, helpers join when they can,
//! and one that comes too late is never waited for. In a burst of operations a helper then stays
//! awake for a moment, and starts on the caller's next one at once.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use nd_buffer::Workspace;

use super::limit::LIMIT;
use super::pace::Pace;
use crate::scoped::scoped;
use crate::simd::{Level, with_level};

type Body<'a> = dyn Fn(Range<usize>) + Sync + 'a;

/// Set in [`Job::helpers`] once the caller has run out of tasks.
const CLOSED: usize = 1 << (usize::BITS - 1);
/// A thread claims one in this many of the tasks that are left in a share, or the grain if that is more.
pub(super) const PARTS: usize = 4;
/// How often the caller looks for its helpers to finish before it sleeps.
const SPINS: usize = 1 << 12;

/// How long a helper waits for another job before it goes back to the pool: about twice what
/// waking it would cost.
const LINGER: Duration = Duration::from_micros(100);
/// How often a waiting helper looks for a job between yields, during which it sees none.
const GLANCES: usize = 128;
/// After this long, a helper waits no more, so that a steady loop cannot starve the pool's other work.
const TENURE: Duration = Duration::from_millis(5);

thread_local! {
    /// A thread never changes pools, so its helpers are always from its current one.
    static CREW: Arc<Crew> = Arc::default();
}

/// The helpers of one calling thread.
#[derive(Default)]
struct Crew {
    /// How many jobs there have been. It changes only under the lock.
    posted: AtomicUsize,
    board: Mutex<Board>,
}

#[derive(Default)]
struct Board {
    job: Option<Arc<Job>>,
    /// Whether another job is likely to follow the last one soon.
    is_in_burst: bool,
    /// For each seat, whether a helper has it or is on its way.
    taken: Vec<bool>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Crew {
    /// Offers `job` to the helpers, and calls one for each of the first `threads` seats that is empty.
    fn post(self: &Arc<Self>, job: &Arc<Job>, threads: usize, is_in_burst: bool) {
        let mut board = lock(&self.board);
        board.is_in_burst = is_in_burst;
        board.job = Some(Arc::clone(job));
        self.posted.fetch_add(1, Relaxed);
        let seats = board.taken.len().max(threads);
        board.taken.resize(seats, false);
        for seat in 1..threads {
            if !std::mem::replace(&mut board.taken[seat], true) {
                let crew = Arc::clone(self);
                rayon::spawn(move || crew.serve(seat));
            }
        }
    }

    /// Helps with each job that has this seat, until none has come for a while.
    fn serve(&self, seat: usize) {
        let arrival = Instant::now();
        let mut seen = 0;
        loop {
            let mut board = lock(&self.board);
            let posted = self.posted.load(Relaxed);
            let job = board.job.clone();
            let expects_more = board.is_in_burst;
            if posted == seen || job.as_ref().is_some_and(|job| seat >= job.shares.len()) {
                board.taken[seat] = false;
                return;
            }
            drop(board);
            seen = posted;
            if let Some(job) = job {
                job.help(seat);
            }
            let start = Instant::now();
            let lingers = expects_more && start - arrival < TENURE;
            let patience = if lingers { LINGER } else { Duration::ZERO };
            let is_idle = || self.posted.load(Relaxed) == seen;
            while is_idle() && start.elapsed() < patience {
                (0..GLANCES).take_while(|_| is_idle()).for_each(|_| std::hint::spin_loop());
                // The system may have woken this thread on the caller's core.
                if is_idle() {
                    thread::yield_now();
                }
            }
        }
    }
}

/// The tasks that one thread starts with, so that it meets the same memory in each operation.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

struct Job {
    /// Valid until the job is closed and has no helpers.
    body: *const Body<'static>,
    shares: Vec<Share>,
    grain: usize,
    /// Whether every helper has been called. Until then the caller's ranges are short, so that it can judge its pace.
    is_staffed: AtomicBool,
    /// The number of helpers at work, and [`CLOSED`].
    helpers: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    caller: Thread,
    level: Level,
    workspace: Option<Workspace>,
}

// SAFETY: the only field in doubt is `body`, which points to something `Sync`.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

/// Calls `body` on ranges that cover `0..count`, on up to `threads` threads. Towards the end they shrink to
/// `grain` or less. `work` is the estimated cost of them all.
pub(super) fn run(threads: usize, count: usize, grain: usize, work: usize, body: &Body<'_>) {
    // Beyond this, the end of a share could wrap, and a task be given out twice.
    assert!(isize::try_from(count).is_ok(), "there are too many tasks");
    let pace = Pace::start(work);
    let each = count.div_ceil(threads);
    let share =
        |i: usize| Share { next: AtomicUsize::new(i * each), end: count.min((i + 1) * each) };
    let job = Arc::new(Job {
        // SAFETY: this only hides the lifetime. `Closing` outlasts every use of the pointer.
        body: unsafe { std::mem::transmute::<*const Body<'_>, *const Body<'static>>(body) },
        shares: (0..threads).map(share).collect(),
        grain,
        is_staffed: AtomicBool::new(false),
        helpers: AtomicUsize::new(0),
        panic: Mutex::new(None),
        caller: thread::current(),
        level: Level::current(),
        workspace: Workspace::current(),
    });
    let mut called = 1;
    {
        let crew = CREW.try_with(Arc::clone).unwrap_or_default();
        let _closing = Closing(&job, &crew);
        let mut done = 0;
        job.work(0, |tasks| {
            if called < threads
                && let wanted = pace.threads(done, count).min(threads)
                && wanted > called
            {
                called = wanted;
                job.is_staffed.store(called == threads, Relaxed);
                crew.post(&job, called, pace.is_in_burst());
            }
            done += tasks.len();
            body(tasks);
        });
    }
    pace.finish(called, threads);
    if let Some(payload) = lock(&job.panic).take() {
        resume_unwind(payload);
    }
}

impl Job {
    /// Works through the share at `seat`, and then through what is left of the others.
    fn work(&self, seat: usize, mut body: impl FnMut(Range<usize>)) {
        scoped(&LIMIT, 1, || {
            for share in self.shares[seat..].iter().chain(&self.shares[..seat]) {
                // Each call has its cost, so ranges start long. They shrink, so that the threads end together.
                let mut end = 0;
                let claim = |next: usize, end: &mut usize| {
                    let left = share.end.checked_sub(next).filter(|&left| left > 0)?;
                    let part = if self.is_staffed.load(Relaxed) { left / PARTS } else { 0 };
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
    fn cancel(&self) {
        self.shares.iter().for_each(|share| share.next.store(share.end, Relaxed));
    }

    fn help(&self, seat: usize) {
        let join = |helpers: usize| (helpers & CLOSED == 0).then_some(helpers + 1);
        if self.helpers.fetch_update(Acquire, Relaxed, join).is_err() {
            return;
        }
        // SAFETY: this helper is counted and the job was open, so `Closing` has not returned.
        let work = || with_level(self.level, || self.work(seat, unsafe { &*self.body }));
        let work = || self.workspace.as_ref().map_or_else(work, |workspace| workspace.scope(work));
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            self.cancel();
            lock(&self.panic).get_or_insert(payload);
        }
        if self.helpers.fetch_sub(1, Release) == CLOSED + 1 {
            self.caller.unpark();
        }
    }
}

/// Closes a job and waits for its helpers when dropped, even while the caller panics.
struct Closing<'a>(&'a Job, &'a Crew);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.cancel();
        self.0.helpers.fetch_or(CLOSED, AcqRel);
        lock(&self.1.board).job = None;
        let mut spins = 0..SPINS;
        while self.0.helpers.load(Acquire) != CLOSED {
            match spins.next() {
                Some(_) => std::hint::spin_loop(),
                None => thread::park(),
            }
        }
    }
}

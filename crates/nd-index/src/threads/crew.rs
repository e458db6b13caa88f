//! The helpers of one calling thread, and how a job is handed to them.
//!
//! Each helper has a seat on a cache line of its own, which only it and the caller touch. A lock or a
//! counter that all shared would cost more than a middle-sized operation, once there are a dozen.

use std::hint::spin_loop;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::team::Job;

/// How long a helper waits for another job before it goes back to the pool: about twice what
/// waking it would cost.
const LINGER: Duration = Duration::from_micros(100);
/// How often a waiting helper looks for a job between yields, during which it sees none.
const GLANCES: usize = 128;
/// After this long, a helper waits no more, so that a steady loop cannot starve the pool's other work.
const TENURE: Duration = Duration::from_millis(5);
/// How often the caller looks for a helper to finish before it sleeps.
const SPINS: usize = 1 << 12;
/// How many helpers one thread wakes. They wake the others, since each takes a system call.
const FAN_OUT: usize = 4;

/// A seat holds one of these four, or else a job that is on offer. No job lies at so low an address.
const VACANT: *mut Job = ptr::without_provenance_mut(0);
/// The helper is waiting, or on its way.
const IDLE: *mut Job = ptr::without_provenance_mut(1);
const WORKING: *mut Job = ptr::without_provenance_mut(2);
/// The helper is working, and the caller sleeps until it is done.
const AWAITED: *mut Job = ptr::without_provenance_mut(3);

fn is_offer(state: *mut Job) -> bool {
    state.addr() > AWAITED.addr()
}

#[repr(align(128))]
struct Seat(AtomicPtr<Job>);

pub(super) struct Crew {
    /// One for each thread of the pool. The first stands for the caller, and is not used.
    seats: Vec<Seat>,
    caller: Thread,
    /// Whether another job is likely to follow the last one soon.
    is_in_burst: AtomicBool,
}

impl Crew {
    /// Returns a crew for this thread to keep, with the seats of its present pool.
    pub(super) fn new() -> Arc<Self> {
        let seats = (0..rayon::current_num_threads()).map(|_| Seat(AtomicPtr::new(VACANT)));
        Arc::new(Self {
            seats: seats.collect(),
            caller: thread::current(),
            is_in_burst: AtomicBool::new(false),
        })
    }

    /// Calls `f`, which may offer `job` to the helpers. When it returns or panics, none has the job.
    ///
    /// The `&mut` keeps the caller to one job at a time.
    pub(super) fn with_job<R>(
        self: &mut Arc<Self>,
        job: &Job,
        is_in_burst: bool,
        f: impl FnOnce(&Posting<'_>) -> R,
    ) -> R {
        if self.is_in_burst.load(Relaxed) != is_in_burst {
            self.is_in_burst.store(is_in_burst, Relaxed);
        }
        f(&Posting { crew: self, job })
    }

    /// Has a thread of the pool take each of `seats`.
    fn wake(self: &Arc<Self>, seats: &[usize]) {
        for group in seats.chunks(seats.len().div_ceil(FAN_OUT).max(1)) {
            let crew = Arc::clone(self);
            let group = group.to_vec();
            rayon::spawn(move || {
                crew.wake(&group[1..]);
                crew.serve(group[0]);
            });
        }
    }

    /// Helps with each job that is offered to this seat, until none has come for a while.
    fn serve(&self, number: usize) {
        let Seat(seat) = &self.seats[number];
        let arrival = Instant::now();
        loop {
            let start = Instant::now();
            let lingers = self.is_in_burst.load(Relaxed) && start - arrival < TENURE;
            let patience = if lingers { LINGER } else { Duration::ZERO };
            let is_idle = || seat.load(Relaxed) == IDLE;
            while is_idle() && start.elapsed() < patience {
                (0..GLANCES).take_while(|_| is_idle()).for_each(|_| spin_loop());
                // The system may have woken this thread on the caller's core.
                if is_idle() {
                    thread::yield_now();
                }
            }
            let accept_or_leave = |state| Some(if is_offer(state) { WORKING } else { VACANT });
            let (Ok(state) | Err(state)) = seat.fetch_update(Acquire, Relaxed, accept_or_leave);
            if !is_offer(state) {
                return;
            }
            // SAFETY: the seat is `WORKING`, so the `Posting` that offered the job cannot finish dropping.
            unsafe { &*state }.help(number);
            if seat.swap(IDLE, Release) == AWAITED {
                self.caller.unpark();
            }
        }
    }
}

/// A job that may be on offer. Dropping it withdraws the offers, and waits for those who took one.
pub(super) struct Posting<'a> {
    crew: &'a Arc<Crew>,
    job: &'a Job,
}

impl Posting<'_> {
    fn seats(&self) -> impl Iterator<Item = (usize, &AtomicPtr<Job>)> {
        let seats = self.crew.seats.iter().map(|Seat(seat)| seat);
        seats.enumerate().take(self.job.threads()).skip(1)
    }

    /// Offers the job to each helper that is awake, and wakes one for each of the first `wanted` seats that
    /// has none. Returns how many threads that makes, with the caller.
    pub(super) fn offer(&self, wanted: usize) -> usize {
        let job = ptr::from_ref(self.job).cast_mut();
        let mut absent = Vec::new();
        let mut threads = 1;
        for (number, seat) in self.seats() {
            if seat.compare_exchange(IDLE, job, AcqRel, Acquire) == Err(VACANT) {
                if number >= wanted {
                    continue;
                }
                // Only the caller changes a vacant seat.
                seat.store(job, Release);
                absent.push(number);
            }
            threads += 1;
        }
        self.crew.wake(&absent);
        threads
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        // Otherwise every task has been claimed.
        if thread::panicking() {
            self.job.cancel();
        }
        // A helper that came late could otherwise take the job while another is waited for.
        let job = ptr::from_ref(self.job).cast_mut();
        for (_, seat) in self.seats().filter(|(_, seat)| seat.load(Relaxed) == job) {
            _ = seat.compare_exchange(job, IDLE, AcqRel, Relaxed);
        }
        let mut spins = 0..SPINS;
        for (_, seat) in self.seats() {
            loop {
                match seat.load(Acquire) {
                    AWAITED => thread::park(),
                    WORKING if spins.next().is_some() => spin_loop(),
                    WORKING => _ = seat.compare_exchange(WORKING, AWAITED, AcqRel, Relaxed),
                    _ => break,
                }
            }
        }
    }
}

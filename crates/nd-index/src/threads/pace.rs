//! Deciding how many threads a job repays.
//!
//! Waking a helper, and its spinning until it sleeps again, cost more CPU time than a middle-sized
//! operation does. So helpers are called only for a long job, or for one of a dense burst.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The work, in time on one thread, that repays waking one helper.
const WAKE: Duration = Duration::from_micros(100);
/// About how many units of work a thread does in a microsecond.
const UNITS_PER_MICROSECOND: usize = 8192;

thread_local! {
    /// When this thread's last job ended, and its credit then.
    static LAST: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

/// The clock of one job.
pub(super) struct Pace {
    start: Instant,
    /// The time that recent jobs took, less the pauses since.
    credit: Duration,
    /// What the job's work, as its caller gave it, should take.
    estimate: Duration,
}

impl Pace {
    pub(super) fn start(work: usize) -> Self {
        let start = Instant::now();
        let left = |(end, credit): (Instant, Duration)| credit.saturating_sub(start - end);
        let credit = LAST.get().map(left).unwrap_or_default();
        let estimate = Duration::from_micros((work / UNITS_PER_MICROSECOND) as u64);
        Self { start, credit, estimate }
    }

    /// Tells whether jobs have been coming so densely that another is likely to follow.
    pub(super) fn is_in_burst(&self) -> bool {
        !self.credit.is_zero()
    }

    /// Returns how many threads are repaid once the caller has done `done` of `count` tasks. Their
    /// real time shows what no estimate can: the cost of a user's closure.
    pub(super) fn threads(&self, done: usize, count: usize) -> usize {
        let rest = match done {
            0 => self.estimate.as_secs_f64(),
            _ => self.start.elapsed().as_secs_f64() * (count - done) as f64 / done as f64,
        };
        1 + ((self.credit.as_secs_f64() + rest) / WAKE.as_secs_f64()) as usize
    }

    /// Ends a job that had `threads` of at most `most`.
    pub(super) fn finish(self, threads: usize, most: usize) {
        let end = Instant::now();
        let earned = (end - self.start) * threads as u32;
        LAST.set(Some((end, (self.credit + earned).min(2 * WAKE * most as u32))));
    }
}

#[test]
fn only_long_jobs_and_bursts_repay_helpers() {
    let after = |credit, work| Pace { credit, ..Pace::start(work) }.threads(0, 8);
    assert_eq!(after(Duration::ZERO, 150_000), 1);
    assert_eq!(after(Duration::ZERO, 1 << 20), 2);
    assert_eq!(after(3 * WAKE, 150_000), 4);

    LAST.set(Instant::now().checked_sub(20 * WAKE).map(|end| (end, 16 * WAKE)));
    assert!(!Pace::start(150_000).is_in_burst());
}

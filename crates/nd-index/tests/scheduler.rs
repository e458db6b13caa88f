//! Sharing tasks among threads, at sizes that Miri can run.

use std::panic::catch_unwind;

use nd_index::threads::{split, split_mut};

/// Enough work to call every helper at once.
const WORK: usize = 1 << 30;

#[test]
fn the_scheduler_gives_out_each_task_once() {
    for len in [1, 2, 7, 64] {
        let mut counts = vec![0; 3 * len];
        split_mut(&mut counts, 3, WORK, |tasks, counts| {
            counts.iter_mut().zip(3 * tasks.start..).for_each(|(count, place)| *count += place + 1);
            std::thread::yield_now();
        });
        assert_eq!(counts, Vec::from_iter(1..=3 * len));
    }
}

#[test]
fn the_scheduler_passes_on_a_panic_and_goes_on_working() {
    assert!(catch_unwind(|| split(16, WORK, &|tasks| assert!(!tasks.contains(&11)))).is_err());
    let mut flags = [false; 16];
    split_mut(&mut flags, 1, WORK, |_, flags| flags.fill(true));
    assert_eq!(flags, [true; 16]);
}

#[test]
fn a_rehearsal_runs_each_task_once_on_the_calling_thread() {
    let caller = std::thread::current().id();
    let mut visits = vec![0; 1000];
    nd_index::threads::rehearse(|| {
        nd_index::threads::split_mut(&mut visits, 1, usize::MAX, |_, visits| {
            assert_eq!(std::thread::current().id(), caller);
            visits.iter_mut().for_each(|count| *count += 1);
        });
    });
    assert_eq!(visits, [1; 1000]);
}

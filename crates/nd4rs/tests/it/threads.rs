//! How operations use threads.

use std::collections::HashSet;
use std::sync::Mutex;

use nd4rs::prelude::*;
use nd4rs::with_threads;

use crate::support::*;

fn threads_used() -> usize {
    let seen = Mutex::new(HashSet::new());
    Zip::new(&Array::arange(0, 1 << 21, 1).unwrap()).unwrap().for_each(|i| {
        if i % 4096 == 0 {
            seen.lock().unwrap().insert(std::thread::current().id());
            std::thread::yield_now();
        }
    });
    seen.into_inner().unwrap().len()
}

#[test]
fn limits_hold_and_nest() {
    in_pool(8, || {
        assert_eq!(with_threads(1, threads_used), 1);
        assert_eq!(with_threads(0, || with_threads(4, threads_used)), 1);
        assert!(with_threads(3, threads_used) <= 3);
    });
}

#[cfg(feature = "rayon")]
#[test]
fn large_operations_get_help() {
    // An early element waits for the last, so one thread alone could not pass. The elements before
    // the first whole cache line are done before any help is called.
    let (started, finished) = (std::sync::mpsc::channel(), 1 << 20);
    let (sender, receiver) = (started.0, Mutex::new(started.1));
    in_pool(2, || {
        Zip::new(&Array::arange(0, finished + 1, 1).unwrap()).unwrap().for_each(|i| match i {
            64 => {
                receiver.lock().unwrap().recv_timeout(std::time::Duration::from_secs(60)).unwrap()
            }
            _ if i == finished => sender.send(()).unwrap(),
            _ => {}
        });
    });
}

#[test]
fn a_panic_on_any_thread_reaches_the_caller() {
    in_pool(4, || {
        for culprit in [0, 400_000, 999_999] {
            let mut a = Array::arange(0, 1_000_000, 1).unwrap();
            let negate = |x: i32| if x == culprit { panic!("at {x}") } else { -x };
            assert_eq!(
                panic_message(|| a.slice_mut(s![..;-1]).unwrap().map_inplace(negate)),
                format!("at {culprit}")
            );
            assert!(a.iter().zip(0..).all(|(x, i)| x.abs() == i));
        }
    });
}

#[test]
fn many_callers_and_nested_calls_share_one_pool() {
    let a = Array::<i32>::ones([300_000]);
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                let nested = |i| if i % 100_000 == 0 { a.sum() } else { 0 };
                assert_eq!(Array::arange(0, 300_000, 1).unwrap().map(nested).sum(), 900_000);
            });
        }
    });
}

#[test]
fn one_long_lane_is_ordered_alike_on_any_pool() -> nd4rs::Result<()> {
    const LEN: usize = 300_001;
    let mut rng = Rng::with_seed(60);
    // Spread values, few values, and values that differ only in their last bits.
    let draws: [fn(&mut Rng) -> f64; 3] = [
        |rng| rng.f64() - 0.5,
        |rng| f64::from(rng.u8(..3)),
        |rng| f64::from(rng.i8(-2..3)) * (1.0 + f64::from(rng.u8(..)) * f64::EPSILON),
    ];
    for draw in draws {
        let values = Vec::from_iter((0..LEN).map(|_| draw(&mut rng)));
        let mut order = Vec::from_iter(0..LEN as i64);
        order.sort_by(|&i, &j| values[i as usize].total_cmp(&values[j as usize]));
        let sorted = Vec::from_iter(order.iter().map(|&i| values[i as usize]));
        let lane = Array::from_vec([LEN], values)?;
        let partitioned = in_pool(1, || lane.partition(LEN / 3, 0))?;
        for threads in [3, 32] {
            assert!(in_pool(threads, || lane.sorted(0))?.into_vec() == sorted);
            assert!(in_pool(threads, || lane.argsort(0))?.into_vec() == order);
            assert_eq!(in_pool(threads, || lane.median())?, sorted[LEN / 2]);
            assert!(in_pool(threads, || lane.partition(LEN / 3, 0))? == partitioned);
        }
    }
    Ok(())
}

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

/// Returns integers below `limit`, as floats.
fn small_integers(seed: u64, len: usize, limit: u16) -> Vec<f64> {
    let mut rng = Rng::with_seed(seed);
    (0..len).map(|_| f64::from(rng.u16(..limit))).collect()
}

#[test]
fn a_tall_slab_is_scanned_alike_on_any_pool() -> nd4rs::Result<()> {
    for width in [1, 3, 47] {
        let rows = 200_003 / width;
        let mut steps = small_integers(61, rows * width, 9);
        // It drifts, so that new records keep coming.
        steps.iter_mut().zip(0..).for_each(|(x, i)| *x += f64::from(i / 5000));
        let integers = Array::from_vec([rows, width], steps.clone())?.cast::<i32>();
        let mut sums = steps.clone();
        (width..sums.len()).for_each(|i| sums[i] += sums[i - width]);
        steps[150_000] = f64::NAN;
        let floats = Array::from_vec([rows, width], steps.clone())?;
        let mut peaks = steps;
        for i in width..peaks.len() {
            if peaks[i - width].is_nan() || peaks[i - width] > peaks[i] {
                peaks[i] = peaks[i - width];
            }
        }
        for threads in [1, 32] {
            assert!(in_pool(threads, || integers.cumsum(0))?.cast::<f64>().into_vec() == sums);
            let found = in_pool(threads, || floats.cummax(0))?;
            assert!(found.iter().zip(&peaks).all(|(a, b)| a == b || a.is_nan() && b.is_nan()));
            let alone = in_pool(1, || floats.cummax(0))?;
            assert!(found.iter().zip(&alone).all(|(a, b)| a.to_bits() == b.to_bits()));
        }
    }
    Ok(())
}

#[test]
fn a_long_lane_is_ranked_alike_on_any_pool() -> nd4rs::Result<()> {
    const LEN: usize = 100_003;
    for limit in [3, 5000] {
        let values = small_integers(62, LEN, limit);
        let mut order = Vec::from_iter(0..LEN as i64);
        order.sort_by(|&i, &j| values[j as usize].total_cmp(&values[i as usize]));
        let mut counts = vec![0; limit.into()];
        values.iter().for_each(|&x| counts[x as usize] += 1);
        let below = Vec::from_iter((0..counts.len()).map(|x| counts[..x].iter().sum::<i64>()));
        let mean_rank = |&x: &f64| below[x as usize] as f64 + (counts[x as usize] + 1) as f64 / 2.0;
        let ranks = Vec::from_iter(values.iter().map(mean_rank));
        let lane = Array::from(values);
        let twice = nd4rs::stack([&lane, &lane], 1)?;
        for threads in [1, 32] {
            assert!(
                in_pool(threads, || lane.ranks(nd4rs::linalg::Ties::Average, 0))?.into_vec()
                    == ranks
            );
            assert_eq!(in_pool(threads, || lane.top_k(70, 0))?.indices.into_vec(), order[..70]);
            let unique = in_pool(threads, || twice.unique_axis(0))?;
            assert!(unique.counts.into_vec() == counts && unique.inverse == lane.cast::<i64>());
            let bytes = lane.cast::<u32>().cast::<u8>();
            let mut wanted = bytes.clone().into_vec();
            wanted.sort_unstable();
            assert!(in_pool(threads, || bytes.sorted(0))?.into_vec() == wanted);
            let sorted = in_pool(threads, || twice.sorted(0))?;
            assert!(sorted.flip(0)? == twice.take(&order, 0)?);
        }
    }
    Ok(())
}

#[test]
fn totals_by_bin_are_alike_on_any_pool() -> nd4rs::Result<()> {
    const LEN: usize = 200_003;
    let ids = small_integers(63, LEN, 10);
    let values = small_integers(64, LEN, 60_000);
    let mut sums = vec![0.0; 10];
    let mut peaks = vec![0.0_f64; 10];
    let mut counts = vec![0.0; 10];
    for (&id, &value) in ids.iter().zip(&values) {
        sums[id as usize] += value;
        peaks[id as usize] = value.max(peaks[id as usize]);
        counts[id as usize] += 1.0;
    }
    let [ids, values, sums, peaks, counts] = [ids, values, sums, peaks, counts].map(Array::from);
    let ids = ids.cast::<u8>();
    let thirds = &values / 3.0;
    let rounded = in_pool(1, || thirds.segment_sum(&ids, 10, 0))?;
    for threads in [1, 3, 32] {
        assert_eq!(in_pool(threads, || values.segment_sum(&ids, 10, 0))?, sums);
        assert_eq!(in_pool(threads, || values.segment_max(&ids, 10, 0))?, peaks);
        assert_eq!(in_pool(threads, || values.segment_mean(&ids, 10, 0))?, &sums / &counts);
        assert_eq!(in_pool(threads, || ids.histogram_weighted(10, &values))?.counts, sums);
        assert_eq!(in_pool(threads, || thirds.segment_sum(&ids, 10, 0))?, rounded);
        assert_eq!(
            in_pool(threads, || Array::<f32>::one_hot(&ids, 10, -1))?.sum_axis(0)?,
            counts.cast()
        );
    }
    Ok(())
}

#[test]
fn a_vector_times_a_matrix_of_short_rows_is_shared_by_bands() -> nd4rs::Result<()> {
    let matrix = Array::from_vec([1001, 600], small_integers(65, 1001 * 600, 100))?;
    let vector = Array::from(small_integers(66, 1001, 100));
    let wanted =
        Array::from_fn([600], |i| (0..1001).map(|k| vector[[k]] * matrix[[k, i[0]]]).sum::<f64>());
    assert_eq!(in_pool(32, || vector.matmul(&matrix))?, wanted);
    Ok(())
}

#[test]
fn no_lanes_take_no_room_however_long() -> nd4rs::Result<()> {
    let shape = [0, 1 << 40];
    assert_eq!(Array::<f64>::zeros(shape).ranks(nd4rs::linalg::Ties::Average, 1)?.shape(), shape);
    Ok(())
}

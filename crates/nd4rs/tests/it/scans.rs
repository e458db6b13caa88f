//! Running totals, differences and softmax against the naive model.

use nd4rs::Result;
use nd4rs::prelude::*;

use crate::order::by_lanes;
use crate::support::*;

#[test]
fn running_totals_and_differences() {
    cases(220, |rng, shape, family| {
        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let (laid, len, n) =
            (Laid::new(rng, shape, family, |rng| rng.i16(..) | 1), shape[axis], rng.usize(0..4));
        let running = |start, f: fn(i64, i64) -> i64| {
            let step = |total: &mut i64, x: i16| {
                Some(*{
                    *total = f(*total, x.into());
                    total
                })
            };
            by_lanes(&laid.model(), axis, len, |lane| lane.into_iter().scan(start, step).collect())
        };
        let sums = laid.view().cumsum(axis).unwrap();
        running(0, i64::wrapping_add).check(&sums);
        running(1, i64::wrapping_mul).check(&laid.view().cumprod(axis).unwrap());
        assert!(sums.is_contiguous(Order::C));
        let once =
            |lane: Vec<i16>, _| lane.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        by_lanes(&laid.model(), axis, len.saturating_sub(n), |lane| (0..n).fold(lane, once))
            .check(&laid.view().diff(n, axis).unwrap());
    });
    assert_eq!(Array::<f16>::ones([3000, 2]).cumsum(0).unwrap()[[-1, 0]].to_f32(), 3000.0);
}

#[test]
fn softmax_on_any_axis() {
    let check = |rng: &mut Rng, shape: &[usize], family: Family| {
        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let laid = Laid::new(rng, shape, family.writable(), |rng| 500.0 + 20.0 * rng.f32());
        let logs = by_lanes(&laid.model(), axis, shape[axis], |lane| {
            let total: f64 = lane.iter().map(|&x| f64::from(x).exp()).sum();
            lane.into_iter().map(|x| f64::from(x) - total.ln()).collect()
        });
        let (mut shares, mut log_shares) = (laid.owned(), laid.owned());
        shares.softmax_inplace(axis).and(log_shares.log_softmax_inplace(axis)).unwrap();
        for shares in [shares, laid.view().softmax(axis).unwrap()] {
            logs.check_by(&shares, |share, log| (f64::from(share) / log.exp() - 1.0).abs() < 1e-6);
        }
        for log_shares in [log_shares, laid.view().log_softmax(axis).unwrap()] {
            logs.check_by(&log_shares, |found, log| (f64::from(found) - log).abs() < 4e-6);
        }
    };
    cases(221, check);
    let mut rng = Rng::with_seed(222);
    for len in [8, 13, 16, 20, 127, 128].repeat(4) {
        check(&mut rng, &[33, len], FAMILIES[0]);
    }
}

#[test]
fn log_softmax_keeps_a_faint_term_beside_one_peak_or_several() -> Result<()> {
    let logs = array![[0.0, -40.0, -800.0], [5.0, 5.0, -35.0]].log_softmax(1)?;
    let faint = f64::exp(-40.0);
    let tied = -std::f64::consts::LN_2;
    assert!(logs.allclose(array![[-faint, -40.0, -800.0], [tied, tied, tied - 40.0]], 1e-15, 0.0));
    Ok(())
}

#[test]
fn softmax_handles_masked_and_narrow_inputs() -> Result<()> {
    let masked = array![0.0, f64::NEG_INFINITY, -2000.0];
    assert_eq!(
        (masked.softmax(0)?, masked.log_softmax(0)?),
        (array![1.0, 0.0, 0.0], masked.clone())
    );
    let mut halves = Array::<bf16>::ones([1024]);
    halves.softmax_inplace(0)?;
    assert_eq!(halves.cast::<f32>(), Array::full([1024], 1.0 / 1024.0));
    assert_eq!(message(masked.softmax(1)), "softmax: axis 1 is out of range for rank 1");
    Ok(())
}

#[test]
fn running_sums_of_short_and_of_shared_rows_match_the_naive_loop() -> Result<()> {
    for shape @ [_, rows, width] in [[2, 300, 2], [1, 129, 7], [1, 50, 1100], [2, 30, 900]] {
        let a = Array::from_fn(shape, |i| ((i[0] + 3 * i[1] + i[2] * i[2]) % 23) as i64 - 11);
        let mut expected = a.to_vec();
        for place in (0..expected.len()).filter(|place| place / width % rows > 0) {
            expected[place] += expected[place - width];
        }
        assert_eq!(in_pool(8, || a.cumsum(1))?.to_vec(), expected, "{shape:?}");
    }
    Ok(())
}

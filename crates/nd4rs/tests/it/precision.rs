//! Results that plain arithmetic would get wrong: long totals, extreme sizes, large offsets, small
//! terms, long integers and rounded limits.

use nd4rs::prelude::*;
use nd4rs::{Bins, Metric, Result, Rng, Scatter};

use crate::support::message;

/// The value of `0.1_f32`.
const TENTH: f64 = 0.1_f32 as f64;

#[track_caller]
fn near(found: impl Into<f64>, wanted: f64, rtol: f64) {
    let found = found.into();
    assert!((found - wanted).abs() <= rtol * wanted.abs(), "found {found:e}, wanted {wanted:e}");
}

#[test]
fn long_single_totals_do_not_drift() -> Result<()> {
    let values = Array::full([3_000_000], 0.1_f32);
    let groups = Array::<i64>::zeros([3_000_000]);
    near(values.segment_mean(&groups, 1, 0)?[0], TENTH, 1e-7);
    near(values.segment_sum(&groups, 1, 0)?[0], 3e6 * TENTH, 1e-7);
    near(values.cumsum(0)?[-1], 3e6 * TENTH, 1e-7);
    near(values.reshape([INFER, 3])?.cumsum(0)?[[-1, 2]], 1e6 * TENTH, 1e-7);
    near(values.cast::<Complex32>().cumsum(0)?[-1].re, 3e6 * TENTH, 1e-7);
    near(Array::full([100_000], 1.0001_f32).cumprod(0)?[-1], f64::from(1.0001_f32).powf(1e5), 1e-7);
    near(Array::full([100_000], 1.0001_f32).prod(), f64::from(1.0001_f32).powf(1e5), 1e-7);
    let rows = values.reshape([1, INFER])?;
    near(rows.cdist(&Array::zeros(rows.shape()), Metric::Manhattan)?[[0, 0]], 3e6 * TENTH, 3e-6);
    Ok(())
}

#[test]
fn repeated_scatters_are_rounded_once() -> Result<()> {
    let positions = Array::from_fn([100_000], |i| 1 + i[0] % 2);
    // The first target is small beside the job, and the others large or strided.
    for mut totals in
        [Array::zeros([3, 2]), Array::zeros([300_000, 2]), Array::zeros([2, 3]).into_t()]
    {
        totals.scatter(Scatter::Add, &positions, array![0.1_f32, 1.0], 0)?;
        let sums = array![(5e4 * TENTH) as f32, 5e4];
        assert!(totals.row(1)? == sums && totals.row(2)? == sums && totals.count_nonzero() == 4);
    }
    let mut halves = Array::<f16>::zeros([2, 2]);
    halves.scatter_nd(Scatter::Sub, Array::<i32>::ones([4096, 2]), f16::ONE)?;
    assert_eq!(halves.cast::<f32>(), array![[0.0, 0.0], [0.0, -4096.0]]);
    Ok(())
}

#[test]
fn constants_have_no_spread_and_no_correlation() -> Result<()> {
    let constants = array![[0.1_f64, 0.7], [0.1, 0.7], [0.1, 0.7]];
    assert!(constants.corrcoef(0)?.is_nan().all());
    assert_eq!(constants.cov(Ddof(1), 0)?, Array::zeros([2, 2]));
    assert_eq!(constants.std_axis(Ddof(0), 0)?, array![0.0, 0.0]);
    assert_eq!(Array::full([1001], 0.1_f32).var(Ddof(0)), 0.0);
    assert_eq!(array![0.1_f64, f64::NAN, 0.1, 0.1].nanstd(Ddof(1)), 0.0);
    Ok(())
}

#[test]
fn statistics_stay_in_range() -> Result<()> {
    let samples = array![[1.0_f32, 1.0], [2.0, 3.0], [3.0, 2.0]];
    for size in [1e20, 1e-25, 1e38] {
        near((&samples * size).corrcoef(0)?[[0, 1]], 0.5, 1e-6);
        near((&samples * size).std_axis(Ddof(1), 0)?[1], size.into(), 1e-6);
    }
    near((&samples * array![1e25, 1e-25]).cov(Ddof(1), 0)?[[0, 1]], 0.5, 1e-6);
    let huge = array![1.2e308_f64, 1.4e308];
    near(huge.mean(), 1.3e308, 1e-15);
    near(huge.nanmean(), 1.3e308, 1e-15);
    near(huge.segment_mean([0, 0], 1, 0)?[0], 1.3e308, 1e-15);
    near(huge.nanstd(Ddof(0)), 1e307, 1e-14);
    near(array![3e-200_f64, 5e-200].std(Ddof(0)), 1e-200, 1e-15);
    near(Array::full([9], 3e38_f32).mean_axis(0)?.item()?, 3e38, 1e-7);
    near(huge.relative_error(&-&huge, 0.0)?[0], 1.0, 1e-15);
    let seesaw =
        Array::from_fn([4000], |i| if i[0] % 2 == 0 { 2_f64.powi(40) } else { 2_f64.powi(-40) });
    assert_eq!((seesaw.prod(), seesaw.cast::<f32>().nanprod()), (1.0, 1.0));
    Ok(())
}

#[test]
fn a_large_offset_leaves_the_spread() {
    let steps = Array::from_fn([3000], |i| f32::from(i[0] % 3 == 0));
    near((steps + 16e6).var(Ddof(0)), 2.0 / 9.0, 1e-6);
}

#[test]
fn long_integers_are_not_rounded_first() -> Result<()> {
    let base = 1_i64 << 60;
    let close = array![base, base + 1, base + 2];
    near(close.var(Ddof(1)), 1.0, 1e-15);
    near(close.cast::<u64>().expand_dims(1)?.cov(Ddof(1), 0)?[[0, 0]], 1.0, 1e-15);
    assert_eq!(close.distance(base, Metric::Manhattan)?, 3.0);
    assert_eq!(close.distance(base + 2, Metric::Euclidean)?, 5_f64.sqrt());
    let apart = array![base + 3, -base];
    assert_eq!(
        (apart.mean(), apart.median()?, apart.segment_mean([0, 0], 1, 0)?[0]),
        (1.5, 1.5, 1.5)
    );

    let edge = base as f64;
    let around = array![base - 1, base, base + 1];
    assert_eq!(around.histogram(vec![0.0, edge, 2.0 * edge])?.counts, array![1, 2]);
    assert_eq!(around.histogram(vec![0.0, edge])?.counts, array![2]);
    assert_eq!(around.histogram(4)?.counts.sum(), 3);
    let [around, edge] = [AnyArray::from(around), array![edge].into()];
    assert_eq!(around.equal(&edge)?, array![false, true, false]);
    assert_eq!(edge.less(&around)?, array![false, false, true]);
    Ok(())
}

#[test]
fn histograms_have_bins_of_some_width_and_no_nan() -> Result<()> {
    assert_eq!(array![1.0, 2.0, f64::NAN, 4.0].histogram(3)?.counts, array![1, 1, 1]);
    let constant = array![1e17_f64, 1e17].histogram(4)?;
    assert!(constant.edges.diff(1, 0)?.min()? > 0.0 && constant.counts.sum() == 2);
    assert!(
        message(array![1.0, 1.0 + f64::EPSILON].histogram(4)).contains("too narrow for 4 bins")
    );
    let tenths = array![0.0_f32, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];
    let bins = Bins::Range { count: 8, low: 0.0, high: 0.8 };
    assert_eq!(tenths.histogram(bins)?.counts, array![1, 1, 1, 1, 1, 1, 1, 2]);
    assert_eq!(
        array![200.0].cast::<bf16>().histogram(vec![199.5, 200.5, 201.5])?.counts,
        array![1, 0]
    );
    Ok(())
}

#[test]
fn log_sums_keep_their_small_terms() -> Result<()> {
    // This is e^-45.
    let small = 2.8625185805493937e-20;
    near(array![0.0_f64, -45.0].logsumexp(), small, 1e-14);
    near(array![7.0_f64, -38.0].log_softmax(0)?[0], -small, 1e-14);
    near(array![[0.0_f32], [-45.0]].logsumexp_axis(0)?[0], small, 1e-6);
    Ok(())
}

#[test]
fn ranges_of_decimals_stay_below_their_stop() -> Result<()> {
    for start in -20..20_i32 {
        for step in [1, 3, 7, -1, -9] {
            for count in 1..40 {
                let decimals = [start, start + count * step, step];
                let [a, b, c] = decimals.map(|x| f64::from(x) / 10.0);
                assert_eq!(Array::arange(a, b, c)?.len(), count as usize, "{a} {b} {c}");
                let [a, b, c] = decimals.map(|x| x as f32 / 100.0);
                assert_eq!(Array::arange(a, b, c)?.len(), count as usize, "{a} {b} {c}");
            }
        }
    }
    assert_eq!(Array::arange(0.0, 1.0 + f64::EPSILON, 0.25)?.len(), 5);
    assert_eq!(Array::arange(10_000.1_f32, 10_000.4, 0.1)?.len(), 3);
    assert_eq!(Array::arange(5000.3_f32, 5000.7, 0.1)?.len(), 4);
    let [start, stop, step] = [1.0, 1.9, 0.1].map(f16::from_f64);
    assert_eq!(Array::arange(start, stop, step)?.len(), 9);
    Ok(())
}

#[test]
fn distances_of_the_greatest_floats_are_in_range() -> Result<()> {
    use nd4rs::Metric::{Cosine, Jaccard};
    let rows = array![[3e38_f32, 3e38], [0.0, 3e38], [1e-30, 1e-30]];
    for (metric, wanted) in [(Cosine, [0.0, 1.0 - 0.5_f32.sqrt(), 0.0]), (Jaccard, [0.0, 0.5, 1.0])]
    {
        let wanted = ArrayView::from(&wanted[..]);
        assert!(rows.distance_axis(rows.row(0)?, metric, 1)?.allclose(&wanted, 0.0, 1e-6));
        assert!(rows.cdist(&rows, metric)?.row(0)?.allclose(&wanted, 0.0, 1e-6));
    }
    Ok(())
}

#[test]
fn a_product_keeps_its_digits_past_a_subnormal() -> Result<()> {
    for shift in 0..3 {
        let product: f64 = array![1e-161, 1e-161, 1e300].roll(shift, 0)?.prod();
        assert!((product / 1e-22 - 1.0).abs() < 1e-15, "{product}");
    }
    Ok(())
}

#[test]
fn bins_span_long_integers_that_are_close() -> Result<()> {
    let times = Array::arange(0_i64, 5120, 1)? + 1_700_000_000_000_000_000;
    assert_eq!(times.histogram(10)?.counts, Array::full([10], 512));
    Ok(())
}

#[test]
fn whole_powers_keep_their_digits() {
    // These are from 50-digit arithmetic.
    near(array![1.0001_f32].powi(100_000)[0], 22052.015, 1e-7);
    near(array![1.0001_f32].pow(100_000)[0], 22052.015, 1e-7);
    near(Float::powi(1.0001_f32, 100_000), 22052.015, 1e-7);
    near(array![1.0 + 2_f64.powi(-30)].powi(-(1 << 30))[0], 0.367_879_441_342_749_5, 1e-15);
    assert_eq!(array![2_f64.powi(130)].powi(-8)[0], 2_f64.powi(-1000) * 2_f64.powi(-40));
    near(array![Complex64::new(0.0, 1e200)].powi(-1)[0].im, -1e-200, 1e-15);
}

#[test]
fn interpolation_beside_distant_points() -> Result<()> {
    let points = array![f64::NEG_INFINITY, 0.0, 1.0, f64::INFINITY];
    assert_eq!(array![-4.0, 8.0].interp(&points, &array![0.0, 5.0, 6.0, 9.0])?, array![5.0, 6.0]);
    assert_eq!(array![0.0].interp(&array![-1e308, 1e308], &array![0.0, 2.0])?, array![1.0]);
    near(array![-1.0].interp(&array![-1e20, 0.0], &array![1e20, 0.0])?[0], 1.0, 1e-15);
    Ok(())
}

#[test]
fn counts_of_vast_and_rare_events() -> Result<()> {
    let mut rng = Rng::new(0);
    near(rng.binomial([40_000], 10_u64.pow(16), 1.6e-16)?.mean(), 1.6, 0.03);
    let trials = 10_i64.pow(16);
    near(
        (trials - rng.binomial([40_000], trials as u64, 1.0 - f64::EPSILON)?).mean(),
        2.2204,
        0.03,
    );
    for (draws, mean, variance) in [
        (rng.poisson([40_000], 1e17)?, 10_i64.pow(17), 1e17),
        (rng.binomial([40_000], 10_u64.pow(18), 0.75)?, 75 * 10_i64.pow(16), 1.875e17),
    ] {
        near((&draws % 2).mean(), 0.5, 0.03);
        near(draws.var(Ddof(1)), variance, 0.03);
        assert!((draws - mean).mean().abs() < 4.0 * (variance / 40_000.0).sqrt());
    }
    Ok(())
}

#[test]
fn complex_numbers_print_with_one_sign() {
    let z = array![Complex64::new(1.0, 1.0 / 3.0), Complex64::new(1.0, -1.0 / 3.0)];
    assert_eq!(z.to_string(), "[1.+0.33333333j 1.-0.33333333j]");
}

#[test]
fn gelu_keeps_its_digits_far_below_zero() {
    // From mpmath, at 60 digits.
    let cases = [
        (-3.5, -0.0008142017766243376),
        (-6.25, -1.2826646407618368e-09),
        (-12.5, -4.665705373597142e-35),
        (-30.25, -7.891136864367313e-200),
    ];
    for (x, wanted) in cases {
        near(Array::<f64>::full([1], x).gelu()[0], wanted, 1e-15);
    }
    for (x, wanted) in &cases[..3] {
        near(Array::full([1], *x as f32).gelu()[0], *wanted, 5e-7);
    }
}

#[test]
fn strips_that_cancel_do_not_overflow() -> nd4rs::Result<()> {
    assert_eq!(array![-1e308, 1e308, -1e308_f64].trapezoid(2.0, 0)?.item()?, 0.0);
    Ok(())
}

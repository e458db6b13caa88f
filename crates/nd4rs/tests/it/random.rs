//! Random arrays: their distributions, and what they may not depend on.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result, Rng};

use crate::support::{Case, FAMILIES, Laid, Model, at_each_level, failure, in_pool, message};

const DRAWS: usize = 40_000;

/// These are promised never to change. They come from a separate implementation, in Python.
#[test]
fn the_promised_streams_stay_the_same() -> Result<()> {
    let mut rng = Rng::new(42);
    assert_eq!(
        rng.uniform([5], 0.0_f32, 16_777_216.0)?.cast::<u32>(),
        array![10283760, 7861577, 1228624, 5718707, 16571169]
    );
    assert_eq!(rng.uniform([2], 0.0, 1.0)?, array![0.6583155272123093, 0.7735846847302149]);
    assert_eq!(rng.integers([3], -500..500)?, array![170, 339, -207]);
    assert_eq!(rng.bernoulli([4], 0.5)?, array![false, true, true, true]);
    assert_eq!(rng.permutation(5)?, array![0, 2, 3, 1, 4]);
    assert!(rng.normal([2], 0.0, 1.0)?.allclose(
        array![1.0659066196834954, 0.5970250501569155],
        1e-14,
        0.0
    ));
    assert_eq!(rng.stream(7).uniform([1], 0.0, 1.0)?, array![0.6749537112653977]);
    Ok(())
}

#[test]
fn draws_ignore_threads_and_instructions() {
    let draw = || -> Result<Vec<AnyArray>> {
        let (mut rng, shape) = (Rng::new(3), [301, 233]);
        Ok(vec![
            rng.uniform(shape, -1.0_f32, 1.0)?.into(),
            rng.normal(shape, 0.0_f32, 1.0)?.into(),
            rng.log_normal(shape, 0.0_f64, 1.0)?.into(),
            rng.exponential(shape, f16::ONE)?.into(),
            rng.bernoulli(shape, 0.3)?.into(),
            rng.integers(shape, 0..=9_u8)?.into(),
            rng.gamma([5000], 0.5_f64, 1.0)?.into(),
            rng.poisson([5000], 30.0)?.into(),
            rng.binomial([5000], 100, 0.3)?.into(),
            rng.truncated_normal([5000], 0.0_f32, 1.0, -2.0, 2.0)?.into(),
        ])
    };
    let serial = in_pool(1, draw).unwrap();
    [2, 3, 8].into_iter().for_each(|threads| assert!(in_pool(threads, draw).unwrap() == serial));
    at_each_level(|| assert!(draw().unwrap() == serial));
}

#[test]
fn fills_ignore_the_memory_order() -> Result<()> {
    let (uniform, normal) =
        (Rng::new(5).uniform([3, 4, 5], 0.0, 1.0)?, Rng::new(5).normal([3, 4, 5], 1.0, 2.0)?);
    for family in FAMILIES {
        let laid =
            Laid::new(&mut fastrand::Rng::with_seed(1), &[3, 4, 5], family.writable(), |_| -1.0);
        laid.check_write(&Model::of(&uniform), |mut view| {
            Rng::new(5).fill_uniform(&mut view, 0.0, 1.0).unwrap()
        });
        laid.check_write(&Model::of(&normal), |mut view| {
            Rng::new(5).fill_normal(&mut view, 1.0, 2.0).unwrap()
        });
    }
    Ok(())
}

/// Kolmogorov and Smirnov's test at the level 0.001. `mass` is `(P(X < x), P(X <= x))`.
#[track_caller]
fn fits<T: Element>(draws: Result<Array<T>>, mass: impl Fn(f64) -> (f64, f64)) {
    let mut draws = draws.unwrap().cast::<f64>().into_vec();
    draws.sort_by(f64::total_cmp);
    let (n, mut seen) = (draws.len() as f64, 0.0);
    for run in draws.chunk_by(|a, b| a == b) {
        let ((below, up_to), before) = (mass(run[0]), seen);
        seen += run.len() as f64;
        let gap = (before / n - below).abs().max((seen / n - up_to).abs());
        assert!(gap * n.sqrt() < 1.95, "the gap at {} is {gap}", run[0]);
    }
}

fn smooth(cdf: impl Fn(f64) -> f64) -> impl Fn(f64) -> (f64, f64) {
    move |x| (cdf(x), cdf(x))
}

/// Makes a distribution over 0, 1, 2, ... from the chance of 0, and the ratio of each to the last.
fn counted(first: f64, ratio: impl Fn(f64) -> f64) -> impl Fn(f64) -> (f64, f64) {
    move |x| {
        let (below, chance) =
            (1..=x as u32).fold((0.0, first), |(sum, p), k| (sum + p, p * ratio(k.into())));
        (below, below + chance)
    }
}

fn normal_tail(z: f64) -> f64 {
    libm::erfc(z / 2_f64.sqrt()) / 2.0
}

#[test]
fn continuous_distributions_fit() {
    fn check<T: Float>(rng: &mut Rng) {
        let [one, two, three] = [1.0, 2.0, 3.0].map(T::from_f64);
        fits(rng.uniform([DRAWS], -one, three), smooth(|x| (x + 1.0) / 4.0));
        fits(rng.normal([DRAWS], one, two), smooth(|x| normal_tail((1.0 - x) / 2.0)));
        fits(rng.log_normal([DRAWS], one, one), smooth(|x| normal_tail(1.0 - x.ln())));
        fits(rng.exponential([DRAWS], three), smooth(|x| 1.0 - (-x / 3.0).exp()));
        fits(rng.gamma([DRAWS], two, three), smooth(|x| 1.0 - (-x / 3.0).exp() * (1.0 + x / 3.0)));
        fits(rng.gamma([DRAWS], one / two, two), smooth(|x| 1.0 - 2.0 * normal_tail(x.sqrt())));
    }
    let mut rng = Rng::new(10);
    check::<f64>(&mut rng);
    check::<f32>(&mut rng);
    check::<f16>(&mut rng);

    let inf = f64::INFINITY;
    for (low, high) in
        [(-2.0, 2.0), (-0.3, 0.5), (0.0, 1.1), (1.0, inf), (9.0, 9.05), (20.0, 21.0), (-inf, inf)]
    {
        let _case = Case(format!("{low} to {high}"));
        let cdf =
            |z: f64| (normal_tail(low) - normal_tail(z)) / (normal_tail(low) - normal_tail(high));
        fits(
            rng.truncated_normal([DRAWS], 5.0, 2.0, 5.0 + 2.0 * low, 5.0 + 2.0 * high),
            smooth(|x| cdf((x - 5.0) / 2.0)),
        );
        fits(rng.truncated_normal([DRAWS], 0.0, 1.0, -high, -low), smooth(|x| 1.0 - cdf(-x)));
    }
}

#[test]
fn discrete_distributions_fit() {
    let mut rng = Rng::new(11);
    fits(rng.integers([DRAWS], -3..7_i8), |x| ((x + 3.0) / 10.0, (x + 4.0) / 10.0));
    fits(rng.integers::<u64>([DRAWS], ..), smooth(|x| x / 2_f64.powi(64)));
    fits(rng.integers([DRAWS], ..3_u64 << 62), smooth(|x| x / 3.0 / 2_f64.powi(62)));
    fits(rng.bernoulli([DRAWS], 0.2), counted(0.8, |_| 0.25));
    for mean in [0.0, 0.7, 45.0] {
        fits(rng.poisson([DRAWS], mean), counted(f64::exp(-mean), |k| mean / k));
    }
    for (n, p) in [(8.0, 0.3), (400.0, 0.6)] {
        fits(
            rng.binomial([DRAWS], n as u64, p),
            counted(f64::powf(1.0 - p, n), |k| (n - k + 1.0) / k * p / (1.0 - p)),
        );
    }
    let three = array![0, 1, 2];
    fits(rng.choice(&three, DRAWS, 0), counted(1.0 / 3.0, |_| 1.0));
    let weighted =
        rng.choice_weighted(&array![9, 0, 9, 1, 9], &array![0.0, 1.0, 0.0, 3.0, 0.0], DRAWS, 0);
    fits(weighted, counted(0.25, |_| 3.0));

    // Each of the six orders of three things, by its number.
    let number = |order: Array<i64>| 2 * order[0] + i64::from(order[1] > order[2]);
    fits(
        Ok((0..6000).map(|_| number(rng.permutation(3).unwrap())).collect()),
        counted(1.0 / 6.0, |_| 1.0),
    );
    fits(
        Ok((0..6000).map(|_| number(rng.choice_distinct(&three, 3, 0).unwrap())).collect()),
        counted(1.0 / 6.0, |_| 1.0),
    );
}

#[test]
fn neighbours_calls_and_streams_are_uncorrelated() -> Result<()> {
    let mut rng = Rng::new(12);
    let mut others = [rng.stream(0), rng.stream(1), rng.stream(0).stream(0), Rng::new(13)];
    let mut columns =
        vec![rng.normal([DRAWS, 5], 0.0_f32, 1.0)?, rng.normal([DRAWS, 5], 0.0, 1.0)?];
    for other in &mut others {
        columns.push(other.normal([DRAWS, 5], 0.0, 1.0)?);
    }
    let correlations = nd4rs::hstack(&columns)?.corrcoef(0)?;
    assert!(correlations.allclose(Array::eye(30), 0.0, 4.5 / (DRAWS as f64).sqrt()));
    Ok(())
}

#[test]
fn array_parameters_bounds_and_shuffles() -> Result<()> {
    let (means, stds) = (array![[0.0], [100.0]], array![1.0, 0.0, 3.0]);
    let standard = Rng::new(14).normal([2, 3], 0.0, 1.0)?;
    assert_eq!(Rng::new(14).normal([2, 3], &means, &stds)?, &means + &stds * standard);

    let mut rng = Rng::new(15);
    assert!(rng.uniform([DRAWS], bf16::ZERO, bf16::ONE)?.max()? < bf16::ONE);
    assert!(rng.uniform([99], f32::MIN, f32::MAX)?.is_finite().all());
    assert_eq!((rng.bernoulli([99], 1.0)?.all(), rng.bernoulli([99], 0.0)?.any()), (true, false));

    let mut a = Array::arange(0, 60, 1)?.into_reshape([3, 20])?;
    let expected = a.take(rng.clone().permutation(20)?, 1)?;
    rng.shuffle(&mut a, -1)?;
    assert_eq!(a, expected);
    assert_eq!(rng.choice_distinct(&a.ravel(), 50, 0)?.unique().len(), 50);
    Ok(())
}

#[test]
fn bad_parameters_are_errors_and_draw_nothing() {
    let (mut rng, three) = (Rng::new(0), array![1, 2, 3]);
    assert_eq!(
        message(rng.uniform([2], 1.0, 1.0)),
        "uniform: needs finite bounds in order, not 1 and 1"
    );
    assert_eq!(
        message(rng.normal([2], array![0.0, 1.0, 2.0], 1.0)),
        "normal: cannot broadcast [3] to [2]"
    );
    for error in [
        failure(rng.uniform([2], 0.0, f32::INFINITY)),
        failure(rng.normal([2], 0.0, -1.0)),
        failure(rng.log_normal([2], f64::NAN, 1.0)),
        failure(rng.truncated_normal([2], 0.0, 1.0, 2.0, 2.0)),
        failure(rng.truncated_normal([2], 0.0, 0.0, -1.0, 1.0)),
        failure(rng.exponential([2], 0.0)),
        failure(rng.gamma([2], -1.0, 1.0)),
        failure(rng.integers([2], 3..3)),
        failure(rng.bernoulli([2], 1.5)),
        failure(rng.binomial([2], 3, f64::NAN)),
        failure(rng.poisson([2], -0.5)),
        failure(rng.choice(&Array::<u8>::zeros([0]), 1, 0)),
        failure(rng.choice_distinct(&three, 4, 0)),
        failure(rng.choice_weighted(&three, &array![1.0, -1.0, 1.0], 1, 0)),
        failure(rng.choice_weighted(&three, &array![0.0, 0.0, 0.0], 1, 0)),
    ] {
        assert_eq!(error.kind(), &ErrorKind::InvalidArgument, "{error}");
    }
    assert_eq!(failure(rng.uniform([1 << 40, 1 << 40], 0.0, 1.0)).kind(), &ErrorKind::TooLarge);
    assert_eq!(rng, Rng::new(0));
}

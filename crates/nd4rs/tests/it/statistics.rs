//! The further reductions and statistics, against naive loops and certified values.

use nd4rs::prelude::*;
use nd4rs::{Bins, ErrorKind, Quantile, Result};

use crate::order::{by_lanes, tied};
use crate::reductions::{close, mean, variance};
use crate::support::*;

fn numbers(group: &[f64]) -> Vec<f64> {
    group.iter().copied().filter(|x| !x.is_nan()).collect()
}

fn first_best(group: &[f64], sign: f64, skips_nan: bool) -> Option<i64> {
    let best = numbers(group).into_iter().map(|x| sign * x).reduce(f64::max);
    let nan = group.iter().position(|x| x.is_nan() && !skips_nan);
    nan.or_else(|| group.iter().position(|&x| Some(sign * x) == best))
        .map(|position| position as i64)
}

fn quantile(mut group: Vec<f64>, q: f64) -> f64 {
    if group.is_empty() || group.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    group.sort_by(f64::total_cmp);
    let place = q * (group.len() - 1) as f64;
    let (low, high) = (group[place.floor() as usize], group[place.ceil() as usize]);
    if low == high { low } else { low * (1.0 - place.fract()) + high * place.fract() }
}

#[test]
fn further_reductions_match_naive_loops() {
    cases(230, |rng, shape, family| {
        let (laid, axes, q) =
            (Laid::new(rng, shape, family, tied), some_axes(rng, shape.len()), rng.f64());
        let _case = Case(format!("over {axes:?}"));
        let (a, groups) = (laid.view(), laid.model().map(f64::from).groups(&axes));
        let check = |found: Result<Array<f32>>, naive: &dyn Fn(Vec<f64>) -> f64| {
            groups
                .map(naive)
                .check_by(&found.unwrap(), |found, wanted| close(found.into(), wanted, 1e-6));
        };
        groups.map(|g| g.iter().any(|&x| x != 0.0)).check(&a.any_axis(&axes).unwrap());
        groups.map(|g| g.iter().all(|&x| x != 0.0)).check(&a.all_axis(&axes).unwrap());
        groups
            .map(|g| g.iter().filter(|&&x| x != 0.0).count() as i64)
            .check(&a.count_nonzero_axis(&axes).unwrap());
        let hash = |h: u32, x: f32| h.wrapping_mul(31).wrapping_add(x as u32);
        groups
            .map(|g| g.iter().fold(1, |h, &x| hash(h, x as f32)))
            .check(&a.fold_axis(1, hash, &axes).unwrap());
        let spoilt = |g: &[f64]| if g.iter().any(|x| x.is_nan()) { f64::NAN } else { 0.0 };
        check(a.norm_l1_axis(&axes), &|g| g.iter().map(|x| x.abs()).sum());
        check(a.norm_l2_axis(&axes), &|g| g.iter().map(|x| x * x).sum::<f64>().sqrt());
        check(a.norm_max_axis(&axes), &|g| {
            g.iter().fold(0.0, |most, x| x.abs().max(most)) + spoilt(&g)
        });
        check(a.logsumexp_axis(&axes), &|g| g.iter().map(|x| x.exp()).sum::<f64>().ln());
        check(a.nansum_axis(&axes), &|g| numbers(&g).iter().sum());
        check(a.nanmean_axis(&axes), &|g| mean(&numbers(&g)));
        check(a.nanstd_axis(Ddof(1), &axes), &|g| variance(&numbers(&g), 1).sqrt());

        if axes.iter().any(|&axis| shape[axis] == 0) {
            return assert!(
                a.argmax_axis(&axes).is_err()
                    && a.median_axis(&axes).is_err()
                    && a.nanmin_axis(&axes).is_err()
            );
        }
        check(a.nanmin_axis(&axes), &|g| g.into_iter().fold(f64::NAN, f64::min));
        check(a.nanmax_axis(&axes), &|g| g.into_iter().fold(f64::NAN, f64::max));
        check(a.median_axis(&axes), &|g| quantile(g, 0.5));
        check(a.nanquantile_axis(q, &axes), &|g| quantile(numbers(&g), q));
        for (found, sign, skips_nan) in [
            (a.argmax_axis(&axes), 1.0, false),
            (a.argmin_axis(&axes), -1.0, false),
            (a.nanargmax_axis(&axes), 1.0, true),
            (a.nanargmin_axis(&axes), -1.0, true),
        ] {
            let wanted: Option<Vec<_>> =
                groups.data.iter().map(|g| first_best(g, sign, skips_nan)).collect();
            assert!(found.ok().map(Array::into_vec) == wanted, "for {sign} and {skips_nan}");
        }
    });
}

#[test]
fn whole_array_forms_and_products() -> Result<()> {
    let a = array![[1_i32, 2, 3], [4, 5, 6]];
    assert_eq!((a.row(0)?.max()?, a.row(0)?.min()?, a.max_axis(1)?), (3, 1, array![3, 6]));
    assert_eq!(
        (a.prod(), a.prod_axis(0)?, a.median()?, a.norm_l1()),
        (720, array![4, 10, 18], 3.5, 21.0)
    );
    assert_eq!(
        (Array::full([9], 200_u8).prod(), Array::<u8>::zeros([0]).prod()),
        (200_u64.wrapping_pow(9), 1)
    );
    assert_eq!(
        [0.1, 0.5, 0.95].map(|q| a.quantile(Quantile::Weibull(q)).unwrap()),
        [1.0, 3.5, 6.0]
    );
    let holes = array![2.0, f32::NAN, 4.0];
    assert_eq!((holes.nanprod(), holes.nanvar(Ddof(0)), holes.nanmedian()?), (8.0, 1.0, 3.0));
    let signalling = array![5.0, 1.0, f32::from_bits(0x7f80_0001)];
    assert_eq!((signalling.nanmax()?, signalling.nanargmin()?), (5.0, 1));
    assert_eq!(signalling.fmax(2.0)?, array![5.0, 2.0, 2.0]);
    assert_eq!(message(a.quantile(50.0)), "quantile: the share 50 is not from 0 to 1");
    assert_eq!(failure(array![f32::NAN].nanargmax()).kind(), &ErrorKind::Empty);
    Ok(())
}

#[test]
fn the_first_extreme_is_the_first_in_logical_order() -> Result<()> {
    assert_eq!(array![[1, 2, 9], [9, 0, 3]].to_order(Order::F).argmax()?, 2);
    assert_eq!((array![-7.0, -3.0, -5.0].argmax()?, Array::full([99], i8::MIN).argmax()?), (1, 0));
    at_each_level(|| {
        for (len, at) in (1..=70).chain([600]).flat_map(|len| (0..len).map(move |at| (len, at))) {
            let mut a = Array::arange(0.0, len as f32, 1.0).unwrap();
            a[at] = f32::NAN;
            assert_eq!((a.argmax().unwrap(), a.argmin().unwrap()), (at, at));
        }
    });
    Ok(())
}

#[test]
fn norms_neither_overflow_nor_underflow() -> Result<()> {
    let scales = array![[1.0], [2_f64.powi(1020)], [2_f64.powi(-1022) / 8.0], [0.0]];
    let rows = &scales * array![3.0, -4.0];
    assert_eq!(rows.norm_l2_axis(Keep(1))?, &scales * 5.0);
    assert_eq!(rows.row(2)?.norm_l2(), scales[[2, 0]] * 5.0);
    assert_eq!(array![Complex32::new(3e30, 0.0), Complex32::new(0.0, 4e30)].norm_l2(), 5e30);
    assert_eq!(array![1000.0, 1000.0].logsumexp(), 1000.0 + 2_f64.ln());
    Ok(())
}

#[test]
fn variance_agrees_across_shapes_and_with_the_formula() -> Result<()> {
    let a = nd4rs::Rng::new(27).uniform([100, 5, 10, 10], 0.0_f64, 10.0)?;
    let flat = a.reshape_view([100, 500], Order::C)?;
    for ddof in [Ddof(0), Ddof(1)] {
        assert!(a.var_axis(ddof, [1, 2, 3])?.allclose(flat.var_axis(ddof, 1)?, 0.0, 1e-5));
    }
    let formula = (flat.square().sum_axis(1)? - flat.sum_axis(1)?.square() / 500.0) / 500.0;
    assert!(flat.var_axis(Ddof(0), 1)?.allclose(formula, 0.0, 1e-5));
    Ok(())
}

/// NumAcc1 to 4, from NIST's Statistical Reference Datasets, with their certified values.
#[test]
fn nist_s_means_and_deviations_have_eight_digits() {
    let alternating =
        |[mean, low, high]: [f64; 3]| ([vec![mean], [low, high].repeat(500)].concat(), mean, 0.1);
    for (data, mean, deviation) in [
        (vec![10000001.0, 10000003.0, 10000002.0], 10000002.0, 1.0),
        alternating([1.2, 1.1, 1.3]),
        alternating([1000000.2, 1000000.1, 1000000.3]),
        alternating([10000000.2, 10000000.1, 10000000.3]),
    ] {
        let data = Array::from(data);
        assert!(
            (data.mean() / mean - 1.0).abs() < 1e-8
                && (data.std(Ddof(1)) / deviation - 1.0).abs() < 1e-8
        );
        let columns = data.expand_dims(1).unwrap().repeat(3, 1).unwrap();
        assert!(columns.std_axis(Ddof(1), 0).unwrap().allclose(deviation, 1e-8, 0.0));
    }
}

#[test]
fn segments_match_naive_loops() {
    small_cases(231, |rng, shape, family| {
        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let (laid, count) = (Laid::new(rng, shape, family, whole::<i8>), rng.usize(1..6));
        let ids: Vec<_> = (0..shape[axis]).map(|_| rng.usize(..count)).collect();
        let members = |lane: &[i8], id| {
            lane.iter()
                .zip(&ids)
                .filter(|(_, own)| **own == id)
                .map(|(&x, _)| x)
                .collect::<Vec<_>>()
        };
        let (a, segments) = (
            laid.view(),
            by_lanes(&laid.model(), axis, count, |lane| {
                (0..count).map(|id| members(&lane, id)).collect()
            }),
        );
        segments
            .map(|s| s.into_iter().map(i64::from).sum())
            .check(&a.segment_sum(&ids, count, axis).unwrap());
        segments
            .map(|s| s.into_iter().map(i64::from).fold(1, i64::wrapping_mul))
            .check(&a.segment_prod(&ids, count, axis).unwrap());
        segments
            .map(|s| mean(&s.into_iter().map(f64::from).collect::<Vec<_>>()))
            .check(&a.segment_mean(&ids, count, axis).unwrap());
        segments
            .map(|s| s.into_iter().min().unwrap_or(i8::MAX))
            .check(&a.segment_min(&ids, count, axis).unwrap());
        segments
            .map(|s| s.into_iter().max().unwrap_or(i8::MIN))
            .check(&a.segment_max(&ids, count, axis).unwrap());
    });
    assert_eq!(
        message(array![1_i8].segment_sum(vec![2_usize], 2, 0)),
        "segment_sum: id 2 is out of range for 2 segments"
    );
}

#[test]
fn covariances_and_histograms_match_numpy() -> Result<()> {
    let x = array![[0, 2, 1], [1, 1, 5], [2, 0, 3]];
    let by_rows = array![[1.0, -1.0, 1.0], [-1.0, 1.0, -1.0], [1.0, -1.0, 4.0]];
    assert_eq!((x.cov(Ddof(1), 0)?, x.t().cov(Ddof(1), -1)?), (by_rows.clone(), by_rows));
    assert!(x.corrcoef(0)?.row(2)?.allclose(array![0.5, -0.5, 1.0], 1e-15, 0.0));
    let z = array![[Complex64::I, Complex64::ONE], [-Complex64::I, -Complex64::ONE]];
    assert_eq!(
        z.cov(Ddof(0), 0)?,
        array![[Complex64::ONE, Complex64::I], [-Complex64::I, Complex64::ONE]]
    );

    let tenths = Array::arange(0, 11, 1)?.cast::<f64>() / 10.0;
    assert_eq!(tenths.histogram(10)?.counts, array![1, 1, 2, 0, 1, 2, 1, 0, 1, 2]);
    let values = array![-1.0, 0.0, 1.0, 2.0, 9.0, f64::NAN];
    assert_eq!(
        values.histogram(Bins::Range { count: 2, low: 0.0, high: 2.0 })?.counts,
        array![1, 2]
    );
    assert_eq!(
        values.histogram(Bins::Edges(vec![f64::NEG_INFINITY, 1.0, 1.5, 9.0]))?.counts,
        array![2, 1, 2]
    );
    assert_eq!(array![3.0].histogram(2)?.edges, array![2.5, 3.0, 3.5]);
    assert_eq!(values.histogram(2)?.counts, array![4, 1]);
    let unbounded = array![0.0, f64::INFINITY];
    assert_eq!(message(unbounded.histogram(3)), "histogram: cannot divide 0 to inf into bins");
    assert_eq!(message(tenths.histogram(0)), "histogram: needs at least one bin");
    assert!(tenths.histogram(Bins::Edges(vec![1.0, 0.0])).is_err());

    assert_eq!(x.bincount(7)?, array![2, 3, 2, 1, 0, 1, 0]);
    assert_eq!(message(array![1, -2].bincount(0)), "bincount: cannot count the negative value -2");
    assert_eq!(failure(array![u64::MAX].bincount(0)).kind(), &ErrorKind::TooLarge);
    Ok(())
}

#[test]
fn unequal_bins_hold_their_lower_edge_and_the_last_holds_both() -> Result<()> {
    let edges = [0.0, 1.0, 1.0, 4.0, 9.0, 50.0];
    let values: Array<f64> = (-10..120).map(|i| f64::from(i) / 2.0).chain([f64::NAN]).collect();
    assert_eq!(values.histogram(edges.to_vec())?.counts, array![2, 0, 6, 10, 83]);
    Ok(())
}

#[test]
fn any_and_all_find_a_lone_element_of_a_long_lane() {
    for len in [1024, 5000, 300_000] {
        let places = [None, Some(0), Some(len / 2), Some(len - 1)];
        let marks = Array::from_fn([4, len], |i| places[i[0]] == Some(i[1]));
        assert_eq!(marks.any_axis(1).unwrap(), array![false, true, true, true]);
        assert_eq!((!marks).all_axis(Keep(1)).unwrap(), array![[true], [false], [false], [false]]);
    }
}

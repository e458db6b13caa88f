//! Sorting and searching against the standard library's stable sort.

use std::cmp::Ordering;

use nd4rs::prelude::*;
use nd4rs::{Ordered, Result, Side};

use crate::chains::replaced;
use crate::support::*;

/// Returns one of a few values, so that there are many ties.
pub(crate) fn tied(rng: &mut Rng) -> f32 {
    match rng.u32(0..200) {
        0 => [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0][rng.usize(..5)],
        _ => whole(rng),
    }
}

fn ascending(a: f32, b: f32) -> Ordering {
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

/// Returns the model whose lanes along `axis`, each of `len`, are `f` of those of `model`.
pub(crate) fn by_lanes<T: Clone, U: Clone>(
    model: &Model<T>,
    axis: usize,
    len: usize,
    f: impl Fn(Vec<T>) -> Vec<U>,
) -> Model<U> {
    let lanes = model.groups(&[axis]).map(f);
    Model::from_fn(&replaced(&model.shape, axis, &[len]), |i| {
        lanes.data[lanes.position(&replaced(i, axis, &[]))][i[axis]].clone()
    })
}

#[test]
fn lanes_sort_stably_with_nan_last() {
    cases(210, |rng, shape, family| {
        let Some(axis) = rng.choice(0..shape.len()) else { return };
        let (laid, len) = (Laid::new(rng, shape, family.writable(), tied), shape[axis]);
        let ranked = |k: usize, order: fn(f32, f32) -> Ordering| {
            by_lanes(&laid.model(), axis, k, |lane| {
                let mut pairs: Vec<_> = lane.into_iter().zip(0_i64..).collect();
                pairs.sort_by(|a, b| order(a.0, b.0));
                pairs
            })
        };
        let sorted = ranked(len, ascending);
        sorted.map(|pair| pair.1).check(&laid.view().argsort(axis).unwrap());
        sorted.map(|pair| pair.0).check(&laid.view().sorted(axis).unwrap());
        laid.check_write(&sorted.map(|pair| pair.0), |mut view| view.sort(axis).unwrap());

        let k = rng.usize(0..=len).min(rng.usize(0..40));
        let (top, best) = (laid.view().top_k(k, axis).unwrap(), ranked(k, |a, b| ascending(b, a)));
        best.map(|pair| pair.0).check(&top.values);
        best.map(|pair| pair.1).check(&top.indices);
        assert!(top.indices.is_contiguous(Order::C));
    });
}

/// Checks the sorts and the extremes of a vector of `len` elements made from random bits.
fn check_vector<T: Ordered>(rng: &mut Rng, len: usize, make: impl Fn(u64) -> T) {
    let _case = Case(format!("{len} of {}", T::DTYPE));
    // Shifting gives ties, and values that crowd into few buckets.
    let a: Array<T> =
        (0..len).map(|_| make(rng.u64(..) >> [0, 0, 20, 56][rng.usize(..4)])).collect();
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap_or(is_nan(a).cmp(&is_nan(b)));
    let mut pairs: Vec<_> = a.iter().copied().zip(0_i64..).collect();
    pairs.sort_by(|a, b| order(&a.0, &b.0));
    assert!(a.argsort(0).unwrap().iter().eq(pairs.iter().map(|pair| &pair.1)));
    assert!(a.sorted(0).unwrap().iter().zip(&pairs).all(|(x, pair)| order(x, &pair.0).is_eq()));

    let first_nan = pairs.iter().find(|pair| is_nan(&pair.0));
    assert_eq!(a.argmin().unwrap() as i64, first_nan.unwrap_or(&pairs[0]).1);
    pairs.sort_by(|a, b| order(&b.0, &a.0));
    assert_eq!(a.argmax().unwrap() as i64, pairs[0].1);
    let k = len.div_ceil(2).min(20);
    assert!(a.top_k(k, 0).unwrap().indices.iter().eq(pairs[..k].iter().map(|pair| &pair.1)));
}

#[test]
fn every_bit_pattern_sorts_at_every_size() {
    let rng = &mut Rng::with_seed(212);
    for len in [1, 3, 6, 7, 16, 17, 37, 600, 9000, 300_001] {
        check_vector(rng, len, f64::from_bits);
        check_vector(rng, len, |bits| f32::from_bits(bits as u32));
        check_vector(rng, len, |bits| f16::from_bits(bits as u16));
        check_vector(rng, len, u64::cast_signed);
        check_vector(rng, len, |bits| bits as i8);
        check_vector(rng, len, |bits| bits as u32);
    }
}

#[test]
fn every_short_length_and_pattern_sorts() {
    let rng = &mut Rng::with_seed(213);
    at_each_level(|| {
        for len in (0..600).chain([5000, 70_001]) {
            let patterns: [&dyn Fn(u64, u64) -> u64; 6] = [
                &|_, bits| bits,
                &|_, bits| [0, 1, u64::MAX][bits as usize % 3],
                &|_, _| 0,
                &|i, _| i,
                &|i, _| i.min(len - i),
                &|i, bits| if i % 50 == 0 { bits } else { u64::MAX },
            ];
            for pattern in patterns {
                let mut wide: Vec<_> = (0..len).map(|i| pattern(i, rng.u64(..))).collect();
                let mut narrow: Vec<_> = wide.iter().map(|&x| x as u32).collect();
                let found =
                    (Array::from(wide.clone()).sorted(0), Array::from(narrow.clone()).sorted(0));
                wide.sort_unstable();
                narrow.sort_unstable();
                assert!(found.0.unwrap().to_vec() == wide && found.1.unwrap().to_vec() == narrow);
            }
        }
    });
}

#[test]
fn isin_and_interp() -> Result<()> {
    let a = array![[f64::NAN, -0.0], [1.5, 9.0]];
    assert_eq!(a.isin(array![f64::NAN, 9.0, 0.0]), array![[false, true], [false, true]]);
    let (known, values) = (array![1.0, 2.0, 2.0, 4.0], array![10.0, 20.0, 0.0, 8.0]);
    let found = array![0.0, 1.25, 2.0, 3.0, f64::INFINITY].interp(&known, &values)?;
    assert_eq!(found, array![10.0, 12.5, 0.0, 4.0, 8.0]);
    assert!(a.interp(&known, &values)?[[0, 0]].is_nan());
    assert!(message(a.interp(&values, &known)).contains("not in ascending order"));
    assert!(message(a.interp(&known, &a)).contains("not [4] and [2, 2]"));
    Ok(())
}

#[test]
fn unique_and_searchsorted() {
    small_cases(211, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, tied);
        let (model, all) = (laid.model(), laid.view().unique_all());
        let mut distinct = model.data.clone();
        distinct.sort_by(|a, b| ascending(*a, *b));
        distinct.dedup_by(|a, b| ascending(*a, *b).is_eq());
        let distinct = Model { shape: vec![distinct.len()], data: distinct };
        let count = |values: &[f32], x, test: fn(Ordering) -> bool| {
            values.iter().filter(|&&v| test(ascending(v, x))).count() as i64
        };

        distinct.check(&laid.view().unique());
        distinct.check(&all.values);
        distinct.map(|x| count(&model.data, x, Ordering::is_eq)).check(&all.counts);
        distinct
            .map(|x| model.data.iter().position(|&v| ascending(v, x).is_eq()).unwrap() as i64)
            .check(&all.indices);
        model.map(|x| count(&distinct.data, x, Ordering::is_lt)).check(&all.inverse);
        model
            .map(|x| count(&distinct.data, x, Ordering::is_lt))
            .check(&all.values.searchsorted(laid.view(), Side::Left).unwrap());
        model
            .map(|x| count(&distinct.data, x, Ordering::is_le))
            .check(&all.values.searchsorted(laid.view(), Side::Right).unwrap());
    });
}

#[test]
fn offsets_and_signed_nans_do_not_disturb_a_sort() -> Result<()> {
    let a = array![[5, 6, 7, 8], [40, 10, 30, 20]];
    assert_eq!(a.slice(s![1..])?.argsort(-1)?, array![[1, 3, 2, 0]]);
    assert_eq!(a.slice(s![1..])?.sorted(-1)?, array![[10, 20, 30, 40]]);

    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let s = array![4.0, nan, -1.0, -nan, inf, 2.0];
    Model::of(&array![-1.0, 2.0, 4.0, inf, nan, nan]).check(&s.sorted(0)?);
    assert_eq!(s.argsort(0)?, array![2, 5, 0, 4, 1, 3]);

    assert_eq!(message(a.top_k(3, 0)), "top_k: cannot take 3 from axis 0 of length 2");
    assert_eq!(
        message(a.searchsorted(1, Side::Left)),
        "searchsorted: needs a vector, but the shape is [2, 4]"
    );
    Ok(())
}

#[test]
fn sorting_keeps_the_bits_of_a_signalling_nan() -> Result<()> {
    let halves = array![0x7c01, 0x3c00].map(f16::from_bits);
    assert_eq!(halves.sorted(0)?.map(f16::to_bits), array![0x3c00, 0x7c01]);
    Ok(())
}

#[test]
fn wide_keys_that_differ_in_their_last_bits_keep_their_order() -> Result<()> {
    let mut rng = Rng::with_seed(43);
    let keys: Array<i64> = (0..5000).map(|_| (rng.i64(-2..2) << 61) + rng.i64(0..50)).collect();
    let mut order: Vec<i64> = (0..5000).collect();
    order.sort_by_key(|&place| keys[place]);
    assert_eq!(keys.argsort(0)?.into_vec(), order);
    for k in [0, 17, 2500, 4999] {
        let mut places = keys.argpartition(k, 0)?.into_vec();
        let pivot = keys[order[k]];
        assert_eq!(keys[places[k]], pivot);
        assert!(places[..k].iter().all(|&place| keys[place] <= pivot));
        assert!(places[k..].iter().all(|&place| keys[place] >= pivot));
        places.sort_unstable();
        assert!(places.into_iter().eq(0..5000));
    }
    Ok(())
}

#[test]
fn membership_holds_for_close_and_far_values() {
    let mut rng = Rng::with_seed(44);
    let mut tested: Vec<i64> = (0..3000).map(|_| rng.i64(-300..300)).collect();
    tested.extend([i64::MIN, i64::MAX]);
    let tested: Array<i64> = tested.into_iter().collect();
    for extra in [0, i64::MIN, i64::MAX] {
        let members: Array<i64> = (0..100).map(|_| rng.i64(-200..200)).chain([extra]).collect();
        let wanted = Model::of(&tested).map(|x| members.iter().any(|&member| member == x));
        wanted.check(&tested.isin(&members));
    }
}

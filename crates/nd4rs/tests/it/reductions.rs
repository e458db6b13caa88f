//! Reductions against the naive model, and their accuracy.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Ordered, Result, match_dtype};

use crate::support::*;

pub(crate) fn close(found: f64, wanted: f64, tolerance: f64) -> bool {
    (found - wanted).abs() <= tolerance * (1.0 + wanted.abs())
        || found == wanted
        || (found.is_nan() && wanted.is_nan())
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn variance(values: &[f64], ddof: usize) -> f64 {
    let mean = mean(values);
    values.iter().map(|x| (x - mean).powi(2)).sum::<f64>()
        / values.len().saturating_sub(ddof) as f64
}

/// Checks each reduction over some axes and over all, on whole numbers.
fn check<T: Ordered>(rng: &mut Rng, shape: &[usize], family: Family) {
    let (laid, axes) = (Laid::new(rng, shape, family, whole::<T>), some_axes(rng, shape.len()));
    let _case = Case(format!("{} over {axes:?}, strides {:?}", T::DTYPE, laid.strides));
    let (a, model) = (laid.view(), laid.model().map(T::cast::<f64>));
    let groups = model.groups(&axes);
    let tolerance = 4.0 * T::Norm::EPSILON.to_f64().max(1e-12);
    let near = |found: T::Norm, wanted| close(found.to_f64(), wanted, tolerance);

    let sum = |values: &[f64]| values.iter().sum::<f64>().cast::<T::Sum>();
    groups.map(|g| sum(&g)).check(&a.sum_axis(&axes).unwrap());
    assert_eq!(a.sum(), sum(&model.data));
    groups.map(|g| mean(&g)).check_by(&a.mean_axis(&axes).unwrap().cast(), near);
    assert!(near(a.mean().cast(), mean(&model.data)));
    groups.map(|g| variance(&g, 1)).check_by(&a.var_axis(Ddof(1), &axes).unwrap(), near);
    assert!(near(a.var(Ddof(0)), variance(&model.data, 0)));
    groups.map(|g| variance(&g, 0).sqrt()).check_by(&a.std_axis(Ddof(0), &axes).unwrap(), near);
    assert!(near(a.std(Ddof(1)), variance(&model.data, 1).sqrt()));

    let extreme = |values: Vec<f64>, pick: fn(f64, f64) -> f64| {
        values.into_iter().reduce(pick).map(f64::cast::<T>)
    };
    assert_eq!(a.min().ok(), extreme(model.data.clone(), f64::min));
    assert_eq!(a.max().ok(), extreme(model.data.clone(), f64::max));
    if axes.iter().any(|&axis| shape[axis] == 0) {
        assert_eq!(failure(a.max_axis(&axes)).kind(), &ErrorKind::Empty);
    } else {
        groups.map(|g| extreme(g, f64::min).unwrap()).check(&a.min_axis(&axes).unwrap());
        groups.map(|g| extreme(g, f64::max).unwrap()).check(&a.max_axis(&axes).unwrap());
    }

    let kept: Vec<_> =
        (0..shape.len()).map(|a| if axes.contains(&a) { 1 } else { shape[a] }).collect();
    let sums = a.sum_axis(Keep(&axes)).unwrap();
    assert!(sums.shape() == kept && sums.is_contiguous(Order::C));
}

#[test]
fn reductions_match_naive_loops() {
    cases(30, check::<f32>);
    cases(31, |rng, shape, family| match rng.u32(0..5) {
        0 => check::<f64>(rng, shape, family),
        1 => check::<u8>(rng, shape, family),
        2 => check::<i64>(rng, shape, family),
        3 => check::<bool>(rng, shape, family),
        _ => check::<f16>(rng, shape, family),
    });
}

#[test]
fn each_element_is_merged_exactly_once() {
    cases(32, |rng, shape, family| {
        let (laid, axes) =
            (Laid::new(rng, shape, family, |rng| rng.u64(..)), some_axes(rng, shape.len()));
        let expected = laid.model().groups(&axes).map(|g| g.into_iter().fold(0, u64::wrapping_add));
        expected.check(&laid.view().reduce_axis(0, u64::wrapping_add, &axes).unwrap());
    });
}

#[test]
fn rows_of_every_length_reduce_in_both_directions() -> Result<()> {
    let mut rng = Rng::with_seed(34);
    for cols in (1..=70).chain([127, 128, 129, 300, 2048, 2049, 4097]) {
        let shape = [9000 / cols + 3, cols];
        let laid = Laid::new(&mut rng, &shape, FAMILIES[cols % 3], whole::<f32>);
        let (a, _case) = (laid.view(), Case(format!("{shape:?}, strides {:?}", laid.strides)));
        for axis in 0..2 {
            let groups = laid.model().groups(&[axis]);
            groups.map(|g| g.iter().sum()).check(&a.sum_axis(axis)?);
            let first_greatest = |g: Vec<f32>| {
                (0..g.len()).fold(0, |at, i| if g[i] > g[at] { i } else { at }) as i64
            };
            groups.map(first_greatest).check(&a.argmax_axis(axis)?);
        }
    }
    Ok(())
}

#[test]
fn any_and_all_find_a_lone_element_anywhere() {
    for at in [0, 4095, 4096, 20_479, 20_480, 29_999] {
        let mut flags = Array::<bool>::zeros([30_000]);
        assert!(!flags.any() && (!&flags).all());
        flags[at] = true;
        assert!(flags.any() && !(!&flags).all() && flags != Array::zeros([30_000]));
        let turned = flags.reshape_view([100, 300], Order::C).unwrap().flip(1).unwrap().t();
        assert!(turned.any() && turned.count_nonzero() == 1);
    }
}

#[test]
fn complex_numbers_reduce_too() -> Result<()> {
    let z = array![[Complex32::new(1.0, 2.0), Complex32::new(3.0, -2.0)]];
    assert_eq!((z.sum(), z.mean()), (Complex32::new(4.0, 0.0), Complex32::new(2.0, 0.0)));
    assert_eq!((z.var(Ddof(0)), z.var_axis(Ddof(1), 1)?), (5.0, array![10.0]));
    Ok(())
}

#[test]
fn neither_threads_nor_instructions_change_a_bit() {
    let mut rng = Rng::with_seed(33);
    for (shape, family) in
        [[1_000_003, 1], [300_000, 3], [700, 1500], [5, 200_000], [20_000, 40]].iter().zip(FAMILIES)
    {
        let laid = Laid::new(&mut rng, shape, family, fraction::<f32>);
        let results = || {
            let a = laid.view();
            (
                a.sum(),
                a.var(Ddof(0)),
                a.sum_axis(0).unwrap(),
                a.var_axis(Ddof(0), 1).unwrap(),
                a.softmax(0).unwrap(),
                a.norm_l2(),
                a.logsumexp(),
                a.nanmean(),
                a.argmax_axis(1).unwrap(),
            )
        };
        let serial = in_pool(1, results);
        [2, 3, 8].into_iter().for_each(|threads| assert!(in_pool(threads, results) == serial));
        at_each_level(|| assert!(results() == serial));
    }
}

#[test]
fn sums_are_pairwise_along_every_axis() -> Result<()> {
    // A running f32 sum would give means of 0.8 and 3.2.
    let rows = array![1.0_f32, 3.0].broadcast_to([20_971_520, 2])?.to_owned();
    assert_eq!(rows.sum_axis(0)?, array![20_971_520.0, 62_914_560.0]);
    assert_eq!(rows.mean_axis(0)?, array![1.0, 3.0]);

    let tenths = Array::full([3000, 1100], 0.1_f32);
    let error = |sums: Array<f32>, n: f64| {
        sums.map(|s| (f64::from(s) / n / f64::from(0.1_f32) - 1.0).abs()).max()
    };
    for (axes, n) in [(&[0][..], 3000.0), (&[1], 1100.0), (&[0, 1], 3.3e6)] {
        assert!(error(tenths.sum_axis(axes)?, n)? < 4.0 * f64::from(f32::EPSILON));
    }
    Ok(())
}

#[test]
fn narrow_types_accumulate_in_wide_ones() -> Result<()> {
    assert_eq!(Array::<f16>::ones([3000, 2]).sum_axis(0)?.cast::<i32>(), array![3000, 3000]);
    assert_eq!(Array::full([100], f16::from_f32(1000.0)).mean().to_f32(), 1000.0);
    assert_eq!(Array::<bf16>::ones([1024]).sum().to_f32(), 1024.0);
    let bytes = array![200_u8, 250, 240];
    assert_eq!((bytes.mean(), bytes.sum()), (230.0, 690));
    assert_eq!(Array::full([3], 1_i64 << 62).mean(), 2.0_f64.powi(62));
    assert_eq!(Array::<bool>::ones([700]).sum(), 700);
    Ok(())
}

#[test]
fn narrow_sums_and_counts_do_not_wrap() {
    at_each_level(|| {
        for len in [32_768, 32_769, 400_001] {
            assert_eq!(Array::full([len], u16::MAX).sum(), 65_535 * len as u64);
            assert_eq!(Array::full([len], i16::MIN).sum(), -32_768 * len as i64);
            assert_eq!(Array::full([len], -7_i8).count_nonzero(), len);
            let thirds = Array::from_fn([len], |i| i[0] % 3 == 0);
            assert_eq!(thirds.sum() as usize, len.div_ceil(3));
            assert_eq!(thirds.slice(s![..;2]).unwrap().count_nonzero(), len.div_ceil(6));
        }
    });
}

#[test]
fn a_nan_anywhere_is_the_extreme() {
    fn check<T: Float>() {
        for (len, at) in (1..=70).chain([300]).flat_map(|len| (0..len).map(move |at| (len, at))) {
            let mut a = Array::arange(0, len, 1).unwrap().cast::<T>();
            a[[at]] = T::NAN;
            assert!(a.max().unwrap().is_nan() && a.min().unwrap().is_nan(), "{at} of {len}");
        }
    }
    at_each_level(|| {
        DType::ALL.iter().for_each(|&dtype| match_dtype!(dtype, T: Float => check::<T>(), _ => ()))
    });
}

#[test]
fn bad_axes_name_the_values() {
    let a = Array::<f32>::zeros([2, 0]);
    assert_eq!(message(a.sum_axis(-3)), "sum_axis: axis -3 is out of range for rank 2");
    assert_eq!(message(a.var_axis(Ddof(0), Keep([0, -2]))), "var_axis: axis 0 is named twice");
    assert_eq!(message(a.min()), "min: needs an element, but axis 1 of [2, 0] is empty");
}

#[test]
fn the_first_extreme_of_a_long_vector_is_found_wherever_it_lies() -> Result<()> {
    let len = 5 * 8192 + 77;
    for place in [0, 8191, 8192, 30_000, 5 * 8192, len - 2] {
        let mut a = Array::from_fn([len], |i| (i[0] % 100) as f64);
        (a[place], a[len - 1]) = (100.0, 100.0);
        assert_eq!((a.argmax()?, (-&a).argmin()?), (place, place));
        a[place] = f64::NAN;
        assert_eq!((a.argmax()?, a.argmin()?, a.nanargmax()?), (place, place, len - 1));
    }
    assert_eq!(Array::full([len], i32::MIN).argmax()?, 0);
    assert!(Array::full([len], f32::NAN).nanargmax().is_err());
    Ok(())
}

#[test]
fn windows_across_rows_match_the_naive_loop() -> Result<()> {
    for (shape, window) in [([1, 9, 8], 1), ([3, 11, 13], 4), ([1, 700, 99], 12), ([2, 5, 17], 5)] {
        let a = Array::from_fn(shape, |i| ((i[0] * 5 + i[1] * i[1] + i[2] * 7) % 23) as f32);
        let rolled = [shape[0], shape[1] - window + 1, shape[2]];
        let naive = |merge: fn(f32, f32) -> f32| {
            Array::from_fn(rolled, |i| {
                (0..window).map(|j| a[[i[0], i[1] + j, i[2]]]).reduce(merge).unwrap()
            })
        };
        assert_eq!(a.rolling_sum(window, 1)?, naive(|x, y| x + y));
        assert_eq!(a.rolling_max(window, 1)?, naive(f32::max));
    }
    Ok(())
}

#[test]
fn short_windows_on_long_lanes_match_the_naive_loop() -> Result<()> {
    let mut rng = Rng::with_seed(31);
    for (shape, axis) in [([3, 1, 700], 2), ([1, 40_000, 1], 1), ([5, 30, 7], 1), ([20, 9, 11], 0)]
    {
        let laid = Laid::any(&mut rng, &shape, whole::<f32>);
        let model = laid.model();
        for window in [1, 2, 5, 12, 13] {
            let mut rolled = shape;
            rolled[axis] -= window - 1;
            let windows = Model::from_fn(&rolled, |index| {
                let shifted = |place| {
                    let mut index = index.to_vec();
                    index[axis] += place;
                    model.at(&index)
                };
                Vec::from_iter((0..window).map(shifted))
            });
            windows.map(|each| each.iter().sum()).check(&laid.view().rolling_sum(window, axis)?);
            let greatest = windows.map(|each| each.into_iter().fold(f32::MIN, f32::max));
            greatest.check(&laid.view().rolling_max(window, axis)?);
        }
    }
    Ok(())
}

#[test]
fn one_flag_is_found_wherever_it_lies() {
    let len = 400_000;
    let mut flags = Array::full([len], false);
    assert!(!flags.any());
    for place in [0, 65_535, 65_536, 250_001, len - 1] {
        flags[place] = true;
        assert!(flags.any() && !(!&flags).all(), "{place}");
        flags[place] = false;
    }
}

#[test]
fn groups_that_lie_side_by_side_are_each_taken_whole() -> Result<()> {
    // Each column is a rotation of 0 to 300, plus its own number.
    let a = Array::from_fn([301, 45], |i| ((i[0] + 7 * i[1]) % 301 + i[1]) as f64);
    assert_eq!(a.median_axis(0)?, Array::arange(150.0, 195.0, 1.0)?);
    assert_eq!(a.flip(0)?.sorted(0)?, Array::from_fn([301, 45], |i| (i[0] + i[1]) as f64));
    assert_eq!(a.column(2)?.flip(0)?.argmin()?, 13);
    let mut long = Array::<f32>::zeros([20_000]);
    for place in [100, 9000, 19_990] {
        long[place] = place as f32;
        assert_eq!(long.flip(0)?.argmax()?, 19_999 - place);
    }
    Ok(())
}

#[test]
fn long_rows_with_gaps_between_them_are_each_reduced() -> Result<()> {
    let wide = Array::from_fn([3, 37, 310], |i| ((i[0] + 3 * i[1] + i[2] * i[2]) % 101) as i64);
    let flipped = wide.flip(1)?;
    for len in [127, 128, 300] {
        let rows = flipped.slice_axis(..len, -1)?;
        let sum = |plane: usize, row: usize, power: u32| -> i64 {
            (0..len).map(|column| rows[[plane, row, column]].pow(power)).sum()
        };
        assert_eq!(rows.sum_axis(-1)?, Array::from_fn([3, 37], |i| sum(i[0], i[1], 1)));
        assert_eq!(rows.vecdot(&rows, -1)?, Array::from_fn([3, 37], |i| sum(i[0], i[1], 2)));
        let over_planes = |row: &[usize]| (0..3).map(|plane| sum(plane, row[0], 1)).sum::<i64>();
        assert_eq!(rows.sum_axis([0, 2])?, Array::from_fn([37], over_planes));
    }
    Ok(())
}

//! Products against the naive model.

use nd4rs::prelude::*;
use nd4rs::{Number, Result, match_dtype, with_threads};

use crate::support::*;
use crate::{on_each_back_end, suite};

/// Multiplies batches of matrices in exact arithmetic. The left batch has the result's shape.
pub(crate) fn naive_matmul(a: &Model<Complex64>, b: &Model<Complex64>) -> Model<Complex64> {
    let (rank, k) = (a.shape.len(), b.shape[b.shape.len() - 2]);
    let shape = [&a.shape[..rank - 1], &b.shape[b.shape.len() - 1..]].concat();
    Model::from_fn(&shape, |index| {
        let (batch, place) = index.split_at(rank - 2);
        let row = a.position(&[batch, &[place[0], 0]].concat());
        let column = b.position(&[batch, &[0, place[1]]].concat());
        (0..k).map(|l| a.data[row + l] * b.data[column + l * shape[rank - 1]]).sum()
    })
}

fn check<T: Number>(rng: &mut Rng, batch: &[usize], [m, k, n]: [usize; 3], family: Family) {
    let _case = Case(format!("{} {batch:?} of {m} x {k} x {n}, {family:?}", T::DTYPE));
    let a = Laid::new(rng, &[batch, &[m, k]].concat(), family, whole::<T>);
    let right_shape = [&broadcastable(rng, batch)[..], &[k, n]].concat();
    let b = Laid::any(rng, &right_shape, whole::<T>);
    let exact = naive_matmul(&a.model().map(T::cast), &b.model().map(T::cast));
    let wrapped =
        |z: Complex64| if T::DTYPE.is_integer() { (z.re as i64).cast::<T>() } else { z.cast() };
    let product = a.view().matmul(&b.view()).unwrap();
    exact.map(wrapped).check(&product);
    assert!(product.is_contiguous(Order::C));

    let out_family = Family::any(rng).writable();
    let (out, stale) = (
        Laid::new(rng, &exact.shape, out_family, whole::<T>),
        Laid::new(rng, &exact.shape, out_family, |_| f64::NAN.cast::<T>()),
    );
    stale.check_write(&exact.map(wrapped), |mut out| {
        a.view().matmul_into(&b.view(), &mut out).unwrap()
    });
    let combined = exact.zip(&out.model(), |product, old| match T::DTYPE.is_integer() {
        true => wrapped(product).times(2.cast()).plus(old.times(4.cast())),
        false => (2.0 * product + 4.0 * old.cast::<Complex64>()).cast(),
    });
    out.check_write(&combined, |mut out| {
        out.gemm(2.cast(), &a.view(), &b.view(), 4.cast()).unwrap()
    });
}

#[test]
fn matmul_matches_the_naive_loop() {
    let mut rng = Rng::with_seed(50);
    on_each_back_end(|| {
        at_each_level(|| {
            for (&dtype, family) in
                DType::ALL.iter().flat_map(|dtype| FAMILIES.map(|family| (dtype, family)))
            {
                let batch: Vec<_> = (0..rng.usize(0..3)).map(|_| rng.usize(1..4)).collect();
                let lengths = [(); 3].map(|()| [0, 1, 1, 2, 3, 4, 9, 17, 35][rng.usize(..9)]);
                match_dtype!(dtype, T: Number => check::<T>(&mut rng, &batch, lengths, family), _ => ());
            }
        })
    });
}

#[test]
fn batches_of_tiny_matrices_match_the_naive_loop() {
    let mut rng = Rng::with_seed(52);
    for (k, n) in (2..=5).flat_map(|k| (2..=5).map(move |n| (k, n))) {
        let m = rng.usize(1..6);
        check::<f32>(&mut rng, &[7], [m, k, n], FAMILIES[0]);
        check::<f64>(&mut rng, &[2, 3], [m, k, n], FAMILIES[0]);
    }
}

#[test]
fn many_points_multiply_a_tiny_matrix_or_vector() {
    let mut rng = Rng::with_seed(56);
    for (k, n) in (2..=4).flat_map(|k| (1..=4).map(move |n| (k, n))) {
        check::<f32>(&mut rng, &[], [37, k, n], FAMILIES[0]);
    }
    check::<f64>(&mut rng, &[], [9001, 3, 2], FAMILIES[0]);
    let points = Array::from_fn([20_001, 3], |i| (i[0] + i[1]) as f64);
    let wanted = Array::from_fn([20_001], |i| (7 * i[0] + 10) as f64);
    assert_eq!(points.matmul(&array![1.0, 2.0, 4.0]).unwrap(), wanted);
}

#[test]
fn large_products_use_threads_and_panels() {
    let mut rng = Rng::with_seed(51);
    let sizes = [
        (&[][..], [23, 140, 530]),
        (&[], [300, 900, 1]),
        (&[], [2, 3000, 3]),
        (&[500], [16, 9, 16]),
    ];
    for (i, family) in FAMILIES.into_iter().enumerate() {
        let (batch, lengths) = sizes[i % sizes.len()];
        on_each_back_end(|| check::<f32>(&mut rng, batch, lengths, family));
        check::<i32>(&mut rng, batch, lengths, family);
    }
    for lengths in [[301, 70, 1], [9, 9001, 7], [530, 50, 23]] {
        in_pool(3, || on_each_back_end(|| check::<f64>(&mut rng, &[], lengths, FAMILIES[0])));
    }
    check::<f64>(&mut rng, &[], [5, 9001, 9], FAMILIES[0]);
    check::<Complex64>(&mut rng, &[], [5, 9001, 9], FAMILIES[0]);
    for threads in [8, 32] {
        in_pool(threads, || check::<f64>(&mut rng, &[], [203, 101, 190], FAMILIES[0]));
    }
}

#[test]
fn a_few_rows_multiply_a_deep_and_wide_matrix() {
    let mut rng = Rng::with_seed(55);
    for [m, k, n] in [[7, 400, 77], [7, 400, 96], [3, 390, 2101]] {
        let [a, b] =
            [[m, k], [k, n]].map(|shape| Laid::new(&mut rng, &shape, FAMILIES[0], whole::<f64>));
        let exact = naive_matmul(&a.model().map(f64::cast), &b.model().map(f64::cast));
        let out = Laid::new(&mut rng, &[m, n], Family::Windowed, whole::<f64>);
        exact.map(|z| z.re).check(&a.view().matmul(&b.view()).unwrap());
        out.check_write(&exact.zip(&out.model(), |z, old| z.re + old), |mut out| {
            with_threads(1, || out.gemm(1.0, &a.view(), &b.view(), 1.0)).unwrap()
        });
    }
}

#[test]
fn vectors_multiply_wide_matrices_and_each_other() {
    fn check<T: Number>(rng: &mut Rng, [k, n]: [usize; 2]) {
        let [vector, matrix] = [1, n].map(|n| Laid::new(rng, &[k, n], FAMILIES[0], whole::<T>));
        let (scales, rows) = (vector.model(), matrix.model());
        let term = |i, j| scales.at(&[i, 0]).times(rows.at(&[i, j]));
        let exact = Model::from_fn(&[n], |j| (0..k).map(|i| term(i, j[0])).fold(T::ZERO, T::plus));
        let (vector, matrix) = (vector.view().squeeze_axis(1).unwrap(), matrix.view());
        exact.check(&vector.matmul(&matrix).unwrap());
        exact.check(&matrix.t().matmul(&vector).unwrap());
    }
    let mut rng = Rng::with_seed(54);
    for lengths in [[1, 512], [7, 515], [70, 9001], [5000, 1]] {
        check::<f32>(&mut rng, lengths);
        check::<i64>(&mut rng, lengths);
    }
}

#[test]
fn dot_products_of_every_ragged_length() {
    fn check_dot<T: Number>(rng: &mut Rng, len: usize, family: Family) {
        let [a, b] = [(); 2].map(|()| Laid::new(rng, &[len], family, whole::<T>));
        let exact = a.model().zip(&b.model(), T::times).data.into_iter().fold(T::ZERO, T::plus);
        assert_eq!(a.view().dot(&b.view()).unwrap(), exact, "{len} of {family:?}");
        assert_eq!(a.view().matmul(&b.view()).unwrap().item().unwrap(), exact);
    }
    let mut rng = Rng::with_seed(55);
    at_each_level(|| {
        for len in (1..=40).chain([2048, 2049, 4100]) {
            for family in [Family::C, Family::Reversed, Family::Windowed] {
                let lengths = [4 + len % 19, len, 1];
                check::<f32>(&mut rng, &[], lengths, family);
                check::<f64>(&mut rng, &[], lengths, family);
                check::<Complex32>(&mut rng, &[], lengths, family);
                check_dot::<f32>(&mut rng, len, family);
                check_dot::<Complex64>(&mut rng, len, family);
                check_dot::<i32>(&mut rng, len, family);
            }
        }
    });
}

#[test]
fn a_small_matrix_meets_a_batch_on_either_side() -> Result<()> {
    let turn = array![[0.0, -1.0], [1.0, 0.0]];
    let batch = array![[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]];
    assert_eq!(
        turn.matmul(&batch)?,
        array![[[-3.0, -4.0], [1.0, 2.0]], [[-7.0, -8.0], [5.0, 6.0]]]
    );
    let transposed = batch.swap_axes(1, 2)?;
    assert_eq!(
        transposed.matmul(&turn)?,
        array![[[3.0, -1.0], [4.0, -2.0]], [[7.0, -5.0], [8.0, -6.0]]]
    );
    Ok(())
}

#[test]
fn tiles_of_every_ragged_size_and_depth() {
    let mut rng = Rng::with_seed(53);
    at_each_level(|| {
        let edges = (1..=50).map(|n| [n % 10 + 1, 3 + n % 2 * 90, n]);
        for (lengths, family) in edges
            .chain([[75, 390, 9], [13, 390, 350], [25, 390, 350]])
            .zip(FAMILIES.into_iter().cycle())
        {
            check::<f32>(&mut rng, &[], lengths, family);
            check::<f64>(&mut rng, &[], lengths, family);
        }
    });
}

#[test]
fn products_of_halves_are_rounded_once() -> Result<()> {
    // The product, 2049, is not an `f16`.
    let (a, b) = (array![[2048, 1]].cast::<f16>(), Array::ones([2, 1]));
    let mut out = array![[-2048]].cast::<f16>();
    out.gemm(f16::ONE, &a, &b, f16::ONE)?;
    assert_eq!(out.item()?, f16::ONE);

    let half = |whole: Array<i32>| whole.cast::<f16>();
    let (rows, signs) = (half(array![[2048, 1], [2048, 0]]), half(array![1, -1]));
    assert_eq!(nd4rs::einsum("ij,i->", [&rows, &signs])?.item()?, f16::ONE);
    // 683 * 3 is 2049 too.
    assert_eq!(half(array![683, 2048, 0]).cross(&half(array![1, 3, 0]))?, half(array![0, 0, 1]));

    assert_eq!(half(array![[0, 683], [3, 0]]).matrix_power(3)?[[1, 0]].to_f32(), 6148.0);
    Ok(())
}

#[test]
fn row_major_matrices_times_a_vector() -> Result<()> {
    let rng = &mut Rng::with_seed(52);
    let a = (0..3 * 345 * 77)
        .map(|_| whole::<f32>(rng))
        .collect::<Array<_>>()
        .into_reshape([3, 345, 77])?;
    let v: Array<f32> = (0..77).map(|_| whole(rng)).collect();
    let exact = Model::from_fn(&[3, 345], |i| (0..77).map(|k| a[[i[0], i[1], k]] * v[k]).sum());
    at_each_level(|| exact.check(&a.matmul(&v).unwrap()));
    assert_eq!(a.matmul(&v.expand_dims(1)?)?, a.matmul(&v)?.expand_dims(2)?);
    Ok(())
}

fn seq(order: Order, shape: &[usize]) -> Array<f64> {
    Array::from_vec_with(shape, (0..).map(f64::from).take(shape.iter().product()).collect(), order)
        .unwrap()
}

suite! {
    fn vectors_and_odd_strides() {
        let (m, v) = (seq(Order::C, &[3, 4]), array![1.0, 10.0, 100.0, 1000.0]);
        assert_eq!(m.matmul(&v.flip(0)?)?, array![123.0, 4567.0, 9011.0]);
        assert_eq!(m.flip([0, 1])?.matmul(&v)?, array![9011.0, 4567.0, 123.0]);
        assert_eq!(m.matmul(&Array::scalar(2.0).broadcast_to([4])?)?, array![12.0, 44.0, 76.0]);
        assert_eq!(v.matmul(&m.t().broadcast_to([1, 4, 3])?)?, array![[3210.0, 7654.0, 12098.0]]);
        assert_eq!(v.matmul(&v)?, Array::scalar(1_010_101.0));
        let (square, mut out) = (seq(Order::C, &[64, 64]), Array::zeros([64, 2]));
        square.matmul_into(&seq(Order::C, &[64]).flip(0)?, &mut out.column_mut(1)?)?;
        assert_eq!((out[[0, 1]], out[[-1, 1]], out.column(0)?.any()), (41664.0, 8170176.0, false));

        let c = array![[2.0], [5.0], [7.0]];
        assert_eq!(c.t().matmul(&array![1.0, 2.0, 3.0])?, array![33.0]);
        assert_eq!(c.matmul(&c.t())?, array![[4.0, 10.0, 14.0], [10.0, 25.0, 35.0], [14.0, 35.0, 49.0]]);
        assert_eq!(m.slice(s![.., 1..2])?.t().matmul(&m)?, array![[92.0, 107.0, 122.0, 137.0]]);
    }

    fn strides_beyond_32_bits() {
        let mut sparse = Array::<f32>::try_zeros([(1 << 31) + 64])?;
        sparse.put(s![..;1_usize << 31], array![2.0, 3.0])?;
        let x = sparse.slice(s![..;1_usize << 31])?;
        assert_eq!((x.dot(&x)?, x.matmul(&x)?.item()?), (13.0, 13.0));
        let rows = sparse.windows(64, 0)?.slice(s![..;1_usize << 31])?;
        assert_eq!(rows.matmul(&rows.t())?, array![[4.0, 6.0], [6.0, 9.0]]);
    }

    fn an_empty_inner_axis_gives_zeros_and_never_stale_memory() {
        fn check<T: Number>() -> Result<()> {
            drop(Array::<T>::ones([2, 3]));
            assert_eq!(Array::<T>::zeros([2, 0]).matmul(&Array::zeros([0, 3]))?, Array::full([2, 3], T::ZERO));
            assert_eq!(Array::<T>::zeros([0, 4]).matmul(&Array::ones([4, 2]))?.shape(), [0, 2]);
            Ok(())
        }
        check::<f64>().and(check::<i64>())?;
    }

    fn tensordot_gives_nd4j_s_values() {
        let product = |order| seq(order, &[3, 4, 5]).tensordot(&seq(order, &[4, 3, 2]), [1, 0], [0, 1]).map(|c| c.cast::<i32>());
        assert_eq!(product(Order::F)?, array![[440, 1232], [1232, 3752], [2024, 6272], [2816, 8792], [3608, 11312]]);
        assert_eq!(product(Order::C)?, array![[4400, 4730], [4532, 4874], [4664, 5018], [4796, 5162], [4928, 5306]]);
    }

    fn many_callers_at_once() {
        let q = Array::<f64>::ones([8, 128, 128]);
        #[cfg(any(feature = "faer", feature = "openblas"))]
        let backend = nd4rs::linalg::Backend::current();
        let check = || assert_eq!(q.matmul(&q).unwrap(), Array::full([8, 128, 128], 128.0));
        check();
        #[cfg(any(feature = "faer", feature = "openblas"))]
        let check = || backend.scope(check);
        std::thread::scope(|scope| (0..64).for_each(|_| _ = scope.spawn(check)));
    }
}

#[test]
fn the_other_products_match_numpy() -> Result<()> {
    let (a, v) = (array![[1_i32, 2], [3, 4]], array![1, 10]);
    assert_eq!(v.outer(&a.t())?, array![[[1, 3], [2, 4]], [[10, 30], [20, 40]]]);
    assert_eq!(
        (a.kron(&v)?, v.kron(&a)?),
        (array![[1, 10, 2, 20], [3, 30, 4, 40]], array![[1, 2, 10, 20], [3, 4, 30, 40]])
    );
    assert_eq!(
        array![[1, 2, 3], [0, 0, 1]].cross(&array![4, 5, 6])?,
        array![[-3, 6, -3], [-5, 4, 0]]
    );
    assert_eq!(a.broadcast_to([2, 2, 2])?.trace()?, array![5, 5]);
    assert_eq!(
        (a.matrix_power(0)?, a.matrix_power(1)?, a.matrix_power(5)?),
        (Array::eye(2), a.clone(), array![[1069, 1558], [2337, 3406]])
    );
    assert_eq!(array![200_u8, 1].dot(&array![2, 3])?, 147);
    assert_eq!(Array::<f16>::ones([3000]).dot(&Array::ones([3000]))?.to_f32(), 3000.0);

    assert_eq!(
        message(a.dot(&v)),
        "dot: [2, 2] and [2] are not vectors of one length; for matrices, use `matmul`"
    );
    assert_eq!(
        message(a.tensordot(&v, [0, 1], 0)),
        "tensordot: axes [0, 1] of [2, 2] do not match axes [0] of [2]"
    );
    assert_eq!(
        message(a.matmul_into(&v, &mut a.clone())),
        "matmul_into: the product has shape [2], but the output has [2, 2]"
    );
    assert!(a.matrix_power(-1).is_err() && a.cross(&a).is_err() && v.trace().is_err());
    Ok(())
}

#[test]
fn bad_shapes_name_the_rule() {
    let product =
        |a: &[usize], b: &[usize]| message(Array::<f32>::zeros(a).matmul(&Array::zeros(b)));
    assert_eq!(
        product(&[2, 3], &[4, 5]),
        "matmul: cannot multiply [2, 3] by [4, 5]: inner lengths 3 and 4 differ"
    );
    assert!(product(&[2, 1, 1], &[3, 1, 1]).ends_with("batches [2] and [3] do not broadcast"));
    assert!(product(&[], &[1]).ends_with("a scalar has no matrix product; use `*`"));
}

crate::suite! {
    fn long_single_products_do_not_drift() {
        for [m, k, n] in [[1, 300_000, 3], [4, 300_000, 1], [1, 20_000, 600], [3, 300_000, 2], [2, 50_000, 200], [26, 100_000, 26]] {
            for orders in [[Order::C; 2], [Order::F; 2]] {
                let a = Array::full([m, k], 0.1_f32).to_order(orders[0]);
                let b = Array::ones([k, n]).to_order(orders[1]);
                let wanted = (k as f64 * f64::from(0.1_f32)) as f32;
                let mut added = Array::full([m, n], -wanted / 2.0);
                added.gemm(1.5, &a, &b, 1.0)?;
                for product in [a.matmul(&b)?, a.row(0)?.matmul(&b)?, a.matmul(&b.column(0)?)?, added] {
                    assert!(product.allclose(wanted, 1e-5, 0.0), "{m} {k} {n} {orders:?}: {product}");
                }
            }
        }
    }
}

#[test]
fn a_dot_product_of_like_terms_does_not_drift() -> nd4rs::Result<()> {
    // Scaling by a power of two is exact.
    for len in [1 << 8, 1 << 11, 1 << 12, 1 << 18] {
        let double = Array::full([len], 0.1_f64).dot(&Array::ones([len]))?;
        let single = Array::full([len], 0.1_f32).dot(&Array::ones([len]))?;
        assert!((double / len as f64 - 0.1).abs() <= 0.1 * 4.0 * f64::EPSILON, "{len}: {double}");
        assert!((single / len as f32 - 0.1).abs() <= 0.1 * 4.0 * f32::EPSILON, "{len}: {single}");
    }
    Ok(())
}

#[test]
fn a_matrix_times_its_own_transpose() {
    let mut rng = Rng::with_seed(45);
    for shape in [[3, 5], [70, 300], [301, 67], [520, 40]] {
        let a = Laid::any(&mut rng, &shape, whole::<f64>);
        let a = a.view();
        for (left, right) in [(a.view(), a.t()), (a.t(), a.view())] {
            let exact =
                naive_matmul(&Model::of(&left).map(f64::cast), &Model::of(&right).map(f64::cast));
            exact.map(|z| z.re).check(&left.matmul(&right).unwrap());
        }
    }
}

#[test]
fn one_row_or_column_in_any_layout() {
    let mut rng = Rng::with_seed(46);
    for [len, depth] in [[3, 2000], [2000, 3], [130, 170], [1, 5000]] {
        for _ in 0..8 {
            let family = Family::any(&mut rng);
            check::<f64>(&mut rng, &[], [len, depth, 1], family);
            check::<f64>(&mut rng, &[], [1, depth, len], family);
        }
    }
}

#[test]
fn each_way_of_blocking_gives_the_exact_product() -> Result<()> {
    let matrix = |shape: [usize; 2], order| {
        Array::from_fn(shape, |i| ((3 * i[0] + i[1] * i[1]) % 7) as f64 - 3.0).to_order(order)
    };
    let check = |a: &ArrayRef<f64>, b: &ArrayRef<f64>| -> Result<()> {
        let exact = a.cast::<i64>().matmul(&b.cast())?.cast::<f64>();
        at_each_level(|| {
            assert_eq!(with_threads(1, || a.matmul(b)).unwrap(), exact);
            let mut sums = Array::ones(exact.shape());
            sums.gemm(2.0, a, b, 1.0).unwrap();
            assert_eq!(sums, &exact * 2.0 + 1.0);
        });
        Ok(())
    };
    // A few rows meet columns, a deep product has several blocks of columns, and no stride is 1.
    check(&matrix([9, 400], Order::C), &matrix([400, 51], Order::F))?;
    let tall = matrix([400, 75], Order::C);
    check(&tall.t(), &tall)?;
    let wide = matrix([100, 180], Order::C);
    let stepped = wide.slice(s![.., ..;2])?;
    check(&stepped, &stepped.row(1)?)?;
    check(&stepped.column(1)?, &stepped)
}

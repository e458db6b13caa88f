//! Rank and scale: tall, badly scaled, graded and structured matrices.

use std::f64::consts::PI;

use nd4rs::linalg::Triangle;
use nd4rs::prelude::*;
use nd4rs::{Inexact, Result};

use crate::matrices::each_type;
use crate::suite;
use crate::support::*;

/// Returns the matrix with these columns, each a function of the row.
fn design(rows: usize, columns: &[&(dyn Fn(usize) -> f64 + Sync)]) -> Array<f64> {
    Array::from_fn([rows, columns.len()], |i| columns[i[1]](i[0]))
}

/// Returns the largest element of `A V - V diag(values)`, over that of `A`.
pub(crate) fn residual<T: Element, C: Element>(
    a: &ArrayRef<T>,
    values: &ArrayRef<C>,
    vectors: &ArrayRef<impl Element>,
) -> f64 {
    let vectors = vectors.cast::<Complex64>();
    let a = a.cast::<Complex64>();
    assert!(vectors.norm_l2_axis(0).unwrap().allclose(1.0, 1e-4, 0.0));
    (a.matmul(&vectors).unwrap() - &vectors * values.cast()).norm_max() / a.norm_max()
}

fn check_graded<T: Inexact>() {
    let epsilon = T::Norm::EPSILON.to_f64();
    let decades = if epsilon > 1e-10 { 26.0 } else { 290.0 };
    for (n, rises) in [(7, true), (32, true), (33, false), (96, true), (130, false)] {
        let _case = Case(format!("{n} of {}", T::DTYPE));
        let size = |i: usize| {
            10_f64.powf(-decades * (if rises { n - 1 - i } else { i }) as f64 / (n - 1) as f64)
        };
        let a: Array<T> = Array::from_fn([n, n], |i| match i[0].abs_diff(i[1]) {
            0 | 1 => size(i[0].min(i[1])).cast(),
            _ => T::ZERO,
        });
        let bound = 30.0 * n as f64 * epsilon;
        let eigh = a.eigh(Triangle::Lower).unwrap();
        assert!(residual(&a, &eigh.values, &eigh.vectors) < bound);
        assert!(a.eigvalsh(Triangle::Lower).unwrap().allclose(&eigh.values, 0.0, bound));
        let sizes = eigh.values.map(Float::abs).sorted(0).unwrap().into_flip(0).unwrap();
        assert!(a.svdvals().unwrap().allclose(&sizes, 0.0, bound));
        let svd = a.svd().unwrap();
        assert!((&svd.u * svd.s.cast()).matmul(&svd.vt).unwrap().allclose(&a, 0.0, bound));
        let eig = a.eig().unwrap();
        assert!(residual(&a, &eig.values, &eig.vectors) < bound);
    }
}

fn check_structured<T: Inexact>() {
    for n in [9, 64, 100] {
        let half = n / 2;
        let radius = ((half * (n - half)) as f64).sqrt();
        type Links<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);
        let shapes: [(Links<'_>, f64, usize); 3] = [
            (&|i, j| (i < half) != (j < half), radius, 2),
            (&|_, _| true, n as f64, 1),
            (&|i, j| j == (i + 1) % n, 1.0, n),
        ];
        for (links, radius, rank) in shapes {
            let _case = Case(format!("rank {rank} of {n}, in {}", T::DTYPE));
            let a = Array::from_fn([n, n], |i| links(i[0], i[1]).cast::<T>());
            let bound = 30.0 * n as f64 * T::Norm::EPSILON.to_f64();
            let eig = a.eig().unwrap();
            assert!(residual(&a, &eig.values, &eig.vectors) < bound);
            let sizes = a.eigvals().unwrap().cast::<Complex64>().abs().sorted(0).unwrap();
            let wanted = Array::from_fn([n], |i| if i[0] + rank < n { 0.0 } else { radius });
            assert!(sizes.allclose(wanted, 0.0, bound), "{sizes}");
        }
    }
}

fn check_tall_ranks<T: Inexact>() {
    let rows = 200_000;
    let year = |i: usize| (2000 + i % 25) as f64;
    let line = design(rows, &[&|_| 1.0, &year]).cast::<T>();
    let y = Array::from_fn([rows], |i| (0.5 * year(i[0]) - 900.0).cast::<T>());
    let wanted = array![-900.0, 0.5].cast::<T>();
    let fit = line.lstsq(&y).unwrap();
    assert!(fit.rank == 2 && fit.x.allclose(&wanted, 1e-6, 0.0), "{}", fit.x);
    assert_eq!(line.matrix_rank().unwrap().item().unwrap(), 2);
    assert_eq!(line.t().matrix_rank().unwrap().item().unwrap(), 2);
    assert!(line.pinv().unwrap().matmul(&y).unwrap().allclose(&wanted, 1e-3, 0.0));

    // An intercept is the sum of the indicators of all groups.
    let group = |k: usize| move |i: usize| 0.1 * f64::from(i % 3 == k);
    let trap = design(rows, &[&|_| 0.1, &group(0), &group(1), &group(2)]).cast::<T>();
    assert_eq!(trap.matrix_rank().unwrap().item().unwrap(), 3);
    let fit = trap.lstsq(&Array::full([rows], 0.4.cast())).unwrap();
    assert!(fit.rank == 3 && fit.x.allclose(array![3.0, 1.0, 1.0, 1.0].cast(), 1e-6, 0.0));
}

/// Returns the fewest digits to which any of `found` agrees with `certified`.
fn digits(found: &ArrayRef<f64>, certified: &ArrayRef<f64>) -> Result<f64> {
    Ok(-((found - certified) / certified).abs().max()?.log10())
}

suite! {
    fn graded_matrices_converge() { each_type!(check_graded); }
    fn structured_matrices_have_their_spectra() { each_type!(check_structured); }
    fn rank_does_not_depend_on_the_rows() { each_type!(check_tall_ranks); }

    fn factors_are_right_on_any_pool() {
        let n = 270;
        let a = nd4rs::Rng::new(3).normal([n, n], 0.0, 1.0)?;
        let symmetric = &a + a.t();
        let bound = 30.0 * n as f64 * f64::EPSILON;
        let is_orthogonal = |q: &Array<f64>| q.t().matmul(q).unwrap().allclose(Array::eye(n), 0.0, bound);
        for threads in [3, 32] {
            let _case = Case(format!("{threads} threads"));
            let eigh = in_pool(threads, || symmetric.eigh(Triangle::Lower))?;
            assert!(residual(&symmetric, &eigh.values, &eigh.vectors) < bound && is_orthogonal(&eigh.vectors));
            let svd = in_pool(threads, || a.svd())?;
            assert!((&svd.u * &svd.s).matmul(&svd.vt)?.allclose(&a, 0.0, bound));
            assert!(is_orthogonal(&svd.u) && is_orthogonal(&svd.vt));
            let qr = in_pool(threads, || a.qr())?;
            assert!(qr.q.matmul(&qr.r)?.allclose(&a, 0.0, bound) && is_orthogonal(&qr.q));
        }
    }

    fn rank_does_not_depend_on_the_size() {
        let huge = array![[1.0, 1.0], [1.0, -1.0]] * f64::MAX;
        assert_eq!(huge.matrix_rank()?.item()?, 2);
        assert!(huge.cond()?.allclose(1.0, 1e-15, 0.0));
        assert!(huge.lstsq(&array![f64::MAX, 0.0])?.x.allclose(0.5, 1e-15, 0.0));
    }

    fn a_column_of_rounding_noise_is_left_out() {
        let y = array![1.0, 2.0, 1.5, 2.5, 1.0, 2.5];
        for (repeats, size) in [(1, 1.0), (100, 1.0), (1, 1e100), (1, 3e-100)] {
            let a = design(6 * repeats, &[&|_| 1.0, &|i| (PI * i as f64).sin()]) * size;
            let fit = a.lstsq(&y.tile([repeats])?)?;
            assert!(fit.rank == 1 && fit.x.allclose(array![1.75 / size, 0.0], 1e-14, 0.0), "{}", fit.x);
        }
        let single = Array::from_fn([6, 2], |i| if i[1] == 0 { 1.0 } else { (PI as f32 * i[0] as f32).sin() });
        assert!(single.lstsq(&y.cast())?.x.allclose(array![1.75, 0.0], 1e-6, 0.0));
        assert_eq!(single.lstsq_rtol(&y.cast(), 1e-6)?.rank, 2);
    }

    fn columns_in_distant_units_are_kept() {
        let wobble = |i: usize| [1.0, -1.0, -1.0, 1.0][i % 4];
        let times = design(40, &[&|_| 1.0, &|i| 1.7e18 + 1e15 * i as f64]);
        let fit = times.lstsq(&Array::from_fn([40], |i| 0.001 * i[0] as f64 + wobble(i[0])))?;
        assert!(fit.x.allclose(array![-1.7, 1e-18], 1e-9, 0.0), "{}", fit.x);
        let charges = design(40, &[&|_| 1.0, &|i| 1.6e-19 * i as f64]);
        let fit = charges.lstsq(&Array::from_fn([40], |i| 3.0 + 1.6 * i[0] as f64 + wobble(i[0])))?;
        assert!(fit.x.allclose(array![3.0, 1e19], 1e-12, 0.0), "{}", fit.x);
    }

    fn faint_columns_that_matter_are_kept() {
        assert!(array![[1.0_f32, 0.0], [0.0, 1e-6]].lstsq(&array![1.0, 1.0])?.x.allclose(array![1.0, 1e6], 1e-6, 0.0));
        assert!(array![[1.0, 0.0], [0.0, 1e-13]].lstsq(&array![1.0, 1.0])?.x.allclose(array![1.0, 1e13], 1e-14, 0.0));
        // The wobble is orthogonal to both columns, and larger than the slope's share.
        let wobble = |i: usize| [1.0, -1.0, -1.0, 1.0][i % 4];
        let share = |i: usize| i as f64 / 1e4;
        let y = Array::from_fn([10_000], |i| 1.0 + 2.0 * share(i[0]) + 0.6 * wobble(i[0]));
        let a = design(10_000, &[&|_| 1.0, &share]);
        assert!((&a * array![1.0, 1e-12]).lstsq(&y)?.x.allclose(array![1.0, 2e12], 1e-10, 0.0));
        assert!((&a * array![1.0, 1e-6]).cast::<f32>().lstsq(&y.cast())?.x.allclose(array![1.0, 2e6], 1e-5, 0.0));
    }

    fn noise_that_grows_with_the_rows_is_left_out() {
        let a = design(30_000, &[&|_| 1.0, &|i| (i as f64).cos(), &|i| (PI * i as f64).sin()]);
        let y = Array::from_fn([30_000], |i| 2.0 + (i[0] as f64).cos() + ((i[0] * i[0]) as f64).sin());
        let fit = a.lstsq(&y)?;
        assert!(fit.rank == 2 && fit.x[2] == 0.0, "{}", fit.x);
    }

    fn large_columns_that_repeat_share_their_coefficient() {
        for size in [1.0, 1e9, 1e15, 1e18] {
            let t = |i: usize| size * (1.0 + i as f64 / 128.0);
            let u = |i: usize| size * (i % 4) as f64;
            let y = Array::from_fn([100], |i| 3.0 + 2.0 * t(i[0]) / size);
            let fit = design(100, &[&t, &|_| 1.0, &t]).lstsq(&y)?;
            assert!((&fit.x * array![size, 1.0, size]).allclose(array![1.0, 3.0, 1.0], 1e-11, 0.0), "{}", fit.x);
            let a = design(100, &[&|_| 1.0, &t, &u, &|i| t(i) + u(i), &|_| 1.0]);
            let units = array![1.0, size, size, size, 1.0];
            let turn = Complex64::new(0.6, 0.8);
            let fit = (a.cast::<Complex64>() * turn).lstsq(&y.cast())?;
            let wanted = array![1.5, 4.0 / 3.0, -2.0 / 3.0, 2.0 / 3.0, 1.5];
            assert!((&fit.x * units.cast() * turn).allclose(wanted.cast(), 1e-11, 0.0), "{}", fit.x);
        }
    }

    fn a_long_band_keeps_the_size_of_its_least_singular_value() {
        // The product of the values is 1, and all but one lie between 1 and 3. That one is near 1e-30, far below the rounding
        // of the largest, so only its first digits can be asked for.
        let a = Array::<f64>::eye(100) + Array::full([99], 2.0).diag(1)?;
        assert!((a.svdvals()?.prod() - 1.0).abs() < 1e-3);
    }

    fn a_long_band_is_balanced() {
        // It is similar to the matrix with ones beside its diagonal.
        for n in [20, 50] {
            let a = Array::from_fn([n, n], |i| [10.0, 2.0, 0.1].get((i[1] + 1).wrapping_sub(i[0])).copied().unwrap_or(0.0));
            let wanted = Array::from_fn([n], |i| 2.0 - 2.0 * (PI * (i[0] + 1) as f64 / (n + 1) as f64).cos());
            assert!(a.eigvals()?.abs().sorted(0)?.allclose(wanted, 0.0, 1e-12));
        }
        let coupled = array![[5.0, 1e150, 1e150], [0.0, 2.0, 1.0], [0.0, 1.0, 2.0]];
        for a in [coupled.view(), coupled.t()] {
            for values in [a.eigvals()?, a.cast::<Complex64>().eigvals()?] {
                assert!(values.abs().sorted(0)?.allclose(array![1.0, 3.0, 5.0], 1e-14, 0.0), "{values}");
            }
        }
    }

    fn a_polynomial_of_degree_ten_keeps_its_digits() {
        // As in NIST's Filip, the points lie between -9 and -3. Here all values are exact.
        // On scaled columns, LAPACK's `gelsy` keeps 5.6 digits and its `gelsd` 6.3.
        let a = Array::from_fn([25, 11], |i| (-3.0 - i[0] as f64 / 4.0).powi(i[1] as i32));
        let certified = Array::from_fn([11], |i| 4_f64.powi(10 - i[0] as i32));
        let fit = a.lstsq(&a.matmul(&certified)?)?;
        assert!(fit.rank == 11 && digits(&fit.x, &certified)? > 10.0, "{}", fit.x);

        // The same when it is tall, complex, and has sides of different sizes.
        let tall = a.tile([200, 1])?.cast::<Complex64>() * Complex64::new(1.0, -1.0);
        let wanted = certified.expand_dims(1)? * array![1.0, 0.0, 0.5_f64.powi(40)];
        let fit = tall.lstsq(&tall.matmul(&wanted.cast())?)?;
        assert!(fit.x.allclose(wanted.cast(), 1e-9, 0.0), "{}", fit.x);
    }

    fn units_and_order_leave_the_eigenvalues() {
        // `D B inv(D)` has the eigenvalues of `B`.
        let b = array![[4.0_f64, 1.0, 2.0], [1.0, 3.0, 1.0], [2.0, 1.0, 4.0]];
        let root = 17_f64.sqrt();
        for d in [array![1.0, 1e8, 1e16], array![1e150, 1.0, 1e-150]] {
            let a = &b * d.expand_dims(1)? / &d;
            for values in [a.eigvals()?, a.cast::<Complex64>().eigvals()?] {
                assert!(values.abs().sorted(0)?.allclose(array![2.0, (9.0 - root) / 2.0, (9.0 + root) / 2.0], 1e-13, 0.0));
            }
            let eig = a.eig()?;
            let vectors = &eig.vectors / d.expand_dims(1)?.cast();
            assert!(residual(&b, &eig.values, &(&vectors / vectors.norm_l2_axis(0)?.cast())) < 1e-13);
        }
        let lower = Array::<f64>::ones([40, 40]).tril(0)?;
        assert_eq!(lower.eigvals()?, Array::ones([40]));
    }
}

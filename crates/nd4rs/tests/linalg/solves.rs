//! Solves, inverses and least squares.

use nd4rs::linalg::{MatrixNorm, Triangle};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Inexact};

use crate::decompositions::{only, positive_definite};
use crate::matrices::*;
use crate::suite;
use crate::support::*;

/// Returns a right-hand side that makes the solution's size about 1.
fn side<T: Inexact>(rng: &mut Rng, sample: &Sample<T>) -> Laid<T> {
    let (size, count) = (norm(&sample.a), rng.usize(0..4));
    Laid::any(rng, &[sample.a.shape[0], count], |rng| {
        (fraction::<Complex64>(rng) * size / 64.0).cast()
    })
}

#[track_caller]
fn check_solution<T: Inexact>(sample: &Sample<T>, a: &Matrix, x: &ArrayRef<T>, b: &Matrix) {
    assert!(x.is_contiguous(Order::C));
    let size = norm(&exact(x)).max(f64::MIN_POSITIVE);
    sample.near(&times(a, &exact(x).map(|z| z / size)), &b.map(|z| z / size), norm(a));
}

fn check_solves<T: Inexact>() {
    samples::<T>(
        SQUARE,
        |a| a,
        |rng, sample| {
            let (a, b, n) = (sample.laid.view(), side(rng, sample), sample.a.shape[0]);
            if sample.kind == Kind::RankDeficient && n > 2 {
                return assert!(matches!(
                    failure(a.solve(&b.view())).kind(),
                    ErrorKind::Singular { matrix: 0, pivot: 2, .. }
                ));
            }
            for x in [
                a.solve(&b.view()),
                a.lu().unwrap().solve(&b.view()),
                a.qr().unwrap().solve(&b.view()),
            ] {
                check_solution(sample, &sample.a, &x.unwrap(), &exact(&b.view()));
            }
            if sample.kind != Kind::IllConditioned {
                check_solution(sample, &sample.a, &a.inv().unwrap(), &identity(n));
            }
        },
    );
    samples::<T>(SQUARE, positive_definite, |rng, sample| {
        let (a, b) = (sample.laid.view(), side(rng, sample));
        check_solution(
            sample,
            &sample.a,
            &a.cholesky().unwrap().solve(&b.view()).unwrap(),
            &exact(&b.view()),
        );
        for (triangle, kept) in [(Triangle::Lower, a.tril(0)), (Triangle::Upper, a.triu(0))] {
            let x = only(sample, triangle).solve_triangular(&b.view(), triangle).unwrap();
            check_solution(sample, &exact(&kept.unwrap()), &x, &exact(&b.view()));
        }
    });
}

fn check_least_squares<T: Inexact>() {
    samples::<T>(
        ANY,
        |a| a,
        |rng, sample| {
            if sample.kind == Kind::IllConditioned {
                return;
            }
            let (view, b, [m, n]) =
                (sample.laid.view(), side(rng, sample), [0, 1].map(|axis| sample.a.shape[axis]));
            let rank = if sample.kind == Kind::RankDeficient { m.min(n).min(2) } else { m.min(n) };
            let (fit, inverse, size) =
                (view.lstsq(&b.view()).unwrap(), exact(&view.pinv().unwrap()), norm(&sample.a));
            assert_eq!(
                (fit.rank, view.matrix_rank().unwrap().item().unwrap()),
                (rank, rank as i64)
            );

            // Penrose's conditions define the pseudo-inverse, and it gives the shortest solution.
            let (left, right, cond) =
                (times(&inverse, &sample.a), times(&sample.a, &inverse), size * norm(&inverse));
            sample.near(&times(&sample.a, &left), &sample.a, size * cond);
            sample.near(&times(&left, &inverse), &inverse, norm(&inverse) * cond);
            sample.near(&left, &adjoint(&left), cond);
            sample.near(&right, &adjoint(&right), cond);
            sample.near(
                &exact(&fit.x),
                &times(&inverse, &exact(&b.view())),
                cond * norm(&inverse) * norm(&exact(&b.view())),
            );
        },
    );
}

/// Returns the powers of `x` up to `degree`, as columns.
fn powers(x: &ArrayRef<f64>, degree: usize) -> Array<f64> {
    Array::from_fn([x.len(), degree + 1], |i| x[i[0]].powi(i[1] as i32))
}

suite! {
    fn solves_have_small_residuals() { each_type!(check_solves); }
    fn least_squares_and_pseudo_inverses() { each_type!(check_least_squares); }

    fn badly_scaled_polynomials_are_fitted_in_full() {
        // The first is NIST's Wampler1. All values are whole, so the coefficients are exactly 1.
        let wampler = powers(&Array::arange(0.0, 21.0, 1.0)?, 5);
        assert!(wampler.lstsq(&wampler.sum_axis(1)?)?.x.allclose(1.0, 1e-8, 0.0));
        let steep = powers(&Array::arange(-100.0, 101.0, 1.0)?, 7) * array![1e-9, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
        let fit = steep.lstsq(&steep.column(7)?)?;
        assert!(fit.rank == 8 && steep.matrix_rank()?.item()? < 8 && (fit.x[7] - 1.0).abs() < 1e-12);
    }

    fn a_deficient_problem_gets_the_shortest_solution_in_its_own_units() {
        let fit = array![[3.0, 4e6], [3.0, 4e6], [0.0, 0.0]].lstsq(&array![0.0, 2.0, 3.0])?;
        assert!(fit.x.allclose(array![3.0, 4e6] / (9.0 + 16e12), 1e-13, 0.0));
        assert!(fit.rank == 1 && fit.residuals.allclose(Array::scalar(11.0), 1e-14, 0.0));
        assert_eq!(array![[1.0, 1.0], [1.0, 1.001]].lstsq_rtol(&array![1.0, 1.0], 0.01)?.rank, 1);
    }

    fn determinants_of_a_batch_follow_the_row_swaps() {
        // Ones plus `k` times the identity has determinant `k^(n-1) * (k + n)`. Its rows are reversed.
        for n in 1..=14 {
            let a = Array::from_fn([2000, n, n], |i| if i[1] + i[2] == n - 1 { (i[0] % 7 + 1) as f64 } else { 1.0 });
            let sign = if n / 2 % 2 == 0 { 1.0 } else { -1.0 };
            let wanted = Array::from_fn([2000], |i| (i[0] % 7) as f64).map(|k| sign * k.powi(n as i32 - 1) * (k + n as f64));
            assert!(a.det()?.allclose(&wanted, 1e-13, 0.0), "{n}");
        }
    }

    fn determinants_norms_and_powers() {
        let a = array![[1.0_f64, 2.0], [3.0, 4.0]];
        let (slogdet, near) = (a.slogdet()?, |found: Array<f64>, wanted: f64| found.rank() == 0 && found.allclose(wanted, 1e-13, 0.0));
        assert!(near(a.det()?, -2.0) && near(slogdet.sign, -1.0) && near(slogdet.ln_abs, 2_f64.ln()));
        assert!(near(array![1e300, 1e300, 1e-300, -1e-300].diag(0)?.det()?, -1.0));
        assert!(near((Array::eye(400) * 1e10).slogdet()?.ln_abs, 4000.0 * 10_f64.ln()));
        assert!((a.cast::<Complex64>() * Complex64::I).det()?.allclose(Complex64::from(2.0), 1e-14, 0.0));
        let singular = array![[1.0, 2.0], [2.0, 4.0]].slogdet()?;
        assert_eq!((singular.sign.item()?, singular.ln_abs.item()?), (0.0, f64::NEG_INFINITY));

        // From NumPy.
        assert!(near(a.cond()?, 14.933034373659268));
        use MatrixNorm::*;
        for (norm, wanted) in [(Frobenius, 30_f64.sqrt()), (One, 6.0), (Infinity, 7.0), (Spectral, 5.464985704219043), (Nuclear, 34_f64.sqrt())] {
            assert!(near(a.matrix_norm(norm)?, wanted));
        }
        assert!(a.matrix_power(-3)?.allclose(array![[-14.75, 6.75], [10.125, -4.625]], 1e-13, 0.0));
    }

    fn empty_matrices_are_ordinary() {
        let e = Array::<f64>::zeros([0, 0]);
        assert_eq!((e.det()?, e.inv()?, e.cholesky()?.l()), (Array::scalar(1.0), e.clone(), e.clone()));
        assert_eq!(e.solve(&Array::zeros([0, 2]))?.shape(), [0, 2]);
    }

    fn batches_broadcast_with_right_hand_sides() {
        let mut rng = nd4rs::Rng::new(3);
        let (a, b) = (rng.normal([50, 1, 3, 3], 0.0_f64, 1.0)? + Array::eye(3) * 9.0, rng.normal([4, 3, 2], 0.0, 1.0)?);
        let x = a.solve(&b)?;
        assert!(x.shape() == [50, 4, 3, 2] && a.matmul(&x)?.allclose(&b, 0.0, 1e-13));
        assert!(a.solve(&b.slice(s![0, .., 1])?)?.allclose(x.slice(s![.., ..1, .., 1])?, 0.0, 1e-14));
        assert_eq!(message(a.solve(&array![1.0, 2.0])), "solve: a right-hand side of shape [2] does not fit [50, 1, 3, 3]");
        let triangular = array![[1.0, 0.0], [5.0, 0.0]].solve_triangular(&array![1.0, 1.0], Triangle::Lower);
        assert_eq!(message(triangular), "solve_triangular: the matrix is singular: pivot 1 is zero");
    }
}

#[test]
fn a_batch_too_large_for_memory_is_an_error() -> nd4rs::Result<()> {
    let (a, b) = (Array::<f64>::eye(2), Array::<f64>::ones([2, 1]));
    let solved = a.broadcast_to([1 << 50, 2, 2])?.solve(&b.broadcast_to([1 << 50, 2, 1])?);
    assert_eq!(failure(solved).kind(), &nd4rs::ErrorKind::TooLarge);
    Ok(())
}

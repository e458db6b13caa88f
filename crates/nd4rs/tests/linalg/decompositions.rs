//! Decompositions, checked by multiplying back.

use nd4rs::linalg::{Triangle, lapack};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Inexact};

use crate::matrices::*;
use crate::suite;
use crate::support::*;

fn hermitian(a: Matrix) -> Matrix {
    a.zip(&adjoint(&a), |x, y| x + y)
}

pub(crate) fn positive_definite(a: Matrix) -> Matrix {
    let square = hermitian(times(&a, &adjoint(&a)));
    let shift = 1e-4 * norm(&square);
    square.zip(&identity(a.shape[0]), |x, one| x + one * shift)
}

/// Returns a copy with NaN in the triangle that must not be read.
pub(crate) fn only<T: Inexact>(sample: &Sample<T>, triangle: Triangle) -> Array<T> {
    let mut a = sample.laid.owned();
    a.indexed_iter_mut()
        .filter(|(i, _)| i[0] != i[1] && (i[0] < i[1]) == (triangle == Triangle::Lower))
        .for_each(|(_, x)| *x = f64::NAN.cast());
    a
}

fn check_svd<T: Inexact>() {
    samples::<T>(
        ANY,
        |a| a,
        |_, sample| {
            let (view, [m, n]) = (sample.laid.view(), [0, 1].map(|axis| sample.a.shape[axis]));
            let (mut u, mut vt) = (Array::zeros([m, m]).into_t(), Array::zeros([m.min(n), n]));
            let s = lapack::gesvd(&mut sample.laid.owned(), Some(&mut u), Some(&mut vt)).unwrap();
            let [thin, full] =
                [view.svd().unwrap(), view.svd_full().unwrap()].map(|svd| (svd.u, svd.s, svd.vt));
            assert_eq!(
                [thin.0.shape(), thin.2.shape(), full.0.shape(), full.2.shape()],
                [[m, m.min(n)], [m.min(n), n], [m, m], [n, n]]
            );
            let column = |s: &ArrayRef<T::Norm>| exact(&s.expand_dims(1).unwrap());
            sample.near(
                &column(&view.svdvals().unwrap()),
                &column(&s),
                norm(&sample.a) * m.min(n) as f64,
            );
            for (u, s, vt) in [thin, full, (u, s, vt)] {
                assert!(s.iter().rev().is_sorted() && s.iter().all(|&s| s >= T::Norm::ZERO));
                let (u, vt) = (exact(&u), exact(&vt));
                sample.is(&times(
                    &times(&u, &diagonal(&exact(&s).data, [u.shape[1], vt.shape[0]])),
                    &vt,
                ));
                sample.orthonormal(&u);
                sample.orthonormal(&adjoint(&vt));
            }
        },
    );
}

fn check_qr<T: Inexact>() {
    samples::<T>(
        ANY,
        |a| a,
        |_, sample| {
            for qr in [sample.laid.view().qr().unwrap(), sample.laid.view().qr_full().unwrap()] {
                assert!(
                    qr.r.indexed_iter().all(|(i, &x)| i[0] <= i[1] || x == T::ZERO)
                        && qr.q.is_contiguous(Order::C)
                );
                sample.is(&times(&exact(&qr.q), &exact(&qr.r)));
                sample.orthonormal(&exact(&qr.q));
            }
        },
    );
}

fn check_lu<T: Inexact>() {
    samples::<T>(
        ANY,
        |a| a,
        |_, sample| {
            let lu = sample.laid.view().lu().unwrap();
            let (p, l, u) = (lu.p(), lu.l(), lu.u());
            sample.is(&times(&exact(&p), &times(&exact(&l), &exact(&u))));
            assert!(
                exact(&l).data.iter().all(|z| z.norm() <= 1.42)
                    && l == l.tril(0).unwrap()
                    && u == u.triu(0).unwrap()
            );

            let mut packed = sample.laid.owned();
            let pivots = lapack::getrf(&mut packed).unwrap();
            assert!(
                pivots.p() == p
                    && packed.slice_axis(..u.shape()[0], 0).unwrap().triu(0).unwrap() == u
            );
            assert_eq!(
                pivots.zero_pivot().is_some(),
                u.diagonal(0).unwrap().iter().any(|&x| x == T::ZERO)
            );
            assert!(
                pivots.zero_pivot().is_some()
                    || sample.kind != Kind::RankDeficient
                    || u.shape()[0] < 3
            );
        },
    );
}

fn check_cholesky<T: Inexact>() {
    samples::<T>(SQUARE, positive_definite, |_, sample| {
        let l = only(sample, Triangle::Lower).cholesky().unwrap().l();
        let mut u = only(sample, Triangle::Upper);
        lapack::potrf(&mut u, Triangle::Upper).unwrap();
        assert!(l == l.tril(0).unwrap() && u == u.triu(0).unwrap());
        sample.is(&times(&exact(&l), &adjoint(&exact(&l))));
        sample.is(&times(&adjoint(&exact(&u)), &exact(&u)));
    });
}

fn check_eigh<T: Inexact>() {
    samples::<T>(SQUARE, hermitian, |rng, sample| {
        let triangle = if rng.bool() { Triangle::Lower } else { Triangle::Upper };
        let (mut a, n) = (only(sample, triangle), sample.a.shape[0]);
        let (eigh, alone) = (a.eigh(triangle).unwrap(), a.eigvalsh(triangle).unwrap());
        let values = lapack::syev(&mut a, triangle, lapack::Vectors::Compute).unwrap();
        for (values, vectors) in
            [(&eigh.values, &eigh.vectors), (&alone, &eigh.vectors), (&values, &a)]
        {
            assert!(values.iter().is_sorted());
            sample.is(&times(
                &times(&exact(vectors), &diagonal(&exact(values).data, [n, n])),
                &adjoint(&exact(vectors)),
            ));
            sample.orthonormal(&exact(vectors));
        }
    });
}

fn check_eig<T: Inexact>() {
    samples::<T>(
        SQUARE,
        |a| a,
        |_, sample| {
            let (eig, n) = (sample.laid.view().eig().unwrap(), sample.a.shape[0]);
            let (values, vectors) = (exact(&eig.values).data, exact(&eig.vectors));
            sample.near(
                &times(&sample.a, &vectors),
                &times(&vectors, &diagonal(&values, [n, n])),
                norm(&sample.a) * norm(&vectors),
            );
            let lengths = vectors
                .groups(&[0])
                .data
                .into_iter()
                .map(|v| v.iter().map(Complex64::norm_sqr).sum::<f64>().into());
            sample.near(&diagonal(&lengths.collect::<Vec<_>>(), [n, n]), &identity(n), 1.0);
            assert!(T::DTYPE.is_complex() || values.iter().all(|z| values.contains(&z.conj())));
            let total = |values: Vec<Complex64>| diagonal(&[values.into_iter().sum()], [1, 1]);
            let trace = total((0..n).map(|i| sample.a.at(&[i, i])).collect());
            sample.near(
                &total(exact(&sample.laid.view().eigvals().unwrap()).data),
                &trace,
                norm(&sample.a),
            );
        },
    );
}

/// Returns symmetric matrices that take each turn of a divide and conquer.
fn hard_spectra(n: usize) -> nd4rs::Result<Vec<Array<f64>>> {
    let band = |main: &(dyn Fn(f64) -> f64 + Sync), beside: &(dyn Fn(usize) -> f64 + Sync)| {
        Array::from_fn([n, n], |i| match i[0].abs_diff(i[1]) {
            0 => main(i[0] as f64),
            1 => beside(i[0].min(i[1])),
            _ => 0.0,
        })
    };
    let mut all = vec![
        Array::zeros([n, n]),
        Array::ones([n, n]),
        Array::from_fn([n, n], |i| 1.0 / (1 + i[0] + i[1]) as f64),
        Array::from_fn([n, n], |i| {
            0.01_f64.powi((i[0] + i[1]) as i32) * ((i[0] * i[1]) as f64).cos()
        }),
        Array::from_fn([n, n], |i| f64::from(u8::from(i[0] + i[1] == n - 1))),
        band(&|i| i % 3.0 - 1.0, &|_| 0.0),
        band(&|_| 2.0, &|_| -1.0),
        band(&|_| 0.0, &|_| 1.0),
        band(&|_| 1.0, &|_| 1e-14),
        band(&|i| (i - (n / 2) as f64).abs(), &|_| 1.0),
        // Wilkinson's matrices, glued.
        band(&|i| (i % 21.0 - 10.0).abs(), &|i| if i % 21 == 20 { 1e-8 } else { 1.0 }),
        band(&|i| 1e-4_f64.powf(i), &|i| 1e-4_f64.powi(i as i32)),
    ];
    let q = nd4rs::Rng::new(3).normal([n, n], 0.0, 1.0)?.qr()?.q;
    let spectra: [fn(f64) -> f64; 4] =
        [|_| 1.0, |i| i % 2.0 + i * 1e-15, |i| 0.3_f64.powf(i), |i| (i / 8.0).floor() + i * 1e-9];
    for spectrum in spectra {
        all.push((&q * Array::from_fn([n], |i| spectrum(i[0] as f64))).matmul(&q.t())?);
    }
    Ok(all)
}

fn check_hard_spectra<T: Float>() -> nd4rs::Result<()> {
    for n in [2, 3, 4, 6, 33, 64, 107, 200] {
        for (number, a) in hard_spectra(n)?.into_iter().enumerate() {
            let _case = Case(format!("number {number} of size {n}, in {}", T::DTYPE));
            let a = ((&a + a.t()) / 2.0).cast::<T>();
            let near = |found: Array<T>, wanted: &ArrayRef<T>| {
                let norm = |a: &ArrayRef<T>| a.cast::<f64>().norm_l1_axis(0).unwrap().norm_max();
                let unit = n as f64 * T::EPSILON.to_f64() * norm(wanted);
                let distance = norm(&(found - wanted));
                assert!(distance <= 30.0 * unit, "the ratio is {}", distance / unit);
            };
            let eigh = a.eigh(Triangle::Lower)?;
            near((&eigh.vectors * &eigh.values).matmul(&eigh.vectors.t())?, &a);
            near(eigh.vectors.t().matmul(&eigh.vectors)?, &Array::eye(n));
            assert!(eigh.values.iter().is_sorted());
            for a in [a.triu(0)?, a] {
                let svd = a.svd()?;
                near((&svd.u * &svd.s).matmul(&svd.vt)?, &a);
                near(svd.u.t().matmul(&svd.u)?, &Array::eye(n));
                near(svd.vt.matmul(&svd.vt.t())?, &Array::eye(n));
                assert!(svd.s.iter().rev().is_sorted() && svd.s[-1] >= T::ZERO);
            }
        }
    }
    Ok(())
}

suite! {
    fn svd() { each_type!(check_svd); }
    fn qr() { each_type!(check_qr); }
    fn lu() { each_type!(check_lu); }
    fn cholesky() { each_type!(check_cholesky); }
    fn eigh() { each_type!(check_eigh); }
    fn eig() { each_type!(check_eig); }

    fn batches_give_back_their_whole_factors() {
        for n in [2, 3, 4, 7, 12, 13] {
            let entry = |i: &[usize]| if i[2] > i[1] { 0.0 } else { ((i[0] + 2 * i[1] + i[2]) % 3) as f64 + if i[1] == i[2] { 9.0 } else { 0.0 } };
            let l = Array::from_fn([700, n, n], entry);
            let mut a = l.matmul(&l.swap_axes(1, 2)?)?;
            let factors = a.cholesky()?;
            assert!(factors.l().allclose(&l, 0.0, 1e-13) && factors.u().allclose(l.swap_axes(1, 2)?, 0.0, 1e-13));
            assert!(factors.solve(&a)?.allclose(Array::eye(n), 0.0, 1e-13));
            for (col, bad) in [(0, f64::NAN), (0, f64::INFINITY), (n - 1, f64::INFINITY)] {
                let good = std::mem::replace(&mut a[[650, n - 1, col]], bad);
                assert_eq!(message(a.cholesky()), "cholesky: matrix [650] holds NaN or an infinity");
                a[[650, n - 1, col]] = good;
            }
        }
    }

    fn every_small_matrix_of_signs_is_decomposed() {
        let digit = |i: &[usize]| (i[0] / 3_usize.pow((3 * i[1] + i[2]) as u32) % 3) as f64 - 1.0;
        let mut a = Array::from_fn([19_683, 3, 3], digit);
        let (qr, svd, eigh) = (a.qr()?, a.svd()?, a.eigh(Triangle::Upper)?);
        let symmetric = a.triu(0)? + a.triu(1)?.swap_axes(1, 2)?;
        assert!(qr.q.matmul(&qr.r)?.allclose(&a, 0.0, 1e-14));
        assert!((&svd.u * svd.s.expand_dims(1)?).matmul(&svd.vt)?.allclose(&a, 0.0, 1e-14));
        assert!(symmetric.matmul(&eigh.vectors)?.allclose(&eigh.vectors * eigh.values.expand_dims(1)?, 0.0, 1e-14));
        for basis in [&qr.q, &svd.u, &svd.vt, &eigh.vectors] {
            assert!(basis.matmul(&basis.swap_axes(1, 2)?)?.allclose(Array::eye(3), 0.0, 1e-14));
        }
        assert!(a.svdvals()? == svd.s && a.eigvalsh(Triangle::Upper)? == eigh.values);

        a[[19_000, 0, 2]] = f64::NAN;
        for error in [failure(a.qr()), failure(a.svd()), failure(a.eigh(Triangle::Upper))] {
            assert!(matches!(error.kind(), ErrorKind::NotFinite { matrix: 19_000, .. }));
        }
    }

    fn small_matrices_keep_their_faint_columns() {
        let faint = 1e-30_f32;
        let a = array![[3.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 5.0, 0.0], [0.0, -12.0, 0.0]] * array![1.0, faint, 1.0];
        assert!(a.qr()?.r.diagonal(0)?.allclose(array![-5.0, -13.0 * faint, 0.0], 1e-6, 0.0));
        assert!(a.svdvals()?.allclose(array![5.0, 13.0 * faint, 0.0], 1e-6, 0.0));
        assert!(array![[1.0, 1e-33], [0.0, 1e-40]].svdvals()?.allclose(array![1.0, 1e-40], 1e-14, 0.0));
        let block = array![[1.0_f32, 0.0, 0.0], [0.0, 1e-8, 1e-8], [0.0, 1e-8, 1e-8]];
        assert!(block.svdvals()?.allclose(array![1.0, 2e-8, 0.0], 1e-6, 1e-14));
    }

    fn eigenvectors_of_defective_and_graded_matrices() {
        let jordan = Array::<f32>::ones([29]).diag(1)?;
        let mut graded = Array::<f32>::ones([5, 5]).triu(0)?;
        graded.put(s![1..3, 1..3], array![[0.0, 1e-4], [-1e-4, 0.0]])?;
        graded.put(s![3.., 3..], array![[0.0, 2e-4], [-2e-4, 0.0]])?;
        let rotations = Array::eye(3).kron(&array![[0.0_f32, 1.0], [-1.0, 0.0]])?;
        for a in [&jordan + Array::eye(30), jordan, graded, Array::zeros([3, 3]), rotations.clone()] {
            let complex = a.cast::<Complex32>();
            for (values, vectors) in [a.eig().map(|e| (e.values, e.vectors))?, complex.eig().map(|e| (e.values, e.vectors))?] {
                assert!(complex.matmul(&vectors)?.allclose(&vectors * values, 0.0, 2e-5), "{a}");
                assert!(vectors.norm_l2_axis(0)?.allclose(1.0, 1e-6, 0.0));
            }
        }
        assert_eq!(rotations.eig()?.vectors.matrix_rank()?.item()?, 6);
    }

    fn large_matrices_take_the_threaded_paths() {
        let a = nd4rs::Rng::new(1).normal([340, 340], 0.0, 1.0)?;
        let (spd, svd, qr, lu) = (a.matmul(&a.t())?, a.svd()?, a.qr()?, a.lu()?);
        let (l, eigh) = (spd.cholesky()?.l(), spd.eigh(Triangle::Lower)?);
        for back in [(&svd.u * &svd.s).matmul(&svd.vt)?, qr.q.matmul(&qr.r)?, lu.p().matmul(&lu.l())?.matmul(&lu.u())?] {
            assert!(back.allclose(&a, 0.0, 1e-11));
        }
        for back in [l.matmul(&l.t())?, (&eigh.vectors * &eigh.values).matmul(&eigh.vectors.t())?] {
            assert!(back.allclose(&spd, 0.0, 1e-9));
        }
        assert!(a.svdvals()?.allclose(&svd.s, 0.0, 1e-11));
        assert!(spd.eigvalsh(Triangle::Lower)?.allclose(&eigh.values, 0.0, 1e-9));
    }

    fn values_alone_are_those_of_a_known_band() {
        use std::f64::consts::PI;
        let backend = nd4rs::linalg::Backend::current();
        for (n, threads) in [(97, 1), (128, 8), (301, 2), (301, 32)] {
            let sines = |parts: usize, step: usize, first: usize| Array::from_fn([n], |i| 2.0 * (PI * (first + step * i[0]) as f64 / parts as f64).sin());
            let steps = Array::eye(n) - Array::<f64>::ones([n - 1]).diag(1)?;
            let found = in_pool(threads, || backend.scope(|| steps.svdvals()))?;
            assert!(found.flip(0)?.allclose(sines(4 * n + 2, 2, 1), 0.0, 1e-13));
            let second = &steps + steps.t();
            let found = in_pool(threads, || backend.scope(|| second.eigvalsh(Triangle::Lower)))?;
            assert!(found.allclose(sines(2 * n + 2, 1, 1).square(), 0.0, 1e-13));
        }
    }

    fn lu_pivots_across_panels() {
        for shape in [[17, 17], [48, 48], [131, 100], [100, 131], [2100, 40]] {
            let mut a = nd4rs::Rng::new(3).normal(shape, 0.0_f64, 1.0)?;
            a.put(s![.., 16], 0.0)?;
            let backend = nd4rs::linalg::Backend::current();
            let lu = in_pool(8, || backend.scope(|| a.lu()))?;
            assert!(lu.p().matmul(&lu.l().matmul(&lu.u())?)?.allclose(&a, 0.0, 1e-12), "{shape:?}");
            assert_eq!(lu.l().norm_max(), 1.0);
        }
    }

    fn clustered_graded_and_sparse_spectra() {
        check_hard_spectra::<f32>()?;
        check_hard_spectra::<f64>()?;
    }

    fn very_tall_singles_keep_their_small_directions() {
        // The second column is the first, plus a hundredth of something at right angles to it.
        let a = Array::from_fn([400_000, 2], |i| 1.0 + if i[0] % 2 == 0 { 0.01_f32 } else { -0.01 } * i[1] as f32);
        let small = 0.01 * 400_000_f32.sqrt();
        assert!((a.qr()?.r[[1, 1]].abs() / small - 1.0).abs() < 1e-2);
        assert!((a.svd()?.s[1] * 2_f32.sqrt() / small - 1.0).abs() < 1e-2);
    }

    fn batches_halves_and_broadcast_views() {
        let batch = nd4rs::Rng::new(2).normal([3, 40, 4, 3], 0.0_f64, 1.0)?.into_swap_axes(0, 1)?;
        let (svd, qr, lu) = (batch.svd()?, batch.qr()?, batch.lu()?);
        assert!((&svd.u * svd.s.expand_dims(-2)?).matmul(&svd.vt)?.allclose(&batch, 0.0, 1e-13));
        assert!(qr.q.matmul(&qr.r)?.allclose(&batch, 0.0, 1e-13));
        assert!(lu.p().matmul(&lu.l())?.matmul(&lu.u())?.allclose(&batch, 0.0, 1e-13));
        assert_eq!(batch.slice(s![..0])?.svd_full()?.u.shape(), [0, 3, 4, 4]);

        let halves = array![3.0, 4.0].cast::<f16>();
        assert!(halves.broadcast_to([4, 2])?.svdvals()?.cast::<f32>().allclose(array![10.0, 0.0], 1e-3, 1e-3));
        assert!(halves.diag(0)?.eigvals()?.abs().sorted(0)?.allclose(array![3.0_f32, 4.0], 1e-6, 0.0));
    }

    fn nd4j_s_worked_factorisations() {
        let mut a = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]];
        let lu = a.lu()?;
        assert_eq!(lu.p(), array![[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
        assert!(lu.l().allclose(array![[7.0, 0.0, 0.0], [1.0, 7.0, 0.0], [4.0, 3.5, 7.0]] / 7.0, 1e-14, 0.0));
        assert!(lu.u().allclose(array![[49.0, 56.0, 70.0], [0.0, 6.0, 11.0], [0.0, 0.0, -3.5]] / 7.0, 1e-13, 0.0));
        assert_eq!(lapack::getrf(&mut a)?.swaps(), [2, 2, 2]);
        assert!(array![[4.0, 2.0], [2.0, 10.0]].cholesky()?.l().allclose(array![[2.0, 0.0], [1.0, 3.0]], 1e-15, 0.0));
    }

    fn eigenvectors_are_not_conjugated_by_the_memory_order() {
        let z = Complex64::new;
        for order in [Order::C, Order::F] {
            let h = array![[z(2.0, 0.0), z(1.0, -2.0)], [z(1.0, 2.0), z(6.0, 0.0)]].to_order(order);
            for eigh in [h.eigh(Triangle::Lower)?, h.eigh(Triangle::Upper)?] {
                assert!(eigh.values.allclose(array![1.0, 7.0], 1e-14, 0.0));
                assert!((eigh.vectors.row(1)? / eigh.vectors.row(0)?).allclose(array![z(-0.2, -0.4), z(1.0, 2.0)], 1e-14, 0.0));
            }
            let eig = array![[1.0_f64, -4.0], [1.0, 1.0]].to_order(order).eig()?;
            assert!(eig.values.imag().sorted(0)?.allclose(array![-2.0, 2.0], 1e-14, 0.0));
            assert!((eig.vectors.row(0)? / eig.vectors.row(1)?).allclose(&eig.values - Complex64::ONE, 1e-14, 0.0));
        }
    }

    fn errors_name_the_matrix_and_the_minor() {
        let mut batch = Array::<f64>::eye(3).broadcast_to([2, 40, 3, 3])?.to_owned();
        batch.put(s![1, [7, 30], 1, 0], 2.0)?;
        let error = failure(batch.cholesky());
        assert!(matches!(error.kind(), ErrorKind::NotPositiveDefinite { matrix: 47, minor: 2, .. }));
        assert_eq!(error.to_string(), "cholesky: matrix [1, 7] is not positive definite: the leading minor of order 2 is not");
        assert!(array![[1.0, 2.0], [2.0, 1.0]].cholesky().is_err() && Array::<f32>::zeros([1, 1]).cholesky().is_err());

        for bad in [f64::NAN, f64::INFINITY] {
            let mut a = array![[2.0, 0.0, 1.0], [4.0, bad, 3.0], [1.0, 5.0, 2.0]];
            let errors = [failure(a.svd()), failure(a.pinv()), failure(a.lstsq(&array![1.0, 2.0, 3.0])), failure(a.eig()), failure(a.qr()), failure(a.det())];
            assert!(errors.iter().all(|error| matches!(error.kind(), ErrorKind::NotFinite { matrix: 0, .. })));
            assert_eq!(message(lapack::getrf(&mut a)), "getrf: the matrix holds NaN or an infinity");
        }
        let unreal = array![[Complex64::new(1.0, f64::NAN)]];
        assert_eq!(message(unreal.eigh(Triangle::Lower)), "eigh: the matrix holds NaN or an infinity");
        assert_eq!(message(array![1.0].svd()), "svd: needs a matrix or a batch of them, but the shape is [1]");
        assert_eq!(message(array![[1.0, 2.0]].eig()), "eig: needs square matrices, but the shape is [1, 2]");
        let misfit = lapack::gesvd(&mut array![[1.0, 2.0]], None, Some(&mut Array::zeros([2, 1])));
        assert_eq!(message(misfit), "gesvd: vt has shape [2, 1], not [2, 2] or [1, 2]");
    }
}

#[cfg(feature = "openblas")]
#[test]
fn sizes_beyond_lapack_s_integers_are_refused() {
    let one = Array::scalar(1.0_f32);
    assert_eq!(failure(one.broadcast_to([1 << 31, 2]).unwrap().svd()).kind(), &ErrorKind::TooLarge);
    assert!(message(one.broadcast_to([50_000, 1]).unwrap().svd_full()).contains("32-bit"));
}

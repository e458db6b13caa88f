//! The singular value decomposition, checked by multiplying back.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Inexact, match_dtype};

use crate::products::naive_matmul;
use crate::support::*;
use crate::views::transposed;

fn distance(a: &Model<Complex64>, b: &Model<Complex64>) -> f64 {
    a.zip(b, |x, y| (x - y).norm())
        .data
        .into_iter()
        .fold(0.0, |worst, d| if d > worst || d.is_nan() { d } else { worst })
}

/// Applies LAPACK's test: residuals under 30, in units of n * eps * norm.
fn check<T: Inexact>(rng: &mut Rng, [m, n]: [usize; 2], family: Family, scale: f64) {
    let _case = Case(format!("{} {m} x {n}, {family:?}, times {scale:e}", T::DTYPE));
    let laid =
        Laid::new(rng, &[m, n], family, |rng| (fraction::<Complex64>(rng) * scale).cast::<T>());
    let svd = laid.view().svd().unwrap();
    let k = m.min(n);
    assert_eq!(
        (svd.u.shape(), svd.s.shape(), svd.vt.shape()),
        (&[m, k][..], &[k][..], &[k, n][..])
    );
    assert!(svd.s.iter().rev().is_sorted() && svd.s.iter().all(|&s| s >= T::Norm::ZERO));

    let (u, vt) = (Model::of(&svd.u).map(T::cast), Model::of(&svd.vt).map(T::cast));
    let back =
        naive_matmul(&u.zip(&Model::of(&svd.s), |u: Complex64, s| u * (s.to_f64() / scale)), &vt);
    let limit = 30.0 * m.max(n) as f64 * T::Norm::EPSILON.to_f64();
    assert!(distance(&back, &laid.model().map(|x| x.cast::<Complex64>() / scale)) <= limit);
    let identity = Model::from_fn(&[k, k], |i| (i[0] == i[1]).cast());
    let adjoint = |matrix: &Model<Complex64>| transposed(matrix).map(|z| z.conj());
    assert!(distance(&naive_matmul(&adjoint(&u), &u), &identity) <= limit);
    assert!(distance(&naive_matmul(&vt, &adjoint(&vt)), &identity) <= limit);
}

#[test]
fn factors_multiply_back() {
    let mut rng = Rng::with_seed(60);
    for shape in [[0, 3], [3, 0], [1, 1], [1, 5], [6, 1], [4, 4], [40, 7], [7, 40], [33, 30]] {
        for (&dtype, family) in
            DType::ALL.iter().flat_map(|dtype| FAMILIES.map(|family| (dtype, family)))
        {
            match_dtype!(dtype, T: Inexact => check::<T>(&mut rng, shape, family, 1.0), _ => ());
        }
    }
    check::<f64>(&mut rng, [300, 260], Family::C, 1.0);
}

#[test]
fn extreme_scales_lose_nothing() {
    let mut rng = Rng::with_seed(61);
    for exponent in [-1, 1] {
        check::<f32>(&mut rng, [9, 6], Family::C, 1e34_f64.powi(exponent));
        check::<Complex64>(&mut rng, [6, 9], Family::F, 1e300_f64.powi(exponent));
    }
}

#[test]
fn batches_report_the_matrix_at_fault() {
    let mut batch = array![[[2.0, 0.0], [0.0, -3.0]], [[0.0, 5.0], [0.0, 0.0]]];
    assert!(batch.svd().unwrap().s.allclose(array![[3.0, 2.0], [5.0, 0.0]], 0.0, 1e-14));
    for bad in [f64::NAN, f64::INFINITY] {
        batch[[1, 1, 0]] = bad;
        assert_eq!(failure(batch.svd()).kind(), &ErrorKind::NotFinite { matrix: 1 });
    }
    assert_eq!(
        message(array![1.0].svd()),
        "svd: needs a matrix or a batch of them, but the shape is [1]"
    );
}

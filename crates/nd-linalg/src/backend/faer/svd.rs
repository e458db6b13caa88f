//! The SVD, after our own QR where the matrix is tall.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::{Mat, MatMut, MatRef, Spec};

use super::{Field, NotConverged, PARALLEL_DECOMPOSITION, parallelism, qr, real, real_values};

/// Decomposes a matrix with no more columns than rows.
pub(super) fn tall<T: Field>(
    a: MatMut<'_, T>,
    s: &mut [T::Norm],
    mut u: MatMut<'_, T>,
    vt: MatMut<'_, T>,
) -> Result<(), NotConverged> {
    let n = a.ncols();
    if a.nrows() < 2 * n {
        return direct(a.as_ref(), s, u, vt);
    }
    let (reflectors, r) = qr::factor(a);
    if u.ncols() == 0 {
        return direct(r.as_ref(), s, u, vt);
    }
    u.as_mut().diagonal_mut().fill(T::ONE);
    direct(r.as_ref(), s, u.as_mut().submatrix_mut(0, 0, n, n), vt)?;
    reflectors.apply(u, false);
    Ok(())
}

fn direct<T: Field>(
    a: MatRef<'_, T>,
    s: &mut [T::Norm],
    u: MatMut<'_, T>,
    mut vt: MatMut<'_, T>,
) -> Result<(), NotConverged> {
    if let Some(own) = T::OWN.filter(|_| real::suit(s.len(), u.ncols() > 0)) {
        (own.svd)(a, s, [{ u }.as_mut(), vt.as_mut()]);
        return Ok(());
    }
    let ((m, n), mut params) = (a.shape(), Spec::<SvdParams, T>::default());
    params.config.qr_ratio_threshold = f64::INFINITY;
    let vectors = match u.ncols() {
        0 => ComputeSvdVectors::No,
        cols if cols == n => ComputeSvdVectors::Thin,
        _ => ComputeSvdVectors::Full,
    };
    let (par, mut v) =
        (parallelism([m, n, n], PARALLEL_DECOMPOSITION), Mat::zeros(vt.nrows(), vt.nrows()));
    let mut scratch = MemBuffer::new(svd::svd_scratch(m, n, vectors, vectors, par, params));
    let (u, right) = (u.ncols() > 0).then_some((u, v.as_mut())).unzip();
    real_values(s, |s| svd::svd(a, s, u, right, par, MemStack::new(&mut scratch), params))?;
    vt.copy_from(v.adjoint());
    Ok(())
}

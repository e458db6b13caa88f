//! The SVD, after a QR decomposition where the matrix is tall.

use faer::MatMut;

use super::{Failure, Field, band, qr};

/// Decomposes a matrix with no more columns than rows.
pub(super) fn tall<T: Field>(
    a: MatMut<'_, T>,
    s: &mut [T::Norm],
    mut u: MatMut<'_, T>,
    vt: MatMut<'_, T>,
) -> Result<(), Failure> {
    let n = a.ncols();
    if a.nrows() < 2 * n {
        return band::svd(a.as_ref(), s, u, vt);
    }
    let (reflectors, r) = qr::factor(a)?;
    if u.ncols() == 0 {
        return band::svd(r.as_ref(), s, u, vt);
    }
    u.as_mut().diagonal_mut().fill(T::ONE);
    band::svd(r.as_ref(), s, u.as_mut().submatrix_mut(0, 0, n, n), vt)?;
    Ok(reflectors.apply(u, false)?)
}

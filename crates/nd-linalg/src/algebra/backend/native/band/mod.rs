//! The eigendecomposition of Hermitian matrices, and the SVD.
//!
//! The method is LAPACK's: reflect to a real band of two diagonals, decompose that in `f64`, and
//! reflect back. faer's own iteration underflows on graded matrices, and then does not converge.

mod conquer;
mod iterate;
mod secular;

use faer::{Mat, MatMut, MatRef};
use nd_index::{Element, Float, Result};

use super::product::write_columns;
use super::reduce::{self, Band};
use super::{Failure, Field};
use crate::algebra::decompose::conj;

/// Up to this many columns, iterating finds the vectors sooner than dividing does.
const FEW: usize = 32;
/// The same, for the values alone.
const FEW_VALUES: usize = 96;
/// A band is graded if one of its rows is smaller than another by this factor.
const GRADED: f64 = 1e-6;

/// Tells whether to divide and conquer, which threads can share, or else to iterate. Dividing has errors relative to the
/// largest value, where iterating keeps the digits of a graded band's small ones.
fn is_divided(band: &Band, wants_vectors: bool) -> bool {
    if wants_vectors {
        return band.main.len() > FEW;
    }
    let size = |i: usize| {
        band.main[i].abs() + band.beside[i].abs() + band.beside[i.saturating_sub(1)].abs()
    };
    let sizes = (0..band.main.len()).map(size);
    band.main.len() > FEW_VALUES
        && sizes.clone().fold(f64::MAX, f64::min) > GRADED * sizes.fold(0.0, f64::max)
}

/// Copies the columns of `from` in some `order`.
fn convert<T: Field>(from: &Mat<f64>, order: &[usize], to: MatMut<'_, T>) {
    write_columns(to, |j, to| {
        to.iter_mut().zip(from.col_as_slice(order[j])).for_each(|(to, from)| *to = from.cast());
    });
}

/// Writes the ascending eigenvalues of the lower triangle, and overwrites it with any vectors.
pub(super) fn eigh<T: Field>(
    mut a: MatMut<'_, T>,
    values: &mut [T::Norm],
    wants_vectors: bool,
) -> Result<(), Failure> {
    let (band, q) = reduce::to_tridiagonal(a.as_ref(), wants_vectors)?;
    let (found, vectors) = match is_divided(&band, wants_vectors) {
        true => conquer::tridiagonal(band, wants_vectors)?,
        false => iterate::tridiagonal(band, wants_vectors)?,
    };
    let order = ranking(&found, 1.0);
    values.iter_mut().zip(&order).for_each(|(value, &j)| *value = T::Norm::from_f64(found[j]));
    if wants_vectors {
        convert(&vectors, &order, a.as_mut());
        q.apply(a.get_mut(1.., ..), false)?;
    }
    Ok(())
}

/// Decomposes a matrix with no more columns than rows. `u` is empty, thin or full, and starts diagonal.
pub(super) fn svd<T: Field>(
    a: MatRef<'_, T>,
    s: &mut [T::Norm],
    mut u: MatMut<'_, T>,
    vt: MatMut<'_, T>,
) -> Result<(), Failure> {
    let n = s.len();
    let wants_vectors = u.ncols() > 0;
    let (band, [q, p]) = reduce::to_bidiagonal(a, wants_vectors)?;
    let (found, [left, right]) = match is_divided(&band, wants_vectors) {
        true => conquer::bidiagonal(band, wants_vectors)?,
        false => iterate::bidiagonal(band, wants_vectors)?,
    };
    let order = ranking(&found, -1.0);
    s.iter_mut().zip(&order).for_each(|(value, &j)| *value = T::Norm::from_f64(found[j]));
    if !wants_vectors {
        return Ok(());
    }
    u.as_mut().diagonal_mut().fill(T::ONE);
    convert(&left, &order, u.as_mut().submatrix_mut(0, 0, n, n));
    q.apply(u, false)?;
    let mut v = vt.transpose_mut();
    convert(&right, &order, v.as_mut());
    p.apply(v.as_mut().get_mut(1.., ..), false)?;
    if const { T::DTYPE.is_complex() } {
        faer::zip!(v).for_each(|faer::unzip!(z)| *z = conj(*z));
    }
    Ok(())
}

/// Returns the positions of `values` in ascending order of each times `sign`.
fn ranking(values: &[f64], sign: f64) -> Vec<usize> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| (sign * values[a]).total_cmp(&(sign * values[b])));
    order
}

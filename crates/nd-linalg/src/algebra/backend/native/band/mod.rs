//! The eigendecomposition of Hermitian matrices, and the SVD.
//!
//! The method is LAPACK's: reflect to a real band of two diagonals, decompose that in `f64`, and
//! reflect back. faer's own iteration underflows on graded matrices, and then does not converge.

mod conquer;
mod iterate;
mod secular;

use faer::{Mat, MatMut, MatRef};
use nd_index::{Element, Float, Result};

use self::iterate::largest;
use super::product::write_columns;
use super::reduce::{self, Band};
use super::{Failure, Field};
use crate::algebra::decompose::conj;

/// Up to this many columns, iterating finds the vectors sooner than dividing does.
const FEW: usize = 32;
/// The same, for the values alone.
const FEW_VALUES: usize = 96;
/// Dividing would leave few digits in a value that is this much smaller than the largest.
const FAINT: f64 = 1e-6;

/// Tells whether to divide and conquer, which threads can share, or else to iterate. Dividing has errors relative to the
/// largest value, where iterating can keep the digits of one as small as the band's `finest` scale.
fn is_divided(band: &Band, wants_vectors: bool, finest: fn(&Band) -> f64) -> bool {
    if wants_vectors {
        return band.main.len() > FEW;
    }
    band.main.len() > FEW_VALUES
        && finest(band) > FAINT * largest(&band.main).max(largest(&band.beside))
}

/// Returns the size of the smallest row of a tridiagonal matrix.
fn smallest_row(band: &Band) -> f64 {
    let before = std::iter::once(&0.0).chain(&band.beside);
    let rows = before.zip(&band.main).zip(&band.beside);
    rows.map(|((left, main), right)| left.abs() + main.abs() + right.abs()).fold(f64::MAX, f64::min)
}

/// Estimates the least singular value of a bidiagonal matrix, by Demmel and Kahan's recurrence.
fn least_singular_value(band: &Band) -> f64 {
    let mut bound = band.main[0].abs();
    let mut least = bound;
    for (main, above) in band.main[1..].iter().zip(&band.beside) {
        bound *= main.abs() / (bound + above.abs());
        least = least.min(bound);
    }
    least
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
    let (found, vectors) = match is_divided(&band, wants_vectors, smallest_row) {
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
    let (found, [left, right]) = match is_divided(&band, wants_vectors, least_singular_value) {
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

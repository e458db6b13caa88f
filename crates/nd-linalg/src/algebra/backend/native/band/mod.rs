//! The eigendecomposition of Hermitian matrices, and the SVD.
//!
//! The method is LAPACK's: reflect to a real band of two diagonals, decompose that in `f64`, and
//! reflect back. faer's own iteration underflows on graded matrices, and then does not converge.

mod conquer;
mod iterate;
mod padded;
mod reduce;
mod secular;

use faer::{Mat, MatMut, MatRef};
use nd_index::{Element, Float, Result};

use super::product::write_columns;
use super::qr::Reflectors;
use super::{Failure, Field, zeros};
use crate::algebra::decompose::conj;

/// Up to this many columns, iterating finds the vectors sooner than dividing does, and reflectors are
/// better applied one by one.
const FEW: usize = 32;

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
    let (found, vectors) = match wants_vectors && values.len() > FEW {
        true => conquer::tridiagonal(band)?,
        false => iterate::tridiagonal(band, wants_vectors)?,
    };
    let order = ranking(&found, 1.0);
    values.iter_mut().zip(&order).for_each(|(value, &j)| *value = T::Norm::from_f64(found[j]));
    if wants_vectors {
        convert(&vectors, &order, a.as_mut());
        q.apply(a.get_mut(1.., ..))?;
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
    let (found, [left, right]) = match wants_vectors && n > FEW {
        true => conquer::bidiagonal(band)?,
        false => iterate::bidiagonal(band, wants_vectors)?,
    };
    let order = ranking(&found, -1.0);
    s.iter_mut().zip(&order).for_each(|(value, &j)| *value = T::Norm::from_f64(found[j]));
    if !wants_vectors {
        return Ok(());
    }
    u.as_mut().diagonal_mut().fill(T::ONE);
    convert(&left, &order, u.as_mut().submatrix_mut(0, 0, n, n));
    q.apply(u)?;
    let mut v = vt.transpose_mut();
    convert(&right, &order, v.as_mut());
    p.apply(v.as_mut().get_mut(1.., ..))?;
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

/// A matrix with two distinct diagonals. The second has a 0 at its end.
struct Band {
    main: Vec<f64>,
    beside: Vec<f64>,
}

/// The product of the reflectors `I - tau v v^H`, for each column `v` and its `tau`.
struct Sequence<T> {
    vectors: Mat<T>,
    taus: Vec<T>,
}

impl<T: Field> Sequence<T> {
    /// If it is not `wanted`, the vectors are not kept.
    fn with_room(rows: usize, count: usize, wanted: bool) -> Result<Self> {
        let vectors = zeros(if wanted { rows } else { 0 }, count)?;
        Ok(Self { vectors, taus: Vec::with_capacity(count) })
    }

    /// Adds a vector, and any padding after it is passed over.
    fn push(&mut self, vector: &[T], tau: T) {
        let column = self.vectors.col_as_slice_mut(self.taus.len());
        column.copy_from_slice(&vector[..column.len()]);
        self.taus.push(tau);
    }

    fn apply(&self, mut target: MatMut<'_, T>) -> Result<()> {
        if self.taus.len() > FEW / 2 || target.nrows() > FEW {
            return Reflectors::new(self.vectors.as_ref(), &self.taus)?.apply(target, false);
        }
        for (k, &tau) in self.taus.iter().enumerate().rev() {
            let v = &self.vectors.col_as_slice(k)[k..];
            for column in target.as_mut().get_mut(k.., ..).col_iter_mut() {
                let weight =
                    tau * column.as_ref().iter().zip(v).map(|(&x, &v)| conj(v) * x).sum::<T>();
                column.iter_mut().zip(v).for_each(|(x, &v)| *x -= weight * v);
            }
        }
        Ok(())
    }
}

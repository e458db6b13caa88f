//! The eigendecomposition of real symmetric matrices, and the SVD of real ones.
//!
//! The method is faer's and LAPACK's: reflect to a narrow band, divide and conquer, and reflect back.
//! But faer's threads sleep between the many small steps, and here they do not.

mod conquer;
mod padded;
mod reduce;
mod secular;

use std::ops::RangeInclusive;

use faer::{Mat, MatMut, MatRef};
use nd_index::Float;

use super::Field;
use super::qr::Reflectors;

/// Up to this many columns, faer's QR iteration is faster.
const SMALL: usize = 32;
/// The columns that suit when only the values are wanted. The band's vectors are found all the same,
/// and with more columns they would take hundreds of megabytes.
const FOR_VALUES: RangeInclusive<usize> = 97..=2048;

/// Tells whether these routines are the better for a matrix of `cols` columns.
pub(super) fn suit(cols: usize, wants_vectors: bool) -> bool {
    if wants_vectors { cols > SMALL } else { FOR_VALUES.contains(&cols) }
}

/// The two routines, for code that is also generic over complex types.
pub(super) struct Routines<T: Field> {
    pub(super) eigh: fn(MatMut<'_, T>, &mut [T::Norm], bool),
    pub(super) svd: fn(MatRef<'_, T>, &mut [T::Norm], Factors<'_, T>),
}

type Factors<'a, T> = [MatMut<'a, T>; 2];

impl<T: Field + Float> Routines<T> {
    pub(super) const NEW: Self = Self { eigh, svd };
}

fn convert<T: Float>(from: MatRef<'_, f64>, to: MatMut<'_, T>) {
    faer::zip!(to, from).for_each(|faer::unzip!(to, from)| *to = T::from_f64(*from));
}

/// Writes the ascending eigenvalues of the lower triangle, and overwrites it with any vectors.
fn eigh<T: Field + Float>(mut a: MatMut<'_, T>, values: &mut [T], wants_vectors: bool) {
    let (band, q) = reduce::to_tridiagonal(a.as_ref());
    let (found, vectors) = conquer::tridiagonal(band);
    values.iter_mut().zip(found).for_each(|(value, found)| *value = T::from_f64(found));
    if wants_vectors {
        convert(vectors.as_ref(), a.as_mut());
        q.apply(a.get_mut(1.., ..));
    }
}

/// Decomposes a matrix with no more columns than rows. `u` is empty, thin or full, and starts diagonal.
fn svd<T: Field + Float>(a: MatRef<'_, T>, s: &mut [T], [mut u, vt]: Factors<'_, T>) {
    let (band, [q, p]) = reduce::to_bidiagonal(a);
    let ((found, [left, right]), mut v) = (conquer::bidiagonal(band), vt.transpose_mut());
    s.iter_mut().zip(found).for_each(|(value, found)| *value = T::from_f64(found));
    if u.ncols() == 0 {
        return;
    }
    u.as_mut().diagonal_mut().fill(T::ONE);
    convert(left.as_ref(), u.as_mut().submatrix_mut(0, 0, s.len(), s.len()));
    q.apply(u);
    convert(right.as_ref(), v.as_mut());
    p.apply(v.get_mut(1.., ..));
}

/// A matrix with two distinct diagonals. The second has a 0 at its end.
struct Band {
    main: Vec<f64>,
    beside: Vec<f64>,
}

/// The product of `I - tau v v^T` for each column `v` and its `tau`.
struct Mirrors<T> {
    vectors: Mat<T>,
    taus: Vec<T>,
}

impl<T: Field> Mirrors<T> {
    fn with_room(rows: usize, count: usize) -> Self {
        Self { vectors: Mat::zeros(rows, count), taus: Vec::with_capacity(count) }
    }

    /// Adds a vector, and any padding after it is passed over.
    fn push(&mut self, vector: &[T], tau: T) {
        let column = self.vectors.col_as_slice_mut(self.taus.len());
        column.copy_from_slice(&vector[..column.len()]);
        self.taus.push(tau);
    }

    fn apply(&self, target: MatMut<'_, T>) {
        Reflectors::new(self.vectors.as_ref(), &self.taus).apply(target, false);
    }
}

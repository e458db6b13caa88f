//! Eigenvalues and eigenvectors.

use nd_index::{Array, ArrayRef, Complex64, Element, Float, Inexact, Keep, Result, Zip};

use super::balance::Balance;

use super::batch::{Batch, rescale, zeros};
use super::{Triangle, small};
use crate::ReduceExt;
use crate::algebra::backend::{Driver, eigensolver, elements};
use crate::wide::Double;

/// The eigendecomposition of symmetric or Hermitian matrices. Any batch axes come first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigh<T: Inexact> {
    /// The eigenvalues, ascending.
    pub values: Array<T::Norm>,
    /// Orthonormal eigenvectors, as the columns.
    pub vectors: Array<T>,
}

/// The eigendecomposition of square matrices. Any batch axes come first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eig<T: Inexact> {
    /// The eigenvalues, in no set order. A real matrix's are exactly real, or in conjugate pairs.
    pub values: Array<T::Complex>,
    /// The right eigenvectors, as the columns, each of length 1.
    pub vectors: Array<T::Complex>,
}

/// Without `vectors`, that field has no elements.
#[inline(never)]
pub(super) fn eigh<T: Inexact>(
    operation: &'static str,
    array: &ArrayRef<T>,
    triangle: Triangle,
    vectors: bool,
    driver: Driver,
) -> Result<Eigh<T>> {
    let batch = Batch::<T::Work>::square(operation, array.shape())?;
    let (n, side) = (batch.rows, if vectors { batch.rows } else { 0 });
    if driver == Driver::Fastest
        && let Some(eigh) = small::eigh(array, triangle, side)
    {
        return Ok(eigh);
    }
    let each = batch.map_hermitian(array, triangle, |mut matrix, number| {
        let (mut values, scale) = (vec![Element::ZERO; n], rescale(&mut matrix));
        if n > 0 {
            batch
                .routines
                .eigh(&mut matrix, &mut values, vectors, driver)
                .map_err(batch.failed(number))?;
        }
        Ok((Array::from(values) / scale, if vectors { matrix } else { zeros(0, 0)? }))
    })?;
    let (values, vectors): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    Ok(Eigh { values: batch.stack(&[n], values)?, vectors: batch.stack(&[side, side], vectors)? })
}

/// Without `vectors`, that field has no elements.
#[inline(never)]
pub(super) fn eig<T: Inexact>(
    operation: &'static str,
    array: &ArrayRef<T>,
    vectors: bool,
) -> Result<Eig<T>> {
    let batch = Batch::<Double<T>>::square(operation, array.shape())?;
    let solver = eigensolver();
    let n = batch.rows;
    let side = if vectors { n } else { 0 };
    let each = batch.map(array, |mut matrix, number| {
        let balance = Balance::apply(elements(&mut matrix), n);
        let scale = rescale(&mut matrix).to_f64();
        let mut packed = zeros(side, side)?;
        let values = match n {
            0 => Vec::new(),
            _ => solver.eig(&mut matrix, &mut packed).map_err(batch.failed(number))?,
        };
        drop(matrix);
        let mut vectors = packed.try_into_cast::<Complex64>()?;
        if side > 0 {
            if !T::DTYPE.is_complex() {
                unpack_pairs(&values, &mut vectors);
            }
            elements(&mut vectors).chunks_exact_mut(n).for_each(|vector| balance.undo(vector));
            let lengths = vectors.norm_l2_axis(Keep(0))?;
            Zip::new((&mut vectors, lengths))?.seldom().for_each(|(z, length)| *z /= length);
        }
        Ok((values.into_iter().map(|value| value / scale).collect(), vectors))
    })?;
    let (values, vectors): (Vec<Array<_>>, Vec<_>) = each.into_iter().unzip();
    Ok(Eig { values: batch.stack(&[n], values)?, vectors: batch.stack(&[side, side], vectors)? })
}

/// Turns the two real columns of each conjugate pair into its two vectors.
fn unpack_pairs(values: &[Complex64], vectors: &mut ArrayRef<Complex64>) {
    let mut columns = 0..values.len();
    while let Some(j) = columns.next() {
        let Some(next) = (values[j].im != 0.0).then(|| columns.next()).flatten() else { continue };
        for i in 0..values.len() {
            let z = Complex64::new(vectors[[i, j]].re, vectors[[i, next]].re);
            (vectors[[i, j]], vectors[[i, next]]) = (z, z.conj());
        }
    }
}

//! Eigenvalues and eigenvectors.

use nd_index::threads::{self, split_mut};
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
        let mut vectors = zeros(side, side)?;
        if side > 0 {
            unpack(&values, elements(&mut packed), elements(&mut vectors));
            drop(packed);
            balance.undo_vectors(elements(&mut vectors));
            let lengths = vectors.norm_l2_axis(Keep(0))?;
            Zip::new((&mut vectors, lengths))?.seldom().for_each(|(z, length)| *z /= length);
        }
        Ok((values.into_iter().map(|value| value / scale).collect(), vectors))
    })?;
    let (values, vectors): (Vec<Array<_>>, Vec<_>) = each.into_iter().unzip();
    Ok(Eig { values: batch.stack(&[n], values)?, vectors: batch.stack(&[side, side], vectors)? })
}

/// Writes the vectors that a back end gave. In a real matrix, the two columns of a conjugate pair are the parts of the first.
fn unpack<W: Inexact>(values: &[Complex64], packed: &[W], vectors: &mut [Complex64]) {
    let n = values.len();
    let column = |j: usize| packed[j * n..][..n].iter();
    split_mut(vectors, n, threads::work(n * n, 1, size_of::<Complex64>()), |columns, vectors| {
        for (j, vector) in columns.zip(vectors.chunks_exact_mut(n)) {
            let im = values[j].im;
            if W::DTYPE.is_complex() || im == 0.0 {
                vector.iter_mut().zip(column(j)).for_each(|(z, x)| *z = x.cast());
                continue;
            }
            // The value above the real axis comes first.
            let first = j - usize::from(im < 0.0);
            for (z, (x, y)) in vector.iter_mut().zip(column(first).zip(column(first + 1))) {
                *z = Complex64::new(x.cast(), im.signum() * y.cast::<f64>());
            }
        }
    });
}

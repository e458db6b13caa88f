//! The Cholesky decomposition, and solving by it.

use nd_index::kernel::or_panic;
use nd_index::{Array, ArrayRef, Element, ErrorKind, Inexact, Result, Zip};

use super::batch::{Batch, clear, conj, nth};
use super::{Triangle, small};

/// A Cholesky decomposition, `A = L L^H`, kept to be solved with again. Any batch axes come first.
#[derive(Clone, Debug)]
pub struct Cholesky<T: Inexact> {
    batch: Batch<T::Work>,
    /// Each matrix's `L^T`, row-major, which is L as the back ends take it.
    transposed: Array<T::Work>,
}

#[inline(never)]
pub(super) fn cholesky<T: Inexact>(array: &ArrayRef<T>) -> Result<Cholesky<T>> {
    let batch = Batch::square("cholesky", array.shape())?;
    match small::cholesky(array) {
        Some(transposed) => Ok(Cholesky { batch, transposed }),
        None => factor(batch, array, Triangle::Lower),
    }
}

/// Factors the matrices in `triangle` by the back end.
pub(super) fn factor<T: Inexact>(
    batch: Batch<T::Work>,
    array: &ArrayRef<T>,
    triangle: Triangle,
) -> Result<Cholesky<T>> {
    let each = batch.map_hermitian(array, triangle, |mut matrix, number| {
        if let Some(Err(minor)) = (!matrix.is_empty()).then(|| batch.routines.potrf(&mut matrix)) {
            let fault =
                format_args!("is not positive definite: the leading minor of order {minor} is not");
            return Err(batch.refuse(
                ErrorKind::not_positive_definite(number, minor),
                number,
                fault,
            ));
        }
        clear(&mut matrix, Triangle::Upper);
        Ok(matrix.into_t())
    })?;
    Ok(Cholesky { transposed: batch.stack(&[batch.rows; 2], each)?, batch })
}

impl<T: Inexact> Cholesky<T> {
    /// Returns L or its adjoint.
    #[doc(hidden)]
    pub fn factor(&self, triangle: Triangle) -> Result<Array<T>> {
        let is_lower = triangle == Triangle::Lower;
        let factor =
            if is_lower { self.transposed.swap_axes(-2, -1)? } else { self.transposed.view() };
        Zip::of("cholesky", factor)
            .up_to_avx2()
            .map_row_major(|z| if is_lower { z } else { conj(z) }.cast())
    }

    /// Returns L, which is lower triangular.
    pub fn l(&self) -> Array<T> {
        or_panic(self.factor(Triangle::Lower))
    }

    /// Returns `L^H`, which is upper triangular.
    pub fn u(&self) -> Array<T> {
        or_panic(self.factor(Triangle::Upper))
    }

    /// Solves `A x = b`, as [`solve`](super::DecomposeExt::solve) does, without factoring again.
    ///
    /// # Errors
    /// Fails when `b` does not fit.
    #[doc(alias("cho_solve", "potrs"))]
    pub fn solve(&self, b: &ArrayRef<T>) -> Result<Array<T>> {
        let batch = self.batch.again("solve")?;
        let factors = self.transposed.tensors_along([-2, -1])?;
        batch.solve(b, &|number, mut side| {
            let transposed = nth(&factors, number);
            batch.routines.trsm(&transposed.t(), Triangle::Lower, false, &mut side);
            // The adjoint's solution is the conjugate of the transpose's, for the conjugate side.
            side.map_inplace(conj);
            batch.routines.trsm(&transposed, Triangle::Upper, false, &mut side);
            side.map_inplace(conj);
            Ok(side)
        })
    }
}

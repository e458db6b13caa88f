//! The Cholesky decomposition, and solving by it.

use nd_index::internal::or_panic;
use nd_index::{Array, ArrayRef, ErrorKind, Inexact, Result};

use super::Triangle;
use super::batch::{Batch, clear, column_major, conj};

/// A Cholesky decomposition, `A = L L^H`, kept to be solved with again. Any batch axes come first.
#[derive(Clone, Debug)]
pub struct Cholesky<T: Inexact> {
    batch: Batch<T::Work>,
    /// Each matrix's L.
    each: Vec<Array<T::Work>>,
}

impl<T: Inexact> Cholesky<T> {
    pub(super) fn new(
        operation: &'static str,
        array: &ArrayRef<T>,
        triangle: Triangle,
    ) -> Result<Self> {
        let batch = Batch::square(operation, array.shape())?;
        let each = batch.map_hermitian(array, triangle, |mut matrix, number| {
            if let Some(Err(minor)) = (!matrix.is_empty()).then(|| batch.engine.potrf(&mut matrix))
            {
                let fault = format_args!(
                    "is not positive definite: the leading minor of order {minor} is not"
                );
                return Err(batch.refuse(
                    ErrorKind::not_positive_definite(number, minor),
                    number,
                    fault,
                ));
            }
            clear(&mut matrix, Triangle::Upper);
            Ok(matrix)
        })?;
        Ok(Self { batch, each })
    }

    /// Returns L, which is lower triangular.
    pub fn l(&self) -> Array<T> {
        or_panic(self.batch.stack(&[self.batch.rows; 2], self.each.iter().cloned()))
    }

    /// Returns `L^H`, which is upper triangular.
    pub fn u(&self) -> Array<T> {
        or_panic(self.batch.stack(&[self.batch.rows; 2], self.each.iter().map(|l| l.t().map(conj))))
    }

    /// Solves `A x = b`, as [`solve`](super::DecomposeExt::solve) does, without factoring again.
    ///
    /// # Errors
    /// Fails when `b` does not fit.
    #[doc(alias("cho_solve", "potrs"))]
    pub fn solve(&self, b: &ArrayRef<T>) -> Result<Array<T>> {
        let batch = self.batch.again("solve")?;
        batch.solve(b, |number, mut side| {
            batch.engine.trsm(&self.each[number], Triangle::Lower, false, &mut side);
            batch.engine.trsm(
                &column_major(&self.each[number].t(), conj)?,
                Triangle::Upper,
                false,
                &mut side,
            );
            Ok(side)
        })
    }
}

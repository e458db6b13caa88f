//! The QR decomposition, and solving by it.

use nd_index::During;
use nd_index::{Array, ArrayRef, Error, Float, Inexact, Result, Zip};

use super::batch::{Batch, clear, column_major, conj, rescale, scaled, zeros};
use super::lu::solve_triangular;
use super::{Triangle, small};
use crate::ProductExt;
use crate::algebra::backend::size;

/// A QR decomposition of m by n matrices. With k = min(m, n), or m if it is full, and any batch
/// axes first:
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Qr<T: Inexact> {
    /// Orthonormal columns, m by k.
    pub q: Array<T>,
    /// Upper triangular, k by n. As in LAPACK, its diagonal is real and of either sign.
    pub r: Array<T>,
}

impl<W: Inexact> Batch<W> {
    /// Decomposes one matrix, of any shape, with `k` columns of Q. The factors are column-major.
    #[inline(never)]
    pub(super) fn qr_of(&self, mut matrix: Array<W>, k: usize) -> Result<Qr<W>> {
        self.routines.check_size(self.operation, size(&matrix).0, k)?;
        let (mut q, scale) = (zeros(size(&matrix).0, k)?, rescale(&mut matrix).recip());
        match matrix.is_empty() {
            true => q.diagonal_mut(0)?.fill(W::ONE),
            false => self.routines.qr(&mut matrix, &mut q)?,
        }
        let mut r = column_major(&matrix.slice_axis(..k, 0)?, move |z| scaled(z, scale))?;
        clear(&mut r, Triangle::Lower);
        Ok(Qr { q, r })
    }
}

#[inline(never)]
pub(super) fn qr<T: Inexact>(
    operation: &'static str,
    array: &ArrayRef<T>,
    is_full: bool,
) -> Result<Qr<T>> {
    let batch = Batch::<T::Work>::new(operation, array.shape())?;
    let k = if is_full { batch.rows } else { batch.side() };
    if let Some(qr) = small::qr(array, k) {
        return Ok(qr);
    }
    let (q, r): (Vec<_>, Vec<_>) = batch
        .map(array, |matrix, _| batch.qr_of(matrix, k).map(|qr| (qr.q, qr.r)))?
        .into_iter()
        .unzip();
    Ok(Qr { q: batch.stack(&[batch.rows, k], q)?, r: batch.stack(&[k, batch.cols], r)? })
}

impl<T: Inexact> Qr<T> {
    /// Returns the `x` that minimises `|A x - b|`, for matrices of full column rank. `b` is as for
    /// [`solve`](super::DecomposeExt::solve).
    ///
    /// # Errors
    /// Fails when there are fewer rows than columns, R has a zero on its diagonal, or `b` does not fit.
    pub fn solve(&self, b: &ArrayRef<T>) -> Result<Array<T>> {
        let n = match *self.r.shape() {
            [.., k, n] if k >= n => n,
            _ => {
                return Err(Error::rank(
                    "solve",
                    self.r.shape(),
                    "an R with no more columns than rows; try `lstsq`",
                ));
            }
        };
        let solve = || {
            let sides = if b.rank() == 1 { b.expand_dims(1)? } else { b.view() };
            let transposed = self.q.slice_axis(..n, -1)?.swap_axes(-2, -1)?;
            let projected =
                Zip::of("solve", transposed).seldom().checked_map(conj)?.matmul(&sides)?;
            let x = solve_triangular(&self.r.slice_axis(..n, -2)?, &projected, Triangle::Upper)?;
            if b.rank() == 1 { x.into_squeeze_axis(-1) } else { Ok(x) }
        };
        solve().during("solve")
    }
}

//! Least squares by one QR decomposition, of the matrix with its sides beside it. Q is never formed.

use nd_index::{Array, ArrayRef, Float, Inexact, Order, Result};

use crate::ReduceExt;
use crate::algebra::backend::size;
use crate::algebra::decompose::Triangle;
use crate::algebra::decompose::batch::{Batch, clear, zeros};
use crate::algebra::decompose::tall::beside;

/// So many sides cost little to decompose, however narrow the matrix is.
const FEW_SIDES: usize = 8;

/// Returns the solution, and a bound that the condition number does not exceed. If the matrix is singular, the
/// bound is huge, infinite or NaN. The columns must be of a length near 1.
///
/// It gives `None` where the matrix has too few rows for the sides, or they would be most of the work.
#[inline(never)]
pub(super) fn solve<W: Inexact>(
    batch: &Batch<W>,
    matrix: &ArrayRef<W>,
    sides: &ArrayRef<W>,
) -> Result<Option<(Array<W>, f64)>> {
    let (rows, cols) = size(matrix);
    let count = size(sides).1;
    if cols == 0 || rows < cols + count || !(1..=cols.max(FEW_SIDES)).contains(&count) {
        return Ok(None);
    }
    batch.routines.check_size("lstsq", rows, cols + count)?;
    let mut joined = match batch.shorten(&[matrix, sides], false)? {
        Some(shortened) => shortened.matrix,
        None => beside(&[matrix, sides], 0..rows)?,
    };
    while let Some(shortened) = batch.shorten(&[&joined], false)? {
        joined = shortened.matrix;
    }
    let mut no_basis = zeros(size(&joined).0, 0)?;
    batch.routines.qr(&mut joined, &mut no_basis)?;

    let top = joined.slice_axis(..cols, 0)?;
    let mut triangle = top.slice_axis(..cols, 1)?.copy_in("lstsq", Order::F)?;
    let mut x = top.slice_axis(cols.., 1)?.copy_in("lstsq", Order::F)?;
    clear(&mut triangle, Triangle::Lower);
    let mut inverse = zeros(cols, cols)?;
    inverse.diagonal_mut(0)?.fill(W::ONE);
    batch.routines.trsm(&triangle, Triangle::Upper, false, &mut inverse);
    batch.routines.trsm(&triangle, Triangle::Upper, false, &mut x);
    // The Frobenius norm is at least the spectral one.
    Ok(Some((x, triangle.norm_l2().to_f64() * inverse.norm_l2().to_f64())))
}

//! Recursive Cholesky factors, with nearly all of the work in our threaded products.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};

use super::Field;
use super::product::{for_columns, multiply};

/// A matrix of up to this order is not divided.
const BLOCK: usize = 96;

/// Returns where to cut a length, so that the first part holds whole tiles.
fn half(len: usize) -> usize {
    (len / 2).next_multiple_of(24)
}

/// Overwrites the lower triangle with its factor, or gives the order of the first minor that is not
/// positive definite. The upper triangle is spoilt.
pub(super) fn factor<T: Field>(a: MatMut<'_, T>) -> Result<(), usize> {
    let n = a.nrows();
    if n <= BLOCK {
        let mut room =
            MemBuffer::new(llt::cholesky_in_place_scratch::<T>(n, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut room);
        return match llt::cholesky_in_place(
            a,
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        ) {
            Ok(_) => Ok(()),
            Err(llt::LltError::NonPositivePivot { index }) => Err(index + 1),
        };
    }
    let cut = half(n);
    let (mut first, _, mut below, mut rest) = a.split_at_mut(cut, cut);
    factor(first.as_mut())?;
    for_columns(below.as_mut().transpose_mut(), [cut, cut], |_, rows| {
        divide(rows.transpose_mut(), first.as_ref());
    });
    subtract_square(rest.as_mut(), below.as_ref());
    factor(rest).map_err(|minor| cut + minor)
}

/// Multiplies `rows` from the right by the inverse of the adjoint of the lower triangle `l`.
fn divide<T: Field>(rows: MatMut<'_, T>, l: MatRef<'_, T>) {
    if l.nrows() <= BLOCK / 2 {
        return solve_lower_triangular_in_place(l.conjugate(), rows.transpose_mut(), Par::Seq);
    }
    let cut = half(l.nrows());
    let (first, _, below, rest) = l.split_at(cut, cut);
    let (mut left, mut right) = rows.split_at_col_mut(cut);
    divide(left.as_mut(), first);
    multiply(
        right.as_mut().transpose_mut(),
        Accum::Add,
        below.conjugate(),
        left.as_ref().transpose(),
        -T::ONE,
    );
    divide(right, rest);
}

/// Takes `l * l^H` from the lower triangle of `a`.
fn subtract_square<T: Field>(a: MatMut<'_, T>, l: MatRef<'_, T>) {
    let subtract = |out: MatMut<'_, T>, left: MatRef<'_, T>, right: MatRef<'_, T>| {
        multiply(out.transpose_mut(), Accum::Add, right.conjugate(), left.transpose(), -T::ONE);
    };
    if a.nrows() <= BLOCK {
        return subtract(a, l, l);
    }
    let cut = half(a.nrows());
    let (first, _, below, rest) = a.split_at_mut(cut, cut);
    let (upper, lower) = l.split_at_row(cut);
    subtract_square(first, upper);
    subtract(below, lower, upper);
    subtract_square(rest, lower);
}

//! Recursive LU on faer's products. faer's own fills the matrix with NaN after a zero pivot.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef};
use nd_index::internal::vectorized;
use nd_index::{Element, Float, Inexact};

use super::{Field, PARALLEL_PRODUCT, parallelism};

/// This many columns or fewer are factored one by one.
const NARROW: usize = 8;

/// Factors some whole columns, each of `rows`, from row `first` down. It makes one pivot for each
/// of `swaps`.
pub(super) fn factor<T: Field>(columns: &mut [T], rows: usize, first: usize, swaps: &mut [usize]) {
    let (cols, pivots) = (columns.len() / rows, swaps.len());
    if cols <= NARROW {
        return factor_narrow(columns, rows, first, swaps);
    }
    let half = if pivots < cols { pivots } else { pivots / 2 };
    let ((left, right), (early, late)) =
        (columns.split_at_mut(half * rows), swaps.split_at_mut(half));
    factor(left, rows, first, early);
    swap_rows(right, rows, first, early);

    let (l11, l21) =
        MatRef::from_column_major_slice(left, rows, half).get(first.., ..).split_at_row(half);
    let (mut u12, rest) = MatMut::from_column_major_slice_mut(right, rows, cols - half)
        .get_mut(first.., ..)
        .split_at_row_mut(half);
    solve_unit_lower_triangular_in_place(
        l11,
        u12.as_mut(),
        parallelism([half, half, cols - half], PARALLEL_PRODUCT),
    );
    if !late.is_empty() {
        let par = parallelism([l21.nrows(), half, cols - half], PARALLEL_PRODUCT);
        matmul(rest, Accum::Add, l21, u12.as_ref(), -T::ONE, par);
        factor(right, rows, first + half, late);
        swap_rows(left, rows, first + half, late);
    }
}

fn swap_rows<T>(columns: &mut [T], rows: usize, first: usize, swaps: &[usize]) {
    for column in columns.chunks_exact_mut(rows) {
        (first..).zip(swaps).for_each(|(row, &other)| column.swap(row, other));
    }
}

fn factor_narrow<T: Inexact>(columns: &mut [T], rows: usize, first: usize, swaps: &mut [usize]) {
    // As in LAPACK, the pivot is the first of the largest by the sum of their parts' sizes.
    let weight = |x: T| x.to_parts().0.abs() + x.to_parts().1.abs();
    for (j, swap) in swaps.iter_mut().enumerate() {
        let (row, column) = (first + j, &columns[j * rows..][..rows]);
        let heavier = |best: (usize, T::Norm), (i, &x)| {
            if weight(x) > best.1 { (i, weight(x)) } else { best }
        };
        *swap = column.iter().enumerate().skip(row).fold((row, T::Norm::ZERO), heavier).0;
        swap_rows(columns, rows, row, &[*swap]);

        let (column, later) = columns[j * rows..].split_at_mut(rows);
        let (pivot, below) = (column[row], &mut column[row + 1..]);
        if pivot != T::ZERO {
            vectorized(|| {
                below.iter_mut().for_each(|x| *x = x.divided_by(pivot));
                for other in later.chunks_exact_mut(rows) {
                    let top = other[row];
                    other[row + 1..].iter_mut().zip(&*below).for_each(|(x, &l)| *x -= l * top);
                }
            });
        }
    }
}

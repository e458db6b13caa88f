//! Recursive LU on faer's products. faer's own fills the matrix with NaN after a zero pivot.

use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};
use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{Float, Inexact};

use super::Field;
use super::product::{for_columns, multiply};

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
    // A solve runs at well below the speed of a product.
    for_columns(u12.as_mut(), [half, 4 * half], |_, u| {
        solve_unit_lower_triangular_in_place(l11, u, Par::Seq)
    });
    if !late.is_empty() {
        multiply(rest, Accum::Add, l21, u12.as_ref(), -T::ONE);
        factor(right, rows, first + half, late);
        swap_rows(left, rows, first + half, late);
    }
}

fn swap_rows<T: Send>(columns: &mut [T], rows: usize, first: usize, swaps: &[usize]) {
    split_mut(columns, rows, columns.len() / rows * swaps.len() * 8, |_, columns| {
        for column in columns.chunks_exact_mut(rows) {
            (first..).zip(swaps).for_each(|(row, &other)| column.swap(row, other));
        }
    });
}

/// Returns the position of the pivot: as in LAPACK, the first of the largest by the sum of their
/// parts' sizes.
#[inline(always)]
fn pivot_of<T: Inexact>(column: &[T]) -> usize {
    // The bits of positive floats are in the same order as they are.
    let weight = |x: &T| (x.to_parts().0.abs() + x.to_parts().1.abs()).to_f64().to_bits();
    let heaviest = column.iter().map(weight).fold(0, u64::max);
    let place = |(i, x)| i as u64 | u64::from(weight(x) != heaviest) << 63;
    column.iter().enumerate().map(place).fold(u64::MAX, u64::min) as usize
}

fn factor_narrow<T: Inexact>(columns: &mut [T], rows: usize, first: usize, swaps: &mut [usize]) {
    for (j, swap) in swaps.iter_mut().enumerate() {
        let row = first + j;
        *swap = row + vectorized(|| pivot_of(&columns[j * rows..][row..rows]));
        columns.chunks_exact_mut(rows).for_each(|column| column.swap(row, *swap));

        let (column, later) = columns[j * rows..].split_at_mut(rows);
        let (pivot, below) = (column[row], &mut column[row + 1..]);
        if pivot != T::ZERO {
            vectorized(move || {
                below.iter_mut().for_each(|x| *x = x.divided_by(pivot));
                for other in later.chunks_exact_mut(rows) {
                    let top = other[row];
                    other[row + 1..].iter_mut().zip(&*below).for_each(|(x, &l)| *x -= l * top);
                }
            });
        }
    }
}

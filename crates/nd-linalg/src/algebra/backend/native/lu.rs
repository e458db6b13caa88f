//! Recursive LU on our products. faer's own fills the matrix with NaN after a zero pivot.

use std::sync::Mutex;

use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};
use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{Float, Inexact};

use super::Field;
use super::product::{for_columns, multiply};

/// This many columns or fewer are factored one by one.
const NARROW: usize = 8;
/// The columns in a panel.
const PANEL: usize = 16;
/// A block of up to this many columns is factored a panel at a time. In a wider one, halves make more efficient products.
const WIDE: usize = 256;
/// With more rows than this, it is still halved, since even a panel's products repay sharing.
const TALL: usize = 2048;
/// Swapping two elements takes about as long as so many additions.
const SWAP: usize = 8;

/// Factors some whole columns, each of `rows`, from row `first` down. It makes one pivot for each
/// of `swaps`.
pub(super) fn factor<T: Field>(columns: &mut [T], rows: usize, first: usize, swaps: &mut [usize]) {
    let (cols, pivots) = (columns.len() / rows, swaps.len());
    if cols <= NARROW {
        return factor_narrow(columns, rows, first, swaps);
    }
    if pivots == cols && cols > PANEL && rows - first <= TALL && cols <= WIDE {
        return factor_by_panels(columns, rows, first, swaps);
    }
    let half = if pivots < cols { pivots } else { pivots / 2 };
    let (left, right) = columns.split_at_mut(half * rows);
    let (early, late) = swaps.split_at_mut(half);
    factor(left, rows, first, early);
    eliminate(left, right, rows, first, early);
    if !late.is_empty() {
        factor(right, rows, first + half, late);
        swap_rows(left, rows, first + half, late);
    }
}

/// Like [`factor`], with a pivot for each column. While one panel is eliminated from the later columns, the thread that has the first
/// of them goes on to factor it. So the search for pivots, which cannot be shared, keeps no other thread waiting.
fn factor_by_panels<T: Field>(columns: &mut [T], rows: usize, first: usize, swaps: &mut [usize]) {
    let cols = swaps.len();
    // The first panel is the odd one.
    let odd = (cols - 1) % PANEL + 1;
    factor(&mut columns[..odd * rows], rows, first, &mut swaps[..odd]);
    for end in (odd..cols).step_by(PANEL) {
        let start = end.saturating_sub(PANEL);
        let (done, later) = columns[start * rows..].split_at_mut((end - start) * rows);
        let (own, next) = swaps[start..end + PANEL].split_at_mut(end - start);
        let next = Mutex::new(next);
        let work = (cols - end) * (rows - first - start) * own.len();
        split_mut(later, PANEL * rows, work, |panels, mut later| {
            if panels.start == 0 {
                let columns = later.split_off_mut(..PANEL * rows).expect("a part has a panel");
                eliminate(done, columns, rows, first + start, own);
                factor(
                    columns,
                    rows,
                    first + end,
                    &mut next.lock().expect("no other part locks it"),
                );
            }
            eliminate(done, later, rows, first + start, own);
        });
    }
    // Each column has yet to take the swaps that came after the `end` of its own panel.
    split_mut(columns, rows, cols * cols / 2 * SWAP, |numbers, columns| {
        for (number, column) in numbers.zip(columns.chunks_exact_mut(rows)) {
            let end = odd + (number + PANEL - odd) / PANEL * PANEL;
            swap_in(column, first + end, &swaps[end..]);
        }
    });
}

/// Takes the steps that factored the columns `done`, and made these `swaps`, in the `later` ones.
fn eliminate<T: Field>(done: &[T], later: &mut [T], rows: usize, first: usize, swaps: &[usize]) {
    let [pivots, cols] = [swaps.len(), later.len() / rows];
    swap_rows(later, rows, first, swaps);
    let done = MatRef::from_column_major_slice(done, rows, pivots).get(first.., ..);
    let later = MatMut::from_column_major_slice_mut(later, rows, cols).get_mut(first.., ..);
    let (l11, l21) = done.split_at_row(pivots);
    let (mut u12, rest) = later.split_at_row_mut(pivots);
    // A solve runs at well below the speed of a product.
    for_columns(u12.as_mut(), [pivots, 4 * pivots], |_, u| {
        solve_unit_lower_triangular_in_place(l11, u, Par::Seq)
    });
    if rest.nrows() > 0 && cols > 0 {
        multiply(rest, Accum::Add, l21, u12.as_ref(), -T::ONE);
    }
}

fn swap_in<T>(column: &mut [T], first: usize, swaps: &[usize]) {
    (first..).zip(swaps).for_each(|(row, &other)| column.swap(row, other));
}

fn swap_rows<T: Send>(columns: &mut [T], rows: usize, first: usize, swaps: &[usize]) {
    split_mut(columns, rows, columns.len() / rows * swaps.len() * SWAP, |_, columns| {
        columns.chunks_exact_mut(rows).for_each(|column| swap_in(column, first, swaps));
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

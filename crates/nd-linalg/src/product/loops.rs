//! Products by our own loops: for integers, for tiny matrices, and for everything when there is no back end.

use nd_index::internal::{split_mut, vectorized};
use nd_index::{ArrayRef, Number, Order, Zip};

/// The rows and columns of the part of the right operand that is kept in cache at a time.
const PANEL: (usize, usize) = (128, 512);
/// With fewer columns than this, a row of the result is too short to be a vector.
const NARROW: usize = 8;

/// Adds the product of two matrices to `out`, which is row-major. No length is 0.
pub(super) fn add_product<T: Number>(out: &mut [T], left: &ArrayRef<T>, right: &ArrayRef<T>) {
    let (k, n) = (right.shape()[0], right.shape()[1]);
    let work = out.len().saturating_mul(k);
    if n < NARROW && k > 8 * NARROW {
        return add_dot_products(out, left, right, work);
    }
    let (left, right) = (left.to_contiguous(Order::C), right.to_contiguous(Order::C));
    let (left, right) = left.as_slice().zip(right.as_slice()).expect("they are contiguous");
    split_mut(out, n, work / 4, |rows, out| {
        let left = &left[rows.start * k..rows.end * k];
        vectorized(|| {
            for first_col in (0..n).step_by(PANEL.1) {
                let cols = first_col..n.min(first_col + PANEL.1);
                for (first_row, panel) in (0..).step_by(PANEL.0).zip(right.chunks(PANEL.0 * n)) {
                    for (out, left) in out.chunks_exact_mut(n).zip(left.chunks_exact(k)) {
                        for (&scale, row) in left[first_row..].iter().zip(panel.chunks_exact(n)) {
                            let pairs = out[cols.clone()].iter_mut().zip(&row[cols.clone()]);
                            pairs.for_each(|(out, &x)| *out = out.plus(scale.times(x)));
                        }
                    }
                }
            }
        });
    });
}

fn add_dot_products<T: Number>(
    out: &mut [T],
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    work: usize,
) {
    let right = right.to_contiguous(Order::F);
    let (rows, columns) = (left.rows(), right.columns());
    let (rows, columns) = rows.ok().zip(columns.ok()).expect("they are matrices");
    split_mut(out, columns.len(), work, |numbers, out| {
        for (out, row) in out.chunks_exact_mut(columns.len()).zip(rows.clone().skip(numbers.start))
        {
            for (out, column) in out.iter_mut().zip(columns.clone()) {
                let pairs = Zip::new((&row, &column)).expect("the inner lengths were checked");
                *out = out.plus(pairs.reduce(T::ZERO, |(a, b)| a.times(b), T::plus));
            }
        }
    });
}

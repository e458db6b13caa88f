//! The routes that write a new array straight from row-major operands, which are not empty and fit.

use nd_index::kernel::build_in_chunks;
use nd_index::{Array, ArrayRef, Dims, Number, Result};

use super::loops;
use super::route::WIDE_ROW;
use super::shares::share;

#[inline]
fn elements<T>(operand: &ArrayRef<T>) -> &[T] {
    operand.as_slice().expect("the route is for row-major operands")
}

/// Returns `vector @ matrix`. The vector may be a matrix of one row.
pub(super) fn row_sum<T: Number>(vector: &ArrayRef<T>, matrix: &ArrayRef<T>) -> Result<Array<T>> {
    let cols = matrix.shape()[1];
    let shape = &[1, cols][2 - vector.rank()..];
    let vector = elements(vector);
    let matrix = elements(matrix);
    let each = share(cols, [1, vector.len(), cols]).min(16 * WIDE_ROW);
    build_in_chunks("matmul", shape, (each, matrix.len()), &|parts, out| {
        loops::vector_matrix(out, vector, &matrix[parts.start * each..], cols);
    })
}

/// Returns `matrices @ vector`. The vector may be a matrix of one column.
pub(super) fn row_dots<T: Number>(
    matrices: &ArrayRef<T>,
    vector: &ArrayRef<T>,
) -> Result<Array<T>> {
    let mut shape = Dims::from(matrices.shape());
    shape.pop();
    shape.extend(vector.shape().get(1).copied());
    let rows = elements(matrices);
    let vector = elements(vector);
    build_in_chunks("matmul", &shape, (loops::ROWS, rows.len()), &|groups, out| {
        loops::matrix_vector(out, &rows[loops::ROWS * groups.start * vector.len()..], vector);
    })
}

/// Returns `left @ right`, for batches of one shape.
pub(super) fn small<T: Number>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<Array<T>> {
    /// What starting a row costs, in multiplications.
    const ROW_COST: usize = 16;
    /// How many multiplications in registers take as long as a unit of work.
    const PER_UNIT: usize = 4;

    let last = left.rank() - 1;
    let [m, k, n] = [left.shape()[last - 1], left.shape()[last], right.shape()[last]];
    let mut shape = Dims::from(left.shape());
    shape[last] = n;
    let left = elements(left);
    let right = elements(right);
    let work = left.len().saturating_mul(n + ROW_COST) / PER_UNIT;
    build_in_chunks("matmul", &shape, (m * n, work), &|numbers, out| {
        loops::products(
            out,
            &left[numbers.start * m * k..],
            &right[numbers.start * k * n..],
            [m, k, n],
        );
    })
}

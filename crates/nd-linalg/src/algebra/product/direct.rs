//! The routes that write a new array straight from operands that are not empty and fit.

use nd_index::kernel::{RowSlices, build_in_chunks, or_panic};
use nd_index::resolve::broadcast_shapes;
use nd_index::threads::{self, thread_count};
use nd_index::{Array, ArrayRef, Dims, Number, ReduceAxes, Result, Zip};

use super::route::WIDE_ROW;
use super::{loops, product_term};

/// The most columns that are summed at a time, so that the sums stay in cache.
const LONGEST_SUM: usize = 8192;
/// The fewest rows that repay a thread its own sums.
const LOWEST_BAND: usize = 32;

#[inline]
fn elements<T>(operand: &ArrayRef<T>) -> &[T] {
    operand.as_slice().expect("the route is for row-major operands")
}

fn rows_of<T>(matrix: &ArrayRef<T>) -> RowSlices<'_, T> {
    RowSlices::of(matrix).expect("the route is for contiguous rows")
}

/// Returns `vector @ matrix`, in `shape`.
#[inline(never)]
pub(super) fn row_sum<T: Number>(
    vector: &ArrayRef<T>,
    matrix: &ArrayRef<T>,
    shape: &[usize],
) -> Result<Array<T>> {
    let vector = vector.row_major_in("matmul")?;
    let vector = elements(&vector);
    let rows = rows_of(matrix);
    let [depth, cols] = rows.shape();
    let work = threads::work(matrix.len(), 1, size_of::<T>()) / 2;
    let parts = if threads::repay(work) { thread_count().min(cols / WIDE_ROW).max(1) } else { 1 };
    // Where the rows are too short to go round, each thread sums a band of them.
    let height = depth.div_ceil(threads::sharers(work)).max(LOWEST_BAND);
    let bands = depth.div_ceil(height);
    if bands >= threads::FEWEST_SHARERS.max(2 * parts) {
        let sums = build_in_chunks("matmul", &[bands, cols], (cols, work), &|bands, out| {
            for (band, out) in bands.zip(out.chunks_exact_mut(cols)) {
                let steps = band * height..depth.min((band + 1) * height);
                let rows = or_panic(matrix.slice_axis(steps.clone(), 0));
                loops::vector_matrix(out, &vector[steps], rows_of(&rows), 0);
            }
        })?;
        return sums.reduce_axis(T::ZERO, T::plus, 0)?.into_reshape(shape);
    }
    let each = cols.div_ceil(parts).next_multiple_of(16).min(LONGEST_SUM);
    build_in_chunks("matmul", shape, (each, work), &|parts, out| {
        loops::vector_matrix(out, vector, rows, parts.start * each);
    })
}

/// Returns `matrix @ vector`, in `shape`.
#[inline(never)]
pub(super) fn row_dots<T: Number>(
    matrix: &ArrayRef<T>,
    vector: &ArrayRef<T>,
    shape: &[usize],
) -> Result<Array<T>> {
    let vector = vector.row_major_in("matmul")?;
    let vector = elements(&vector);
    let rows = rows_of(matrix);
    let work = threads::work(rows.shape()[0], vector.len() / 2 + 12, size_of::<T>());
    build_in_chunks("matmul", shape, (loops::ROWS, work), &|groups, out| {
        loops::matrix_vector(out, rows, loops::ROWS * groups.start, vector);
    })
}

/// Returns `rows @ matrix`, in `shape`.
#[inline(never)]
pub(super) fn points<T: Number>(
    rows: &ArrayRef<T>,
    matrix: &ArrayRef<T>,
    shape: &[usize],
) -> Result<Array<T>> {
    let depth = matrix.shape()[0];
    let cols = matrix.len() / depth;
    let matrix = matrix.row_major_in("matmul")?;
    let matrix = elements(&matrix);
    let rows = elements(rows);
    build_in_chunks(
        "matmul",
        shape,
        (cols, rows.len().saturating_mul(cols + 1)),
        &|numbers, out| {
            loops::products(
                out,
                &rows[numbers.start * depth..],
                matrix,
                [numbers.len(), depth, cols],
            );
        },
    )
}

/// Returns the dot products along `axis`, whatever the strides.
#[inline(never)]
pub(super) fn dots<T: Number>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    axis: impl ReduceAxes,
) -> Result<Array<T>> {
    Zip::new((left, right))?.sum_axis(product_term, axis)?.try_into_cast()
}

/// Returns `left @ right`, for batches of one shape.
#[inline(never)]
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

/// Like [`small`], on row-major copies of the operands, broadcast to one batch.
pub(super) fn copied_small<T: Number>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Result<Array<T>> {
    let split = |operand: &ArrayRef<T>| operand.rank() - 2;
    let batch = broadcast_shapes(&left.shape()[..split(left)], &right.shape()[..split(right)])?;
    let broadcast =
        |operand: &ArrayRef<T>| Dims::joined(&[&batch, &operand.shape()[split(operand)..]]);
    let left = left.broadcast_to(broadcast(left))?;
    let right = right.broadcast_to(broadcast(right))?;
    small(&*left.row_major_in("matmul")?, &*right.row_major_in("matmul")?)
}

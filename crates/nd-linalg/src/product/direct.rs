//! Products that are done before a back end could be asked.

use nd_index::internal::build_in_chunks;
use nd_index::{Array, ArrayRef, Number, Order, Result};

use super::loops;
use super::shares::share;

/// Up to this many multiplications for each matrix, our own loops are faster than a library's.
const SMALL: usize = 1 << 13;

/// Up to this many multiplications, copying a strided operand costs less than the general checks.
const TINY: usize = 1 << 9;

/// Rows of this many elements can be divided among threads, and still stream well.
const WIDE: usize = 512;

/// Returns `vector @ matrix`, if the matrix is row-major and wide.
fn combine_rows<T: Number>(vector: &ArrayRef<T>, matrix: &ArrayRef<T>) -> Option<Result<Array<T>>> {
    let (&[depth], &[k @ (1..), n @ (WIDE..)]) = (vector.shape(), matrix.shape()) else {
        return None;
    };
    let (vector, matrix) = vector.as_slice().zip(matrix.as_slice()).filter(|_| depth == k)?;
    let each = share(n, [1, k, n]).min(16 * WIDE);
    Some(build_in_chunks("matmul", &[n], (each, matrix.len()), &|parts, out| {
        loops::vector_matrix(out, vector, &matrix[parts.start * each..], n);
    }))
}

/// Returns `left @ right`, if they are small matrices in batches of one shape, or a vector and a matrix
/// that is long in the direction of memory.
#[inline]
pub(super) fn product<T: Number>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Option<Result<Array<T>>> {
    if const { super::is_half::<T>() } {
        return None;
    }
    match (left.rank(), right.rank()) {
        (1, 2) => return combine_rows(left, right),
        (2, 1) if left.as_slice().is_none() => return combine_rows(right, &left.t()),
        (2, 2) if left.as_slice().is_none() || right.as_slice().is_none() => {
            if left.len().saturating_mul(right.shape()[1]).max(left.len()).max(right.len()) > TINY {
                return None;
            }
            return of_slices(&left.to_contiguous(Order::C), &right.to_contiguous(Order::C));
        }
        _ => {}
    }
    of_slices(left, right)
}

/// The part of [`product`] for row-major operands.
#[inline]
fn of_slices<T: Number>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> Option<Result<Array<T>>> {
    let (a, b) =
        left.as_slice().zip(right.as_slice()).filter(|(a, b)| !a.is_empty() && !b.is_empty())?;
    let (batch, &[m, k]) = left.shape().split_last_chunk()?;
    let mut shape = nd_index::Dims::from(left.shape());
    match *right.shape() {
        [depth] | [depth, 1] if depth == k && k >= 64 && m >= loops::ROWS => {
            shape.pop();
            shape.extend(right.shape().get(1).copied());
            Some(build_in_chunks("matmul", &shape, (loops::ROWS, a.len()), &|groups, out| {
                loops::matrix_vector(out, &a[loops::ROWS * groups.start * k..], b);
            }))
        }
        [ref others @ .., depth, n]
            if depth == k && others.iter().eq(batch) && (m * k).saturating_mul(n) <= SMALL =>
        {
            shape[batch.len() + 1] = n;
            Some(build_in_chunks(
                "matmul",
                &shape,
                (m * n, a.len().saturating_mul(n + 16) / 4),
                &|numbers, out| {
                    loops::products(
                        out,
                        &a[numbers.start * m * k..],
                        &b[numbers.start * k * n..],
                        [m, k, n],
                    );
                },
            ))
        }
        _ => None,
    }
}

//! Products of row-major operands that are done before a back end could be asked.

use nd_index::internal::build_in_chunks;
use nd_index::{Array, ArrayRef, Number, Result};

use super::loops;

/// Up to this many multiplications for each matrix, our own loops are faster than a library's.
const SMALL: usize = 1 << 13;

/// Returns `left @ right`, if they are small matrices in batches of one shape, or a matrix with long
/// rows and a vector.
#[inline]
pub(super) fn product<T: Number>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Option<Result<Array<T>>> {
    if const { super::is_half::<T>() } {
        return None;
    }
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
                    loops::add_products(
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

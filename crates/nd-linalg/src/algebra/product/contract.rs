//! Any product of two tensors, as one batched matrix product.

use nd_index::{Array, ArrayRef, Dims, Number, Result};

use super::ProductExt;

/// How one operand becomes a batch of matrices.
struct Matrices {
    /// Its axes, in their new order.
    order: Dims,
    shape: [usize; 3],
}

/// Returns how each operand becomes matrices, and the shape of the result.
fn arrange(
    shapes: [&[usize]; 2],
    batch: [&[usize]; 2],
    summed: [&[usize]; 2],
) -> ([Matrices; 2], Dims) {
    let free = [0, 1].map(|i| {
        let is_free = |axis: &usize| !batch[i].contains(axis) && !summed[i].contains(axis);
        (0..shapes[i].len()).filter(is_free).collect::<Dims>()
    });
    let lengths =
        |i: usize, axes: &[usize]| axes.iter().map(|&axis| shapes[i][axis]).collect::<Dims>();
    let matrices = |i: usize, groups: [&[usize]; 3]| Matrices {
        order: Dims::joined(&groups),
        shape: groups.map(|axes| lengths(i, axes).iter().product()),
    };
    let left = matrices(0, [batch[0], &free[0], summed[0]]);
    let right = matrices(1, [batch[1], summed[1], &free[1]]);
    (
        [left, right],
        Dims::joined(&[&lengths(0, batch[0]), &lengths(0, &free[0]), &lengths(1, &free[1])]),
    )
}

/// Multiplies two arrays, pairing their `batch` axes and summing over their `summed` ones. Paired
/// lengths are equal. The result has the batch axes, then the first's others, then the second's.
#[inline(never)]
pub(super) fn contract<T: Number>(
    [left, right]: [&ArrayRef<T>; 2],
    batch: [&[usize]; 2],
    summed: [&[usize]; 2],
) -> Result<Array<T>> {
    let ([lefts, rights], shape) = arrange([left.shape(), right.shape()], batch, summed);
    let left = left.permute(&lefts.order[..])?.reshape(lefts.shape)?;
    let right = right.permute(&rights.order[..])?.reshape(rights.shape)?;
    // With nothing to sum, the matrices are a column and a row.
    let product = if lefts.shape[2] == 1 {
        super::scaled_copies(&left, &right)?
    } else {
        left.matmul(&right)?
    };
    product.into_reshape(shape)
}

//! Any product of two tensors, as one batched matrix product.

use nd_index::{Array, ArrayRef, Dims, Number, Result};

use super::ProductExt;

/// Multiplies two arrays, pairing their `batch` axes and summing over their `summed` ones. Paired
/// lengths are equal. The result has the batch axes, then the first's others, then the second's.
pub(super) fn contract<T: Number>(
    arrays: [&ArrayRef<T>; 2],
    batch: [&[usize]; 2],
    summed: [&[usize]; 2],
) -> Result<Array<T>> {
    let free = [0, 1].map(|i| {
        (0..arrays[i].rank())
            .filter(|axis| !batch[i].contains(axis) && !summed[i].contains(axis))
            .collect::<Dims>()
    });
    let lengths = |i: usize, axes: &[usize]| {
        axes.iter().map(|&axis| arrays[i].shape()[axis]).collect::<Vec<_>>()
    };
    let as_matrices = |i: usize, groups: [&[usize]; 3]| {
        arrays[i]
            .permute(groups.concat())?
            .reshape(groups.map(|axes| lengths(i, axes).iter().product::<usize>()))
    };
    let (left, right) = (
        as_matrices(0, [batch[0], &free[0], summed[0]])?,
        as_matrices(1, [batch[1], summed[1], &free[1]])?,
    );
    // With nothing to sum, the matrices are a column and a row.
    let product = if left.shape()[2] == 1 { left.try_mul(&right)? } else { left.matmul(&right)? };
    product
        .into_reshape([lengths(0, batch[0]), lengths(0, &free[0]), lengths(1, &free[1])].concat())
}

//! Reading operands that stand for settings.

use std::fmt::Display;

use nd_index::{DType, Error, Result};
use nd_tensor::Tensor;

/// Returns the error for operands that do not fit.
#[cold]
pub(crate) fn misfit(message: impl Display) -> Error {
    Error::invalid("run", message)
}

/// Returns the numbers of an operand that stands for a shape, axes or the like.
pub(crate) fn listed(operand: &Tensor) -> Result<Vec<i64>> {
    const MOST: usize = 1 << 16;
    if operand.len() > MOST {
        return Err(misfit(format_args!(
            "an operand of shape {:?} is too long for a list",
            operand.shape()
        )));
    }
    Ok(operand.cast::<i64>()?.iter().copied().collect())
}

pub(crate) fn length(number: i64) -> Result<usize> {
    number.try_into().map_err(|_| misfit(format_args!("{number} is no length")))
}

pub(crate) fn lengths(numbers: &[i64]) -> Result<Vec<usize>> {
    numbers.iter().copied().map(length).collect()
}

/// Returns the lengths of an operand that must have rank `N`.
pub(crate) fn shape_of<const N: usize>(x: &Tensor) -> Result<[usize; N]> {
    x.shape().try_into().map_err(|_| Error::rank("run", x.shape(), N))
}

pub(crate) fn resolve_axis(axis: i64, x: &Tensor) -> Result<usize> {
    nd_index::resolve::resolve_axis("run", axis, x.rank())
}

/// Shapes a vector so that it broadcasts along one `axis` of `x`.
pub(crate) fn along(vector: &Tensor, x: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = resolve_axis(axis, x)?;
    let mut shape = vec![1; x.rank()];
    shape[axis] = x.shape()[axis];
    vector.reshape(shape)
}

/// Returns the value of an operand that stands for a setting.
pub(crate) fn number(operand: &Tensor) -> Result<f64> {
    operand.to_dtype(DType::F64)?.item()
}

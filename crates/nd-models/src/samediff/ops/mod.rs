//! The operations. Each family lists its names, with the functions that read their attributes and make their kernels.

mod attributes;
mod convolution;
mod elementwise;
mod image;
mod index;
mod layer;
mod loss;
mod product;
mod reduce;
mod shape;
mod window;

use std::fmt::{self, Display};

use nd_index::{DType, Error, Result};
use nd_tensor::Tensor;

pub(super) use attributes::Attributes;

use super::refusal;

type Build = fn(&mut Attributes) -> Result<Kernel>;
type Family = &'static [(&'static str, Build)];
type Function = dyn Fn(&[Tensor]) -> Result<Vec<Tensor>> + Send + Sync;

const FAMILIES: [Family; 9] = [
    elementwise::OPERATIONS,
    reduce::OPERATIONS,
    product::OPERATIONS,
    shape::OPERATIONS,
    index::OPERATIONS,
    layer::OPERATIONS,
    convolution::OPERATIONS,
    image::OPERATIONS,
    loss::OPERATIONS,
];

/// An operation with its attributes settled.
pub(super) struct Kernel(Box<Function>);

impl Kernel {
    /// Takes as many operands as it was built for.
    pub(super) fn run(&self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        self.0(operands)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Kernel")
    }
}

pub(super) fn find(name: &str) -> Option<Build> {
    FAMILIES.into_iter().flatten().find(|row| row.0 == name).map(|row| row.1)
}

/// Returns an operation's kernel, if all of its attributes are understood.
pub(super) fn build(name: &str, mut attributes: Attributes) -> Result<Kernel> {
    let build = find(name).ok_or_else(|| refusal("it is not supported"))?;
    let kernel = build(&mut attributes)?;
    attributes.finish()?;
    Ok(kernel)
}

/// Returns the error for operands that do not fit.
#[cold]
fn misfit(message: impl Display) -> Error {
    Error::invalid("run", message)
}

/// Returns the numbers of an operand that stands for a shape, axes or the like.
fn listed(operand: &Tensor) -> Result<Vec<i64>> {
    const MOST: usize = 1 << 16;
    if operand.len() > MOST {
        return Err(misfit(format_args!(
            "an operand of shape {:?} is too long for a list",
            operand.shape()
        )));
    }
    Ok(operand.cast::<i64>()?.iter().copied().collect())
}

fn length(number: i64) -> Result<usize> {
    number.try_into().map_err(|_| misfit(format_args!("{number} is no length")))
}

fn lengths(numbers: &[i64]) -> Result<Vec<usize>> {
    numbers.iter().copied().map(length).collect()
}

/// Returns the lengths of an operand that must have rank `N`.
fn shape_of<const N: usize>(x: &Tensor) -> Result<[usize; N]> {
    x.shape().try_into().map_err(|_| Error::rank("run", x.shape(), N))
}

fn resolve_axis(axis: i64, x: &Tensor) -> Result<usize> {
    nd_index::resolve::resolve_axis("run", axis, x.rank())
}

/// Shapes a vector so that it broadcasts along one `axis` of `x`.
fn along(vector: &Tensor, x: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = resolve_axis(axis, x)?;
    let mut shape = vec![1; x.rank()];
    shape[axis] = x.shape()[axis];
    vector.reshape(shape)
}

/// Returns the given axes, or all of them if there are none, or only ND4J's marker for the whole array.
fn axes_or_all(axes: &[i64], x: &Tensor) -> Vec<i64> {
    if axes.is_empty() || axes == [i64::from(i32::MAX)] {
        (0..).take(x.rank()).collect()
    } else {
        axes.to_vec()
    }
}

/// Returns the value of an operand that stands for a setting.
fn number(operand: &Tensor) -> Result<f64> {
    operand.to_dtype(DType::F64)?.item()
}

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

use nd_index::Result;
use nd_tensor::Tensor;

pub(super) use attributes::Attributes;

use super::refusal;
use crate::graph::operands::{
    along, length, lengths, listed, misfit, number, resolve_axis, shape_of,
};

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

/// Returns the given axes, or all of them if there are none, or only ND4J's marker for the whole array.
fn axes_or_all(axes: &[i64], x: &Tensor) -> Vec<i64> {
    if axes.is_empty() || axes == [i64::from(i32::MAX)] {
        (0..).take(x.rank()).collect()
    } else {
        axes.to_vec()
    }
}

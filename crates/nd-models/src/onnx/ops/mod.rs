//! The operators. Each family lists its names, with the functions that read their attributes and make their kernels.

mod activation;
mod attention;
mod body;
mod control;
mod convolution;
mod create;
mod elementwise;
mod index;
mod join;
mod loss;
mod node;
mod normalize;
mod operands;
mod order;
mod pool;
mod product;
mod quantize;
mod random;
mod recurrent;
mod reduce;
mod resize;
mod sample;
mod sequence;
mod shape;
mod signal;
mod window;

use nd_index::{Array, DType, Element, Result};
use nd_tensor::Tensor;

pub(super) use self::body::{Body, Declared};
pub(super) use self::node::{Attribute, Node};
use self::operands::Operands;
pub(super) use self::random::draws;
use crate::graph::operands::{along, length, lengths, misfit, resolve_axis, shape_of};
use crate::graph::{Kernel, Value, refusal};

type Build = fn(&mut Node) -> Result<Kernel>;
type Family = &'static [(&'static str, Build)];

const FAMILIES: &[Family] = &[
    activation::OPERATORS,
    attention::OPERATORS,
    control::OPERATORS,
    convolution::OPERATORS,
    create::OPERATORS,
    elementwise::OPERATORS,
    index::OPERATORS,
    join::OPERATORS,
    loss::OPERATORS,
    normalize::OPERATORS,
    order::OPERATORS,
    pool::OPERATORS,
    product::OPERATORS,
    quantize::OPERATORS,
    random::OPERATORS,
    recurrent::OPERATORS,
    reduce::OPERATORS,
    resize::OPERATORS,
    sample::OPERATORS,
    sequence::OPERATORS,
    shape::OPERATORS,
    signal::OPERATORS,
];

/// The end of a range of operands that has none.
const ANY: usize = usize::MAX;

pub(super) fn find(name: &str) -> Option<Build> {
    FAMILIES.iter().copied().flatten().find(|row| row.0 == name).map(|row| row.1)
}

/// Returns a node's kernel, if all of its attributes are understood.
pub(super) fn build(name: &str, mut node: Node) -> Result<Kernel> {
    let build = find(name).ok_or_else(|| refusal("it is not supported"))?;
    let kernel = build(&mut node)?;
    match node.attributes.keys().next() {
        Some(left) => Err(refusal(format_args!(
            "attribute {left:?} is not supported in opset {}",
            node.opset
        ))),
        None => Ok(kernel),
    }
}

fn vector<T: Element>(elements: impl IntoIterator<Item = T>) -> Tensor {
    Array::from(Vec::from_iter(elements)).into()
}

/// Returns a scalar, cast as an element would be.
fn constant(value: f64, dtype: DType) -> Result<Tensor> {
    Tensor::scalar(value, DType::F64)?.to_dtype(dtype)
}

/// Returns `0, 1, ..` up to `len`.
fn count_to(len: usize, dtype: DType) -> Result<Tensor> {
    Tensor::arange(0, len, 1, DType::I64)?.to_dtype(dtype)
}

/// Returns halves as `f32`, so that a formula of several steps rounds once.
fn widened(x: &Tensor) -> Result<Tensor> {
    x.to_dtype(if matches!(x.dtype(), DType::F16 | DType::BF16) { DType::F32 } else { x.dtype() })
}

/// Returns the axes from `first` on.
fn axes_from(first: usize, x: &Tensor) -> Vec<usize> {
    (first..x.rank()).collect()
}

fn resolve_axes(axes: &[i64], x: &Tensor) -> Result<Vec<usize>> {
    let resolved = axes.iter().map(|&axis| resolve_axis(axis, x)).collect::<Result<Vec<_>>>()?;
    if (0..resolved.len()).any(|k| resolved[..k].contains(&resolved[k])) {
        return Err(misfit(format_args!("the axes {axes:?} repeat")));
    }
    Ok(resolved)
}

/// Returns how many `parts` of a length there are, if that is a whole number.
fn divided(len: usize, parts: usize) -> Result<usize> {
    let quotient = len.checked_div(parts).filter(|quotient| quotient * parts == len);
    quotient.ok_or_else(|| misfit(format_args!("a length of {len} does not divide by {parts}")))
}

/// Refuses a list that has not the `wanted` length.
fn check_len<T>(name: &str, list: &[T], wanted: usize) -> Result<()> {
    if list.len() != wanted {
        return Err(misfit(format_args!("there are {} {name}, not {wanted}", list.len())));
    }
    Ok(())
}

/// Returns the lengths of `x` after its batch and its channels.
fn spatial(x: &Tensor) -> Result<&[usize]> {
    let lengths = x.shape().get(2..).filter(|lengths| !lengths.is_empty());
    lengths.ok_or_else(|| nd_index::Error::rank("run", x.shape(), "3 or more"))
}

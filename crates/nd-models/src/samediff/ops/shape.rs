//! Changing shapes, joining and splitting, and making arrays from nothing.

use nd_index::{Array, DType, INFER, Order, Pad, Result};
use nd_tensor::{Tensor, concat, stack};

use super::{Attributes, Family, Kernel, length, lengths, listed, number, resolve_axis};
use crate::graph::indexing::{margins, split_sizes, unstack_exactly};
use crate::samediff::{array, refusal};

pub(super) const OPERATIONS: Family = &[
    ("reshape", reshape),
    ("permute", |a| a.with_list(permute)),
    ("transpose", |a| a.with_list(permute)),
    ("expand_dims", |a| a.with_list(|x, axes| x.expand_dims(axes))),
    ("squeeze", |a| {
        a.with_list(|x, axes| if axes.is_empty() { Ok(x.squeeze()) } else { x.squeeze_axis(axes) })
    }),
    ("reverse", |a| a.with_list(|x, axes| x.flip(axes))),
    ("tile", |a| a.with_list(|x, counts| x.tile(lengths(counts)?))),
    ("pad", pad),
    ("concat", |a| join(a, |parts, axis| concat(parts, axis))),
    ("stack", |a| join(a, |parts, axis| stack(parts, axis))),
    ("flatten", flatten),
    ("unstack", unstack),
    ("split", split),
    ("split_v", split_unevenly),
    ("shape_of", |a| {
        a.unary(|x| {
            Ok(Array::from_vec(x.rank(), x.shape().iter().map(|&len| len as u64).collect())?.into())
        })
    }),
    ("size", |a| a.unary(|x| Tensor::scalar(x.len(), DType::I64))),
    ("rank", |a| a.unary(|x| Tensor::scalar(x.rank(), DType::I64))),
    ("size_at", size_at),
    ("zeroslike", |a| a.unary(|x| Tensor::zeros(x.shape(), x.dtype()))),
    ("ones_as", |a| a.unary(|x| Tensor::ones(x.shape(), x.dtype()))),
    ("fill", fill),
    ("range", range),
    ("lin_space", linspace),
    ("eye", eye),
];

/// The letters by which ND4J names an order.
const C: i64 = b'c' as i64;
const F: i64 = b'f' as i64;

fn reshape(a: &mut Attributes) -> Result<Kernel> {
    // The order comes first if at all, and is negated to tell it from a length.
    let letter = a.integers.front().copied().filter(|first| [-C, -F].contains(first));
    a.integers.drain(..usize::from(letter.is_some()));
    let order = if letter == Some(-F) { Order::F } else { Order::C };
    a.with_list(move |x, shape| {
        let shape = shape.iter().map(|&len| if len == -1 { Ok(INFER) } else { length(len) });
        x.reshape_with(shape.collect::<Result<Vec<_>>>()?, order)
    })
}

fn permute(x: &Tensor, axes: &[i64]) -> Result<Tensor> {
    if axes.is_empty() { Ok(x.t()) } else { x.permute(axes) }
}

fn pad(a: &mut Attributes) -> Result<Kernel> {
    let constant = Pad::Constant(a.float_or(0.0));
    let fill = a.choice("padding mode", &[constant, Pad::Reflect, Pad::Symmetric])?;
    a.binary(move |x, pads| x.pad(margins(pads, x.rank())?, fill))
}

fn join(a: &mut Attributes, function: fn(&[Tensor], i64) -> Result<Tensor>) -> Result<Kernel> {
    let axis = a.integer_or(0);
    if a.flag_or(false) {
        return Err(refusal("an axis among the operands is not supported"));
    }
    a.one(1.., move |parts| function(parts, axis))
}

fn flatten(a: &mut Attributes) -> Result<Kernel> {
    let order = match a.integer()? {
        C => Order::C,
        F => Order::F,
        other => return Err(refusal(format_args!("the order {other} is not understood"))),
    };
    a.one(1.., move |parts| {
        concat(parts.iter().map(|x| x.ravel_with(order)).collect::<Result<Vec<_>>>()?, 0)
    })
}

fn unstack(a: &mut Attributes) -> Result<Kernel> {
    let axis = a.integer()?;
    let count = a.results;
    a.several(1..=1, move |x| unstack_exactly(&x[0], count, axis))
}

/// Takes the count of parts, which must be that of the results.
fn parts(a: &mut Attributes) -> Result<usize> {
    let count = a.length()?;
    if count != a.results {
        return Err(refusal(format_args!("it makes {count} parts, but has {} results", a.results)));
    }
    Ok(count)
}

fn split(a: &mut Attributes) -> Result<Kernel> {
    let count = parts(a)?;
    let axis = a.integer_or(0);
    a.several(1..=1, move |x| x[0].split(count, axis))
}

fn split_unevenly(a: &mut Attributes) -> Result<Kernel> {
    let axis = a.integer_or(0);
    if !a.integers.is_empty() {
        parts(a)?;
    }
    a.several(2..=2, move |x| split_sizes(&x[0], &lengths(&listed(&x[1])?)?, axis))
}

fn size_at(a: &mut Attributes) -> Result<Kernel> {
    let axis = a.integer()?;
    a.unary(move |x| Tensor::scalar(x.shape()[resolve_axis(axis, x)?], DType::I64))
}

fn fill(a: &mut Attributes) -> Result<Kernel> {
    let value = Tensor::scalar(a.float()?, DType::F64)?.to_dtype(a.dtype)?;
    a.unary(move |shape| value.broadcast_to(lengths(&listed(shape)?)?))
}

fn range(a: &mut Attributes) -> Result<Kernel> {
    if a.operands == 3 {
        return a.ternary(|start, stop, step| {
            Tensor::arange(number(start)?, number(stop)?, number(step)?, DType::F64)
        });
    }
    let start = a.float()?;
    let stop = a.float()?;
    let step = a.float()?;
    a.one(0..=0, move |_| Tensor::arange(start, stop, step, DType::F64))
}

fn linspace(a: &mut Attributes) -> Result<Kernel> {
    a.ternary(|start, stop, count| {
        let count = length(count.to_dtype(DType::I64)?.item()?)?;
        Tensor::linspace(number(start)?, number(stop)?, count, DType::F64)
    })
}

fn eye(a: &mut Attributes) -> Result<Kernel> {
    let rows = a.length()?;
    let columns = if a.integers.is_empty() { rows } else { a.length()? };
    let dtype = array::dtype(a.float_or(5.0) as i64)?;
    a.one(0..=0, move |_| {
        let ones = Tensor::ones([rows, columns], dtype)?;
        ones.triu(0)?.tril(0)
    })
}

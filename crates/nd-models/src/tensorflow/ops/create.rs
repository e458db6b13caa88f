//! Fills and ranges.

use nd_index::{DType, Result};
use nd_tensor::Tensor;

use super::{
    Attributes, Built, Family, SizeLimit, integer, length, misfit, number, shape_in, shape_of,
};
use crate::graph::indexing;

pub(super) const OPERATIONS: Family = &[
    ("Fill", |a| a.skip(&["index_type"]).limited(fill)),
    ("ZerosLike", |a| a.unary(|x| Tensor::zeros([], x.dtype())?.broadcast_to(x.shape()))),
    ("OnesLike", |a| a.unary(|x| Tensor::ones([], x.dtype())?.broadcast_to(x.shape()))),
    ("BroadcastTo", |a| a.limited(broadcast)),
    ("Range", |a| {
        let dtype = a.get_or("Tidx", DType::I32)?;
        a.all_of(dtype).limited(range)
    }),
    ("LinSpace", |a| a.limited(linspace)),
    ("OneHot", one_hot),
];

fn fill([shape, value]: [&Tensor; 2], limit: SizeLimit) -> Result<Tensor> {
    broadcast([&value.reshape([])?, shape], limit)
}

fn broadcast([x, shape]: [&Tensor; 2], limit: SizeLimit) -> Result<Tensor> {
    let shape = shape_in(shape)?;
    limit.check(&shape, x.dtype())?;
    x.broadcast_to(shape)
}

fn range([start, stop, step]: [&Tensor; 3], limit: SizeLimit) -> Result<Tensor> {
    let dtype = start.dtype();
    // The count is rounded in the operands' own precision.
    let steps = if dtype.is_float() {
        number(&stop.try_sub(start)?.try_div(step)?)?
    } else {
        (i128::from(integer(stop)?) - i128::from(integer(start)?)) as f64 / number(step)?
    };
    if !steps.is_finite() || steps < 0.0 {
        return Err(misfit(format_args!("steps of {step} do not lead from {start} to {stop}")));
    }
    let count = steps.ceil() as usize;
    limit.check(&[count], DType::I64)?;
    Tensor::arange(0, count, 1, DType::I64)?.to_dtype(dtype)?.try_mul(step)?.try_add(start)
}

fn linspace([start, stop, count]: [&Tensor; 3], limit: SizeLimit) -> Result<Tensor> {
    let count = length(integer(count)?)?;
    limit.check(&[count], start.dtype())?;
    Tensor::linspace(number(start)?, number(stop)?, count, start.dtype())
}

fn one_hot(a: &mut Attributes) -> Result<Built> {
    let axis = a.get_or("axis", -1)?;
    a.limited(move |[classes, depth, on, off], limit| {
        let depth = length(integer(depth)?)?;
        shape_of::<0>(on).and(shape_of::<0>(off))?;
        limit.check(&[classes.shape(), &[depth]].concat(), on.dtype())?;
        limit.check(&[depth.max(classes.len())], DType::I64)?;
        indexing::one_hot(classes, depth, on, off, axis)
    })
}

//! Reductions and running totals.

use nd_index::{DType, Keep, Result};
use nd_tensor::{Tensor, concat};

use super::{Family, Kernel, Node, axes_from, constant, resolve_axes, resolve_axis, widened};

pub(super) const OPERATORS: Family = &[
    ("CumProd", |n| running(n, 1.0, |x, axis| x.cumprod(axis))),
    ("CumSum", |n| running(n, 0.0, |x, axis| x.cumsum(axis))),
    ("LogCumSumExp", running_logsumexp),
    ("ReduceL1", |n| reduce(n, 18, 0.0, |x, axes| x.abs()?.sum_axis(axes))),
    ("ReduceL2", |n| reduce(n, 18, 0.0, |x, axes| x.norm_l2_axis(axes))),
    ("ReduceLogSum", |n| reduce(n, 18, -INFINITY, |x, axes| widened(x)?.sum_axis(axes)?.ln())),
    ("ReduceLogSumExp", |n| reduce(n, 18, -INFINITY, |x, axes| x.logsumexp_axis(axes))),
    ("ReduceMax", |n| reduce(n, 18, -INFINITY, |x, axes| x.max_axis(axes))),
    ("ReduceMean", |n| reduce(n, 18, f64::NAN, |x, axes| x.mean_axis(axes))),
    ("ReduceMin", |n| reduce(n, 18, INFINITY, |x, axes| x.min_axis(axes))),
    ("ReduceProd", |n| reduce(n, 18, 1.0, |x, axes| x.prod_axis(axes))),
    ("ReduceSum", |n| reduce(n, 13, 0.0, |x, axes| x.sum_axis(axes))),
    ("ReduceSumSquare", |n| reduce(n, 18, 0.0, |x, axes| widened(x)?.square()?.sum_axis(axes))),
];

const INFINITY: f64 = f64::INFINITY;

/// The axes are an operand from `operand_opset` on. No elements reduce to `of_nothing`.
fn reduce(
    n: &mut Node,
    operand_opset: i64,
    of_nothing: f64,
    function: fn(&Tensor, Keep<&[usize]>) -> Result<Tensor>,
) -> Result<Kernel> {
    let has_operand = n.opset >= operand_opset;
    let keeps = n.or("keepdims", true)?;
    let fixed: Vec<i64> = if has_operand { Vec::new() } else { n.or("axes", Vec::new())? };
    let none_is_none = has_operand && n.or("noop_with_empty_axes", false)?;
    n.one(1..=1 + usize::from(has_operand), move |x| {
        let data = &x[0];
        let mut axes = resolve_axes(x.optional_list(1)?.as_ref().unwrap_or(&fixed), data)?;
        if axes.is_empty() && !none_is_none {
            axes = axes_from(0, data);
        }
        let kept = if data.is_empty() {
            let mut shape = data.shape().to_vec();
            axes.iter().for_each(|&axis| shape[axis] = 1);
            x.check(&shape)?;
            let value = if data.dtype() == DType::Bool { of_nothing.max(0.0) } else { of_nothing };
            constant(value, data.dtype())?.broadcast_to(shape)?
        } else {
            function(data, Keep(&axes))?.to_dtype(data.dtype())?
        };
        if keeps { Ok(kept) } else { kept.squeeze_axis(axes) }
    })
}

/// Moves the elements `count` places along an axis, with `fill` in the gap.
fn delayed(x: &Tensor, count: usize, fill: f64, axis: usize) -> Result<Tensor> {
    let mut shape = x.shape().to_vec();
    shape[axis] = count;
    let gap = constant(fill, x.dtype())?.broadcast_to(shape)?;
    concat([&gap, x], axis)?.slice_axis(..x.shape()[axis], axis)
}

fn running(
    n: &mut Node,
    start: f64,
    function: fn(&Tensor, usize) -> Result<Tensor>,
) -> Result<Kernel> {
    let is_exclusive = n.or("exclusive", false)?;
    let is_reversed = n.or("reverse", false)?;
    n.one(2..=2, move |x| {
        let axis = resolve_axis(x[1].item()?, &x[0])?;
        let turned = |x: &Tensor| if is_reversed { x.flip(axis) } else { Ok(x.clone()) };
        let mut terms = turned(&x[0])?;
        if is_exclusive {
            terms = delayed(&terms, 1, start, axis)?;
        }
        turned(&function(&terms, axis)?.to_dtype(x[0].dtype())?)
    })
}

/// Each round doubles the reach of every total.
fn running_logsumexp(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(0)?;
    n.unary(move |x| {
        let axis = resolve_axis(axis, x)?;
        let mut totals = widened(x)?;
        let mut reach = 1;
        while reach < x.shape()[axis] {
            totals = totals.logaddexp(delayed(&totals, reach, -INFINITY, axis)?)?;
            reach *= 2;
        }
        totals.to_dtype(x.dtype())
    })
}

//! Gathering and scattering.

use nd_index::{DType, Result, Scatter};
use nd_tensor::{Tensor, concat, stack, where_};

use super::operands::check_size;
use super::{Family, Kernel, Node, Operands, along, check_len, count_to, misfit, resolve_axis};

pub(super) const OPERATORS: Family = &[
    ("Compress", compress),
    ("Gather", gather),
    ("GatherElements", gather_elements),
    ("GatherND", gather_points),
    ("ReverseSequence", reverse),
    ("Scatter", scatter_elements),
    ("ScatterElements", scatter_elements),
    ("ScatterND", scatter_points),
    ("TensorScatter", write_cache),
];

/// Returns the positions along one `axis` of `x`, shaped to broadcast with it.
pub(super) fn positions(x: &Tensor, axis: usize) -> Result<Tensor> {
    let axis = resolve_axis(axis as i64, x)?;
    along(&count_to(x.shape()[axis], DType::I64)?, x, axis as i64)
}

fn gather(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(0)?;
    n.one(2..=2, move |x| {
        let axis = resolve_axis(axis, &x[0])?;
        x.check(&[&x[0].shape()[..axis], x[1].shape(), &x[0].shape()[axis + 1..]].concat())?;
        x[0].take(&x[1], axis)
    })
}

/// On the other axes, the positions may cover only the start of the data.
fn gather_elements(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(0)?;
    n.one(2..=2, move |x| {
        let axis = resolve_axis(axis, &x[0])?;
        check_len("axes of indices", x[1].shape(), x[0].rank())?;
        let mut covered = x[0].clone();
        for (other, &len) in x[1].shape().iter().enumerate().filter(|&(other, _)| other != axis) {
            covered = covered.split_at(len, other)?.0;
        }
        covered.take_along_axis(&x[1], axis)
    })
}

fn gather_points(n: &mut Node) -> Result<Kernel> {
    let batch_axes: usize = n.or("batch_dims", 0)?;
    n.one(2..=2, move |x| {
        let Some((&depth, outer)) = x[1].shape().split_last().filter(|_| batch_axes < x[1].rank())
        else {
            return Err(misfit(format_args!("indices of shape {:?} have no points", x[1].shape())));
        };
        let inner = x[0].shape().get(batch_axes + depth..).unwrap_or_default();
        x.check(&[outer, inner].concat())?;
        let column = |axis| positions(&x[1], axis)?.broadcast_to([outer, &[1]].concat());
        let mut columns = (0..batch_axes).map(column).collect::<Result<Vec<_>>>()?;
        columns.push(x[1].clone());
        x[0].gather_nd(concat(columns, -1)?)
    })
}

fn reduction(n: &mut Node) -> Result<Scatter> {
    let choices = [
        ("none", Scatter::Assign),
        ("add", Scatter::Add),
        ("mul", Scatter::Mul),
        ("max", Scatter::Max),
        ("min", Scatter::Min),
    ];
    n.choice("reduction", &choices)
}

/// Sends each of the `values` to its place on one `axis` of the first operand, and to its own on the others.
fn scatter_along(
    x: &Operands,
    how: Scatter,
    places: &Tensor,
    values: &Tensor,
    axis: usize,
) -> Result<Tensor> {
    check_len("axes of updates", values.shape(), x[0].rank())?;
    check_size(&[values.len(), values.rank()], DType::I64, x.limits)?;
    let coordinate = |other: usize| {
        let own = if other == axis { places.clone() } else { positions(values, other)? };
        own.to_dtype(DType::I64)?.broadcast_to(values.shape())
    };
    let coordinates = (0..values.rank()).map(coordinate).collect::<Result<Vec<_>>>()?;
    x[0].clone().scatter_nd(how, stack(coordinates, -1)?, values)
}

fn scatter_elements(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(0)?;
    let how = reduction(n)?;
    n.one(3..=3, move |x| scatter_along(x, how, &x[1], &x[2], resolve_axis(axis, &x[0])?))
}

fn scatter_points(n: &mut Node) -> Result<Kernel> {
    let how = reduction(n)?;
    n.one(3..=3, move |x| x[0].clone().scatter_nd(how, &x[1], &x[2]))
}

/// Each item of the batch has its own place to write from.
fn write_cache(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(-2)?;
    let wraps = n.choice("mode", &[("linear", false), ("circular", true)])?;
    n.one(2..=3, move |x| {
        let axis = resolve_axis(axis, &x[0])?;
        let mut places = positions(&x[1], axis)?;
        if let Some(starts) = x.get(2) {
            places = places.try_add(along(starts, &x[1], 0)?)?;
        }
        if wraps {
            places = places.floor_mod(x[0].shape()[axis])?;
        }
        scatter_along(x, Scatter::Assign, &places, &x[1], axis)
    })
}

fn compress(n: &mut Node) -> Result<Kernel> {
    let axis: Option<i64> = n.get("axis")?;
    n.one(2..=2, move |x| {
        let kept = x[1].detach().flatnonzero()?;
        match axis {
            Some(axis) => x[0].take(kept, axis),
            None => x[0].ravel()?.take(kept, 0),
        }
    })
}

fn reverse(n: &mut Node) -> Result<Kernel> {
    let batch_axis: i64 = n.or("batch_axis", 1)?;
    let time_axis: usize = n.or("time_axis", 0)?;
    n.one(2..=2, move |x| {
        let steps = positions(&x[0], time_axis)?;
        let mirrored = along(&x[1], &x[0], batch_axis)?.try_sub(1)?.try_sub(&steps)?;
        x[0].take_along_axis(where_(mirrored.less(0)?, steps, mirrored)?, time_axis)
    })
}

//! Shapes and the order of axes.

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, INFER, Result};
use nd_tensor::Tensor;

use super::{Family, Kernel, Node, divided, length, misfit, resolve_axis, shape_of, vector};

pub(super) const OPERATORS: Family = &[
    ("DepthToSpace", depth_to_space),
    ("Expand", expand),
    ("Flatten", flatten),
    ("Identity", |n| n.takes(1..=1).map(|()| Kernel::new(Ok))),
    ("Reshape", reshape),
    ("Shape", shape),
    ("Size", |n| n.unary(|x| Tensor::scalar(x.len(), DType::I64))),
    ("SpaceToDepth", space_to_depth),
    ("Squeeze", squeeze),
    ("Transpose", transpose),
    ("Unsqueeze", unsqueeze),
];

fn shape(n: &mut Node) -> Result<Kernel> {
    let start: i64 = n.or("start", 0)?;
    let end = n.or("end", i64::MAX)?;
    n.unary(move |x| {
        let rank = x.rank() as i64;
        let place = |at: i64| (if at < 0 { at + rank } else { at }).clamp(0, rank) as usize;
        let lengths = x.shape().get(place(start)..place(end)).unwrap_or_default();
        Ok(vector(lengths.iter().map(|&len| len as i64)))
    })
}

/// A length of -1 is worked out, and one of 0 is copied unless `allowzero` is set.
fn reshape(n: &mut Node) -> Result<Kernel> {
    let allows_zero = n.or("allowzero", false)?;
    n.one(2..=2, move |x| {
        let resolve = |(axis, len): (usize, i64)| match len {
            -1 => Ok(INFER),
            0 if !allows_zero => Ok(x[0].shape()[resolve_axis(axis as i64, &x[0])?]),
            _ => length(len),
        };
        let shape = x.list(1)?.into_iter().enumerate().map(resolve).collect::<Result<Vec<_>>>()?;
        let y = x[0].reshape(shape)?;
        if y.is_empty() {
            x.check(y.shape())?;
        }
        Ok(y)
    })
}

/// Returns a matrix whose rows are the axes before `axis`.
pub(super) fn flattened(x: &Tensor, axis: usize) -> Result<Tensor> {
    let (rows, columns) = x.shape().split_at(axis);
    x.reshape([rows.iter().product::<usize>(), columns.iter().product()])
}

fn flatten(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(1)?;
    n.unary(move |x| {
        flattened(x, if axis == x.rank() as i64 { x.rank() } else { resolve_axis(axis, x)? })
    })
}

fn squeeze(n: &mut Node) -> Result<Kernel> {
    let has_operand = n.opset >= 13;
    let fixed: Option<Vec<i64>> = if has_operand { None } else { n.get("axes")? };
    n.one(1..=1 + usize::from(has_operand), move |x| {
        match x.optional_list(1)?.as_ref().or(fixed.as_ref()) {
            Some(axes) if !axes.is_empty() => x[0].squeeze_axis(axes),
            _ => Ok(x[0].squeeze()),
        }
    })
}

fn unsqueeze(n: &mut Node) -> Result<Kernel> {
    if n.opset >= 13 {
        return n.one(2..=2, |x| x[0].expand_dims(x.list(1)?));
    }
    let axes: Vec<i64> = n.need("axes")?;
    n.unary(move |x| x.expand_dims(&axes))
}

fn transpose(n: &mut Node) -> Result<Kernel> {
    let order: Option<Vec<i64>> = n.get("perm")?;
    n.unary(move |x| match &order {
        Some(order) => x.permute(order),
        None => x.permute(Vec::from_iter((0..x.rank()).rev())),
    })
}

fn expand(n: &mut Node) -> Result<Kernel> {
    n.one(2..=2, |x| {
        let shape = broadcast_shapes(x[0].shape(), &x.lengths(1)?)?;
        x.check(&shape)?;
        x[0].broadcast_to(&shape[..])
    })
}

/// Returns the side of a block, and whether the channel varies faster than the place in the block.
fn blocks(n: &mut Node) -> Result<(usize, bool)> {
    Ok((n.need("blocksize")?, n.choice("mode", &[("DCR", true), ("CRD", false)])?))
}

fn grown(len: usize, factor: usize) -> Result<usize> {
    len.checked_mul(factor).ok_or_else(|| misfit(format_args!("a block of {factor} is too large")))
}

fn depth_to_space(n: &mut Node) -> Result<Kernel> {
    let (side, is_depth_inner) = blocks(n)?;
    n.unary(move |x| {
        let [batch, depth, rows, columns] = shape_of(x)?;
        let depth = divided(divided(depth, side)?, side)?;
        let tiles = if is_depth_inner {
            x.reshape([batch, side, side, depth, rows, columns])?.permute([0, 3, 4, 1, 5, 2])?
        } else {
            x.reshape([batch, depth, side, side, rows, columns])?.permute([0, 1, 4, 2, 5, 3])?
        };
        tiles.reshape([batch, depth, grown(rows, side)?, grown(columns, side)?])
    })
}

fn space_to_depth(n: &mut Node) -> Result<Kernel> {
    let (side, is_depth_inner) = blocks(n)?;
    let order = if is_depth_inner { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    n.unary(move |x| {
        let [batch, depth, height, width] = shape_of(x)?;
        let rows = divided(height, side)?;
        let columns = divided(width, side)?;
        let tiles = x.reshape([batch, depth, rows, side, columns, side])?.permute(order)?;
        tiles.reshape([batch, grown(grown(depth, side)?, side)?, rows, columns])
    })
}

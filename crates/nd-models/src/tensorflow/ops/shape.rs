//! Shapes, padding, joining and splitting.

use std::collections::BTreeSet;

use nd_index::{Array, DType, INFER, Pad, Result};
use nd_tensor::{Tensor, concat, stack};

use super::{
    Attributes, Built, Family, SizeLimit, axes_in, check_countable, integer, length, lengths,
    listed, misfit, resolve_axis, shape_in,
};
use crate::graph::indexing::{margins, split_sizes, unstack_exactly};

pub(super) const OPERATIONS: Family = &[
    ("Shape", |a| measure(a, shape_tensor)),
    ("ShapeN", shapes),
    ("Size", |a| measure(a, size)),
    ("Rank", |a| a.giving(DType::I32).unary(|x| Tensor::scalar(x.rank(), DType::I32))),
    ("Reshape", |a| a.limited(|[x, shape], _| reshape(x, shape))),
    ("ExpandDims", |a| a.binary(|x, axis| x.expand_dims(integer(axis)?))),
    ("Squeeze", squeeze),
    ("Transpose", |a| a.binary(|x, axes| x.permute(axes_in(axes)?))),
    ("ReverseV2", |a| a.binary(|x, axes| x.flip(axes_in(axes)?))),
    ("Tile", |a| a.limited(tile)),
    ("Pad", |a| {
        a.limited(|[x, pads], limit| {
            x.pad_with(margins_within(x, pads, limit)?, Tensor::zeros([], x.dtype())?)
        })
    }),
    ("PadV2", |a| {
        a.limited(|[x, pads, value], limit| x.pad_with(margins_within(x, pads, limit)?, value))
    }),
    ("MirrorPad", mirror_pad),
    ("Concat", |a| join(a, <[Tensor]>::split_first)),
    ("ConcatV2", |a| join(a, <[Tensor]>::split_last)),
    ("Pack", pack),
    ("Unpack", unpack),
    ("Split", split),
    ("SplitV", split_unevenly),
];

fn measure(a: &mut Attributes, function: fn(&Tensor, DType) -> Result<Tensor>) -> Result<Built> {
    let dtype = a.get_or("out_type", DType::I32)?;
    a.giving(dtype).unary(move |x| function(x, dtype))
}

fn shape_tensor(x: &Tensor, dtype: DType) -> Result<Tensor> {
    x.shape().iter().try_for_each(|&len| check_countable(len, dtype))?;
    Ok(Array::from_vec(x.rank(), x.shape().iter().map(|&len| len as i64).collect())?.into())
}

fn size(x: &Tensor, dtype: DType) -> Result<Tensor> {
    check_countable(x.len(), dtype)?;
    Tensor::scalar(x.len(), DType::I64)
}

fn shapes(a: &mut Attributes) -> Result<Built> {
    let dtype = a.get_or("out_type", DType::I32)?;
    a.list_of_operands(0)?;
    a.several(1.., vec![Some(dtype); a.operands], move |x| {
        x.iter().map(|x| shape_tensor(x, dtype)).collect()
    })
}

/// Beside a length of 0, a -1 is inferred as if neither shape had its empty axes.
fn reshape(x: &Tensor, shape: &Tensor) -> Result<Tensor> {
    let shape =
        axes_in(shape)?.into_iter().map(|len| if len == -1 { Ok(INFER) } else { length(len) });
    let mut shape = shape.collect::<Result<Vec<_>>>()?;
    let open = Vec::from_iter((0..shape.len()).filter(|&axis| shape[axis] == INFER));
    if let ([axis], true) = (&open[..], x.is_empty() && shape.contains(&0)) {
        let product =
            |shape: &[usize]| shape.iter().map(|&len| len.max(1)).fold(1, usize::saturating_mul);
        shape[*axis] = 1;
        shape[*axis] = product(x.shape()) / product(&shape);
    }
    x.reshape(shape)
}

/// An axis may be named twice.
fn squeeze(a: &mut Attributes) -> Result<Built> {
    let axes: Vec<i64> = a.get_or("squeeze_dims", Vec::new())?;
    a.unary(move |x| {
        if axes.is_empty() {
            return Ok(x.squeeze());
        }
        let axes = axes.iter().map(|&axis| resolve_axis(axis, x));
        x.squeeze_axis(Vec::from_iter(axes.collect::<Result<BTreeSet<_>>>()?))
    })
}

fn tile([x, counts]: [&Tensor; 2], limit: SizeLimit) -> Result<Tensor> {
    let counts = shape_in(counts)?;
    if counts.len() != x.rank() {
        return Err(misfit(format_args!("the counts {counts:?} do not fit {:?}", x.shape())));
    }
    let shape = x.shape().iter().zip(&counts).map(|(len, &count)| len.saturating_mul(count));
    limit.check(&Vec::from_iter(shape), x.dtype())?;
    x.tile(counts)
}

/// Checks the size that `x` has with these margins.
pub(super) fn check_padded(x: &Tensor, margins: &[(usize, usize)], limit: SizeLimit) -> Result<()> {
    let padded =
        |(len, &(before, after)): (&usize, _)| len.saturating_add(before).saturating_add(after);
    limit.check(&Vec::from_iter(x.shape().iter().zip(margins).map(padded)), x.dtype())
}

fn margins_within(x: &Tensor, pads: &Tensor, limit: SizeLimit) -> Result<Vec<(usize, usize)>> {
    let margins = margins(pads, x.rank())?;
    check_padded(x, &margins, limit)?;
    Ok(margins)
}

/// A margin is one mirror image at most, and a reflection leaves out the edge.
fn mirror_pad(a: &mut Attributes) -> Result<Built> {
    let modes = [("REFLECT", (Pad::Reflect, 1)), ("SYMMETRIC", (Pad::Symmetric, 0))];
    let (fill, left_out) = a.required_choice("mode", &modes)?;
    a.limited(move |[x, pads], limit| {
        let margins = margins_within(x, pads, limit)?;
        let is_too_long = |(&(before, after), &len): (&(usize, usize), &usize)| {
            before.max(after) + left_out > len
        };
        if margins.iter().zip(x.shape()).any(is_too_long) {
            return Err(misfit(format_args!(
                "the margins {margins:?} are too long to mirror {:?}",
                x.shape()
            )));
        }
        x.pad(margins, fill)
    })
}

/// Separates the axis from the other operands.
type TakeAxis = fn(&[Tensor]) -> Option<(&Tensor, &[Tensor])>;

fn join(a: &mut Attributes, take_axis: TakeAxis) -> Result<Built> {
    let limit = a.limit;
    a.list_of_operands(1)?.one(2.., move |x| {
        let (axis, parts) = take_axis(x).expect("the operands are counted");
        let axis = resolve_axis(integer(axis)?, &parts[0])?;
        let mut shape = parts[0].shape().to_vec();
        let lens = parts.iter().filter_map(|part| part.shape().get(axis).copied());
        shape[axis] = lens.fold(0, usize::saturating_add);
        limit.check(&shape, parts[0].dtype())?;
        concat(parts, axis)
    })
}

fn pack(a: &mut Attributes) -> Result<Built> {
    let axis: i64 = a.get_or("axis", 0)?;
    let limit = a.limit;
    a.list_of_operands(0)?.one(1.., move |x| {
        limit.check(&[&[x.len()], x[0].shape()].concat(), x[0].dtype())?;
        stack(x, axis)
    })
}

fn unpack(a: &mut Attributes) -> Result<Built> {
    let axis = a.get_or("axis", 0)?;
    let dtypes = a.results("num")?;
    let count = dtypes.len();
    a.several(1..=1, dtypes, move |x| unstack_exactly(&x[0], count, axis))
}

fn split(a: &mut Attributes) -> Result<Built> {
    let dtypes = a.results("num_split")?;
    let count = dtypes.len();
    a.several(2..=2, dtypes, move |x| x[1].split(count, integer(&x[0])?))
}

/// One size may be -1, for what the others leave.
fn split_unevenly(a: &mut Attributes) -> Result<Built> {
    let dtypes = a.results("num_split")?;
    let count = dtypes.len();
    a.several(3..=3, dtypes, move |x| {
        let axis = integer(&x[2])?;
        let mut sizes = listed(&x[1])?;
        if sizes.len() != count {
            return Err(misfit(format_args!("it has {} sizes for {count} parts", sizes.len())));
        }
        if let Some(open) = sizes.iter().position(|&size| size == -1) {
            sizes[open] = 0;
            let len = x[0].shape()[resolve_axis(axis, &x[0])?] as i64;
            sizes[open] = sizes.iter().copied().fold(len, i64::saturating_sub);
        }
        split_sizes(&x[0], &lengths(&sizes)?, axis)
    })
}

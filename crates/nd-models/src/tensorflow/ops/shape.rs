//! Shapes, padding, joining and splitting.

use nd_index::{DType, INFER, Pad, Result};
use nd_tensor::{Tensor, concat, stack};

use super::{
    Attributes, Built, Family, SizeLimit, axes_in, integer, length, lengths, listed, misfit,
    resolve_axis, shape_in, shape_tensor,
};
use crate::graph::indexing::{margins, split_sizes, unstack_exactly};

pub(super) const OPERATIONS: Family = &[
    ("Shape", |a| a.giving_as("out_type", DType::I32)?.unary(shape_tensor)),
    ("ShapeN", shapes),
    ("Size", |a| {
        a.giving_as("out_type", DType::I32)?.unary(|x| Tensor::scalar(x.len(), DType::I64))
    }),
    ("Rank", |a| a.giving(DType::I32).unary(|x| Tensor::scalar(x.rank(), DType::I32))),
    ("Reshape", |a| a.limited(reshape)),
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
    ("Concat", |a| join(a, 1, |x| concat(&x[1..], integer(&x[0])?))),
    ("ConcatV2", |a| join(a, 1, |x| concat(&x[..x.len() - 1], integer(&x[x.len() - 1])?))),
    ("Pack", pack),
    ("Unpack", unpack),
    ("Split", split),
    ("SplitV", split_unevenly),
];

fn shapes(a: &mut Attributes) -> Result<Built> {
    a.giving_as("out_type", DType::I32)?.list_of_operands(0)?;
    a.several(1.., vec![a.dtype; a.operands], |x| x.iter().map(shape_tensor).collect())
}

fn reshape([x, shape]: [&Tensor; 2], limit: SizeLimit) -> Result<Tensor> {
    let shape =
        axes_in(shape)?.into_iter().map(|len| if len == -1 { Ok(INFER) } else { length(len) });
    let reshaped = x.reshape(shape.collect::<Result<Vec<_>>>()?)?;
    if reshaped.is_empty() {
        limit.check(reshaped.shape(), x.dtype())?;
    }
    Ok(reshaped)
}

fn squeeze(a: &mut Attributes) -> Result<Built> {
    let axes: Vec<i64> = a.get_or("squeeze_dims", Vec::new())?;
    a.unary(move |x| if axes.is_empty() { Ok(x.squeeze()) } else { x.squeeze_axis(&axes) })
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

fn mirror_pad(a: &mut Attributes) -> Result<Built> {
    let fill = a.choice("mode", &[("REFLECT", Pad::Reflect), ("SYMMETRIC", Pad::Symmetric)])?;
    a.limited(move |[x, pads], limit| x.pad(margins_within(x, pads, limit)?, fill))
}

/// Makes a kernel that joins its operands, but for `others` that are settings.
fn join(
    a: &mut Attributes,
    others: usize,
    function: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Built> {
    let limit = a.limit;
    a.list_of_operands(others)?.one(1.., move |x| {
        let total = x.iter().map(Tensor::len).fold(0, usize::saturating_add);
        limit.check(&[total - others.min(total)], x[x.len() / 2].dtype())?;
        function(x)
    })
}

fn pack(a: &mut Attributes) -> Result<Built> {
    let axis: i64 = a.get_or("axis", 0)?;
    join(a, 0, move |x| stack(x, axis))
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

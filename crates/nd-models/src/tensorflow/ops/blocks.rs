//! Moving blocks of an image.

use nd_index::Result;
use nd_tensor::Tensor;

use super::shape::check_padded;
use super::window::channels;
use super::{Attributes, Built, Family, SizeLimit, misfit, shape_in};
use crate::graph::images::{blocks, depth_to_space, space_to_depth, with_channels_last};
use crate::graph::indexing::margins;

pub(super) const OPERATIONS: Family = &[
    ("SpaceToDepth", |a| with_depth(a, space_to_depth)),
    ("DepthToSpace", |a| with_depth(a, depth_to_space)),
    ("SpaceToBatchND", |a| a.limited(space_to_batch)),
    ("BatchToSpaceND", |a| a.limited(|[x, block, crops], _| batch_to_space(x, block, crops))),
];

fn with_depth(a: &mut Attributes, function: fn(&Tensor, usize) -> Result<Tensor>) -> Result<Built> {
    let block = a.required("block_size")?;
    let channels = channels(a)?;
    a.limited(move |[x], _| with_channels_last(x, channels, |x| function(x, block)))
}

/// Returns the lengths of a block, which are for the axes of `x` after the batch.
fn block_of(x: &Tensor, block: &Tensor) -> Result<Vec<usize>> {
    let block = shape_in(block)?;
    if block.len() >= x.rank() || block.contains(&0) {
        return Err(misfit(format_args!("blocks of {block:?} do not fit {:?}", x.shape())));
    }
    Ok(block)
}

fn space_to_batch([x, block, pads]: [&Tensor; 3], limit: SizeLimit) -> Result<Tensor> {
    let block = block_of(x, block)?;
    let mut all_margins = vec![(0, 0); x.rank()];
    all_margins[1..=block.len()].copy_from_slice(&margins(pads, block.len())?);
    check_padded(x, &all_margins, limit)?;
    let mut y = x.pad_with(all_margins, Tensor::zeros([], x.dtype())?)?;
    // Each axis is split in two, and the position within a block goes to the front.
    let mut result = y.shape().to_vec();
    for (k, &len) in block.iter().enumerate() {
        let axis = 2 * k + 1;
        let mut shape = y.shape().to_vec();
        shape[axis] = blocks(shape[axis], len)?;
        result[k + 1] = shape[axis];
        shape.insert(axis + 1, len);
        y = y.reshape(shape)?.move_axis(axis + 1, k)?;
        result[0] *= len;
    }
    y.reshape(result)
}

fn batch_to_space(x: &Tensor, block: &Tensor, crops: &Tensor) -> Result<Tensor> {
    let block = block_of(x, block)?;
    let rank = block.len();
    let mut shape = x.shape().to_vec();
    shape[0] = block.iter().try_fold(shape[0], |batch, &len| blocks(batch, len))?;
    let mut y = x.reshape([&block[..], &shape].concat())?;
    // Each position within a block goes from the front to just after its axis.
    for (k, &len) in block.iter().enumerate() {
        y = y.move_axis(0, rank + k + 1)?;
        shape[k + 1] *= len;
    }
    y = y.reshape(&shape)?;
    for (axis, (before, after)) in (1..).zip(margins(crops, rank)?) {
        let len: usize = shape[axis];
        let Some(end) = len.checked_sub(after).filter(|&end| before <= end) else {
            return Err(misfit(format_args!("crops of {before} and {after} do not fit {len}")));
        };
        y = y.slice_axis(before..end, axis)?;
    }
    Ok(y)
}

//! Pools, and other operations on images that have no weights.

use nd_index::Result;
use nd_linalg::Sliding;
use nd_tensor::Tensor;

use super::window::{Window, channels};
use super::{Attributes, Family, Kernel, lengths};
use crate::graph::images::{LocalResponse, depth_to_space, space_to_depth, with_channels_last};

pub(super) const OPERATIONS: Family = &[
    ("maxpool2d", |a| pool(a, 2, |x, size, sliding| x.max_pool(size, sliding))),
    ("maxpool3dnew", |a| pool(a, 3, |x, size, sliding| x.max_pool(size, sliding))),
    ("avgpool2d", |a| pool(a, 2, |x, size, sliding| x.avg_pool(size, sliding))),
    ("avgpool3dnew", |a| pool(a, 3, |x, size, sliding| x.avg_pool(size, sliding))),
    ("upsampling2d", |a| upsample(a, 2)),
    ("upsampling3d", |a| upsample(a, 3)),
    ("space_to_depth", |a| in_blocks(a, space_to_depth)),
    ("depth_to_space", |a| in_blocks(a, depth_to_space)),
    ("lrn", local_response),
];

fn pool(
    a: &mut Attributes,
    rank: usize,
    function: fn(&Tensor, &[usize], &Sliding) -> Result<Tensor>,
) -> Result<Kernel> {
    let window = Window::read(a, rank)?;
    let counts_padding = a.switch()?;
    let size = lengths(&window.size)?;
    let sliding = window.sliding(&size, channels(a)?)?.count_padding(counts_padding);
    a.unary(move |x| function(x, &size, &sliding))
}

/// The channels come first unless the data format is 0.
fn upsample(a: &mut Attributes, rank: usize) -> Result<Kernel> {
    let factors = lengths(&a.integers(rank)?)?;
    let first_axis = if a.integer_or(0) == 0 { 1 } else { 2 };
    if rank == 3 {
        // SameDiff writes the first factor again where the data format belongs, and never reads the real one.
        a.switch()?;
    }
    a.unary(move |x| x.upsample(&factors, Vec::from_iter(first_axis..first_axis + rank)))
}

/// Makes a kernel of a `function` on images whose channels are last.
fn in_blocks(a: &mut Attributes, function: fn(&Tensor, usize) -> Result<Tensor>) -> Result<Kernel> {
    let block = a.length()?;
    let channels = channels(a)?;
    a.unary(move |x| with_channels_last(x, channels, |x| function(x, block)))
}

fn local_response(a: &mut Attributes) -> Result<Kernel> {
    let response =
        LocalResponse { reach: a.length()?, bias: a.float()?, alpha: a.float()?, beta: a.float()? };
    a.unary(move |x| response.apply(x))
}

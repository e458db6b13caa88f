//! Pools, and other operations on images that have no weights.

use nd_index::{INFER, Result};
use nd_linalg::{Channels, Sliding};
use nd_tensor::Tensor;

use super::window::{Window, channels};
use super::{Attributes, Family, Kernel, lengths, misfit, shape_of};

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
    a.unary(move |x| match channels {
        Channels::Last => function(x, block),
        _ => function(&x.move_axis(1, -1)?, block)?.move_axis(-1, 1),
    })
}

/// Returns how many blocks make up a length.
fn blocks(len: usize, block: usize) -> Result<usize> {
    let count = len.checked_div(block).filter(|&count| count > 0 && count * block == len);
    count.ok_or_else(|| {
        misfit(format_args!("a length of {len} does not divide into blocks of {block}"))
    })
}

fn space_to_depth(x: &Tensor, block: usize) -> Result<Tensor> {
    let [batch, height, width, depth] = shape_of(x)?;
    let rows = blocks(height, block)?;
    let columns = blocks(width, block)?;
    let tiles = x.reshape([batch, rows, block, columns, block, depth])?.swap_axes(2, 3)?;
    tiles.reshape([batch, rows, columns, block * block * depth])
}

fn depth_to_space(x: &Tensor, block: usize) -> Result<Tensor> {
    let [batch, rows, columns, depth] = shape_of(x)?;
    let depth = blocks(blocks(depth, block)?, block)?;
    let tiles = x.reshape([batch, rows, columns, block, block, depth])?.swap_axes(2, 3)?;
    tiles.reshape([batch, rows * block, columns * block, depth])
}

/// The channels are last, and each is divided by a power of its neighbours' squares.
fn local_response(a: &mut Attributes) -> Result<Kernel> {
    let reach = a.length()?;
    let bias = a.float()?;
    let alpha = a.float()?;
    let beta = a.float()?;
    a.unary(move |x| {
        let [.., depth] = shape_of::<4>(x)?;
        let reach = reach.min(depth);
        let size = reach.saturating_mul(2).saturating_add(1);
        let sliding = Sliding::new().stride(1).padding(reach).count_padding(true);
        let means =
            x.square()?.reshape([INFER, 1, depth])?.avg_pool(size, &sliding)?.reshape(x.shape())?;
        x.try_mul(means.try_mul(alpha * size as f64)?.try_add(bias)?.powf(-beta)?)
    })
}

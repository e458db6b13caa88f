//! Operations on images that several formats define alike.

use nd_index::{INFER, Result};
use nd_linalg::{Channels, Sliding};
use nd_tensor::Tensor;

use super::operands::{misfit, shape_of};

/// Applies a `function` that wants the channels last.
pub(crate) fn with_channels_last(
    x: &Tensor,
    channels: Channels,
    function: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    match channels {
        Channels::Last => function(x),
        _ => function(&x.move_axis(1, -1)?)?.move_axis(-1, 1),
    }
}

/// From `[multiplier, channels, height, width]` to the weights of a convolution with a group for each channel.
pub(crate) fn depthwise_weights(weights: &Tensor) -> Result<Tensor> {
    let [multiplier, groups, height, width] = shape_of(weights)?;
    weights.swap_axes(0, 1)?.reshape([groups * multiplier, 1, height, width])
}

/// Returns how many blocks make up a length.
pub(crate) fn blocks(len: usize, block: usize) -> Result<usize> {
    let count = len.checked_div(block).filter(|&count| count * block == len);
    count.ok_or_else(|| {
        misfit(format_args!("a length of {len} does not divide into blocks of {block}"))
    })
}

pub(crate) fn space_to_depth(x: &Tensor, block: usize) -> Result<Tensor> {
    let [batch, height, width, depth] = shape_of(x)?;
    let rows = blocks(height, block)?;
    let columns = blocks(width, block)?;
    let tiles = x.reshape([batch, rows, block, columns, block, depth])?.swap_axes(2, 3)?;
    tiles.reshape([batch, rows, columns, block * block * depth])
}

pub(crate) fn depth_to_space(x: &Tensor, block: usize) -> Result<Tensor> {
    let [batch, rows, columns, depth] = shape_of(x)?;
    let depth = blocks(blocks(depth, block)?, block)?;
    let tiles = x.reshape([batch, rows, columns, block, block, depth])?.swap_axes(2, 3)?;
    tiles.reshape([batch, rows * block, columns * block, depth])
}

/// Local response normalisation: each channel is divided by a power of its neighbours' squares.
pub(crate) struct LocalResponse {
    pub(crate) reach: usize,
    pub(crate) bias: f64,
    pub(crate) alpha: f64,
    pub(crate) beta: f64,
}

impl LocalResponse {
    /// The channels are last.
    pub(crate) fn apply(&self, x: &Tensor) -> Result<Tensor> {
        let [.., depth] = shape_of::<4>(x)?;
        let reach = self.reach.min(depth);
        let size = reach.saturating_mul(2).saturating_add(1);
        let sliding = Sliding::new().stride(1).padding(reach).count_padding(true);
        let means =
            x.square()?.reshape([INFER, 1, depth])?.avg_pool(size, &sliding)?.reshape(x.shape())?;
        x.try_mul(means.try_mul(self.alpha * size as f64)?.try_add(self.bias)?.powf(-self.beta)?)
    }
}

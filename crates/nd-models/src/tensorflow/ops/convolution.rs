//! Convolutions and pools.

use nd_index::{Pad, Result};
use nd_linalg::Sliding;
use nd_tensor::Tensor;

use super::window::{Extras, Window, channel_axis};
use super::{Attributes, Built, Family, SizeLimit, axes_in, misfit, resolve_axis, shape_in};
use crate::graph::images::depthwise_weights;

pub(super) const OPERATIONS: Family = &[
    ("Conv2D", |a| convolution(a, 2, |weights, _| Ok(weights))),
    ("Conv3D", |a| convolution(a, 3, |weights, _| Ok(weights))),
    ("DepthwiseConv2dNative", |a| convolution(a, 2, |weights, depth| depthwise(&weights, depth))),
    ("Conv2DBackpropInput", |a| transposed(a, 2)),
    ("Conv3DBackpropInputV2", |a| transposed(a, 3)),
    ("MaxPool", |a| pool(a, 2, Extras::Margins, MAX)),
    ("MaxPoolV2", max_pool_by_operands),
    ("MaxPool3D", |a| pool(a, 3, Extras::None, MAX)),
    ("AvgPool", |a| pool(a, 2, Extras::None, AVERAGE)),
    ("AvgPool3D", |a| pool(a, 3, Extras::None, AVERAGE)),
];

type Pool = fn(&Tensor, &[usize], &Sliding) -> Result<Tensor>;

const MAX: Pool = |x, size, sliding| x.max_pool(size, sliding);
const AVERAGE: Pool = |x, size, sliding| x.avg_pool(size, sliding);

fn depth(x: &Tensor, window: &Window) -> Result<usize> {
    Ok(x.shape()[resolve_axis(channel_axis(window.channels), x)?])
}

/// From `[window.., input, output]` to `[output, input, window..]`.
fn arrange(filter: &Tensor) -> Result<Tensor> {
    if !filter.dtype().is_float() {
        return Err(misfit(format_args!("a convolution of {} is not supported", filter.dtype())));
    }
    filter.move_axis(-1, 0)?.move_axis(-1, 1)
}

/// An image with more channels than the weights take is convolved in groups.
fn groups(depth: usize, weights: &Tensor) -> usize {
    depth / weights.shape()[1].max(1)
}

fn depthwise(weights: &Tensor, depth: usize) -> Result<Tensor> {
    let taken = weights.shape()[1];
    if taken != depth {
        return Err(misfit(format_args!(
            "the filter takes {taken} channels, and the image has {depth}"
        )));
    }
    depthwise_weights(weights)
}

/// `adapt` gets the arranged weights and the image's depth.
fn convolution(
    a: &mut Attributes,
    rank: usize,
    adapt: fn(Tensor, usize) -> Result<Tensor>,
) -> Result<Built> {
    let window = Window::read(a.skip(&["use_cudnn_on_gpu"]), rank, Extras::MarginsAndDilations)?;
    a.limited(move |[x, filter], limit| {
        let depth = depth(x, &window)?;
        let weights = adapt(arrange(filter)?, depth)?;
        let sliding = window.sliding(x, &weights.shape()[2..], weights.shape()[0], limit)?;
        x.conv(&weights, &sliding.groups(groups(depth, &weights)))
    })
}

/// The first operand is the result's shape, or only the spatial part of that.
fn transposed(a: &mut Attributes, rank: usize) -> Result<Built> {
    let window = Window::read(a.skip(&["use_cudnn_on_gpu"]), rank, Extras::MarginsAndDilations)?;
    a.limited(move |[shape, filter, x], limit| {
        let weights = arrange(filter)?;
        let places = window.extent(x.shape())?;
        let channel = resolve_axis(channel_axis(window.channels), x)?;
        let mut shape = shape_in(shape)?;
        if shape.len() == rank {
            shape.insert(0, x.shape()[0]);
            shape.insert(channel, weights.shape()[1]);
        }
        let travels = window.travels(window.extent(&shape)?, &weights.shape()[2..])?;
        let mismatch =
            || misfit(format_args!("convolving {shape:?} does not give {:?}", x.shape()));
        if !travels.iter().map(|travel| &travel.places).eq(places) {
            return Err(mismatch());
        }
        let mut covered = shape.clone();
        for (k, travel) in travels.iter().enumerate() {
            let len = &mut covered[window.first_axis() + k];
            *len = len.saturating_add(travel.before).max(travel.reach(window.stride[k]));
        }
        limit.check(&covered, x.dtype())?;

        let sliding = window.unpadded().groups(groups(shape[channel], &weights));
        let mut y = x.conv_transpose(&weights, &sliding)?;
        if y.shape()[0] != shape[0] || y.shape()[channel] != shape[channel] {
            return Err(mismatch());
        }
        // The end of the image may lie beyond every window.
        if y.shape() != covered {
            let margins =
                covered.iter().zip(y.shape()).map(|(all, &len)| (0, all.saturating_sub(len)));
            y = y.pad(Vec::from_iter(margins), Pad::Constant(0.0))?;
        }
        for (axis, travel) in (window.first_axis()..).zip(&travels) {
            y = y.slice_axis(travel.before..travel.before + shape[axis], axis)?;
        }
        Ok(y)
    })
}

fn slide(
    x: &Tensor,
    window: &Window,
    size: &[usize],
    function: Pool,
    limit: SizeLimit,
) -> Result<Tensor> {
    function(x, size, &window.sliding(x, size, depth(x, window)?, limit)?)
}

fn pool(a: &mut Attributes, rank: usize, extras: Extras, function: Pool) -> Result<Built> {
    let window = Window::read(a, rank, extras)?;
    let size = window.steps("sizes", &a.required::<Vec<i64>>("ksize")?)?;
    a.limited(move |[x], limit| slide(x, &window, &size, function, limit))
}

fn max_pool_by_operands(a: &mut Attributes) -> Result<Built> {
    let unstrided = Window::without_strides(a, 2, Extras::None)?;
    a.limited(move |[x, size, strides], limit| {
        let mut window = unstrided.clone();
        window.stride = window.steps("strides", &axes_in(strides)?)?;
        slide(x, &window, &window.steps("sizes", &axes_in(size)?)?, MAX, limit)
    })
}

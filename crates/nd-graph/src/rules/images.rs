//! Work on images.

use nd_index::{DType, Result, Scatter};
use nd_linalg::rules::{Slide, Taps};
use nd_linalg::{ColorSpace, Interpolation};
use nd_tensor::op::{Op, Spatial};
use nd_tensor::{Tensor, where_};

use super::moves::by_sources;
use super::sliding::{of_avg_pool, of_conv, of_conv_weights, of_max_pool, of_unpool};
use super::step::{Backward, Shares, only, positions};
use crate::gradient::backward::zeros;

pub(super) fn shares(op: &Spatial, step: &Backward<'_>) -> Result<Shares> {
    match op {
        Spatial::Conv(sliding) => of_conv(Slide::Conv, sliding, step),
        Spatial::ConvTranspose(sliding) => of_conv(Slide::ConvTranspose, sliding, step),
        Spatial::MaxPool(window, sliding) => of_max_pool(window, sliding, step),
        Spatial::ConvWeights(_, sliding) => of_conv_weights(sliding, step),
        Spatial::Unpool(window, sliding) => of_unpool(window, sliding, step),
        Spatial::FinishedConv(..) => unreachable!("only a plan has it"),
        Spatial::AvgPool(window, sliding) => of_avg_pool(window, sliding, step),
        Spatial::Patches(..) => only(by_sources(&Op::Spatial(op.clone()), step)?),
        Spatial::Resize { .. } if step.g().is_empty() => Ok(Vec::new()),
        Spatial::Resize { interpolation, axes, .. } => {
            let undo = |g, &axis: &usize| of_resize(&g, *interpolation, step.shape(0)[axis], axis);
            only(axes.iter().try_fold(step.g().clone(), undo)?)
        }
        &Spatial::CropAndResize(size) => {
            step.by_definition(|x| crops(&x[0], &x[1], &x[2], &x[3], size))
        }
        Spatial::ConvertColors(from, to, _)
            if from != to && [from, to].contains(&&ColorSpace::Hsv) =>
        {
            Err(step.no_rule("for HSV"))
        }
        &Spatial::ConvertColors(from, to, axis) => {
            let matrix =
                Tensor::eye(step.shape(0)[axis], step.g().dtype())?.convert_colors(from, to, 0)?;
            only(step.g().move_axis(axis, -1)?.matmul(matrix)?.move_axis(-1, axis)?)
        }
        Spatial::GreatestPlaces(..) | Spatial::Suppress { .. } => unreachable!("it gives no float"),
    }
}

/// Takes `g` back to an `axis` of length `old`.
fn of_resize(g: &Tensor, interpolation: Interpolation, old: usize, axis: usize) -> Result<Tensor> {
    let new = g.shape()[axis];
    let mut shape = g.shape().to_vec();
    shape[axis] = old;
    let total = zeros(&shape, g.dtype())?;
    if interpolation == Interpolation::Nearest {
        return total.scatter(
            Scatter::Add,
            positions(&[old], 0)?.resize(new, interpolation, 0)?,
            g,
            axis,
        );
    }
    let taps = Taps::new(interpolation, old, new)?;
    let weights = Tensor::from(taps.weights)
        .to_dtype(g.dtype())?
        .expand_dims(Vec::from_iter(1..g.rank() - axis))?;
    total.scatter(Scatter::Add, taps.old, g.take(taps.new, axis)?.try_mul(weights)?, axis)
}

/// Where each sample of each box lies on one axis.
struct Samples {
    is_inside: Tensor,
    /// The pixels on either side, each with its weight.
    sides: [(Tensor, Tensor); 2],
}

impl Samples {
    /// `axis` is 1 for the rows and 2 for the columns. Each tensor has the rank of the result.
    fn new(boxes: &Tensor, count: usize, batch: &Tensor, axis: usize) -> Result<Self> {
        let last = batch.shape()[axis] as f64 - 1.0;
        let start = boxes.slice_axis(axis - 1..axis, 1)?;
        let end = boxes.slice_axis(axis + 1..axis + 2, 1)?;
        let shares = match count {
            1 => Tensor::full([1], 0.5, DType::F64)?,
            _ => Tensor::arange(0, count, 1, DType::F64)?.try_div(count.saturating_sub(1))?,
        };
        let place =
            where_(shares.equal(1)?, &end, end.try_sub(&start)?.try_mul(shares)?.try_add(start)?)?;
        let place = place.try_mul(last)?.expand_dims([3 - axis, 3])?;
        let is_inside = place.greater_equal(0)?.try_bitand(place.less_equal(last)?)?;
        let place = where_(&is_inside, place, 0)?;
        let weight = place.fract()?.to_dtype(batch.dtype())?;
        let low = place.to_dtype(DType::I64)?;
        let high = low.try_add(1)?.minimum(last as i64)?;
        Ok(Self { is_inside, sides: [(low, weight.rsub(1)?), (high, weight)] })
    }
}

fn crops(
    batch: &Tensor,
    fill: &Tensor,
    boxes: &Tensor,
    images: &Tensor,
    size: [usize; 2],
) -> Result<Tensor> {
    let [count, height, width, channels] = [0, 1, 2, 3].map(|axis| batch.shape()[axis]);
    let mut mix = zeros(&[images.len(), size[0], size[1], channels], batch.dtype())?;
    if batch.is_empty() {
        return mix.try_add(fill);
    }
    let rows = Samples::new(boxes, size[0], batch, 1)?;
    let columns = Samples::new(boxes, size[1], batch, 2)?;
    let pixels = batch.reshape([count * height * width, channels])?;
    let top =
        images.to_dtype(DType::I64)?.floor_mod(count)?.try_mul(height)?.expand_dims([1, 2, 3])?;
    for (y, down) in &rows.sides {
        for (x, across) in &columns.sides {
            let places = top.try_add(y)?.try_mul(width)?.try_add(x)?.squeeze_axis(3)?;
            mix = mix.try_add(pixels.take(places, 0)?.try_mul(down.try_mul(across)?)?)?;
        }
    }
    where_(rows.is_inside.try_bitand(columns.is_inside)?, mix, fill)
}

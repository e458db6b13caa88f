//! Convolution and pooling. A convolution and its two gradients are each other's gradients.

use nd_index::{DType, Dims, Result, Selector};
use nd_linalg::Sliding;
use nd_linalg::rules::{Extent, Sizes, Slide};
use nd_tensor::Tensor;
use nd_tensor::op::{Op, Spatial};

use super::step::{Backward, Shares, only};

/// The settings of a convolution from images to features, each with its channels first.
struct Windows {
    /// Their inputs are the images' lengths, and their outputs the features'.
    extents: Vec<Extent>,
    groups: usize,
    has_channels_last: bool,
}

impl Windows {
    fn new(slide: Slide, shape: &[usize], window: &[usize], sliding: &Sliding) -> Result<Self> {
        let sizes = Sizes::new(slide, shape, window, sliding)?;
        let extents =
            if slide == Slide::ConvTranspose { sizes.transposed_extents() } else { sizes.extents };
        Ok(Self { extents, groups: sizes.groups, has_channels_last: sizes.has_channels_last })
    }

    fn each(&self, setting: impl Fn(&Extent) -> usize) -> Dims {
        self.extents.iter().map(setting).collect()
    }

    fn channels_first(&self, x: &Tensor) -> Result<Tensor> {
        if self.has_channels_last { x.move_axis(-1, 1) } else { Ok(x.clone()) }
    }

    fn channels_back(&self, x: Tensor) -> Result<Tensor> {
        if self.has_channels_last { x.move_axis(1, -1) } else { Ok(x) }
    }

    /// Returns where the last window ends, counted from the start of the padding.
    fn reach(extent: &Extent) -> usize {
        (extent.output - 1) * extent.stride + extent.span()
    }

    /// Returns the padding at the end that the last window needs.
    fn overhang(&self) -> Dims {
        self.each(|extent| Self::reach(extent).saturating_sub(extent.before + extent.input))
    }

    fn sliding(&self) -> Sliding {
        Sliding::new()
            .stride(self.each(|extent| extent.stride))
            .dilation(self.each(|extent| extent.dilation))
            .uneven_padding(self.each(|extent| extent.before), self.overhang())
            .groups(self.groups)
    }

    /// Returns the first `lengths` of each spatial axis.
    fn cropped(x: &Tensor, lengths: Dims) -> Result<Tensor> {
        let selectors =
            [Selector::ALL; 2].into_iter().chain(lengths.iter().map(|&len| Selector::from(..len)));
        if x.shape()[2..] == *lengths { Ok(x.clone()) } else { x.slice(&Vec::from_iter(selectors)) }
    }

    fn features(&self, images: &Tensor, weights: &Tensor) -> Result<Tensor> {
        Self::cropped(&images.conv(weights, &self.sliding())?, self.each(|extent| extent.output))
    }

    fn images(&self, features: &Tensor, weights: &Tensor) -> Result<Tensor> {
        let unused =
            self.each(|extent| (extent.before + extent.input).saturating_sub(Self::reach(extent)));
        features.conv_transpose(weights, &self.sliding().output_padding(unused))
    }

    fn weights(&self, images: &Tensor, features: &Tensor) -> Result<Tensor> {
        let op = Spatial::ConvWeights(self.each(|extent| extent.window), self.sliding().into());
        Op::Spatial(op).one("grad", [images.clone(), features.clone()])
    }
}

pub(super) fn of_conv(slide: Slide, sliding: &Sliding, step: &Backward<'_>) -> Result<Shares> {
    if step.x(0).is_empty() || step.x(1).is_empty() {
        return Ok(Vec::new());
    }
    let windows = Windows::new(slide, step.shape(0), step.shape(1), sliding)?;
    let x = windows.channels_first(step.x(0))?;
    let g = windows.channels_first(step.g())?;
    step.each(|number| match (number, slide) {
        (0, Slide::Conv) => windows.channels_back(windows.images(&g, step.x(1))?),
        (0, _) => windows.channels_back(windows.features(&g, step.x(1))?),
        (_, Slide::Conv) => windows.weights(&x, &g),
        _ => windows.weights(&g, &x),
    })
}

pub(super) fn of_conv_weights(sliding: &Sliding, step: &Backward<'_>) -> Result<Shares> {
    let mut windows = Windows::new(Slide::Conv, step.shape(0), step.g().shape(), sliding)?;
    windows
        .extents
        .iter_mut()
        .zip(&step.shape(1)[2..])
        .for_each(|(extent, &len)| extent.output = len);
    step.each(|number| match number {
        0 => windows.images(step.x(1), step.g()),
        _ => windows.features(step.x(0), step.g()),
    })
}

/// Returns a batch with an image of one channel for each plane of `x`.
fn planes(x: &Tensor) -> Result<Tensor> {
    x.reshape([&[x.shape()[0] * x.shape()[1], 1], &x.shape()[2..]].concat())
}

pub(super) fn of_avg_pool(
    window: &[usize],
    sliding: &Sliding,
    step: &Backward<'_>,
) -> Result<Shares> {
    if step.x(0).is_empty() {
        return Ok(Vec::new());
    }
    let windows = Windows::new(Slide::AvgPool, step.shape(0), window, sliding)?;
    let g = windows.channels_first(step.g())?;
    let mut counts = Tensor::scalar(1, DType::F64)?;
    for extent in &windows.extents {
        counts = counts.expand_dims(-1)?.try_mul(extent.counts()?)?;
    }
    let each = planes(&g.try_div(counts.maximum(1)?.to_dtype(g.dtype())?)?)?;
    let ones =
        Tensor::ones([&[1, 1], &windows.each(|extent| extent.window)[..]].concat(), g.dtype())?;
    let share =
        windows.images(&each, &ones)?.reshape(windows.channels_first(step.x(0))?.shape())?;
    only(windows.channels_back(share)?)
}

/// A window's gradient goes to the first of its greatest elements.
pub(super) fn of_max_pool(
    window: &[usize],
    sliding: &Sliding,
    step: &Backward<'_>,
) -> Result<Shares> {
    if step.x(0).is_empty() {
        return Ok(Vec::new());
    }
    let op = Spatial::Unpool(window.into(), sliding.clone().into());
    only(Op::Spatial(op).one("grad", [step.x(0).detach(), step.g().clone()])?)
}

/// Each term takes back the gradient of the place that it went to.
pub(super) fn of_unpool(
    window: &[usize],
    sliding: &Sliding,
    step: &Backward<'_>,
) -> Result<Shares> {
    let windows = Windows::new(Slide::MaxPool, step.shape(0), window, sliding)?;
    let op = Spatial::GreatestPlaces(window.into(), sliding.clone().into());
    let places = Op::Spatial(op).one("grad", [step.x(0).detach()])?;
    // One more place has the gradient of any window that meets only padding.
    let g = windows.channels_first(step.g())?.ravel()?.pad_with([(0, 1)], 0)?;
    Ok(vec![None, Some(g.take(places, 0)?)])
}

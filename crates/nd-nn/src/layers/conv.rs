//! Convolutions.

use nd_index::{Error, Result, Shape};
use nd_tensor::Tensor;

use super::window::{Window, window_setters};
use super::{add_bias, declare_bias, features};
use crate::{Activation, Context, Init, Layer, Parameter};

#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum ConvKind {
    Plain {
        groups: usize,
    },
    /// The filters are for each channel.
    Depthwise,
    Transposed,
}

/// A convolution in 1, 2 or 3 dimensions. Its `weight` is as [`Tensor::conv`] or [`Tensor::conv_transpose`] takes it.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("ConvolutionLayer", "Convolution1DLayer", "Convolution3D", "Conv2d"))]
#[non_exhaustive]
pub struct Conv {
    #[doc(hidden)]
    pub kind: ConvKind,
    #[doc(hidden)]
    pub filters: usize,
    #[doc(hidden)]
    pub window: Window,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub init: Init,
    #[doc(hidden)]
    pub bias: bool,
}

impl Conv {
    /// Returns one with so many output channels, and a kernel with a length for each spatial axis or one for all.
    pub fn new(filters: usize, kernel: impl Shape) -> Self {
        Self::grouped(filters, kernel, 1)
    }

    /// Returns one whose channels are divided into groups that do not meet.
    pub fn grouped(filters: usize, kernel: impl Shape, groups: usize) -> Self {
        let window = Window::new(kernel, 1);
        Self {
            kind: ConvKind::Plain { groups },
            filters,
            window,
            activation: Activation::Identity,
            init: Init::Xavier,
            bias: true,
        }
    }

    /// Returns one that gives each input channel so many filters of its own.
    #[doc(alias = "DepthwiseConvolution2D")]
    pub fn depthwise(multiplier: usize, kernel: impl Shape) -> Self {
        Self { kind: ConvKind::Depthwise, ..Self::new(multiplier, kernel) }
    }

    /// Returns one in which each element spreads over a window. It takes no mask.
    #[doc(alias = "Deconvolution2D")]
    pub fn transposed(filters: usize, kernel: impl Shape) -> Self {
        Self { kind: ConvKind::Transposed, ..Self::new(filters, kernel) }
    }

    affine_setters!();
    window_setters!();
}

impl Layer for Conv {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let channels = features(input)?;
        let kernel = self.window.lengths(input)?;
        let (filters, groups) = match self.kind {
            ConvKind::Plain { groups } => (self.filters, groups),
            ConvKind::Depthwise => (channels.saturating_mul(self.filters), channels),
            ConvKind::Transposed => (self.filters, 1),
        };
        if groups == 0 || channels % groups != 0 || filters % groups != 0 {
            return Err(Error::invalid(
                "layer",
                format_args!(
                    "{channels} channels and {filters} filters do not divide into {groups} groups"
                ),
            ));
        }
        let sides = if self.kind == ConvKind::Transposed {
            [channels, filters]
        } else {
            [filters, channels / groups]
        };
        let fan =
            |count: usize| kernel.iter().fold(count / groups, |fan, &len| fan.saturating_mul(len));
        let weight = Parameter::weight("weight", [&sides, &kernel[..]].concat(), self.init)
            .fans(fan(channels), fan(filters));
        Ok([weight].into_iter().chain(declare_bias(self.bias, filters)).collect())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        cx.need_whole(x)?;
        let weight = cx.parameter("weight")?;
        let sliding = self.window.sliding(x)?;
        let counted = cx.masked(x, 0.0)?;
        let y = match self.kind {
            ConvKind::Plain { groups } => counted.conv(weight, &sliding.groups(groups))?,
            ConvKind::Depthwise => counted.conv(weight, &sliding.groups(x.shape()[1]))?,
            ConvKind::Transposed if cx.mask_for(x)?.is_some() => {
                return Err(Error::invalid("layer", "a transposed convolution takes no mask"));
            }
            ConvKind::Transposed => x.conv_transpose(weight, &sliding)?,
        };
        self.window.pass_mask(x, cx)?;
        add_bias(self.bias, y, cx)
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }
}

/// A `depthwise` convolution with no bias, and then a `pointwise` one that mixes the channels.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "SeparableConvolution2D")]
#[non_exhaustive]
pub struct SeparableConv {
    #[doc(hidden)]
    pub filters: usize,
    #[doc(hidden)]
    pub multiplier: usize,
    #[doc(hidden)]
    pub window: Window,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub init: Init,
    #[doc(hidden)]
    pub bias: bool,
}

impl SeparableConv {
    /// Returns one with so many output channels.
    pub fn new(filters: usize, kernel: impl Shape) -> Self {
        let window = Window::new(kernel, 1);
        Self {
            filters,
            multiplier: 1,
            window,
            activation: Activation::Identity,
            init: Init::Xavier,
            bias: true,
        }
    }

    affine_setters!();
    window_setters!();
    setters! {
        /// Sets the depthwise filters for each input channel. The default is 1.
        multiplier: usize;
    }

    fn parts(&self) -> [Conv; 2] {
        let depthwise = Conv { window: self.window.clone(), ..Conv::depthwise(self.multiplier, 1) };
        [
            depthwise.bias(false).init(self.init),
            Conv::new(self.filters, 1).bias(self.bias).init(self.init),
        ]
    }
}

impl Layer for SeparableConv {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let [depthwise, pointwise] = self.parts();
        let between = [&[features(input)?.saturating_mul(self.multiplier)], &input[1..]].concat();
        let first = depthwise.parameters(input)?.into_iter().map(|each| each.within("depthwise"));
        Ok(first
            .chain(pointwise.parameters(&between)?.into_iter().map(|each| each.within("pointwise")))
            .collect())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let [depthwise, pointwise] = self.parts();
        let between = cx.within("depthwise", &depthwise, x)?;
        cx.within("pointwise", &pointwise, &between)
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }
}

//! Convolutions.

use nd_index::Result;
use nd_linalg::{Channels, Sliding};
use nd_tensor::Tensor;

use super::window::{Window, channel_axis, channels};
use super::{Attributes, Family, Kernel, along, shape_of};
use crate::graph::images::depthwise_weights;

pub(super) const OPERATIONS: Family = &[
    ("conv1d", |a| with_bias(a, 1, Convolution::plain)),
    ("conv2d", |a| with_bias(a, 2, Convolution::plain)),
    ("conv3dnew", |a| with_bias(a, 3, Convolution::plain)),
    ("deconv2d", |a| with_bias(a, 2, Convolution::transposed)),
    ("deconv3d", |a| with_bias(a, 3, Convolution::transposed)),
    ("depthwise_conv2d", |a| with_bias(a, 2, Convolution::depthwise)),
    ("sconv2d", separable),
];

/// The order of the weights' axes: `O` and `I` for the output's and the input's channels, and `K` for the window.
/// A transposed convolution has `O` and `I` the other way about.
#[derive(Clone, Copy)]
enum Format {
    Kio,
    Oik,
    Oki,
}

struct Convolution {
    window: Window,
    channels: Channels,
    format: Format,
}

impl Convolution {
    fn read(a: &mut Attributes, rank: usize) -> Result<Self> {
        Ok(Self {
            window: Window::read(a, rank)?,
            channels: channels(a)?,
            format: a.choice("weights format", &[Format::Kio, Format::Oik, Format::Oki])?,
        })
    }

    /// Returns weights in the order `OIK`, which is [`Tensor::conv`]'s.
    fn arrange(&self, weights: &Tensor) -> Result<Tensor> {
        match self.format {
            Format::Kio => weights.move_axis(-1, 0)?.move_axis(-1, 1),
            Format::Oik => Ok(weights.clone()),
            Format::Oki => weights.move_axis(-1, 1),
        }
    }

    fn sliding(&self, arranged: &Tensor) -> Result<Sliding> {
        self.window.sliding(arranged.shape().get(2..).unwrap_or_default(), self.channels)
    }

    fn plain(&self, x: &Tensor, weights: &Tensor) -> Result<Tensor> {
        let weights = self.arrange(weights)?;
        x.conv(&weights, &self.sliding(&weights)?)
    }

    fn transposed(&self, x: &Tensor, weights: &Tensor) -> Result<Tensor> {
        let weights = self.arrange(weights)?;
        x.conv_transpose(&weights, &self.sliding(&weights)?)
    }

    fn depthwise(&self, x: &Tensor, weights: &Tensor) -> Result<Tensor> {
        let weights = self.arrange(weights)?;
        let [_, groups, _, _] = shape_of(&weights)?;
        let weights = depthwise_weights(&weights)?;
        x.conv(&weights, &self.sliding(&weights)?.groups(groups))
    }

    fn add_bias(&self, y: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let Some(bias) = bias else { return Ok(y) };
        y.try_add(along(bias, &y, channel_axis(self.channels))?)
    }
}

fn with_bias(
    a: &mut Attributes,
    rank: usize,
    function: fn(&Convolution, &Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Kernel> {
    let convolution = Convolution::read(a, rank)?;
    a.one(2..=3, move |x| convolution.add_bias(function(&convolution, &x[0], &x[1])?, x.get(2)))
}

/// The pointwise weights and the bias may each be absent, and are told apart by their ranks.
fn separable(a: &mut Attributes) -> Result<Kernel> {
    let convolution = Convolution::read(a, 2)?;
    a.one(2..=4, move |x| {
        let y = convolution.depthwise(&x[0], &x[1])?;
        let Some(pointwise) = x.get(2).filter(|third| third.rank() == 4 || x.len() == 4) else {
            return convolution.add_bias(y, x.get(2));
        };
        let mixed = y.conv(
            convolution.arrange(pointwise)?,
            &Sliding::new().channels(convolution.channels),
        )?;
        convolution.add_bias(mixed, x.get(3))
    })
}

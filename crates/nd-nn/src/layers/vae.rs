//! The variational autoencoder.

use std::f64::consts::TAU;

use nd_index::{Error, Result};
use nd_tensor::{Tensor, random};

use crate::{Activation, Context, Dense, Init, Layer, Network, Parameter};

/// The distribution that a [`Vae`] gives each feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reconstruction {
    /// A normal one. The decoder gives the means, and then the logarithms of the variances.
    Gaussian,
    /// One of 0 and 1. The decoder gives the logits.
    Bernoulli,
}

/// A variational autoencoder of vectors. Its output is the mean of the code.
///
/// With [`Loss::Unsupervised`](crate::Loss::Unsupervised), one that is an output of its network learns by the
/// evidence lower bound. Otherwise only its encoder is trained.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "VariationalAutoencoder")]
#[non_exhaustive]
pub struct Vae {
    #[doc(hidden)]
    pub encoder: Vec<usize>,
    #[doc(hidden)]
    pub code: usize,
    #[doc(hidden)]
    pub decoder: Vec<usize>,
    #[doc(hidden)]
    pub reconstruction: Reconstruction,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub init: Init,
}

impl Vae {
    /// Returns one with hidden layers of these sizes before and after a code of `code` features.
    pub fn new(
        encoder: impl Into<Vec<usize>>,
        code: usize,
        decoder: impl Into<Vec<usize>>,
    ) -> Self {
        Self {
            encoder: encoder.into(),
            code,
            decoder: decoder.into(),
            reconstruction: Reconstruction::Gaussian,
            activation: Activation::Tanh,
            init: Init::Xavier,
        }
    }

    setters! {
        /// Sets the distribution of the features. The default is the normal one.
        reconstruction: Reconstruction;
        /// Sets that of the hidden layers. The default is `Tanh`.
        activation: Activation;
        /// Sets how its weights start. The default is Xavier's.
        init: Init;
    }

    /// Returns the mean of the features that the layer `name` of `network` gives for each of `codes`.
    ///
    /// # Errors
    /// Fails unless that layer is a `Vae`, and the codes are `[batch, code]`.
    #[doc(alias = "generateAtMeanGivenZ")]
    pub fn decode(network: &Network, name: &str, codes: &Tensor) -> Result<Tensor> {
        let (vae, mut cx) = network.enter::<Self>(name)?;
        let width = cx.parameter("reconstruction.bias")?.len();
        let decoded = vae.decoded(&codes.to_dtype(network.dtype())?, width, &mut cx)?;
        match vae.reconstruction {
            Reconstruction::Gaussian => decoded.slice_axis(..width / 2, 1),
            Reconstruction::Bernoulli => decoded.sigmoid(),
        }
    }

    fn hidden(&self, side: &str, sizes: &[usize]) -> Vec<(String, Dense)> {
        let layer = |(number, &units)| {
            (format!("{side}{number}"), Dense::new(units).activation(self.activation))
        };
        sizes.iter().enumerate().map(layer).collect()
    }

    fn through(&self, side: &str, sizes: &[usize], x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        self.hidden(side, sizes)
            .iter()
            .try_fold(x.clone(), |x, (name, layer)| cx.within(name, layer, &x))
    }

    fn decoded(&self, codes: &Tensor, width: usize, cx: &mut Context) -> Result<Tensor> {
        let hidden = self.through("decoder", &self.decoder, codes, cx)?;
        cx.within("reconstruction", &Dense::new(width), &hidden)
    }

    fn width(&self, features: usize) -> usize {
        if self.reconstruction == Reconstruction::Gaussian { 2 * features } else { features }
    }

    /// Returns `-ln p(x)` for each feature.
    fn surprise(&self, x: &Tensor, decoded: &Tensor) -> Result<Tensor> {
        if self.reconstruction == Reconstruction::Bernoulli {
            return decoded.softplus()?.try_sub(decoded.try_mul(x)?);
        }
        let (mean, log_variance) = decoded.split_at(x.shape()[1], 1)?;
        let squares = x.try_sub(mean)?.square()?.try_mul(log_variance.try_neg()?.exp()?)?;
        squares.try_add(log_variance)?.try_add(TAU.ln())?.try_mul(0.5)
    }
}

impl Layer for Vae {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let &[features] = input else {
            return Err(Error::rank("layer", input, "examples that are vectors"));
        };
        let encoder_inputs =
            Vec::from_iter([features].into_iter().chain(self.encoder.iter().copied()));
        let decoder_inputs =
            Vec::from_iter([self.code].into_iter().chain(self.decoder.iter().copied()));
        let head = |name: &str, units, inputs: &[usize]| {
            ((name.into(), Dense::new(units)), inputs[inputs.len() - 1])
        };
        let mut parts: Vec<((String, Dense), usize)> = Vec::from_iter(
            self.hidden("encoder", &self.encoder).into_iter().zip(encoder_inputs.clone()),
        );
        parts.extend(["mean", "log_variance"].map(|name| head(name, self.code, &encoder_inputs)));
        parts.extend(self.hidden("decoder", &self.decoder).into_iter().zip(decoder_inputs.clone()));
        parts.push(head("reconstruction", self.width(features), &decoder_inputs));
        let mut parameters = Vec::new();
        for ((name, layer), inputs) in parts {
            let is_encoder = name.starts_with("encoder") || name == "mean";
            for parameter in layer.init(self.init).parameters(&[inputs])? {
                parameters
                    .push(Parameter { is_unsupervised: !is_encoder, ..parameter.within(&name) });
            }
        }
        Ok(parameters)
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let hidden = self.through("encoder", &self.encoder, x, cx)?;
        let mean = cx.within("mean", &Dense::new(self.code), &hidden)?;
        if cx.is_unsupervised {
            let log_variance = cx.within("log_variance", &Dense::new(self.code), &hidden)?;
            let mut codes = mean.clone();
            if cx.is_training() {
                let noise = random::normal(&cx.key()?, mean.shape(), 0, 1, mean.dtype())?;
                codes = codes.try_add(log_variance.try_mul(0.5)?.exp()?.try_mul(noise)?)?;
            }
            let decoded = self.decoded(&codes, self.width(x.shape()[1]), cx)?;
            cx.add_loss(self.surprise(x, &decoded)?);
            cx.add_loss(
                log_variance
                    .exp_m1()?
                    .try_sub(log_variance)?
                    .try_add(mean.square()?)?
                    .try_mul(0.5)?,
            );
        }
        Ok(mean)
    }
}

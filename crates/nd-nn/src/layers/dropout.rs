//! Noise during training.

use nd_index::{Error, Result};
use nd_tensor::{Tensor, random, where_};

use crate::{Context, Layer};

/// During training, sets elements to 0 at random, and scales up the rest so that the mean stays.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "DropoutLayer")]
#[non_exhaustive]
pub struct Dropout {
    #[doc(hidden)]
    pub rate: f64,
    #[doc(hidden)]
    pub drops_channels: bool,
}

impl Dropout {
    /// Returns one that drops this share. DL4J's `dropOut` is the share that is kept.
    pub fn new(rate: f64) -> Self {
        Self { rate, drops_channels: false }
    }

    /// Returns one that drops a channel at all steps or pixels at once.
    #[doc(alias = "SpatialDropout")]
    pub fn spatial(rate: f64) -> Self {
        Self { rate, drops_channels: true }
    }
}

impl Layer for Dropout {
    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        if !(0.0..1.0).contains(&self.rate) {
            return Err(Error::invalid(
                "layer",
                format_args!("the rate of dropout must be from 0 to below 1, not {}", self.rate),
            ));
        }
        if !cx.is_training() {
            return Ok(x.clone());
        }
        let own =
            |(axis, &len): (usize, &usize)| if self.drops_channels && axis > 1 { 1 } else { len };
        let is_dropped = random::bernoulli(
            &cx.key()?,
            Vec::from_iter(x.shape().iter().enumerate().map(own)),
            self.rate,
        )?;
        where_(is_dropped, 0, x.try_mul((1.0 - self.rate).recip())?)
    }
}

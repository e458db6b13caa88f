//! The layers that normalise.

use nd_index::{Keep, Result};
use nd_tensor::Tensor;

use super::{ONES, ZEROS, features, per_feature};
use crate::{Activation, Context, Layer, Parameter};

fn declare_gain_and_shift(len: usize) -> Vec<Parameter> {
    vec![Parameter::gain("gain", [len], ONES), Parameter::gain("shift", [len], ZEROS)]
}

/// Returns `deviations / sqrt(variance + epsilon)`.
fn standardized(deviations: &Tensor, variance: &Tensor, epsilon: f64) -> Result<Tensor> {
    deviations.try_mul(variance.try_add(epsilon)?.rsqrt()?)
}

/// Returns `gain * x + shift`.
fn scaled(x: &Tensor, cx: &Context) -> Result<Tensor> {
    let of_features = |name| per_feature(&cx.parameter(name)?, x);
    x.try_mul(of_features("gain")?)?.try_add(of_features("shift")?)
}

/// Normalises each feature over the batch, and over its steps or pixels, and then applies a `gain` and a `shift`.
///
/// Outside training it goes by a running `mean` and `variance`. As in DL4J, that variance is the biased one.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "BatchNormalization")]
#[non_exhaustive]
pub struct BatchNorm {
    #[doc(hidden)]
    pub decay: f64,
    #[doc(hidden)]
    pub epsilon: f64,
    #[doc(hidden)]
    pub activation: Activation,
}

impl Default for BatchNorm {
    fn default() -> Self {
        Self::new()
    }
}

impl BatchNorm {
    /// Returns one with the default settings.
    pub fn new() -> Self {
        Self { decay: 0.9, epsilon: 1e-5, activation: Activation::Identity }
    }

    setters! {
        /// Sets the share of the running statistics that each step keeps. The default is 0.9.
        decay: f64;
        /// Sets what is added to the variance. The default is 1e-5.
        epsilon: f64;
        /// Sets what follows it. The default is nothing.
        activation: Activation;
    }

    /// Returns its result before the gain and the shift.
    #[doc(hidden)]
    pub fn normalized(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        // The squares of halves would overflow.
        if x.dtype().size() < 4 {
            return self.normalized(&x.to_dtype(nd_index::DType::F32)?, cx)?.to_dtype(x.dtype());
        }
        // One value has no spread, as in a last batch of one example.
        if !cx.is_training() || x.len() == x.shape()[1] {
            let running = |name| per_feature(&cx.parameter(name)?, x);
            return standardized(
                &x.try_sub(running("mean")?)?,
                &running("variance")?,
                self.epsilon,
            );
        }
        let axes = Vec::from_iter((0..x.rank()).filter(|&axis| axis != 1));
        let mean_of = |x: &Tensor| match cx.mask_for(x)? {
            Some(mask) => cx
                .masked(x, 0.0)?
                .sum_axis(&axes)?
                .try_div(mask.sum()?.maximum(1)?.to_dtype(x.dtype())?),
            None => x.mean_axis(&axes),
        };
        let mean = mean_of(x)?;
        let deviations = x.try_sub(per_feature(&mean, x)?)?;
        let variance = mean_of(&deviations.square()?)?;
        for (name, of_batch) in [("mean", &mean), ("variance", &variance)] {
            cx.update(
                name,
                &cx.parameter(name)?
                    .try_mul(self.decay)?
                    .try_add(of_batch.try_mul(1.0 - self.decay)?)?,
            )?;
        }
        standardized(&deviations, &per_feature(&variance, x)?, self.epsilon)
    }
}

impl Layer for BatchNorm {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let len = features(input)?;
        let statistics = [
            Parameter::statistic("mean", [len], ZEROS),
            Parameter::statistic("variance", [len], ONES),
        ];
        Ok(declare_gain_and_shift(len).into_iter().chain(statistics).collect())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        scaled(&self.normalized(x, cx)?, cx)
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }
}

/// Normalises the features of each example, step or pixel, and then applies a `gain` and a `shift`.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerNorm {
    epsilon: f64,
    activation: Activation,
}

impl Default for LayerNorm {
    fn default() -> Self {
        Self::new()
    }
}

impl LayerNorm {
    /// Returns one with the default settings.
    pub fn new() -> Self {
        Self { epsilon: 1e-5, activation: Activation::Identity }
    }

    setters! {
        /// Sets what is added to the variance. The default is 1e-5.
        epsilon: f64;
        /// Sets what follows it. The default is nothing.
        activation: Activation;
    }
}

impl Layer for LayerNorm {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        features(input).map(declare_gain_and_shift)
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let deviations = x.try_sub(x.mean_axis(Keep(1))?)?;
        scaled(
            &standardized(&deviations, &deviations.square()?.mean_axis(Keep(1))?, self.epsilon)?,
            cx,
        )
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }
}

/// `x / (k + alpha * sum(x^2))^beta`, with the sum over neighbouring channels. As in DL4J, `alpha` is not
/// divided by their number.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "LocalResponseNormalization")]
#[non_exhaustive]
pub struct LocalResponseNorm {
    #[doc(hidden)]
    pub size: usize,
    #[doc(hidden)]
    pub k: f64,
    #[doc(hidden)]
    pub alpha: f64,
    #[doc(hidden)]
    pub beta: f64,
}

impl LocalResponseNorm {
    /// Returns one that sums over `size / 2` channels on either side of each.
    pub fn new(size: usize) -> Self {
        Self { size, k: 2.0, alpha: 1e-4, beta: 0.75 }
    }

    setters! {
        /// Sets `k`. The default is 2.
        k: f64;
        /// Sets `alpha`. The default is 1e-4.
        alpha: f64;
        /// Sets `beta`. The default is 0.75.
        beta: f64;
    }
}

impl Layer for LocalResponseNorm {
    fn forward(&self, x: &Tensor, _: &mut Context) -> Result<Tensor> {
        let reach = (self.size / 2).min(features(&x.shape()[1..])?);
        let margins = Vec::from_iter(
            (0..x.rank()).map(|axis| if axis == 1 { (reach, reach) } else { (0, 0) }),
        );
        let sums = x.square()?.pad_with(margins, 0)?.rolling_sum(2 * reach + 1, 1)?;
        x.try_mul(sums.try_mul(self.alpha)?.try_add(self.k)?.powf(-self.beta)?)
    }
}

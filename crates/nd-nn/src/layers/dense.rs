//! The layers that treat each example, or each step, alone.

use nd_index::{Error, INFER, Result};
use nd_tensor::{Tensor, where_};

use super::{ZEROS, add_bias, declare_bias, features, per_feature, positions};
use crate::{Activation, Context, Init, Layer, Parameter};

/// `x @ weight + bias`, with a `weight` of `[inputs, units]`. It works on each step of a sequence, and flattens
/// an image or a volume.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("DenseLayer", "OutputLayer", "RnnOutputLayer", "Linear"))]
#[non_exhaustive]
pub struct Dense {
    #[doc(hidden)]
    pub units: usize,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub init: Init,
    #[doc(hidden)]
    pub bias: bool,
}

impl Dense {
    /// Returns one with so many outputs.
    pub fn new(units: usize) -> Self {
        Self { units, activation: Activation::Identity, init: Init::Xavier, bias: true }
    }

    affine_setters!();
}

impl Layer for Dense {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        let inputs = if input.len() > 2 { input.iter().product() } else { features(input)? };
        let weight = Parameter::weight("weight", [inputs, self.units], self.init);
        Ok([weight].into_iter().chain(declare_bias(self.bias, self.units)).collect())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let weight = cx.parameter("weight")?;
        let product = match *x.shape() {
            [_, _] => x.matmul(weight)?,
            [batch, features, time] => {
                let steps = x.swap_axes(1, 2)?.reshape([batch * time, features])?;
                steps.matmul(weight)?.reshape([batch, time, self.units])?.swap_axes(1, 2)?
            }
            _ => x.reshape([INFER, x.shape()[1..].iter().product()])?.matmul(weight)?,
        };
        add_bias(self.bias, product, cx)
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }
}

/// Looks up rows of a `weight` of `[count, units]`. It takes `[batch]` to `[batch, units]`, and `[batch, time]` to
/// `[batch, units, time]`. A position that is not a whole number below `count` is an error, unless it is masked.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("EmbeddingLayer", "EmbeddingSequenceLayer"))]
#[non_exhaustive]
pub struct Embedding {
    #[doc(hidden)]
    pub count: usize,
    #[doc(hidden)]
    pub units: usize,
    #[doc(hidden)]
    pub activation: Activation,
    #[doc(hidden)]
    pub init: Init,
    #[doc(hidden)]
    pub bias: bool,
}

impl Embedding {
    /// Returns one with so many rows of so many units, and no bias.
    pub fn new(count: usize, units: usize) -> Self {
        Self { count, units, activation: Activation::Identity, init: Init::Xavier, bias: false }
    }

    setters! {
        /// Sets what follows it. The default is nothing.
        activation: Activation;
        /// Sets how its weights start. The default is Xavier's.
        init: Init;
        /// Sets whether it adds a bias.
        bias: bool;
    }
}

impl Layer for Embedding {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        if input.len() > 1 {
            return Err(Error::rank("layer", input, "examples of one position, or of [time]"));
        }
        let weight = Parameter::weight("weight", [self.count, self.units], self.init);
        Ok([weight].into_iter().chain(declare_bias(self.bias, self.units)).collect())
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        let counted = cx.mask().map_or(Ok(x.clone()), |mask| where_(mask, x, 0))?;
        let rows = cx.parameter("weight")?.take(positions(&counted, self.count)?, 0)?;
        add_bias(self.bias, rows.move_axis(-1, 1)?, cx)
    }

    fn final_activation(&self) -> Activation {
        self.activation
    }

    fn takes_positions(&self) -> bool {
        true
    }
}

/// `x`, times a `slope` where it is negative. Each feature learns its own, from 0.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "PReLULayer")]
pub struct PRelu;

impl PRelu {
    /// Returns one.
    pub fn new() -> Self {
        Self
    }
}

impl Layer for PRelu {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        Ok(vec![Parameter::weight("slope", [features(input)?], ZEROS)])
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        where_(x.less(0)?, x.try_mul(per_feature(&cx.parameter("slope")?, x)?)?, x)
    }
}

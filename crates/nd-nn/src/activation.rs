//! The functions that follow a layer.

use nd_index::Result;
use nd_tensor::{Tensor, where_};

use crate::{Context, Layer};

/// Klambauer's constants, which keep the mean at 0 and the variance at 1.
const SELU_ALPHA: f64 = 1.673_263_242_354_377_3;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;

/// A function of each element, or for the softmax of each example's features. It is also a layer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `x`.
    #[default]
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `x`, kept between 0 and 6.
    Relu6,
    /// `x`, times this slope where it is negative.
    LeakyRelu(f64),
    /// `min(x, max)` from `threshold` up, and `slope * (x - threshold)` below it.
    #[doc(hidden)]
    GeneralRelu { max: f64, threshold: f64, slope: f64 },
    /// `x` where it is above this threshold, and else 0.
    ThresholdedRelu(f64),
    /// `x`, or this factor times `e^x - 1` where it is negative.
    Elu(f64),
    /// The self-normalising form of [`Elu`](Self::Elu).
    Selu,
    /// `x` times the normal distribution's function.
    Gelu,
    /// Its approximation by `tanh`.
    GeluTanh,
    /// DL4J's precise GELU, which cubes that approximation's coefficient too.
    #[doc(hidden)]
    GeluPrecise,
    /// `x * sigmoid(1.702 x)`: DL4J's default GELU.
    GeluSigmoid,
    /// `x * sigmoid(x)`.
    #[doc(alias = "silu")]
    Swish,
    /// `x * tanh(softplus(x))`.
    Mish,
    /// `1 / (1 + e^-x)`.
    Sigmoid,
    /// `0.2 x + 0.5`, kept between 0 and 1.
    HardSigmoid,
    /// The hyperbolic tangent.
    Tanh,
    /// `x`, kept between -1 and 1.
    HardTanh,
    /// `max(tanh(x), 0)`.
    RectifiedTanh,
    /// Anguita's rational approximation of `1.7159 tanh(2x / 3)`.
    RationalTanh,
    /// `ln(1 + e^x)`.
    Softplus,
    /// `x / (1 + |x|)`.
    Softsign,
    /// `x^3`.
    Cube,
    /// The softmax along axis 1.
    Softmax,
}

impl Activation {
    /// Applies it.
    ///
    /// # Errors
    /// Fails where the tensor's methods do.
    pub fn apply(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Identity => Ok(x.clone()),
            Self::Relu => x.relu(),
            Self::Relu6 => x.relu()?.minimum(6),
            Self::LeakyRelu(slope) => x.leaky_relu(slope),
            Self::GeneralRelu { max, threshold, slope } => {
                where_(x.less(threshold)?, x.try_sub(threshold)?.try_mul(slope)?, x)?.minimum(max)
            }
            Self::ThresholdedRelu(threshold) => where_(x.less_equal(threshold)?, 0, x),
            Self::Elu(alpha) => x.elu(alpha),
            Self::Selu => x.elu(SELU_ALPHA)?.try_mul(SELU_SCALE),
            Self::Gelu => x.gelu(),
            Self::GeluTanh => x.gelu_tanh(),
            Self::GeluPrecise => {
                let inner = x
                    .try_mul(0.044_715)?
                    .pow(3)?
                    .try_add(x)?
                    .try_mul(std::f64::consts::FRAC_2_PI.sqrt())?;
                inner.tanh()?.try_add(1)?.try_mul(x)?.try_mul(0.5)
            }
            Self::GeluSigmoid => x.try_mul(x.try_mul(1.702)?.sigmoid()?),
            Self::Swish => x.swish(),
            Self::Mish => x.try_mul(x.softplus()?.tanh()?),
            Self::Sigmoid => x.sigmoid(),
            Self::HardSigmoid => x.try_mul(0.2)?.try_add(0.5)?.clamp(0, 1),
            Self::Tanh => x.tanh(),
            Self::HardTanh => x.clamp(-1, 1),
            Self::RectifiedTanh => x.tanh()?.relu(),
            Self::RationalTanh => {
                // It is `1 - 1 / (1 + |y| + y^2 + c y^4)` with the sign of `y`, which is smooth at 0.
                let y = x.try_mul(2.0 / 3.0)?;
                let size = y.abs()?;
                let rest = size.pow(3)?.try_mul(1.41645)?.try_add(&size)?.try_add(1)?;
                y.try_mul(1.7159)?.try_div(rest.recip()?.try_add(size)?)
            }
            Self::Softplus => x.softplus(),
            Self::Softsign => x.softsign(),
            Self::Cube => x.pow(3),
            Self::Softmax => x.softmax(1),
        }
    }
}

impl Layer for Activation {
    fn forward(&self, x: &Tensor, _: &mut Context) -> Result<Tensor> {
        Ok(x.clone())
    }

    fn final_activation(&self) -> Activation {
        *self
    }
}

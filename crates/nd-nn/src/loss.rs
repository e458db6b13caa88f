//! How far outputs are from their labels.

use nd_index::{DType, Error, Keep, Result};
use nd_tensor::{Tensor, where_};

use crate::Activation;
use crate::layers::{per_feature, positions};

/// The least probability that a logarithm is taken of, and the least length that is divided by.
const TINY: f64 = 1e-5;
/// The same, for the probability of a class among several.
const LEAST_SHARE: f64 = 1e-10;

/// A loss, as DL4J defines it. `y` is a label and `p` an output.
///
/// It is summed over the steps or pixels of each example, and averaged over the batch. None has a factor of a half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// `-sum(y ln p)` of a softmax, worked out from what goes into it. An output layer that has no activation
    /// gets the softmax.
    #[doc(alias("MCXENT", "NEGATIVELOGLIKELIHOOD", "SPARSE_MCXENT"))]
    SoftmaxCrossEntropy,
    /// `-sum(y ln p + (1 - y) ln(1 - p))` of sigmoids, in the same way.
    #[doc(alias = "XENT")]
    SigmoidCrossEntropy,
    /// `-sum(y ln p)`, for outputs that are already probabilities.
    CrossEntropy,
    /// `sum(y ln(y / p))`.
    #[doc(alias = "KL_DIVERGENCE")]
    KlDivergence,
    /// `mean((y - p)^2)`.
    #[doc(alias = "MSE")]
    MeanSquaredError,
    /// `mean(|y - p|)`.
    #[doc(alias = "MAE")]
    MeanAbsoluteError,
    /// `mean(ln((1 + p) / (1 + y))^2)`.
    #[doc(alias = "MSLE")]
    MeanSquaredLogError,
    /// `100 mean(|(y - p) / y|)`.
    #[doc(alias = "MAPE")]
    MeanAbsolutePercentageError,
    /// `sum((y - p)^2)`.
    L2,
    /// `sum(|y - p|)`.
    L1,
    /// `sum(max(0, 1 - y p))`, for labels of 1 and -1.
    Hinge,
    /// `sum(max(0, 1 - y p)^2)`.
    SquaredHinge,
    /// `sum(p - y ln p)`.
    Poisson,
    /// The negated cosine of the angle between `y` and `p`.
    CosineProximity,
    /// `mean(y p)`.
    Wasserstein,
    /// Only what the layers add themselves, as a [`Vae`](crate::Vae) does. It takes no labels.
    Unsupervised,
}

impl Loss {
    /// Returns the loss of a batch, with the features on axis 1. The first two take logits, and the others outputs.
    ///
    /// # Errors
    /// Fails when the labels or the mask do not fit, as [`Dataset`](crate::Dataset) says they must.
    pub fn of(self, outputs: &Tensor, labels: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
        self.weighted(outputs, labels, mask, None, 0.0)
    }

    /// Like [`of`](Self::of), with each feature's terms times its weight, and a floor for probabilities.
    pub(crate) fn weighted(
        self,
        outputs: &Tensor,
        labels: &Tensor,
        mask: Option<&Tensor>,
        weights: Option<&Tensor>,
        least_share: f64,
    ) -> Result<Tensor> {
        if outputs.rank() < 2 {
            return Err(Error::rank(
                "loss",
                outputs.shape(),
                "outputs with a batch axis and an axis of features",
            ));
        }
        if self == Self::SoftmaxCrossEntropy && outputs.shape()[1] == 1 {
            return Err(Error::invalid(
                "loss",
                "the softmax of one output is always 1; use `SigmoidCrossEntropy`, or two outputs",
            ));
        }
        let shares = mask.map(|mask| fitted_mask(mask, outputs)).transpose()?;
        let mask = shares.as_ref().map(|shares| shares.to_dtype(DType::Bool)).transpose()?;
        let labels = self.fitted_labels(labels, outputs, mask.as_ref())?;
        // What is masked may be anything, and must reach neither the loss nor its gradient.
        let kept = |x: &Tensor, fill: f64| {
            mask.as_ref().map_or(Ok(x.clone()), |mask| where_(mask, x, fill))
        };
        let outputs = if self == Self::SoftmaxCrossEntropy {
            outputs.clone()
        } else {
            kept(outputs, self.neutral())?
        };
        let mut terms = self.terms(&outputs, &kept(&labels, self.neutral())?, least_share)?;
        if let Some(weights) = weights {
            if weights.len() != outputs.shape()[1] {
                return Err(misfit("weights", weights, &outputs));
            }
            terms = terms.try_mul(per_feature(&weights.to_dtype(terms.dtype())?, &outputs)?)?;
        }
        if let Some(shares) = shares.as_ref().filter(|shares| shares.dtype() != DType::Bool) {
            terms = kept(&terms, 0.0)?.try_mul(shares.to_dtype(terms.dtype())?)?;
        }
        kept(&terms, 0.0)?.sum()?.try_div(outputs.shape()[0])
    }

    /// Returns the activation that it includes.
    #[doc(hidden)]
    pub fn activation(self) -> Option<Activation> {
        match self {
            Self::SoftmaxCrossEntropy => Some(Activation::Softmax),
            Self::SigmoidCrossEntropy => Some(Activation::Sigmoid),
            _ => None,
        }
    }

    /// Returns an output and a label whose term is finite, and changes no other.
    fn neutral(self) -> f64 {
        if self == Self::CosineProximity { 0.0 } else { 1.0 }
    }

    fn fitted_labels(
        self,
        labels: &Tensor,
        outputs: &Tensor,
        mask: Option<&Tensor>,
    ) -> Result<Tensor> {
        let width = outputs.shape()[1];
        let takes_classes = matches!(self, Self::SoftmaxCrossEntropy | Self::CrossEntropy);
        match labels.shape() {
            shape if shape == outputs.shape() => labels.to_dtype(outputs.dtype()),
            shape if shape == without_features(outputs) && takes_classes => {
                let counted =
                    mask.map_or(Ok(labels.clone()), |mask| where_(mask.any_axis(1)?, labels, 0))?;
                Tensor::one_hot(positions(&counted, width)?, width, 1, outputs.dtype())
            }
            shape if shape == without_features(outputs) && width == 1 => {
                labels.expand_dims(1)?.to_dtype(outputs.dtype())
            }
            // DL4J keeps an axis of length 1 for the number of a class.
            [_, 1, ..] if takes_classes && labels.rank() == outputs.rank() => {
                self.fitted_labels(&labels.squeeze_axis(1)?, outputs, mask)
            }
            _ => Err(misfit("labels", labels, outputs)),
        }
    }

    fn terms(self, p: &Tensor, y: &Tensor, least_share: f64) -> Result<Tensor> {
        let width = p.shape()[1];
        let shortfall = || p.try_mul(y)?.rsub(1)?.relu();
        // DL4J's gradient passes through its limits.
        let limited =
            |x: Tensor, low: f64, high: f64| x.clamp(low, high)?.try_sub(&x)?.detach().try_add(x);
        match self {
            Self::SoftmaxCrossEntropy if least_share > 0.0 => {
                limited(where_(y.equal(0)?, 0, p.log_softmax(1)?)?, least_share.ln(), 0.0)?
                    .try_mul(y.try_neg()?)
            }
            Self::SigmoidCrossEntropy if least_share > 0.0 => {
                let ln_share = |logits: &Tensor| {
                    limited(logits.sigmoid()?, least_share, 1.0 - least_share)?.ln()
                };
                ln_share(&p.try_neg()?)?.try_mul(y.try_sub(1)?)?.try_sub(ln_share(p)?.try_mul(y)?)
            }
            // A class that is ruled out has a logit of minus infinity.
            Self::SoftmaxCrossEntropy => {
                where_(y.equal(0)?, 0, p.log_softmax(1)?)?.try_mul(y.try_neg()?)
            }
            Self::SigmoidCrossEntropy => {
                p.softplus()?.try_mul(y.rsub(1)?)?.try_sub(p.log_sigmoid()?.try_mul(y)?)
            }
            Self::CrossEntropy => p.maximum(LEAST_SHARE)?.ln()?.try_mul(y.try_neg()?),
            Self::KlDivergence => {
                let y = y.clamp(TINY, 1)?;
                y.try_div(p.maximum(TINY)?)?.ln()?.try_mul(y)
            }
            Self::MeanSquaredError => p.try_sub(y)?.square()?.try_div(width),
            Self::MeanAbsoluteError => p.try_sub(y)?.abs()?.try_div(width),
            Self::MeanSquaredLogError => p.ln_1p()?.try_sub(y.ln_1p()?)?.square()?.try_div(width),
            Self::MeanAbsolutePercentageError => {
                p.try_sub(y)?.try_div(y)?.abs()?.try_mul(100.0 / width as f64)
            }
            Self::L2 => p.try_sub(y)?.square(),
            Self::L1 => p.try_sub(y)?.abs(),
            Self::Hinge => shortfall(),
            Self::SquaredHinge => shortfall()?.square(),
            Self::Poisson => p.try_sub(where_(y.equal(0)?, 1, p)?.ln()?.try_mul(y)?),
            Self::CosineProximity => {
                let unit = |x: &Tensor| x.try_div(x.norm_l2_axis(Keep(1))?.maximum(TINY)?);
                unit(p)?.try_mul(unit(y)?)?.try_neg()
            }
            Self::Wasserstein => p.try_mul(y)?.try_div(width),
            Self::Unsupervised => Err(Error::invalid("loss", "`Unsupervised` takes no labels")),
        }
    }
}

fn without_features(outputs: &Tensor) -> Vec<usize> {
    [&outputs.shape()[..1], &outputs.shape()[2..]].concat()
}

pub(crate) fn fitted_mask(mask: &Tensor, outputs: &Tensor) -> Result<Tensor> {
    let spreads = |(&len, &wanted): (&usize, &usize)| len == wanted || len == 1;
    match mask.shape() {
        shape
            if shape.len() == outputs.rank() && shape.iter().zip(outputs.shape()).all(spreads) =>
        {
            Ok(mask.clone())
        }
        shape if shape == without_features(outputs) => mask.expand_dims(1),
        _ => Err(misfit("a mask", mask, outputs)),
    }
}

fn misfit(role: &str, given: &Tensor, outputs: &Tensor) -> Error {
    let message = format_args!(
        "{role} of shape {:?} cannot go with outputs of {:?}",
        given.shape(),
        outputs.shape()
    );
    Error::shapes("loss", given.shape(), outputs.shape(), message)
}

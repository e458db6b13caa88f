//! How far outputs are from their labels.

mod joint;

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
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// `-sum(y ln p)` of a softmax, worked out from what goes into it. An output layer that has no activation
    /// gets the softmax.
    #[doc(alias("MCXENT", "NEGATIVELOGLIKELIHOOD", "SPARSE_MCXENT"))]
    SoftmaxCrossEntropy,
    /// `-sum(y ln p + (1 - y) ln(1 - p))` of sigmoids, in the same way.
    #[doc(alias = "XENT")]
    SigmoidCrossEntropy,
    /// `-sum(y ln p)`, for outputs that are already probabilities. One below 1e-10 counts as that, and has no gradient.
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
    /// `1 - F`, where the F-measure counts each probability as that part of a prediction. It takes the probability
    /// of the positive class, or those of the negative and the positive.
    ///
    /// `F` is that of the whole batch, with all its steps or pixels. The loss is still divided by the size of the
    /// batch, as in DL4J, so only batches of one size compare.
    FMeasure {
        /// How many times as much recall matters as precision. It is 1 for the F1 score.
        beta: f64,
    },
    /// The mean of `exp(p[j] - p[i])` over the pairs of a label `i` that is 1 and a label `j` that is 0, or 0 if
    /// there are none. An output that is masked is in no pair.
    #[doc(alias = "BP-MLL")]
    MultiLabel,
    /// `-ln` of the density at `y` of a mixture of Gaussians, each with one deviation for all directions.
    ///
    /// It takes `mixtures * (label_width + 2)` outputs: the logits of the Gaussians' weights, the logarithms of
    /// their deviations, and then the mean of each in turn.
    MixtureDensity {
        /// The number of Gaussians.
        mixtures: usize,
        /// The number of features in a label.
        label_width: usize,
    },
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
        self.check_settings()?;
        self.check_width(outputs.shape()[1])?;
        let shares = mask.map(|mask| fitted_mask(mask, outputs)).transpose()?;
        let masks_features = !matches!(self, Self::FMeasure { .. } | Self::MixtureDensity { .. });
        if let Some(mask) = shares.as_ref().filter(|mask| mask.shape()[1] != 1 && !masks_features) {
            let error = misfit("a mask", mask, outputs);
            return Err(error.context(format_args!("{self:?} cannot mask single features")));
        }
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
        let labels = kept(&labels, self.neutral())?;
        let mut terms = match self {
            Self::FMeasure { beta } => {
                return joint::f_measure(&outputs, &labels, shares.as_ref(), beta)?
                    .try_div(outputs.shape()[0]);
            }
            Self::MultiLabel => joint::multi_label(&outputs, &labels, mask.as_ref())?,
            Self::MixtureDensity { mixtures, .. } => {
                joint::mixture_density(&outputs, &labels, mixtures)?
            }
            _ => self.terms(&outputs, &labels, least_share)?,
        };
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

    pub(crate) fn check_settings(self) -> Result<()> {
        let rule = match self {
            Self::FMeasure { beta } if beta <= 0.0 || !beta.is_finite() => {
                "beta must be positive and finite"
            }
            Self::MixtureDensity { mixtures, label_width } if mixtures == 0 || label_width == 0 => {
                "both sizes must be at least 1"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid("loss", format_args!("in {self:?}, {rule}")))
    }

    fn check_width(self, width: usize) -> Result<()> {
        let wanted = match self {
            Self::SoftmaxCrossEntropy if width == 1 => {
                return Err(Error::invalid(
                    "loss",
                    "the softmax of one output is always 1; use `SigmoidCrossEntropy`, or two outputs",
                ));
            }
            Self::FMeasure { .. } if !matches!(width, 1 | 2) => "one output or two",
            Self::MixtureDensity { mixtures, label_width }
                if mixtures.saturating_mul(label_width.saturating_add(2)) != width =>
            {
                "`mixtures * (label_width + 2)` outputs"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid("loss", format_args!("{self:?} takes {wanted}, not {width}")))
    }

    /// Returns an output and a label whose term is finite, and changes no other.
    fn neutral(self) -> f64 {
        match self {
            Self::CosineProximity
            | Self::FMeasure { .. }
            | Self::MultiLabel
            | Self::MixtureDensity { .. } => 0.0,
            _ => 1.0,
        }
    }

    fn fitted_labels(
        self,
        labels: &Tensor,
        outputs: &Tensor,
        mask: Option<&Tensor>,
    ) -> Result<Tensor> {
        let width = match self {
            Self::MixtureDensity { label_width, .. } => label_width,
            _ => outputs.shape()[1],
        };
        let full = [&[outputs.shape()[0], width], &outputs.shape()[2..]].concat();
        let takes_classes = match self {
            Self::FMeasure { .. } => width == 2,
            _ => matches!(self, Self::SoftmaxCrossEntropy | Self::CrossEntropy),
        };
        match labels.shape() {
            shape if shape == full => labels.to_dtype(outputs.dtype()),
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
            Self::FMeasure { .. } | Self::MultiLabel | Self::MixtureDensity { .. } => {
                unreachable!("`weighted` takes these to `joint`")
            }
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

//! How each layer is trained.

use nd_index::{DType, Error, Result};
use nd_tensor::{Tensor, stack, where_};

use super::Updater;
use super::step::Order;
use crate::layer::{Parameters, Role};

/// How one layer is trained. A [`Trainer`](super::Trainer) sets the same for all, and
/// [`Network::learning_mut`](crate::Network::learning_mut) for one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Learning {
    /// What moves its parameters.
    pub updater: Option<Updater>,
    /// What moves its biases, if that is another.
    pub bias_updater: Option<Updater>,
    /// That of its weights.
    pub penalty: Penalty,
    /// That of its biases.
    pub bias_penalty: Penalty,
    /// What is done to its gradients first.
    pub clipping: Option<Clipping>,
    /// Whether it stays as it is, and works as it does outside training.
    pub is_frozen: bool,
}

impl Learning {
    #[doc(hidden)]
    pub fn updater_of(&self, role: Role) -> Result<&Updater> {
        let updater =
            self.bias_updater.as_ref().filter(|_| role == Role::Bias).or(self.updater.as_ref());
        updater.ok_or_else(|| {
            Error::invalid(
                "fit",
                "it has no updater; give it one by `Trainer::new` or `learning_mut`",
            )
        })
    }

    pub(super) fn penalty_of(&self, role: Role) -> Result<Penalty> {
        let penalty = match role {
            Role::Weight => self.penalty,
            Role::Bias => self.bias_penalty,
            Role::Gain | Role::Statistic => Penalty::default(),
        };
        if [penalty.l1, penalty.l2, penalty.weight_decay, penalty.fixed_decay]
            .iter()
            .all(|&weight| weight >= 0.0)
        {
            return Ok(penalty);
        }
        Err(Error::invalid("fit", format_args!("each part of {penalty:?} must be 0 or more")))
    }
}

/// What keeps parameters small. The score gains `l1 * sum(|w|) + (l2 + weight_decay + fixed_decay) * sum(w^2) / 2`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Penalty {
    /// The gradient gains this times `sign(w)`.
    pub l1: f64,
    /// The gradient gains this times `w`.
    pub l2: f64,
    /// After the updater, a step takes off this times the rate times `w`, as AdamW does.
    pub weight_decay: f64,
    /// It also takes off this times `w`, whatever the rate. The `l2` of DL4J before 1.0.0-beta4 did so.
    pub fixed_decay: f64,
}

impl Penalty {
    /// Lists its terms in the score.
    pub(super) fn terms(self, w: &Tensor) -> Result<Vec<Tensor>> {
        let squares = (self.l2 + self.weight_decay + self.fixed_decay) / 2.0;
        let of_sizes = (self.l1 > 0.0).then(|| w.norm_l1()?.to_dtype(DType::F64)?.try_mul(self.l1));
        let of_squares =
            (squares > 0.0).then(|| w.norm_l2()?.to_dtype(DType::F64)?.square()?.try_mul(squares));
        of_sizes.into_iter().chain(of_squares).collect()
    }

    /// Returns the parts that meet the gradient, and those that meet the updater's result.
    pub(super) fn split(self, order: Order) -> [Self; 2] {
        let late_l1 = if order == Order::Current { 0.0 } else { self.l1 };
        let early = Self { l1: self.l1 - late_l1, l2: self.l2, ..Self::default() };
        [early, Self { l1: late_l1, l2: self.fixed_decay, ..Self::default() }]
    }

    pub(super) fn add_gradient(self, mut gradient: Tensor, w: &Tensor) -> Result<Tensor> {
        if self.l1 > 0.0 {
            gradient = gradient.try_add(w.sign()?.try_mul(self.l1)?)?;
        }
        if self.l2 > 0.0 { gradient.try_add(w.try_mul(self.l2)?) } else { Ok(gradient) }
    }
}

/// What is done to a layer's gradients, before penalties and the updater.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "GradientNormalization")]
pub enum Clipping {
    /// Each element is kept within this of 0.
    Elements(f64),
    /// All of them together are scaled down to at most this length.
    NormPerLayer(f64),
    /// Each parameter's is.
    NormPerParameter(f64),
    /// All of them together are scaled to length 1.
    UnitNormPerLayer,
    /// Each parameter's is.
    UnitNormPerParameter,
}

impl Clipping {
    /// Gradients that have the same name in `wholes` count as one parameter's.
    pub(super) fn apply(self, gradients: &[Tensor], wholes: &[&str]) -> Result<Vec<Tensor>> {
        if let Self::Elements(most) | Self::NormPerLayer(most) | Self::NormPerParameter(most) = self
            && (most.is_nan() || most <= 0.0)
        {
            return Err(Error::invalid(
                "fit",
                format_args!("the limit of {self:?} must be above 0"),
            ));
        }
        let norms = gradients.iter().map(Tensor::norm_l2).collect::<Result<Vec<_>>>()?;
        let is_of_layer = matches!(self, Self::NormPerLayer(_) | Self::UnitNormPerLayer);
        let clip = |(gradient, own): (&Tensor, &&str)| {
            let parts = norms.iter().zip(wholes).filter(|(_, whole)| is_of_layer || *whole == own);
            let norm = &stack(Vec::from_iter(parts.map(|(norm, _)| norm)), 0)?.norm_l2()?;
            match self {
                Self::Elements(most) => gradient.clamp(-most, most),
                Self::NormPerLayer(most) | Self::NormPerParameter(most) => {
                    gradient.try_div(norm.try_div(most)?.maximum(1)?)
                }
                Self::UnitNormPerLayer | Self::UnitNormPerParameter => {
                    gradient.try_div(where_(norm.equal(0)?, 1, norm)?)
                }
            }
        };
        gradients.iter().zip(wholes).map(clip).collect()
    }
}

/// Scales `gradients` down so that all of them together have at most the length `most`.
///
/// ```
/// use nd_index::array;
/// use nd_nn::{Parameters, clip_norm};
///
/// let gradients = Parameters::from([("a".into(), array![6.0].into()), ("b".into(), array![8.0].into())]);
/// assert_eq!(clip_norm(&gradients, 5.0)?["b"].item::<f64>()?, 4.0);
/// assert_eq!(clip_norm(&gradients, 20.0)?, gradients);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// Fails unless `most` is above 0.
#[doc(alias("clip_grad_norm_", "clip_by_global_norm"))]
pub fn clip_norm(gradients: &Parameters, most: f64) -> Result<Parameters> {
    if most.is_nan() || most <= 0.0 {
        return Err(Error::invalid("clip_norm", format_args!("the limit {most} must be above 0")));
    }
    if gradients.is_empty() {
        return Ok(Parameters::new());
    }
    let norms = gradients.values().map(|gradient| gradient.norm_l2()?.to_dtype(DType::F64));
    let excess =
        stack(norms.collect::<Result<Vec<_>>>()?, 0)?.norm_l2()?.try_div(most)?.maximum(1)?;
    let factor = excess.recip()?;
    let clip = |(name, gradient): (&String, &Tensor)| {
        Ok((name.clone(), gradient.try_mul(factor.to_dtype(gradient.dtype())?)?))
    };
    gradients.iter().map(clip).collect()
}

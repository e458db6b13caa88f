//! Losses.

use std::f64::consts::TAU;

use nd_index::{Keep, Result};
use nd_tensor::{Tensor, where_};

use super::{Attributes, Family, Kernel, misfit, resolve_axis};

pub(super) const OPERATIONS: Family = &[
    ("mean_sqerr_loss", |a| plain(a, |x, labels| x.try_sub(labels)?.square())),
    ("absolute_difference_loss", |a| plain(a, |x, labels| x.try_sub(labels)?.abs())),
    ("hinge_loss", |a| {
        plain(a, |x, labels| labels.try_mul(2)?.try_sub(1)?.try_mul(x)?.rsub(1)?.relu())
    }),
    ("mean_pairwssqerr_loss", |a| plain(a, pairwise)),
    ("huber_loss", |a| with_setting(a, huber)),
    ("log_loss", |a| with_setting(a, log)),
    ("sigm_cross_entropy_loss", |a| with_setting(a, sigmoid_cross_entropy)),
    ("softmax_cross_entropy_loss", softmax_cross_entropy),
    ("log_poisson_loss", poisson),
    ("cosine_distance_loss", cosine),
    ("sparse_softmax_cross_entropy_loss_with_logits", |a| a.binary(sparse_cross_entropy)),
    ("l2_loss", |a| a.unary(|x| x.square()?.sum()?.try_mul(0.5))),
];

#[derive(Clone, Copy)]
enum Reduction {
    None,
    Sum,
    MeanByWeight,
    MeanByCount,
}

impl Reduction {
    fn read(a: &mut Attributes) -> Result<Self> {
        a.choice("reduction", &[Self::None, Self::Sum, Self::MeanByWeight, Self::MeanByCount])
    }

    /// A mean of nothing is zero.
    fn apply(self, losses: &Tensor, weights: &Tensor) -> Result<Tensor> {
        let weights = weights.to_dtype(losses.dtype())?.broadcast_to(losses.shape())?;
        let weighted = losses.try_mul(&weights)?;
        let divisor = match self {
            Self::None => return Ok(weighted),
            Self::Sum => return weighted.sum(),
            Self::MeanByWeight => weights.sum()?,
            Self::MeanByCount => weights.count_nonzero()?.to_dtype(losses.dtype())?,
        };
        let is_nothing = divisor.equal(0)?;
        where_(&is_nothing, 0, weighted.sum()?.try_div(where_(&is_nothing, 1, divisor)?)?)
    }

    /// Makes a kernel of predictions, weights and labels.
    fn of(
        self,
        a: &Attributes,
        losses: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        a.ternary(move |x, weights, labels| {
            self.apply(&losses(x, &labels_for(x, labels)?)?, weights)
        })
    }
}

fn labels_for(x: &Tensor, labels: &Tensor) -> Result<Tensor> {
    if x.shape() != labels.shape() {
        return Err(misfit(format_args!(
            "predictions {:?} and labels {:?} differ in shape",
            x.shape(),
            labels.shape()
        )));
    }
    labels.to_dtype(x.dtype())
}

fn plain(a: &mut Attributes, losses: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Kernel> {
    Reduction::read(a)?.of(a, losses)
}

fn with_setting(
    a: &mut Attributes,
    losses: fn(&Tensor, &Tensor, f64) -> Result<Tensor>,
) -> Result<Kernel> {
    let setting = a.float()?;
    Reduction::read(a)?.of(a, move |x, labels| losses(x, labels, setting))
}

fn huber(x: &Tensor, labels: &Tensor, delta: f64) -> Result<Tensor> {
    let error = x.try_sub(labels)?.abs()?;
    let near = error.minimum(delta)?;
    error.try_sub(near.try_mul(0.5)?)?.try_mul(near)
}

fn log(x: &Tensor, labels: &Tensor, epsilon: f64) -> Result<Tensor> {
    let present = x.try_add(epsilon)?.ln()?.try_mul(labels)?;
    let absent = x.rsub(1.0 + epsilon)?.ln()?.try_mul(labels.rsub(1)?)?;
    present.try_add(absent)?.try_neg()
}

/// Moves a share of the labels' weight to all `classes` alike.
fn smooth(labels: &Tensor, share: f64, classes: usize) -> Result<Tensor> {
    labels.try_mul(1.0 - share)?.try_add(share / classes as f64)
}

fn sigmoid_cross_entropy(logits: &Tensor, labels: &Tensor, smoothing: f64) -> Result<Tensor> {
    logits.softplus()?.try_sub(smooth(labels, smoothing, 2)?.try_mul(logits)?)
}

/// The classes are last, and the weights have no axis for them.
fn softmax_cross_entropy(a: &mut Attributes) -> Result<Kernel> {
    let reduction = Reduction::read(a)?;
    let smoothing = a.float()?;
    a.ternary(move |logits, weights, labels| {
        // SameDiff smooths by the length of axis 1, even where the classes are elsewhere.
        let classes = labels.shape().get(1).copied().unwrap_or(labels.len());
        let labels = smooth(&labels_for(logits, labels)?, smoothing, classes)?;
        let losses = logits.log_softmax(-1)?.try_mul(labels)?.sum_axis(-1)?.try_neg()?;
        let loss = reduction.apply(&losses, weights)?;
        // SameDiff makes a column of a vector of unreduced losses.
        if loss.rank() == 1 { loss.expand_dims(1) } else { Ok(loss) }
    })
}

fn sparse_cross_entropy(classes: &Tensor, logits: &Tensor) -> Result<Tensor> {
    logits
        .log_softmax(-1)?
        .take_along_axis(classes.expand_dims(-1)?, -1)?
        .squeeze_axis(-1)?
        .try_neg()
}

/// Twice the mean squared difference between two of an example's errors. SameDiff sums over all of its axes, but
/// counts only the first.
fn pairwise(x: &Tensor, labels: &Tensor) -> Result<Tensor> {
    let axes = Vec::from_iter(1..x.rank());
    let count = x.shape()[resolve_axis(1, x)?] as f64;
    let errors = x.try_sub(labels)?;
    let squares = errors.square()?.sum_axis(Keep(&axes))?.try_mul(count)?;
    let spread = squares.try_sub(errors.sum_axis(Keep(&axes))?.square()?)?;
    spread.try_mul(4.0 / (count * (count - 1.0)))
}

/// The full loss adds Stirling's approximation of the labels' log factorial.
fn poisson(a: &mut Attributes) -> Result<Kernel> {
    let reduction = Reduction::read(a)?;
    let is_full = a.switch()?;
    reduction.of(a, move |logs, labels| {
        let losses = logs.exp()?.try_sub(labels.try_mul(logs)?)?;
        if !is_full {
            return Ok(losses);
        }
        let leading = labels.ln()?.try_sub(1)?.try_mul(labels)?;
        losses.try_add(leading)?.try_add(labels.try_mul(TAU)?.ln()?.try_mul(0.5)?)
    })
}

/// Both sides are taken to have unit length.
fn cosine(a: &mut Attributes) -> Result<Kernel> {
    let reduction = Reduction::read(a)?;
    let axis = a.integer()?;
    reduction.of(a, move |x, labels| x.try_mul(labels)?.sum_axis(Keep(axis))?.rsub(1))
}

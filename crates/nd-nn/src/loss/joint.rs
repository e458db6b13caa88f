//! The losses that take outputs together, where the others compare each with a label of its own.
//!
//! `p` has the outputs and `y` the labels, with the features on axis 1. Both are 0 where they are masked.

use std::f64::consts::TAU;

use nd_index::{Keep, Result};
use nd_tensor::{Tensor, where_};

/// Returns `1 - F` of the whole batch, in which each example counts by its share.
pub(super) fn f_measure(
    p: &Tensor,
    y: &Tensor,
    shares: Option<&Tensor>,
    beta: f64,
) -> Result<Tensor> {
    let classes = |x: &Tensor| match x.shape()[1] {
        1 => x.rsub(1).map(|negative| (negative, x.clone())),
        _ => x.split_at(1, 1),
    };
    let (says_no, says_yes) = classes(p)?;
    let (is_no, is_yes) = classes(y)?;
    let count = |truth: &Tensor, said: &Tensor| {
        let both = truth.try_mul(said)?;
        match shares {
            Some(shares) => both.try_mul(shares.to_dtype(p.dtype())?)?.sum(),
            None => both.sum(),
        }
    };
    let hits = count(&is_yes, &says_yes)?.try_mul(1.0 + beta * beta)?;
    let misses = count(&is_yes, &says_no)?.try_mul(beta * beta)?;
    let errors = misses.try_add(count(&is_no, &says_yes)?)?;
    ratio_or_zero(&errors, &hits.try_add(&errors)?)
}

/// Returns, for each output whose label is 0, its part of the mean over the pairs.
///
/// `exp(a - b)` is a product, so the pairs are never formed.
pub(super) fn multi_label(p: &Tensor, y: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
    let is_present = y.not_equal(0)?;
    let mut is_absent = y.equal(0)?.try_bitand(is_present.any_axis(Keep(1))?)?;
    if let Some(mask) = mask {
        is_absent = is_absent.try_bitand(mask)?;
    }
    // Measured from here, neither factor overflows unless a pair does.
    let lowest = where_(&is_present, p.detach(), f64::INFINITY)?.min_axis(Keep(1))?;
    let above = p.try_sub(lowest)?;
    let absent = where_(&is_absent, &above, f64::NEG_INFINITY)?.exp()?;
    let present = where_(&is_present, above.try_neg()?, f64::NEG_INFINITY)?.exp()?.try_mul(y)?;
    let absences = is_absent.to_dtype(p.dtype())?.sum_axis(Keep(1))?;
    let pairs = absences.try_mul(y.sum_axis(Keep(1))?)?;
    absent.try_mul(ratio_or_zero(&present.sum_axis(Keep(1))?, &pairs)?)
}

/// Returns the negated logarithm of the density at each label, with one feature.
pub(super) fn mixture_density(p: &Tensor, y: &Tensor, mixtures: usize) -> Result<Tensor> {
    let (logits, rest) = p.split_at(mixtures, 1)?;
    let (ln_deviations, means) = rest.split_at(mixtures, 1)?;
    let label_width = y.shape()[1];
    let means = means.reshape([&[p.shape()[0], mixtures], &y.shape()[1..]].concat())?;
    let precisions = ln_deviations.try_neg()?.exp()?.expand_dims(2)?;
    let standardized = y.expand_dims(1)?.try_sub(means)?.try_mul(precisions)?;
    let exponents = standardized.square()?.sum_axis(2)?.try_mul(-0.5)?;
    let ln_volumes = ln_deviations.try_add(TAU.ln() / 2.0)?.try_mul(label_width as f64)?;
    let ln_densities = exponents.try_sub(ln_volumes)?;
    logits.log_softmax(1)?.try_add(ln_densities)?.logsumexp_axis(Keep(1))?.try_neg()
}

/// Where `whole` is 0, so are the result and its gradient.
fn ratio_or_zero(part: &Tensor, whole: &Tensor) -> Result<Tensor> {
    let is_empty = whole.equal(0)?;
    where_(&is_empty, 0, part.try_div(where_(&is_empty, 1, whole)?)?)
}

//! Searches, statistics and distances.

use nd_index::resolve::AxisSet;
use nd_index::{Keep, Result};
use nd_linalg::{Ddof, Metric, Side};
use nd_tensor::op::{Measure, Search, Statistic};
use nd_tensor::{Tensor, concat, where_};

use super::reduce::{by_segment, of_quantiles};
use super::step::{Backward, Shares, only, ratio};
use crate::gradient::backward::{Recorded, zeros};

/// The most differences between rows that the gradient of `cdist` holds at once.
const DIFFERENCES: usize = 1 << 22;

pub(super) fn of_search(op: Search, step: &Backward<'_>) -> Result<Shares> {
    match op {
        Search::Unique | Search::UniqueAll => {
            step.by_definition(|x| x[0].ravel()?.take(x[0].unique_all()?.indices, 0))
        }
        Search::UniqueAxis(axis) => step.by_definition(|x| x[0].take(step.out(2), axis)),
        Search::Interp => step.by_definition(|x| interpolated(&x[0], &x[1], &x[2])),
        Search::FlatNonzero | Search::SearchSorted(_) | Search::IsIn => {
            unreachable!("it gives no float")
        }
    }
}

/// Beyond the ends, both neighbours are the end.
fn interpolated(x: &Tensor, known: &Tensor, values: &Tensor) -> Result<Tensor> {
    let after = known.searchsorted(x, Side::Right)?;
    let before = after.try_sub(1)?.maximum(0)?;
    let after = after.minimum(known.len() - 1)?;
    let start = known.take(&before, 0)?;
    let low = values.take(&before, 0)?;
    let slope =
        ratio(&values.take(&after, 0)?.try_sub(&low)?, &known.take(&after, 0)?.try_sub(&start)?)?;
    low.try_add(slope.try_mul(where_(before.equal(after)?, 0, x.try_sub(start)?)?)?)
}

pub(super) fn of_statistic(op: &Statistic, step: &Backward<'_>) -> Result<Shares> {
    match *op {
        Statistic::Cov { ddof, axis } => step.by_definition(|x| covariance(&x[0], ddof, axis)),
        Statistic::Corrcoef { axis } => step.by_definition(|x| {
            let standard = x[0].try_div(x[0].std_axis(Ddof(0), Keep(axis))?)?;
            covariance(&standard, Ddof(0), axis)
        }),
        Statistic::Quantiles { ref shares, skips_nan, axes } => {
            only(of_quantiles(shares, skips_nan, axes, step)?)
        }
        Statistic::Segment { how, count, axis } => only(by_segment(how, count, axis, step)?),
        Statistic::Histogram(_)
        | Statistic::WeightedHistogram(_)
        | Statistic::Histogram2d { .. } => Err(step.no_rule("")),
        Statistic::Bincount { .. } => unreachable!("it gives no float"),
    }
}

fn covariance(x: &Tensor, ddof: Ddof, axis: usize) -> Result<Tensor> {
    let centred = x.try_sub(x.mean_axis(Keep(axis))?)?.move_axis(axis, 0)?;
    centred.t().matmul(&centred)?.try_div(x.shape()[axis].saturating_sub(ddof.0))
}

pub(super) fn of_measure(op: Measure, step: &Backward<'_>) -> Result<Shares> {
    match op {
        Measure::Distance(Metric::Hamming, _) | Measure::Cdist(Metric::Hamming) => Ok(Vec::new()),
        Measure::Distance(metric, axes) => {
            step.by_definition(|x| distance(&x[0], &x[1], metric, axes, step))
        }
        Measure::Cdist(metric) => of_cdist(metric, step),
        Measure::RelativeError { .. } => Err(step.no_rule("")),
        Measure::IsClose { .. } => unreachable!("it gives no float"),
    }
}

fn distance(
    a: &Tensor,
    b: &Tensor,
    metric: Metric,
    axes: AxisSet,
    step: &Backward<'_>,
) -> Result<Tensor> {
    let difference = a.try_sub(b)?;
    match metric {
        Metric::Euclidean => difference.norm_l2_axis(axes),
        Metric::SquaredEuclidean => difference.square()?.sum_axis(axes),
        Metric::Manhattan => difference.norm_l1_axis(axes),
        Metric::Cosine => {
            let unit = |x: &Tensor| {
                x.try_div(x.broadcast_to(difference.shape())?.norm_l2_axis(axes.kept())?)
            };
            unit(a)?.try_mul(unit(b)?)?.sum_axis(axes)?.rsub(1)
        }
        Metric::Jaccard => ratio(&difference.norm_l1_axis(axes)?, &a.maximum(b)?.sum_axis(axes)?),
        _ => Err(step.no_rule("for this metric")),
    }
}

fn of_cdist(metric: Metric, step: &Backward<'_>) -> Result<Shares> {
    let right = step.x(1);
    if step.x(0).is_empty() || right.is_empty() {
        return Ok(Vec::new());
    }
    let rows = (DIFFERENCES / right.len()).max(1);
    let mut of_left = Vec::new();
    let mut of_right = zeros(right.shape(), right.dtype())?;
    for (left, g) in step.x(0).chunks(rows, 0)?.into_iter().zip(step.g().chunks(rows, 0)?) {
        let distances = |x: Vec<Tensor>| {
            Ok(vec![distance(&x[0].expand_dims(1)?, &x[1], metric, AxisSet::of(&[2]), step)?])
        };
        let shares = Recorded::new(&[left, right.clone()], distances)?.gradients(vec![Some(g)])?;
        of_right = of_right.try_add(&shares[1])?;
        of_left.extend(shares.into_iter().next());
    }
    Ok(vec![Some(concat(of_left, 0)?), Some(of_right)])
}

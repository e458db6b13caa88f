//! Reductions, over axes or by segment. Elements that tie share their gradient equally.

use nd_index::resolve::AxisSet;
use nd_index::{DType, Result};
use nd_linalg::{Ddof, Quantile};
use nd_tensor::op::{Reduction, Segment};
use nd_tensor::{Tensor, where_};

use super::groups::{Groups, lanes};
use super::step::{Backward, ratio};
use crate::gradient::backward::zeros;

pub(super) fn over_axes(
    reduction: Reduction,
    axes: AxisSet,
    step: &Backward<'_>,
) -> Result<Tensor> {
    match reduction {
        Reduction::Quantile(share) => of_quantiles(&[share], false, axes, step),
        Reduction::NanQuantile(share) => of_quantiles(&[share], true, axes, step),
        _ => share(reduction, &Groups::Axes(axes.kept()), step),
    }
}

pub(super) fn by_segment(
    how: Segment,
    count: usize,
    axis: usize,
    step: &Backward<'_>,
) -> Result<Tensor> {
    let ids = step.x(1);
    let groups = Groups::Segments { ids, count, axis };
    let reduction = match how {
        Segment::Sum => Reduction::Sum,
        Segment::Prod => Reduction::Prod,
        Segment::Mean => Reduction::Mean,
        Segment::Min => Reduction::Min,
        Segment::Max => Reduction::Max,
        Segment::Var(ddof) => Reduction::Var(ddof),
        Segment::Std(ddof) => Reduction::Std(ddof),
        Segment::NanSum => Reduction::NanSum,
        Segment::NanMean => Reduction::NanMean,
        Segment::NanVar(ddof) => Reduction::NanVar(ddof),
        Segment::NanStd(ddof) => Reduction::NanStd(ddof),
        Segment::NanMin => Reduction::NanMin,
        Segment::NanMax => Reduction::NanMax,
        Segment::Median | Segment::NanMedian => {
            // It is the mean of the nearest members on either side, which may be one.
            let x = step.x(0);
            let median = step.out(0).take(ids, axis)?;
            let below = where_(x.less_equal(&median)?, x, f64::NEG_INFINITY)?
                .segment_max(ids, count, axis)?;
            let above = where_(x.greater_equal(&median)?, x, f64::INFINITY)?
                .segment_min(ids, count, axis)?;
            let half = step.g().try_mul(0.5)?.take(ids, axis)?;
            let side =
                |nearest: Tensor| among_ties(&half, &x.equal(nearest.take(ids, axis)?)?, &groups);
            return side(below)?.try_add(side(above)?);
        }
    };
    share(reduction, &groups, step)
}

/// Divides each group's `g` among the members that `wins` marks.
fn among_ties(g: &Tensor, wins: &Tensor, groups: &Groups<'_>) -> Result<Tensor> {
    where_(wins, g.try_div(groups.total(wins)?.maximum(1)?.to_dtype(g.dtype())?)?, 0)
}

fn share(reduction: Reduction, groups: &Groups<'_>, step: &Backward<'_>) -> Result<Tensor> {
    use Reduction::*;
    let shape = step.shape(0);
    let g = groups.spread(step.g(), shape)?;
    let out = || groups.spread(step.out(0), shape);
    let skips_nan = reduction.without_nan().is_some();
    let is_counted = skips_nan.then(|| step.x(0).is_nan()?.try_not()).transpose()?;
    let counted = |x: &Tensor, otherwise: i64| {
        is_counted.as_ref().map_or(Ok(x.clone()), |mask| where_(mask, x, otherwise))
    };
    let count = || match (groups, &is_counted) {
        (Groups::Axes(axes), None) => Tensor::scalar(axes.count(shape), g.dtype()),
        _ => groups
            .total(&counted(&Tensor::scalar(1, g.dtype())?.broadcast_to(shape)?, 0)?)?
            .maximum(1),
    };
    let deviations = || {
        let x = counted(step.x(0), 0)?;
        counted(&x.try_sub(groups.total(&x)?.try_div(count()?)?)?, 0)
    };
    // With too few members the result is NaN, which must not reach the members unless it is used.
    let freedom = |ddof: Ddof| count()?.try_sub(ddof.0)?.maximum(1);
    let x = || step.x(0);
    let share = match reduction.without_nan().unwrap_or(reduction) {
        Sum => g.clone(),
        Prod => g.try_mul(groups.others(&counted(x(), 1)?)?)?,
        Mean => g.try_div(count()?)?,
        Var(ddof) => g.try_mul(2)?.try_div(freedom(ddof)?)?.try_mul(deviations()?)?,
        Std(ddof) => {
            let spread = where_(count()?.greater(ddof.0)?, out()?, 1)?;
            g.try_div(freedom(ddof)?)?.try_mul(ratio(&deviations()?, &spread)?)?
        }
        Min | Max => among_ties(&g, &x().equal(out()?)?, groups)?,
        NormL1 | VectorNorm(1.0) => g.try_mul(x().sign()?)?,
        NormL2 | VectorNorm(2.0) => g.try_mul(ratio(x(), &out()?)?)?,
        NormMax | VectorNorm(f64::INFINITY | f64::NEG_INFINITY) => {
            among_ties(&g, &x().abs()?.equal(out()?)?, groups)?.try_mul(x().sign()?)?
        }
        VectorNorm(0.0) => zeros(shape, g.dtype())?,
        VectorNorm(p) => {
            let out = out()?;
            let is_level = x().equal(0)?.try_bitor(out.equal(0)?)?;
            let part = where_(&is_level, 1, ratio(&x().abs()?, &out)?)?;
            where_(is_level, 0, g.try_mul(part.powf(p - 1.0)?.try_mul(x().sign()?)?)?)?
        }
        LogSumExp => {
            // A large result has lost digits, so the weights are scaled to sum to 1.
            let out = out()?;
            let is_infinite_result = x().equal(&out)?.try_bitand(out.is_infinite()?)?;
            let weights = where_(is_infinite_result, 0, x().try_sub(&out)?)?.exp()?;
            g.try_div(groups.total(&weights)?)?.try_mul(weights)?
        }
        ArgMin | ArgMax | Any | All | CountNonzero | NanArgMin | NanArgMax => {
            unreachable!("it gives no float")
        }
        Quantile(_) | NanQuantile(_) | NanSum | NanProd | NanMean | NanVar(_) | NanStd(_)
        | NanMin | NanMax => {
            unreachable!("it has been dealt with")
        }
    };
    counted(&share, 0)?.broadcast_to(shape)
}

/// Each method's quantile lies between two sorted elements. Its quantile of their ranks tells where.
pub(super) fn of_quantiles(
    shares: &[Quantile],
    skips_nan: bool,
    axes: AxisSet,
    step: &Backward<'_>,
) -> Result<Tensor> {
    let definition = |operands: &[Tensor]| {
        let sorted = lanes(&operands[0], axes)?.0.sorted(1)?;
        let mut ranks = Tensor::arange(0, sorted.shape()[1], 1, DType::F64)?.expand_dims(0)?;
        if skips_nan {
            ranks = where_(sorted.is_nan()?, f64::NAN, ranks)?;
        }
        let place = ranks.nanquantiles_axis(shares.iter().copied(), 1)?.t().nan_to_num(0)?;
        let weight = place.fract()?.to_dtype(sorted.dtype())?;
        let at = |rank: Tensor| sorted.take_along_axis(rank.to_dtype(DType::I64)?, 1);
        let low = at(place.floor()?)?.try_mul(weight.rsub(1)?)?;
        low.try_add(at(place.ceil()?)?.try_mul(weight)?)?.t().reshape(step.g().shape())
    };
    let share =
        step.by_definition(definition)?.remove(0).expect("the result depends on the operand");
    if skips_nan { where_(step.x(0).is_nan()?, 0, share) } else { Ok(share) }
}

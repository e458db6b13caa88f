//! Scans and sorts.

use nd_index::{Keep, Result};
use nd_tensor::op::{Along, Rolling};
use nd_tensor::{Tensor, where_};

use super::groups::{doublings, products_before, shifted};
use super::step::{Backward, Shares, margins, positions};
use crate::gradient::backward::zeros;

pub(super) fn shares(op: Along, axis: usize, step: &Backward<'_>) -> Result<Shares> {
    let g = step.g();
    let shape = step.shape(0);
    let put = |places: &Tensor, values: &Tensor| {
        zeros(shape, g.dtype())?.put_along_axis(places, values, axis)
    };
    step.only(match op {
        Along::Cumsum => g.flip(axis)?.cumsum(axis)?.flip(axis)?,
        Along::Cumprod => {
            let later = recurrence(&g.flip(axis)?, &step.x(0).flip(axis)?, axis)?.flip(axis)?;
            products_before(step.x(0), axis)?.try_mul(later)?
        }
        Along::Softmax => {
            step.out(0).try_mul(g.try_sub(g.try_mul(step.out(0))?.sum_axis(Keep(axis))?)?)?
        }
        Along::LogSoftmax => g.try_sub(step.out(0).exp()?.try_mul(g.sum_axis(Keep(axis))?)?)?,
        Along::Sort => put(&step.x(0).argsort(axis)?, g)?,
        Along::Partition(_) => {
            put(&step.x(0).argsort(axis)?, &g.take_along_axis(step.out(0).argsort(axis)?, axis)?)?
        }
        Along::TopK(_) => put(step.out(1), g)?,
        Along::Cummax | Along::Cummin => {
            let lane = positions(&shape[axis..=axis], 0)?
                .expand_dims(Vec::from_iter(1..shape.len() - axis))?;
            let latest = where_(step.x(0).equal(step.out(0))?, lane, 0)?.cummax(axis)?;
            return step.by_definition(|x| x[0].take_along_axis(latest, axis));
        }
        Along::Ranks(_) => return Ok(Vec::new()),
        Along::Rolling(statistic, window) => return of_rolling(statistic, window, axis, step),
        Along::Argsort | Along::ArgPartition(_) => unreachable!("it gives no float"),
    })
}

/// Returns `s[i] = terms[i] + factors[i - 1] * s[i - 1]`. Each round doubles the reach, and nothing is divided.
fn recurrence(terms: &Tensor, factors: &Tensor, axis: usize) -> Result<Tensor> {
    let mut sums = terms.clone();
    let mut factors = shifted(factors, 1, 0, axis)?;
    for reach in doublings(terms.shape()[axis]) {
        sums = sums.try_add(factors.try_mul(shifted(&sums, reach, 0, axis)?)?)?;
        factors = factors.try_mul(shifted(&factors, reach, 0, axis)?)?;
    }
    Ok(sums)
}

fn of_rolling(
    statistic: Rolling,
    window: usize,
    axis: usize,
    step: &Backward<'_>,
) -> Result<Shares> {
    let padded = || step.g().pad_with(margins(step.g().rank(), axis, window - 1, window - 1), 0);
    let windows = |x: &[Tensor]| x[0].windows(window, axis);
    match statistic {
        Rolling::Sum => step.only(padded()?.rolling_sum(window, axis)?),
        Rolling::Mean => step.only(padded()?.rolling_mean(window, axis)?),
        Rolling::Var(ddof) => step.by_definition(|x| windows(x)?.var_axis(ddof, -1)),
        Rolling::Std(ddof) => step.by_definition(|x| windows(x)?.std_axis(ddof, -1)),
        Rolling::Min => step.by_definition(|x| windows(x)?.min_axis(-1)),
        Rolling::Max => step.by_definition(|x| windows(x)?.max_axis(-1)),
    }
}

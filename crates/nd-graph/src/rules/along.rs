//! Scans and sorts.

use nd_index::{Keep, Result};
use nd_tensor::op::Along;
use nd_tensor::{Tensor, where_};

use super::groups::{doublings, products_before, shifted};
use super::rolling::of_rolling;
use super::step::{Backward, Shares, only, positions};
use crate::gradient::backward::zeros;

pub(super) fn shares(op: Along, axis: usize, step: &Backward<'_>) -> Result<Shares> {
    let g = step.g();
    let shape = step.shape(0);
    let put = |places: &Tensor, values: &Tensor| {
        zeros(shape, g.dtype())?.put_along_axis(places, values, axis)
    };
    only(match op {
        Along::Cumsum => g.flip(axis)?.cumsum(axis)?.flip(axis)?,
        Along::Cumprod => {
            let later = recurrence(&g.flip(axis)?, &step.x(0).flip(axis)?, axis)?.flip(axis)?;
            weighted(&later, &products_before(step.x(0), axis)?)?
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
        sums = sums.try_add(weighted(&shifted(&sums, reach, 0, axis)?, &factors)?)?;
        factors = factors.try_mul(shifted(&factors, reach, 0, axis)?)?;
    }
    Ok(sums)
}

/// Returns `g * product`. Where `g` is 0, a product that has overflowed does no harm.
fn weighted(g: &Tensor, product: &Tensor) -> Result<Tensor> {
    g.try_mul(where_(g.not_equal(0)?.try_bitor(product.is_finite()?)?, product, 0)?)
}

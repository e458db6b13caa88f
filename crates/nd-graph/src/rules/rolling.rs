//! Statistics of a moving window. No rule takes more than a pass for each doubling of its length.

use nd_index::Result;
use nd_linalg::Ddof;
use nd_tensor::op::Rolling;
use nd_tensor::{Tensor, where_};

use super::step::{Backward, Shares, margins, only};
use crate::gradient::backward::zeros;

pub(super) fn of_rolling(
    statistic: Rolling,
    window: usize,
    axis: usize,
    step: &Backward<'_>,
) -> Result<Shares> {
    let padded = || step.g().pad_with(margins(step.g().rank(), axis, window - 1, window - 1), 0);
    let variance = |x: &Tensor, ddof: Ddof| {
        let singles = Windows { len: 1, values: vec![x.clone(), zeros(x.shape(), x.dtype())?] };
        singles.widened(window, axis, &merged_moments)?[1].try_div(window.saturating_sub(ddof.0))
    };
    let extreme = |x: &Tensor, pick: fn(&Tensor, &Tensor) -> Result<Tensor>| {
        let singles = Windows { len: 1, values: vec![x.clone()] };
        Ok(singles
            .widened(window, axis, &|a, b| Ok(vec![pick(&a.values[0], &b.values[0])?]))?
            .remove(0))
    };
    match statistic {
        Rolling::Sum => only(padded()?.rolling_sum(window, axis)?),
        Rolling::Mean => only(padded()?.rolling_mean(window, axis)?),
        Rolling::Var(ddof) => step.by_definition(|x| variance(&x[0], ddof)),
        Rolling::Std(ddof) => step.by_definition(|x| {
            let variance = variance(&x[0], ddof)?;
            where_(variance.equal(0)?, 1, &variance)?.sqrt()
        }),
        Rolling::Min => step.by_definition(|x| extreme(&x[0], |a, b| a.minimum(b))),
        Rolling::Max => step.by_definition(|x| extreme(&x[0], |a, b| a.maximum(b))),
    }
}

/// Some statistics of each window of one length.
struct Windows {
    len: usize,
    values: Vec<Tensor>,
}

/// Gives the statistics of two windows that lie end to end.
type Merge<'a> = &'a dyn Fn(&Windows, &Windows) -> Result<Vec<Tensor>>;

impl Windows {
    /// Takes those of single elements to those of `len`, by doubling.
    fn widened(&self, len: usize, axis: usize, merge: Merge<'_>) -> Result<Vec<Tensor>> {
        let mut wide = Self { len: 1, values: self.values.clone() };
        for bit in (0..len.ilog2()).rev() {
            wide = wide.followed_by(&wide, axis, merge)?;
            if len >> bit & 1 == 1 {
                wide = wide.followed_by(self, axis, merge)?;
            }
        }
        Ok(wide.values)
    }

    fn followed_by(&self, next: &Self, axis: usize, merge: Merge<'_>) -> Result<Self> {
        let count = self.values[0].shape()[axis] - next.len;
        let part = |of: &Self, start: usize| {
            let values = of.values.iter().map(|value| value.slice_axis(start..start + count, axis));
            values.collect::<Result<_>>().map(|values| Self { len: of.len, values })
        };
        Ok(Self {
            len: self.len + next.len,
            values: merge(&part(self, 0)?, &part(next, self.len)?)?,
        })
    }
}

/// Chan's rule, for the mean and the sum of squared deviations.
fn merged_moments(first: &Windows, second: &Windows) -> Result<Vec<Tensor>> {
    let gap = second.values[0].try_sub(&first.values[0])?;
    let shift = gap.try_mul(second.len as f64 / (first.len + second.len) as f64)?;
    let squares = gap
        .try_mul(&shift)?
        .try_mul(first.len)?
        .try_add(&first.values[1])?
        .try_add(&second.values[1])?;
    Ok(vec![first.values[0].try_add(shift)?, squares])
}

//! The writers.

use nd_index::{DType, Result, Scatter};
use nd_tensor::op::{Indexer, Op};
use nd_tensor::{Tensor, where_};

use super::groups::product_of_others;
use super::moves::send_back;
use super::step::{Backward, Shares, positions};
use crate::gradient::backward::zeros;

pub(super) fn shares(indexer: &Indexer, how: Scatter, mut step: Backward<'_>) -> Result<Shares> {
    // A slice names each element once. In place, a loop that writes row after row stays linear.
    if let Indexer::Select(selectors) = indexer
        && step.g().slice(selectors).is_ok()
    {
        let g = step.take_g();
        let of_values = step.wants(1).then(|| g.select(selectors)).transpose()?;
        return Ok(vec![step.wants(0).then(|| g.put(selectors, 0)).transpose()?, of_values]);
    }
    let g = step.g();
    let with_index = |operands: &[&Tensor]| {
        let index = (step.arity() > 2).then(|| step.x(2));
        Vec::from_iter(operands.iter().copied().chain(index).cloned())
    };
    let gather = |from: &Tensor| Op::Gather(indexer.clone()).one("grad", with_index(&[from]));
    let scatter = |how, target: &Tensor, values: &Tensor| {
        Op::Scatter(indexer.clone(), how).one("grad", with_index(&[target, values]))
    };
    match how {
        Scatter::Assign => {
            // Writing the values' positions shows which of them was written last to each element.
            let winners =
                scatter(how, &zeros(g.shape(), DType::I64)?, &positions(step.shape(1), 1)?)?;
            step.each(|number| match number {
                0 => where_(winners.equal(0)?, g, 0),
                _ => send_back(g, &winners, step.shape(1)),
            })
        }
        Scatter::Add => step.each(|number| if number == 0 { Ok(g.clone()) } else { gather(g) }),
        Scatter::Sub => {
            step.each(|number| if number == 0 { Ok(g.clone()) } else { gather(g)?.try_neg() })
        }
        Scatter::Mul | Scatter::Div => step.each(|number| match (number, how) {
            (0, _) => scatter(how, g, step.x(1)),
            (_, Scatter::Div) => gather(&g.try_mul(step.out(0))?)?.try_div(step.x(1))?.try_neg(),
            _ => {
                let targets = gather(&positions(g.shape(), 0)?)?;
                let factors = step.x(1).broadcast_to(targets.shape())?.ravel()?;
                let others = product_of_others(&factors, &targets.ravel()?, 0)?;
                gather(&g.try_mul(step.x(0))?)?.try_mul(others.reshape(targets.shape())?)
            }
        }),
        Scatter::Min | Scatter::Max => {
            let target_wins = step.x(0).equal(step.out(0))?;
            let value_wins = step.x(1).equal(gather(step.out(0))?)?;
            let ties = scatter(
                Scatter::Add,
                &target_wins.to_dtype(g.dtype())?,
                &value_wins.to_dtype(g.dtype())?,
            )?;
            let each = g.try_div(ties.maximum(1)?)?;
            step.each(|number| match number {
                0 => where_(&target_wins, &each, 0),
                _ => where_(&value_wins, gather(&each)?, 0),
            })
        }
        _ => Err(step.no_rule("")),
    }
}

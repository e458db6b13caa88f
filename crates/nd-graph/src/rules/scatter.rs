//! The writers.

use nd_index::{DType, Result, Scatter};
use nd_tensor::op::{Indexer, Op, Signature};
use nd_tensor::{Tensor, where_};

use super::groups::product_of_others;
use super::moves::{places, send_back};
use super::step::{Backward, Shares, positions};
use crate::gradient::backward::zeros;

/// A write names few elements if the target has this many for each.
const SPARSE: usize = 8;

fn index<'a>(step: &'a Backward<'_>) -> Option<&'a Tensor> {
    (step.arity() > 2).then(|| step.x(2))
}

fn is_sparse(indexer: &Indexer, step: &Backward<'_>) -> Result<bool> {
    let operands = Vec::from_iter([step.g()].into_iter().chain(index(step)).map(Signature::of));
    let named = Op::Gather(indexer.clone()).outcomes(&operands)?.remove(0).shape;
    Ok(named.is_some_and(|shape| shape.iter().product::<usize>() <= step.g().len() / SPARSE))
}

/// It works in place, and sorts the places to learn which value was written last to each.
fn of_sparse_assignment(indexer: &Indexer, mut step: Backward<'_>) -> Result<Shares> {
    let flat = step.take_g().ravel()?;
    let places = places(indexer, step.shape(0), index(&step))?;
    let order = places.ravel()?.argsort(0)?;
    let sorted = places.ravel()?.take(&order, 0)?;
    let is_last = sorted.not_equal(sorted.pad_with([(0, 1)], -1)?.slice_axis(1.., 0)?)?;
    let stays = is_last.take(order.argsort(0)?, 0)?.reshape(places.shape())?;
    let of_values = where_(stays, flat.take(&places, 0)?, 0)?;
    let of_target =
        step.wants(0).then(|| flat.scatter(Scatter::Assign, places, 0, 0)?.reshape(step.shape(0)));
    Ok(vec![of_target.transpose()?, Some(of_values)])
}

pub(super) fn shares(indexer: &Indexer, how: Scatter, mut step: Backward<'_>) -> Result<Shares> {
    // A slice names each element once. In place, a loop that writes row after row stays linear.
    if let Indexer::Select(selectors) = indexer
        && step.g().slice(selectors).is_ok()
    {
        let g = step.take_g();
        let of_values = step.wants(1).then(|| g.select(selectors)).transpose()?;
        return Ok(vec![step.wants(0).then(|| g.put(selectors, 0)).transpose()?, of_values]);
    }
    if how == Scatter::Assign && is_sparse(indexer, &step)? {
        return of_sparse_assignment(indexer, step);
    }
    let g = step.g();
    let with_index = |operands: &[&Tensor]| {
        Vec::from_iter(operands.iter().copied().chain(index(&step)).cloned())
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
                let targets = places(indexer, g.shape(), index(&step))?;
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

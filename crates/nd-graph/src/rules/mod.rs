//! The gradient of each operation.
//!
//! A rule is written with `Tensor`'s own methods, so it can be differentiated and compiled in turn. It
//! never reads a value. `g` is the gradient of the loss in the operation's result.

mod along;
mod decompose;
mod draw;
mod elementwise;
mod groups;
mod images;
mod moves;
mod product;
mod reduce;
mod scatter;
mod signal;
mod sliding;
mod stats;
mod step;
mod totals;

use nd_index::{Result, Scatter};
use nd_tensor::Tensor;
use nd_tensor::op::{Along, Arrange, Elementwise, Indexer, Op, Reduction, View};
use nd_tensor::trace::{Action, Entry, Rule, Step};

use self::step::{Backward, Shares};
pub(crate) use self::totals::Totals;
use crate::gradient::backward::zeros;

/// Tells whether the rule of `op` reads any float among its operands and results.
pub(crate) fn reads_floats(op: &Op) -> bool {
    use Elementwise::{Add, Neg, Rsub, Sub, Where};
    !matches!(
        op,
        Op::Elementwise(Add | Sub | Rsub | Neg | Where)
            | Op::Cast(_)
            | Op::View(_)
            | Op::Arrange(_)
            | Op::Gather(_)
            | Op::Scatter(_, Scatter::Assign | Scatter::Add | Scatter::Sub)
            | Op::Reduce(Reduction::Sum | Reduction::Mean, _)
            | Op::Along(Along::Cumsum, _)
    )
}

/// Passes the gradients of a step's results on to its operands.
pub(crate) fn pull_back(step: Step, totals: &mut Totals) -> Result<()> {
    let cotangents = Vec::from_iter(step.results.iter().map(|result| totals.take(result.id?)));
    if cotangents.iter().all(Option::is_none) {
        return Ok(());
    }
    let operands = &step.operands;
    let shares = match &step.action {
        Action::Custom(rule) => by_custom_rule(rule, operands, &step.results, cotangents)?,
        // The error is left to the step that made the complex numbers, and so names it.
        Action::Op(_)
            if operands
                .iter()
                .any(|operand| operand.id.is_some() && operand.signature.dtype.is_complex()) =>
        {
            operands.iter().map(|operand| zeros_like(operand).map(Some)).collect::<Result<_>>()?
        }
        Action::Op(op) => {
            let backward = Backward::new(operands, &step.results, cotangents)?;
            if step.results.iter().any(|result| result.signature.dtype.is_complex()) {
                return Err(backward.no_rule("with complex results"));
            }
            match op {
                // These add to a few elements. Whole shares would make a loop over the rows quadratic.
                Op::View(View::Slice(selectors)) => {
                    return totals.add_to_slice(&operands[0], selectors, backward.g());
                }
                Op::Gather(indexer @ (Indexer::Take(_) | Indexer::Points)) => {
                    return totals.add_at(&operands[0], indexer, backward.x(1), backward.g());
                }
                _ => shares(op, backward)?,
            }
        }
    };
    operands.iter().zip(shares).try_for_each(|(operand, share)| totals.add(operand, share))
}

fn shares(op: &Op, step: Backward<'_>) -> Result<Shares> {
    match op {
        Op::Elementwise(op) => elementwise::shares(*op, &step),
        Op::Cast(_) | Op::Arrange(Arrange::Copy(_)) => step.only(step.g().clone()),
        Op::View(view) => step.only(moves::of_view(view, &step)?),
        Op::Arrange(arrange) => moves::of_arrangement(arrange, &step),
        Op::Gather(_) => step.only(moves::by_sources(op, &step)?),
        Op::Scatter(indexer, how) => scatter::shares(indexer, *how, step),
        Op::Reduce(reduction, axes) => step.only(reduce::over_axes(*reduction, *axes, &step)?),
        Op::Along(op, axis) => along::shares(*op, *axis, &step),
        Op::Search(op) => stats::of_search(*op, &step),
        Op::Statistic(op) => stats::of_statistic(op, &step),
        Op::Measure(op) => stats::of_measure(*op, &step),
        Op::Signal(op) => signal::shares(op, &step),
        Op::Spatial(op) => images::shares(op, &step),
        Op::Product(op) => product::shares(op, &step),
        Op::Decompose(op) => decompose::shares(*op, &step),
        Op::Draw(op, ..) => draw::shares(*op, &step),
    }
}

fn zeros_like(entry: &Entry) -> Result<Tensor> {
    zeros(&entry.signature.shape, entry.signature.dtype)
}

fn by_custom_rule(
    rule: &Rule,
    operands: &[Entry],
    results: &[Entry],
    cotangents: Shares,
) -> Result<Shares> {
    let values =
        |entries: &[Entry]| Vec::from_iter(entries.iter().filter_map(|entry| entry.value.clone()));
    let as_result = |(cotangent, result): (Option<Tensor>, &Entry)| match cotangent {
        Some(cotangent) => cotangent.to_dtype(result.signature.dtype),
        None => zeros_like(result),
    };
    let cotangents =
        cotangents.into_iter().zip(results).map(as_result).collect::<Result<Vec<_>>>()?;
    Ok(rule([&values(operands), &values(results), &cotangents])?.into_iter().map(Some).collect())
}

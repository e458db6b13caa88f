//! The gradient of each operation.
//!
//! A rule is written with `Tensor`'s own methods, so it can be differentiated and compiled in turn. It
//! never reads a value. `g` is the gradient of the loss in the operation's result.

mod along;
mod decompose;
mod deferred;
mod draw;
mod elementwise;
mod groups;
mod images;
mod moves;
mod product;
mod reduce;
mod rolling;
mod scatter;
mod signal;
mod sliding;
mod stats;
mod step;
mod totals;

use nd_index::{Error, ErrorKind, Result, Scatter};
use nd_tensor::Tensor;
use nd_tensor::op::{Along, Elementwise, Indexer, Op, Product, Reduction, View};
use nd_tensor::trace::{Action, Entry, Rule, Step};

use self::deferred::Products;
use self::step::{Backward, Shares, only};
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
    let take = |result: &Entry| result.id.map_or(Ok(None), |id| totals.take(id));
    let cotangents = step.results.iter().map(take).collect::<Result<Shares>>()?;
    if cotangents.iter().all(Option::is_none) {
        return Ok(());
    }
    let op = match &step.action {
        Action::Op(op) => op,
        Action::Custom(rule) => {
            let shares = step.site.call_back(|| by_custom_rule(rule, &step, cotangents))?;
            return step.site.revisit(|| totals.add_each(&step.operands, shares));
        }
    };
    let explain = |error: Error| match error.kind() {
        ErrorKind::InvalidArgument => error,
        _ => error.context("in its gradient"),
    };
    step.site.revisit(|| by_own_rule(op, &step, cotangents, totals).map_err(explain))
}

fn is_complex(entry: &Entry) -> bool {
    entry.id.is_some() && entry.signature.dtype.is_complex()
}

fn by_own_rule(op: &Op, step: &Step, cotangents: Shares, totals: &mut Totals) -> Result<()> {
    let operands = &step.operands;
    // The error is left to the step that made the complex numbers, and so names it.
    if operands.iter().any(is_complex) {
        return operands
            .iter()
            .try_for_each(|operand| totals.add(operand, Some(zeros_like(operand)?)));
    }
    let backward = Backward::new(op, operands, &step.results, cotangents)?;
    if step.results.iter().any(is_complex) {
        return Err(backward.no_rule("with complex results"));
    }
    // The first three add to a few elements. Whole shares would make a loop over the rows quadratic.
    match op {
        Op::View(View::Slice(selectors)) => {
            totals.add_to_slice(&operands[0], selectors, backward.g())
        }
        Op::Gather(indexer @ (Indexer::Take(_) | Indexer::Points)) => {
            totals.add_at(&operands[0], indexer, backward.x(1), backward.g())
        }
        Op::Gather(indexer) => {
            let index = (backward.arity() > 1).then(|| backward.x(1));
            let places = moves::places(indexer, backward.shape(0), index)?;
            totals.add_at_places(&operands[0], places, backward.g())
        }
        Op::Product(Product::Matmul)
            if backward.shape(1).len() == 2
                && Products::suits(backward.shape(0), backward.g().shape()) =>
        {
            let of_left = backward.wants(0).then(|| backward.g().matmul(backward.x(1).t()));
            totals.add(&operands[0], of_left.transpose()?)?;
            totals.add_product(&operands[1], backward.x(0), backward.g())
        }
        _ => totals.add_each(operands, shares(op, backward)?),
    }
}

fn shares(op: &Op, step: Backward<'_>) -> Result<Shares> {
    match op {
        Op::Elementwise(op) => elementwise::shares(*op, &step),
        Op::Cast(_) => only(step.g().clone()),
        Op::View(view) => only(moves::of_view(view, &step)?),
        Op::Arrange(arrange) => moves::of_arrangement(arrange, &step),
        Op::Gather(_) => unreachable!("it adds to its operand's gradient itself"),
        Op::Scatter(indexer, how) => scatter::shares(indexer, *how, step),
        Op::Reduce(reduction, axes) => only(reduce::over_axes(*reduction, *axes, &step)?),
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

fn by_custom_rule(rule: &Rule, step: &Step, cotangents: Shares) -> Result<Shares> {
    let Step { operands, results, site, .. } = step;
    if results
        .iter()
        .zip(&cotangents)
        .any(|(result, cotangent)| is_complex(result) && cotangent.is_some())
    {
        let message =
            "no gradient passes through complex numbers; have the function go on to real ones";
        return Err(Error::invalid(site.operation, message));
    }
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

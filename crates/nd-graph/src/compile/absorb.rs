//! Having a convolution do the steps after it: a bias or a batch norm, and a rectifier.
//!
//! A cheap convolution, such as a depthwise one, takes little longer than another pass over its result would.

use nd_tensor::op::{Op, Signature, Spatial, Stage};

use super::graph::{Graph, Id, Step, Work};

pub(super) fn absorb(graph: &mut Graph) {
    let uses = graph.uses();
    // The place of the step that makes each value. A convolution moves to that of the last step that it takes on.
    let mut makers = vec![None; graph.signatures.len()];
    let mut steps = Vec::<Option<Step>>::new();
    for step in std::mem::take(&mut graph.steps) {
        let absorbed = step.operands.iter().filter(|&&id| uses[id] == 1).find_map(|&id| {
            let maker: &mut Option<Step> = &mut steps[makers[id]?];
            let finished = finished(maker.as_ref()?, &step, &graph.signatures)?;
            *maker = None;
            Some(finished)
        });
        step.results.iter().for_each(|&id: &Id| makers[id] = Some(steps.len()));
        steps.push(Some(absorbed.unwrap_or(step)));
    }
    graph.steps.extend(steps.into_iter().flatten());
}

/// Returns the step that does `conv` and then `next`, which alone takes its result, if there is one.
fn finished(conv: &Step, next: &Step, signatures: &[Signature]) -> Option<Step> {
    let (sliding, stages) = match &conv.work {
        Work::Single(Op::Spatial(Spatial::Conv(sliding))) => (sliding, &[][..]),
        Work::Single(Op::Spatial(Spatial::FinishedConv(sliding, stages))) => (sliding, &stages[..]),
        _ => return None,
    };
    let Work::Single(Op::Elementwise(op)) = next.work else { return None };
    let op =
        Op::Spatial(Spatial::FinishedConv(sliding.clone(), [stages, &[Stage::of(op)?]].concat()));
    let further = next.operands.iter().filter(|&&id| id != conv.results[0]);
    let operands = Vec::from_iter(conv.operands.iter().chain(further).copied());
    // The rule knows which stages the kernel can do, and with what.
    op.outcomes(&Vec::from_iter(operands.iter().map(|&id| signatures[id].clone()))).ok()?;
    Some(Step { work: Work::Single(op), operands, results: next.results.clone(), site: conv.site })
}

//! Joining element-wise steps of one shape into programs.
//!
//! A chain runs where its last step stood. Going backwards, a step joins the chain that needs its result
//! first. Whatever else needs that result runs later, so no circle can form.

use nd_index::Result;
use nd_tensor::op::{Op, Program, Signature};

use super::graph::{Graph, Id, Step, Work};

/// The steps of one program, last first.
#[derive(Default)]
struct Chain {
    steps: Vec<Step>,
    inputs: Vec<Id>,
    outputs: Vec<Id>,
}

/// The places of the first and the last chain or step that need a value.
#[derive(Clone, Copy)]
struct Need {
    first: usize,
    last: usize,
}

pub(super) fn fuse(graph: &mut Graph) -> Result<()> {
    let signatures = &graph.signatures;
    let end = graph.steps.len();
    let mut needs = vec![Need { first: end, last: 0 }; signatures.len()];
    graph.outputs.iter().for_each(|&id| needs[id].last = end);
    let mut chains = Vec::from_iter((0..=end).map(|_| Chain::default()));
    for (own_place, step) in std::mem::take(&mut graph.steps).into_iter().enumerate().rev() {
        let need = needs[step.results[0]];
        let is_output = need.last > need.first;
        let joins = chains[need.first].admits(&step, is_output, signatures);
        let place = if joins { need.first } else { own_place };
        for &id in &step.operands {
            needs[id] = Need { first: needs[id].first.min(place), last: needs[id].last.max(place) };
        }
        chains[place].push(step, is_output || !joins, signatures);
    }
    for chain in chains {
        graph.steps.extend(chain.into_step(signatures)?);
    }
    Ok(())
}

fn fusable<'a>(step: &'a Step, signatures: &[Signature]) -> Option<&'a Op> {
    let dtype = signatures[*step.operands.last()?].dtype;
    if let Work::Single(op) = &step.work { Program::takes(op, dtype).then_some(op) } else { None }
}

impl Chain {
    fn admits(&self, step: &Step, is_output: bool, signatures: &[Signature]) -> bool {
        let shape =
            |step: &Step| fusable(step, signatures).map(|_| &signatures[step.results[0]].shape);
        if shape(step).is_none()
            || shape(step) != self.steps.first().and_then(shape)
            || self.steps.len() == Program::MAX_STEPS
        {
            return false;
        }
        let streams = self.inputs_with(step).filter(|&id| signatures[id].size() != 1).count();
        streams + self.outputs.len() + usize::from(is_output) <= Program::MAX_STREAMS
    }

    /// Lists what the inputs would be with `step` at the head.
    fn inputs_with<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = Id> {
        let operands = step.operands.iter().enumerate();
        let new = operands.filter(|&(place, id)| {
            !self.inputs.contains(id) && !step.operands[..place].contains(id)
        });
        new.map(|(_, id)| id)
            .chain(self.inputs.iter().filter(|&&id| id != step.results[0]))
            .copied()
    }

    fn push(&mut self, step: Step, is_output: bool, signatures: &[Signature]) {
        if fusable(&step, signatures).is_some() {
            self.inputs = self.inputs_with(&step).collect();
            self.outputs.extend(is_output.then_some(step.results[0]));
        }
        self.steps.push(step);
    }

    fn into_step(mut self, signatures: &[Signature]) -> Result<Option<Step>> {
        if self.steps.len() < 2 {
            return Ok(self.steps.pop());
        }
        let site = self.steps[0].site;
        self.steps.reverse();
        self.outputs.reverse();
        let values = Vec::from_iter(
            self.inputs.iter().copied().chain(self.steps.iter().map(|step| step.results[0])),
        );
        let numbers = |ids: &[Id]| {
            let number = |id| {
                values.iter().position(|value| value == id).expect("it is an input or a result")
            };
            Vec::from_iter(ids.iter().map(number))
        };
        let numbered = |step| {
            (fusable(step, signatures).expect("it has joined").clone(), numbers(&step.operands))
        };
        let dtypes = Vec::from_iter(self.inputs.iter().map(|&id| signatures[id].dtype));
        let program = Program::new(
            &dtypes,
            &Vec::from_iter(self.steps.iter().map(numbered)),
            &numbers(&self.outputs),
        )?;
        Ok(Some(Step {
            work: Work::Fused(program),
            operands: self.inputs,
            results: self.outputs,
            site,
        }))
    }
}

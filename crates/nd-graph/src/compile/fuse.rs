//! Joining element-wise steps of one shape into programs.
//!
//! A chain runs where its last step stood. Going backwards, each joins the chain that needs a result of
//! its first. Whatever else needs one runs later, so no circle can form.

use nd_index::Result;
use nd_tensor::op::{Op, Program, Signature};

use super::graph::{Graph, Id, Step, Work};

/// Half-built, a chain may have more inputs than a program takes. A second pass joins the parts.
const PASSES: usize = 2;

/// The steps of one program, last first, or one step of any other kind.
#[derive(Default)]
struct Chain {
    steps: Vec<Step>,
    inputs: Vec<Id>,
    outputs: Vec<Id>,
}

/// The places of the first and the last chain that need a value.
#[derive(Clone, Copy)]
struct Need {
    first: usize,
    last: usize,
}

pub(super) fn fuse(graph: &mut Graph) -> Result<()> {
    let alone = |step: Step| Chain {
        inputs: step.operands.clone(),
        outputs: step.results.clone(),
        steps: vec![step],
    };
    let mut chains = Vec::from_iter(graph.steps.drain(..).map(alone));
    for _ in 0..PASSES {
        join(&mut chains, graph);
    }
    for chain in chains {
        graph.steps.extend(chain.into_step(&graph.signatures)?);
    }
    Ok(())
}

/// Leaves an empty chain in the place of each that has joined another.
fn join(chains: &mut [Chain], graph: &Graph) {
    let end = chains.len();
    let mut needs = vec![Need { first: end, last: 0 }; graph.signatures.len()];
    graph.outputs.iter().for_each(|&id| needs[id].last = end);
    for own_place in (0..end).rev() {
        let chain = std::mem::take(&mut chains[own_place]);
        let first = chain.outputs.iter().fold(end, |first, &id| first.min(needs[id].first));
        let leaving =
            Vec::from_iter(chain.outputs.iter().copied().filter(|&id| needs[id].last > first));
        let inputs = chains
            .get(first)
            .and_then(|later| later.inputs_with(&chain, &leaving, &graph.signatures));
        let place = if inputs.is_some() { first } else { own_place };
        for &id in &chain.inputs {
            needs[id] = Need { first: needs[id].first.min(place), last: needs[id].last.max(place) };
        }
        match inputs {
            Some(inputs) => {
                chains[place].inputs = inputs;
                chains[place].outputs.extend(leaving);
                chains[place].steps.extend(chain.steps);
            }
            None => chains[place] = chain,
        }
    }
}

fn fusable<'a>(step: &'a Step, signatures: &[Signature]) -> Option<&'a Op> {
    let dtype = signatures[*step.operands.last()?].dtype;
    if let Work::Single(op) = &step.work { Program::takes(op, dtype).then_some(op) } else { None }
}

impl Chain {
    /// Returns the shape of its results, if it is element-wise.
    fn shape<'a>(&self, signatures: &'a [Signature]) -> Option<&'a [usize]> {
        let last = self.steps.first()?;
        fusable(last, signatures).map(|_| &signatures[last.results[0]].shape[..])
    }

    /// Returns what the inputs would be with `head` in front, if a program can hold both. Of the head's
    /// outputs, those that are `leaving` stay outputs.
    fn inputs_with(
        &self,
        head: &Self,
        leaving: &[Id],
        signatures: &[Signature],
    ) -> Option<Vec<Id>> {
        if self.shape(signatures)? != head.shape(signatures)?
            || self.steps.len() + head.steps.len() > Program::MAX_STEPS
        {
            return None;
        }
        let mut inputs = Vec::from_iter(
            self.inputs.iter().filter(|id| !head.outputs.contains(id)).chain(&head.inputs).copied(),
        );
        inputs.sort_unstable();
        inputs.dedup();
        let streams = inputs.iter().filter(|&&id| signatures[id].size() != 1).count();
        (streams + self.outputs.len() + leaving.len() <= Program::MAX_STREAMS).then_some(inputs)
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

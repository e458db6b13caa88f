//! From a tape to a graph with no dead or repeated work, whose constant matrices are packed.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::sync::Arc;

use nd_index::Result;
use nd_tensor::Tensor;
use nd_tensor::op::{Op, Signature, View};
use nd_tensor::trace::{Action, Entry, Tape};

use super::constants::{Constant, Constants, Identity};
use super::graph::{Graph, Id, Step, Work};
use super::pack::pack;

/// A graph whose inputs are the arguments, and then `values`.
pub(super) struct Simplified {
    pub(super) graph: Graph,
    pub(super) values: Vec<Tensor>,
    /// The values are these, or their panels.
    pub(super) constants: Vec<Arc<Constant>>,
}

/// Returns the graph, unless one of its constants is recording in an outer trace.
pub(super) fn simplify(
    arguments: &[Tensor],
    tape: Tape,
    outputs: Vec<Entry>,
    table: &Constants,
) -> Result<Option<Simplified>> {
    let tape = without_dead_steps(tape, &outputs);
    let entries = tape.steps.iter().flat_map(|step| &step.operands).chain(&outputs);
    if entries.filter_map(|entry| entry.value.as_ref()).any(Tensor::is_recording) {
        return Ok(None);
    }
    let (mut graph, tensors) = numbered(arguments, tape, outputs);
    let constants = table.share(tensors);
    let ids = graph.inputs[arguments.len()..].to_vec();
    let mut firsts = HashMap::new();
    let mut aliases = Vec::from_iter(0..graph.signatures.len());
    for (&id, constant) in ids.iter().zip(&constants) {
        aliases[id] = *firsts.entry(Arc::as_ptr(constant)).or_insert(id);
    }
    merge_repeats(&mut graph, aliases);
    let mut values = Vec::from_iter(constants.iter().map(|constant| constant.tensor.clone()));
    values.extend(pack(&mut graph, &ids.iter().copied().zip(&constants).collect())?);

    // Those that have been merged or packed are no longer inputs.
    let uses = graph.uses();
    let inputs = graph.inputs.split_off(arguments.len()).into_iter().zip(values);
    let (inputs, values): (Vec<_>, _) = inputs.filter(|&(id, _)| uses[id] > 0).unzip();
    graph.inputs.extend(inputs);
    Ok(Some(Simplified { graph, values, constants }))
}

fn without_dead_steps(mut tape: Tape, outputs: &[Entry]) -> Tape {
    let mut is_live = vec![false; tape.count];
    outputs.iter().filter_map(|output| output.id).for_each(|id| is_live[id] = true);
    tape.steps.reverse();
    tape.steps.retain(|step| {
        let is_needed = step.results.iter().filter_map(|result| result.id).any(|id| is_live[id]);
        step.operands
            .iter()
            .filter_map(|operand| operand.id)
            .for_each(|id| is_live[id] |= is_needed);
        is_needed
    });
    tape.steps.reverse();
    tape
}

/// Returns the tape as a graph, and its constants.
fn numbered(arguments: &[Tensor], tape: Tape, outputs: Vec<Entry>) -> (Graph, Vec<Tensor>) {
    let mut graph = Graph {
        signatures: Vec::new(),
        inputs: Vec::new(),
        steps: Vec::new(),
        outputs: Vec::new(),
    };
    graph.inputs = arguments.iter().map(|argument| graph.value(Signature::of(argument))).collect();
    let mut ids = Vec::from_iter((0..tape.count).map(|id| (id < arguments.len()).then_some(id)));
    let mut places = HashMap::<Identity, Id>::new();
    let mut constants = Vec::new();
    let mut number = |graph: &mut Graph, entries: Vec<Entry>| {
        let number = |entry: Entry| match (entry.id, entry.value) {
            (Some(id), _) => *ids[id].get_or_insert_with(|| graph.value(entry.signature)),
            (None, value) => {
                let constant = value.expect("a constant has a value");
                *places.entry(constant.identity()).or_insert_with(|| {
                    let id = graph.value(entry.signature);
                    graph.inputs.push(id);
                    constants.push(constant);
                    id
                })
            }
        };
        Vec::from_iter(entries.into_iter().map(number))
    };
    for step in tape.steps {
        let Action::Op(op) = step.action else { unreachable!("a plan's tape has only operations") };
        let operands = number(&mut graph, step.operands);
        let results = number(&mut graph, step.results);
        graph.steps.push(Step { work: Work::Single(op), operands, results, site: step.site });
    }
    graph.outputs = number(&mut graph, outputs);
    (graph, constants)
}

/// Drops each step that repeats an earlier one or changes nothing. `aliases` gives what stands for each value.
fn merge_repeats(graph: &mut Graph, mut aliases: Vec<Id>) {
    let mut known = HashMap::<(String, Vec<Id>), Vec<Id>>::new();
    let signatures = &graph.signatures;
    graph.steps.retain_mut(|Step { work, operands, results, .. }| {
        operands.iter_mut().for_each(|id| *id = aliases[*id]);
        let may_be_idle =
            matches!(work, Work::Single(Op::View(View::Reshape(_) | View::Broadcast(_))));
        if may_be_idle && signatures[results[0]] == signatures[operands[0]] {
            aliases[results[0]] = operands[0];
            return false;
        }
        // An operation's floats have no `Hash`, but are printed exactly.
        match known.entry((format!("{work:?}"), operands.clone())) {
            Slot::Occupied(earlier) => {
                results.iter().zip(earlier.get()).for_each(|(&id, &earlier)| aliases[id] = earlier);
                false
            }
            Slot::Vacant(slot) => {
                slot.insert(results.clone());
                true
            }
        }
    });
    graph.outputs.iter_mut().for_each(|id| *id = aliases[*id]);
}

//! A network, traced for one set of lengths.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use nd_index::{DType, Error, INFER, Result};
use nd_linalg::Channels;
use nd_nn::anatomy::{Advance, Scan};
use nd_nn::{Inputs, Network, Parameters};
use nd_tensor::Tensor;
use nd_tensor::op::Op;
use nd_tensor::trace::{self, Entry, Purpose, Recorder, Tape};

use super::{Options, inexpressible};

#[derive(Debug)]
pub(super) enum Action {
    Op(Op),
    /// Its operands are the body's arguments: so many states, so many sequences, and what the body captures.
    Scan {
        body: Program,
        states: usize,
        sequences: usize,
    },
}

#[derive(Debug)]
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) operands: Vec<Entry>,
    pub(super) result: Entry,
}

/// It has only the steps that its results need.
#[derive(Debug)]
pub(super) struct Program {
    pub(super) arguments: Vec<Entry>,
    pub(super) steps: Vec<Step>,
    pub(super) results: Vec<Entry>,
    needed: HashSet<usize>,
}

impl Program {
    /// `scans` has what is to replace the step that gives some value.
    fn new(
        tape: Tape,
        arguments: Vec<Entry>,
        results: Vec<Entry>,
        mut scans: HashMap<usize, Step>,
    ) -> Result<Self> {
        let mut needed = HashSet::from_iter(results.iter().filter_map(|result| result.id));
        let mut steps = Vec::new();
        for trace::Step { action, operands, results, site } in tape.steps.into_iter().rev() {
            let Some(id) =
                results.iter().filter_map(|result| result.id).find(|id| needed.contains(id))
            else {
                continue;
            };
            let step = match (scans.remove(&id), action, <[Entry; 1]>::try_from(results)) {
                (Some(scan), ..) => scan,
                (None, trace::Action::Op(op), Ok([result])) => {
                    Step { action: Action::Op(op), operands, result }
                }
                _ => return Err(inexpressible(format_args!("the operation `{}`", site.operation))),
            };
            needed.extend(step.operands.iter().filter_map(|operand| operand.id));
            steps.push(step);
        }
        steps.reverse();
        Ok(Self { arguments, steps, results, needed })
    }

    pub(super) fn uses(&self, argument: usize) -> bool {
        self.arguments[argument].id.is_some_and(|id| self.needed.contains(&id))
    }
}

/// A loop that has been traced, within a trace that is still open.
#[derive(Debug)]
struct Loop {
    action: Action,
    /// Its operands, and then what stands for its result.
    tensors: Vec<Tensor>,
}

#[derive(Debug, Default)]
struct Loops(Mutex<Vec<Loop>>);

impl Scan for Loops {
    fn record(
        &self,
        sequences: Vec<Tensor>,
        states: Vec<Tensor>,
        advance: Advance<'_>,
    ) -> Result<Tensor> {
        let first_steps =
            sequences.iter().map(|x| x.index_axis(0, 0)).collect::<Result<Vec<_>>>()?;
        let recorder = Recorder::start(Purpose::Plan);
        let own = states
            .iter()
            .chain(&first_steps)
            .map(|x| recorder.argument(x))
            .collect::<Result<Vec<_>>>()?;
        let next = advance(&own[states.len()..], &own[..states.len()])?;
        let (mut tape, mut arguments) = recorder.finish([&own[..], &next].concat())?;
        let results = arguments.split_off(own.len());

        // What the cell takes from outside becomes more arguments.
        let mut captured = Vec::new();
        for operand in tape.steps.iter_mut().flat_map(|step| &mut step.operands) {
            if let Some(outer) = operand.value.take_if(|value| value.is_recording()) {
                operand.id = Some(tape.count + captured.len());
                arguments.push(operand.clone());
                captured.push(outer);
            }
        }
        let stand_in = sequences[0].slice_axis(..states[0].shape()[1], 2)?.try_neg()?;
        let body = Program::new(tape, arguments, results, HashMap::new())?;
        let action = Action::Scan { body, states: states.len(), sequences: sequences.len() };
        let tensors = [states, sequences, captured, vec![stand_in.clone()]].concat();
        self.0.lock().expect("no panic holds it").push(Loop { action, tensors });
        Ok(stand_in)
    }
}

/// An input of the model.
pub(super) struct Port {
    pub(super) name: String,
    dtype: DType,
    /// The network's input that it is, or is the mask of.
    input: usize,
    /// For a mask, the axis of that input's examples that has the steps.
    time_axis: Option<usize>,
}

pub(super) struct Tracer<'a> {
    network: &'a Network,
    normalizes: bool,
    /// That of an example of each of the network's inputs.
    pub(super) shapes: Vec<&'a [usize]>,
    pub(super) ports: Vec<Port>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(network: &'a Network, options: &Options) -> Result<Self> {
        let mut shapes = Vec::new();
        let mut ports = Vec::new();
        for (number, input) in network.inputs.iter().enumerate() {
            let unknown = || {
                Error::invalid(
                    "save",
                    format_args!(
                        "no layer tells the shape of the input {:?}; give its `input_shape`",
                        input.name
                    ),
                )
            };
            let shape = &input.shapes.first().ok_or_else(unknown)?[..];
            let is_positions = network
                .nodes
                .iter()
                .any(|node| node.sources[0] == number && node.layer.takes_positions());
            // DL4J takes positions as floats.
            let dtype =
                if is_positions && network.origin.is_none() { DType::I64 } else { network.dtype };
            ports.push(Port { name: input.name.clone(), dtype, input: number, time_axis: None });
            let time_axis = match shape {
                [INFER] | [INFER, 0..INFER] => Some(0),
                [2..=INFER] if is_positions => Some(0),
                [_, _] => Some(usize::from(network.channels == Channels::First)),
                _ => None,
            };
            if options.masks && time_axis.is_some() {
                ports.push(Port {
                    name: format!("{}.mask", input.name),
                    dtype: network.dtype,
                    input: number,
                    time_axis,
                });
            }
            shapes.push(shape);
        }
        Ok(Self { network, normalizes: options.normalizers, shapes, ports })
    }

    /// Its arguments are the ports, and then the parameters. `examples` has a shape for each of the network's inputs.
    pub(super) fn trace(&self, batch: usize, examples: &[Vec<usize>]) -> Result<Program> {
        let network = self.network;
        let normalizer = |name: &String| network.normalizers.get(name).filter(|_| self.normalizes);
        let recorder = Recorder::start(Purpose::Plan);
        let mut tensors = Vec::new();
        let mut inputs = Inputs(Vec::new());
        for port in &self.ports {
            let example = &examples[port.input];
            let shape = port.time_axis.map_or_else(
                || [&[batch], &example[..]].concat(),
                |axis| vec![batch, example[axis]],
            );
            let x = recorder.argument(&Tensor::scalar(0, port.dtype)?.broadcast_to(shape)?)?;
            tensors.push(x.clone());
            match port.time_axis {
                Some(_) => inputs.0[port.input].1 = Some(x),
                None => inputs.0.push((
                    normalizer(&port.name)
                        .map_or(Ok(x.clone()), |normalizer| normalizer.apply(&x))?,
                    None,
                )),
            }
        }
        let argument =
            |(name, value): (&String, &Tensor)| Ok((name.clone(), recorder.argument(value)?));
        let parameters: Parameters =
            network.parameters.iter().map(argument).collect::<Result<_>>()?;
        tensors.extend(parameters.values().cloned());
        let argument_count = tensors.len();

        let loops = Arc::new(Loops::default());
        for (y, output) in
            network.scanned(&parameters, &inputs, loops.clone())?.into_iter().zip(&network.outputs)
        {
            tensors.push(
                normalizer(&network.nodes[output.node].name)
                    .map_or(Ok(y.clone()), |normalizer| normalizer.revert(&y))?,
            );
        }
        let loops = std::mem::take(&mut *loops.0.lock().expect("no panic holds it"));
        tensors.extend(loops.iter().flat_map(|each| each.tensors.clone()));
        let (tape, entries) = recorder.finish(tensors)?;
        let mut entries = entries.into_iter();
        let mut next = |count: usize| Vec::from_iter(entries.by_ref().take(count));
        let arguments = next(argument_count);
        let results = next(network.outputs.len());
        let mut scans = HashMap::new();
        for Loop { action, tensors } in loops {
            let mut operands = next(tensors.len());
            let result = operands.pop().expect("its result comes last");
            scans.extend(result.id.map(|id| (id, Step { action, operands, result })));
        }
        Program::new(tape, arguments, results, scans)
    }
}

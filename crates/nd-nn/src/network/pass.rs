//! Taking a batch through a network.

use std::sync::Arc;

use nd_graph::{Tensors, Visitor};
use nd_index::{DType, Error, INFER, Result};
use nd_linalg::Channels;
use nd_tensor::{Tensor, where_};

use super::summary::Open;
use super::{Input, Network, Node, only};
use crate::context::{Pass, Scan};
use crate::layer::Role;
use crate::loss::fitted_mask;
use crate::{Context, Dataset, Inputs, Loss, Mode, Parameters};

/// The examples that are scored at once.
const SCORED: usize = 256;

/// The result of [`Network::apply`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Applied {
    /// Each output, with its last activation.
    pub outputs: Vec<Tensor>,
    /// The same before that activation, as [`Loss::of`] takes them for the cross-entropies. Their features are on axis 1,
    /// wherever the outputs have theirs.
    pub logits: Vec<Tensor>,
    /// What the layers have [added to the loss](Context::add_loss), as a mean over the examples. Only in training does it
    /// include the layers that lead to no output, and a loss that needs no labels.
    pub added_loss: Tensor,
    /// The running statistics that training has changed. Put them among the parameters for the next step.
    pub statistics: Parameters,
}

impl Tensors for Applied {
    fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
        Ok(Self {
            outputs: self.outputs.map_tensors(visitor)?,
            logits: self.logits.map_tensors(visitor)?,
            added_loss: self.added_loss.map_tensors(visitor)?,
            statistics: self.statistics.map_tensors(visitor)?,
        })
    }
}

/// An input or a layer's result, with its features on axis 1.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) tensor: Tensor,
    /// The same before its activation.
    logits: Tensor,
    mask: Option<Tensor>,
}

impl Node {
    pub(super) fn context(
        &self,
        parameters: &Parameters,
        sources: Vec<Value>,
        pass: Pass,
    ) -> Result<Context> {
        let mut own = Parameters::new();
        for declared in &self.parameters {
            let given =
                parameters.get(&declared.name).filter(|given| given.shape() == declared.shape);
            let missing = || {
                Error::invalid(
                    "apply",
                    format_args!(
                        "it needs a parameter {:?} of shape {:?}",
                        declared.name, declared.shape
                    ),
                )
            };
            own.insert(declared.name.clone(), given.ok_or_else(missing)?.clone());
        }
        let (inputs, masks): (Vec<_>, Vec<_>) =
            sources.into_iter().map(|source| (source.tensor, source.mask)).unzip();
        // Sequences with no mask count at each step.
        let mut of_sequences = inputs
            .iter()
            .zip(&masks)
            .filter(|(input, mask)| input.rank() == 3 || mask.is_some())
            .map(|(_, mask)| mask.clone());
        let first = of_sequences.next().flatten();
        let mask = of_sequences.try_fold(first, |either, next| match either.zip(next) {
            Some((either, next)) if either.shape() == next.shape() => {
                either.try_bitor(next).map(Some)
            }
            _ => Ok(None),
        })?;
        let statistics =
            self.parameters.iter().filter(|parameter| parameter.role == Role::Statistic);
        Ok(Context {
            path: self.name.clone(),
            parameters: own,
            statistics: statistics.map(|parameter| parameter.name.clone()).collect(),
            inputs,
            masks,
            mask,
            key: None,
            draws: 0,
            is_unsupervised: false,
            pass,
        })
    }
}

impl Input {
    /// `open` is an axis of examples that may have any length.
    fn check(&self, x: &Tensor, open: Option<usize>) -> Result<()> {
        let fits = |shape: &Vec<usize>| {
            let agrees = |axis: usize| {
                [INFER, x.shape()[axis + 1]].contains(&shape[axis]) || open == Some(axis)
            };
            x.rank() == shape.len() + 1 && (0..shape.len()).all(agrees)
        };
        match self.shapes.first() {
            Some(shape) if !self.shapes.iter().any(fits) => {
                let message = format_args!(
                    "it needs a batch of examples of {}, but the shape is {:?}",
                    Open(shape),
                    x.shape()
                );
                Err(Error::shapes("network", shape, x.shape(), message))
            }
            None if x.rank() < 2 => {
                Err(Error::rank("network", x.shape(), "a batch of examples with features"))
            }
            _ => Ok(()),
        }
    }
}

/// Moves the features of a batch from where the user has them to axis 1.
#[doc(hidden)]
pub fn inward(x: &Tensor, channels: Channels) -> Result<Tensor> {
    if channels == Channels::Last && x.rank() > 2 { x.move_axis(-1, 1) } else { Ok(x.clone()) }
}

/// Undoes [`inward`].
#[doc(hidden)]
pub fn outward(x: &Tensor, channels: Channels) -> Result<Tensor> {
    if channels == Channels::Last && x.rank() > 2 { x.move_axis(1, -1) } else { Ok(x.clone()) }
}

impl Network {
    fn check_mask(&self, x: &Tensor, mask: &Tensor) -> Result<()> {
        let fits = match (x.shape(), mask.shape()) {
            // An imported layer may take time on either axis, or a mask of whole examples.
            ([batch, ..], [rows, _]) if self.origin.is_some() => rows == batch,
            (&[batch, time], steps) => steps == [batch, time],
            (&[batch, time, _], steps) if self.channels == Channels::Last => steps == [batch, time],
            (&[batch, _, time], steps) => steps == [batch, time],
            _ => false,
        };
        if fits {
            return Ok(());
        }
        let message = format_args!(
            "a mask is [batch, time], and one of {:?} does not fit {:?}",
            mask.shape(),
            x.shape()
        );
        Err(Error::shapes("network", mask.shape(), x.shape(), message))
    }

    /// With `is_in_parts`, sequences may have any number of steps.
    pub(super) fn admit(&self, inputs: &Inputs, is_in_parts: bool) -> Result<Vec<Value>> {
        if inputs.0.len() != self.inputs.len() {
            let names = Vec::from_iter(self.inputs.iter().map(|input| &input.name));
            return Err(Error::invalid(
                "network",
                format_args!("it takes the inputs {names:?}, but was given {}", inputs.0.len()),
            ));
        }
        let admit = |(input, (x, mask)): (&Input, &(Tensor, Option<Tensor>))| {
            let time_axis = match x.rank() {
                3 => Some(usize::from(self.channels == Channels::First)),
                2 if !x.dtype().is_float() => Some(0),
                _ => None,
            };
            input
                .check(x, time_axis.filter(|_| is_in_parts))
                .and_then(|()| mask.iter().try_for_each(|mask| self.check_mask(x, mask)))
                .map_err(|error| error.context(format_args!("input {:?}", input.name)))?;
            let mask = mask.as_ref().map(|mask| mask.to_dtype(DType::Bool)).transpose()?;
            let mut tensor = inward(x, self.channels)?;
            // Padding may be anything, and 0 times NaN would reach a gradient.
            if let Some(mask) = mask.as_ref().filter(|_| x.rank() == 3 && self.origin.is_none()) {
                tensor = where_(mask.expand_dims(1)?, tensor, false)?;
            }
            Ok(Value { logits: tensor.clone(), tensor, mask })
        };
        self.inputs.iter().zip(&inputs.0).map(admit).collect()
    }

    /// Returns what `node` makes of its `sources`. `key` is given if it is being trained.
    pub(super) fn step(
        &self,
        node: &Node,
        mut sources: Vec<Value>,
        parameters: &Parameters,
        key: Option<Tensor>,
        is_unsupervised: bool,
        pass: &mut Pass,
    ) -> Result<Value> {
        for source in sources
            .iter_mut()
            .filter(|source| !node.layer.takes_positions() && source.tensor.dtype() != self.dtype)
        {
            source.tensor = self.cast(&source.tensor)?;
        }
        let x = sources[0].tensor.clone();
        let mut cx = Context {
            key,
            is_unsupervised,
            ..node.context(parameters, sources, std::mem::take(pass))?
        };
        let logits = node.layer.forward(&x, &mut cx)?;
        if logits.rank() == 0 || logits.dtype() != self.dtype {
            let message = format_args!(
                "it gives {:?} of {}, and not a batch of {}",
                logits.shape(),
                logits.dtype(),
                self.dtype
            );
            return Err(Error::invalid("network", message));
        }
        *pass = cx.pass;
        Ok(Value { tensor: node.activation.apply(&logits)?, logits, mask: cx.mask })
    }

    /// Returns the value of each output.
    fn run(
        &self,
        parameters: &Parameters,
        inputs: &Inputs,
        mode: &Mode,
        scores: bool,
        pass: &mut Pass,
    ) -> Result<Vec<Value>> {
        let mut values =
            Vec::from_iter(self.admit(inputs, pass.memory.is_some())?.into_iter().map(Some));
        let first = values.len();
        let mut uses = vec![0; first + self.nodes.len()];
        self.outputs.iter().for_each(|output| uses[first + output.node] += 1);
        let mut is_needed = vec![true; self.nodes.len()];
        for (number, node) in self.nodes.iter().enumerate().rev() {
            // A layer that leads to no output may still add to the loss.
            is_needed[number] = scores || uses[first + number] > 0;
            if is_needed[number] {
                node.sources.iter().for_each(|&source| uses[source] += 1);
            }
        }
        pass.batch = inputs.0[0].0.shape()[0];
        // Each value is freed at its last use.
        let mut hand_out = |values: &mut Vec<Option<Value>>, number: usize| {
            uses[number] -= 1;
            if uses[number] == 0 { values[number].take() } else { values[number].clone() }
                .expect("it is still needed")
        };
        for (number, node) in self.nodes.iter().enumerate() {
            if !is_needed[number] {
                values.push(None);
                continue;
            }
            let sources =
                node.sources.iter().map(|&source| hand_out(&mut values, source)).collect();
            let key = match mode {
                Mode::Training(key) if !node.learning.is_frozen => Some(key.stream(number)?),
                _ => None,
            };
            let value =
                self.step(node, sources, parameters, key, scores && node.is_unsupervised, pass);
            values.push(Some(value.map_err(|error| node.blame(error))?));
        }
        Ok(self.outputs.iter().map(|output| hand_out(&mut values, first + output.node)).collect())
    }

    fn visible(&self, values: &[Value]) -> Result<Vec<Tensor>> {
        values
            .iter()
            .zip(&self.outputs)
            .map(|(value, output)| outward(&value.tensor, output.channels))
            .collect()
    }

    /// Returns what it would make of a batch with these `parameters`. It is pure, so it can be differentiated
    /// and compiled.
    ///
    /// # Errors
    /// Fails as [`outputs`](Self::outputs) does, and when a parameter is missing or has another shape.
    pub fn apply(&self, parameters: &Parameters, inputs: &Inputs, mode: &Mode) -> Result<Applied> {
        let mut pass = Pass::default();
        let is_training = matches!(mode, Mode::Training(_));
        let values = self.run(parameters, inputs, mode, is_training, &mut pass)?;
        Ok(Applied {
            outputs: self.visible(&values)?,
            logits: values.into_iter().map(|value| value.logits).collect(),
            added_loss: pass.added_loss(self.dtype)?,
            statistics: pass.statistics,
        })
    }

    /// Returns its outputs outside training, with `scan` in place of each loop over steps.
    #[doc(hidden)]
    pub fn scanned(
        &self,
        parameters: &Parameters,
        inputs: &Inputs,
        scan: Arc<dyn Scan>,
    ) -> Result<Vec<Tensor>> {
        let mut pass = Pass { scan: Some(scan), ..Pass::default() };
        self.visible(&self.run(parameters, inputs, &Mode::Inference, false, &mut pass)?)
    }

    /// Returns the sum of its outputs' losses on a batch, without the penalties.
    pub(crate) fn loss(
        &self,
        parameters: &Parameters,
        batch: &Dataset,
        mode: &Mode,
        pass: &mut Pass,
    ) -> Result<Tensor> {
        let values = self.run(parameters, &batch.inputs, mode, true, pass)?;
        let mut total = pass.added_loss(self.dtype)?;
        let mut labels = batch.labels.0.iter();
        for (output, value) in self.outputs.iter().zip(values) {
            let mut of_output = || {
                let loss = output.loss.ok_or_else(|| {
                    Error::invalid(
                        "loss",
                        "it has no loss; give it one by `Trainer::new` or `set_loss`",
                    )
                })?;
                if loss == Loss::Unsupervised {
                    let idle = || {
                        Error::invalid(
                            "loss",
                            "it is to learn without labels, but no layer adds a loss",
                        )
                    };
                    return if pass.losses.is_empty() {
                        Err(idle())
                    } else {
                        Tensor::scalar(0, self.dtype)
                    };
                }
                let (labels, mask) =
                    labels.next().ok_or_else(|| Error::invalid("loss", "it has no labels"))?;
                let outputs =
                    if loss.activation().is_some() { &value.logits } else { &value.tensor };
                let placed = |x: &Tensor| {
                    if x.rank() == outputs.rank() {
                        inward(x, output.channels)
                    } else {
                        Ok(x.clone())
                    }
                };
                let of_steps = value.mask.clone().filter(|_| outputs.rank() == 3);
                let mask = match (mask.as_ref().map(placed).transpose()?, of_steps) {
                    // In DL4J a mask of labels stands alone.
                    (Some(own), Some(steps)) if self.origin.is_none() => {
                        Some(where_(steps.expand_dims(1)?, fitted_mask(&own, outputs)?, false)?)
                    }
                    (own, steps) => own.or(steps),
                };
                loss.weighted(
                    outputs,
                    &placed(labels)?,
                    mask.as_ref(),
                    output.weights.as_ref(),
                    output.least_share,
                )
            };
            total = total
                .try_add(of_output().map_err(|error| self.nodes[output.node].blame(error))?)?;
        }
        match labels.len() {
            0 => Ok(total),
            extra => Err(Error::invalid(
                "loss",
                format_args!("there are {extra} more sets of labels than outputs that take them"),
            )),
        }
    }

    /// Returns its mean loss on `data` outside training, with its penalties.
    ///
    /// # Errors
    /// Fails when it has no loss, or the data does not fit.
    pub fn score(&self, data: &Dataset) -> Result<f64> {
        Ok(self.mean_loss(&self.parameters, data)?
            + self.penalty(&self.parameters)?.item::<f64>()?)
    }

    pub(crate) fn mean_loss(&self, parameters: &Parameters, data: &Dataset) -> Result<f64> {
        let mut total = 0.0;
        for batch in data.batches(SCORED, None)? {
            let batch = batch?;
            let loss = self.loss(parameters, &batch, &Mode::Inference, &mut Pass::default())?;
            total += loss.item::<f64>()? * batch.count()? as f64;
        }
        Ok(total / data.count()? as f64)
    }

    /// Starts sequences that are fed a few steps at a time.
    #[doc(alias = "rnnTimeStep")]
    pub fn stream(&self) -> Stream<'_> {
        Stream { network: self, memory: Parameters::new() }
    }
}

/// Sequences on their way through a network, whose recurrent layers keep their state from one call to the next.
#[derive(Clone, Debug)]
pub struct Stream<'a> {
    network: &'a Network,
    memory: Parameters,
}

impl Stream<'_> {
    /// Returns the output for the next steps.
    ///
    /// # Errors
    /// Fails when the network has several outputs, or as [`outputs`](Self::outputs) does.
    pub fn output(&mut self, steps: impl Into<Inputs>) -> Result<Tensor> {
        let mut next = self.clone();
        let output = only(next.outputs(steps)?)?;
        *self = next;
        Ok(output)
    }

    /// Returns each output for the next steps.
    ///
    /// # Errors
    /// Fails, and keeps the state that it had, as [`Network::outputs`] does, when the batch changes size, and when a
    /// layer needs whole sequences, as one that is bidirectional or pools over time does.
    pub fn outputs(&mut self, steps: impl Into<Inputs>) -> Result<Vec<Tensor>> {
        let network = self.network;
        let mut pass =
            Pass { memory: Some(self.memory.clone()), is_streaming: true, ..Pass::default() };
        let values =
            network.run(&network.parameters, &steps.into(), &Mode::Inference, false, &mut pass)?;
        self.memory = pass.memory.unwrap_or_default();
        network.visible(&values)
    }
}

//! Putting a network together, and inferring its shapes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use nd_index::{DType, Error, INFER, Result, Shape};
use nd_linalg::Channels;
use nd_random::Rng;
use nd_tensor::trace::{Purpose, Recorder};
use nd_tensor::{KeyExt, Tensor};

use super::pass::{Value, outward};
use super::{Input, Network, Node, Output};
use crate::context::{Advance, Pass, Scan};
use crate::layer::shared;
use crate::training::step::Descent;
use crate::{Inputs, Layer, Parameters, UpdaterState, Vertex};

/// Each open length is traced as both of these, which halve and divide by 3 often. A length that then differs is open too.
const TRIED: [usize; 2] = [2304, 4608];

/// Stands for a loop over steps, of which only the shape is wanted.
#[derive(Debug)]
struct Unrun;

impl Scan for Unrun {
    fn record(
        &self,
        sequences: Vec<Tensor>,
        states: Vec<Tensor>,
        _: Advance<'_>,
    ) -> Result<Tensor> {
        sequences[0].slice_axis(..states[0].shape()[1], 2)
    }
}

impl Network {
    /// Starts a sequence of layers, for examples of this shape. It has no batch axis, and `INFER` is any length.
    pub fn sequential(input: impl Shape) -> Sequential {
        Sequential(Self::graph().input("input", input))
    }

    /// Starts a graph of layers.
    ///
    /// ```
    /// use nd_nn::{Dense, Network, Vertex};
    ///
    /// let residual = Network::graph()
    ///     .input("x", [4])
    ///     .layer("change", Dense::new(4), ["x"])
    ///     .layer("sum", Vertex::Add, ["x", "change"])
    ///     .outputs(["sum"])
    ///     .build(&mut nd_random::Rng::new(0))?;
    /// assert_eq!(residual.parameters()["change.weight"].shape(), [4, 4]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn graph() -> Graph {
        Graph {
            inputs: Vec::new(),
            layers: Vec::new(),
            outputs: Vec::new(),
            dtype: DType::F32,
            channels: Channels::First,
        }
    }
}

#[derive(Clone, Debug)]
struct Named {
    name: String,
    layer: Arc<dyn Layer>,
    sources: Vec<String>,
}

/// A graph of layers that is being put together.
#[derive(Clone, Debug)]
#[must_use]
pub struct Graph {
    inputs: Vec<Input>,
    layers: Vec<Named>,
    outputs: Vec<String>,
    dtype: DType,
    channels: Channels,
}

/// A sequence of layers that is being put together.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sequential(Graph);

impl Sequential {
    /// Adds a layer, and names it by its number, as in `layer0`.
    pub fn layer(self, layer: impl Layer) -> Self {
        let name = format!("layer{}", self.0.layers.len());
        self.named_layer(&name, layer)
    }

    /// Adds a layer with a name of your own.
    pub fn named_layer(self, name: &str, layer: impl Layer) -> Self {
        let source = self.0.layers.last().map_or("input", |last| &last.name).to_owned();
        Self(self.0.layer(name, layer, [source]).outputs([name]))
    }

    /// Sets the dtype of the parameters and outputs. The default is `f32`.
    pub fn dtype(self, dtype: DType) -> Self {
        Self(self.0.dtype(dtype))
    }

    /// Says where inputs, outputs and labels have their features. Layers always see them on axis 1.
    pub fn channels(self, channels: Channels) -> Self {
        Self(self.0.channels(channels))
    }

    /// Infers the shapes, and draws the parameters.
    ///
    /// # Errors
    /// Fails as [`Graph::build`] does.
    pub fn build(self, rng: &mut Rng) -> Result<Network> {
        self.0.build(rng)
    }
}

fn refuse<T>(message: std::fmt::Arguments<'_>) -> Result<T> {
    Err(Error::invalid("build", message))
}

impl Graph {
    /// Adds an input, for examples of this shape. It has no batch axis, and `INFER` is any length.
    pub fn input(mut self, name: &str, shape: impl Shape) -> Self {
        self.inputs.push(Input { name: name.into(), shapes: vec![shape.lengths().into()] });
        self
    }

    /// Adds a layer that takes these inputs or earlier layers. Most take one, and a [`Vertex`] may take several.
    pub fn layer(
        mut self,
        name: &str,
        layer: impl Layer,
        sources: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.layers.push(Named {
            name: name.into(),
            layer: shared(Box::new(layer)),
            sources: sources.into_iter().map(Into::into).collect(),
        });
        self
    }

    /// Names the layers whose results it returns.
    pub fn outputs(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { outputs: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the dtype of the parameters and outputs. The default is `f32`.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    /// Says where inputs, outputs and labels have their features. Layers always see them on axis 1.
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Infers the shapes, and draws the parameters.
    ///
    /// # Errors
    /// Fails when a name is unknown or is used twice, there is no output, or a layer cannot take what it is given.
    /// The error names the layer.
    pub fn build(self, rng: &mut Rng) -> Result<Network> {
        if !self.dtype.is_float() {
            return Err(Error::dtype("build", self.dtype));
        }
        let (nodes, outputs) = self.linked()?;
        let mut network = Network {
            inputs: self.inputs,
            nodes: Vec::new(),
            outputs,
            dtype: self.dtype,
            channels: self.channels,
            parameters: Parameters::new(),
            normalizers: BTreeMap::new(),
            updater_state: UpdaterState::new(),
            descent: Descent::default(),
            seed: rng.integers([], 0..=i64::MAX)?.item()? as u64,
            truncation: None,
            origin: None,
        };
        let recorder = Recorder::start(Purpose::Plan);
        let mut trials = network.trials(&nodes, &recorder)?;
        for mut node in nodes {
            network
                .settle(&mut node, &mut trials, rng)
                .map_err(|error| node.blame(error).during("build"))?;
            network.nodes.push(node);
        }
        Ok(network)
    }

    /// Returns the nodes, still with no parameters or shapes, and the outputs.
    fn linked(&self) -> Result<(Vec<Node>, Vec<Output>)> {
        let names = self
            .inputs
            .iter()
            .map(|input| &input.name)
            .chain(self.layers.iter().map(|layer| &layer.name));
        let mut numbers = HashMap::new();
        for (number, name) in names.enumerate() {
            if numbers.insert(name, number).is_some() {
                return refuse(format_args!("the name {name:?} is used twice"));
            }
        }
        let mut nodes = Vec::new();
        for (own, Named { name, layer, sources }) in (self.inputs.len()..).zip(&self.layers) {
            if sources.is_empty() || sources.len() > 1 && !layer.takes_several() {
                return refuse(format_args!(
                    "layer {name:?} cannot take {} inputs; `Vertex::Concat` joins several",
                    sources.len()
                ));
            }
            let earlier = |source| match numbers.get(source) {
                Some(&number) if number < own => Ok(number),
                _ => refuse(format_args!(
                    "layer {name:?} takes {source:?}, which is no input or earlier layer"
                )),
            };
            nodes.push(Node::new(
                name,
                layer.clone(),
                sources.iter().map(earlier).collect::<Result<_>>()?,
            ));
        }
        if self.outputs.is_empty()
            || HashSet::<&String>::from_iter(&self.outputs).len() < self.outputs.len()
        {
            return refuse(format_args!(
                "it needs some layers as its outputs, each once, but has {:?}",
                self.outputs
            ));
        }
        let output =
            |name| match numbers.get(name).and_then(|number| number.checked_sub(self.inputs.len()))
            {
                Some(node) => Ok(Output::new(node, self.channels)),
                None => refuse(format_args!("the output {name:?} is no layer")),
            };
        Ok((nodes, self.outputs.iter().map(output).collect::<Result<_>>()?))
    }
}

impl Network {
    /// Returns a tensor with no elements for each input: once, or twice if a length is open.
    fn trials(&self, nodes: &[Node], recorder: &Recorder) -> Result<Vec<Vec<Value>>> {
        let parts = |node: &Node| match (&*node.layer as &dyn std::any::Any).downcast_ref() {
            Some(&Vertex::Unstack { count, .. }) => count,
            _ => 1,
        };
        let batch = nodes.iter().map(parts).fold(1, usize::max);
        let is_open = self.inputs.iter().any(|input| input.shapes[0].contains(&INFER));
        let trial = |&open: &usize| {
            let zeros = |input: &Input| {
                let lengths =
                    input.shapes[0].iter().map(|&len| if len == INFER { open } else { len });
                Ok((
                    recorder.argument(
                        &Tensor::scalar(0, self.dtype)?
                            .broadcast_to(Vec::from_iter([batch].into_iter().chain(lengths)))?,
                    )?,
                    None,
                ))
            };
            self.admit(&Inputs(self.inputs.iter().map(zeros).collect::<Result<_>>()?), false)
        };
        TRIED[..1 + usize::from(is_open)].iter().map(trial).collect()
    }

    /// Has `node` declare and draw its parameters, and runs it in each trial to learn its shape.
    fn settle(&mut self, node: &mut Node, trials: &mut [Vec<Value>], rng: &mut Rng) -> Result<()> {
        let declare = |values: &Vec<Value>| {
            node.layer.parameters(&values[node.sources[0]].tensor.shape()[1..])
        };
        let mut declared = trials.iter().map(declare).collect::<Result<Vec<_>>>()?;
        if declared.first() != declared.last() {
            return refuse(format_args!("its parameters depend on a length that is open"));
        }
        node.declare(declared.remove(0));
        for parameter in &node.parameters {
            if self
                .parameters
                .insert(parameter.name.clone(), parameter.draw(&rng.key(), self.dtype)?)
                .is_some()
            {
                return refuse(format_args!(
                    "the parameter {:?} is declared twice",
                    parameter.name
                ));
            }
        }
        let mut shapes = Vec::new();
        for values in trials {
            let sources = node.sources.iter().map(|&source| values[source].clone()).collect();
            let value = self.step(
                node,
                sources,
                &self.parameters,
                None,
                false,
                &mut Pass { scan: Some(Arc::new(Unrun)), ..Pass::default() },
            )?;
            shapes.push(outward(&value.tensor, self.channels)?.shape()[1..].to_vec());
            values.push(value);
        }
        let lengths = shapes[0].iter().zip(&shapes[shapes.len() - 1]);
        node.shape = Some(lengths.map(|(&a, &b)| if a == b { a } else { INFER }).collect());
        Ok(())
    }
}

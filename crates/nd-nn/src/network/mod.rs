//! A network: its layers, its parameters, and how far it has been trained.

mod build;
mod pass;
mod summary;

use std::any::Any;
use std::sync::Arc;

use nd_index::{DType, Error, Result};
use nd_linalg::Channels;
use nd_tensor::Tensor;

pub use self::build::{Graph, Sequential};
pub use self::pass::{Applied, Stream};
use crate::context::Pass;
use crate::{
    Activation, Context, Inputs, Layer, Learning, Loss, Mode, Parameter, Parameters, UpdaterState,
};

/// Layers in a sequence or a graph, with their parameters. It prints as a summary.
///
/// It keeps its loss, its updaters' state and its step count, so that training resumes. Clones share their memory.
#[derive(Clone, Debug)]
#[doc(alias("MultiLayerNetwork", "ComputationGraph"))]
pub struct Network {
    pub(crate) inputs: Vec<Input>,
    /// Each comes after its sources.
    pub(crate) nodes: Vec<Node>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) dtype: DType,
    pub(crate) channels: Channels,
    pub(crate) parameters: Parameters,
    pub(crate) updater_state: UpdaterState,
    /// Shuffling and dropout follow it and the counts.
    pub(crate) seed: u64,
    /// The most steps that a gradient goes back.
    pub(crate) truncation: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    name: String,
    /// That of an example, with `INFER` for any length.
    shape: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) name: String,
    layer: Arc<dyn Layer>,
    /// The values that it takes. The inputs are numbered first, and then the nodes.
    sources: Vec<usize>,
    activation: Activation,
    /// They have their full names.
    pub(crate) parameters: Vec<Parameter>,
    /// That of its result for an example, as an input's is.
    shape: Vec<usize>,
    pub(crate) learning: Learning,
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    node: usize,
    loss: Option<Loss>,
}

impl Network {
    /// Returns the dtype of its parameters and outputs.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Returns its weights and running statistics.
    #[doc(alias("params", "paramTable", "state_dict"))]
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// Replaces those of its parameters that are named, each cast to its dtype.
    ///
    /// # Errors
    /// Fails, and changes nothing, when it has no parameter of some name and shape.
    #[doc(alias("setParams", "load_state_dict"))]
    pub fn set_parameters(
        &mut self,
        parameters: impl IntoIterator<Item = (impl Into<String>, impl Into<Tensor>)>,
    ) -> Result<()> {
        let mut checked = Vec::new();
        for (name, value) in parameters {
            let name = name.into();
            let value: Tensor = value.into();
            let Some(old) = self.parameters.get(&name) else {
                return Err(Error::invalid(
                    "set_parameters",
                    format_args!("there is no parameter {name:?}"),
                ));
            };
            if old.shape() != value.shape() {
                let message =
                    format_args!("{name:?} has shape {:?}, not {:?}", old.shape(), value.shape());
                return Err(Error::shapes("set_parameters", old.shape(), value.shape(), message));
            }
            checked.push((name, self.cast(&value)?));
        }
        self.parameters.extend(checked);
        Ok(())
    }

    /// Returns its output for a batch, with the last activation.
    ///
    /// # Errors
    /// Fails when it has several outputs, or as [`outputs`](Self::outputs) does.
    #[doc(alias = "predict")]
    pub fn output(&self, inputs: impl Into<Inputs>) -> Result<Tensor> {
        only(self.outputs(inputs)?)
    }

    /// Returns each of its outputs for a batch.
    ///
    /// # Errors
    /// Fails when an input or a mask does not fit, or a layer fails. The error names it.
    pub fn outputs(&self, inputs: impl Into<Inputs>) -> Result<Vec<Tensor>> {
        Ok(self.apply(&self.parameters, &inputs.into(), &Mode::Inference)?.outputs)
    }

    /// Returns how many batches it has been trained on.
    #[doc(alias = "getIterationCount")]
    pub fn steps(&self) -> usize {
        self.updater_state.steps()
    }

    /// Returns how the layer `name` is trained.
    ///
    /// # Errors
    /// Fails when there is no such layer.
    pub fn learning_mut(&mut self, name: &str) -> Result<&mut Learning> {
        let number = self.find(name)?;
        Ok(&mut self.nodes[number].learning)
    }

    /// Sets the loss of the output `name`. A [`Trainer`](crate::Trainer) sets that of all.
    ///
    /// # Errors
    /// Fails when there is no such output, or the loss includes another activation than the layer has.
    pub fn set_loss(&mut self, name: &str, loss: Loss) -> Result<()> {
        let number = self.find(name)?;
        let refuse = |why: std::fmt::Arguments<'_>| {
            Err(Error::invalid("set_loss", why).context(format_args!("layer {name:?}")))
        };
        let Some(output) = self.outputs.iter_mut().find(|output| output.node == number) else {
            return refuse(format_args!("it is not an output"));
        };
        let own = self.nodes[number].layer.final_activation();
        let is_source =
            self.nodes.iter().any(|node| node.sources.contains(&(self.inputs.len() + number)));
        let activation = match loss.activation() {
            Some(included) if own == Activation::Identity && !is_source => included,
            Some(included) if included != own => {
                return refuse(format_args!(
                    "{loss:?} needs it to end in {included:?}, not {own:?}"
                ));
            }
            _ => own,
        };
        output.loss = Some(loss);
        self.nodes[number].activation = activation;
        Ok(())
    }

    pub(crate) fn set_each_loss(&mut self, loss: Loss) -> Result<()> {
        let names =
            Vec::from_iter(self.outputs.iter().map(|output| self.nodes[output.node].name.clone()));
        names.iter().try_for_each(|name| self.set_loss(name, loss))
    }

    fn find(&self, name: &str) -> Result<usize> {
        let found = self.nodes.iter().position(|node| node.name == name);
        found.ok_or_else(|| Error::invalid("network", format_args!("there is no layer {name:?}")))
    }

    /// Returns the layer `name` as an `L`, with a context outside training.
    pub(crate) fn enter<L: Layer>(&self, name: &str) -> Result<(&L, Context)> {
        let node = &self.nodes[self.find(name)?];
        let layer = (&*node.layer as &dyn Any).downcast_ref();
        let layer = layer.ok_or_else(|| {
            Error::invalid("network", format_args!("the layer {name:?} is a {}", node.kind()))
        })?;
        Ok((layer, node.context(&self.parameters, Vec::new(), Pass::default())?))
    }

    fn cast(&self, x: &Tensor) -> Result<Tensor> {
        if x.dtype().is_complex() {
            Err(Error::dtype("network", x.dtype()))
        } else {
            x.to_dtype(self.dtype)
        }
    }
}

fn only(outputs: Vec<Tensor>) -> Result<Tensor> {
    let count = outputs.len();
    let [only] = outputs.try_into().map_err(|_| {
        Error::invalid("output", format_args!("the network has {count}; call `outputs`"))
    })?;
    Ok(only)
}

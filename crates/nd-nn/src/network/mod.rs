//! A network: its layers, its parameters, and how far it has been trained.

mod build;
pub(crate) mod pass;
mod summary;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use nd_index::{DType, Error, Result};
use nd_linalg::Channels;
use nd_tensor::Tensor;

pub use self::build::{Graph, Sequential};
pub use self::pass::{Applied, Stream};
use crate::context::Pass;
use crate::training::step::Descent;
use crate::{
    Activation, Context, Conv, Dense, Inputs, Layer, Learning, Loss, Mode, Normalizer, Parameter,
    Parameters, UpdaterState,
};

/// Layers in a sequence or a graph, with their parameters. It prints as a summary.
///
/// It keeps its loss, its updaters' state and its step count, so that training resumes. Clones share their memory.
#[derive(Clone, Debug)]
#[doc(alias("MultiLayerNetwork", "ComputationGraph"))]
pub struct Network {
    #[doc(hidden)]
    pub inputs: Vec<Input>,
    /// Each comes after its sources.
    #[doc(hidden)]
    pub nodes: Vec<Node>,
    #[doc(hidden)]
    pub outputs: Vec<Output>,
    #[doc(hidden)]
    pub dtype: DType,
    #[doc(hidden)]
    pub channels: Channels,
    #[doc(hidden)]
    pub parameters: Parameters,
    #[doc(hidden)]
    pub normalizers: BTreeMap<String, Normalizer>,
    #[doc(hidden)]
    pub updater_state: UpdaterState,
    #[doc(hidden)]
    pub descent: Descent,
    /// Shuffling and dropout follow it and the counts.
    #[doc(hidden)]
    pub seed: u64,
    /// The most steps that a gradient goes back.
    #[doc(hidden)]
    pub truncation: Option<usize>,
    /// What an importer needs to write it back. Its layers then see masked steps as they were given.
    #[doc(hidden)]
    pub origin: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Input {
    pub name: String,
    /// Those that an example may have, with `INFER` for any length. If there are none, the layers decide.
    pub shapes: Vec<Vec<usize>>,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Node {
    pub name: String,
    pub layer: Arc<dyn Layer>,
    /// The values that it takes. The inputs are numbered first, and then the nodes.
    pub sources: Vec<usize>,
    pub activation: Activation,
    /// They have their full names, and are sorted by them.
    pub parameters: Vec<Parameter>,
    /// That of its result for an example, as an input's is, if it is known.
    pub shape: Option<Vec<usize>>,
    pub learning: Learning,
    /// What a trainer or a file has set. Where `learning` differs, the user has.
    pub common_learning: Learning,
    /// Whether it is an output that learns without labels.
    pub is_unsupervised: bool,
}

impl Node {
    /// Returns one with no parameters, no shape and no updater.
    pub fn new(name: &str, layer: Arc<dyn Layer>, sources: Vec<usize>) -> Self {
        Self {
            name: name.into(),
            activation: layer.final_activation(),
            layer,
            sources,
            parameters: Vec::new(),
            shape: None,
            learning: Learning::default(),
            common_learning: Learning::default(),
            is_unsupervised: false,
        }
    }

    /// Takes each setting of `common` that the user has not made for it alone.
    pub(crate) fn set_common_learning(&mut self, common: Learning) {
        fn follow<T: Clone + PartialEq>(own: &mut T, old: &T, new: &T) {
            if own == old {
                *own = new.clone();
            }
        }
        let old = &self.common_learning;
        let own = &mut self.learning;
        follow(&mut own.updater, &old.updater, &common.updater);
        follow(&mut own.bias_updater, &old.bias_updater, &common.bias_updater);
        follow(&mut own.penalty, &old.penalty, &common.penalty);
        follow(&mut own.bias_penalty, &old.bias_penalty, &common.bias_penalty);
        follow(&mut own.clipping, &old.clipping, &common.clipping);
        self.common_learning = common;
    }

    /// Gives it the parameters that its layer declares.
    pub fn declare(&mut self, parameters: impl IntoIterator<Item = Parameter>) {
        self.parameters =
            parameters.into_iter().map(|parameter| parameter.within(&self.name)).collect();
        self.parameters.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Output {
    pub node: usize,
    /// Where it and its labels have their features.
    pub channels: Channels,
    pub loss: Option<Loss>,
    /// What the loss of each feature counts for.
    pub weights: Option<Tensor>,
    /// The least probability that a cross-entropy goes by, as in DL4J, or 0.
    pub least_share: f64,
}

impl Output {
    /// Returns one with no loss.
    pub fn new(node: usize, channels: Channels) -> Self {
        Self { node, channels, loss: None, weights: None, least_share: 0.0 }
    }
}

impl Network {
    /// Returns the dtype of its parameters and outputs.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Lists the names of its inputs, in the order that it takes them.
    pub fn input_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.inputs.iter().map(|input| &*input.name)
    }

    /// Lists the names of the layers that are its outputs, in the order that it gives them.
    pub fn output_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.outputs.iter().map(|output| &*self.nodes[output.node].name)
    }

    /// Lists the names of its layers. Each comes after those that it takes.
    pub fn layer_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.nodes.iter().map(|node| &*node.name)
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

    /// Returns the normalizers that it keeps, by the name of their input, or of the output whose labels they scale.
    /// They are saved with it, and it does not apply them.
    pub fn normalizers(&self) -> &BTreeMap<String, Normalizer> {
        &self.normalizers
    }

    /// Keeps `normalizer` for the input or the output `name`. The input of a sequence of layers is `input`.
    ///
    /// # Errors
    /// Fails when there is no such input or output.
    pub fn set_normalizer(&mut self, name: &str, normalizer: Normalizer) -> Result<()> {
        if !self.input_names().chain(self.output_names()).any(|own| own == name) {
            return Err(Error::invalid(
                "set_normalizer",
                format_args!("there is no input or output {name:?}"),
            ));
        }
        let has_axes = self
            .inputs
            .iter()
            .any(|input| input.name == name && input.shapes.iter().any(|shape| shape.len() > 1));
        if has_axes && normalizer.origin.rank() > 0 && normalizer.channels != self.channels {
            return Err(Error::invalid(
                "set_normalizer",
                "it was fitted to another axis than the one that has the features",
            ));
        }
        self.normalizers.insert(name.into(), normalizer);
        Ok(())
    }

    /// Returns the same network with the layers of these names as its outputs.
    #[doc(hidden)]
    pub fn ending_at(&self, names: &[&str]) -> Result<Self> {
        let output = |name: &&str| {
            let node = self.find(name)?;
            let known = self.outputs.iter().find(|output| output.node == node).cloned();
            Ok(known.unwrap_or(Output::new(node, self.channels)))
        };
        Ok(Self { outputs: names.iter().map(output).collect::<Result<_>>()?, ..self.clone() })
    }

    /// Returns how many batches it has been trained on since it got its updater.
    #[doc(alias = "getIterationCount")]
    pub fn steps(&self) -> usize {
        self.updater_state.steps()
    }

    /// Returns how the layer `name` is trained. A setting that you change there outlasts any [`Trainer`](crate::Trainer).
    /// One that you leave as the last trainer or the file set it, or at its default, follows the next.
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
    /// Fails when there is no such output, a setting of the loss is out of range, or it needs another activation
    /// than the layer has.
    pub fn set_loss(&mut self, name: &str, loss: Loss) -> Result<()> {
        let number = self.find(name)?;
        let refuse = |why: std::fmt::Arguments<'_>| {
            Err(Error::invalid("set_loss", why).context(format_args!("layer {name:?}")))
        };
        let Some(output) = self.outputs.iter_mut().find(|output| output.node == number) else {
            return refuse(format_args!("it is not an output"));
        };
        loss.check_settings().map_err(|error| error.context(format_args!("layer {name:?}")))?;
        let own = self.nodes[number].layer.final_activation();
        let is_source =
            self.nodes.iter().any(|node| node.sources.contains(&(self.inputs.len() + number)));
        let layer = &*self.nodes[number].layer as &dyn Any;
        let gives_logits =
            own == Activation::Identity && (layer.is::<Dense>() || layer.is::<Conv>());
        if gives_logits && matches!(loss, Loss::CrossEntropy | Loss::KlDivergence) {
            return refuse(format_args!(
                "{loss:?} takes probabilities; give it a softmax, or use `SoftmaxCrossEntropy`"
            ));
        }
        if gives_logits && matches!(loss, Loss::FMeasure { .. }) {
            return refuse(format_args!(
                "{loss:?} takes probabilities; give it a sigmoid or a softmax"
            ));
        }
        let activation = match loss.activation() {
            Some(included) if own == Activation::Identity && !is_source => included,
            Some(included) if included != own => {
                return refuse(format_args!(
                    "{loss:?} needs it to end in {included:?}, not {own:?}"
                ));
            }
            _ => own,
        };
        if output.loss.replace(loss).is_some_and(|old| old != loss) {
            output.weights = None;
            output.least_share = 0.0;
        }
        self.nodes[number].is_unsupervised = loss == Loss::Unsupervised;
        self.nodes[number].activation = activation;
        Ok(())
    }

    pub(crate) fn set_each_loss(&mut self, loss: Loss) -> Result<()> {
        let names = Vec::from_iter(self.output_names().map(String::from));
        names.iter().try_for_each(|name| self.set_loss(name, loss))
    }

    fn find(&self, name: &str) -> Result<usize> {
        let found = self.nodes.iter().position(|node| node.name == name);
        found.ok_or_else(|| Error::invalid("network", format_args!("there is no layer {name:?}")))
    }

    /// Returns the layer `name` as an `L`, with a context outside training.
    pub(crate) fn enter<L: Layer>(&self, name: &str) -> Result<(&L, Context)> {
        let node = &self.nodes[self.find(name)?];
        let layer = (node.layer.core().unwrap_or(&*node.layer) as &dyn Any).downcast_ref();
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

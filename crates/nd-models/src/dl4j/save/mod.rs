//! From a network to a zip.

mod built;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use nd_index::{INFER, Result};
use nd_linalg::Channels;
use nd_nn::Network;
use nd_nn::anatomy::{Node, Order, Output};
use nd_tensor::Tensor;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, Vertex};
use super::config::{Config, each_layer, merged, object};
use super::functions::{read_loss, write_activation, write_loss, write_own_loss};
use super::import::Imported;
use super::load::{
    self, COEFFICIENTS, CONFIGURATION, DTYPES, NORMALIZER, OUR_UPDATER_STATE, OURS, Origin,
    UPDATER_STATE,
};
use super::{KernelLayout, Options, layout, learning, normalizer, refuse};

/// What [`save`] has written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// Whether DL4J opens it as a `ComputationGraph`, and not as a `MultiLayerNetwork`.
    pub is_graph: bool,
    /// Where DL4J will do otherwise than the network does. [`load`](super::load) gives the network as it is.
    pub differences: Vec<String>,
}

/// Writes a zip that DL4J 1.0.0-M2.1 opens, with the network's updaters, their state and its normalizers.
///
/// The file takes its place only once it is written, as with any other file.
///
/// # Errors
/// Fails when DL4J has no such layer as one of the network's, or when writing fails.
#[doc(alias = "writeModel")]
pub fn save(path: impl AsRef<Path>, network: &Network) -> Result<Saved> {
    let path = path.as_ref();
    let write = || {
        let (members, saved) = Writer::new(network).members()?;
        nd_io::nd4j::members::save(path, members).map(|()| saved)
    };
    write().map_err(|error| error.context(format_args!("{path:?}")).during("save"))
}

/// The name and the bytes of a member of the zip.
type Member = (String, Vec<u8>);

struct Writer<'a> {
    network: &'a Network,
    origin: Option<&'a Origin>,
    vertices: Vec<Vertex>,
    /// For each input and node so far, the vertex that gives its value.
    values: Vec<String>,
    /// For each node that is an output, the vertex that has its loss.
    ends: BTreeMap<usize, String>,
    /// What each vertex has for us alone.
    ours: Value,
    differences: BTreeSet<String>,
}

fn write_shape(shape: &[usize]) -> Value {
    shape.iter().map(|&len| (len != INFER).then_some(len)).collect()
}

fn encode(row: &Tensor) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    nd_io::nd4j::write(&mut bytes, row).map(|()| bytes)
}

impl<'a> Writer<'a> {
    fn new(network: &'a Network) -> Self {
        Self {
            network,
            origin: network.origin.as_ref().and_then(|origin| origin.downcast_ref()),
            vertices: Vec::new(),
            values: network.inputs.iter().map(|input| input.name.clone()).collect(),
            ends: BTreeMap::new(),
            ours: json!({}),
            differences: BTreeSet::new(),
        }
    }

    fn members(mut self) -> Result<(Vec<Member>, Saved)> {
        let network = self.network;
        for (number, node) in network.nodes.iter().enumerate() {
            self.add(number, node).map_err(|error| node.blame(error))?;
        }
        let mut blueprint = Blueprint {
            inputs: self.values[..network.inputs.len()].into(),
            vertices: std::mem::take(&mut self.vertices),
            outputs: network.outputs.iter().map(|output| self.ends[&output.node].clone()).collect(),
            is_graph: true,
            settings: Value::Null,
        };
        blueprint.is_graph =
            self.origin.is_some_and(|origin| origin.is_graph) || !blueprint.is_sequence();

        // The parameters go where reading this configuration would look for them.
        let options = self
            .origin
            .map_or_else(Options::new, |origin| origin.options.clone())
            .kernel_layout(KernelLayout::Milestone);
        let options = Options { has_old_depthwise: false, ..options };
        let parts = load::parts(&blueprint, &options)?;
        let slots = load::placed(&blueprint, &parts);
        let mut members = self.origin.map(|origin| origin.members.clone()).unwrap_or_default();
        let coefficients = layout::write_parameters(&slots, &network.parameters, network.dtype)?;
        if coefficients.is_none() {
            members.insert("noParams.marker".into(), Vec::new());
        }
        members.insert(
            COEFFICIENTS.into(),
            coefficients.as_ref().map(encode).transpose()?.unwrap_or_default(),
        );
        let mut ages = BTreeMap::new();
        if network.descent.obstacle.is_none() {
            let state;
            (state, ages) =
                layout::write_moments(&slots, &network.updater_state.moments, network.dtype)?;
            members.remove(UPDATER_STATE);
            if let Some(state) = state.filter(|_| !network.updater_state.moments.is_empty()) {
                let is_stuck = |layer: Config<'_>| {
                    layer.class() == "Bidirectional"
                        && layer.wrapped().is_some_and(|one| one.class() == "LastTimeStep")
                };
                let is_trainable = !slots.iter().any(|placed| placed.layer.nest().any(is_stuck));
                if !is_trainable {
                    self.differences.insert("DL4J runs a bidirectional layer that gives its last step, but cannot train it".into());
                }
                members.insert(
                    if is_trainable { UPDATER_STATE } else { OUR_UPDATER_STATE }.into(),
                    encode(&state)?,
                );
            }
        }
        ages.retain(|_, age| *age != network.steps());
        if self.origin.is_none_or(|origin| origin.normalizers != network.normalizers) {
            members.extend(normalizer::write(network)?.map(|bytes| (NORMALIZER.into(), bytes)));
        }
        blueprint.settings = self.settings(ages);
        let text = serde_json::to_vec_pretty(&blueprint.to_json()).expect("its keys are texts");
        let members = [(CONFIGURATION.into(), text)].into_iter().chain(members).collect();
        Ok((
            members,
            Saved {
                is_graph: blueprint.is_graph,
                differences: self.differences.into_iter().collect(),
            },
        ))
    }

    /// Returns the top level of the configuration.
    fn settings(&mut self, ages: BTreeMap<String, usize>) -> Value {
        let network = self.network;
        let mut ours = json!({ "layers": self.ours.take() });
        if !ages.is_empty() {
            self.differences.insert(
                "DL4J will count the steps of each updater from the network's first".into(),
            );
            ours["ages"] = json!(ages);
        }
        if network.descent.order != Order::Current {
            self.differences.insert("DL4J will train in its present order, and not in that of the release that made the network".into());
            ours["order"] = format!("{:?}", network.descent.order).into();
        }
        if network.channels == Channels::Last {
            self.differences
                .insert("DL4J will take and give the features on axis 1, and not last".into());
            ours["channels"] = "NHWC".into();
        }
        ours["obstacle"] = json!(network.descent.obstacle);
        if self.origin.is_none() {
            ours["inputs"] = network
                .inputs
                .iter()
                .map(|input| (&input.name, input.shapes.first().map(|shape| write_shape(shape))))
                .collect();
        }
        let mut settings = json!({
            "dataType": DTYPES.iter().find(|(_, dtype)| *dtype == network.dtype).map(|(name, _)| name),
            "iterationCount": network.steps(),
            "epochCount": network.updater_state.epochs(),
            "cacheMode": "NONE",
            "validateOutputLayerConfig": false,
            "inferenceWorkspaceMode": "ENABLED",
            "trainingWorkspaceMode": "ENABLED",
            OURS: ours,
        });
        if network.descent.obstacle.is_none() {
            settings["backpropType"] =
                if network.truncation.is_some() { "TruncatedBPTT" } else { "Standard" }.into();
            for key in ["tbpttFwdLength", "tbpttBackLength"] {
                settings[key] = network.truncation.unwrap_or(20).min(i32::MAX as usize).into();
            }
        }
        merged(self.origin.map_or(json!({}), |origin| origin.settings.clone()), settings)
    }

    /// Adds the vertices that stand for a node.
    fn add(&mut self, number: usize, node: &Node) -> Result<()> {
        let output = self.network.outputs.iter().find(|output| output.node == number);
        let mut sources =
            Vec::from_iter(node.sources.iter().map(|&source| self.values[source].clone()));
        self.values.push(node.name.clone());
        self.ends.insert(number, node.name.clone());
        if let Some(loss) = output.and_then(|output| output.loss) {
            self.ours[&node.name]["loss"] = write_own_loss(loss);
        }
        if let Some(Imported { config, part }) = (&*node.layer as &dyn Any).downcast_ref() {
            sources.truncate(sources.len() - usize::from(part.consults.is_some()));
            let config = self.imported(node, config.clone(), output)?;
            return self.push(&node.name, sources, config, Some(node));
        }
        self.ours[&node.name]["shape"] = json!(node.shape.as_deref().map(write_shape));
        self.built(number, node, sources, output)
    }

    /// Returns the configuration of an imported vertex, with the loss that it has now.
    fn imported(
        &mut self,
        node: &Node,
        mut config: Value,
        output: Option<&Output>,
    ) -> Result<Value> {
        let Some((loss, output)) = output.and_then(|output| Some((output.loss?, output))) else {
            return Ok(config);
        };
        let written = write_loss(loss, output.weights.as_ref())?;
        let activation = write_activation(node.activation)?;
        let mut is_placed = written.is_none();
        each_layer(
            config.pointer_mut("/layerConf/layer").unwrap_or(&mut Value::Null),
            &mut |layer| {
                let old = Config(layer).get("lossFn");
                let is_dense = Config(layer).class() == "DenseLayer"
                    && !Config(layer).flag("hasLayerNorm", false);
                if is_placed || old.is_none() && !is_dense {
                    return;
                }
                is_placed = true;
                if old.is_none_or(|old| read_loss(old, node.activation) != Some(loss))
                    || node.activation != node.layer.final_activation()
                {
                    let fields = json!({ "lossFn": written, "activationFn": activation });
                    *layer = merged(
                        layer.take(),
                        if is_dense { object("OutputLayer", fields) } else { fields },
                    );
                }
            },
        );
        if !is_placed {
            if node.activation != node.layer.final_activation() {
                return Err(refuse("DL4J has no such layer with a loss"));
            }
            self.differences.insert(format!("DL4J will see no loss on layer {:?}", node.name));
        }
        Ok(config)
    }

    /// Adds a vertex. Its layer gets its name, and the way that `node` is trained.
    fn push(
        &mut self,
        name: &str,
        sources: Vec<String>,
        mut config: Value,
        node: Option<&Node>,
    ) -> Result<()> {
        let network = self.network;
        if let Some(conf) = config.get_mut("layerConf") {
            let mut layer = conf["layer"].take();
            if let Some(node) = node.filter(|_| network.descent.obstacle.is_none()) {
                layer = self.with_learning(layer, node)?;
            }
            each_layer(&mut layer, &mut |layer| {
                layer["layerName"] = name.into();
                // Its keys have an order, and DL4J makes it anew.
                layer.as_object_mut().and_then(|fields| fields.remove("layerParams"));
                layer.get_mut("useLogStd").into_iter().for_each(|flag| *flag = false.into());
            });
            // DL4J lists them anew, once it has seen whether they name a variance.
            let variables = if Config(&layer).class() == "BatchNormalization" {
                json!(["var"])
            } else {
                json!([])
            };
            let fresh = json!({ "optimizationAlgo": "STOCHASTIC_GRADIENT_DESCENT", "minimize": true, "cacheMode": "NONE", "maxNumLineSearchIterations": 5 });
            let kept = if network.descent.obstacle.is_some() { conf.take() } else { fresh };
            *conf = merged(
                kept,
                json!({ "layer": layer, "variables": variables, "seed": network.seed as i64, "miniBatch": !network.descent.sums }),
            );
        }
        self.vertices.push(Vertex { name: name.into(), sources, config });
        Ok(())
    }

    fn with_learning(&mut self, mut layer: Value, node: &Node) -> Result<Value> {
        let [theirs, ours] = learning::write(
            Config(&layer).innermost(),
            &node.learning,
            &self.network.updater_state,
        )?;
        if !node.learning.is_frozen
            && ours.as_object().into_iter().flatten().any(|(_, updater)| !updater.is_null())
        {
            self.differences.insert(
                "DL4J lacks the schedule of a rate, and will keep the rate that is due now".into(),
            );
        }
        let settings = &mut self.ours[&node.name]["settings"];
        *settings = merged(ours, settings.take());
        each_layer(&mut layer, &mut |layer| {
            if !node.learning.is_frozen && Config(layer).class().starts_with("FrozenLayer") {
                *layer = Config(layer).wrapped().map_or(Value::Null, |inner| inner.0.clone());
            }
            if Config(layer).wrapped().is_none() {
                *layer = merged(layer.take(), theirs.clone());
                learning::clear_unsupported(layer);
            }
        });
        if node.learning.is_frozen && !learning::is_frozen(Config(&layer)) {
            layer = object("FrozenLayerWithBackprop", json!({ "underlying": layer }));
        }
        Ok(layer)
    }
}

//! From a blueprint and its parts to a network's inputs, nodes and outputs.

use std::collections::HashMap;
use std::sync::Arc;

use nd_index::{INFER, Result};
use nd_linalg::Channels;
use nd_nn::anatomy::{Input, Node, Output};
use nd_nn::{Loss, Network};
use serde_json::Value;

use super::blueprint::Blueprint;
use super::config::{Config, each_layer, merged};
use super::import::{self, Imported, Part, Site};
use super::load::{cause, obstruct};
use super::{Options, functions, learning, refuse};

/// Tells whether a vertex gives as many axes and features as it takes, whatever those are.
fn keeps_features(vertex: Config<'_>) -> bool {
    let class = vertex.layer().unwrap_or(vertex).innermost().class();
    let families = [
        "Activation",
        "BatchNorm",
        "Cropping",
        "Dropout",
        "LocalResponse",
        "Scale",
        "Shift",
        "Subsampling",
        "Upsampling",
        "ZeroPadding",
    ];
    vertex.get("preProcessor").is_none() && families.iter().any(|family| class.starts_with(family))
}

fn read_shape(config: Config<'_>) -> Option<Vec<usize>> {
    Some(
        config
            .0
            .as_array()?
            .iter()
            .map(|len| len.as_u64().map_or(INFER, |len| len as usize))
            .collect(),
    )
}

/// Gives our own `settings` to `layer`, and to each layer within it.
fn add_settings(layer: &mut Value, settings: Config<'_>) -> Result<()> {
    /// Each gets a copy, so without a limit a small file could take much memory.
    const MOST_LAYERS: usize = 16;

    // Settings that held a layer would be given to that one too, without end.
    if settings.wrapped().is_some() {
        return Err(refuse(format_args!("its settings hold a layer")));
    }
    let mut count = 0;
    each_layer(layer, &mut |_| count += 1);
    if count > MOST_LAYERS {
        return Err(refuse(format_args!("it has settings, and over {MOST_LAYERS} nested layers")));
    }
    each_layer(layer, &mut |layer| *layer = merged(layer.take(), settings.0.clone()));
    Ok(())
}

/// Gives `network` its inputs, nodes and outputs. One that was built here gets the layers that it was built of.
pub(super) fn join(
    network: &mut Network,
    blueprint: &Blueprint,
    parts: Vec<Part>,
    ours: Config<'_>,
    options: &Options,
) -> Result<()> {
    let is_ours = ours.get("inputs").is_some();
    let mut numbers = HashMap::new();
    for name in &blueprint.inputs {
        let shapes = ours
            .get("inputs")
            .and_then(|shapes| read_shape(shapes.get(name)?))
            .into_iter()
            .collect();
        if numbers.insert(name, network.inputs.len()).is_some() {
            return Err(refuse(format_args!("the name {name:?} is used twice")));
        }
        network.inputs.push(Input { name: name.clone(), shapes });
    }
    let first = network.inputs.len();
    let mut ends = Vec::new();
    // For each value, the input whose features it still has.
    let mut roots = Vec::from_iter((0..first).map(Some));
    for (vertex, mut part) in blueprint.vertices.iter().zip(parts) {
        let name = &vertex.name;
        let own = Config(&ours.0["layers"][name]);
        let mut config = vertex.config.clone();
        if let (Some(settings), Some(layer)) =
            (own.get("settings"), config.pointer_mut("/layerConf/layer"))
        {
            add_settings(layer, settings)
                .map_err(|error| error.context(format_args!("layer {name:?}")))?;
        }
        if is_ours {
            part = import::vertex(
                Config(&config),
                Site { options, is_last: false, is_handed_mask: false },
            )?;
        }
        let consulted = part
            .consults
            .iter()
            .filter(|_| !is_ours || Config(&config).class() == "DuplicateToTimeSeriesVertex");
        let earlier = |source: &String| {
            let lost = || {
                refuse(format_args!(
                    "layer {name:?} takes {source:?}, which is no input or earlier layer"
                ))
            };
            numbers.get(source).copied().ok_or_else(lost)
        };
        let mut sources =
            vertex.sources.iter().chain(consulted).map(earlier).collect::<Result<Vec<_>>>()?;
        if vertex.sources.is_empty() || sources.len() > 1 && Config(&config).layer().is_some() {
            return Err(refuse(format_args!(
                "layer {name:?} cannot take {} inputs",
                vertex.sources.len()
            )));
        }
        let is_added = own.flag("isAdded", false);
        if numbers
            .insert(name, if is_added { sources.remove(0) } else { first + network.nodes.len() })
            .is_some()
        {
            return Err(refuse(format_args!("the name {name:?} is used twice")));
        }
        if is_added {
            continue;
        }
        let root = roots[sources[0]];
        if let Some(input) =
            root.map(|root| &mut network.inputs[root]).filter(|input| input.shapes.is_empty())
        {
            let is_open = |shape: &&Vec<usize>| {
                sources[0] < first
                    || shape.contains(&INFER)
                    || part.takes.len() == 1 && shape.len() == 1
            };
            input.shapes = part.takes.iter().filter(is_open).cloned().collect();
        }
        roots.push(root.filter(|_| keeps_features(Config(&config))));
        let read = learning::read(Config(&config));
        let obstacle =
            learning::unsupported(Config(&config)).map(|key| format!("its {key} is not supported"));
        if let Some(why) = read.as_ref().err().map(cause).or(obstacle) {
            obstruct(network, format_args!("layer {name:?}: {why}"));
        }
        let is_frozen = Config(&config).layer().is_some_and(learning::is_frozen);
        let declared = Vec::from_iter(part.slots.iter().map(|slot| slot.parameter.clone()));
        ends.push((if is_ours { network.channels } else { part.channels }, own));
        let layer = match part.core.clone().filter(|_| is_ours) {
            Some(core) => core,
            None => Arc::new(Imported { config, part }),
        };
        let mut node = Node::new(name, layer, sources);
        node.declare(declared);
        node.shape = own.get("shape").and_then(read_shape);
        node.learning = read.unwrap_or_default();
        node.common_learning = node.learning.clone();
        node.learning.is_frozen = is_frozen;
        network.nodes.push(node);
    }
    if first == 0 || blueprint.outputs.is_empty() {
        return Err(refuse("a network needs an input and an output"));
    }
    for name in &blueprint.outputs {
        let number = numbers.get(name).and_then(|number| number.checked_sub(first));
        let number =
            number.ok_or_else(|| refuse(format_args!("the output {name:?} is no layer")))?;
        let (channels, own) = ends[number];
        let vertex = blueprint.vertices.iter().find(|vertex| vertex.name == *name);
        add_output(
            network,
            number,
            channels,
            vertex.and_then(|vertex| Config(&vertex.config).layer()),
            own,
        )?;
    }
    Ok(())
}

/// Makes the node `number` an output, with the loss of `layer` unless `own` has another.
fn add_output(
    network: &mut Network,
    number: usize,
    channels: Channels,
    layer: Option<Config<'_>>,
    own: Config<'_>,
) -> Result<()> {
    let node = &network.nodes[number];
    let name = node.name.clone();
    let written = layer.and_then(|layer| layer.innermost().get("lossFn"));
    let loss: Option<Loss> = match own.get("loss") {
        Some(own) => functions::read_own_loss(own, node.activation),
        None => written.and_then(|written| functions::read_loss(written, node.activation)),
    };
    let weights = written
        .and_then(|written| written.get("weights"))
        .map(functions::read_numbers)
        .transpose()?;
    let least_share = written
        .and_then(|written| written.number("clipEps").or(written.number("softmaxClipEps")).ok());
    let least_share = least_share.filter(|share| (0.0..0.5).contains(share)).unwrap_or(0.0);
    network.outputs.push(Output { weights, least_share, ..Output::new(number, channels) });
    loss.into_iter().try_for_each(|loss| network.set_loss(&name, loss))
}

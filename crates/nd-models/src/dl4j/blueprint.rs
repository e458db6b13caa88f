//! The two kinds of configuration, as one graph.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use nd_index::Result;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::config::{Config, merged, object};
use super::refuse;
use super::upgrade::{self, Era};

/// The name of the input of a `MultiLayerNetwork`.
const INPUT: &str = "input";

/// The keys that say how the vertices are joined.
const STRUCTURE: [&str; 8] = [
    "confs",
    "inputPreProcessors",
    "networkInputs",
    "networkOutputs",
    "vertices",
    "vertexInputs",
    "topologicalOrder",
    "topologicalOrderStr",
];

#[derive(Clone, Debug)]
pub(super) struct Vertex {
    pub(super) name: String,
    pub(super) sources: Vec<String>,
    /// It is as a `ComputationGraph` has it.
    pub(super) config: Value,
}

impl Vertex {
    pub(super) fn of_layer(conf: Value, preprocessor: Value) -> Value {
        object("LayerVertex", json!({ "layerConf": conf, "preProcessor": preprocessor }))
    }
}

/// A configuration in the form of 1.0.0-M2.1.
#[derive(Clone, Debug)]
pub(super) struct Blueprint {
    pub(super) inputs: Vec<String>,
    /// They are in the order of their parameters, and each comes after its sources.
    pub(super) vertices: Vec<Vertex>,
    pub(super) outputs: Vec<String>,
    pub(super) is_graph: bool,
    /// The rest of the top level.
    pub(super) settings: Value,
}

impl Blueprint {
    /// Also returns the era that it came from.
    pub(super) fn parse(text: &str) -> Result<(Self, Era)> {
        let damaged = |cause| refuse(format_args!("configuration.json cannot be read: {cause}"));
        let mut top: Map<String, Value> = serde_json::from_str(text).map_err(damaged)?;
        let structure = Value::from_iter(STRUCTURE.iter().filter_map(|key| top.remove_entry(*key)));
        let structure = Config(&structure);
        let mut blueprint = if structure.get("vertices").is_some() {
            // An old graph numbers its vertices by their order in the text.
            let parts: HashMap<String, &RawValue> = serde_json::from_str(text).map_err(damaged)?;
            let listed: IndexMap<String, Value> =
                serde_json::from_str(parts["vertices"].get()).map_err(damaged)?;
            Self::graph(structure, listed, top.into())?
        } else {
            Self::sequence(structure, top.into())?
        };
        let eras = blueprint.vertices.iter().map(|vertex| upgrade::era(&vertex.config));
        let era = eras.min().unwrap_or(Era::Current);
        blueprint.vertices.iter_mut().for_each(|vertex| upgrade::vertex(&mut vertex.config));
        if blueprint.is_graph {
            // It repeats what each layer says, in a form that may be outdated.
            blueprint.settings["defaultConfiguration"] = Value::Null;
        } else {
            blueprint.name_layers();
        }
        Ok((blueprint, era))
    }

    fn sequence(structure: Config<'_>, settings: Value) -> Result<Self> {
        let vertex = |(number, conf): (usize, Config<'_>)| {
            let preprocessor = structure.0["inputPreProcessors"][number.to_string()].clone();
            let config = Vertex::of_layer(conf.0.clone(), preprocessor);
            Vertex { name: format!("layer{number}"), sources: Vec::new(), config }
        };
        let vertices = Vec::from_iter(structure.list("confs").enumerate().map(vertex));
        if vertices.is_empty() {
            return Err(refuse("configuration.json has neither \"confs\" nor \"vertices\""));
        }
        Ok(Self {
            inputs: vec![INPUT.into()],
            vertices,
            outputs: Vec::new(),
            is_graph: false,
            settings,
        })
    }

    /// Joins a sequence. Its layers keep their own names if each has one that no other has.
    fn name_layers(&mut self) {
        let own = |vertex: &Vertex| {
            Some(
                Config(&vertex.config)
                    .layer()?
                    .nest()
                    .find_map(|layer| layer.text("layerName"))?
                    .to_owned(),
            )
        };
        let names =
            Vec::from_iter(self.vertices.iter().filter_map(own).filter(|name| name != INPUT));
        if HashSet::<&String>::from_iter(&names).len() == self.vertices.len() {
            self.vertices.iter_mut().zip(names).for_each(|(vertex, name)| vertex.name = name);
        }
        let mut last = INPUT.to_owned();
        for vertex in &mut self.vertices {
            vertex.sources = vec![std::mem::replace(&mut last, vertex.name.clone())];
        }
        self.outputs = vec![last];
    }

    fn graph(
        structure: Config<'_>,
        listed: IndexMap<String, Value>,
        settings: Value,
    ) -> Result<Self> {
        let inputs = structure.texts("networkInputs")?;
        let vertex = |(name, config): (String, Value)| {
            let sources = structure.part("vertexInputs")?.texts(&name)?;
            Ok((name.clone(), Vertex { name, sources, config }))
        };
        let mut listed: IndexMap<_, _> = listed.into_iter().map(vertex).collect::<Result<_>>()?;
        let order = match structure.get("topologicalOrderStr") {
            Some(_) => structure.texts("topologicalOrderStr")?,
            None => sorted(&inputs, &listed),
        };
        let vertices = Vec::from_iter(order.iter().filter_map(|name| listed.swap_remove(name)));
        if let Some(name) = listed.keys().next() {
            return Err(refuse(format_args!(
                "the vertex {name:?} cannot be reached from the inputs"
            )));
        }
        Ok(Self {
            inputs,
            vertices,
            outputs: structure.texts("networkOutputs")?,
            is_graph: true,
            settings,
        })
    }

    /// Tells whether a `MultiLayerNetwork` can hold it.
    pub(super) fn is_sequence(&self) -> bool {
        let mut last = &self.inputs[..];
        let follows = |vertex: &Vertex, last: &[String]| {
            vertex.sources == last && Config(&vertex.config).layer().is_some()
        };
        let is_chain = self.vertices.iter().all(|vertex| {
            follows(vertex, std::mem::replace(&mut last, std::slice::from_ref(&vertex.name)))
        });
        is_chain && self.inputs == [INPUT] && self.outputs == last
    }

    pub(super) fn to_json(&self) -> Value {
        let each = |value: fn(&Vertex) -> Value| {
            Value::from_iter(
                self.vertices.iter().map(|vertex| (vertex.name.clone(), value(vertex))),
            )
        };
        let structure = if self.is_graph {
            let order = Vec::from_iter(
                self.inputs.iter().chain(self.vertices.iter().map(|vertex| &vertex.name)),
            );
            let first =
                self.vertices.iter().find_map(|vertex| vertex.config.get("layerConf")).cloned();
            json!({
                "networkInputs": self.inputs,
                "networkOutputs": self.outputs,
                "vertices": each(|vertex| vertex.config.clone()),
                "vertexInputs": each(|vertex| json!(vertex.sources)),
                "topologicalOrder": Vec::from_iter(0..order.len()),
                "topologicalOrderStr": order,
                "defaultConfiguration": merged(first.unwrap_or(json!({})), json!({ "layer": null })),
            })
        } else {
            let preprocessor = |(number, vertex): (usize, &Vertex)| {
                Some((number.to_string(), Config(&vertex.config).get("preProcessor")?.0.clone()))
            };
            json!({
                "confs": Vec::from_iter(self.vertices.iter().map(|vertex| &vertex.config["layerConf"])),
                "inputPreProcessors": Map::from_iter(self.vertices.iter().enumerate().filter_map(preprocessor)),
            })
        };
        merged(self.settings.clone(), structure)
    }
}

/// Returns the order that DL4J gives a graph that does not record one: Kahn's, with a queue.
fn sorted(inputs: &[String], vertices: &IndexMap<String, Vertex>) -> Vec<String> {
    let names = Vec::from_iter(inputs.iter().chain(vertices.keys()));
    let numbers: HashMap<&String, usize> = names.iter().copied().zip(0..).collect();
    let mut successors = vec![Vec::new(); names.len()];
    let mut waiting = vec![0; names.len()];
    for (number, vertex) in (inputs.len()..).zip(vertices.values()) {
        let sources = HashSet::<&String>::from_iter(&vertex.sources);
        waiting[number] = sources.len();
        sources
            .into_iter()
            .filter_map(|name| numbers.get(name))
            .for_each(|&source| successors[source].push(number));
    }
    let mut queue = VecDeque::from_iter(0..inputs.len());
    let mut order = Vec::new();
    while let Some(next) = queue.pop_front() {
        order.push(names[next].clone());
        for successor in in_hash_order(std::mem::take(&mut successors[next])) {
            waiting[successor] -= 1;
            queue.extend((waiting[successor] == 0).then_some(successor));
        }
    }
    order
}

/// Returns `numbers` as a Java `HashSet` lists them once they are added in this order: by their buckets, of which
/// there are at least 16, and at most three quarters are filled.
fn in_hash_order(mut numbers: Vec<usize>) -> Vec<usize> {
    let buckets = (numbers.len() * 4).div_ceil(3).next_power_of_two().max(16);
    numbers.sort_by_key(|number| (number ^ number >> 16) % buckets);
    numbers
}

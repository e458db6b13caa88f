//! The vertices that stand for a layer that was built here.

use std::any::Any;

use nd_index::Result;
use nd_linalg::Channels;
use nd_nn::anatomy::{Node, Output};
use nd_nn::{Activation, BatchNorm, Dense, Loss};
use serde_json::{Value, json};

use super::Writer;
use crate::dl4j::blueprint::Vertex;
use crate::dl4j::config::{merged, object};
use crate::dl4j::functions::{write_activation, write_loss};
use crate::dl4j::{export, refuse};

impl<'a> Writer<'a> {
    /// Returns the shape of an example of a value, with its features first.
    fn shape(&self, value: usize) -> Result<Vec<usize>> {
        let network = self.network;
        let shape = match value.checked_sub(network.inputs.len()) {
            Some(node) => network.nodes[node].shape.as_ref(),
            None => network.inputs[value].shapes.first(),
        };
        let mut shape =
            shape.cloned().ok_or_else(|| refuse("the shape of its input is not known"))?;
        if network.channels == Channels::Last && !shape.is_empty() {
            shape.rotate_right(1);
        }
        Ok(shape)
    }

    /// Returns the input that a value's first sources lead back to.
    fn first_input(&self, mut value: usize) -> &'a str {
        while let Some(node) = value.checked_sub(self.network.inputs.len()) {
            let node = &self.network.nodes[node];
            let repeats =
                (&*node.layer as &dyn Any).downcast_ref() == Some(&nd_nn::Vertex::RepeatOverTime);
            value = node.sources[if repeats { node.sources.len() - 1 } else { 0 }];
        }
        &self.network.inputs[value].name
    }

    /// Adds the vertices for a node that was built here. An activation or a loss that DL4J's layer cannot have gets
    /// a layer of its own.
    pub(super) fn built(
        &mut self,
        number: usize,
        node: &Node,
        mut sources: Vec<String>,
        output: Option<&Output>,
    ) -> Result<()> {
        let value = self.network.inputs.len() + number;
        let input = self.shape(node.sources[0])?;
        let result = self.shape(value)?;
        let any = &*node.layer as &dyn Any;
        let loss = output.and_then(|output| output.loss).filter(|&loss| loss != Loss::Unsupervised);
        let mut loss = loss.map(|loss| write_loss(loss, None)).transpose()?.flatten();
        let is_source = self.network.nodes.iter().any(|other| other.sources.contains(&value));
        let takes_loss =
            any.downcast_ref::<Dense>().is_some_and(|dense| dense.bias || input.len() != 2);
        let is_postponed = loss.is_some() && !takes_loss && !is_source;
        let [own, postponed] = if is_postponed {
            [Activation::Identity, node.activation]
        } else {
            [node.activation, Activation::Identity]
        };
        if own == Activation::Softmax && result.len() > 1 && !any.is::<Dense>() {
            return Err(refuse("DL4J has a softmax over channels only in an output with a loss"));
        }
        if input.len() == 2 || result.len() == 2 {
            self.differences.insert(
                "with masks, DL4J's layers will not skip the masked steps as these do".into(),
            );
        }

        let config = if let Some(vertex) = any.downcast_ref::<nd_nn::Vertex>() {
            let sequence = match vertex {
                nd_nn::Vertex::RepeatOverTime => node
                    .sources
                    .get(1)
                    .and_then(|&steps| self.network.inputs.get(steps))
                    .map(|input| &*input.name),
                _ => Some(self.first_input(value)),
            };
            sources.truncate(if *vertex == nd_nn::Vertex::RepeatOverTime { 1 } else { usize::MAX });
            export::vertex(vertex, &result, sequence)?
        } else {
            let mut layer = export::layer(&*node.layer, &input, own)?;
            if own != node.layer.final_activation() {
                self.ours[&node.name]["settings"]["activationFn"] =
                    write_activation(node.layer.final_activation())?;
            }
            if let Some(loss) = loss.take_if(|_| takes_loss) {
                let class = if input.len() == 2 { "RnnOutputLayer" } else { "OutputLayer" };
                layer =
                    merged(layer, object(class, json!({ "lossFn": loss, "rnnDataFormat": "NCW" })));
            } else if input.len() == 2 && (any.is::<Dense>() || any.is::<BatchNorm>()) {
                layer = object(
                    "TimeDistributed",
                    json!({ "underlying": layer, "rnnDataFormat": "NCW" }),
                );
            }
            if input.is_empty() {
                self.differences.insert("DL4J will take single positions as [batch, 1]".into());
            }
            Vertex::of_layer(
                json!({ "layer": layer }),
                if any.is::<Dense>() { export::flattening(&input)? } else { Value::Null },
            )
        };
        self.push(&node.name, sources, config, Some(node))?;

        if any.is::<BatchNorm>() && own != Activation::Identity {
            self.values[value] = self.append(
                value,
                "activation",
                "ActivationLayer",
                json!({ "activationFn": write_activation(own)? }),
            )?;
            self.ends.insert(number, self.values[value].clone());
        }
        if let Some(loss) = loss {
            let class = ["LossLayer", "RnnLossLayer", "CnnLossLayer", "Cnn3DLossLayer"]
                .get(result.len().wrapping_sub(1));
            let class = class.ok_or_else(|| refuse("DL4J has no loss for this many axes"))?;
            let fields = json!({ "activationFn": write_activation(postponed)?, "lossFn": loss, "dataFormat": "NCDHW" });
            let end = self.append(value, "loss", class, fields)?;
            self.ends.insert(number, end);
        }
        Ok(())
    }

    /// Adds a layer that only DL4J needs after `value`, and returns its name.
    fn append(&mut self, value: usize, role: &str, class: &str, fields: Value) -> Result<String> {
        let source = self.values[value].clone();
        let mut name = format!("{source}_{role}");
        while self.values.contains(&name) || self.network.nodes.iter().any(|node| node.name == name)
        {
            name.push('_');
        }
        self.ours[&name]["isAdded"] = true.into();
        let fields = merged(fields, json!({ "iupdater": object("NoOp", json!({})) }));
        let config = Vertex::of_layer(json!({ "layer": object(class, fields) }), Value::Null);
        self.push(&name, vec![source], config, None).map(|()| name)
    }
}

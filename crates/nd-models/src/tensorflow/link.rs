//! From nodes to a graph.

use std::collections::BTreeMap;
use std::ops::Range;

use nd_index::{DType, Error, Result};
use nd_tensor::Tensor;

use super::ops::{Built, signature};
use crate::graph::settings::{self, Flow};
use crate::graph::{Graph, Kernel, Operation, Source, Value, Variable, refusal};
use crate::{Model, Named};

pub(super) struct Node {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) operands: Vec<String>,
    /// The nodes that must run first.
    pub(super) controls: Vec<String>,
    pub(super) role: Role,
}

pub(super) enum Role {
    Input(DType, Option<Vec<usize>>),
    Constant(Tensor),
    /// A constant of strings, which can only be an assertion's message.
    Text,
    Operation(Built),
}

/// A node's positions among the variables.
struct Links {
    operands: Vec<usize>,
    controls: Vec<usize>,
    results: Vec<usize>,
}

/// Returns an error of loading, whatever went wrong in the node.
pub(super) fn blame(name: &str, kind: &str, error: &Error) -> Error {
    let text = error.to_string();
    let reason = text.strip_prefix("load: ").or_else(|| text.strip_prefix("run: "));
    refusal(format_args!("node {name:?} ({kind}): {}", reason.unwrap_or(&text)))
}

impl Node {
    /// Returns its variables. A node with no result has one all the same, for others to wait on.
    fn variables(&self) -> Vec<Variable> {
        let only = |dtype, source| vec![Variable { name: self.name.clone(), dtype, source }];
        match &self.role {
            Role::Input(dtype, shape) => only(Some(*dtype), Source::Input(shape.clone())),
            Role::Constant(x) => only(Some(x.dtype()), Source::Constant(x.clone().into())),
            Role::Text => only(None, Source::Constant(Value::Absent)),
            Role::Operation(built) if built.dtypes.is_empty() => only(None, Source::Result),
            Role::Operation(built) => {
                let result = |(k, &dtype): (usize, _)| {
                    let suffix = if k == 0 { String::new() } else { format!(":{k}") };
                    let source = built.fed_shape.clone().map_or(Source::Result, Source::Default);
                    Variable { name: self.name.clone() + &suffix, dtype, source }
                };
                built.dtypes.iter().enumerate().map(result).collect()
            }
        }
    }

    fn links(
        &self,
        results: Range<usize>,
        names: &BTreeMap<String, usize>,
        variables: &[Variable],
    ) -> Result<Links> {
        let find = |input: &String| {
            let found = names.get(input.strip_prefix('^').unwrap_or(input)).copied();
            found.ok_or_else(|| refusal(format_args!("there is no {input:?}")))
        };
        let operands = self.operands.iter().map(find).collect::<Result<Vec<_>>>()?;
        let controls = self.controls.iter().map(find).collect::<Result<_>>()?;
        let before_message = if self.kind == "Assert" { 1 } else { operands.len() };
        let mut numeric = operands.iter().take(before_message).map(|&index| &variables[index]);
        if let Some(text) = numeric.find(|x| matches!(x.source, Source::Constant(Value::Absent))) {
            return Err(refusal(format_args!(
                "{:?} holds strings, which are not supported",
                text.name
            )));
        }
        Ok(Links { operands, controls, results: results.collect() })
    }
}

fn may_be_parameter(constant: &Tensor) -> bool {
    constant.dtype().is_float() && constant.rank() > 0 && !constant.is_empty()
}

/// Tells of each of `count` variables whether it is a setting.
fn find_settings(count: usize, nodes: &[Node], links: &[Links]) -> Vec<bool> {
    let mut flows = Vec::new();
    let mut inputs = Vec::new();
    let mut read = Vec::new();
    for (node, Links { operands, results, .. }) in nodes.iter().zip(links) {
        if matches!(node.role, Role::Input(..)) {
            inputs.extend(results);
        }
        if signature::passes_elements(&node.kind) {
            flows.push(Flow { sources: operands, results });
        }
        let kinds = signature::operands(&node.kind, operands.len());
        read.extend(
            operands.iter().zip(kinds).filter(|(_, kind)| kind.is_read()).map(|(&index, _)| index),
        );
    }
    settings::find(count, &flows, &inputs, &read)
}

/// Returns the results of the operations that no node uses, or if there are none, the constants that none uses.
fn find_outputs(count: usize, nodes: &[Node], links: &[Links]) -> Vec<usize> {
    let mut is_used = vec![false; count];
    for Links { operands, controls, .. } in links {
        operands.iter().chain(controls).for_each(|&index| is_used[index] = true);
    }
    let mut computed = Vec::new();
    let mut constants = Vec::new();
    for (node, Links { results, .. }) in nodes.iter().zip(links) {
        match &node.role {
            _ if results.iter().any(|&index| is_used[index]) => {}
            Role::Operation(built) => computed.extend(&results[..built.shown]),
            Role::Constant(_) => constants.extend(results),
            Role::Input(..) | Role::Text => {}
        }
    }
    if computed.is_empty() { constants } else { computed }
}

/// Returns an operation that takes the control inputs after its operands, and gives at least one result.
fn with_controls(kind: String, kernel: Kernel, links: Links) -> Operation {
    let count = links.operands.len();
    let kernel = Kernel::new(move |mut operands| {
        operands.truncate(count);
        let results = kernel.run(operands)?;
        Ok(if results.is_empty() { vec![Value::Absent] } else { results })
    });
    let operands = [links.operands, links.controls].concat();
    Operation { kind, kernel, operands, results: links.results }
}

/// Joins the nodes by their names.
pub(super) fn link(nodes: Vec<Node>) -> Result<Model> {
    let mut variables = Vec::new();
    let mut names = BTreeMap::new();
    let mut spans = Vec::new();
    for node in &nodes {
        let first = variables.len();
        variables.extend(node.variables());
        let own = (first..variables.len()).map(|index| (variables[index].name.clone(), index));
        for (name, index) in own.chain([(format!("{}:0", node.name), first)]) {
            if names.insert(name, index).is_some() {
                return Err(refusal(format_args!("the name {:?} is used twice", node.name)));
            }
        }
        spans.push(first..variables.len());
    }
    let links = nodes.iter().zip(spans).map(|(node, span)| {
        node.links(span, &names, &variables).map_err(|error| blame(&node.name, &node.kind, &error))
    });
    let links = links.collect::<Result<Vec<_>>>()?;
    let is_setting = find_settings(variables.len(), &nodes, &links);
    let outputs = find_outputs(variables.len(), &nodes, &links);

    let mut parameters = Named::new();
    let mut operations = Vec::new();
    for (node, mut links) in nodes.into_iter().zip(links) {
        let index = links.results[0];
        match node.role {
            Role::Input(..) => continue,
            Role::Operation(built) => {
                operations.push(with_controls(node.kind, built.kernel, links));
                continue;
            }
            Role::Constant(x) if may_be_parameter(&x) && !is_setting[index] => {
                variables[index].source = Source::Parameter(x.shape().to_vec());
                parameters.insert(node.name.clone(), x);
            }
            Role::Constant(_) | Role::Text => {}
        }
        // A constant that waits on other nodes is held in a second variable, and passed on once they have run.
        if !links.controls.is_empty() {
            let source = std::mem::replace(&mut variables[index].source, Source::Result);
            let held = Variable { name: node.name, dtype: variables[index].dtype, source };
            links.operands.push(variables.len());
            variables.push(held);
            operations.push(with_controls(node.kind, Kernel::new(Ok), links));
        }
    }
    Ok(Graph::new("TensorFlow", variables, names, operations, outputs)?.into_model(parameters))
}

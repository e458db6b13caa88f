//! From a file's nodes to a graph.

use std::collections::{BTreeMap, BTreeSet};

use nd_index::{DType, Error, Result};
use nd_tensor::Tensor;

use super::constant::Stored;
use super::ops::{self, Attributes, Built, SizeLimit};
use super::{proto, wire};
use crate::graph::{Graph, Kernel, Operation, Source, Value, Variable, refusal};
use crate::options::Limits;
use crate::{Model, Named};

/// Before this version of the format, a placeholder of any shape was written as a scalar.
const SCALAR_PLACEHOLDERS: i32 = 22;

const CONTROL_FLOW: [&str; 11] = [
    "Enter",
    "Exit",
    "LoopCond",
    "Merge",
    "NextIteration",
    "Switch",
    "Case",
    "If",
    "While",
    "StatelessIf",
    "StatelessWhile",
];

struct Node {
    name: String,
    kind: String,
    operands: Vec<String>,
    /// The nodes that must run first.
    controls: Vec<String>,
    role: Role,
}

enum Role {
    Input(DType, Option<Vec<usize>>),
    Constant(Tensor),
    /// A constant of strings, which can only be an assertion's message.
    Text,
    Operation(Built),
}

/// Turns each node into what it stands for.
struct Reader {
    limit: SizeLimit,
    producer: i32,
    /// The bytes that may still be taken for what the file only declares.
    allowance: usize,
}

/// Returns an error of loading, whatever went wrong in the node.
fn blame(name: &str, kind: &str, error: &Error) -> Error {
    let text = error.to_string();
    let reason = text.strip_prefix("load: ").or_else(|| text.strip_prefix("run: "));
    refusal(format_args!("node {name:?} ({kind}): {}", reason.unwrap_or(&text)))
}

fn unsupported(missing: &BTreeSet<String>) -> Error {
    let has_control_flow = CONTROL_FLOW.iter().any(|&kind| missing.contains(kind));
    refusal(format_args!(
        "these operations{} are not supported: {}",
        if has_control_flow { ", with control flow among them," } else { "" },
        Vec::from_iter(missing.iter().map(|kind| kind.escape_debug().to_string())).join(", ")
    ))
}

pub(crate) fn read(bytes: Vec<u8>, limits: Limits) -> Result<Model> {
    let outline = wire::outline(&bytes)?;
    let mut reader = Reader {
        limit: SizeLimit(limits.size),
        producer: outline.producer,
        allowance: bytes.len() / 2 + (16 << 20),
    };
    let mut nodes = Vec::new();
    let mut missing = BTreeSet::new();
    let mut earliest_error = None;
    wire::consume(bytes, &outline.nodes, |node| {
        if node.name.is_empty() || node.op.is_empty() {
            return Err(refusal("a node has no name, or no operation"));
        }
        if !matches!(&*node.op, "Const" | "Placeholder") && ops::find(&node.op).is_none() {
            missing.insert(node.op);
            return Ok(());
        }
        match reader.node(node) {
            Ok(node) => nodes.push(node),
            Err(error) => earliest_error = Some(error),
        }
        Ok(())
    })?;
    if !missing.is_empty() {
        return Err(unsupported(&missing));
    }
    nodes.reverse();
    earliest_error.map_or_else(|| link(nodes), Err)
}

impl Reader {
    fn node(&mut self, node: proto::Node) -> Result<Node> {
        let proto::Node { name, op: kind, input, attr } = node;
        let (controls, operands): (Vec<_>, Vec<_>) =
            input.into_iter().partition(|input| input.starts_with('^'));
        let role = Attributes::new(attr, operands.len(), self.limit)
            .and_then(|attributes| self.role(&name, &kind, attributes))
            .map_err(|error| blame(&name, &kind, &error))?;
        Ok(Node { name, kind, operands, controls, role })
    }

    fn role(&mut self, name: &str, kind: &str, mut a: Attributes) -> Result<Role> {
        let role = match ops::find(kind) {
            Some(build) => {
                let built = build(&mut a)?;
                let size_of_each = 2 * name.len() + size_of::<Variable>();
                if !self.afford(built.dtypes.len().saturating_sub(1).saturating_mul(size_of_each)) {
                    return Err(refusal("the graph has too many results for its size"));
                }
                Role::Operation(built)
            }
            None if kind == "Const" => self.constant(&mut a)?,
            None => self.placeholder(&mut a)?,
        };
        a.finish()?;
        Ok(role)
    }

    fn afford(&mut self, bytes: usize) -> bool {
        self.allowance.checked_sub(bytes).map(|left| self.allowance = left).is_some()
    }

    fn placeholder(&self, a: &mut Attributes) -> Result<Role> {
        a.expect_operands(0..=0)?;
        let is_told =
            |shape: &Vec<usize>| !shape.is_empty() || self.producer >= SCALAR_PLACEHOLDERS;
        Ok(Role::Input(a.required("dtype")?, a.shape("shape")?.filter(is_told)))
    }

    fn constant(&mut self, a: &mut Attributes) -> Result<Role> {
        a.expect_operands(0..=0)?;
        let stored: proto::Tensor = a.required("value")?;
        if stored.dtype == proto::STRING {
            a.skip(&["dtype"]);
            return Ok(Role::Text);
        }
        let stored = Stored::read(stored, self.limit)?;
        let dtype = a.get_or("dtype", stored.dtype())?;
        if dtype != stored.dtype() {
            return Err(refusal(format_args!("it is {dtype}, but holds {}", stored.dtype())));
        }
        if self.afford(stored.growth()) {
            return stored.expand().map(Role::Constant);
        }
        a.giving(dtype).one(0..=0, move |_| stored.expand()).map(Role::Operation)
    }
}

impl Node {
    /// Returns its variables. A node with no result has one all the same, for others to wait on.
    fn variables(&self) -> Vec<Variable> {
        let only = |dtype, source| vec![Variable { name: self.name.clone(), dtype, source }];
        match &self.role {
            Role::Input(dtype, shape) => only(Some(*dtype), Source::Input(shape.clone())),
            Role::Constant(x) if is_parameter(x) => {
                only(Some(x.dtype()), Source::Parameter(x.shape().to_vec()))
            }
            Role::Constant(x) => only(Some(x.dtype()), Source::Constant(x.clone().into())),
            Role::Text => only(None, Source::Constant(Value::Absent)),
            Role::Operation(built) if built.dtypes.is_empty() => only(None, Source::Result),
            Role::Operation(built) => {
                let result = |(k, &dtype): (usize, _)| {
                    let suffix = if k == 0 { String::new() } else { format!(":{k}") };
                    Variable { name: self.name.clone() + &suffix, dtype, source: Source::Result }
                };
                built.dtypes.iter().enumerate().map(result).collect()
            }
        }
    }
}

/// No operation reads a setting from floats, unless they are scalars.
fn is_parameter(constant: &Tensor) -> bool {
    constant.dtype().is_float() && constant.rank() > 0 && !constant.is_empty()
}

/// Returns a kernel that takes the control inputs after its `count` operands, and gives at least one result.
fn with_controls(kernel: Kernel, count: usize) -> Kernel {
    Kernel::new(move |mut operands| {
        operands.truncate(count);
        let results = kernel.run(operands)?;
        Ok(if results.is_empty() { vec![Value::Absent] } else { results })
    })
}

/// Joins the nodes by their names. The outputs are the results of the operations that no node uses.
fn link(nodes: Vec<Node>) -> Result<Model> {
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

    let mut parameters = Named::new();
    let mut operations = Vec::new();
    let mut is_used = vec![false; variables.len()];
    let mut candidates = Vec::new();
    for (node, span) in nodes.into_iter().zip(spans) {
        let find = |input: &String| {
            let found = names.get(input.strip_prefix('^').unwrap_or(input)).copied();
            let unknown = || refusal(format_args!("there is no {input:?}"));
            found.ok_or_else(|| blame(&node.name, &node.kind, &unknown()))
        };
        let operands = node.operands.iter().chain(&node.controls).map(find);
        let operands = operands.collect::<Result<Vec<_>>>()?;
        operands.iter().for_each(|&operand| is_used[operand] = true);
        match node.role {
            Role::Constant(x) if is_parameter(&x) => drop(parameters.insert(node.name, x)),
            Role::Operation(built) => {
                candidates.push((span.clone(), built.shown));
                operations.push(Operation {
                    kind: node.kind,
                    kernel: with_controls(built.kernel, node.operands.len()),
                    operands,
                    results: span.collect(),
                });
            }
            _ => {}
        }
    }
    candidates.retain(|(span, _)| !is_used[span.clone()].contains(&true));
    let outputs = candidates.into_iter().flat_map(|(span, shown)| span.take(shown)).collect();
    Ok(Graph::new("TensorFlow", variables, names, operations, outputs)?.into_model(parameters))
}

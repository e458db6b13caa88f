//! Reading a file's nodes.

use std::collections::BTreeSet;

use nd_index::{Error, Result};

use super::constant::Stored;
use super::link::{Node, Role, blame, link};
use super::ops::{self, Attributes, SizeLimit};
use super::{proto, wire};
use crate::Model;
use crate::graph::{Variable, refusal};
use crate::options::Limits;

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

/// Turns each node into what it stands for.
struct Reader {
    limit: SizeLimit,
    producer: i32,
    /// The bytes that may still be taken for what the file only declares.
    allowance: usize,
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
                let built = build(&mut a)?.with_checked_dtypes(kind, &a);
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

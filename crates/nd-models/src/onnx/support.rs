//! Which operators a model needs, and whether we have them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use nd_index::Result;

use super::{ops, proto};
use crate::graph::refusal;

const OPSETS: RangeInclusive<i64> = 7..=29;

/// A model's own functions, by their domain, name and overload.
pub(super) type Functions<'m> = BTreeMap<[&'m str; 3], &'m proto::Function>;

pub(super) fn functions(model: &proto::Model) -> Result<Functions<'_>> {
    let mut functions = Functions::new();
    for function in &model.functions {
        let key = [&*function.domain, &function.name, &function.overload];
        if functions.insert(key, function).is_some() {
            return Err(refusal(format_args!("function {:?} is defined twice", function.name)));
        }
    }
    Ok(functions)
}

/// Returns the key of the function that a node would call.
pub(super) fn callee(node: &proto::Node) -> [&str; 3] {
    [&node.domain, &node.op_type, &node.overload]
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// Returns the version of the standard operators, if they are imported. Of several, the highest counts.
pub(super) fn opset(imports: &[proto::OperatorSet]) -> Result<Option<i64>> {
    let standard = imports.iter().filter(|import| is_standard(&import.domain));
    match standard.map(|import| import.version).max() {
        Some(version) if !OPSETS.contains(&version) => Err(refusal(format_args!(
            "opset {version} is not supported, only {} to {}",
            OPSETS.start(),
            OPSETS.end()
        ))),
        version => Ok(version),
    }
}

/// Refuses a model that needs operators that we lack, and lists them all.
pub(super) fn check(model: &proto::Model, functions: &Functions<'_>) -> Result<()> {
    let mut waiting = Vec::from_iter(model.graph.iter().flat_map(|graph| &graph.node));
    let mut called = BTreeSet::new();
    let mut missing = BTreeSet::new();
    while let Some(node) = waiting.pop() {
        let bodies = node.attribute.iter().filter_map(|attribute| attribute.g.as_ref());
        waiting.extend(bodies.flat_map(|body| &body.node));
        if let Some(function) = functions.get(&callee(node)) {
            if called.insert(callee(node)) {
                waiting.extend(&function.node);
            }
        } else if !is_standard(&node.domain) {
            missing.insert(format!("{}.{}", node.domain, node.op_type));
        } else if ops::find(&node.op_type).is_none() {
            missing.insert(node.op_type.clone());
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(missing.iter().map(|name| name.escape_debug().to_string()));
    Err(refusal(format_args!("these operators are not supported: {}", names.join(", "))))
}

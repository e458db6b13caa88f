//! From nodes to operations.

use std::collections::{BTreeMap, BTreeSet};

use nd_index::Result;
use prost::Message;
use prost::bytes::Bytes;

use super::draft::{ABSENT, Draft, Names};
use super::{Builder, Context};
use crate::graph::{Kernel, Operation, Source, refusal};
use crate::onnx::ops::{self, Attribute, Node};
use crate::onnx::proto::{self, kind};
use crate::onnx::{settings, support, tensor};

impl<'m> Builder<'m> {
    /// The nodes may come in any order.
    pub(super) fn nodes(
        &mut self,
        nodes: &'m [proto::Node],
        draft: &mut Draft,
        names: &mut Names,
        context: Context<'_, 'm>,
    ) -> Result<()> {
        let mut all_results = Vec::new();
        for node in nodes {
            self.spend(context, node.encoded_len(), 1 + node.output.len())?;
            let count =
                node.output.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
            let define = |name: &String| draft.define(names, name, None, Source::Result);
            all_results.push(node.output[..count].iter().map(define).collect::<Result<Vec<_>>>()?);
        }
        for (node, results) in nodes.iter().zip(all_results) {
            let name = if node.name.is_empty() { node.output.first() } else { Some(&node.name) };
            self.node(node, results, draft, names, context).map_err(|error| {
                let name = name.map_or("", String::as_str);
                error.context(format_args!("node {name:?} ({})", node.op_type.escape_debug()))
            })?;
        }
        Ok(())
    }

    fn node(
        &mut self,
        node: &'m proto::Node,
        results: Vec<usize>,
        draft: &mut Draft,
        names: &mut Names,
        context: Context<'_, 'm>,
    ) -> Result<()> {
        if results.is_empty() {
            return Err(refusal("it has no outputs"));
        }
        let mut operands = draft.find_all(names, &node.input)?;
        if let Some(&function) = self.functions.get(&support::callee(node)) {
            let given = self.call(node, function, &operands, draft, context)?;
            if results.len() > given.len() {
                return Err(refusal(format_args!("the function has {} outputs", given.len())));
            }
            draft.operations.extend(given.into_iter().zip(results).map(|(from, to)| Operation {
                kind: "Identity".into(),
                kernel: Kernel::new(Ok),
                operands: vec![from],
                results: vec![to],
            }));
            return Ok(());
        }
        while operands.pop_if(|&mut operand| operand == ABSENT).is_some() {}
        let mut attributes = BTreeMap::new();
        let mut captured = Vec::new();
        for (name, attribute) in self.attributes(node, context)? {
            let value = match &attribute.g {
                Some(graph) if attribute.kind == kind::GRAPH => {
                    let body = self.body(graph, draft, names, &mut captured, context)?;
                    Attribute::Body(body.into())
                }
                _ => self
                    .value(attribute)
                    .map_err(|error| error.context(format_args!("attribute {name:?}")))?,
            };
            attributes.insert(name.to_owned(), value);
        }
        let has_body = attributes.values().any(|value| matches!(value, Attribute::Body(_)));
        self.nodes_built = self.nodes_built.wrapping_add(1);
        let described = Node {
            opset: context.opset.ok_or_else(|| refusal("no opset is imported for it"))?,
            limits: self.limits,
            ordinal: self.nodes_built,
            operands: operands.iter().map(|&operand| operand != ABSENT).collect(),
            results: results.len(),
            attributes,
        };
        let kernel = ops::build(&node.op_type, described)?;
        let read = (0..operands.len()).filter(|&position| settings::reads(&node.op_type, position));
        draft.read.extend(read.map(|position| operands[position]));
        if has_body || ops::draws(&node.op_type) {
            operands.push(draft.iterations);
            operands.extend(captured);
        }
        draft.operations.push(Operation { kind: node.op_type.clone(), kernel, operands, results });
        Ok(())
    }

    /// Adds a function's nodes to the graph, and returns its outputs.
    fn call(
        &mut self,
        node: &'m proto::Node,
        function: &'m proto::Function,
        operands: &[usize],
        draft: &mut Draft,
        context: Context<'_, 'm>,
    ) -> Result<Vec<usize>> {
        if self.calls.contains(&support::callee(node)) {
            return Err(refusal("the function calls itself"));
        }
        if operands.len() > function.input.len() {
            return Err(refusal(format_args!("the function has {} inputs", function.input.len())));
        }
        let declared = BTreeSet::from_iter(function.attribute.iter().map(String::as_str));
        let defaults = function.attribute_proto.iter().map(|default| (&*default.name, default));
        let mut arguments = BTreeMap::from_iter(defaults);
        for (name, attribute) in self.attributes(node, context)? {
            if !arguments.contains_key(name) && !declared.contains(name) {
                return Err(refusal(format_args!("the function has no attribute {name:?}")));
            }
            arguments.insert(name, attribute);
        }
        let context = Context {
            opset: support::opset(&function.opset_import)?.or(context.opset),
            depth: self.deeper(context.depth)?,
            arguments: Some(&arguments),
        };
        self.spend(context, function.encoded_len(), 1)?;
        let mut names = Names::closed();
        for (position, name) in function.input.iter().enumerate() {
            names.bind(name, operands.get(position).copied().unwrap_or(ABSENT))?;
        }
        self.calls.push(support::callee(node));
        self.nodes(&function.node, draft, &mut names, context)?;
        self.calls.pop();
        draft.find_all(&mut names, &function.output)
    }

    /// Returns a node's attributes. One that refers to the call's is replaced, or left out if the call has none.
    fn attributes(
        &mut self,
        node: &'m proto::Node,
        context: Context<'_, 'm>,
    ) -> Result<BTreeMap<&'m str, &'m proto::Attribute>> {
        let mut attributes = BTreeMap::new();
        for own in &node.attribute {
            let name = own.name.as_str();
            let wrong = |problem| refusal(format_args!("attribute {name:?} {problem}"));
            let mut attribute = own;
            if !own.ref_attr_name.is_empty() {
                let arguments = context.arguments.ok_or_else(|| wrong("refers to no function"))?;
                let Some(&given) = arguments.get(&*own.ref_attr_name) else { continue };
                if given.g.is_some() {
                    return Err(wrong("is a graph from a function's call, which is not supported"));
                }
                self.spend(context, given.encoded_len(), 0)?;
                attribute = given;
            }
            if attributes.insert(name, attribute).is_some() {
                return Err(wrong("is given twice"));
            }
        }
        Ok(attributes)
    }

    fn value(&mut self, attribute: &proto::Attribute) -> Result<Attribute> {
        let text = |bytes: &Bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(match (attribute.kind, &attribute.t) {
            (kind::INT, _) => Attribute::Int(attribute.i.unwrap_or_default()),
            (kind::INTS, _) => Attribute::Ints(attribute.ints.clone()),
            (kind::FLOAT, _) => Attribute::Float(attribute.f.unwrap_or_default()),
            (kind::FLOATS, _) => Attribute::Floats(attribute.floats.clone()),
            (kind::STRING, _) => {
                Attribute::Text(attribute.s.as_ref().map(text).unwrap_or_default())
            }
            (kind::STRINGS, _) => Attribute::Texts(attribute.strings.iter().map(text).collect()),
            (kind::TENSOR, Some(value)) => {
                Attribute::Tensor(tensor::read(value, &value.raw_data, &mut self.files)?)
            }
            (kind::TYPE, _) => Attribute::Type,
            (other, _) => return Err(refusal(format_args!("its type {other} is not supported"))),
        })
    }
}

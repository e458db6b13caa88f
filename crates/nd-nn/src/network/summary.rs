//! A network as text.

use std::fmt;

use nd_index::{Error, INFER};

use super::{Network, Node};
use crate::Parameter;

/// A longer cell does not widen its column.
const WIDEST: usize = 48;

/// A shape, with `?` for each open length.
pub(super) struct Open<'a>(pub(super) &'a [usize]);

impl fmt::Display for Open<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths =
            self.0.iter().map(|&len| if len == INFER { "?".into() } else { len.to_string() });
        write!(f, "[{}]", Vec::from_iter(lengths).join(", "))
    }
}

fn described(shape: Option<&Vec<usize>>) -> String {
    shape.map_or("-".into(), |shape| Open(shape).to_string())
}

impl Node {
    /// Returns the name of its layer's type or variant.
    pub fn kind(&self) -> String {
        format!("{:?}", self.layer)
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    }

    /// Puts its name before the message.
    pub fn blame(&self, error: Error) -> Error {
        error.context(format_args!("layer {:?} ({})", self.name, self.kind()))
    }
}

fn elements<'a>(parameters: impl IntoIterator<Item = &'a Parameter>) -> usize {
    parameters.into_iter().map(|parameter| parameter.shape.iter().product::<usize>()).sum()
}

/// A row for each input and layer, with the shape of one example.
impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self
            .inputs
            .iter()
            .map(|input| &input.name)
            .chain(self.nodes.iter().map(|node| &node.name));
        let names = Vec::from_iter(names.map(|name| name.escape_debug().to_string()));
        let mut rows = vec![["Name", "Kind", "Shape", "Parameters", "Takes"].map(String::from)];
        for (input, name) in self.inputs.iter().zip(&names) {
            rows.push([
                name.clone(),
                "input".into(),
                described(input.shapes.first()),
                String::new(),
                String::new(),
            ]);
        }
        for (node, name) in self.nodes.iter().zip(&names[self.inputs.len()..]) {
            let kind = node.kind() + if node.learning.is_frozen { ", frozen" } else { "" };
            let sources =
                Vec::from_iter(node.sources.iter().map(|&source| &*names[source])).join(", ");
            rows.push([
                name.clone(),
                kind,
                described(node.shape.as_ref()),
                elements(&node.parameters).to_string(),
                sources,
            ]);
        }
        let width = |column: usize| {
            rows.iter().fold(0, |width, row| row[column].chars().count().min(WIDEST).max(width))
        };
        let [a, b, c, d] = [0, 1, 2, 3].map(width);
        for [name, kind, shape, count, sources] in &rows {
            writeln!(
                f,
                "{}",
                format!("{name:a$}  {kind:b$}  {shape:c$}  {count:>d$}  {sources}").trim_end()
            )?;
        }
        let all: usize = self.nodes.iter().map(|node| elements(&node.parameters)).sum();

        write!(
            f,
            "{all} parameters of {}, of which {} are trained",
            self.dtype,
            elements(self.nodes.iter().flat_map(Node::trained))
        )
    }
}

//! Looking over a file's fields without decoding them.

use nd_index::Result;

use super::proto;
use crate::graph::refusal;

const IR_VERSION: u64 = 1;
const MODEL_GRAPH: u64 = 7;
const SPARSE_INITIALIZER: u64 = 15;

/// Messages within one another, as prost limits them too.
const MAX_DEPTH: usize = 100;

enum Field<'b> {
    Number(u64),
    Fixed,
    /// They are cut short if the file is.
    Bytes(&'b [u8]),
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|&byte| byte < 0x80)?;
    let digits = bytes.split_off(..=last)?;
    Some(digits.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

/// Takes a field and its tag, unless the bytes end or are no message.
fn field<'b>(bytes: &mut &'b [u8]) -> Option<(u64, Field<'b>)> {
    let key = varint(bytes)?;
    let field = match key & 7 {
        0 => Field::Number(varint(bytes)?),
        1 => bytes.split_off(..8).map(|_| Field::Fixed)?,
        2 => {
            let len = varint(bytes)?.min(bytes.len() as u64);
            Field::Bytes(bytes.split_off(..len as usize)?)
        }
        5 => bytes.split_off(..4).map(|_| Field::Fixed)?,
        _ => return None,
    };
    Some((key >> 3, field))
}

/// A model has a small number as its field 1, where a TensorFlow graph has its nodes, and a graph as its field 7.
pub(crate) fn recognises(mut bytes: &[u8]) -> bool {
    let mut has_version = false;
    let mut has_graph = false;
    while let Some(field) = field(&mut bytes) {
        match field {
            (IR_VERSION, Field::Number(1..100)) => has_version = true,
            (MODEL_GRAPH, Field::Bytes(_)) => has_graph = true,
            (0 | IR_VERSION | MODEL_GRAPH, _) => return false,
            _ => {}
        }
    }
    has_version && has_graph
}

#[derive(Clone, Copy, PartialEq)]
enum Message {
    Model,
    Graph,
    Function,
    Node,
    Attribute,
    Tensor,
    /// One that holds no large messages.
    Other,
}

impl Message {
    /// Returns the message that a field holds, and its size when it is decoded.
    fn part(self, tag: u64) -> (Self, usize) {
        match (self, tag) {
            (Self::Model, MODEL_GRAPH) | (Self::Attribute, 6) => (Self::Graph, 0),
            (Self::Model, 25) => (Self::Function, size_of::<proto::Function>()),
            (Self::Graph, 1) | (Self::Function, 7) => (Self::Node, size_of::<proto::Node>()),
            (Self::Graph | Self::Attribute, 5) => (Self::Tensor, size_of::<proto::Tensor>()),
            (Self::Node, 5) | (Self::Function, 11) => {
                (Self::Attribute, size_of::<proto::Attribute>())
            }
            _ => (Self::Other, size_of::<proto::ValueInfo>()),
        }
    }

    fn decoded_size(self, mut bytes: &[u8], depth: usize) -> Result<usize> {
        if depth > MAX_DEPTH {
            return Err(refusal(format_args!("messages are nested more than {MAX_DEPTH} deep")));
        }
        let mut total = 0_usize;
        while !bytes.is_empty() {
            let (tag, field) = field(&mut bytes).ok_or_else(|| refusal("a field is damaged"))?;
            let Field::Bytes(inner) = field else { continue };
            if self == Self::Graph && tag == SPARSE_INITIALIZER {
                return Err(refusal("sparse initializers are not supported"));
            }
            let (part, size) = self.part(tag);
            total = total.saturating_add(size);
            if part != Self::Other {
                total = total.saturating_add(part.decoded_size(inner, depth + 1)?);
            }
        }
        Ok(total)
    }
}

/// Refuses a model that would swell when it is decoded: an empty message is two bytes in a file, and hundreds in memory.
pub(super) fn check(bytes: &[u8]) -> Result<()> {
    const FREE: usize = 16 << 20;
    const MOST_PER_BYTE: usize = 32;
    let size = Message::Model.decoded_size(bytes, 0)?;
    if size.saturating_sub(FREE) / MOST_PER_BYTE > bytes.len() {
        return Err(refusal(format_args!("{} bytes would decode to {size}", bytes.len())));
    }
    Ok(())
}

//! The top level of a `GraphDef`. It is walked here so that nodes can be decoded, and their bytes freed, one by one.

use std::ops::Range;

use nd_index::{Error, Result};
use prost::{Message, decode_length_delimiter};

use super::proto;
use crate::graph::refusal;

// A key is a field's number, and three bits for its encoding.
const NODE: usize = 1 << 3 | 2;
const LIBRARY: usize = 2 << 3 | 2;
const OLD_VERSION: usize = 3 << 3;
const VERSIONS: usize = 4 << 3 | 2;
const DEBUG_INFO: usize = 5 << 3 | 2;
const NODE_NAME: usize = 1 << 3 | 2;
const NODE_OP: usize = 2 << 3 | 2;

/// Takes a field's key and the number after it, which is a length or else the value.
fn header(rest: &mut &[u8]) -> Option<(usize, usize)> {
    let key = decode_length_delimiter(&mut *rest).ok()?;
    Some((key, decode_length_delimiter(rest).ok()?))
}

/// Tells whether a file starts with a node, and that with a name and an operation.
pub(crate) fn recognises(mut bytes: &[u8]) -> bool {
    let Some((NODE, node_len)) = header(&mut bytes) else { return false };
    let mut node = &bytes[..node_len.min(bytes.len())];
    let mut has_word = |wanted: usize| {
        header(&mut node)
            .filter(|&(key, len)| key == wanted && len > 0)
            .and_then(|(_, len)| node.split_off(..len))
            .is_some_and(|word| !word.iter().any(u8::is_ascii_control))
    };
    has_word(NODE_NAME) && has_word(NODE_OP)
}

pub(super) struct Outline {
    /// Where each node is among the bytes.
    pub(super) nodes: Vec<Range<usize>>,
    /// The version of the format that it was written in.
    pub(super) producer: i32,
}

fn damaged(position: usize) -> Error {
    refusal(format_args!("the graph is damaged or cut short in the field at byte {position}"))
}

pub(super) fn outline(bytes: &[u8]) -> Result<Outline> {
    let mut outline = Outline { nodes: Vec::new(), producer: 0 };
    let mut rest = bytes;
    while !rest.is_empty() {
        let position = bytes.len() - rest.len();
        let (key, len) = header(&mut rest).ok_or_else(|| damaged(position))?;
        if key == OLD_VERSION {
            continue;
        }
        let start = bytes.len() - rest.len();
        let content = rest.split_off(..len).ok_or_else(|| damaged(position))?;
        match key {
            NODE => outline.nodes.push(start..start + len),
            VERSIONS => {
                let versions = proto::Versions::decode(content).map_err(|_| damaged(position))?;
                outline.producer = versions.producer;
            }
            // The nodes that would call a function of the library are refused.
            LIBRARY | DEBUG_INFO => {}
            _ => return Err(damaged(position)),
        }
    }
    Ok(outline)
}

/// Passes each node to `visit`, last first, and frees the bytes that have been read.
pub(super) fn consume(
    mut bytes: Vec<u8>,
    nodes: &[Range<usize>],
    mut visit: impl FnMut(proto::Node) -> Result<()>,
) -> Result<()> {
    for span in nodes.iter().rev() {
        let node = proto::Node::decode(&bytes[span.clone()]).map_err(|cause| {
            refusal(format_args!("the node at byte {} is damaged: {cause}", span.start))
        })?;
        bytes.truncate(span.start);
        // An allocator may copy in order to shrink, so small gains wait.
        if bytes.capacity() - bytes.len() > bytes.capacity() / 8 {
            bytes.shrink_to_fit();
        }
        visit(node)?;
    }
    Ok(())
}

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
const NODE_INPUT: usize = 3 << 3 | 2;
const SAVED_VERSION: usize = 1 << 3;
const SAVED_META_GRAPH: usize = 2 << 3 | 2;
const META_INFO: usize = 1 << 3 | 2;
const META_GRAPH_DEF: usize = 2 << 3 | 2;

/// The most inputs and attributes of one node.
const MAX_FIELDS: usize = 1 << 17;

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

fn is_saved_model(mut bytes: &[u8]) -> bool {
    header(&mut bytes) == Some((SAVED_VERSION, 1))
        && matches!(header(&mut bytes), Some((SAVED_META_GRAPH, _)))
        && matches!(header(&mut bytes), Some((META_INFO | META_GRAPH_DEF, _)))
}

fn is_text_form(bytes: &[u8]) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !matches!(line, [] | [b'#', ..])).unwrap_or_default();
    let fields = ["node", "versions", "library", "meta_graphs", "saved_model_schema_version"];
    let mut rests = fields.iter().filter_map(|field| first.strip_prefix(field.as_bytes()));
    rests.any(|rest| matches!(rest.trim_ascii_start(), [b'{' | b':', ..]))
}

/// Fails, with advice, for those files of TensorFlow's that are easily taken for frozen graphs.
pub(crate) fn refuse_other_forms(bytes: &[u8]) -> Result<()> {
    let form = if is_saved_model(bytes) {
        "a TensorFlow SavedModel"
    } else if is_text_form(bytes) {
        "a TensorFlow graph as text"
    } else {
        return Ok(());
    };
    Err(refusal(format_args!("this is {form}: freeze it, and save it as a binary GraphDef")))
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

/// Returns how many inputs the node at `position` has, unless it has too many fields to decode.
fn count_inputs(mut node: &[u8], position: usize) -> Result<usize> {
    let mut inputs = 0;
    for _ in 0..=MAX_FIELDS {
        if node.is_empty() {
            return Ok(inputs);
        }
        // Every field of a node has a length.
        let field = header(&mut node).filter(|&(key, _)| key & 7 == 2);
        let (key, len) = field.ok_or_else(|| damaged(position))?;
        node.split_off(..len).ok_or_else(|| damaged(position))?;
        inputs += usize::from(key == NODE_INPUT);
    }
    Err(refusal(format_args!("the node at byte {position} has more than {MAX_FIELDS} fields")))
}

/// Refuses a graph that would swell when it is decoded: an empty entry is two bytes in a file, and dozens in memory.
pub(super) fn outline(bytes: &[u8]) -> Result<Outline> {
    const FREE_ENTRIES: usize = 1 << 19;
    const BYTES_PER_ENTRY: usize = 16;
    let mut entries = 0;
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
            NODE => {
                entries += 1 + count_inputs(content, position)?;
                if entries > FREE_ENTRIES + bytes.len() / BYTES_PER_ENTRY {
                    return Err(refusal("the graph has too many nodes and inputs for its size"));
                }
                outline.nodes.push(start..start + len);
            }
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

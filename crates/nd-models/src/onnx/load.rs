//! From a file to a model.

use std::cmp::Reverse;
use std::mem::take;
use std::path::Path;

use nd_index::{Error, Result};
use nd_tensor::Tensor;
use prost::Message;
use prost::bytes::Bytes;

use super::build::Builder;
use super::external::Files;
use super::{proto, support, tensor, wire};
use crate::Model;
use crate::graph::refusal;
use crate::options::Limits;

pub(crate) fn read(bytes: Vec<u8>, path: Option<&Path>, limits: Limits) -> Result<Model> {
    wire::check(&bytes)?;
    let bytes = Bytes::from(bytes);
    let mut model = decode(bytes.clone())?;
    let functions = support::functions(&model)?;
    support::check(&model, &functions)?;

    let initializers = model.graph.as_mut().map(|graph| take(&mut graph.initializer));
    // The rest is copied, so that it holds none of the file's bytes.
    let rest = model.encode_to_vec();
    drop(model);
    let mut files = Files::beside(path);
    let weights = unpack(initializers.unwrap_or_default(), bytes, &mut files)?;
    let model = decode(rest.into())?;
    Builder::model(&model, weights, files, limits)
}

fn decode(bytes: Bytes) -> Result<proto::Model> {
    let damaged = |cause| Error::with_source(refusal("the ONNX model is damaged"), cause);
    proto::Model::decode(bytes).map_err(damaged)
}

/// Converts the initializers from last to first, and frees the end of the file as it goes.
fn unpack(
    initializers: Vec<proto::Tensor>,
    file: Bytes,
    files: &mut Files,
) -> Result<Vec<(String, Tensor)>> {
    let mut located = Vec::new();
    for mut initializer in initializers {
        let raw = take(&mut initializer.raw_data);
        let start = if raw.is_empty() { 0 } else { raw.as_ptr().addr() - file.as_ptr().addr() };
        located.push((initializer, start..start + raw.len()));
    }
    located.sort_by_key(|(_, range)| Reverse(range.start));
    let mut file = Vec::from(file);
    let mut weights = Vec::new();
    for (initializer, range) in located {
        file.truncate(range.end);
        file.shrink_to_fit();
        let value = tensor::read(&initializer, &file[range], files)?;
        weights.push((initializer.name, value));
    }
    Ok(weights)
}

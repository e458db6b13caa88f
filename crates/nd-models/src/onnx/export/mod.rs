//! Writing a network as ONNX.
//!
//! The network is traced, so any layer that is written with tensors can be exported. A trace has concrete shapes, so
//! it is taken with several lengths for each open axis, and a length that differs among them is read from a shape when
//! the model runs.

mod builder;
mod elementwise;
mod lengths;
mod program;
mod slice;
mod translate;
mod window;

use std::collections::BTreeMap;
use std::path::Path;

use nd_index::{DType, Error, Result, Shape};
use nd_nn::{Network, Parameters};
use prost::Message;

use self::builder::Builder;
use self::program::Tracer;
use super::proto;

/// The first in which an average pool has dilations, and the version of the format that goes with it.
const OPSET: i64 = 19;
const IR_VERSION: i64 = 9;
/// The most bytes that a protobuf message may have.
const MOST_BYTES: usize = i32::MAX as usize;

/// Writes a model of opset 19 that gives the network's outputs, in `f32`. [`Options`] has the settings.
///
/// The size of the batch stays open, and so does each length that the network leaves open. Inputs, outputs and parameters
/// keep their names. The file takes its place only once it is written, as with any other file.
///
/// # Errors
/// Fails when a layer uses an operation that ONNX lacks, the model has over 2 GiB, or writing fails.
pub fn save(path: impl AsRef<Path>, network: &Network) -> Result<()> {
    Options::new().save(path, network)
}

/// Settings for writing a network. [`save`] uses the defaults.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    dtype: DType,
    masks: bool,
    normalizers: bool,
    shapes: BTreeMap<String, Vec<usize>>,
}

impl Default for Options {
    fn default() -> Self {
        Self { dtype: DType::F32, masks: false, normalizers: false, shapes: BTreeMap::new() }
    }
}

impl Options {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the float that it computes in. The default is `f32`, the only one in which ONNX Runtime has each operator.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    /// Sets whether each input `x` of sequences gets an input `x.mask` beside it, of `[batch, time]`. By default all steps count.
    pub fn masks(self, masks: bool) -> Self {
        Self { masks, ..self }
    }

    /// Sets whether the model applies the network's normalizers to its inputs, and undoes those of its outputs. By default
    /// it does not, as the network does not.
    pub fn normalizers(self, normalizers: bool) -> Self {
        Self { normalizers, ..self }
    }

    /// Gives the shape of an example of the input `name`, with `INFER` for any length. A DL4J zip does not always tell it.
    pub fn input_shape(mut self, name: &str, shape: impl Shape) -> Self {
        self.shapes.insert(name.into(), shape.lengths().into());
        self
    }

    /// As [`save`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn save(&self, path: impl AsRef<Path>, network: &Network) -> Result<()> {
        let path = path.as_ref();
        let saved =
            self.model(network).and_then(|model| nd_io::save_bytes(path, &model.encode_to_vec()));
        saved.map_err(|error| error.context(format_args!("{path:?}")).during("save"))
    }

    fn model(&self, network: &Network) -> Result<proto::Model> {
        if !self.dtype.is_float() {
            return Err(Error::dtype("save", self.dtype));
        }
        let cast = |(name, value): (&String, &nd_tensor::Tensor)| {
            Ok((name.clone(), value.to_dtype(self.dtype)?))
        };
        let parameters: Parameters = network.parameters.iter().map(cast).collect::<Result<_>>()?;
        let mut network = Network { dtype: self.dtype, parameters, ..network.clone() };
        for (name, shape) in &self.shapes {
            let input = network.inputs.iter_mut().find(|input| input.name == *name);
            input
                .ok_or_else(|| Error::invalid("save", format_args!("there is no input {name:?}")))?
                .shapes = vec![shape.clone()];
        }
        let tracer = Tracer::new(&network, self)?;
        let programs = lengths::traces(&tracer)?;

        let outputs =
            Vec::from_iter(network.outputs.iter().map(|output| &network.nodes[output.node].name));
        let inputs = Vec::from_iter(tracer.ports.iter().map(|port| &port.name));
        let arguments =
            Vec::from_iter(inputs.iter().copied().chain(network.parameters.keys()).cloned());
        let mut builder = Builder::new(
            Vec::from_iter(&programs),
            builder::free_prefix(arguments.iter().chain(outputs.iter().copied())),
            &arguments,
        );
        let results = builder.translate()?;
        let mut graph =
            builder.finish(inputs.len(), results.into_iter().zip(outputs.into_iter().cloned()))?;
        for (index, (name, value)) in (inputs.len()..).zip(&network.parameters) {
            if programs[0].uses(index) {
                graph.initializer.push(builder::encoded(name, value)?);
            }
        }
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "nd4rs".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            opset_import: vec![proto::OperatorSet { domain: String::new(), version: OPSET }],
            graph: Some(graph),
            ..Default::default()
        };
        if model.encoded_len() > MOST_BYTES {
            return Err(inexpressible("over 2 GiB in one file"));
        }
        Ok(model)
    }
}

fn inexpressible(what: impl std::fmt::Display) -> Error {
    Error::invalid("save", format_args!("ONNX cannot be given {what}"))
}

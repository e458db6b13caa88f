//! Reading and describing a model.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueEnum};
use nd4rs::INFER;
use nd4rs::models::{self, Model, Options, dl4j};
use serde_json::{Value, json};

use crate::input::{Input, is_standard};
use crate::terminal::tell;

#[derive(Clone, Copy, ValueEnum)]
enum KernelLayout {
    /// DL4J 1.0.0-beta7 or earlier wrote it
    Beta,
    /// M1.1 or later did
    Milestone,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct ModelFlags {
    /// How a DL4J zip has the kernels of its 1D convolutions, which it does not tell
    #[arg(long, value_name = "ERA")]
    kernel_layout: Option<KernelLayout>,
    /// Refuse a tensor above this size that an ONNX or TensorFlow model makes by a fill, a tiling or the like [default: 4G]
    #[arg(long, value_name = "BYTES", value_parser = crate::input::parse_size)]
    size_limit: Option<u64>,
    /// Stop an ONNX loop after this many iterations [default: 1000000]
    #[arg(long, value_name = "COUNT")]
    iteration_limit: Option<u64>,
}

/// Tells whether a file that holds no arrays is a model's graph.
pub(crate) fn is_graph(path: &Path) -> bool {
    std::fs::read(path).is_ok_and(|bytes| models::is_graph(&bytes))
}

pub(crate) fn document(model: &Model) -> Value {
    let input = |input: models::Input| {
        let shape = input.shape.map(|shape| {
            Vec::from_iter(shape.into_iter().map(|len| (len != INFER).then_some(len)))
        });
        json!({ "name": input.name, "dtype": input.dtype.map(|dtype| dtype.name()), "shape": shape })
    };
    json!({
        "inputs": model.inputs().into_iter().map(input).collect::<Value>(),
        "outputs": model.output_names(),
        "parameters": model.parameters().iter().map(|(name, value)| (name, value.shape())).collect::<Value>(),
    })
}

impl ModelFlags {
    /// Returns a zip as a model that is only to be described, for which any layout of kernels will do.
    pub(crate) fn outline(self, path: &Path, input: &Input) -> Option<Model> {
        let flags = Self { kernel_layout: self.kernel_layout.or(Some(KernelLayout::Beta)), ..self };
        let model = flags.load(path, input);
        model.inspect_err(|error| tell("note", format_args!("it cannot be run: {error}"))).ok()
    }

    pub(crate) fn load(self, path: &Path, input: &Input) -> Result<Model> {
        if !is_standard(path) {
            return Ok(self.options(input).load(path)?);
        }
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        Ok(self.options(input).read(&bytes)?)
    }

    fn options(&self, input: &Input) -> Options {
        let options = dl4j::Options::new().decompression_limit(input.decompression_limit);
        let mut limited = Options::new();
        limited = self.size_limit.into_iter().fold(limited, Options::size_limit);
        limited = self.iteration_limit.into_iter().fold(limited, Options::iteration_limit);
        limited.dl4j(match self.kernel_layout {
            Some(KernelLayout::Beta) => options.kernel_layout(dl4j::KernelLayout::Beta),
            Some(KernelLayout::Milestone) => options.kernel_layout(dl4j::KernelLayout::Milestone),
            None => options,
        })
    }
}

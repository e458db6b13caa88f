//! The settings of loading, and telling a file's format.

use std::borrow::Cow;
use std::path::Path;

use nd_index::{Error, ErrorKind, Result};

use crate::Model;

/// What keeps a graph from taking all memory, all of the stack, or for ever.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "onnx"), allow(dead_code))]
pub(crate) struct Limits {
    pub(crate) size: u64,
    pub(crate) nesting: usize,
    pub(crate) iterations: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { size: 4 << 30, nesting: 16, iterations: 1_000_000 }
    }
}

/// Settings for loading a model. [`Model::load`] uses the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    #[cfg(feature = "dl4j")]
    dl4j: crate::dl4j::Options,
    limits: Limits,
}

impl Options {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how DL4J's zips are read.
    #[cfg(feature = "dl4j")]
    pub fn dl4j(self, dl4j: crate::dl4j::Options) -> Self {
        Self { dl4j, ..self }
    }

    /// Refuses a tensor of more than `bytes` whose size an ONNX or TensorFlow file only declares or computes, as in
    /// a fill or a tiling. The default is 4 GiB.
    pub fn size_limit(mut self, bytes: u64) -> Self {
        self.limits.size = bytes;
        self
    }

    /// Refuses ONNX's branches, loops and functions within one another to more than this depth. The default is 16.
    pub fn nesting_limit(mut self, depth: usize) -> Self {
        self.limits.nesting = depth;
        self
    }

    /// Stops an ONNX loop after this many iterations, with those of the loops within it. The default is a million.
    pub fn iteration_limit(mut self, iterations: u64) -> Self {
        self.limits.iterations = iterations;
        self
    }

    /// As [`Model::load`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Model> {
        let path = path.as_ref();
        from_file(path, |bytes| self.parse(bytes.into(), Some(path)))
    }

    /// As [`Model::load`], from a file's bytes.
    ///
    /// # Errors
    /// Fails as that does, and for an ONNX model whose data is in other files.
    pub fn read(&self, bytes: &[u8]) -> Result<Model> {
        self.parse(bytes.into(), None)
    }

    #[cfg_attr(not(feature = "onnx"), allow(unused_variables))]
    fn parse(&self, bytes: Cow<'_, [u8]>, path: Option<&Path>) -> Result<Model> {
        match Format::of(&bytes) {
            #[cfg(feature = "dl4j")]
            Some(Format::Dl4j) => self.dl4j.read(&bytes).map(Model::from),
            #[cfg(feature = "samediff")]
            Some(Format::SameDiff) => crate::samediff::read(&bytes),
            #[cfg(feature = "onnx")]
            Some(Format::Onnx) => crate::onnx::read(bytes.into_owned(), path, self.limits),
            #[cfg(feature = "tensorflow")]
            Some(Format::TensorFlow) => crate::tensorflow::read(bytes.into_owned(), self.limits),
            None => {
                #[cfg(feature = "tensorflow")]
                crate::tensorflow::refuse_other_forms(&bytes)?;
                let count = bytes.len();
                let message =
                    format_args!("these {count} bytes are no model in a format that is built");
                Err(Error::new("load", ErrorKind::Format, message))
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Format {
    #[cfg(feature = "dl4j")]
    Dl4j,
    #[cfg(feature = "samediff")]
    SameDiff,
    #[cfg(feature = "onnx")]
    Onnx,
    #[cfg(feature = "tensorflow")]
    TensorFlow,
}

type Recogniser = fn(&[u8]) -> bool;

const FORMATS: &[(Format, Recogniser)] = &[
    #[cfg(feature = "dl4j")]
    (Format::Dl4j, is_zip),
    #[cfg(feature = "samediff")]
    (Format::SameDiff, crate::samediff::recognises),
    #[cfg(feature = "onnx")]
    (Format::Onnx, crate::onnx::recognises),
    #[cfg(feature = "tensorflow")]
    (Format::TensorFlow, crate::tensorflow::recognises),
];

impl Format {
    fn of(bytes: &[u8]) -> Option<Self> {
        FORMATS.iter().find(|(_, recognises)| recognises(bytes)).map(|&(format, _)| format)
    }
}

fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Tells whether these are the bytes of a model that is no zip.
pub fn is_graph(bytes: &[u8]) -> bool {
    !is_zip(bytes) && Format::of(bytes).is_some()
}

/// Returns what `read` makes of a file's bytes. An error names the file.
pub(crate) fn from_file<T>(path: &Path, read: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path)
        .map_err(|cause| Error::new("load", ErrorKind::Io, &cause).with_source(cause));
    bytes.and_then(read).map_err(|error| error.context(format_args!("{path:?}")).during("load"))
}

//! The settings of loading, and telling a file's format.

use std::path::Path;

use nd_index::{Error, ErrorKind, Result};

use crate::Model;

/// Settings for loading a model. [`Model::load`] uses the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    #[cfg(feature = "dl4j")]
    pub(crate) dl4j: crate::dl4j::Options,
}

impl Options {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how DL4J's zips are read.
    #[cfg(feature = "dl4j")]
    pub fn dl4j(self, dl4j: crate::dl4j::Options) -> Self {
        Self { dl4j }
    }

    /// As [`Model::load`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Model> {
        from_file(path.as_ref(), |bytes| self.read(bytes))
    }

    /// As [`Model::load`], from a file's bytes.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn read(&self, bytes: &[u8]) -> Result<Model> {
        #[cfg(feature = "dl4j")]
        if bytes.starts_with(b"PK\x03\x04") {
            return self.dl4j.read(bytes).map(Model::from);
        }
        #[cfg(feature = "samediff")]
        if crate::samediff::recognises(bytes) {
            return crate::samediff::read(bytes);
        }
        let message =
            format_args!("these {} bytes are no model in a format that is built", bytes.len());
        Err(Error::new("load", ErrorKind::Format, message))
    }
}

/// Returns what `read` makes of a file's bytes. An error names the file.
pub(crate) fn from_file<T>(path: &Path, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path)
        .map_err(|cause| Error::new("load", ErrorKind::Io, &cause).with_source(cause));
    bytes
        .and_then(|bytes| read(&bytes))
        .map_err(|error| error.context(format_args!("{path:?}")).during("load"))
}

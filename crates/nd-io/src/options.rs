//! The settings of loading and saving.

use std::collections::BTreeMap;

use crate::Format;
use crate::progress::Progress;

/// Settings for loading and saving. [`load`](crate::load) and its kin use the defaults.
///
/// ```
/// use nd_index::array;
/// use nd_io::{Format, Options};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("weights");
/// Options::new().format(Format::Npz).compress(true).save(&path, array![1.0, 2.0])?;
/// assert!(Options::new().decompression_limit(100).load(&path).is_err());
/// assert_eq!(Options::new().decompression_limit(1000).load(&path)?.shape(), [2]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) format: Option<Format>,
    pub(crate) entry: Option<String>,
    pub(crate) decompression_limit: u64,
    pub(crate) compress: bool,
    pub(crate) metadata: BTreeMap<String, String>,
    pub(crate) progress: Progress,
    #[cfg(feature = "csv")]
    pub(crate) csv: crate::csv::Options,
    #[cfg(feature = "image")]
    pub(crate) image: crate::image::Options,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            entry: None,
            decompression_limit: Self::DEFAULT_DECOMPRESSION_LIMIT,
            compress: false,
            metadata: BTreeMap::new(),
            progress: Progress::default(),
            #[cfg(feature = "csv")]
            csv: Default::default(),
            #[cfg(feature = "image")]
            image: Default::default(),
        }
    }
}

impl Options {
    /// The [`decompression_limit`](Self::decompression_limit) unless it is set: 2 GiB.
    #[doc(hidden)]
    pub const DEFAULT_DECOMPRESSION_LIMIT: u64 = 2 << 30;

    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses `format`, whatever the content or the extension.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Loads only the array with this name. The others in a zip or a safetensors file are not read.
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Refuses a file whose compressed parts, with an image's pixels, unpack to more than `bytes`
    /// in all. Data that is stored uncompressed has no limit.
    pub fn decompression_limit(self, bytes: u64) -> Self {
        Self { decompression_limit: bytes, ..self }
    }

    /// Sets whether the members of an npz are deflated when it is saved. By default they are not.
    #[doc(alias = "savez_compressed")]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// Sets the texts that a safetensors file is saved with, as [`Archive::metadata`](crate::Archive::metadata)
    /// gives them.
    pub fn metadata(
        self,
        pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        Self {
            metadata: pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
            ..self
        }
    }

    /// Calls `report` with the number of bytes in each piece of the file that is read or written.
    /// The calls may come from several threads.
    pub fn on_progress(self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Progress::new(report), ..self }
    }

    /// Sets how tables are read and written.
    #[cfg(feature = "csv")]
    pub fn csv(self, csv: crate::csv::Options) -> Self {
        Self { csv, ..self }
    }

    /// Sets how images are read and written.
    #[cfg(feature = "image")]
    pub fn image(self, image: crate::image::Options) -> Self {
        Self { image, ..self }
    }
}

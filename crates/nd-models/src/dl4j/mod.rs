//! Deeplearning4j's model zips: a `MultiLayerNetwork` or a `ComputationGraph` as a [`Network`], and back.
//!
//! ```
//! use nd_index::array;
//! use nd_models::dl4j;
//! use nd_nn::{Dense, Network};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("model.zip");
//! let net = Network::sequential([2]).layer(Dense::new(3)).build(&mut nd_random::Rng::new(1))?;
//! dl4j::save(&path, &net)?;
//! assert_eq!(dl4j::load(&path)?.output(array![[1.0, 2.0]])?, net.output(array![[1.0, 2.0]])?);
//! # Ok::<(), nd_index::Error>(())
//! ```
//!
//! A configuration of any era is first upgraded to the form of 1.0.0-M2.1, which is all that the rest reads and writes.

mod assemble;
mod blueprint;
mod config;
mod export;
mod functions;
mod import;
mod layout;
mod learning;
mod load;
mod normalizer;
mod program;
mod save;
mod upgrade;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use nd_index::{Error, ErrorKind, Result};
use nd_nn::{Layer, Network};

pub use self::config::Config;
#[doc(hidden)]
pub use self::normalizer::has_unread_normalizer;
pub use self::save::{Saved, save};

/// Reads the zip of any release from 0.5 on, with its parameters, updaters' state and normalizers. [`Options`] has
/// the settings.
///
/// Its layers have the file's names, and do what they did in DL4J, with masks too. `Trainer::resume` trains it on.
///
/// # Errors
/// Fails when the file cannot be read, is damaged, has layers that we lack, or leaves the [`KernelLayout`] open.
#[doc(alias("restoreMultiLayerNetwork", "restoreComputationGraph"))]
pub fn load(path: impl AsRef<Path>) -> Result<Network> {
    Options::new().load(path)
}

/// How a file has the kernels of its 1D convolutions. From 1.0.0-beta4 on, nothing in it tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KernelLayout {
    /// `[out, in, width]`, as the releases up to 1.0.0-beta7 wrote them.
    Beta,
    /// `[width, in, out]`, as the milestones 1.0.0-M1.1 to M2.1 did.
    Milestone,
}

type Factory = Arc<dyn Fn(Config<'_>) -> Result<Arc<dyn Layer>> + Send + Sync>;

/// Settings for reading a zip. [`load`] uses the defaults.
#[derive(Clone)]
#[must_use]
pub struct Options {
    kernel_layout: Option<KernelLayout>,
    /// Whether depthwise kernels are `[multiplier, in, height, width]`, as before 1.0.0-beta3. The file tells this.
    has_old_depthwise: bool,
    decompression_limit: u64,
    layers: BTreeMap<String, Factory>,
}

impl Default for Options {
    fn default() -> Self {
        let decompression_limit = nd_io::Options::DEFAULT_DECOMPRESSION_LIMIT;
        Self {
            kernel_layout: None,
            has_old_depthwise: false,
            decompression_limit,
            layers: BTreeMap::new(),
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("kernel_layout", &self.kernel_layout)
            .field("decompression_limit", &self.decompression_limit)
            .field("layers", &self.layers.keys())
            .finish_non_exhaustive()
    }
}

impl Options {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says how 1D kernels lie, where the file does not.
    pub fn kernel_layout(self, layout: KernelLayout) -> Self {
        Self { kernel_layout: Some(layout), ..self }
    }

    /// Refuses a zip that unpacks to more than `bytes`. The default is 2 GiB.
    pub fn decompression_limit(self, bytes: u64) -> Self {
        Self { decompression_limit: bytes, ..self }
    }

    /// Has `make` give the layer for a Java class, which is named with or without its package.
    ///
    /// The layer is asked for its parameters for examples of `[nin]`. It must declare them in the order that the Java
    /// class stored them, and each is read in column-major order, as DL4J's own dense layers have them.
    pub fn layer<L: Layer>(
        mut self,
        class: &str,
        make: impl Fn(Config<'_>) -> Result<L> + Send + Sync + 'static,
    ) -> Self {
        self.layers.insert(class.into(), Arc::new(move |config| Ok(Arc::new(make(config)?))));
        self
    }

    /// As [`load`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Network> {
        crate::options::from_file(path.as_ref(), |bytes| self.read(&bytes))
    }

    /// As [`load`], from a file's bytes.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn read(&self, bytes: &[u8]) -> Result<Network> {
        load::read(bytes, self)
    }
}

fn refuse(message: impl fmt::Display) -> Error {
    Error::new("dl4j", ErrorKind::Format, message)
}

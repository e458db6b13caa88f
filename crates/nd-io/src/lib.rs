//! Reading and writing arrays.
//!
//! [`load`] tells a file's [`Format`] from its content, and [`save`] from the extension.
//! [`load_all`] and [`save_all`] do the same for files of several named arrays. [`Options`] has
//! their settings. Each format also has a module with functions for streams, behind a feature of
//! the same name.
//!
//! ```
//! use nd_index::array;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let (npy, npz) = (folder.path().join("a.npy"), folder.path().join("a.npz"));
//! let a = array![[1_i16, 2], [3, 4]];
//! nd_io::save(&npy, a.t())?;
//! assert_eq!(nd_io::load(&npy)?.into_array::<i16>()?, a.t());
//!
//! nd_io::save_all(&npz, [("a", a.view()), ("transposed", a.t())])?;
//! assert_eq!(nd_io::load_all(&npz)?.get("transposed")?.view::<i16>()?, a.t());
//! # Ok::<(), nd_index::Error>(())
//! ```
//!
//! No file causes a panic. Declared sizes are checked against the real bytes before memory is
//! taken, and a save that fails leaves the old file whole.

#![deny(unsafe_code)]
// The formats share helpers, of which a small build leaves some unused.
#![cfg_attr(
    not(all(feature = "nd4j", feature = "npz", feature = "csv", feature = "safetensors")),
    allow(dead_code)
)]

mod archive;
#[cfg(feature = "bincode")]
pub mod bincode;
mod codec;
mod collector;
#[cfg(feature = "csv")]
pub mod csv;
mod endian;
mod format;
#[cfg(feature = "image")]
pub mod image;
mod input;
mod load;
#[cfg(feature = "nd4j")]
pub mod nd4j;
#[cfg(feature = "npy")]
pub mod npy;
#[cfg(feature = "npz")]
pub mod npz;
mod options;
mod output;
mod progress;
mod registry;
#[cfg(feature = "safetensors")]
pub mod safetensors;
mod save;
#[cfg(any(feature = "csv", feature = "nd4j"))]
mod text;
#[cfg(any(feature = "npz", feature = "nd4j"))]
mod zip;

pub use archive::Archive;
pub use format::Format;
pub use load::{load, load_all, load_entry};
pub use options::Options;
pub use output::Savable;
#[doc(hidden)]
pub use save::{remove_unfinished, save_bytes};
pub use save::{save, save_all};

use nd_index::{Error, ErrorKind};

fn io_error(operation: &'static str, cause: std::io::Error) -> Error {
    Error::new(operation, ErrorKind::Io, &cause).with_source(cause)
}

/// Like [`io_error`], for a read. A decompressor reports damage in this way.
fn read_error(operation: &'static str, cause: std::io::Error) -> Error {
    use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    if !matches!(cause.kind(), InvalidData | InvalidInput | UnexpectedEof) {
        return io_error(operation, cause);
    }
    let message = format!("the data is damaged: {cause}");
    Error::new(operation, ErrorKind::Format, message).with_source(cause)
}

/// Returns as much of some text from a file as an error should quote.
fn excerpt(text: &str) -> String {
    let mut chars = text.chars();
    let start: String = chars.by_ref().take(40).collect();
    if chars.next().is_some() { start + "..." } else { start }
}

/// Returns the first few of `names`, quoted, for an error.
fn some_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(8).map(|name| format!("{:?}", excerpt(name))).collect();
    match names.count() {
        _ if first.is_empty() => "none".into(),
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

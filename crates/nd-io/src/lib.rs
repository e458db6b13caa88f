//! Reading and writing arrays.
//!
//! [`load`] tells a file's format from its content, and [`save`] from the extension. Each format
//! also has a module with a reader and a writer for streams, and a feature of the same name.
//!
//! | Format | Extension | Module | Cannot hold |
//! |---|---|---|---|
//! | NumPy's array file | `.npy` | `npy` | `bf16` |
//! | ND4J's binary stream | `.bin` | `nd4j` | complex numbers; rank over 32 |
//!
//! ```
//! use nd_index::array;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("a.npy");
//! let a = array![[1_i16, 2], [3, 4]];
//! nd_io::save(&path, a.t())?;
//! assert_eq!(nd_io::load(&path)?.into_array::<i16>()?, a.t());
//! # Ok::<(), nd_index::Error>(())
//! ```

#![forbid(unsafe_code)]
#![cfg_attr(not(all(feature = "npy", feature = "nd4j")), allow(dead_code))]

mod atomic;
mod endian;
mod file;
mod input;
#[cfg(feature = "nd4j")]
pub mod nd4j;
#[cfg(feature = "npy")]
pub mod npy;
mod output;

pub use file::{load, save};
pub use output::Savable;

use nd_index::{Error, ErrorKind};

fn io_error(operation: &'static str, cause: std::io::Error) -> Error {
    Error::new(operation, ErrorKind::Io, &cause).with_source(cause)
}

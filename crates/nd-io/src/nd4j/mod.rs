//! ND4J's files.
//!
//! [`read`] and [`write()`] are the binary stream of `Nd4j.write` and `Nd4j.saveBinary`. Streams from
//! every release since 0.4 are read, also when their buffer is compressed by `GZIP`. What is written
//! is the form of 1.0.0-beta4 and later. ND4J has no complex numbers, and no rank over 32.
//!
//! ```
//! use nd_index::array;
//! use nd_io::nd4j;
//!
//! let mut bytes = Vec::new();
//! nd4j::write(&mut bytes, array![[1_i64, 2]])?;
//! assert_eq!(nd4j::read(bytes.as_slice())?.into_array::<i64>()?, array![[1, 2]]);
//! # Ok::<(), nd_index::Error>(())
//! ```

#[cfg(feature = "serde")]
pub mod base64;
pub mod binary_serde;
mod buffer;
mod compressed;
pub mod dataset;
#[cfg(feature = "serde")]
mod field;
#[cfg(feature = "serde")]
pub mod json;
#[doc(hidden)]
pub mod members;
pub mod model;
pub mod normalizer;
mod shape_info;
mod stream;
pub mod text;
mod types;

#[cfg(feature = "serde")]
pub use self::field::Field;
pub(crate) use self::stream::CODEC;
pub use self::stream::{read, write};

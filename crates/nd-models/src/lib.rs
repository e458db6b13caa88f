//! Models that were made elsewhere, as functions on tensors.
//!
//! [`Model::load`] opens any of them, and tells the format from the content. No file causes a panic, and declared
//! sizes are checked against the real bytes before memory is taken.

#![forbid(unsafe_code)]

#[cfg(feature = "dl4j")]
pub mod dl4j;
#[cfg(any(feature = "samediff", feature = "onnx", feature = "tensorflow"))]
// The formats share helpers, of which a small build leaves some unused.
#[cfg_attr(
    not(all(feature = "samediff", feature = "onnx", feature = "tensorflow")),
    allow(dead_code)
)]
mod graph;
mod model;
#[cfg(feature = "onnx")]
pub mod onnx;
mod options;
mod program;
#[cfg(feature = "samediff")]
mod samediff;
#[cfg(feature = "tensorflow")]
mod tensorflow;

pub use model::Model;
pub use options::Options;
#[doc(hidden)]
pub use options::is_graph;
pub use program::{Input, Named};

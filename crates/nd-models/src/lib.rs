//! Models that were made elsewhere, as functions on tensors.
//!
//! [`Model::load`] opens any of them, and tells the format from the content. No file causes a panic, and declared
//! sizes are checked against the real bytes before memory is taken.

#![forbid(unsafe_code)]

#[cfg(feature = "dl4j")]
pub mod dl4j;
mod model;
mod options;
mod program;
#[cfg(feature = "samediff")]
mod samediff;

pub use model::Model;
pub use options::Options;
pub use program::{Input, Named};
#[cfg(feature = "samediff")]
#[doc(hidden)]
pub use samediff::recognises as is_graph;

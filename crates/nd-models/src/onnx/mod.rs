//! Writing a network as an ONNX model. [`Model::load`](crate::Model::load) reads one.

mod build;
#[cfg(feature = "dl4j")]
mod export;
mod external;
mod load;
mod ops;
mod proto;
mod settings;
mod support;
mod tensor;
mod wire;

#[cfg(feature = "dl4j")]
pub use self::export::{Options, save};
pub(crate) use self::load::read;
pub(crate) use self::wire::recognises;

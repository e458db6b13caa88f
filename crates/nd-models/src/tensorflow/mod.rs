//! TensorFlow's frozen graphs.

mod constant;
mod load;
mod ops;
mod proto;
mod wire;

pub(crate) use load::read;
pub(crate) use wire::recognises;

//! TensorFlow's frozen graphs.

mod constant;
mod link;
mod load;
mod ops;
mod proto;
mod wire;

pub(crate) use load::read;
pub(crate) use wire::{recognises, refuse_other_forms};

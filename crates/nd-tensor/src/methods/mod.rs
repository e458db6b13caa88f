//! The methods of [`Tensor`](crate::Tensor). Each resolves its axes, brings its operands to one dtype,
//! and applies an [`Op`](crate::op::Op) or a few.

mod create;
pub(crate) mod decompose;
mod edit;
pub(crate) mod elementwise;
mod generated;
mod index;
pub(crate) mod join;
mod operators;
pub(crate) mod order;
pub(crate) mod product;
mod reduce;
mod sets;
mod signal;
pub(crate) mod spatial;
pub(crate) mod stats;
mod views;

use nd_index::{During, Result};

/// Returns what `body` does, with any error in the name of `operation`.
pub(crate) fn named<R>(operation: &'static str, body: impl FnOnce() -> Result<R>) -> Result<R> {
    body().during(operation)
}

//! The methods of [`Tensor`](crate::Tensor). Each resolves its axes, brings its operands to one dtype,
//! and applies an [`Op`](crate::op::Op) or a few. It does so inside `named`, so that its errors and its steps
//! in a trace point at the user's call.

mod close;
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

use crate::trace::named;

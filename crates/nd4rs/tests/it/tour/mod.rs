//! The public API, by example.

mod core;
#[cfg(feature = "tensor")]
mod graph;
#[allow(clippy::needless_borrows_for_generic_args)]
mod indexing;
mod kernels;
#[cfg(feature = "tensor")]
mod tensor;

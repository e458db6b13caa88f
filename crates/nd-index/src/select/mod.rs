//! Selections that copy, and the writes that mirror them.
//!
//! Each kind of index is first checked and turned into a [`Selection`](selection::Selection), so a
//! refused write has changed nothing.

mod indices;
mod lists;
mod masks;
mod scatter;
mod selection;
mod take;

pub use indices::{IndexArray, IndexInt};
pub use masks::where_;
pub use scatter::Scatter;

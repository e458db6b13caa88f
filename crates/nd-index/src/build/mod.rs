//! Building arrays out of others.

mod append;
pub(crate) mod chunks;
mod grids;
mod join;
mod matrices;
mod pad;
mod repeat;

pub use grids::{Indexing, meshgrid};
pub use join::{concat, hstack, joined_shape, stack, vstack};
pub use pad::Pad;

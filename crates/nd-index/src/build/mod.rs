//! Building arrays out of others.

mod append;
pub(crate) mod chunks;
pub(crate) mod edit;
mod grids;
mod join;
mod matrices;
mod pad;
mod repeat;

pub use grids::{Indexing, meshgrid};
pub use join::{concat, hstack, joined_shape, stack, vstack};
pub use matrices::{tril_indices, triu_indices};
pub use pad::{Pad, padded_shape};

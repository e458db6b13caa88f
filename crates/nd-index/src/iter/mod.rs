//! Iterators over the elements of an array, and over its parts.

mod chunks;
mod elements;
#[cfg(feature = "rayon")]
mod parallel;
mod parts;
pub(crate) mod rows;
mod views;

pub use chunks::{Chunks, ChunksMut};
pub use elements::{Iter, IterMut};
#[cfg(feature = "rayon")]
pub use parallel::Parallel;
pub use views::{Views, ViewsMut};

//! Iterators over the elements of an array, and over its parts.

mod elements;
mod parts;
mod views;

pub use elements::{Iter, IterMut};
pub use views::{Views, ViewsMut};

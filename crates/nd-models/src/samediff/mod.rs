//! SameDiff's graphs: `flat` and `array` decode a file, `load` checks it and orders its operations, and `graph`
//! runs them.

mod array;
mod flat;
mod graph;
mod load;
mod ops;
mod summary;

use std::fmt::Display;

use nd_index::{Error, ErrorKind};

pub(crate) use load::read;
pub use load::recognises;

/// Returns the error for a file that we cannot take.
#[cold]
fn refusal(message: impl Display) -> Error {
    Error::new("load", ErrorKind::Format, message)
}

//! SameDiff's graphs: `flat` and `array` decode a file, and `load` checks it and gives each operation its kernel.

mod array;
mod flat;
mod load;
mod ops;

pub(crate) use load::{read, recognises};

use crate::graph::refusal;

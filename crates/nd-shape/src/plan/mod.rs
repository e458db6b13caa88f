//! Traversal plans: how to visit every index of several operands at once.
//!
//! This module serves the other nd4rs crates, and may change in any release.
//!
//! A [`Nest`] is the loops that a traversal needs, after broadcasting, dropping unit axes, sorting
//! and merging. A [`Cursor`] steps through a nest, and is the only stride walker in nd4rs. A
//! [`Plan`] cuts a nest into two-dimensional [`Block`]s, and a [`Reduction`] is two plans.

mod blocks;
mod nest;
mod offsets;
mod reduction;

pub use blocks::{Block, Blocks, Grain, Plan, Style};
pub use nest::{Cursor, Loop, Nest};
pub use offsets::Offsets;
pub use reduction::{Direction, Reduction};

pub use crate::parts::Parts;

/// The most operands of one traversal: six inputs and a result.
pub const MAX_OPERANDS: usize = 7;

/// The number of offsets that a plan tracks: one for each operand, and [`POSITION`].
pub const SLOTS: usize = MAX_OPERANDS + 1;

/// The slot that holds the row-major position, in plans that track it.
pub const POSITION: usize = MAX_OPERANDS;

//! Random arrays that depend on their seed alone: not on threads, CPU or memory order.
//!
//! ```
//! use nd_index::array;
//! use nd_random::Rng;
//!
//! let mut rng = Rng::new(42);
//! let weights = rng.normal([3, 2], array![0.0_f32, 100.0], 0.1)?;
//! assert!(weights.column(1)?.iter().all(|&w| w > 99.0));
//! assert_eq!(Rng::new(42).normal([3, 2], array![0.0, 100.0], 0.1)?, weights);
//! assert!(rng.uniform([2], 1.0, 0.0).is_err());
//! # Ok::<(), nd_index::Error>(())
//! ```

#![forbid(unsafe_code)]

mod continuous;
mod discrete;
mod multivariate;
mod philox;
mod rng;
mod sampling;
mod truncated;

pub use rng::Rng;

use nd_index::{Error, Result};

/// Refuses a parameter unless it `holds`. `rule` says what it must be.
fn require(operation: &'static str, holds: bool, rule: std::fmt::Arguments<'_>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(operation, format_args!("needs {rule}"))) }
}

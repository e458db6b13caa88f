//! Tests of the public API, in one binary so that it links once.

mod allocation;
mod construct;
mod display;
mod elementwise;
#[cfg(feature = "io")]
mod files;
mod math;
mod products;
mod reductions;
mod support;
#[cfg(feature = "faer")]
mod svd;
mod threads;
#[cfg(all(feature = "faer", feature = "io"))]
mod tour;
mod views;
mod zip;

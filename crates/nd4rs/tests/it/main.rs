//! Tests of the public API, in one binary so that it links once.

mod allocation;
mod building;
mod chains;
mod construct;
mod display;
mod elementwise;
#[cfg(feature = "io")]
mod files;
mod interop;
mod math;
mod nd4j_indexing;
mod parts;
mod products;
mod reductions;
mod selecting;
mod support;
#[cfg(feature = "faer")]
mod svd;
mod threads;
#[cfg(all(feature = "faer", feature = "io"))]
mod tour;
mod views;
mod zip;

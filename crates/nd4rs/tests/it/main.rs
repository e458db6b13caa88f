//! Tests of the public API, in one binary so that it links once.

mod allocation;
mod any;
mod building;
mod chains;
mod construct;
mod display;
mod distances;
mod elementwise;
mod encodings;
#[cfg(feature = "io")]
mod files;
mod functions;
mod interop;
mod math;
mod nd4j_indexing;
mod order;
mod parts;
mod products;
mod random;
mod reductions;
mod scans;
mod selecting;
mod statistics;
mod support;
#[cfg(feature = "faer")]
mod svd;
mod threads;
#[cfg(all(feature = "faer", feature = "io"))]
mod tour;
mod views;
mod workspace;
mod zip;

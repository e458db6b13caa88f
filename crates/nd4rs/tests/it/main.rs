//! Tests of the public API, apart from linear algebra, in one binary so that it links once.

mod allocation;
#[path = "../support/allocator.rs"]
mod allocator;
mod any;
mod building;
mod chains;
mod construct;
mod display;
mod distances;
mod elementwise;
mod encodings;
mod everyday;
mod functions;
#[cfg(feature = "tensor")]
mod graphs;
mod interop;
mod math;
mod memory;
#[cfg(feature = "metrics")]
mod metrics;
mod nd4j_indexing;
mod neighbors;
mod order;
mod parts;
mod precision;
mod programs;
mod random;
mod reductions;
mod scans;
mod selecting;
mod signals;
mod sliding;
mod statistics;
#[path = "../support/mod.rs"]
mod support;

mod threads;
#[cfg(all(feature = "faer", feature = "io"))]
mod tour;
mod views;
mod workspace;
mod zip;

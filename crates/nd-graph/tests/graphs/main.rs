//! Gradients and compiled functions. The oracle also compares gradients with JAX's.

mod cases;
mod checking;
mod compiling;
mod derivatives;
mod kinks;
mod pitfalls;
mod plans;
mod programs;
mod shares;
mod support;
mod traces;

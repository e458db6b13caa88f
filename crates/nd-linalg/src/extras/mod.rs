//! ND4J's operations that are neither array kernels nor linear algebra.

pub(crate) mod boxes;
pub(crate) mod encode;

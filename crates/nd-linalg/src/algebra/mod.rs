//! Linear algebra: products and decompositions, and the back ends that do their arithmetic.

#[cfg(backend)]
pub(crate) mod backend;
#[cfg(backend)]
pub(crate) mod decompose;
pub(crate) mod polynomial;
pub(crate) mod product;

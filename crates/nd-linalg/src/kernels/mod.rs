//! Array kernels: maths, reductions, scans, sorting and statistics, on any axes of any shape.

pub(crate) mod close;
pub(crate) mod distance;
pub(crate) mod elementwise;
pub(crate) mod groups;
pub mod math;
pub(crate) mod order;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod series;
pub(crate) mod stats;

//! Element-wise maths: generated methods, and the scalar functions behind them.

mod generated;
#[allow(missing_docs)]
pub(crate) mod scalar;

pub use generated::MathExt;
pub(crate) use scalar::{fmax, fmin, magnitude};

//! Computing on arrays whose element type is known only at run time.
//!
//! A [`Tensor`] is an immutable, shared array. Its methods have the names, the arguments and the values
//! of the typed ones, and each that computes returns a `Result`.
//!
//! ```
//! use nd_index::{DType, Keep, array};
//! use nd_tensor::Tensor;
//!
//! let x = Tensor::from(array![[1_u8, 2], [3, 6]]);
//! let centred = &x - x.mean_axis(Keep(0))?;
//! assert_eq!(centred.dtype(), DType::F64);
//! assert_eq!(centred.t().matmul(&centred)?.view::<f64>()?, array![[2.0, 4.0], [4.0, 8.0]]);
//! # Ok::<(), nd_index::Error>(())
//! ```

#![deny(unsafe_code)]
// `Tensor` says once how all of its methods fail.
#![allow(clippy::missing_errors_doc)]

mod argument;
mod convert;
mod dtypes;
mod memory;
mod methods;
#[doc(hidden)]
pub mod op;
pub mod random;
mod scalar;
#[allow(unsafe_code)]
mod tensor;
#[doc(hidden)]
pub mod trace;

pub use argument::{Mask, Positions, TensorOperand};
pub use methods::decompose::{Cholesky, Eig, Eigh, Lstsq, Lu, Qr, SlogDet, Svd};
pub use methods::elementwise::where_;
pub use methods::join::{concat, hstack, meshgrid, stack, vstack};
pub use methods::order::{TopK, Unique};
pub use methods::product::einsum;
pub use methods::spatial::non_max_suppression;
pub use methods::stats::{Histogram, Histogram2d};
pub use random::KeyExt;
pub use scalar::Scalar;
pub use tensor::Tensor;

//! The element types of nd4rs, and the buffers that hold them. Nothing here knows a shape.
//!
//! | Trait | Types |
//! |---|---|
//! | [`Element`] | all 15: `bool`, `i8`..`i64`, `u8`..`u64`, `f16`, `bf16`, `f32`, `f64`, `Complex32`, `Complex64` |
//! | [`Number`] | all but `bool` |
//! | [`Ordered`] | all but the complex types |
//! | [`Bits`] | `bool` and the integers |
//! | [`Integer`] | the integers |
//! | [`Inexact`] | the floats and the complex types |
//! | [`Float`] | `f16`, `bf16`, `f32`, `f64` |
//!
//! ```
//! use nd_buffer::{DType, Element, f16};
//!
//! assert_eq!(300.5_f32.cast::<u8>(), 255);
//! assert_eq!((f16::DTYPE, f16::DTYPE.size()), (DType::F16, 2));
//! ```

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod buffer;
mod cast;
mod dtype;
mod element;
mod float;
mod halves;
mod number;
mod pages;
mod promote;
#[cfg(feature = "std")]
mod workspace;

#[doc(hidden)]
pub use buffer::RawBuffer;
pub use buffer::{AllocError, Buffer};
#[doc(hidden)]
pub use cast::before_halving;
pub use dtype::DType;
pub use element::{Element, Ordered};
pub use float::{Float, Inexact};
pub use half::{bf16, f16};
pub use num_complex::{Complex, Complex32, Complex64};
#[doc(hidden)]
pub use number::is_divided_singly;
pub use number::{Bits, Integer, Number};
#[cfg(feature = "std")]
pub use workspace::{Workspace, WorkspaceStats};

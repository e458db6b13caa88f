//! Gradients and compiled functions.
//!
//! There is no graph to build. [`grad`] and [`compile`] call your function on tensors that record what is
//! done to them.
//!
//! ```
//! use nd_graph::{compile, value_and_grad};
//! use nd_index::array;
//! use nd_tensor::Tensor;
//!
//! let descend = compile(|w: &Tensor| {
//!     let (loss, slope) = value_and_grad(w, |w| (w - 3.0).square()?.sum())?;
//!     Ok([loss, w - 0.25 * slope])
//! });
//! let [loss, w] = descend.call(&Tensor::from(array![1.0, 5.0]))?;
//! assert_eq!(loss.item::<f64>()?, 8.0);
//! assert_eq!(w.view::<f64>()?, array![2.0, 4.0]);
//! # Ok::<(), nd_index::Error>(())
//! ```

#![forbid(unsafe_code)]

mod compile;
mod gradient;
mod rules;
mod tensors;

pub use compile::{Compiled, Plan, Profile, compile};
pub use gradient::{
    GradientCheck, GradientReport, Pullback, check_gradients, grad, jacobian, value_and_grad,
    value_and_grad_aux, vjp, with_gradient,
};
pub use tensors::{Tensors, Visitor};

//! Scalar functions that vectorise inside a [`Zip`](nd_index::Zip) closure.
//!
//! A call to `f32::exp` goes to the system's library, one element at a time. These are straight-line
//! arithmetic, so a closure that uses them runs as fast as the built-in array methods, which are
//! made of them.
//!
//! ```
//! use nd_index::{Zip, array};
//! use nd_linalg::math;
//!
//! let (weight, x) = (array![2.0_f32, 3.0], array![0.0, f32::INFINITY]);
//! assert_eq!(Zip::new((&weight, &x))?.map(|(w, x)| w * math::exp(-x)), array![2.0, 0.0]);
//! # Ok::<(), nd_index::Error>(())
//! ```
//!
//! They use no fused multiply-add, so they give the same bits on every CPU. Errors are stated in
//! units in the last place (ULP). The halves are computed as `f32` and rounded.

mod exp;
mod real;

use nd_index::{DType, Element, Float};

/// Defines a public function of any `Float` from one of `f32` or `f64`.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident = $kernel:path;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Float>(x: T) -> T {
            if const { matches!(T::DTYPE, DType::F64) } {
                $kernel(x.cast::<f64>()).cast()
            } else {
                $kernel(x.cast::<f32>()).cast()
            }
        }
    )*};
}

functions! {
    /// Returns e to the power `x`, within 2 ULP.
    exp = exp::exp;
}

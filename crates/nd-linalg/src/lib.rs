//! Maths, reductions, products and decompositions for nd4rs arrays.
//!
//! The methods come as extension traits on [`ArrayRef`](nd_index::ArrayRef); import the [`prelude`].
//!
//! ```
//! use nd_index::{Keep, array};
//! use nd_linalg::prelude::*;
//!
//! let x = array![[1.0, 2.0], [3.0, 6.0]];
//! let centred = &x - x.mean_axis(Keep(0))?;
//! assert_eq!(centred.t().matmul(&centred)?, array![[2.0, 4.0], [4.0, 8.0]]);
//! # Ok::<(), nd_index::Error>(())
//! ```

#![deny(unsafe_code)]

mod backend;
mod close;
mod compiled;
#[cfg(feature = "faer")]
mod decompose;
mod elementwise;
pub mod math;
mod product;
mod reduce;

pub use close::CloseExt;
#[cfg(feature = "faer")]
pub use decompose::{DecomposeExt, Svd};
pub use elementwise::MathExt;
pub use product::ProductExt;
pub use reduce::{Ddof, ReduceExt};

/// The extension traits, and the types that their methods take.
pub mod prelude {
    #[cfg(feature = "faer")]
    pub use crate::DecomposeExt;
    pub use crate::{CloseExt, Ddof, MathExt, ProductExt, ReduceExt};
}

mod sealed {
    /// Keeps an extension trait from being implemented elsewhere.
    pub trait Sealed {}

    impl<T> Sealed for nd_index::ArrayRef<T> {}
}

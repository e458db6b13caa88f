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

mod algebra;
mod compiled;
mod extras;
mod kernels;
mod signal;
mod spatial;
mod wide;

#[cfg(backend)]
pub use algebra::backend::Backend;
#[cfg(backend)]
pub use algebra::decompose::{
    Cholesky, DecomposeExt, Eig, Eigh, Lstsq, Lu, MatrixNorm, Qr, SlogDet, Svd, Triangle, lapack,
};
pub use algebra::polynomial::PolynomialExt;
pub use algebra::product::{ProductExt, einsum};
pub use extras::boxes::draw_bounding_boxes;
pub use extras::encode::EncodeExt;
pub use kernels::close::{CloseExt, Mismatch};
pub use kernels::distance::{DistanceExt, Metric};
pub use kernels::elementwise::MathExt;
pub use kernels::math;
pub use kernels::order::{Side, SortExt, Ties, TopK, Unique};
pub use kernels::reduce::{AnyReduceExt, Ddof, Quantile, ReduceExt};
pub use kernels::scan::ScanExt;
pub use kernels::series::SeriesExt;
pub use kernels::stats::{Bins, Histogram, Histogram2d, StatsExt};
pub use signal::SignalExt;
pub use signal::convolve::ConvolveMode;
pub use signal::fourier::{FftNorm, FftOptions, Spectrum, fftfreq, rfftfreq};
pub use signal::window::Window;
pub use spatial::image::{ColorSpace, ImageExt, Interpolation, non_max_suppression};
pub use spatial::kd_tree::{KdTree, Neighbors};
pub use spatial::sliding::{Channels, ConvExt, Sliding};

// The hidden modules serve `nd-tensor`, and may change in any release.

/// The checks and shapes of operations, which need no data.
#[doc(hidden)]
pub mod rules {
    pub use crate::algebra::product::{
        check_square, einsum_labels, einsum_shape, matmul_shape, vecdot_axis,
    };
    pub use crate::kernels::reduce::check_not_empty;
    pub use crate::kernels::series::{check_spacing, rolled_len};
    pub use crate::signal::convolve::convolved_len;
    pub use crate::signal::fourier::{Transform, transformed_shape};
    pub use crate::spatial::image::{Taps, cropped_shape, recolored_shape, resized_shape};
    pub use crate::spatial::sliding::{Extent, Sizes, Slide, slid_shape, upsampling_steps};
}

/// The methods that return no `Result`, in forms that do when memory runs out.
#[doc(hidden)]
pub mod fallible {
    pub use crate::kernels::order::{isin, unique, unique_all};
}

/// What only gradients need.
#[doc(hidden)]
pub mod backward {
    pub use crate::spatial::sliding::{conv_weights, conv_weights_shape, greatest_places, unpool};
}

/// What only plans need.
#[doc(hidden)]
pub mod planned {
    #[cfg(feature = "faer")]
    pub use crate::algebra::product::packed::{matmul_by_panels, panel_width, panels};
    pub use crate::spatial::sliding::{Finish, finished_conv};
}

/// What the rows of the table of element-wise operations call.
#[doc(hidden)]
pub mod functions {
    pub use crate::kernels::elementwise::scalar::*;
    pub use crate::kernels::math::runs;
}

/// The extension traits, and [`Ddof`].
pub mod prelude {
    #[cfg(backend)]
    pub use crate::DecomposeExt;
    pub use crate::{
        AnyReduceExt, CloseExt, ConvExt, Ddof, DistanceExt, EncodeExt, ImageExt, MathExt,
        PolynomialExt, ProductExt, ReduceExt, ScanExt, SeriesExt, SignalExt, SortExt, StatsExt,
    };
}

mod sealed {
    /// Keeps an extension trait from being implemented elsewhere.
    pub trait Sealed {
        /// Rules out `dyn` subtraits, which would be sealed types of the user's own.
        #[doc(hidden)]
        const SEAL: () = ();
    }

    impl<T> Sealed for nd_index::ArrayRef<T> {}
    impl Sealed for nd_index::AnyArray {}
}

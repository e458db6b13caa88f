//! N-dimensional arrays that read like NumPy and open ND4J's files.
//!
//! ```
//! use nd4rs::prelude::*;
//!
//! let x = Array::arange(0.0_f64, 6.0, 1.0)?.into_reshape([3, 2])?;
//! let centred = &x - x.mean_axis(Keep(0))?;
//! assert_eq!(centred.slice(s![..;-1, 0])?, array![2.0, 0.0, -2.0]);
//! assert_eq!(centred.t().matmul(&centred)?, array![[8.0, 8.0], [8.0, 8.0]]);
//! # Ok::<(), nd4rs::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | make an array | [`Array`], [`array!`], [`ArrayView`] |
//! | slice, reshape, copy or iterate | [`ArrayRef`], [`s!`] |
//! | fuse element-wise work | [`Zip`], [`math`] |
//! | compute | the extension traits in [`linalg`] |
//! | find near points | [`KdTree`] |
//! | evaluate predictions | `metrics`, with the feature of that name |
//! | draw random numbers | [`Rng`] |
//! | reuse memory in a loop | [`Workspace`] |
//! | load and save | [`io`], [`AnyArray`] |
//! | compute without naming the type | `Tensor`, with the `tensor` feature |
//! | take gradients, and compile functions | `graph`, with the same feature |
//! | build and train a network | `nn`, with the feature of that name |
//! | run a DL4J, SameDiff, ONNX or TensorFlow model | `models`, with the feature of that name |
//! | write generic code | [`Float`], [`Element`] |

#![forbid(unsafe_code)]

#[cfg(feature = "tensor")]
#[doc(inline)]
pub use nd_graph as graph;
#[doc(inline)]
pub use nd_index::{
    AnyArray, Array, ArrayRef, ArrayView, ArrayViewMut, AsArray, Bits, Complex, Complex32,
    Complex64, CowArray, DType, Element, Error, ErrorKind, Float, INFER, IndexArray, IndexInt,
    Indexing, Inexact, Integer, Keep, NewAxis, Number, Operand, Order, Ordered, Pad, Result,
    Scatter, Workspace, WorkspaceStats, Zip, ZipOperand, ZipOperands, array, bf16, concat, f16,
    hstack, iter, match_dtype, meshgrid, s, stack, tril_indices, triu_indices, vstack, where_,
    with_threads,
};
#[doc(inline)]
pub use nd_io as io;
#[doc(inline)]
pub use nd_linalg::{
    self as linalg, Bins, Channels, ColorSpace, ConvolveMode, Ddof, FftNorm, FftOptions,
    Interpolation, KdTree, Metric, Quantile, Side, Sliding, Ties, Window, einsum, fftfreq, math,
    rfftfreq,
};
#[cfg(feature = "metrics")]
#[doc(inline)]
pub use nd_metrics as metrics;
#[cfg(feature = "models")]
#[doc(inline)]
pub use nd_models as models;
#[cfg(feature = "nn")]
#[doc(inline)]
pub use nd_nn as nn;
#[doc(inline)]
pub use nd_random::Rng;
#[cfg(feature = "tensor")]
#[doc(inline)]
pub use nd_tensor::{self as tensor, Tensor};

/// Layouts, selectors, and the traits of axis and index arguments.
pub mod shape {
    #[doc(inline)]
    pub use nd_shape::{
        Axes, Dims, ElementIndex, Indices, Layout, MAX_RANK, Position, ReduceAxes, Sections,
        Selector, Shape, SliceRange, broadcast_shapes, ravel_index, unravel_index,
    };
}

/// What most programs need: `use nd4rs::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use nd_linalg::prelude::*;
    #[cfg(feature = "tensor")]
    #[doc(no_inline)]
    pub use nd_tensor::KeyExt;

    #[doc(no_inline)]
    pub use crate::{
        AnyArray, Array, ArrayRef, ArrayView, ArrayViewMut, Complex32, Complex64, CowArray, DType,
        Element, Float, INFER, Keep, NewAxis, Order, Pad, Scatter, Zip, array, bf16, f16, s,
    };
}

#[cfg(all(doctest, feature = "faer", feature = "io", feature = "tensor"))]
#[doc = include_str!("../../../README.md")]
struct Readme;

/// Runs the examples in the manual.
#[cfg(all(doctest, feature = "faer", feature = "io", feature = "metrics"))]
#[doc = include_str!("../../../docs/guide.md")]
#[doc = include_str!("../../../docs/from-nd4j.md")]
#[doc = include_str!("../../../docs/from-numpy.md")]
#[doc = include_str!("../../../docs/formats.md")]
struct Manual;

#[cfg(all(doctest, feature = "tensor"))]
#[doc = include_str!("../../../docs/gradients.md")]
struct Gradients;

#[cfg(all(doctest, feature = "nn", feature = "metrics"))]
#[doc = include_str!("../../../docs/networks.md")]
struct Networks;

#[cfg(all(doctest, feature = "models"))]
#[doc = include_str!("../../../docs/models.md")]
struct Models;

//! The nd4rs array types, with views, iteration and element-wise operations.
//!
//! [`Array`] owns its elements, [`ArrayView`] and [`ArrayViewMut`] borrow them, and [`CowArray`]
//! does either. All four deref to [`ArrayRef`], where the methods are.
//!
//! ```
//! use nd_index::{Array, Zip, array, s};
//!
//! let mut a = Array::arange(0.0, 6.0, 1.0)?.into_reshape([2, 3])?;
//! *a.slice_mut(s![.., -1])? *= 10.0;
//! assert_eq!(&a + array![1.0, 1.0, 0.0], array![[1.0, 2.0, 20.0], [4.0, 5.0, 50.0]]);
//! assert_eq!(Zip::new((&a, &a))?.sum(|(x, y)| x * y), 2926.0);
//! # Ok::<(), nd_index::Error>(())
//! ```

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod any;
mod array;
mod array_ref;
mod build;
mod compare;
mod complex;
mod copy;
mod cow;
mod create;
mod display;
mod elementwise;
mod engine;
#[cfg(feature = "ndarray")]
mod interop;
pub mod iter;
#[doc(hidden)]
pub mod literal;
mod operand;
mod operators;
mod reshape;
#[cfg(feature = "std")]
#[doc(hidden)]
pub mod scoped;
#[doc(hidden)]
pub mod scratch;
mod select;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod serial;
#[doc(hidden)]
pub mod simd;
#[cfg(doctest)]
mod soundness;
mod split;
mod subviews;
#[doc(hidden)]
pub mod threads;
mod view;
mod zip;

pub use any::AnyArray;
pub use array::Array;
pub use array_ref::ArrayRef;
pub use build::{
    Indexing, Pad, concat, hstack, meshgrid, stack, tril_indices, triu_indices, vstack,
};
pub use cow::CowArray;
pub use nd_buffer::{
    Bits, Complex, Complex32, Complex64, DType, Element, Float, Inexact, Integer, Number, Ordered,
    bf16, f16, match_dtype,
};
#[cfg(feature = "std")]
pub use nd_buffer::{Workspace, WorkspaceStats};
pub use nd_shape::{
    Axes, Dims, ElementIndex, Error, ErrorKind, INFER, Keep, Layout, NewAxis, Order, Position,
    ReduceAxes, Result, Sections, Selector, Shape, s,
};
pub use operand::{AsArray, Operand};
pub use select::{IndexArray, IndexInt, Scatter, where_};
pub use threads::with_threads;
pub use view::{ArrayView, ArrayViewMut};
pub use zip::{Zip, ZipOperand, ZipOperands};

// The hidden modules serve the other nd4rs crates, and may change in any release.
#[doc(hidden)]
pub use nd_shape::{During, resolve};

/// Writing a typed operation: the shells that take a function of elements, or of runs of them.
#[doc(hidden)]
pub mod kernel {
    pub use crate::array::out_of_memory;
    pub use crate::build::chunks::{
        Unwritten, blank, build_at_pointer, build_by_writing, build_in_chunks, interleaved,
    };
    pub use crate::build::edit::{inserted_order, remaining};
    pub use crate::build::{joined_shape, padded_shape};
    pub use crate::compare::{greater, is_nan, lesser};
    pub use crate::elementwise::{Op, binary, or_panic, update};
    pub use crate::engine::merge::{fold_rows as merge_rows, max_run};
    pub use crate::engine::movers::{Grid, move_block};
    pub use crate::iter::rows::RowSlices;
    pub use crate::operators::check_divisor;
    pub use crate::zip::runs::{
        PairKernel, map_pair_runs, map_runs, reduce_widened, update_pair_runs, update_runs,
    };
}

/// Arrays whose element type is known only at run time, and the engine's entry for them.
#[doc(hidden)]
pub mod erased {
    pub use nd_shape::plan::MAX_OPERANDS;

    pub use crate::any::{AnyView, AsAnyView};
    pub use crate::engine::halves::{Arithmetic, narrow as narrow_to_f16, widen as widen_f16};
    pub use crate::engine::lookahead::UNCACHED;
    pub use crate::engine::truncate::truncate;
    pub use crate::engine::{Access, Rows, Run, Stream, for_each_block, split_run};
}

mod sealed {
    /// Keeps a public trait from being implemented elsewhere.
    pub trait Sealed<T = ()> {
        /// Rules out `dyn` subtraits, which would be sealed types of the user's own.
        #[doc(hidden)]
        const SEAL: () = ();
    }
}

//! Shapes, strides and slices for n-dimensional arrays, with no elements in sight.
//!
//! A [`Layout`] maps an index to an offset. Slicing, permuting, broadcasting and reshaping an array
//! are all operations on its layout, and live here. So does [`Error`], which every nd4rs crate
//! returns.
//!
//! ```
//! use nd_shape::{Layout, Order, s};
//!
//! let matrix = Layout::contiguous([4, 6], Order::C)?;
//! let (corner, start) = matrix.slice(s![1.., ..;-2])?;
//! assert_eq!((corner.shape(), corner.strides(), start), (&[3, 3][..], &[6, -2][..], 11));
//! # Ok::<(), nd_shape::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod along;
mod axes;
mod bounds;
mod broadcast;
mod dims;
mod error;
mod indices;
mod layout;
mod overlap;
mod parse;
mod parts;
mod permute;
#[doc(hidden)]
pub mod plan;
mod position;
mod reshape;
mod selector;
mod shape;
mod slice;
mod spill;
mod split;

pub use axes::{Axes, Keep, ReduceAxes};
pub use broadcast::broadcast_shapes;
pub use dims::Dims;
pub use error::{Error, ErrorKind, Result};
pub use indices::{Indices, ravel_index, unravel_index};
pub use layout::{Layout, MAX_RANK, Order};
pub use position::{ElementIndex, Position};
pub use reshape::INFER;
pub use selector::{NewAxis, Selector, SliceRange};
pub use shape::Shape;
pub use split::Sections;

#[doc(hidden)]
pub use error::During;

/// Checking users' axes, positions, shapes and selectors against an array. This module serves the other
/// nd4rs crates, and may change in any release.
#[doc(hidden)]
pub mod resolve {
    pub use crate::axes::AxisSet;
    pub use crate::layout::check_shape;
    pub use crate::overlap::slices_meet;
    pub use crate::permute::inverse_order;
    pub use crate::position::{resolve_axis, resolve_index};
    pub use crate::reshape::resolve_shape;
    pub use crate::selector::saturate;
    pub use crate::slice::{Pick, Span, resolve_selectors};
    pub use crate::split::{even_cuts, resolve_cut};
    pub use crate::{Indices, broadcast_shapes, unravel_index};
}

mod sealed {
    /// Keeps a public trait from being implemented elsewhere.
    pub trait Sealed {
        /// Rules out `dyn` subtraits, which would be sealed types of the user's own.
        #[doc(hidden)]
        const SEAL: () = ();
    }
}

//! Dividing a layout into equal parts, such as its rows.

use crate::axes::AxisSet;
use crate::plan::Offsets;
use crate::position::{resolve_axis, resolve_index};
use crate::{Axes, Error, Layout, Position, Result};

/// A layout, seen as many smaller ones of one shape.
#[derive(Clone, Debug)]
pub struct Parts {
    /// Gives the offset of each part.
    pub outer: Layout,
    /// The layout of each part.
    pub inner: Layout,
}

impl Parts {
    fn new(mut outer: Layout, inner: Layout) -> Self {
        // An empty part has no element to point at.
        if inner.is_empty() {
            outer.parts_mut().1.fill(0);
        }
        Self { outer, inner }
    }
}

impl Layout {
    /// Returns the parts that span `axes`, in ascending order, and fix the other axes.
    #[doc(hidden)]
    pub fn parts_along(&self, operation: &'static str, axes: impl Axes) -> Result<Parts> {
        Ok(self.parts_spanning(AxisSet::of(&axes.resolve(operation, self.rank())?)))
    }

    #[doc(hidden)]
    pub fn parts_spanning(&self, axes: AxisSet) -> Parts {
        let pick = |axes: AxisSet| self.pick_axes((0..self.rank()).filter(|&a| axes.contains(a)));
        Parts::new(pick(axes.complement()), pick(axes))
    }
    /// Returns the parts that fix `axis`.
    #[doc(hidden)]
    #[inline]
    pub fn parts_across(&self, operation: &'static str, axis: impl Position) -> Result<Parts> {
        Ok(self.parts_spanning(
            AxisSet::of(&[resolve_axis(operation, axis, self.rank())?]).complement(),
        ))
    }

    /// Returns the parts of a matrix that span `axis`.
    #[doc(hidden)]
    #[inline]
    pub fn matrix_parts(&self, operation: &'static str, axis: usize) -> Result<Parts> {
        self.check_matrix(operation)?;
        self.parts_along(operation, axis)
    }

    /// Returns the layout of sub-array number `index` of those that span `axes`, and its offset.
    /// They are counted in row-major order of the other axes.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice, or there is no such sub-array.
    pub fn tensor_along(&self, index: impl Position, axes: impl Axes) -> Result<(Self, isize)> {
        let (Parts { outer, inner }, index) =
            (self.parts_along("tensor_along", axes)?, index.exactly());
        let len = outer.len();
        let number = resolve_index("tensor_along", index, 0, len).map_err(|error| {
            let message = format_args!("index {index} is out of range for {len} sub-arrays");
            Error::new("tensor_along", error.kind().clone(), message)
        })?;
        Ok((inner, Offsets::new(&outer).peek(number)))
    }
}

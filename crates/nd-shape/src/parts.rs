//! Dividing a layout into equal parts, such as its rows.

use crate::axes::AxisSet;
use crate::{Axes, Layout, Result};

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
}

//! Reordering axes.

use crate::{Axes, Error, Layout, Result};

impl Layout {
    /// Returns the layout with its axes in reverse order.
    #[inline]
    #[must_use]
    pub fn transpose(&self) -> Self {
        Self::from_axes(self.axes().rev())
    }

    /// Returns the layout whose axis `i` is this one's `axes[i]`.
    ///
    /// # Errors
    /// Fails unless `axes` names every axis once.
    pub fn permute(&self, axes: impl Axes) -> Result<Self> {
        let axes = axes.resolve("permute", self.rank())?;
        if axes.len() != self.rank() {
            let message = format_args!("{axes:?} does not name every axis of {:?}", self.shape());
            return Err(Error::invalid("permute", message));
        }
        Ok(self.pick_axes(axes.iter().copied()))
    }

    /// Returns the layout made of `axes`, which are in range and distinct.
    pub(crate) fn pick_axes(&self, axes: impl Iterator<Item = usize>) -> Self {
        let (shape, strides) = self.parts();
        Self::from_axes(axes.map(|axis| (shape[axis], strides[axis])))
    }
}

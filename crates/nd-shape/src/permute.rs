//! Reordering axes, and adding or dropping those of length 1.

use crate::layout::check_rank;
use crate::position::resolve_axis;
use crate::{Axes, Dims, Error, Layout, Position, Result};

/// Returns the order of axes that undoes the permutation `order`.
pub fn inverse_order(order: &[usize]) -> Dims {
    let mut inverse = Dims::from(order);
    order.iter().enumerate().for_each(|(place, &axis)| inverse[axis] = place);
    inverse
}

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
    #[inline]
    pub(crate) fn pick_axes(&self, axes: impl Iterator<Item = usize>) -> Self {
        let (shape, strides) = self.parts();
        Self::from_axes(axes.map(|axis| (shape[axis], strides[axis])))
    }

    /// Returns the layout with two axes exchanged.
    ///
    /// # Errors
    /// Fails when an axis does not exist.
    pub fn swap_axes(&self, first: impl Position, second: impl Position) -> Result<Self> {
        let first = resolve_axis("swap_axes", first, self.rank())?;
        let second = resolve_axis("swap_axes", second, self.rank())?;
        let mut axes: Dims = (0..self.rank()).collect();
        axes.swap(first, second);
        Ok(self.pick_axes(axes.iter().copied()))
    }

    /// Returns the layout with axis `from` at `to`, and the others in their old order.
    ///
    /// # Errors
    /// Fails when an axis does not exist.
    pub fn move_axis(&self, from: impl Position, to: impl Position) -> Result<Self> {
        let from = resolve_axis("move_axis", from, self.rank())?;
        let to = resolve_axis("move_axis", to, self.rank())?;
        let others = (0..self.rank()).filter(|&axis| axis != from);
        Ok(self.pick_axes(others.clone().take(to).chain([from]).chain(others.skip(to))))
    }

    /// Returns the layout without its axes of length 1.
    #[must_use]
    pub fn squeeze(&self) -> Self {
        Self::from_axes(self.axes().filter(|&(len, _)| len != 1))
    }

    /// Returns the layout without `axes`.
    ///
    /// # Errors
    /// Fails unless each of them exists and has length 1.
    pub fn squeeze_axis(&self, axes: impl Axes) -> Result<Self> {
        let (axes, shape) = (axes.resolve("squeeze_axis", self.rank())?, self.shape());
        if let Some(axis) = axes.iter().find(|&&axis| shape[axis] != 1) {
            let message = format_args!("axis {axis} of {shape:?} does not have length 1");
            return Err(Error::invalid("squeeze_axis", message));
        }
        Ok(self.pick_axes((0..self.rank()).filter(|axis| !axes.contains(axis))))
    }

    /// Returns the layout with new axes of length 1, which are at `axes` in the result.
    ///
    /// # Errors
    /// Fails when the result has no such axis, or one is named twice.
    pub fn expand_dims(&self, axes: impl Axes) -> Result<Self> {
        let rank = self.rank() + axes.positions().len();
        check_rank("expand_dims", rank)?;
        let (new, mut old) = (axes.resolve("expand_dims", rank)?, self.axes());
        let next = |axis| if new.contains(&axis) { Some((1, 0)) } else { old.next() };
        Ok(Self::from_axes((0..rank).filter_map(next)))
    }
}

//! Views that work along one axis or two.

use core::ops::Range;

use crate::error::During;
use crate::layout::check_shape;
use crate::position::{resolve_axis, resolve_index};
use crate::selector::saturate;
use crate::{Axes, Error, Layout, MAX_RANK, Position, Result, Selector};

impl Layout {
    /// Returns the layout with `axis` fixed at `index` and dropped, and its offset.
    ///
    /// # Errors
    /// Fails when the axis or the position does not exist.
    #[inline]
    pub fn index_axis(&self, index: impl Position, axis: impl Position) -> Result<(Self, isize)> {
        let axis = resolve_axis("index_axis", axis, self.rank())?;
        let index = resolve_index("index_axis", index.exactly(), axis, self.shape()[axis])?;
        let others = self.pick_axes((0..self.rank()).filter(|&other| other != axis));
        Ok(others.starting_at(index as isize * self.strides()[axis]))
    }

    /// Like [`slice`](Self::slice), with one selector for `axis` and the other axes whole.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or as `slice` does.
    pub fn slice_axis(
        &self,
        selector: impl Into<Selector>,
        axis: impl Position,
    ) -> Result<(Self, isize)> {
        self.slice_one(selector.into(), resolve_axis("slice_axis", axis, self.rank())?)
    }

    fn slice_one(&self, selector: Selector, axis: usize) -> Result<(Self, isize)> {
        let mut selectors = [const { Selector::ALL }; MAX_RANK];
        selectors[axis] = selector;
        self.slice(&selectors[..=axis]).during("slice_axis")
    }

    /// Returns the layout of a matrix's row, and its offset.
    ///
    /// # Errors
    /// Fails unless the rank is 2 and the row exists.
    #[inline]
    pub fn row(&self, index: impl Position) -> Result<(Self, isize)> {
        self.check_matrix("row")?;
        self.index_axis(index, 0).during("row")
    }

    /// Returns the layout of a matrix's column, and its offset.
    ///
    /// # Errors
    /// Fails unless the rank is 2 and the column exists.
    #[inline]
    pub fn column(&self, index: impl Position) -> Result<(Self, isize)> {
        self.check_matrix("column")?;
        self.index_axis(index, 1).during("column")
    }

    #[inline]
    pub(crate) fn check_matrix(&self, operation: &'static str) -> Result<()> {
        if self.rank() == 2 {
            Ok(())
        } else {
            Err(Error::rank(operation, self.shape(), "a matrix"))
        }
    }

    /// Returns the layout with `axes` reversed, and its offset.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice.
    pub fn flip(&self, axes: impl Axes) -> Result<(Self, isize)> {
        let (mut layout, mut offset) = (self.clone(), 0);
        let (shape, strides) = layout.parts_mut();
        for &axis in &axes.resolve("flip", self.rank())? {
            offset += shape[axis].saturating_sub(1) as isize * strides[axis];
            strides[axis] = -strides[axis];
        }
        Ok(layout.starting_at(offset))
    }

    /// Returns the layout whose last axis is diagonal `k` of the last two axes, and its offset.
    /// Positive `k` is above the main diagonal. One outside the matrix is empty.
    ///
    /// # Errors
    /// Fails when the rank is below 2.
    pub fn diagonal(&self, k: impl Position) -> Result<(Self, isize)> {
        let k = saturate(k.exactly());
        let (&[.., rows, cols], &[.., down, across]) = self.parts() else {
            return Err(Error::rank("diagonal", self.shape(), "a matrix or a batch of them"));
        };
        let (row, col) = (k.min(0).unsigned_abs(), k.max(0).unsigned_abs());
        let len = rows.saturating_sub(row).min(cols.saturating_sub(col));
        let mut layout = self.pick_axes(0..self.rank() - 2);
        layout.push(len, if len > 1 { down + across } else { 0 });
        Ok(layout.starting_at(if len > 0 {
            row as isize * down + col as isize * across
        } else {
            0
        }))
    }

    /// Returns the layout of every run of `size` positions along `axis`. That axis counts the runs,
    /// and a new last axis goes along each, so elements are reached more than once.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or `size` is 0 or longer than it.
    pub fn windows(&self, size: usize, axis: impl Position) -> Result<Self> {
        let axis = resolve_axis("windows", axis, self.rank())?;
        let (len, stride) = (self.shape()[axis], self.strides()[axis]);
        if !(1..=len).contains(&size) {
            let message =
                format_args!("a window of {size} does not fit axis {axis} of length {len}");
            return Err(Error::invalid("windows", message));
        }
        let mut layout = self.clone();
        layout.parts_mut().0[axis] = len - size + 1;
        layout.push(size, stride);
        check_shape("windows", layout.shape())?;
        Ok(layout)
    }

    /// Returns the layout of `range` along `axis`, and its offset.
    ///
    /// # Panics
    /// Panics unless the range is within the axis.
    #[doc(hidden)]
    #[inline]
    pub fn narrow(&self, range: Range<usize>, axis: usize) -> (Self, isize) {
        assert!(range.start <= range.end && range.end <= self.shape()[axis]);
        let mut layout = self.clone();
        layout.parts_mut().0[axis] = range.len();
        let start = if range.is_empty() { 0 } else { range.start };
        layout.starting_at(start as isize * self.strides()[axis])
    }

    /// Returns the layout of some consecutive axes, with the others fixed at 0.
    #[doc(hidden)]
    pub fn only_axes(&self, axes: Range<usize>) -> Self {
        self.pick_axes(axes)
    }
}

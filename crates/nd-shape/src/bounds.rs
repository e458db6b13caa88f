//! Whether a layout may be laid over a given piece of memory.

use core::ops::RangeInclusive;

use crate::{Error, ErrorKind, Layout, Result};

impl Layout {
    /// Returns the lowest and highest offsets of any element, or `None` if there are none.
    pub fn offset_range(&self) -> Option<RangeInclusive<isize>> {
        if self.is_empty() {
            return None;
        }
        let reaches = self.axes().map(|(len, stride)| (len as isize - 1) * stride);
        let (low, high) = reaches.fold((0, 0), |(lo, hi), r| (lo + r.min(0), hi + r.max(0)));
        Some(low..=high)
    }

    /// Checks that every element lies in `0..len` when the first lies at `start`.
    ///
    /// # Errors
    /// Fails when one lies outside, or `start` is past `len`.
    pub fn check_bounds(&self, start: usize, len: usize) -> Result<()> {
        let fits = match self.offset_range() {
            None => start <= len,
            Some(range) => {
                start.checked_add_signed(*range.start()).is_some()
                    && start.checked_add_signed(*range.end()).is_some_and(|last| last < len)
            }
        };
        if fits {
            return Ok(());
        }
        let (shape, strides) = self.parts();
        let message = format_args!(
            "shape {shape:?} with strides {strides:?}, starting at {start}, \
             does not fit in {len} elements"
        );
        Err(Error::new("layout", ErrorKind::OutOfBounds, message))
    }

    /// Checks that no two indices share an offset, as a mutable view requires.
    ///
    /// The exact question is NP-hard, so the check is cautious: each stride must step over all
    /// that the smaller ones reach. Any slice or permutation of a contiguous layout passes.
    ///
    /// # Errors
    /// Fails when the layout might overlap itself.
    pub fn check_no_overlap(&self) -> Result<()> {
        let mut reach = 0;
        let nested = self.axes_by_stride().iter().all(|&(len, stride)| {
            let clears = stride.unsigned_abs() > reach;
            reach += (len - 1) * stride.unsigned_abs();
            clears
        });
        if nested || self.is_empty() {
            return Ok(());
        }
        let (shape, strides) = self.parts();
        let message =
            format_args!("shape {shape:?} with strides {strides:?} may reach an element twice");
        Err(Error::new("layout", ErrorKind::Overlap, message))
    }
}

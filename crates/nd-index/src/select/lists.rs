//! Selecting by selectors, some of which are lists.

use alloc::vec::Vec;

use nd_shape::During;
use nd_shape::plan::Offsets;
use nd_shape::resolve::{Pick, resolve_index, resolve_selectors};
use nd_shape::{Dims, Layout, Order, Result, Selector};

use super::selection::Selection;
use crate::{Array, ArrayRef, Operand, Zip, scratch};

/// Returns what `selectors` pick, unless they hold no list and so make a view.
fn outer(
    operation: &'static str,
    layout: &Layout,
    selectors: &[Selector],
) -> Result<Option<Selection>> {
    // The result's axes, with a stride of 0 on those that follow a list of offsets.
    let (mut lengths, mut steps, mut lists, mut start) = (Dims::new(), Dims::new(), Vec::new(), 0);
    let (shape, strides) = (layout.shape(), layout.strides());
    resolve_selectors(operation, shape, selectors, |pick| {
        let (len, step) = match pick {
            Pick::At(axis, index) => {
                start += index as isize * strides[axis];
                return Ok(());
            }
            Pick::Span(axis, span) => {
                start += span.start as isize * strides[axis];
                (span.len, span.step * strides[axis])
            }
            Pick::NewAxis => (1, 0),
            Pick::List(axis, list) => {
                let mut offsets = scratch::with_room(operation, list.len())?;
                for &at in list {
                    let index = resolve_index(operation, at, axis, shape[axis])?;
                    offsets.push(index as isize * strides[axis]);
                }
                lists.push((lengths.len(), Array::from(offsets)));
                (list.len(), 0)
            }
        };
        lengths.push(len);
        steps.push(step);
        Ok(())
    })?;
    let (Some(&(first, _)), Some(&(last, _))) = (lists.first(), lists.last()) else {
        return Ok(None);
    };

    // The table spans the axes from the first list to the last.
    let picked = Layout::new(lengths, steps).during(operation)?;
    let spanned = if picked.is_empty() { 0..picked.rank() } else { first..last + 1 };
    let strided = picked.only_axes(spanned.clone());
    let mut table = Array::try_full(strided.shape(), start).during(operation)?;
    table.iter_mut().zip(Offsets::new(&strided)).for_each(|(offset, step)| *offset += step);
    for (axis, list) in lists {
        Zip::new((table.move_axis_mut(axis - spanned.start, -1)?, &list))?
            .for_each(|(offset, step)| *offset += step);
    }
    Selection::replacing(operation, &picked, spanned, table).map(Some)
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a copy of what `selectors` pick. Unlike [`slice`](Self::slice), it takes lists.
    ///
    /// Each list acts on its own axis, as in ND4J or with NumPy's `ix_`. For paired coordinates,
    /// use [`gather_nd`](Self::gather_nd).
    ///
    /// # Errors
    /// Fails on a position out of range, too many selectors or a zero step.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{array, s};
    ///
    /// let mut a = array![[1, 2, 3], [4, 5, 6], [7, 8, 9]];
    /// assert_eq!(a.select(s![[2, 0], [0, -1]])?, array![[7, 9], [1, 3]]);
    /// a.put(s![[0, 2], 1..], 0)?;
    /// assert_eq!(a, array![[1, 0, 0], [4, 5, 6], [7, 0, 0]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("ix_", "SpecifiedIndex"))]
    pub fn select(&self, selectors: &[Selector]) -> Result<Array<T>> {
        match outer("select", self.layout(), selectors)? {
            // SAFETY: the selection was checked against this array.
            Some(selection) => unsafe { selection.gather(self) },
            None => self.slice_anyhow(selectors).during("select")?.copy_in("select", Order::C),
        }
    }

    /// Writes `values`, broadcast, where [`select`](Self::select) would read. Of repeated
    /// positions, the last wins.
    ///
    /// # Errors
    /// Fails, and writes nothing, where `select` would or when `values` does not broadcast.
    pub fn put(&mut self, selectors: &[Selector], values: impl Operand<T>) -> Result<()> {
        values.with_array(|values| match outer("put", self.layout(), selectors)? {
            // SAFETY: the selection was checked against this array.
            Some(selection) => unsafe { selection.assign(self, values) },
            None => self.slice_anyhow_mut(selectors).during("put")?.copy_from("put", values),
        })
    }
}

impl<T: Copy + Send + Sync> Array<T> {
    /// [`ArrayRef::put`], repeated here so that the arguments may read this array.
    #[allow(clippy::missing_errors_doc)]
    pub fn put(&mut self, selectors: &[Selector], values: impl Operand<T>) -> Result<()> {
        (**self).put(selectors, values)
    }
}

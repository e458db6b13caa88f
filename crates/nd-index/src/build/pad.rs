//! Adding margins.

use alloc::vec::Vec;
use core::ops::Range;

use nd_shape::During;
use nd_shape::{Dims, Error, ErrorKind, Layout, Order, Result, Selector, s};

use crate::{Array, ArrayRef, ArrayViewMut, scratch};

/// What [`pad`](ArrayRef::pad) fills its margins with. The examples add two on each side of `1 2 3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pad<T> {
    /// One value: `0 0 1 2 3 0 0`.
    Constant(T),
    /// The nearest element: `1 1 1 2 3 3 3`.
    Edge,
    /// The mirror image about the edge element: `3 2 1 2 3 2 1`.
    Reflect,
    /// The mirror image about the edge itself: `2 1 1 2 3 3 2`.
    Symmetric,
    /// The other end: `2 3 1 2 3 1 2`.
    Wrap,
}

impl<T> Pad<T> {
    /// Returns the same way to fill, with `f` of any constant.
    #[doc(hidden)]
    pub fn map<U>(self, f: impl FnOnce(T) -> U) -> Pad<U> {
        match self {
            Self::Constant(value) => Pad::Constant(f(value)),
            Self::Edge => Pad::Edge,
            Self::Reflect => Pad::Reflect,
            Self::Symmetric => Pad::Symmetric,
            Self::Wrap => Pad::Wrap,
        }
    }
    /// Returns the positions of an axis of `len` that follow its end, before they repeat.
    fn cycle(&self, len: usize) -> impl Iterator<Item = usize> {
        let (backwards, forwards) = match self {
            Self::Reflect if len > 1 => (0..len - 1, 1..len),
            Self::Symmetric => (0..len, 0..len),
            Self::Wrap => (0..0, 0..len),
            Self::Constant(_) | Self::Edge | Self::Reflect => (0..0, len - 1..len),
        };
        backwards.rev().chain(forwards)
    }

    /// Fills what follows `inside` on the first axis.
    fn extend(&self, mut array: ArrayViewMut<'_, T>, inside: Range<usize>) -> Result<()>
    where
        T: Copy + Send + Sync,
    {
        let (elements, mut margin) =
            array.slice_anyhow_mut(s![inside.start..])?.into_split_at(inside.len(), 0)?;
        let (width, cycle) = (margin.shape()[0], self.cycle(inside.len()));
        let cycle = {
            let mut positions = scratch::with_room("pad", width.min(2 * inside.len()))?;
            positions.extend(cycle.take(width));
            positions
        };
        margin.put(s![..cycle.len()], elements.take(&cycle, 0)?)?;
        let mut done = cycle.len();
        while done < width {
            let more = done.min(width - done);
            margin.copy_within(s![..more], s![done..done + more])?;
            done += more;
        }
        Ok(())
    }
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Returns a copy with a margin `(before, after)` on each axis. Margins may be wider than their
    /// axis.
    ///
    /// # Errors
    /// Fails unless there is one pair for each axis, when an empty axis has nothing to fill its
    /// margin from, or when the result is too large.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{Pad, array};
    ///
    /// let a = array![[1, 2, 3]];
    /// assert_eq!(a.pad([(0, 1), (1, 0)], Pad::Constant(0))?, array![[0, 1, 2, 3], [0, 0, 0, 0]]);
    /// assert_eq!(a.pad([(0, 0), (2, 1)], Pad::Reflect)?, array![[3, 2, 1, 2, 3, 2]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn pad(&self, margins: impl AsRef<[(usize, usize)]>, fill: Pad<T>) -> Result<Array<T>> {
        pad(self, margins.as_ref(), fill).during("pad")
    }
}

fn pad<T: Copy + Send + Sync>(
    array: &ArrayRef<T>,
    margins: &[(usize, usize)],
    fill: Pad<T>,
) -> Result<Array<T>> {
    let (shape, given) = (array.shape(), margins.len());
    if given != shape.len() {
        return Err(Error::rank(
            "pad",
            shape,
            format_args!("one axis for each of the {given} pairs of margins"),
        ));
    }
    let axes = || shape.iter().zip(margins).map(|(&len, &(before, after))| (before, len, after));
    let padded: Dims = axes()
        .map(|(before, len, after)| before.saturating_add(len).saturating_add(after))
        .collect();
    let background = match (fill, array.iter().next()) {
        (Pad::Constant(value), _) | (_, Some(&value)) => value,
        (_, None) => {
            let Some(axis) = (0..given).find(|&axis| shape[axis] == 0 && padded[axis] > 0) else {
                let layout = Layout::contiguous(padded, Order::C)?;
                return Array::from_layout(layout, 0, Vec::new());
            };
            let message =
                format_args!("axis {axis} of {shape:?} has no element to fill its margin with");
            return Err(Error::new("pad", ErrorKind::Empty, message));
        }
    };

    let mut result = Array::try_full(padded, background)?;
    let centre: Vec<_> =
        axes().map(|(before, len, _)| Selector::from(before..before + len)).collect();
    result.put(&centre, array)?;
    if matches!(fill, Pad::Constant(_)) {
        return Ok(result);
    }
    // Each axis's margins take in those of the axes before it, which fills the corners.
    for (axis, (before, len, after)) in axes().enumerate() {
        fill.extend(result.move_axis_mut(axis, 0)?, before..before + len)?;
        fill.extend(result.move_axis_mut(axis, 0)?.into_flip(0)?, after..after + len)?;
    }
    Ok(result)
}

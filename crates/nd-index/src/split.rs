//! Cutting an array into several views, which may all be mutable at once.

use alloc::vec::Vec;

use nd_shape::During;
use nd_shape::resolve::{even_cuts, resolve_axis, resolve_cut, slices_meet};
use nd_shape::{Error, ErrorKind, Layout, Order, Position, Result, Sections, Selector};

use crate::{Array, ArrayRef, ArrayView, ArrayViewMut};

/// The layout and offset of one piece. The functions below give pieces that share no index.
type Piece = (Layout, isize);

fn halves(layout: &Layout, position: impl Position, axis: impl Position) -> Result<[Piece; 2]> {
    let axis = resolve_axis("split_at", axis, layout.rank())?;
    let len = layout.shape()[axis];
    let cut = resolve_cut("split_at", position, axis, len)?;
    Ok([layout.narrow(0..cut, axis), layout.narrow(cut..len, axis)])
}

fn sections(
    layout: &Layout,
    sections: impl Sections,
    axis: impl Position,
) -> Result<impl ExactSizeIterator<Item = Piece>> {
    let (axis, mut start) = (resolve_axis("split", axis, layout.rank())?, 0);
    let ends = sections.ends("split", axis, layout.shape()[axis])?;
    Ok(ends
        .into_iter()
        .map(move |end| layout.narrow(core::mem::replace(&mut start, end)..end, axis)))
}

fn disjoint_slices<const N: usize>(
    layout: &Layout,
    slices: [&[Selector]; N],
) -> Result<[Piece; N]> {
    let mut pieces = [const { (Layout::SCALAR, 0) }; N];
    for (i, selectors) in slices.iter().enumerate() {
        pieces[i] = layout.slice_anyhow(selectors).during("slices_mut")?;
        for (j, earlier) in slices[..i].iter().enumerate() {
            if slices_meet("slices_mut", layout.shape(), earlier, selectors)? {
                let message = format_args!("slices {j} and {i} of {:?} overlap", layout.shape());
                return Err(Error::new("slices_mut", ErrorKind::Overlap, message));
            }
        }
    }
    Ok(pieces)
}

impl<T> ArrayRef<T> {
    /// Returns views of what lies before `position` on `axis`, and of the rest.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or the position is past its end.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let mut table = array![[1, 2, 0], [3, 4, 0]];
    /// let (features, mut labels) = table.split_at_mut(-1, 1)?;
    /// labels += features.slice_axis(..1, 1)?;
    /// assert_eq!(table, array![[1, 2, 1], [3, 4, 3]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn split_at(
        &self,
        position: impl Position,
        axis: impl Position,
    ) -> Result<(ArrayView<'_, T>, ArrayView<'_, T>)> {
        self.view().split_at(position, axis)
    }

    /// Returns views of consecutive parts of `axis`, as NumPy's `split` does: either a number of
    /// equal parts, or those between a list of positions.
    ///
    /// # Errors
    /// Fails when the axis does not exist or does not divide equally, or the positions are out of
    /// range or do not ascend.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![1, 2, 3, 4];
    /// assert_eq!(a.split(2, 0)?, [array![1, 2], array![3, 4]]);
    /// assert_eq!(a.split([1, -1], 0)?, [array![1], array![2, 3], array![4]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("splitV", "hsplit", "vsplit"))]
    pub fn split(
        &self,
        sections: impl Sections,
        axis: impl Position,
    ) -> Result<Vec<ArrayView<'_, T>>> {
        self.view().split(sections, axis)
    }

    /// Like [`split`](Self::split) into `count` parts, of which the first few may be one longer.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or `count` is 0.
    pub fn array_split(&self, count: usize, axis: impl Position) -> Result<Vec<ArrayView<'_, T>>> {
        let axis = resolve_axis("array_split", axis, self.rank())?;
        self.split(even_cuts("array_split", count, self.shape()[axis])?, axis)
    }

    /// Returns a view for each position of `axis`, without that axis: the inverse of
    /// [`stack`](crate::stack).
    ///
    /// # Errors
    /// Fails when the axis does not exist.
    #[doc(alias("unbind", "tear"))]
    pub fn unstack(&self, axis: impl Position) -> Result<Vec<ArrayView<'_, T>>> {
        self.view().unstack(axis)
    }

    /// Returns mutable views of several slices at once.
    ///
    /// # Errors
    /// Fails when two of them share an element, or as [`slice`](Self::slice) does.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{array, s};
    ///
    /// let mut a = array![1, 2, 3, 4];
    /// let [mut even, odd] = a.slices_mut([s![..;2], s![1..;2]])?;
    /// even *= &odd;
    /// assert_eq!(a, array![2, 2, 12, 4]);
    /// assert!(a.slices_mut([s![..;2], s![1..]]).is_err());
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "multi_slice_mut")]
    pub fn slices_mut<const N: usize>(
        &mut self,
        slices: [&[Selector]; N],
    ) -> Result<[ArrayViewMut<'_, T>; N]> {
        self.view_mut().into_slices(slices)
    }
}

#[allow(clippy::missing_errors_doc)]
impl<T> ArrayRef<T> {
    /// The mutable form of [`split_at`](Self::split_at).
    pub fn split_at_mut(
        &mut self,
        position: impl Position,
        axis: impl Position,
    ) -> Result<(ArrayViewMut<'_, T>, ArrayViewMut<'_, T>)> {
        self.view_mut().into_split_at(position, axis)
    }

    /// The mutable form of [`split`](Self::split).
    pub fn split_mut(
        &mut self,
        sections: impl Sections,
        axis: impl Position,
    ) -> Result<Vec<ArrayViewMut<'_, T>>> {
        self.view_mut().into_split(sections, axis)
    }

    /// The mutable form of [`unstack`](Self::unstack).
    pub fn unstack_mut(&mut self, axis: impl Position) -> Result<Vec<ArrayViewMut<'_, T>>> {
        collect("unstack", self.axis_iter_mut(axis))
    }
}

/// Collects views, of which an empty or broadcast array may have too many for memory.
fn collect<V>(
    operation: &'static str,
    views: Result<impl ExactSizeIterator<Item = V>>,
) -> Result<Vec<V>> {
    crate::scratch::collect(operation, views.during(operation)?)
}

#[allow(clippy::missing_errors_doc)]
impl<T> ArrayView<'_, T> {
    /// Like [`ArrayRef::split_at`], but the results may outlive this view.
    pub fn split_at(&self, position: impl Position, axis: impl Position) -> Result<(Self, Self)> {
        let pieces = halves(self.layout(), position, axis)?;
        // SAFETY: the pieces are of this view's elements.
        Ok(pieces.map(|piece| unsafe { Self::from_raw(self.derive(piece)) }).into())
    }

    /// Like [`ArrayRef::split`], but the results may outlive this view.
    pub fn split(&self, parts: impl Sections, axis: impl Position) -> Result<Vec<Self>> {
        let pieces = sections(self.layout(), parts, axis)?;
        // SAFETY: the pieces are of this view's elements.
        collect("split", Ok(pieces.map(|piece| unsafe { Self::from_raw(self.derive(piece)) })))
    }

    /// Like [`ArrayRef::unstack`], but the results may outlive this view.
    pub fn unstack(&self, axis: impl Position) -> Result<Vec<Self>> {
        collect("unstack", self.axis_iter(axis))
    }
}

#[allow(clippy::missing_errors_doc)]
impl<T> ArrayViewMut<'_, T> {
    /// The consuming form of [`ArrayRef::split_at_mut`].
    pub fn into_split_at(
        self,
        position: impl Position,
        axis: impl Position,
    ) -> Result<(Self, Self)> {
        let pieces = halves(self.layout(), position, axis)?;
        // SAFETY: the pieces are of this view's elements, share none, and take over its borrow.
        Ok(pieces.map(|piece| unsafe { Self::from_raw(self.derive(piece)) }).into())
    }

    /// The consuming form of [`ArrayRef::split_mut`].
    pub fn into_split(self, parts: impl Sections, axis: impl Position) -> Result<Vec<Self>> {
        let pieces = sections(self.layout(), parts, axis)?;
        // SAFETY: the pieces are of this view's elements, share none, and take over its borrow.
        collect("split", Ok(pieces.map(|piece| unsafe { Self::from_raw(self.derive(piece)) })))
    }

    /// The consuming form of [`ArrayRef::slices_mut`].
    pub fn into_slices<const N: usize>(self, slices: [&[Selector]; N]) -> Result<[Self; N]> {
        let pieces = disjoint_slices(self.layout(), slices)?;
        // SAFETY: the pieces are of this view's elements, share none, and take over its borrow.
        Ok(pieces.map(|piece| unsafe { Self::from_raw(self.derive(piece)) }))
    }
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Copies the slice `source` over the slice `target`, as if through a temporary. One is made
    /// only if they share an element.
    ///
    /// # Errors
    /// Fails, and writes nothing, when a slice does or `source` does not broadcast to `target`.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{array, s};
    ///
    /// let mut a = array![0, 1, 2, 3];
    /// a.copy_within(s![..-1], s![1..])?;
    /// assert_eq!(a, array![0, 0, 1, 2]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn copy_within(&mut self, source: &[Selector], target: &[Selector]) -> Result<()> {
        let mut copy = || {
            if slices_meet("copy_within", self.shape(), source, target)? {
                let source = self.slice_anyhow(source)?.copy_in("copy_within", Order::C)?;
                return self.slice_anyhow_mut(target)?.assign(source);
            }
            let [source, mut target] = self.slices_mut([source, target])?;
            target.assign(source)
        };
        copy().during("copy_within")
    }
}

impl<T> Array<T> {
    /// [`ArrayRef::slices_mut`], repeated here so that the selectors may read this array.
    #[allow(clippy::missing_errors_doc)]
    pub fn slices_mut<const N: usize>(
        &mut self,
        slices: [&[Selector]; N],
    ) -> Result<[ArrayViewMut<'_, T>; N]> {
        (**self).slices_mut(slices)
    }
}

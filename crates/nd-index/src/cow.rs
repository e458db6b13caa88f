//! An array that is a view where it can be, and a copy where it must.

use core::ops::Deref;

use crate::{Array, ArrayRef, ArrayView};

/// A view or a copy, whichever [`reshape`](ArrayRef::reshape) and its kin needed.
///
/// It is read-only, so that a write can never land in a copy that is then thrown away.
///
/// ```
/// let a = nd_index::array![[1, 2], [3, 4]];
/// assert!(a.reshape([4])?.is_view());
/// assert!(!a.t().reshape([4])?.is_view());
/// # Ok::<(), nd_index::Error>(())
/// ```
pub struct CowArray<'a, T>(pub(crate) Cow<'a, T>);

pub(crate) enum Cow<'a, T> {
    View(ArrayView<'a, T>),
    Owned(Array<T>),
}

impl<T> CowArray<'_, T> {
    /// Tells whether the elements are borrowed rather than copied.
    #[doc(alias = "isView")]
    pub fn is_view(&self) -> bool {
        matches!(self.0, Cow::View(_))
    }
}

impl<T: Copy + Send + Sync> CowArray<'_, T> {
    /// Returns an owned array, copying only if this is a view.
    pub fn into_owned(self) -> Array<T> {
        match self.0 {
            Cow::View(view) => view.to_owned(),
            Cow::Owned(array) => array,
        }
    }
}

impl<T: Copy> Clone for CowArray<'_, T> {
    fn clone(&self) -> Self {
        match &self.0 {
            Cow::View(view) => view.clone().into(),
            Cow::Owned(array) => array.clone().into(),
        }
    }
}

impl<'a, T> From<ArrayView<'a, T>> for CowArray<'a, T> {
    fn from(view: ArrayView<'a, T>) -> Self {
        Self(Cow::View(view))
    }
}

impl<T> From<Array<T>> for CowArray<'_, T> {
    fn from(array: Array<T>) -> Self {
        Self(Cow::Owned(array))
    }
}

impl<T> Deref for CowArray<'_, T> {
    type Target = ArrayRef<T>;

    #[inline]
    fn deref(&self) -> &ArrayRef<T> {
        match &self.0 {
            Cow::View(view) => view,
            Cow::Owned(array) => array,
        }
    }
}

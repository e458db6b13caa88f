//! Arrays that borrow their elements.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::slice;

use nd_shape::During;
use nd_shape::{ElementIndex, Layout, Order, Result, Shape};

use crate::ArrayRef;
use crate::array_ref::Raw;
use crate::create::layout_for;

/// A shared borrow of an n-dimensional array, like `&'a [T]`. Most methods are on [`ArrayRef`].
///
/// Up to rank 6, making or cloning a view allocates nothing.
///
/// ```
/// use nd_index::{ArrayView, array};
///
/// let pixels = [1, 2, 3, 4, 5, 6];
/// assert_eq!(ArrayView::from_slice([2, 3], &pixels)?.t(), array![[1, 4], [2, 5], [3, 6]]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub struct ArrayView<'a, T> {
    raw: Raw<T>,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of an n-dimensional array, like `&'a mut [T]`. Most methods are on
/// [`ArrayRef`].
///
/// ```
/// use nd_index::{ArrayViewMut, s};
///
/// let mut pixels = [0; 6];
/// ArrayViewMut::from_slice([2, 3], &mut pixels)?.into_slice(s![.., 1])?.fill(9);
/// assert_eq!(pixels, [0, 9, 0, 0, 9, 0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub struct ArrayViewMut<'a, T> {
    raw: Raw<T>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a view only reads its elements, as `&[T]` does.
unsafe impl<T: Sync> Send for ArrayView<'_, T> {}

impl<'a, T> ArrayView<'a, T> {
    /// # Safety
    /// Invariants 1 and 2 of [`Raw`] must hold for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: Raw<T>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// Views one value as an array of rank 0.
    #[inline]
    pub(crate) fn of_scalar(value: &'a T) -> Self {
        // SAFETY: the layout's only offset is 0, and the value is borrowed for `'a`.
        unsafe { Self::from_raw_parts(value, Layout::SCALAR) }
    }

    /// Views `elements` as `shape`, in row-major order. One length may be [`INFER`](crate::INFER).
    ///
    /// # Errors
    /// Fails unless the shape holds exactly that many elements.
    pub fn from_slice(shape: impl Shape, elements: &'a [T]) -> Result<Self> {
        let layout = layout_for("from_slice", shape.lengths(), elements.len(), Order::C)?;
        Self::from_layout(layout, 0, elements)
    }

    /// Views `elements` through any layout, with index zero at `elements[start]`.
    ///
    /// # Errors
    /// Fails when the layout reaches outside the slice.
    ///
    /// # Examples
    /// ```
    /// use nd_index::{ArrayView, Layout, array};
    ///
    /// let toeplitz = ArrayView::from_layout(Layout::new([2, 3], [-1, 1])?, 1, &[1, 2, 3, 4])?;
    /// assert_eq!(toeplitz, array![[2, 3, 4], [1, 2, 3]]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "as_strided")]
    pub fn from_layout(layout: Layout, start: usize, elements: &'a [T]) -> Result<Self> {
        layout.check_bounds(start, elements.len()).during("from_layout")?;
        // SAFETY: `start` and every element are within the slice, which is borrowed for `'a`.
        Ok(unsafe { Self::from_raw_parts(elements.as_ptr().add(start), layout) })
    }

    /// Views memory that something else owns, with index zero at `ptr`.
    ///
    /// # Safety
    /// `ptr` must be aligned and not null, even if there are no elements. At each of the layout's
    /// offsets from it must lie an initialised `T`, all in one allocation. Nothing may write or free
    /// those elements during `'a`.
    #[inline]
    pub unsafe fn from_raw_parts(ptr: *const T, layout: Layout) -> Self {
        debug_assert!(!ptr.is_null() && ptr.is_aligned());
        // SAFETY: the caller promises invariants 1 and 2.
        unsafe { Self::from_raw(Raw::new(NonNull::new_unchecked(ptr.cast_mut()), layout)) }
    }

    /// Like [`ArrayRef::as_slice`], but the result may outlive this view.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: the elements are borrowed for `'a`.
        (**self).as_slice().map(|s| unsafe { slice::from_raw_parts(s.as_ptr(), s.len()) })
    }

    /// Like [`ArrayRef::get`], but the result may outlive this view.
    #[inline(always)]
    pub fn get(&self, index: impl ElementIndex) -> Option<&'a T> {
        // SAFETY: the elements are borrowed for `'a`.
        (**self).get(index).map(|element| unsafe { &*core::ptr::from_ref(element) })
    }

    /// Like [`ArrayRef::view`], but the result may outlive this view.
    #[inline]
    pub fn view(&self) -> Self {
        self.clone()
    }
}

impl<'a, T> ArrayViewMut<'a, T> {
    /// # Safety
    /// Invariants 1 and 3 of [`Raw`] must hold for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: Raw<T>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// Views `elements` as `shape`, in row-major order. One length may be [`INFER`](crate::INFER).
    ///
    /// # Errors
    /// Fails unless the shape holds exactly that many elements.
    pub fn from_slice(shape: impl Shape, elements: &'a mut [T]) -> Result<Self> {
        let layout = layout_for("from_slice", shape.lengths(), elements.len(), Order::C)?;
        Self::from_layout(layout, 0, elements)
    }

    /// Views `elements` through any layout, with index zero at `elements[start]`.
    ///
    /// # Errors
    /// Fails when the layout reaches outside the slice, or
    /// [might reach an element twice](Layout::check_no_overlap).
    pub fn from_layout(layout: Layout, start: usize, elements: &'a mut [T]) -> Result<Self> {
        layout.check_bounds(start, elements.len()).during("from_layout")?;
        layout.check_no_overlap().during("from_layout")?;
        // SAFETY: `start` and every element are within the slice, which is borrowed mutably for
        // `'a`, and no element is reached twice.
        Ok(unsafe { Self::from_raw_parts(elements.as_mut_ptr().add(start), layout) })
    }

    /// Views memory that something else owns, with index zero at `ptr`.
    ///
    /// # Safety
    /// As for [`ArrayView::from_raw_parts`]. Also, the elements must be writable, nothing else may
    /// use them during `'a`, and no two indices may have the same offset.
    #[inline]
    pub unsafe fn from_raw_parts(ptr: *mut T, layout: Layout) -> Self {
        debug_assert!(!ptr.is_null() && ptr.is_aligned());
        // SAFETY: the caller promises invariants 1 and 3.
        unsafe { Self::from_raw(Raw::new(NonNull::new_unchecked(ptr), layout)) }
    }

    /// The consuming form of [`ArrayRef::as_mut_slice`].
    pub fn into_mut_slice(mut self) -> Option<&'a mut [T]> {
        // SAFETY: the result takes over the borrow of `self`.
        self.as_mut_slice().map(|s| unsafe { slice::from_raw_parts_mut(s.as_mut_ptr(), s.len()) })
    }

    /// Gives up writing, in return for a view that can be cloned.
    #[inline]
    pub fn into_view(self) -> ArrayView<'a, T> {
        // SAFETY: `self` was the only way to the elements during `'a`.
        unsafe { ArrayView::from_raw(self.raw) }
    }
}

impl<T> Clone for ArrayView<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { raw: Raw::new(self.raw.ptr, self.raw.layout.clone()), borrow: PhantomData }
    }
}

/// Views a slice as a vector.
///
/// # Panics
/// Panics on more than `isize::MAX` elements, which only a zero-sized type allows.
impl<'a, T> From<&'a [T]> for ArrayView<'a, T> {
    fn from(elements: &'a [T]) -> Self {
        crate::elementwise::or_panic(Self::from_slice([crate::INFER], elements))
    }
}

/// Views a slice as a vector.
///
/// # Panics
/// Panics on more than `isize::MAX` elements, which only a zero-sized type allows.
impl<'a, T> From<&'a mut [T]> for ArrayViewMut<'a, T> {
    fn from(elements: &'a mut [T]) -> Self {
        crate::elementwise::or_panic(Self::from_slice([crate::INFER], elements))
    }
}

impl<T> Deref for ArrayView<'_, T> {
    type Target = ArrayRef<T>;

    #[inline(always)]
    fn deref(&self) -> &ArrayRef<T> {
        // SAFETY: `from_raw` was promised this for `'a`.
        unsafe { self.raw.as_ref() }
    }
}

impl<T> Deref for ArrayViewMut<'_, T> {
    type Target = ArrayRef<T>;

    #[inline(always)]
    fn deref(&self) -> &ArrayRef<T> {
        // SAFETY: only `self` can write the elements, and it is borrowed.
        unsafe { self.raw.as_ref() }
    }
}

impl<T> DerefMut for ArrayViewMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut ArrayRef<T> {
        // SAFETY: `from_raw` was promised this for `'a`, and `self` is borrowed mutably.
        unsafe { self.raw.as_mut() }
    }
}

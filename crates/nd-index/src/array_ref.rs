//! The borrowed core that every array type derefs to.

use core::any::TypeId;
use core::ops::{Index, IndexMut};
use core::ptr::NonNull;
use core::slice;

use nd_buffer::{DType, Element};
use nd_shape::{ElementIndex, Error, ErrorKind, Layout, Order, Result};

use crate::{ArrayView, ArrayViewMut};

/// A pointer to the first element, and a layout.
///
/// # Invariants
/// The type that holds a `Raw` upholds these for as long as it lends it out:
///
/// 1. `ptr` is aligned. At each of the layout's offsets from it lies an initialised `T`, and all
///    of them are in one allocation.
/// 2. While a `&ArrayRef` to it lives, nothing writes those elements.
/// 3. While a `&mut ArrayRef` to it lives, nothing else reads or writes those elements, they may
///    be written through `ptr`, and no two indices have the same offset.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Raw<T, Tail: ?Sized = [(); 0]> {
    pub(crate) ptr: NonNull<T>,
    pub(crate) layout: Layout,
    tail: Tail,
}

// SAFETY: a `Raw` stands for its elements, as `[T]` does. `ArrayView` overrides this.
unsafe impl<T: Send, Tail: ?Sized> Send for Raw<T, Tail> {}
// SAFETY: a shared `Raw` only reads its elements (invariant 2).
unsafe impl<T: Sync, Tail: ?Sized> Sync for Raw<T, Tail> {}

impl<T> Raw<T> {
    #[inline(always)]
    pub(crate) fn new(ptr: NonNull<T>, layout: Layout) -> Self {
        Self { ptr, layout, tail: [] }
    }

    /// # Safety
    /// Invariants 1 and 2 must hold while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn as_ref(&self) -> &ArrayRef<T> {
        let widened: &Raw<T, [()]> = self;
        // SAFETY: `ArrayRef` is a transparent wrapper of that type.
        unsafe { &*(core::ptr::from_ref(widened) as *const ArrayRef<T>) }
    }

    /// # Safety
    /// Invariants 1 and 3 must hold while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn as_mut(&mut self) -> &mut ArrayRef<T> {
        let widened: &mut Raw<T, [()]> = self;
        // SAFETY: `ArrayRef` is a transparent wrapper of that type.
        unsafe { &mut *(core::ptr::from_mut(widened) as *mut ArrayRef<T>) }
    }
}

/// An n-dimensional array, whoever owns it: to [`Array`](crate::Array) and the views what `[T]` is
/// to `Vec<T>`.
///
/// Write functions against `&ArrayRef<T>` or `&mut ArrayRef<T>`, and they take every array type.
///
/// ```
/// use nd_index::{ArrayRef, array};
///
/// fn corner(a: &ArrayRef<i32>) -> i32 {
///     a[[0, -1]]
/// }
/// let a = array![[1, 2], [3, 4]];
/// assert_eq!((corner(&a), corner(&a.t())), (2, 3));
/// ```
///
/// The type is unsized, so that two of them cannot be swapped behind their owners' backs, and no
/// method changes its layout.
#[doc(alias("INDArray", "ndarray", "Tensor"))]
#[repr(transparent)]
pub struct ArrayRef<T>(Raw<T, [()]>);

impl<T> ArrayRef<T> {
    /// Returns the shape and strides.
    #[inline(always)]
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// Returns the length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// Returns the step along each axis, in elements. That of an axis of length 0 or 1 is arbitrary.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.layout().strides()
    }

    /// Returns the number of axes.
    #[doc(alias = "ndim")]
    #[inline]
    pub fn rank(&self) -> usize {
        self.layout().rank()
    }

    /// Returns the number of elements.
    #[doc(alias("size", "length"))]
    #[inline]
    pub fn len(&self) -> usize {
        self.layout().len()
    }

    /// Tells whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout().is_empty()
    }

    /// Tells whether the elements lie in `order` with no gaps.
    #[doc(alias = "ordering")]
    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.layout().is_contiguous(order)
    }

    /// Returns the address of the element at index zero. With negative strides, others lie below it.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const T {
        self.0.ptr.as_ptr()
    }

    /// Returns the address of the element at index zero, for writing.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.ptr.as_ptr()
    }

    /// Returns the elements as a slice, if they lie in row-major order with no gaps.
    ///
    /// ```
    /// let a = nd_index::array![[1, 2], [3, 4]];
    /// assert_eq!((a.as_slice(), a.t().as_slice()), (Some(&[1, 2, 3, 4][..]), None));
    /// ```
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        let len = self.layout().contiguous_len(Order::C)?;
        // SAFETY: the offsets are `0..len`, and invariants 1 and 2 cover them.
        Some(unsafe { slice::from_raw_parts(self.as_ptr(), len) })
    }

    /// Returns the elements as a mutable slice, if they lie in row-major order with no gaps.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        let len = self.layout().contiguous_len(Order::C)?;
        // SAFETY: the offsets are `0..len`, and invariants 1 and 3 cover them.
        Some(unsafe { slice::from_raw_parts_mut(self.as_mut_ptr(), len) })
    }

    /// Returns the elements in the order of memory, if they lie without gaps.
    #[doc(hidden)]
    #[inline]
    pub fn as_slice_in_any_order(&self) -> Option<&[T]> {
        let start = self.layout().gapless_start()?;
        // SAFETY: the elements fill so many offsets from `start` on, and `self` is borrowed.
        Some(unsafe { core::slice::from_raw_parts(self.as_ptr().offset(start), self.len()) })
    }

    /// Returns the element at `index`, or `None` if there is none. Negative positions count from
    /// the end.
    ///
    /// ```
    /// let a = nd_index::array![[1, 2], [3, 4]];
    /// assert_eq!((a.get([-1, 0]), a.get([2, 0]), a.get([0])), (Some(&3), None, None));
    /// ```
    #[doc(alias("getDouble", "getScalar"))]
    #[inline(always)]
    pub fn get(&self, index: impl ElementIndex) -> Option<&T> {
        let offset = index.offset_in(self.layout())?;
        // SAFETY: it is the offset of an element; see invariants 1 and 2.
        Some(unsafe { self.0.ptr.offset(offset).as_ref() })
    }

    /// Returns the element at `index` for writing, or `None` if there is none.
    #[doc(alias = "putScalar")]
    #[inline(always)]
    pub fn get_mut(&mut self, index: impl ElementIndex) -> Option<&mut T> {
        let offset = index.offset_in(self.layout())?;
        // SAFETY: it is the offset of an element; see invariants 1 and 3.
        Some(unsafe { self.0.ptr.offset(offset).as_mut() })
    }

    /// Returns a view of the whole array.
    #[inline]
    pub fn view(&self) -> ArrayView<'_, T> {
        // SAFETY: the view has the same elements, and borrows `self`.
        unsafe { ArrayView::from_raw(Raw::new(self.0.ptr, self.layout().clone())) }
    }

    /// Returns a mutable view of the whole array.
    #[inline]
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        // SAFETY: the view has the same elements, and borrows `self` mutably.
        unsafe { ArrayViewMut::from_raw(Raw::new(self.0.ptr, self.layout().clone())) }
    }

    #[inline(always)]
    pub(crate) fn first(&self) -> NonNull<T> {
        self.0.ptr
    }

    /// Returns the pointer for a layout whose first element is `offset` from this one's.
    ///
    /// # Safety
    /// `offset` must be 0 or the offset of an element.
    #[inline(always)]
    pub(crate) unsafe fn derive(&self, (layout, offset): (Layout, isize)) -> Raw<T> {
        // SAFETY: by invariant 1, the element is in the same allocation.
        Raw::new(unsafe { self.0.ptr.offset(offset) }, layout)
    }
}

impl<T: Copy> ArrayRef<T> {
    /// Returns the only element, whatever the rank.
    ///
    /// # Errors
    /// Fails unless there is exactly one.
    #[doc(alias = "element")]
    #[inline]
    pub fn item(&self) -> Result<T> {
        if let Some(&[item]) = self.as_slice() {
            return Ok(item);
        }
        let (shape, len) = (self.shape(), self.len());
        let message = format_args!("needs exactly one element, but the shape is {shape:?}");
        Err(Error::new("item", ErrorKind::length([].into(), len), message))
    }
}

impl<T: Element> ArrayRef<T> {
    /// Returns the element type, as a value.
    #[doc(alias = "dataType")]
    pub fn dtype(&self) -> DType {
        T::DTYPE
    }

    /// Renames the element type, so that generic code can call code compiled for one type.
    ///
    /// # Panics
    /// Panics unless `U` is `T`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn retype<U: Element>(&self) -> &ArrayRef<U> {
        assert!(TypeId::of::<T>() == TypeId::of::<U>());
        // SAFETY: the two types are the same.
        unsafe { &*(core::ptr::from_ref(self) as *const ArrayRef<U>) }
    }

    /// The mutable form of [`retype`](Self::retype).
    #[doc(hidden)]
    #[inline(always)]
    pub fn retype_mut<U: Element>(&mut self) -> &mut ArrayRef<U> {
        assert!(TypeId::of::<T>() == TypeId::of::<U>());
        // SAFETY: the two types are the same.
        unsafe { &mut *(core::ptr::from_mut(self) as *mut ArrayRef<U>) }
    }
}

/// Returns the offset of `index`, or panics in the name of the caller.
/// Panics where [`get`](ArrayRef::get) would return `None`.
impl<T, I: ElementIndex> Index<I> for ArrayRef<T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: it is the offset of an element; see invariants 1 and 2.
        unsafe { self.0.ptr.offset(index.offset_or_panic(self.layout())).as_ref() }
    }
}

impl<T, I: ElementIndex> IndexMut<I> for ArrayRef<T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: it is the offset of an element; see invariants 1 and 3.
        unsafe { self.0.ptr.offset(index.offset_or_panic(self.layout())).as_mut() }
    }
}

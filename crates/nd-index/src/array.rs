//! The array that owns its elements.

use alloc::vec::Vec;
use core::any::Any;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use nd_buffer::{AllocError, Buffer, Element};
use nd_shape::internal::During;
use nd_shape::{Error, ErrorKind, Layout, Order, Result};

use crate::ArrayRef;
use crate::array_ref::Raw;

/// An n-dimensional array that owns its elements. Most methods are on [`ArrayRef`].
///
/// ```
/// use nd_index::{Array, array};
///
/// let mut a = Array::zeros([2, 3]);
/// a[[1, 2]] = 7;
/// assert_eq!(a, array![[0, 0, 0], [0, 0, 7]]);
/// ```
pub struct Array<T> {
    /// Points into `buffer`, and reaches no element twice. The elements are reached only through
    /// this pointer, which upholds the invariants of [`Raw`].
    raw: Raw<T>,
    buffer: Buffer<T>,
}

impl<T: Copy> Array<T> {
    /// Takes over `elements` through any layout, with index zero at `elements[start]`.
    ///
    /// # Errors
    /// Fails when the layout reaches outside the elements, or
    /// [might reach one twice](Layout::check_no_overlap).
    pub fn from_layout(layout: Layout, start: usize, elements: Vec<T>) -> Result<Self> {
        layout.check_bounds(start, elements.len()).during("from_layout")?;
        layout.check_no_overlap().during("from_layout")?;
        let mut buffer = Buffer::from(elements);
        // SAFETY: `start` is at most the buffer's length.
        let first = unsafe { start_of(&mut buffer).add(start) };
        Ok(Self { raw: Raw::new(first, layout), buffer })
    }

    /// Lays a dense `layout` over a buffer of as many elements.
    #[inline]
    pub(crate) fn from_dense(layout: Layout, mut buffer: Buffer<T>) -> Self {
        assert!(layout.is_dense() && layout.len() == buffer.len());
        Self { raw: Raw::new(start_of(&mut buffer), layout), buffer }
    }

    /// Allocates for `layout`, and has `write` put in the elements.
    ///
    /// # Safety
    /// `layout` must be dense. Unless it panics, `write` must initialise the element at each of the
    /// layout's offsets from the pointer.
    #[inline(always)]
    pub(crate) unsafe fn build(
        operation: &'static str,
        layout: Layout,
        write: impl FnOnce(*mut T, &Layout),
    ) -> Result<Self> {
        debug_assert!(layout.is_dense());
        let len = layout.len();
        let mut buffer = match Buffer::with_capacity(len) {
            Ok(buffer) => buffer,
            Err(cause) => return Err(out_of_memory(operation, layout.shape(), cause)),
        };
        let ptr = start_of(&mut buffer);
        write(ptr.as_ptr(), &layout);
        // SAFETY: the offsets of a dense layout are `0..len`, and `write` has filled them.
        unsafe { buffer.set_len(len) };
        Ok(Self { raw: Raw::new(ptr, layout), buffer })
    }

    /// Moves to a part or rearrangement of the same buffer.
    ///
    /// # Safety
    /// `raw` must reach only elements of `self`, each at most once.
    #[inline]
    pub(crate) unsafe fn with_raw(self, raw: Raw<T>) -> Self {
        Self { raw, buffer: self.buffer }
    }

    /// Tells whether the elements are the whole buffer, in row-major order.
    pub(crate) fn is_plain(&self) -> bool {
        self.layout().contiguous_len(Order::C) == Some(self.buffer.len())
    }
}

impl<T: Copy + Send + Sync> Array<T> {
    /// Returns the elements in row-major order. They are copied only if they do not lie that way.
    pub fn into_vec(self) -> Vec<T> {
        if self.is_plain() { self.buffer.into_vec() } else { self.to_vec() }
    }
}

impl<T: Element> Array<T> {
    /// The consuming form of [`ArrayRef::retype`].
    #[doc(hidden)]
    #[inline(always)]
    pub fn into_retyped<U: Element>(self) -> Array<U> {
        let slot: &mut dyn Any = &mut Some(self);
        slot.downcast_mut().and_then(Option::take).expect("the element types are the same")
    }
}

#[inline(always)]
fn start_of<T: Copy>(buffer: &mut Buffer<T>) -> NonNull<T> {
    // SAFETY: a buffer's pointer is a `Vec`'s, which is never null.
    unsafe { NonNull::new_unchecked(buffer.as_mut_ptr()) }
}

#[cold]
pub(crate) fn out_of_memory(operation: &'static str, shape: &[usize], cause: AllocError) -> Error {
    let message = format_args!("shape {shape:?} is too large: {cause}");
    Error::new(operation, ErrorKind::TooLarge, message).with_source(cause)
}

impl<T> Deref for Array<T> {
    type Target = ArrayRef<T>;

    #[inline(always)]
    fn deref(&self) -> &ArrayRef<T> {
        // SAFETY: `self` owns the elements, and is borrowed.
        unsafe { self.raw.as_ref() }
    }
}

impl<T> DerefMut for Array<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut ArrayRef<T> {
        // SAFETY: `self` owns the elements, reaches each once, and is borrowed mutably.
        unsafe { self.raw.as_mut() }
    }
}

//! The array that owns its elements.

use alloc::vec::Vec;
use core::any::Any;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use nd_buffer::{AllocError, Buffer, Element};
use nd_shape::During;
use nd_shape::{Error, ErrorKind, Layout, Order, Result};

use crate::ArrayRef;
use crate::array_ref::Raw;
use crate::engine::{self, Access, Stream};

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
        let buffer = Buffer::from(elements);
        // SAFETY: `start` is at most the number of elements.
        let first = unsafe { buffer.start().add(start) };
        Ok(Self { raw: Raw::new(first, layout), buffer })
    }

    /// Returns the buffer, the address in it of index zero, and the layout.
    #[doc(hidden)]
    pub fn into_parts(self) -> (Buffer<T>, NonNull<T>, Layout) {
        (self.buffer, self.raw.ptr, self.raw.layout)
    }

    /// The reverse of [`into_parts`](Self::into_parts).
    ///
    /// # Safety
    /// From `first`, the layout must reach only initialised elements of `buffer`, and each once.
    #[doc(hidden)]
    pub unsafe fn from_parts(buffer: Buffer<T>, first: NonNull<T>, layout: Layout) -> Self {
        Self { raw: Raw::new(first, layout), buffer }
    }

    /// Lays a dense `layout` over as many elements.
    #[inline]
    pub(crate) fn from_dense(layout: Layout, elements: Vec<T>) -> Self {
        assert!(layout.is_dense() && layout.len() == elements.len());
        let buffer = Buffer::from(elements);
        Self { raw: Raw::new(buffer.start(), layout), buffer }
    }

    /// Allocates for `layout`, and has `write` put in the elements.
    ///
    /// # Safety
    /// `layout` must be dense, with `len` elements. Unless it panics, `write` must initialise that
    /// many at the pointer.
    #[inline(always)]
    pub(crate) unsafe fn build(
        operation: &'static str,
        layout: &Layout,
        len: usize,
        write: impl FnOnce(*mut T),
    ) -> Result<Self> {
        debug_assert!(layout.is_dense() && layout.len() == len);
        let buffer = match Buffer::uninit(len) {
            Ok(buffer) => buffer,
            Err(cause) => return Err(out_of_memory(operation, layout.shape(), cause)),
        };
        write(buffer.start().as_ptr());
        Ok(Self { raw: Raw::new(buffer.start(), layout.clone()), buffer })
    }

    /// Returns the same array, in a place whose address no call has seen. A loop that writes its
    /// elements need not then load its layout again, and can be vectorised.
    #[inline(always)]
    pub(crate) fn unseen(self) -> Self {
        Self { raw: Raw::new(self.raw.ptr, self.raw.layout.clone()), buffer: self.buffer }
    }

    /// Moves to a part or rearrangement of the same buffer.
    ///
    /// # Safety
    /// `raw` must reach only elements of `self`, each at most once.
    #[inline]
    pub(crate) unsafe fn with_raw(self, raw: Raw<T>) -> Self {
        Self { raw, buffer: self.buffer }
    }

    /// Becomes the row-major `layout`, which holds the present elements and then those of `extra`.
    pub(crate) fn grow(
        &mut self,
        operation: &'static str,
        layout: Layout,
        extra: &ArrayRef<T>,
    ) -> Result<()> {
        let (len, total) = (self.len(), layout.len());
        assert!(layout.is_contiguous(Order::C) && total == len + extra.len());
        // SAFETY: the caller gives room for the elements of `source`, apart from them.
        let write = |start: NonNull<T>, source: &ArrayRef<T>| unsafe {
            let target = source.layout().to_order(Order::C);
            engine::copy(Stream::new(start.as_ptr(), &target, Access::Write), Stream::read(source));
        };
        if !self.is_plain() || self.buffer.capacity() < total {
            let buffer = Buffer::uninit(total.max(2 * len)).or_else(|_| Buffer::uninit(total));
            let buffer = buffer.map_err(|cause| out_of_memory(operation, layout.shape(), cause))?;
            write(buffer.start(), self);
            *self =
                Self { raw: Raw::new(buffer.start(), self.layout().to_order(Order::C)), buffer };
        }
        // SAFETY: the buffer starts with the `len` elements, and has room for `total`.
        write(unsafe { self.buffer.start().add(len) }, extra);
        self.raw.layout = layout;
        Ok(())
    }

    /// Tells whether the elements are at the start of the buffer, in row-major order.
    pub(crate) fn is_plain(&self) -> bool {
        self.raw.ptr == self.buffer.start() && self.is_contiguous(Order::C)
    }
}

impl<T: Copy + Send + Sync> Array<T> {
    /// Returns the elements in row-major order. They are copied only if they do not lie that way.
    pub fn into_vec(self) -> Vec<T> {
        let len = self.len();
        // SAFETY: a plain array's elements are the first of the buffer.
        if self.is_plain() { unsafe { self.buffer.into_vec(len) } } else { self.to_vec() }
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

/// Returns the error for a result that there is no memory for.
#[cold]
pub fn out_of_memory(operation: &'static str, shape: &[usize], cause: AllocError) -> Error {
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

//! The memory behind an owned array.

use alloc::alloc::{Layout, alloc, alloc_zeroed};
use alloc::vec::Vec;
use core::fmt;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};

use crate::Element;
use crate::pages::{HUGE, advise_huge};

/// The memory asked for cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocError {
    bytes: u128,
}

impl AllocError {
    #[cold]
    fn new<T>(len: usize) -> Self {
        Self { bytes: len as u128 * size_of::<T>() as u128 }
    }
}

impl fmt::Display for AllocError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot allocate {} bytes", self.bytes)
    }
}

impl core::error::Error for AllocError {}

/// A run of elements on the heap. It derefs to a slice.
///
/// It is laid out as a `Vec` is, so each converts to the other without a copy. Unlike a `Vec`, it
/// reports failed allocations, and large ones ask Linux for huge pages.
///
/// ```
/// use nd_buffer::Buffer;
///
/// let mut buffer = Buffer::<f32>::zeroed(3)?;
/// buffer[1] = 2.0;
/// assert_eq!(buffer.into_vec(), [0.0, 2.0, 0.0]);
/// assert!(Buffer::<f64>::zeroed(usize::MAX / 2).is_err());
/// # Ok::<(), nd_buffer::AllocError>(())
/// ```
#[derive(Debug)]
pub struct Buffer<T>(Vec<T>);

impl<T: Copy> Buffer<T> {
    /// Returns an empty buffer with room for `capacity` elements. The room is not zeroed.
    ///
    /// # Errors
    /// Fails when the memory cannot be had.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Result<Self, AllocError> {
        Self::allocate(capacity, false)
    }

    #[inline]
    fn allocate(capacity: usize, zeroed: bool) -> Result<Self, AllocError> {
        let layout = Layout::array::<T>(capacity).map_err(|_| AllocError::new::<T>(capacity))?;
        if layout.size() == 0 {
            return Ok(Self(Vec::new()));
        }
        // SAFETY: the size is not zero.
        let start = unsafe { if zeroed { alloc_zeroed(layout) } else { alloc(layout) } };
        if start.is_null() {
            return Err(AllocError::new::<T>(capacity));
        }
        if layout.size() >= HUGE {
            advise_huge(start, layout.size());
        }
        // SAFETY: the global allocator gave `start` for exactly `capacity` elements.
        Ok(Self(unsafe { Vec::from_raw_parts(start.cast(), 0, capacity) }))
    }

    /// Makes room for at least `additional` more elements, growing geometrically.
    ///
    /// # Errors
    /// Fails when the memory cannot be had, and leaves the buffer as it was.
    pub fn reserve(&mut self, additional: usize) -> Result<(), AllocError> {
        let wanted = self.len().saturating_add(additional);
        self.0.try_reserve(additional).map_err(|_| AllocError::new::<T>(wanted))
    }

    /// Returns the room after the elements.
    #[inline]
    pub fn spare_capacity_mut(&mut self) -> &mut [MaybeUninit<T>] {
        self.0.spare_capacity_mut()
    }

    /// Sets the number of elements.
    ///
    /// # Safety
    /// The buffer must have room for `len` elements, and they must all be initialised.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        // SAFETY: the caller's promise is `Vec`'s condition.
        unsafe { self.0.set_len(len) }
    }

    /// Returns the address of the first element, valid for the spare room too. Like
    /// `Vec::as_mut_ptr` it makes no reference, so other pointers into the buffer stay valid.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.as_mut_ptr()
    }

    /// Returns the elements as a `Vec`, without copying.
    pub fn into_vec(mut self) -> Vec<T> {
        core::mem::take(&mut self.0)
    }
}

impl<T: Element> Buffer<T> {
    /// Returns `len` zeros. The system maps large buffers lazily, so untouched pages cost nothing.
    ///
    /// # Errors
    /// Fails when the memory cannot be had.
    pub fn zeroed(len: usize) -> Result<Self, AllocError> {
        let mut buffer = Self::allocate(len, true)?;
        // SAFETY: there is room for `len` elements, and zero bytes are a valid `Element`.
        unsafe { buffer.set_len(len) };
        Ok(buffer)
    }
}

impl<T: Copy> From<Vec<T>> for Buffer<T> {
    #[inline]
    fn from(elements: Vec<T>) -> Self {
        Self(elements)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

//! The memory behind an owned array.

use alloc::alloc::{Layout, alloc, alloc_zeroed};
use alloc::vec::Vec;
use core::fmt;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use crate::Element;
use crate::pages::{HUGE, advise_huge};

/// The memory asked for cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocError {
    bytes: u128,
}

impl AllocError {
    #[doc(hidden)]
    #[cold]
    pub fn new<T>(len: usize) -> Self {
        Self { bytes: len as u128 * size_of::<T>() as u128 }
    }
}

impl fmt::Display for AllocError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot allocate {} bytes", self.bytes)
    }
}

impl core::error::Error for AllocError {}

/// Room for elements on the heap. Its owner knows which of them are initialised.
///
/// It is laid out as a `Vec` is, so each converts to the other without a copy. Unlike a `Vec`, it
/// reports failed allocations, and large ones ask Linux for huge pages.
///
/// ```
/// use nd_buffer::Buffer;
///
/// assert_eq!(Buffer::<f32>::zeroed_vec(3)?, [0.0; 3]);
/// assert_eq!(Buffer::<f32>::uninit(1000)?.capacity(), 1000);
/// assert!(Buffer::<f64>::uninit(usize::MAX / 2).is_err());
/// # Ok::<(), nd_buffer::AllocError>(())
/// ```
#[derive(Debug)]
pub struct Buffer<T> {
    /// With `capacity`, the parts of a `Vec` that this owns. Leaving out the length keeps an array
    /// within the 128 bytes that are moved without a call.
    start: NonNull<T>,
    capacity: usize,
}

// SAFETY: a buffer owns its elements, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Copy> Buffer<T> {
    /// Returns room for at least `capacity` elements. It is not zeroed.
    ///
    /// # Errors
    /// Fails when the memory cannot be had.
    #[inline]
    pub fn uninit(capacity: usize) -> Result<Self, AllocError> {
        Self::allocate(capacity, false)
    }

    #[inline]
    fn allocate(capacity: usize, zeroed: bool) -> Result<Self, AllocError> {
        let layout = Layout::array::<T>(capacity).map_err(|_| AllocError::new::<T>(capacity))?;
        if layout.size() == 0 {
            return Ok(Vec::new().into());
        }
        #[cfg(feature = "std")]
        if let Some(start) =
            crate::Workspace::current().and_then(|workspace| workspace.take(layout))
        {
            // SAFETY: the workspace has given up an allocation of this layout.
            unsafe { start.write_bytes(0, if zeroed { layout.size() } else { 0 }) };
            return Ok(Self { start: start.cast(), capacity });
        }
        // SAFETY: the size is not zero.
        let start = unsafe { if zeroed { alloc_zeroed(layout) } else { alloc(layout) } };
        let start = NonNull::new(start).ok_or_else(|| AllocError::new::<T>(capacity))?;
        if layout.size() >= HUGE {
            advise_huge(start.as_ptr(), layout.size());
        }
        Ok(Self { start: start.cast(), capacity })
    }

    /// Returns the address of the first element. It stays valid when the buffer is moved.
    #[inline]
    pub fn start(&self) -> NonNull<T> {
        self.start
    }

    /// Returns how many elements there is room for.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Returns the first `len` elements as a `Vec`, without copying.
    ///
    /// # Safety
    /// Those elements must be within the capacity, and initialised.
    #[inline]
    pub unsafe fn into_vec(self, len: usize) -> Vec<T> {
        let this = ManuallyDrop::new(self);
        // SAFETY: these are a `Vec`'s parts, and the caller vouches for the length.
        unsafe { Vec::from_raw_parts(this.start.as_ptr(), len, this.capacity) }
    }
}

impl<T: Element> Buffer<T> {
    /// Returns `len` zeros. The system maps large buffers lazily, so untouched pages cost nothing.
    ///
    /// # Errors
    /// Fails when the memory cannot be had.
    pub fn zeroed_vec(len: usize) -> Result<Vec<T>, AllocError> {
        // SAFETY: there is room for `len` elements, and zero bytes are a valid `Element`.
        Self::allocate(len, true).map(|buffer| unsafe { buffer.into_vec(len) })
    }
}

/// Takes over the allocation, with its elements in place.
impl<T: Copy> From<Vec<T>> for Buffer<T> {
    #[inline]
    fn from(elements: Vec<T>) -> Self {
        let mut elements = ManuallyDrop::new(elements);
        // SAFETY: a `Vec`'s pointer is never null.
        let start = unsafe { NonNull::new_unchecked(elements.as_mut_ptr()) };
        Self { start, capacity: elements.capacity() }
    }
}

impl<T> Drop for Buffer<T> {
    // The call gets copies, so that a local array can stay in registers.
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `self` owns these parts, and is not used again.
        unsafe { release(self.start, self.capacity) }
    }
}

/// # Safety
/// These must be the parts of a `Vec`, which is given up.
#[inline(never)]
unsafe fn release<T>(start: NonNull<T>, capacity: usize) {
    #[cfg(feature = "std")]
    if let Some(workspace) = crate::Workspace::current()
        && let Ok(layout) = Layout::array::<T>(capacity)
        && layout.size() > 0
    {
        // SAFETY: this is the layout of a `Vec`'s allocation, which is given up.
        return unsafe { workspace.give(start.cast(), layout) };
    }
    // SAFETY: these are a `Vec`'s parts, and no element is claimed.
    drop(unsafe { Vec::from_raw_parts(start.as_ptr(), 0, capacity) });
}

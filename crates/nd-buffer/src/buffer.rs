//! The memory behind an owned array.

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc};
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
        let start = Layout::array::<T>(capacity).ok().and_then(|layout| acquire(layout, zeroed));
        Ok(Self { start: start.ok_or_else(|| AllocError::new::<T>(capacity))?.cast(), capacity })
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
        // SAFETY: `self` owns a `Vec`'s allocation, which has this layout, and is not used again.
        unsafe { release(self.start.cast(), Self::layout(self.capacity)) }
    }
}

impl<T> Buffer<T> {
    /// # Safety
    /// A `Vec` must have had this capacity.
    #[inline(always)]
    unsafe fn layout(capacity: usize) -> Layout {
        // SAFETY: a `Vec`'s size in bytes fits `isize`.
        unsafe { Layout::from_size_align_unchecked(size_of::<T>() * capacity, align_of::<T>()) }
    }
}

/// A [`Buffer`] whose element type has been forgotten.
#[derive(Debug)]
pub struct RawBuffer {
    /// It owns an allocation of `layout`, or dangles if that is empty.
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it is only bytes, which it never reads.
unsafe impl Send for RawBuffer {}
// SAFETY: as above.
unsafe impl Sync for RawBuffer {}

#[allow(clippy::missing_errors_doc)]
impl RawBuffer {
    /// Returns room for `len` of `element`. It is not zeroed.
    #[inline]
    pub fn uninit(element: Layout, len: usize) -> Result<Self, AllocError> {
        let layout = element
            .size()
            .checked_mul(len)
            .and_then(|size| Layout::from_size_align(size, element.align()).ok());
        let buffer =
            layout.and_then(|layout| Some(Self { start: acquire(layout, false)?, layout }));
        buffer.ok_or(AllocError { bytes: len as u128 * element.size() as u128 })
    }

    /// Returns the address of the first byte.
    #[inline]
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// Tells whether it could have been allocated for `T`.
    pub fn holds<T: Element>(&self) -> bool {
        self.layout.align() == align_of::<T>() && self.layout.size().is_multiple_of(size_of::<T>())
    }

    /// Returns the same memory as room for `T`.
    ///
    /// # Panics
    /// Panics unless it [`holds`](Self::holds) that.
    pub fn into_typed<T: Element>(self) -> Buffer<T> {
        assert!(self.holds::<T>());
        let this = ManuallyDrop::new(self);
        Buffer { start: this.start.cast(), capacity: this.layout.size() / size_of::<T>() }
    }
}

impl<T: Element> From<Buffer<T>> for RawBuffer {
    fn from(buffer: Buffer<T>) -> Self {
        let buffer = ManuallyDrop::new(buffer);
        // SAFETY: a buffer has the capacity of a `Vec`.
        Self { start: buffer.start.cast(), layout: unsafe { Buffer::<T>::layout(buffer.capacity) } }
    }
}

impl Drop for RawBuffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` owns this allocation, and is not used again.
        unsafe { release(self.start, self.layout) }
    }
}

/// Returns memory from the current workspace or the allocator, or a dangling pointer for no bytes.
#[inline(never)]
fn acquire(layout: Layout, zeroed: bool) -> Option<NonNull<u8>> {
    if is_plain(layout) && !zeroed {
        // SAFETY: the size is not zero.
        return NonNull::new(unsafe { alloc(layout) });
    }
    acquire_any(layout, zeroed)
}

/// Tells whether the allocator alone deals with `layout`. A tiny array would notice the other cases' saving of registers.
#[inline(always)]
fn is_plain(layout: Layout) -> bool {
    #[cfg(feature = "std")]
    if crate::Workspace::is_any_open() {
        return false;
    }
    (1..HUGE).contains(&layout.size())
}

#[inline(never)]
fn acquire_any(layout: Layout, zeroed: bool) -> Option<NonNull<u8>> {
    if layout.size() == 0 {
        return NonNull::new(core::ptr::without_provenance_mut(layout.align()));
    }
    #[cfg(feature = "std")]
    if let Some(start) =
        crate::Workspace::serving(layout.size()).and_then(|workspace| workspace.take(layout))
    {
        // SAFETY: the workspace has given up an allocation of this layout.
        unsafe { start.write_bytes(0, if zeroed { layout.size() } else { 0 }) };
        return Some(start);
    }
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { if zeroed { alloc_zeroed(layout) } else { alloc(layout) } })?;
    if layout.size() >= HUGE {
        advise_huge(start.as_ptr(), layout.size());
    }
    Some(start)
}

/// # Safety
/// Unless `layout` is empty, `start` must be an allocation of it, which is given up.
#[inline(never)]
unsafe fn release(start: NonNull<u8>, layout: Layout) {
    // SAFETY: the caller gives up an allocation of this layout, which is not empty if it is plain.
    unsafe {
        if is_plain(layout) { dealloc(start.as_ptr(), layout) } else { release_any(start, layout) }
    }
}

/// # Safety
/// As for [`release`].
#[inline(never)]
unsafe fn release_any(start: NonNull<u8>, layout: Layout) {
    if layout.size() == 0 {
        return;
    }
    #[cfg(feature = "std")]
    if let Some(workspace) = crate::Workspace::serving(layout.size()) {
        // SAFETY: the caller gives up an allocation of this layout.
        return unsafe { workspace.give(start, layout) };
    }
    // SAFETY: as above.
    unsafe { dealloc(start.as_ptr(), layout) }
}

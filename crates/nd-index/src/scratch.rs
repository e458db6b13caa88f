//! Working memory whose size follows an array's, so that failing to get it must be an error.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use nd_buffer::{AllocError, Buffer};
use nd_shape::{Error, ErrorKind, Result};

use crate::threads;

#[cold]
fn refuse(operation: &'static str, cause: AllocError) -> Error {
    let message = format_args!("the working memory is too large: {cause}");
    Error::new(operation, ErrorKind::TooLarge, message).with_source(cause)
}

/// Makes room in `list` for `more` elements.
///
/// # Errors
/// Fails when the memory cannot be had.
#[inline]
pub fn reserve<T>(operation: &'static str, list: &mut Vec<T>, more: usize) -> Result<()> {
    list.try_reserve(more)
        .or_else(|_| list.try_reserve_exact(more))
        .map_err(|_| refuse(operation, AllocError::new::<T>(list.len().saturating_add(more))))
}

/// Returns an empty list with room for `len` elements.
///
/// # Errors
/// Fails when the memory cannot be had.
#[inline(never)]
pub fn with_room<T>(operation: &'static str, len: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    reserve(operation, &mut list, len).map(|()| list)
}

/// Returns `len` copies of `value`.
///
/// # Errors
/// Fails when the memory cannot be had.
#[inline(never)]
pub fn filled<T: Copy + Send + Sync>(
    operation: &'static str,
    len: usize,
    value: T,
) -> Result<Vec<T>> {
    let buffer = Buffer::uninit(len).map_err(|cause| refuse(operation, cause))?;
    // SAFETY: a length of 0 is within any capacity, and claims no element.
    let mut list = unsafe { buffer.into_vec(0) };
    let room = &mut list.spare_capacity_mut()[..len];
    let work = threads::fill_work(room);
    threads::split_mut(room, 1, work, move |_, part| part.fill(MaybeUninit::new(value)));
    // SAFETY: so many have just been written.
    unsafe { list.set_len(len) };
    Ok(list)
}

/// Collects `items`.
///
/// # Errors
/// Fails when the memory cannot be had.
pub fn collect<T>(
    operation: &'static str,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result<Vec<T>> {
    let items = items.into_iter();
    let mut list = with_room(operation, items.len())?;
    list.extend(items);
    Ok(list)
}

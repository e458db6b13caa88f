//! What keeps a tensor's elements alive.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use nd_buffer::RawBuffer;
use nd_index::Workspace;

use crate::trace::Recording;

/// Two cache lines, aligned for any element.
type Room = [u64; 16];

pub(crate) struct Memory {
    source: Source,
    /// A small result lies here, and so takes one allocation and not two.
    room: UnsafeCell<MaybeUninit<Room>>,
}

// SAFETY: the room is reached only through a tensor's pointer, under that type's invariants.
unsafe impl Sync for Memory {}

pub(crate) enum Source {
    /// The memory's own room.
    Room,
    /// Our own, which its only holder may write or take.
    Owned(RawBuffer),
    /// The same, but that it goes back to a workspace.
    Lent(Loan),
    /// It is only read, and stays valid while this lives.
    Foreign { _owner: Arc<dyn Send + Sync> },
    /// Another tensor's, which its only holder may write but not take.
    Borrowed { _lender: Arc<Memory> },
    /// There is none, since the tensor is a value in a trace.
    Recording(Box<Recording>),
}

/// A buffer that is freed into a workspace, if that still lives.
pub(crate) struct Loan {
    buffer: Option<RawBuffer>,
    home: Weak<Workspace>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade().filter(|_| self.buffer.is_some()) {
            home.scope(|| self.buffer = None);
        }
    }
}

impl Memory {
    /// The bytes that fit in the room.
    pub(crate) const ROOM: usize = size_of::<Room>();

    #[inline]
    pub(crate) fn new(source: Source) -> Arc<Self> {
        let memory = Arc::<Self>::new_uninit();
        let place = Arc::as_ptr(&memory).cast::<Self>().cast_mut();
        // SAFETY: nothing shares the new allocation, and the room needs no value. Moving a whole `Self`
        // in would copy that too.
        unsafe {
            (&raw mut (*place).source).write(source);
            memory.assume_init()
        }
    }

    /// Returns the start of the room, which may be written.
    #[inline]
    pub(crate) fn room(this: &Arc<Self>) -> NonNull<u8> {
        let start = Arc::as_ptr(this).wrapping_byte_add(std::mem::offset_of!(Self, room));
        NonNull::new(start.cast_mut().cast()).expect("an allocation is not at null")
    }

    /// Tells whether its only holder may write the elements.
    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        !matches!(self.source, Source::Foreign { .. } | Source::Recording(_))
    }

    /// Returns the buffer, if it is ours.
    pub(crate) fn buffer(&self) -> Option<&RawBuffer> {
        match &self.source {
            Source::Owned(buffer) => Some(buffer),
            Source::Lent(loan) => loan.buffer.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn take_buffer(&mut self) -> Option<RawBuffer> {
        match std::mem::replace(&mut self.source, Source::Room) {
            Source::Owned(buffer) => Some(buffer),
            Source::Lent(mut loan) => loan.buffer.take(),
            other => {
                self.source = other;
                None
            }
        }
    }

    /// Has the buffer go to `home` when it is freed, if it is ours.
    pub(crate) fn free_into(&mut self, home: &Arc<Workspace>) {
        if let Source::Owned(_) = self.source {
            let buffer = self.take_buffer();
            self.source = Source::Lent(Loan { buffer, home: Arc::downgrade(home) });
        }
    }

    pub(crate) fn recording(&self) -> Option<&Recording> {
        if let Source::Recording(recording) = &self.source { Some(recording) } else { None }
    }

    pub(crate) fn into_recording(self) -> Option<Recording> {
        if let Source::Recording(recording) = self.source { Some(*recording) } else { None }
    }
}

//! What keeps a tensor's elements alive.

use std::sync::{Arc, Weak};

use nd_buffer::RawBuffer;
use nd_index::Workspace;

use crate::Tensor;
use crate::trace::Recording;

pub(crate) enum Memory {
    /// The tensor's own room.
    Room,
    /// Our own, which its only holder may write or take.
    Owned(RawBuffer),
    /// The same, but that it goes back to a workspace.
    Lent(Loan),
    /// That of another tensor, which is no view itself.
    Viewed(Tensor),
    /// It is only read, and stays valid while this lives.
    Foreign { _owner: Arc<dyn Send + Sync> },
    /// Another tensor's, which its only holder may write but not take.
    Borrowed { _lender: Tensor },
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
    /// Tells whether its only holder may write the elements.
    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        matches!(self, Self::Room | Self::Owned(_) | Self::Lent(_) | Self::Borrowed { .. })
    }

    /// Returns the buffer, if it is ours.
    pub(crate) fn buffer(&self) -> Option<&RawBuffer> {
        match self {
            Self::Owned(buffer) => Some(buffer),
            Self::Lent(loan) => loan.buffer.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn take_buffer(&mut self) -> Option<RawBuffer> {
        match std::mem::replace(self, Self::Room) {
            Self::Owned(buffer) => Some(buffer),
            Self::Lent(mut loan) => loan.buffer.take(),
            other => {
                *self = other;
                None
            }
        }
    }

    /// Has the buffer go to `home` when it is freed, if it is ours.
    pub(crate) fn free_into(&mut self, home: &Arc<Workspace>) {
        if let Self::Owned(_) = self {
            let buffer = self.take_buffer();
            *self = Self::Lent(Loan { buffer, home: Arc::downgrade(home) });
        }
    }
}

//! An operand, and whether its memory may be reused.

use std::ops::Deref;

use crate::Tensor;

/// An operand of an element-wise operation.
#[derive(Debug)]
pub enum Input<'a> {
    /// Its owner still needs it.
    Borrowed(&'a Tensor),
    /// Its owner will replace it with the result, unless the operation fails.
    Replaced(&'a mut Tensor),
    /// Nothing else needs it.
    Owned(Tensor),
}

impl Input<'_> {
    /// Tells whether its elements may be overwritten.
    pub(super) fn is_spare(&mut self) -> bool {
        match self {
            Self::Borrowed(_) => false,
            Self::Replaced(tensor) => tensor.is_sole_owner(),
            Self::Owned(tensor) => tensor.is_sole_owner(),
        }
    }

    pub(crate) fn into_owned(self) -> Tensor {
        match self {
            Self::Owned(tensor) => tensor,
            _ => Tensor::clone(&self),
        }
    }
}

impl Deref for Input<'_> {
    type Target = Tensor;

    #[inline]
    fn deref(&self) -> &Tensor {
        match self {
            Self::Borrowed(tensor) => tensor,
            Self::Replaced(tensor) => tensor,
            Self::Owned(tensor) => tensor,
        }
    }
}

//! What can stand on either side of an element-wise operation.

use alloc::vec::Vec;

use nd_buffer::Element;

use crate::cow::Cow;
use crate::sealed::Sealed;
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, CowArray};

/// Any array or view, by value or by reference.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an array or a view")]
pub trait AsArray: Sealed {
    /// The type of the elements.
    type Elem;

    /// Borrows the array.
    fn as_array(&self) -> &ArrayRef<Self::Elem>;
}

/// A scalar of type `T`, a list such as `[1.0, 2.0]`, or any array or view of `T`, by value or by reference.
///
/// A scalar acts as an array of rank 0. An owned array of the result's shape lends its buffer to
/// the result, so `2.0 * &a + &b - 1.0` allocates once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a `{T}` nor an `Array` or view of `{T}`",
    note = "element types never mix: convert an array with `.cast::<{T}>()`, and write a float as `3.0`",
    note = "write a nested list as `array![[1, 2], [3, 4]]`",
    note = "a `Result` needs `?`, a reference to a scalar needs `*`, and `usize` is not an element type"
)]
pub trait Operand<T>: Sized + Sealed<Of<T>> {
    /// Whether [`scalar`](Self::scalar) gives a value. It spares the compiler unused kernels.
    #[doc(hidden)]
    const SCALAR: bool = false;
    /// Whether [`lend`](Self::lend) can succeed.
    #[doc(hidden)]
    const LENDS: bool = false;

    #[doc(hidden)]
    fn with_array<R>(&self, f: impl FnOnce(&ArrayRef<T>) -> R) -> R;

    #[doc(hidden)]
    fn scalar(&self) -> Option<T> {
        None
    }

    /// Gives up the array, if it is owned and `suits`.
    #[doc(hidden)]
    fn lend(self, _suits: impl FnOnce(&ArrayRef<T>) -> bool) -> Result<Array<T>, Self> {
        Err(self)
    }
}

/// Tells the seal of [`Operand`] from that of [`AsArray`].
#[derive(Debug)]
pub struct Of<T>(T);

impl<T: Element> Sealed<Of<T>> for T {}

impl<T: Element> Operand<T> for T {
    const SCALAR: bool = true;

    #[inline]
    fn with_array<R>(&self, f: impl FnOnce(&ArrayRef<T>) -> R) -> R {
        f(&ArrayView::of_scalar(self))
    }

    #[inline]
    fn scalar(&self) -> Option<T> {
        Some(*self)
    }
}

macro_rules! arrays {
    ($($type:ty $({ $($lending:tt)* })?),* $(,)?) => {$(
        impl<T> Sealed<Of<T>> for $type {}

        impl<T> Operand<T> for $type {
            #[inline(always)]
            fn with_array<R>(&self, f: impl FnOnce(&ArrayRef<T>) -> R) -> R {
                f(self)
            }

            $($($lending)*)?
        }
    )*};
}

arrays! {
    Array<T> {
        const LENDS: bool = true;

        #[inline]
        fn lend(self, suits: impl FnOnce(&ArrayRef<T>) -> bool) -> Result<Self, Self> {
            if suits(&self) { Ok(self) } else { Err(self) }
        }
    },
    CowArray<'_, T> {
        const LENDS: bool = true;

        fn lend(self, suits: impl FnOnce(&ArrayRef<T>) -> bool) -> Result<Array<T>, Self> {
            match self.0 {
                Cow::Owned(array) => array.lend(suits).map_err(Self::from),
                Cow::View(_) => Err(self),
            }
        }
    },
    ArrayView<'_, T>, ArrayViewMut<'_, T>,
    &ArrayRef<T>, &Array<T>, &ArrayView<'_, T>, &ArrayViewMut<'_, T>, &CowArray<'_, T>,
    &mut ArrayRef<T>, &mut Array<T>, &mut ArrayView<'_, T>, &mut ArrayViewMut<'_, T>,
    &mut CowArray<'_, T>,
}

macro_rules! lists {
    ($($type:ty $(where $n:ident)?),*) => {$(
        impl<T $(, const $n: usize)?> Sealed<Of<T>> for $type {}

        impl<T $(, const $n: usize)?> Operand<T> for $type {
            #[inline]
            fn with_array<R>(&self, f: impl FnOnce(&ArrayRef<T>) -> R) -> R {
                f(&ArrayView::from(&self[..]))
            }
        }
    )*};
}

lists!([T; N] where N, &[T; N] where N, &[T], Vec<T>, &Vec<T>);

macro_rules! as_array {
    ($($type:ty),*) => {$(
        impl<T> Sealed for $type {}

        impl<T> AsArray for $type {
            type Elem = T;

            #[inline(always)]
            fn as_array(&self) -> &ArrayRef<T> {
                self
            }
        }

        impl<T> AsRef<ArrayRef<T>> for $type {
            fn as_ref(&self) -> &ArrayRef<T> {
                self
            }
        }
    )*};
}

as_array!(ArrayRef<T>, Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>);

macro_rules! references {
    ($($type:ty),*) => {$(
        impl<A: AsArray + ?Sized> Sealed for $type {}

        impl<A: AsArray + ?Sized> AsArray for $type {
            type Elem = A::Elem;

            #[inline(always)]
            fn as_array(&self) -> &ArrayRef<A::Elem> {
                (**self).as_array()
            }
        }
    )*};
}

references!(&A, &mut A);

//! Comparing whole arrays.

use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, AsArray, CowArray};

fn equal<T: PartialEq>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> bool {
    left.shape() == right.shape()
        && match (left.as_slice(), right.as_slice()) {
            (Some(left), Some(right)) => left == right,
            _ => left.iter().eq(right.iter()),
        }
}

macro_rules! comparisons {
    ($($type:ty),*) => {$(
        /// Arrays are equal when their shapes and elements are, however they lie in memory.
        impl<T: PartialEq, R: AsArray<Elem = T> + ?Sized> PartialEq<R> for $type {
            fn eq(&self, other: &R) -> bool {
                equal(self, other.as_array())
            }
        }

        impl<T: Eq> Eq for $type {}
    )*};
}

comparisons!(ArrayRef<T>, Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>);

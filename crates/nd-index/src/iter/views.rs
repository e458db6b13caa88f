//! Iterating over the equal parts of an array, such as its rows.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::ptr::NonNull;

use nd_shape::Layout;
use nd_shape::plan::Offsets;
use nd_shape::plan::Parts;

use crate::array_ref::Raw;
use crate::{ArrayRef, ArrayView, ArrayViewMut};

macro_rules! view_iterator {
    ($(#[$doc:meta])* $name:ident, $view:ident) => {
        $(#[$doc])*
        #[must_use = "iterators do nothing until they are consumed"]
        pub struct $name<'a, T> {
            first: NonNull<T>,
            offsets: Offsets,
            inner: Layout,
            borrow: PhantomData<$view<'a, T>>,
        }

        // SAFETY: the iterator is as good as the views that it has yet to give.
        unsafe impl<'a, T> Send for $name<'a, T> where $view<'a, T>: Send {}
        // SAFETY: a shared iterator at most reads its elements.
        unsafe impl<T: Sync> Sync for $name<'_, T> {}

        impl<'a, T> $name<'a, T> {
            /// # Safety
            /// `parts` must be of the layout of `array`, whose elements are borrowed for `'a`. If
            /// the views are mutable, so must the borrow be, and the parts must not overlap.
            #[inline]
            pub(crate) unsafe fn new(array: &ArrayRef<T>, parts: Parts) -> Self {
                let (first, offsets) = (array.first(), Offsets::new(&parts.outer));
                Self { first, offsets, inner: parts.inner, borrow: PhantomData }
            }

            /// Splits off the next `count` views.
            #[cfg(feature = "rayon")]
            pub(super) fn split_front(&mut self, count: usize) -> Self {
                Self { offsets: self.offsets.split_front(count), inner: self.inner.clone(), ..*self }
            }

            /// # Safety
            /// `offset` must be that of a part, and if the views are mutable, of one not yet given.
            #[inline]
            unsafe fn at(&self, offset: isize) -> $view<'a, T> {
                // SAFETY: the offset is that of a part, so the inner layout lies within what `new` was given.
                unsafe { $view::from_raw(Raw::new(self.first.offset(offset), self.inner.clone())) }
            }
        }

        impl<'a, T> Iterator for $name<'a, T> {
            type Item = $view<'a, T>;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                // SAFETY: the offset is fresh.
                self.offsets.next().map(|offset| unsafe { self.at(offset) })
            }

            fn nth(&mut self, n: usize) -> Option<Self::Item> {
                // SAFETY: the offset is fresh.
                self.offsets.nth(n).map(|offset| unsafe { self.at(offset) })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.offsets.size_hint()
            }

            #[inline]
            fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut f: F) -> B {
                while let Some((first, step, len)) = self.offsets.next_run() {
                    for i in 0..len as isize {
                        // SAFETY: the offset is fresh.
                        state = f(state, unsafe { self.at(first + i * step) });
                    }
                }
                state
            }
        }

        impl<T> DoubleEndedIterator for $name<'_, T> {
            fn next_back(&mut self) -> Option<Self::Item> {
                // SAFETY: the offset is fresh.
                self.offsets.next_back().map(|offset| unsafe { self.at(offset) })
            }
        }

        impl<T> ExactSizeIterator for $name<'_, T> {}
        impl<T> FusedIterator for $name<'_, T> {}

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut f = f.debug_struct(stringify!($name));
                f.field("len", &self.len()).field("shape", &self.inner.shape()).finish()
            }
        }
    };
}

view_iterator! {
    /// An iterator over views of one shape, such as the rows of a matrix.
    Views, ArrayView
}

view_iterator! {
    /// An iterator over mutable views of one shape, such as the rows of a matrix.
    ViewsMut, ArrayViewMut
}

impl<T> Clone for Views<'_, T> {
    fn clone(&self) -> Self {
        Self { offsets: self.offsets.clone(), inner: self.inner.clone(), ..*self }
    }
}

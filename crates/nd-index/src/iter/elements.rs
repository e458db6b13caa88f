//! Iterating element by element, in row-major order.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use nd_shape::plan::Offsets;
use nd_shape::{Dims, Indices, Order};

use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, CowArray};

macro_rules! element_iterator {
    ($(#[$doc:meta])* $name:ident, $item:ty, $pointer:ty, $send:ident, $($borrow:tt)*) => {
        $(#[$doc])*
        #[must_use = "iterators do nothing until they are consumed"]
        pub struct $name<'a, T> {
            /// The elements at `offsets` from here are borrowed for `'a`.
            first: $pointer,
            offsets: Offsets,
            borrow: PhantomData<$item>,
        }

        // SAFETY: the iterator is as good as the references that it has yet to give.
        unsafe impl<T: $send> Send for $name<'_, T> {}
        // SAFETY: a shared iterator at most reads its elements.
        unsafe impl<T: Sync> Sync for $name<'_, T> {}

        impl<'a, T> $name<'a, T> {
            /// # Safety
            /// `offset` must have just been taken from the iterator's offsets.
            #[inline(always)]
            unsafe fn at(first: $pointer, offset: isize) -> $item {
                // SAFETY: the element is borrowed for `'a`, and each index is given once.
                unsafe { $($borrow)* *first.offset(offset) }
            }
        }

        impl<'a, T> Iterator for $name<'a, T> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                // SAFETY: the offset is fresh.
                self.offsets.next().map(|offset| unsafe { Self::at(self.first, offset) })
            }

            fn nth(&mut self, n: usize) -> Option<$item> {
                // SAFETY: the offset is fresh.
                self.offsets.nth(n).map(|offset| unsafe { Self::at(self.first, offset) })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.offsets.size_hint()
            }

            #[inline]
            fn fold<B, F: FnMut(B, $item) -> B>(self, initial: B, mut f: F) -> B {
                // SAFETY: each offset is fresh.
                self.offsets.fold(initial, |state, offset| f(state, unsafe { Self::at(self.first, offset) }))
            }
        }

        impl<'a, T> DoubleEndedIterator for $name<'a, T> {
            fn next_back(&mut self) -> Option<$item> {
                // SAFETY: the offset is fresh.
                self.offsets.next_back().map(|offset| unsafe { Self::at(self.first, offset) })
            }
        }

        impl<T> ExactSizeIterator for $name<'_, T> {}
        impl<T> FusedIterator for $name<'_, T> {}

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("len", &self.len()).finish_non_exhaustive()
            }
        }
    };
}

element_iterator! {
    /// The iterator of [`ArrayRef::iter`].
    Iter, &'a T, *const T, Sync, &
}

element_iterator! {
    /// The iterator of [`ArrayRef::iter_mut`].
    IterMut, &'a mut T, *mut T, Send, &mut
}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self { offsets: self.offsets.clone(), ..*self }
    }
}

impl<T> ArrayRef<T> {
    /// Returns an iterator over the elements in row-major order, however they lie in memory.
    ///
    /// ```
    /// let a = nd_index::array![[1, 2], [3, 4]];
    /// assert!(a.t().iter().eq(&[1, 3, 2, 4]));
    /// ```
    #[doc(alias = "flat")]
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { first: self.as_ptr(), offsets: Offsets::new(self.layout()), borrow: PhantomData }
    }

    /// Like [`iter`](Self::iter), with each element's index.
    ///
    /// ```
    /// let a = nd_index::array![[1, 2], [3, 4]];
    /// assert_eq!(a.indexed_iter().find(|(_, x)| **x == 3).unwrap().0, [1, 0]);
    /// ```
    #[doc(alias = "ndenumerate")]
    pub fn indexed_iter(&self) -> impl ExactSizeIterator<Item = (Dims, &T)> {
        Indices::new(self.shape(), Order::C).zip(self.iter())
    }

    /// The mutable form of [`indexed_iter`](Self::indexed_iter).
    pub fn indexed_iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Dims, &mut T)> {
        Indices::new(Dims::from(self.shape()), Order::C).zip(self.iter_mut())
    }

    /// The mutable form of [`iter`](Self::iter).
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        IterMut {
            first: self.as_mut_ptr(),
            offsets: Offsets::new(self.layout()),
            borrow: PhantomData,
        }
    }
}

impl<'a, T> ArrayView<'a, T> {
    /// Like [`ArrayRef::iter`], but the result may outlive this view.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        Iter { first: self.as_ptr(), offsets: Offsets::new(self.layout()), borrow: PhantomData }
    }
}

impl<'a, T> IntoIterator for ArrayView<'a, T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for ArrayViewMut<'a, T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    fn into_iter(mut self) -> IterMut<'a, T> {
        IterMut {
            first: self.as_mut_ptr(),
            offsets: Offsets::new(self.layout()),
            borrow: PhantomData,
        }
    }
}

impl<T: Copy + Send + Sync> IntoIterator for Array<T> {
    type Item = T;
    type IntoIter = alloc::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

macro_rules! into_iterator {
    ($method:ident -> $iterator:ident, $item:ty: $($type:ty),*) => {$(
        impl<'a, T> IntoIterator for $type {
            type Item = $item;
            type IntoIter = $iterator<'a, T>;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                ArrayRef::$method(self)
            }
        }
    )*};
}

into_iterator!(iter -> Iter, &'a T:
    &'a ArrayRef<T>, &'a Array<T>, &'a ArrayView<'_, T>, &'a ArrayViewMut<'_, T>, &'a CowArray<'_, T>);
into_iterator!(iter_mut -> IterMut, &'a mut T:
    &'a mut ArrayRef<T>, &'a mut Array<T>, &'a mut ArrayViewMut<'_, T>);

//! Iterating over consecutive pieces of an axis.

use core::iter::FusedIterator;

use nd_shape::resolve::resolve_axis;
use nd_shape::{Error, Position, Result};

use crate::{ArrayRef, ArrayView, ArrayViewMut};

macro_rules! chunks {
    ($(#[$doc:meta])* $name:ident, $view:ident, $split:ident) => {
        $(#[$doc])*
        #[must_use = "iterators do nothing until they are consumed"]
        pub struct $name<'a, T> {
            rest: Option<$view<'a, T>>,
            size: usize,
            axis: usize,
        }

        impl<'a, T> $name<'a, T> {
            fn new(view: $view<'a, T>, size: usize, axis: impl Position) -> Result<Self> {
                let axis = resolve_axis("chunks", axis, view.rank())?;
                if size == 0 {
                    return Err(Error::invalid("chunks", format_args!("a chunk cannot have length 0")));
                }
                Ok(Self { rest: Some(view), size, axis })
            }
        }

        impl<'a, T> Iterator for $name<'a, T> {
            type Item = $view<'a, T>;

            fn next(&mut self) -> Option<Self::Item> {
                let rest = self.rest.take().filter(|rest| rest.shape()[self.axis] > 0)?;
                let size = self.size.min(rest.shape()[self.axis]);
                let (chunk, rest) = rest.$split(size, self.axis).ok()?;
                self.rest = Some(rest);
                Some(chunk)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let len = self.rest.as_ref().map_or(0, |rest| rest.shape()[self.axis].div_ceil(self.size));
                (len, Some(len))
            }
        }

        impl<T> $name<'_, T> {
            /// Removes the first `count` chunks, or all there are, and returns them.
            pub(super) fn split_front(&mut self, count: usize) -> Self {
                let halves = self.rest.take().and_then(|rest| {
                    let cut = count.saturating_mul(self.size).min(rest.shape()[self.axis]);
                    rest.$split(cut, self.axis).ok()
                });
                let (front, back) = halves.unzip();
                self.rest = back;
                Self { rest: front, ..*self }
            }
        }

        impl<T> DoubleEndedIterator for $name<'_, T> {
            fn next_back(&mut self) -> Option<Self::Item> {
                let front = self.split_front(self.len().checked_sub(1)?);
                core::mem::replace(self, front).next()
            }
        }

        impl<T> ExactSizeIterator for $name<'_, T> {}
        impl<T> FusedIterator for $name<'_, T> {}
    };
}

chunks! {
    /// The iterator of [`ArrayRef::chunks`].
    #[derive(Clone, Debug)]
    Chunks, ArrayView, split_at
}

chunks! {
    /// The iterator of [`ArrayRef::chunks_mut`].
    #[derive(Debug)]
    ChunksMut, ArrayViewMut, into_split_at
}

impl<T> ArrayRef<T> {
    /// Iterates over views of `size` positions of `axis` at a time. The last may be shorter.
    ///
    /// # Errors
    /// Fails when the axis does not exist, or `size` is 0.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let samples = array![[1, 2], [3, 4], [5, 6]];
    /// assert!(samples.chunks(2, 0)?.eq([array![[1, 2], [3, 4]], array![[5, 6]]]));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("axis_chunks_iter", "batchBy"))]
    pub fn chunks(&self, size: usize, axis: impl Position) -> Result<Chunks<'_, T>> {
        Chunks::new(self.view(), size, axis)
    }

    /// The mutable form of [`chunks`](Self::chunks).
    #[allow(clippy::missing_errors_doc)]
    pub fn chunks_mut(&mut self, size: usize, axis: impl Position) -> Result<ChunksMut<'_, T>> {
        ChunksMut::new(self.view_mut(), size, axis)
    }
}

impl<'a, T> ArrayView<'a, T> {
    /// Like [`ArrayRef::chunks`], but the result may outlive this view.
    #[allow(clippy::missing_errors_doc)]
    pub fn chunks(&self, size: usize, axis: impl Position) -> Result<Chunks<'a, T>> {
        Chunks::new(self.clone(), size, axis)
    }
}

impl<'a, T> ArrayViewMut<'a, T> {
    /// The consuming form of [`ArrayRef::chunks_mut`].
    #[allow(clippy::missing_errors_doc)]
    pub fn into_chunks(self, size: usize, axis: impl Position) -> Result<ChunksMut<'a, T>> {
        ChunksMut::new(self, size, axis)
    }
}

//! rayon's parallel iterators over the parts of an array.

use rayon::iter::plumbing::{
    Consumer, Folder, Producer, ProducerCallback, UnindexedConsumer, bridge,
};
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

use super::{Chunks, ChunksMut, Views, ViewsMut};
use crate::threads::{thread_count, with_threads};
use crate::{ArrayView, ArrayViewMut};

/// The parallel form of [`Views`], [`ViewsMut`], [`Chunks`] or [`ChunksMut`], from rayon's `into_par_iter`.
///
/// Inside [`with_threads`](crate::with_threads) it is cut into at most that many pieces, and
/// operations on each use one thread.
///
/// ```
/// use rayon::prelude::*;
///
/// let mut a = nd_index::Array::zeros([3, 2]);
/// a.axis_iter_mut(0)?.into_par_iter().enumerate().for_each(|(i, mut row)| row.fill(i as u8));
/// assert_eq!(a.to_vec(), [0, 0, 1, 1, 2, 2]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "iterators do nothing until they are consumed"]
pub struct Parallel<I>(Piece<I>);

#[derive(Debug)]
struct Piece<I> {
    views: I,
    /// Under a limit of threads, a length that leaves no more pieces than that.
    min_len: Option<usize>,
}

macro_rules! parallel {
    ($views:ident, $view:ident, $bound:ident) => {
        impl<'a, T: $bound> IntoParallelIterator for $views<'a, T> {
            type Item = $view<'a, T>;
            type Iter = Parallel<Self>;

            fn into_par_iter(self) -> Parallel<Self> {
                let is_limited = thread_count() < rayon::current_num_threads();
                let min_len = is_limited.then(|| self.len() / (thread_count() + 1) + 1);
                Parallel(Piece { views: self, min_len })
            }
        }

        impl<'a, T: $bound> ParallelIterator for Parallel<$views<'a, T>> {
            type Item = $view<'a, T>;

            fn drive_unindexed<C: UnindexedConsumer<Self::Item>>(self, consumer: C) -> C::Result {
                bridge(self, consumer)
            }

            fn opt_len(&self) -> Option<usize> {
                Some(self.0.views.len())
            }
        }

        impl<T: $bound> IndexedParallelIterator for Parallel<$views<'_, T>> {
            fn len(&self) -> usize {
                self.0.views.len()
            }

            fn drive<C: Consumer<Self::Item>>(self, consumer: C) -> C::Result {
                bridge(self, consumer)
            }

            fn with_producer<C: ProducerCallback<Self::Item>>(self, callback: C) -> C::Output {
                callback.callback(self.0)
            }
        }

        impl<'a, T: $bound> Producer for Piece<$views<'a, T>> {
            type Item = $view<'a, T>;
            type IntoIter = $views<'a, T>;

            fn into_iter(self) -> Self::IntoIter {
                self.views
            }

            fn min_len(&self) -> usize {
                self.min_len.unwrap_or(1)
            }

            fn fold_with<F: Folder<Self::Item>>(self, folder: F) -> F {
                let limit = if self.min_len.is_some() { 1 } else { usize::MAX };
                with_threads(limit, || folder.consume_iter(self.views))
            }

            fn split_at(mut self, index: usize) -> (Self, Self) {
                (Self { views: self.views.split_front(index), min_len: self.min_len }, self)
            }
        }
    };
}

parallel!(Views, ArrayView, Sync);
parallel!(ViewsMut, ArrayViewMut, Send);
parallel!(Chunks, ArrayView, Sync);
parallel!(ChunksMut, ArrayViewMut, Send);

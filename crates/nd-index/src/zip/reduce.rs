//! Reducing the values of a [`Zip`], or the elements of an array.

use core::slice;

use nd_buffer::{Element, Number};
use nd_shape::{ReduceAxes, Result};

use super::{Pass, Zip, ZipOperands};
use crate::engine::Stream;
use crate::engine::merge::{Merger, fold, max_run};
use crate::{Array, ArrayRef};

impl<P: ZipOperands + Send + Sync> Zip<P> {
    /// Returns the sum of `f` over every index, with pairwise accuracy.
    ///
    /// Integers and `bool` are widened to 64 bits, and halves are added as `f32`.
    ///
    /// ```
    /// use nd_index::{Zip, array};
    ///
    /// let (a, b) = (array![1.0, 2.0], array![4.0, 6.0]);
    /// assert_eq!(Zip::new((&a, &b))?.sum(|(x, y)| (x - y) * (x - y)), 25.0);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn sum<R: Element>(self, f: impl Fn(P::Item<'_>) -> R + Sync) -> R::Sum {
        self.reduce(R::Accumulator::ZERO, |item| f(item).cast(), R::Accumulator::plus).cast()
    }

    /// Like [`sum`](Self::sum), over `axes` only.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice.
    pub fn sum_axis<R: Element>(
        self,
        f: impl Fn(P::Item<'_>) -> R + Sync,
        axes: impl ReduceAxes,
    ) -> Result<Array<R::Sum>> {
        let (zero, plus) = (R::Accumulator::ZERO, R::Accumulator::plus);
        self.reduce_axis(zero, |item| f(item).cast(), plus, axes)?.try_into_cast()
    }

    /// Merges `f` of every index into one value, with vector instructions and threads.
    ///
    /// The order of merging depends on the layouts, so `merge` should be associative and
    /// commutative, and leave any value unchanged by `identity`. An `A` can be up to 1 KiB.
    ///
    /// ```
    /// use nd_index::{Zip, array};
    ///
    /// let (a, b) = (array![1, 9, 4], array![3, 2, 4]);
    /// assert_eq!(Zip::new((&a, &b))?.reduce(0, |(x, y)| i32::abs(x - y), i32::max), 7);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn reduce<A: Copy + Send + Sync>(
        self,
        identity: A,
        f: impl Fn(P::Item<'_>) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A {
        // SAFETY: these are the checked streams, and the kernel writes `A`s.
        unsafe {
            self.pass.reduce_all(
                self.operands.streams().as_ref(),
                Some(&Self::mapper(f)),
                &Merger::new(identity, merge),
            )
        }
    }

    /// Like [`reduce`](Self::reduce), over `axes` only. The result is row-major.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice.
    pub fn reduce_axis<A: Copy + Send + Sync>(
        self,
        identity: A,
        f: impl Fn(P::Item<'_>) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
        axes: impl ReduceAxes,
    ) -> Result<Array<A>> {
        let streams = self.operands.streams();
        let axes = axes.to_set(self.pass.operation, Pass::rank(streams.as_ref()))?;
        // SAFETY: these are the checked streams, and the kernel writes `A`s.
        unsafe {
            self.pass.reduce_some(
                streams.as_ref(),
                Some(&Self::mapper(f)),
                &Merger::new(identity, merge),
                axes,
            )
        }
    }
}

impl<T: Copy + Send + Sync> ArrayRef<T> {
    /// Merges the elements into one value, as [`Zip::reduce`] does.
    ///
    /// ```
    /// let flags = nd_index::array![[1, 4], [8, 1]];
    /// assert_eq!(flags.reduce(0, |a, b| a | b), 13);
    /// ```
    #[inline(always)]
    pub fn reduce(&self, identity: T, merge: impl Fn(T, T) -> T + Sync) -> T {
        match self.layout().vector_len() {
            Some(len) if len <= max_run::<T>() => {
                // SAFETY: these are the elements of `self`.
                fold(identity, &merge, unsafe { slice::from_raw_parts(self.as_ptr(), len) })
            }
            // The call gets a copy, so that a row that was just made can stay in registers.
            _ => self.view().reduce_many(identity, merge),
        }
    }

    #[inline(never)]
    fn reduce_many(&self, identity: T, merge: impl Fn(T, T) -> T + Sync) -> T {
        match self.as_slice() {
            Some(values) if values.len() <= max_run::<T>() => fold(identity, &merge, values),
            // SAFETY: there is one operand, of `T`.
            _ => unsafe {
                Pass::over("reduce", self.layout()).reduce_all(
                    &[Stream::read(self)],
                    None,
                    &Merger::new(identity, merge),
                )
            },
        }
    }

    /// Like [`reduce`](Self::reduce), over `axes` only. The result is row-major.
    ///
    /// # Errors
    /// Fails when an axis does not exist or is named twice.
    ///
    /// # Examples
    /// ```
    /// let flags = nd_index::array![[1_u8, 2], [4, 4]];
    /// assert_eq!(flags.reduce_axis(0, |a, b| a | b, 1)?, nd_index::array![3, 4]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn reduce_axis(
        &self,
        identity: T,
        merge: impl Fn(T, T) -> T + Sync,
        axes: impl ReduceAxes,
    ) -> Result<Array<T>> {
        let axes = axes.to_set("reduce_axis", self.rank())?;
        // SAFETY: there is one operand, of `T`.
        unsafe {
            Pass::over("reduce_axis", self.layout()).reduce_some(
                &[Stream::read(self)],
                None,
                &Merger::new(identity, merge),
                axes,
            )
        }
    }
}

//! Cheap functions of two arrays, with a second loop for a right side that is constant along rows.
//!
//! Without that loop, a column is first copied across each row, which costs as much as an addition.

use super::{Zip, apply};
use crate::engine::{Run, Visit};
use crate::simd::vectorized;
use crate::{Array, ArrayRef, Result};

impl<T: Copy + Send + Sync> Zip<(&ArrayRef<T>, &ArrayRef<T>)> {
    /// Like [`inline_map`](Self::inline_map).
    #[inline]
    pub(crate) fn map_pairs<U: Copy + Send>(
        self,
        f: impl Fn(T, T) -> U + Sync,
    ) -> Result<Array<U>> {
        // SAFETY: the engine gives valid runs, but only one element of the right side.
        let row_constant = |run: &Run| unsafe {
            vectorized(|| {
                let y = *run.ptrs[2].cast::<T>();
                apply::<&ArrayRef<T>, U, true>(run, |_, x| f(x, y));
            });
        };
        // SAFETY: the kernel writes each run of the result.
        unsafe { self.map_by(Visit::FastestOrRowConstant(&row_constant), |(x, y)| f(x, y)) }
    }
}

impl<T: Copy + Send + Sync + 'static> Zip<(&mut ArrayRef<T>, &ArrayRef<T>)> {
    /// Replaces each element on the left with `f` of it and its partner.
    #[inline]
    pub(crate) fn update_pairs(self, f: impl Fn(T, T) -> T + Sync) {
        // SAFETY: the engine gives valid runs, but only one element of the right side.
        let row_constant = |run: &Run| unsafe {
            vectorized(|| {
                let y = *run.ptrs[1].cast::<T>();
                apply::<&mut ArrayRef<T>, (), false>(run, |_, x| *x = f(*x, y));
            });
        };
        self.for_each_by(Visit::FastestOrRowConstant(&row_constant), |(x, y)| *x = f(*x, y));
    }
}

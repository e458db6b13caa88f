//! The rows of a matrix as slices, wherever they lie.

use core::marker::PhantomData;
use core::slice;

use crate::ArrayRef;

/// A matrix that is not empty, and each of whose rows is contiguous.
#[derive(Clone, Copy, Debug)]
pub struct RowSlices<'a, T> {
    start: *const T,
    pitch: isize,
    shape: [usize; 2],
    matrix: PhantomData<&'a [T]>,
}

// SAFETY: it stands for a shared borrow of the elements.
unsafe impl<T: Sync> Sync for RowSlices<'_, T> {}

impl<'a, T> RowSlices<'a, T> {
    /// Returns those of `matrix`, if it is such a one.
    #[inline]
    pub fn of(matrix: &'a ArrayRef<T>) -> Option<Self> {
        let (&[rows @ 1..=usize::MAX, cols @ 1..=usize::MAX], &[pitch, step]) =
            (matrix.shape(), matrix.strides())
        else {
            return None;
        };
        let start = matrix.as_ptr();
        (step == 1 || cols == 1).then_some(Self {
            start,
            pitch,
            shape: [rows, cols],
            matrix: PhantomData,
        })
    }

    /// Returns the whole rows of `cols` in `elements`.
    ///
    /// # Panics
    /// Panics unless there is one.
    #[inline]
    pub fn of_slice(elements: &'a [T], cols: usize) -> Self {
        assert!((1..=elements.len()).contains(&cols));
        let shape = [elements.len() / cols, cols];
        Self { start: elements.as_ptr(), pitch: cols as isize, shape, matrix: PhantomData }
    }

    /// Returns the number of rows and of columns.
    #[inline]
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Returns the address of the first row, and the elements from one row to the next.
    #[inline]
    pub fn raw_parts(&self) -> (*const T, isize) {
        (self.start, self.pitch)
    }

    /// Returns one row, or the last if there are too few.
    #[inline(always)]
    pub fn row(&self, number: usize) -> &'a [T] {
        let offset = number.min(self.shape[0] - 1) as isize * self.pitch;
        // SAFETY: this is a row of the matrix, which is contiguous, and borrowed for `'a`.
        unsafe { slice::from_raw_parts(self.start.offset(offset), self.shape[1]) }
    }
}

//! A square matrix laid out for reflectors of three elements.

use std::ops::{Index, IndexMut, Range};

use faer::{MatMut, MatRef};
use nd_index::Result;

use super::{Double, size};
use crate::algebra::backend::native::reduce::{Aligned, LANES, pitch_for};

/// The rows and columns of zeros past the end, so that a shorter reflector needs no code of its own.
const SPARE: usize = 2;

/// It is column-major, and each column is whole vectors.
pub(super) struct Square<T> {
    elements: Aligned<T>,
    order: usize,
    pitch: usize,
}

impl<T: Double> Square<T> {
    pub(super) fn zeros(order: usize) -> Result<Self> {
        let pitch = pitch_for::<T>((order + SPARE).next_multiple_of(LANES));
        Ok(Self { elements: Aligned::zeros(pitch * (order + SPARE))?, order, pitch })
    }

    pub(super) fn identity(order: usize) -> Result<Self> {
        let mut matrix = Self::zeros(order)?;
        (0..order).for_each(|i| matrix[[i, i]] = T::ONE);
        Ok(matrix)
    }

    /// Copies the block on the diagonal that has some `rows`.
    pub(super) fn part(&self, rows: Range<usize>) -> Result<Self> {
        let mut part = Self::zeros(rows.len())?;
        part.view_mut().copy_from(self.view().get(rows.clone(), rows));
        Ok(part)
    }

    pub(super) fn order(&self) -> usize {
        self.order
    }

    pub(super) fn view(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice_with_stride(
            &self.elements,
            self.order,
            self.order,
            self.pitch,
        )
    }

    pub(super) fn view_mut(&mut self) -> MatMut<'_, T> {
        let Self { elements, order, pitch } = self;
        MatMut::from_column_major_slice_with_stride_mut(elements, *order, *order, *pitch)
    }

    pub(super) fn column(&self, number: usize) -> &[T] {
        &self.elements[number * self.pitch..][..self.order]
    }

    /// Returns the largest [`size`] in the block on the diagonal that has some `rows`.
    pub(super) fn largest(&self, rows: Range<usize>) -> f64 {
        let elements = rows.clone().flat_map(|number| &self.column(number)[rows.clone()]);
        elements.map(|&x| size(x)).fold(0.0, f64::max)
    }

    /// Lists the three rows from `first` on, as they are in each of `columns`.
    #[inline(always)]
    pub(super) fn three_rows(
        &mut self,
        first: usize,
        columns: Range<usize>,
    ) -> impl Iterator<Item = &mut [T; 3]> {
        let mut rest = &mut self.elements[columns.start * self.pitch..columns.end * self.pitch];
        let pitch = self.pitch;
        std::iter::from_fn(move || rest.split_off_mut(..pitch)?[first..].first_chunk_mut())
    }

    /// Returns some `rows` of each of the three columns from `first` on.
    #[inline(always)]
    pub(super) fn three_columns(&mut self, first: usize, rows: Range<usize>) -> [&mut [T]; 3] {
        let (left, rest) = self.elements[first * self.pitch..].split_at_mut(self.pitch);
        let (middle, right) = rest.split_at_mut(self.pitch);
        [&mut left[rows.clone()], &mut middle[rows.clone()], &mut right[rows]]
    }
}

impl<T> Index<[usize; 2]> for Square<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, [row, column]: [usize; 2]) -> &T {
        &self.elements[column * self.pitch + row]
    }
}

impl<T> IndexMut<[usize; 2]> for Square<T> {
    #[inline(always)]
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut T {
        &mut self.elements[column * self.pitch + row]
    }
}

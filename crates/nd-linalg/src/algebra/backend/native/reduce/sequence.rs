//! The reflectors of a reduction, kept to be applied later.

use faer::{Mat, MatMut};
use nd_index::Result;

use crate::algebra::backend::native::qr::Reflectors;
use crate::algebra::backend::native::{Field, zeros};
use crate::algebra::decompose::conj;

/// Up to this many rows, reflectors are better applied one by one.
const FEW: usize = 32;

/// The product of the reflectors `I - tau v v^H`, for each column `v` and its `tau`.
pub(crate) struct Sequence<T> {
    vectors: Mat<T>,
    taus: Vec<T>,
}

impl<T: Field> Sequence<T> {
    /// If it is not `wanted`, the vectors are not kept.
    pub(super) fn with_room(rows: usize, count: usize, wanted: bool) -> Result<Self> {
        let vectors = zeros(if wanted { rows } else { 0 }, count)?;
        Ok(Self { vectors, taus: Vec::with_capacity(count) })
    }

    /// Adds a vector, and any padding after it is passed over.
    pub(super) fn push(&mut self, vector: &[T], tau: T) {
        let column = self.vectors.col_as_slice_mut(self.taus.len());
        column.copy_from_slice(&vector[..column.len()]);
        self.taus.push(tau);
    }

    /// Multiplies `target` from the left by the product. If it `is_identity`, that is quicker.
    pub(crate) fn apply(&self, mut target: MatMut<'_, T>, is_identity: bool) -> Result<()> {
        if self.taus.len() > FEW / 2 || target.nrows() > FEW {
            return Reflectors::new(self.vectors.as_ref(), &self.taus)?.apply(target, is_identity);
        }
        for (k, &tau) in self.taus.iter().enumerate().rev() {
            let v = &self.vectors.col_as_slice(k)[k..];
            for column in target.as_mut().get_mut(k.., ..).col_iter_mut() {
                let weight =
                    tau * column.as_ref().iter().zip(v).map(|(&x, &v)| conj(v) * x).sum::<T>();
                column.iter_mut().zip(v).for_each(|(x, &v)| *x -= weight * v);
            }
        }
        Ok(())
    }
}

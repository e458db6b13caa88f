//! Shortening a very tall matrix by the QR decompositions of blocks of its rows.
//!
//! No sum is then longer than a block, so the rounding errors do not grow with the rows. Each block
//! also stays in cache, and on one thread.

use std::ops::Range;

use nd_index::{Array, ArrayRef, Inexact, Order, Result, Zip, concat};

use super::Triangle;
use super::batch::{Batch, clear, conj, zeros};
use crate::algebra::backend::size;

/// The fewest rows of a block.
const BLOCK: usize = 1024;

/// A matrix as a diagonal of blocks with orthonormal columns, times a shorter one.
pub(super) struct Shortened<W: Inexact> {
    batch: Batch<W>,
    /// The blocks, which are empty unless they were wanted.
    bases: Vec<Array<W>>,
    /// The shorter matrix, which has the same singular values and right vectors. It is column-major.
    pub(super) matrix: Array<W>,
}

/// Returns the column-major matrix of `parts`, one below another.
fn pile<W: Inexact>(parts: &[Array<W>]) -> Result<Array<W>> {
    concat(parts, 0)?.copy_in("decompose", Order::F)
}

/// Returns the column-major matrix of some `rows` of `parts`, side by side.
pub(super) fn beside<W: Inexact>(parts: &[&ArrayRef<W>], rows: Range<usize>) -> Result<Array<W>> {
    let columns = parts.iter().map(|part| part.t().slice_axis(rows.clone(), 1));
    Ok(concat(columns.collect::<Result<Vec<_>>>()?, 0)?.into_t())
}

impl<W: Inexact> Batch<W> {
    /// Shortens the matrix of `parts` side by side, which must be of a size near 1, if it is tall enough.
    #[inline(never)]
    pub(super) fn shorten(
        &self,
        parts: &[&ArrayRef<W>],
        wants_bases: bool,
    ) -> Result<Option<Shortened<W>>> {
        let rows = size(parts[0]).0;
        let cols: usize = parts.iter().map(|part| size(part).1).sum();
        let count = rows / BLOCK.max(16 * cols);
        if count < 2 || cols == 0 {
            return Ok(None);
        }
        let batch = Batch { rows: rows / count, cols, ..self.clone() };
        // The first blocks have one more row than the others.
        let start = |number: usize| number * batch.rows + number.min(rows % count);
        let factors = batch.run(count, &|number| {
            let mut block = beside(parts, start(number)..start(number + 1))?;
            let mut basis = zeros(size(&block).0, if wants_bases { cols } else { 0 })?;
            batch.routines.qr(&mut block, &mut basis)?;
            let mut triangle = block.slice_axis(..cols, 0)?.copy_in("decompose", Order::F)?;
            clear(&mut triangle, Triangle::Lower);
            Ok((basis, triangle))
        })?;
        let (bases, triangles): (Vec<_>, Vec<_>) = factors.into_iter().unzip();
        Ok(Some(Shortened { matrix: pile(&triangles)?, batch, bases }))
    }
}

impl<W: Inexact> Shortened<W> {
    /// Returns the first row of each block.
    fn starts(&self) -> Vec<usize> {
        let heights = self.bases.iter().map(|basis| size(basis).0);
        heights.scan(0, |start, height| Some(std::mem::replace(start, *start + height))).collect()
    }

    /// Returns the adjoint of the blocks times `sides`, which has the rows of the tall matrix.
    #[inline(never)]
    pub(super) fn project(&self, sides: &ArrayRef<W>) -> Result<Array<W>> {
        let starts = self.starts();
        let parts = self.batch.run(self.bases.len(), &|number| {
            let basis = &self.bases[number];
            let rows = sides.slice_axis(starts[number].., 0)?.slice_axis(..size(basis).0, 0)?;
            let mut part = self
                .batch
                .product(&basis.t(), &*Zip::of("decompose", rows).seldom().checked_map(conj)?)?;
            part.map_inplace(conj);
            Ok(part)
        })?;
        pile(&parts)
    }

    /// Returns the blocks times `vectors`, which has the rows of the shorter matrix.
    #[inline(never)]
    pub(super) fn expand(&self, vectors: &ArrayRef<W>) -> Result<Array<W>> {
        let rows = self.bases.iter().map(|basis| size(basis).0).sum();
        let mut expanded = Array::try_zeros([rows, size(vectors).1])?;
        let parts = expanded.split_mut(&self.starts()[1..], 0)?;
        for ((basis, vectors), mut part) in
            self.bases.iter().zip(vectors.chunks(self.batch.cols, 0)?).zip(parts)
        {
            self.batch.routines.gemm(W::ONE, basis, &vectors, false, &mut part);
        }
        Ok(expanded)
    }
}

//! Linear least squares.
//!
//! The rank is judged after each column is scaled to length 1, so that it does not depend on the
//! columns' units. A polynomial fit is then solved in full, where NumPy would cut it short.

use nd_index::{Array, ArrayRef, Element, Error, Float, Inexact, Keep, Result, Zip};

use super::Triangle;
use super::batch::{Batch, column_major, conj, scaled};
use super::svd::{Extent, Svd};
use crate::backend::Driver;
use crate::reduce::norms::scale_for;
use crate::{ProductExt, ReduceExt, SortExt};

/// The result of [`lstsq`](super::DecomposeExt::lstsq).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lstsq<T: Inexact> {
    /// The solution: a vector, or one column for each of `b`. Of several, it is the shortest.
    pub x: Array<T>,
    /// The matrix's numerical rank, once its columns are scaled alike.
    pub rank: usize,
    /// The squared length of `b - A x`: of rank 0 for a vector, or one for each column.
    pub residuals: Array<T::Norm>,
}

pub(super) fn lstsq<T: Inexact>(
    a: &ArrayRef<T>,
    b: &ArrayRef<T>,
    rtol: Option<f64>,
) -> Result<Lstsq<T>> {
    if a.rank() != 2 || b.rank() > 2 {
        return Err(Error::rank(
            "lstsq",
            if a.rank() == 2 { b.shape() } else { a.shape() },
            "one matrix, and one vector or matrix",
        ));
    }
    let batch = Batch::<T::Work>::new("lstsq", a.shape())?;
    let rtol = batch.tolerance::<T>(rtol)?;
    let solver = batch.map(a, |matrix, _| Solver::new(&batch, matrix, rtol))?.remove(0);
    let x: Array<T> = batch.solve(b, |_, side| {
        if !Zip::of("lstsq", &side).reduce(
            true,
            |z| z.to_parts().0.is_finite() & z.to_parts().1.is_finite(),
            |a, b| a & b,
        ) {
            return Err(Error::new(
                "lstsq",
                nd_index::ErrorKind::not_finite(0),
                "the right-hand side holds NaN or an infinity",
            ));
        }
        solver.solve(&batch, &side)
    })?;
    let misfit = b.cast::<T::Work>() - a.cast::<T::Work>().matmul(&x.cast())?;
    Ok(Lstsq {
        x,
        rank: solver.values.len(),
        residuals: misfit.norm_l2_axis(0)?.map(|norm| (norm * norm).cast()),
    })
}

/// The matrix as `U S Vt / scales`, cut to its rank.
struct Solver<W: Inexact> {
    /// `U^H`.
    projection: Array<W>,
    /// `S`, as a column.
    values: Array<W::Norm>,
    vt: Array<W>,
    /// What each column was multiplied by.
    scales: Array<W::Norm>,
}

impl<W: Inexact> Solver<W> {
    fn new(batch: &Batch<W>, mut matrix: Array<W>, rtol: f64) -> Result<Self> {
        // Going by the largest element first keeps the length itself in range.
        let mut scales = Array::ones([1, batch.cols]);
        for by_length in [false, true] {
            let sizes = if by_length {
                matrix.norm_l2_axis(Keep(0))
            } else {
                matrix.norm_max_axis(Keep(0))
            };
            let step = sizes?.map(scale_for);
            Zip::new((&mut matrix, &step))?.for_each(|(z, scale)| *z = scaled(*z, scale));
            scales *= step;
        }
        let Svd { u, s, vt } = batch.svd_of(matrix, 0, Extent::Thin, Driver::Fastest)?;
        let rank = batch.rank_of(&s, rtol);
        Ok(Self {
            projection: u.slice_axis(..rank, 1)?.t().map(conj),
            values: s.into_slice_axis(..rank, 0)?.into_expand_dims(1)?,
            vt: vt.into_slice_axis(..rank, 0)?,
            scales: scales.into_t(),
        })
    }

    fn solve(&self, batch: &Batch<W>, side: &ArrayRef<W>) -> Result<Array<W>> {
        // Every solution has `Vt (x / scales) = target`.
        let (mut target, v) = (batch.product(&self.projection, side)?, self.vt.t().map(conj));
        Zip::new((&mut target, &self.values))?
            .for_each(|(z, value)| *z = scaled(*z, value.recip()));
        if self.values.len() == batch.cols || target.is_empty() {
            return Zip::new((batch.product(&v, &target)?, &self.scales))?
                .checked_map(|(z, scale)| scaled(z, scale));
        }
        // The shortest in the caller's own units lies in the span of `V / scales`. Householder QR
        // is accurate on rows of very different sizes if the largest come first.
        let order = self.scales.column(0)?.argsort(0)?;
        let span = Zip::new((&v, &self.scales))?
            .map(|(z, scale)| scaled(z, scale.recip()))
            .take(&order, 0)?;
        let qr = batch.qr_of(column_major(&span, |z| z)?, self.values.len())?;
        batch.engine.trsm(&column_major(&qr.r.t(), conj)?, Triangle::Lower, false, &mut target);
        batch.product(&qr.q, &target)?.take(order.argsort(0)?, 0)
    }
}

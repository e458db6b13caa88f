//! The singular value decomposition, and what follows from it.

use nd_index::{Array, ArrayRef, Element, Error, Float, Inexact, Result, Zip};

use super::batch::{Batch, conj, rescale, scaled, zeros};
use super::small;
use crate::ReduceExt;
use crate::algebra::backend::{Driver, size};
use crate::wide::{Double, is_half};

/// A singular value decomposition of m by n matrices. With k = min(m, n), and any batch axes first:
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svd<T: Inexact> {
    /// The left singular vectors, as the columns of an m by k matrix, or m by m if it is full.
    pub u: Array<T>,
    /// The k singular values, largest first.
    pub s: Array<T::Norm>,
    /// The right singular vectors, conjugated, as the rows of a k by n matrix, or n by n if it is full.
    pub vt: Array<T>,
}

/// Which singular vectors are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Values,
    Thin,
    Full,
}

/// A norm of a matrix, for [`matrix_norm`](super::DecomposeExt::matrix_norm).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The Euclidean norm of all elements.
    Frobenius,
    /// The largest sum of magnitudes down a column.
    One,
    /// The largest sum of magnitudes along a row.
    Infinity,
    /// The largest singular value: NumPy's `ord=2`.
    Spectral,
    /// The sum of the singular values.
    Nuclear,
}

impl Extent {
    /// Returns the shapes of `u` and `vt`, for a matrix of `m` by `n`.
    fn shapes(self, (m, n): (usize, usize)) -> [[usize; 2]; 2] {
        match self {
            Self::Values => [[0, 0], [0, 0]],
            Self::Thin => [[m, m.min(n)], [m.min(n), n]],
            Self::Full => [[m, m], [n, n]],
        }
    }
}

impl<W: Inexact> Batch<W> {
    /// Decomposes one column-major matrix of any shape, whose size is near 1.
    #[inline(never)]
    pub(super) fn svd_of(
        &self,
        mut matrix: Array<W>,
        number: usize,
        extent: Extent,
        driver: Driver,
    ) -> Result<Svd<W>> {
        let (rows, cols) = size(&matrix);
        if driver == Driver::Fastest && extent != Extent::Full {
            // A wide matrix is the transpose of a tall one.
            let is_wide = rows < cols;
            let tall = if is_wide { matrix.t() } else { matrix.view() };
            if let Some(mut shortened) = self.shorten(&[&tall], extent == Extent::Thin)? {
                drop(matrix);
                let Svd { u, s, vt } =
                    self.svd_of(std::mem::take(&mut shortened.matrix), number, extent, driver)?;
                let u = if extent == Extent::Thin { shortened.expand(&u)? } else { u };
                return Ok(if is_wide {
                    Svd { u: vt.into_t(), s, vt: u.into_t() }
                } else {
                    Svd { u, s, vt }
                });
            }
        }
        let [u, vt] = extent.shapes((rows, cols)).map(|[rows, cols]| {
            self.routines.check_size(self.operation, rows, cols).and_then(|()| zeros(rows, cols))
        });
        let [mut u, mut vt] = [u?, vt?];
        let mut s = vec![W::Norm::ZERO; rows.min(cols)];
        if matrix.is_empty() {
            u.diagonal_mut(0)?.fill(W::ONE);
            vt.diagonal_mut(0)?.fill(W::ONE);
        } else {
            self.routines
                .svd(&mut matrix, &mut s, [&mut u, &mut vt], driver)
                .map_err(self.failed(number))?;
        }
        Ok(Svd { u, s: s.into(), vt })
    }

    /// Returns how many of the singular values `s` are above `rtol` times the largest.
    pub(super) fn rank_of(&self, s: &ArrayRef<W::Norm>, rtol: f64) -> usize {
        s.iter().take_while(|value| value.to_f64() > rtol * s[0].to_f64()).count()
    }

    /// Checks a tolerance, or gives the size of the rounding errors in a matrix of `T` that is
    /// decomposed in double precision.
    ///
    /// Rounding the elements moves a singular value by at most `epsilon / 2` times the Frobenius norm,
    /// which is within `sqrt(side)` of the largest value however many rows there are. In double
    /// precision, the decomposition adds the errors of sums over a block of rows.
    pub(super) fn tolerance<T: Inexact>(&self, rtol: Option<f64>) -> Result<f64> {
        let epsilon = T::Norm::EPSILON.to_f64();
        let margin = if epsilon > f64::EPSILON { 4.0 } else { 64.0 };
        let units = (margin * (self.side() as f64).sqrt()).min(self.rows.max(self.cols) as f64);
        match rtol {
            // Halves have no digits to spare for a margin.
            None => Ok(if is_half::<T>() { epsilon } else { units * epsilon }),
            Some(rtol) if rtol >= 0.0 => Ok(rtol),
            Some(rtol) => Err(Error::invalid(
                self.operation,
                format_args!("the tolerance {rtol} is not 0 or more"),
            )),
        }
    }
}

#[inline(never)]
pub(super) fn svd<T: Inexact>(
    operation: &'static str,
    array: &ArrayRef<T>,
    extent: Extent,
    driver: Driver,
) -> Result<Svd<T>> {
    let batch = Batch::<T::Work>::new(operation, array.shape())?;
    let shapes @ [u_shape, vt_shape] = extent.shapes((batch.rows, batch.cols));
    if driver == Driver::Fastest
        && let Some(svd) = small::svd(array, shapes)
    {
        return Ok(svd);
    }
    let each = batch.map(array, |mut matrix, number| {
        let scale = rescale(&mut matrix);
        let mut svd = batch.svd_of(matrix, number, extent, driver)?;
        svd.s /= scale;
        Ok(svd)
    })?;
    let (u, (s, vt)): (Vec<_>, (Vec<_>, Vec<_>)) =
        each.into_iter().map(|svd| (svd.u, (svd.s, svd.vt))).unzip();
    Ok(Svd {
        u: batch.stack(&u_shape, u)?,
        s: batch.stack(&[batch.side()], s)?,
        vt: batch.stack(&vt_shape, vt)?,
    })
}

/// Returns `f` of the singular values of each matrix, times a scale that keeps them in range, and of
/// that scale.
fn of_values<T: Inexact, W: Inexact, R: Element>(
    batch: &Batch<W>,
    array: &ArrayRef<T>,
    f: impl Fn(Array<W::Norm>, W::Norm) -> R + Sync,
) -> Result<Array<R>> {
    batch.values(batch.map(array, |mut matrix, number| {
        let scale = rescale(&mut matrix);
        Ok(f(batch.svd_of(matrix, number, Extent::Values, Driver::Fastest)?.s, scale))
    })?)
}

pub(super) fn matrix_rank<T: Inexact>(
    array: &ArrayRef<T>,
    rtol: Option<f64>,
) -> Result<Array<i64>> {
    let batch = Batch::<Double<T>>::new("matrix_rank", array.shape())?;
    let rtol = batch.tolerance::<T>(rtol)?;
    of_values(&batch, array, |s, _| batch.rank_of(&s, rtol) as i64)
}

pub(super) fn cond<T: Inexact>(array: &ArrayRef<T>) -> Result<Array<T::Norm>> {
    of_values(&Batch::<Double<T>>::new("cond", array.shape())?, array, |s, _| {
        match s.get(0).zip(s.get(-1)) {
            None => T::Norm::ONE,
            Some((_, least)) if least.to_f64() == 0.0 => T::Norm::INFINITY,
            Some((&largest, &least)) => (largest / least).cast(),
        }
    })
}

pub(super) fn matrix_norm<T: Inexact>(
    array: &ArrayRef<T>,
    norm: MatrixNorm,
) -> Result<Array<T::Norm>> {
    if array.rank() < 2 {
        return Err(Error::rank("matrix_norm", array.shape(), "a matrix or a batch of them"));
    }
    let batch = || Batch::<T::Work>::new("matrix_norm", array.shape());
    match norm {
        MatrixNorm::Frobenius => array.norm_l2_axis([-2, -1]),
        MatrixNorm::One => array.norm_l1_axis(-2)?.norm_max_axis(-1),
        MatrixNorm::Infinity => array.norm_l1_axis(-1)?.norm_max_axis(-1),
        MatrixNorm::Spectral => {
            of_values(&batch()?, array, |s, scale| (s.norm_max() / scale).cast())
        }
        MatrixNorm::Nuclear => of_values(&batch()?, array, |s, scale| (s.sum() / scale).cast()),
    }
}

#[inline(never)]
pub(super) fn pinv<T: Inexact>(array: &ArrayRef<T>, rtol: Option<f64>) -> Result<Array<T>> {
    let batch = Batch::<Double<T>>::new("pinv", array.shape())?;
    let rtol = batch.tolerance::<T>(rtol)?;
    let inverses = batch.map(array, |mut matrix, number| {
        let scale = rescale(&mut matrix);
        let Svd { u, s, vt } = batch.svd_of(matrix, number, Extent::Thin, Driver::Fastest)?;
        let rank = batch.rank_of(&s, rtol);
        let u = Zip::new((u.slice_axis(..rank, 1)?, s.slice_axis(..rank, 0)?))?
            .seldom()
            .checked_map(|(u, s)| scaled(u, s.recip()))?;
        // This is the conjugate of the transpose of the inverse.
        let mut inverse = batch.product(&u, &vt.slice_axis(..rank, 0)?)?.into_t();
        inverse.map_inplace(move |z| scaled(conj(z), scale));
        Ok(inverse)
    })?;
    batch.stack(&[batch.cols, batch.rows], inverses)
}

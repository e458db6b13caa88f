//! The singular value decomposition, and what follows from it.

use nd_index::{Array, ArrayRef, Element, Error, Float, Inexact, Result, Zip};

use super::batch::{Batch, conj, rescale, scaled, zeros};
use super::small;
use crate::ReduceExt;
use crate::backend::Driver;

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

impl<W: Inexact> Batch<W> {
    /// Returns the shapes of `u` and `vt`.
    fn factor_shapes(&self, extent: Extent) -> [[usize; 2]; 2] {
        let (m, n, k) = (self.rows, self.cols, self.side());
        match extent {
            Extent::Values => [[0, 0], [0, 0]],
            Extent::Thin => [[m, k], [k, n]],
            Extent::Full => [[m, m], [n, n]],
        }
    }

    /// Decomposes one matrix. The factors are column-major.
    pub(super) fn svd_of(
        &self,
        mut matrix: Array<W>,
        number: usize,
        extent: Extent,
        driver: Driver,
    ) -> Result<Svd<W>> {
        let [u, vt] = self.factor_shapes(extent).map(|[rows, cols]| {
            self.engine.check_size(self.operation, rows, cols).and_then(|()| zeros(rows, cols))
        });
        let (mut u, mut vt, mut s) = (u?, vt?, vec![W::Norm::ZERO; self.side()]);
        if matrix.is_empty() {
            u.diagonal_mut(0)?.fill(W::ONE);
            vt.diagonal_mut(0)?.fill(W::ONE);
        } else {
            let scale = rescale(&mut matrix);
            self.engine
                .svd(&mut matrix, &mut s, [&mut u, &mut vt], driver)
                .map_err(self.not_converged(number))?;
            s.iter_mut().for_each(|value| *value /= scale);
        }
        Ok(Svd { u, s: s.into(), vt })
    }

    /// Returns how many of the singular values `s` are above `rtol` times the largest.
    pub(super) fn rank_of(&self, s: &ArrayRef<W::Norm>, rtol: f64) -> usize {
        s.iter().take_while(|value| value.to_f64() > rtol * s[0].to_f64()).count()
    }

    /// Checks a tolerance, or gives the size of the rounding errors in a matrix of `T`.
    pub(super) fn tolerance<T: Inexact>(&self, rtol: Option<f64>) -> Result<f64> {
        match rtol {
            None => Ok((self.rows.max(self.cols) as f64 * W::Norm::EPSILON.to_f64())
                .max(T::Norm::EPSILON.to_f64())),
            Some(rtol) if rtol >= 0.0 => Ok(rtol),
            Some(rtol) => Err(Error::invalid(
                self.operation,
                format_args!("the tolerance {rtol} is not 0 or more"),
            )),
        }
    }
}

pub(super) fn svd<T: Inexact>(
    operation: &'static str,
    array: &ArrayRef<T>,
    extent: Extent,
    driver: Driver,
) -> Result<Svd<T>> {
    let batch = Batch::<T::Work>::new(operation, array.shape())?;
    let shapes @ [u_shape, vt_shape] = batch.factor_shapes(extent);
    if driver == Driver::Fastest
        && let Some(svd) = small::svd(array, shapes)
    {
        return Ok(svd);
    }
    let each = batch.map(array, |matrix, number| batch.svd_of(matrix, number, extent, driver))?;
    let (u, (s, vt)): (Vec<_>, (Vec<_>, Vec<_>)) =
        each.into_iter().map(|svd| (svd.u, (svd.s, svd.vt))).unzip();
    Ok(Svd {
        u: batch.stack(&u_shape, u)?,
        s: batch.stack(&[batch.side()], s)?,
        vt: batch.stack(&vt_shape, vt)?,
    })
}

/// Returns `f` of the singular values of each matrix.
fn of_values<T: Inexact, R: Element>(
    batch: &Batch<T::Work>,
    array: &ArrayRef<T>,
    f: impl Fn(Array<<T::Work as Element>::Norm>) -> R + Sync,
) -> Result<Array<R>> {
    batch.values(batch.map(array, |matrix, number| {
        Ok(f(batch.svd_of(matrix, number, Extent::Values, Driver::Fastest)?.s))
    })?)
}

pub(super) fn matrix_rank<T: Inexact>(
    array: &ArrayRef<T>,
    rtol: Option<f64>,
) -> Result<Array<i64>> {
    let batch = Batch::new("matrix_rank", array.shape())?;
    let rtol = batch.tolerance::<T>(rtol)?;
    of_values(&batch, array, |s| batch.rank_of(&s, rtol) as i64)
}

pub(super) fn cond<T: Inexact>(array: &ArrayRef<T>) -> Result<Array<T::Norm>> {
    of_values(&Batch::new("cond", array.shape())?, array, |s| match s.get(0).zip(s.get(-1)) {
        None => T::Norm::ONE,
        Some((_, least)) if least.to_f64() == 0.0 => T::Norm::INFINITY,
        Some((&largest, &least)) => (largest / least).cast(),
    })
}

pub(super) fn matrix_norm<T: Inexact>(
    array: &ArrayRef<T>,
    norm: MatrixNorm,
) -> Result<Array<T::Norm>> {
    if array.rank() < 2 {
        return Err(Error::rank("matrix_norm", array.shape(), "a matrix or a batch of them"));
    }
    let batch = || Batch::new("matrix_norm", array.shape());
    match norm {
        MatrixNorm::Frobenius => array.norm_l2_axis([-2, -1]),
        MatrixNorm::One => array.norm_l1_axis(-2)?.norm_max_axis(-1),
        MatrixNorm::Infinity => array.norm_l1_axis(-1)?.norm_max_axis(-1),
        MatrixNorm::Spectral => of_values(&batch()?, array, |s| s.norm_max().cast()),
        MatrixNorm::Nuclear => of_values(&batch()?, array, |s| s.sum().cast()),
    }
}

pub(super) fn pinv<T: Inexact>(array: &ArrayRef<T>, rtol: Option<f64>) -> Result<Array<T>> {
    let batch = Batch::<T::Work>::new("pinv", array.shape())?;
    let rtol = batch.tolerance::<T>(rtol)?;
    let inverses = batch.map(array, |matrix, number| {
        let Svd { u, s, vt } = batch.svd_of(matrix, number, Extent::Thin, Driver::Fastest)?;
        let rank = batch.rank_of(&s, rtol);
        let u = Zip::new((u.slice_axis(..rank, 1)?, s.slice_axis(..rank, 0)?))?
            .map(|(u, s)| scaled(u, s.recip()));
        // This is the conjugate of the transpose of the inverse.
        let mut inverse = batch.product(&u, &vt.slice_axis(..rank, 0)?)?.into_t();
        inverse.map_inplace(conj);
        Ok(inverse)
    })?;
    batch.stack(&[batch.cols, batch.rows], inverses)
}

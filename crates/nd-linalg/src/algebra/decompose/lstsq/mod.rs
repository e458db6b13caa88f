//! Linear least squares.
//!
//! The rank is judged after each column is scaled to length 1, so that it does not depend on the
//! columns' units. A polynomial fit is then solved in full, where NumPy would cut it short. Scaling
//! would also make a column of rounding noise look real, so [`noise`] picks those out first.
//! A matrix that is plainly well-conditioned is solved [by QR](direct), and any other by its SVD.
//! A unique solution that has lost digits is corrected once, from its [`residual`].

mod direct;
mod noise;
mod residual;
mod shortest;

use nd_index::During;
use nd_index::{Array, ArrayRef, Element, Error, ErrorKind, Float, Inexact, Result, Zip};

use self::noise::Noise;
use super::batch::{Batch, conj, largest, scaled, work_copy, zeros};
use super::svd::{Extent, Svd};
use super::tall::Shortened;
use crate::ReduceExt;
use crate::algebra::backend::{Driver, size};
use crate::kernels::reduce::norms::scale_for;
use crate::wide::{Double, WideNorm};

/// The result of [`lstsq`](super::DecomposeExt::lstsq).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lstsq<T: Inexact> {
    /// The solution: a vector, or one column for each of `b`. Of several, it is the shortest.
    pub x: Array<T>,
    /// The matrix's numerical rank, once its columns are scaled alike, without those that are noise.
    pub rank: usize,
    /// The squared length of `b - A x`: of rank 0 for a vector, or one for each column.
    pub residuals: Array<T::Norm>,
}

#[inline(never)]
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
    let batch = Batch::<Double<T>>::new("lstsq", a.shape())?;
    if b.shape().first() != Some(&batch.rows) {
        return Err(batch.misfit(b.shape()));
    }
    let sides = if b.rank() == 1 { b.expand_dims(1)? } else { b.view() };
    let noise = rtol.is_none().then(|| WideNorm::<T>::EPSILON.to_f64());
    let rtol = batch.tolerance::<T>(rtol)?;
    let solve = || {
        let mut problem = Problem::new(
            batch.clone(),
            work_copy(a)?,
            work_copy(&sides)?,
            rtol,
            batch.tolerance::<T>(None)?,
        )?;
        let Fit { x, rank, misfits } = problem.fit(noise)?;
        let mut x = Zip::new((&x, problem.scales.expand_dims(1)?, &problem.side_scales))?
            .seldom()
            .map_row_major(|(x, scale, side_scale)| unscaled(x, scale, side_scale).cast())?;
        let mut residuals = Zip::new((&misfits, &problem.side_scales))?
            .seldom()
            .map_row_major(|(misfit, scale)| (misfit / scale).powi(2).cast())?;
        if b.rank() == 1 {
            x = x.into_squeeze_axis(1)?;
            residuals = residuals.into_squeeze_axis(0)?;
        }
        Ok(Lstsq { x, rank, residuals })
    };
    solve().during("lstsq")
}

/// Returns `z * factor / divisor`, for powers of two whose quotient may be out of range.
fn unscaled<W: Inexact>(z: W, factor: f64, divisor: f64) -> W {
    let exponent = libm::ilogb(factor) - libm::ilogb(divisor);
    let (re, im) = z.to_parts();
    let [re, im] = [re, im].map(|part| libm::scalbn(part.to_f64(), exponent).cast());
    W::from_parts(re, im)
}

/// Brings each column to a length near 1, and returns the powers of two that did so.
fn normalise<W: Inexact>(matrix: &mut ArrayRef<W>) -> Result<Array<f64>> {
    let lengths = matrix.norm_l2_axis(0)?;
    let scales = Zip::of("lstsq", lengths)
        .seldom()
        .checked_map(|length| scale_for(length.to_f64().min(f64::MAX)))?;
    Zip::new((matrix, &scales))?.up_to_avx2().for_each(|(z, scale)| *z = scaled(*z, scale.cast()));
    Ok(scales)
}

/// A problem in double precision, with all columns scaled to a length near 1.
struct Problem<W: Inexact> {
    batch: Batch<W>,
    matrix: Array<W>,
    sides: Array<W>,
    /// What each column of the matrix was multiplied by.
    scales: Array<f64>,
    side_scales: Array<f64>,
    /// Ever shorter forms of the matrix, if it is tall and its SVD has been needed.
    shortenings: Vec<Shortened<W>>,
    rtol: f64,
    /// The default for `rtol`, which is the size of the rounding errors.
    rounding: f64,
}

/// A solution of the scaled problem.
struct Fit<W: Inexact> {
    x: Array<W>,
    rank: usize,
    /// The length of what is left of each side.
    misfits: Array<f64>,
}

impl<W: Inexact> Problem<W> {
    fn new(
        batch: Batch<W>,
        mut matrix: Array<W>,
        mut sides: Array<W>,
        rtol: f64,
        rounding: f64,
    ) -> Result<Self> {
        batch.check_finite(&matrix, 0)?;
        if !largest(&sides).is_finite() {
            let message = "the right-hand side holds NaN or an infinity";
            return Err(Error::new("lstsq", ErrorKind::not_finite(0), message));
        }
        let scales = normalise(&mut matrix)?;
        let side_scales = normalise(&mut sides)?;
        Ok(Self { batch, matrix, sides, scales, side_scales, shortenings: vec![], rtol, rounding })
    }

    /// Returns a matrix with the same solutions, and few rows.
    fn short_matrix(&self) -> &ArrayRef<W> {
        self.shortenings.last().map_or(&self.matrix, |shortened| &shortened.matrix)
    }

    /// Returns `basis * sides`, where the basis is for the short matrix and the sides for the whole one.
    fn project(&self, basis: &ArrayRef<W>, sides: &ArrayRef<W>) -> Result<Array<W>> {
        let mut short = None::<Array<W>>;
        for shortened in &self.shortenings {
            short = Some(shortened.project(short.as_deref().unwrap_or(sides))?);
        }
        self.batch.product(basis, short.as_deref().unwrap_or(sides))
    }

    /// Solves it. With the `epsilon` that the data was computed to, columns of noise are left out.
    #[inline(never)]
    fn fit(&mut self, epsilon: Option<f64>) -> Result<Fit<W>> {
        let lengths = self.matrix.norm_l2_axis(0)?;
        let mut columns: Vec<_> =
            (0..self.batch.cols).filter(|&j| lengths[j] != Element::ZERO).collect();
        let direct = if columns.len() == self.batch.cols { self.fit_by_qr()? } else { None };
        let whole = match direct {
            Some(fit) => fit,
            None => self.fit_by(&columns)?,
        };
        let Some(epsilon) = epsilon else { return Ok(whole) };
        let sizes = Vec::from_iter(
            lengths
                .iter()
                .zip(&self.scales)
                .map(|(length, scale)| length.to_f64().ln() - scale.ln()),
        );
        let is_count = |j: usize| {
            let column = self.matrix.column(j).expect("the column exists");
            column.iter().all(|&z| noise::is_count(unscaled(z, 1.0, self.scales[j])))
        };
        let rows = self.batch.rows;
        let noise = Noise { epsilon, rows, freedom: rows - whole.rank };
        let before = columns.len();
        if !noise::drop_faint(&mut columns, &sizes, noise.level(), is_count) {
            return Ok(whole);
        }
        let reduced = self.fit_by(&columns)?;
        let chances = before - columns.len() + whole.misfits.len().max(1).ilog2() as usize + 1;
        let mut misfits = whole.misfits.iter().zip(&reduced.misfits);
        let are_real = misfits.any(|(&with, &without)| noise.is_signal(with, without, chances));
        Ok(if are_real { whole } else { reduced })
    }

    /// Tells whether a solution may be two digits worse than the rounding of the data.
    fn loses_digits(&self, condition: f64) -> bool {
        condition * f64::EPSILON > 100.0 * self.rounding
    }

    /// Tells whether it may, in a matrix that is not singular to that precision. Only data in double
    /// precision can be both.
    fn is_worth_correcting(&self, condition: f64) -> bool {
        self.loses_digits(condition) && condition * self.rounding < 1.0
    }

    /// Solves it with only some columns.
    #[inline(never)]
    fn fit_by(&mut self, columns: &[usize]) -> Result<Fit<W>> {
        while let Some(shortened) = self.batch.shorten(&[self.short_matrix()], true)? {
            self.shortenings.push(shortened);
        }
        let batch = &self.batch;
        let chosen = self.short_matrix().t().take(columns, 0)?.into_t();
        let Svd { u, s, vt } = batch.svd_of(chosen, 0, Extent::Thin, Driver::Fastest)?;
        let rank = batch.rank_of(&s, self.rtol);
        let adjoint =
            |matrix: &ArrayRef<W>| Zip::of("lstsq", matrix.t()).seldom().checked_map(conj);

        let basis = adjoint(&u.slice_axis(..rank, 1)?)?;
        let values = s.slice_axis(..rank, 0)?.expand_dims(1)?;
        let vt = vt.slice_axis(..rank, 0)?;
        let is_unique = rank == columns.len();

        let solve = |sides: &ArrayRef<W>| -> Result<Array<W>> {
            // Every solution has `S V^H x = target`.
            let mut target = self.project(&basis, sides)?;
            let solution = if is_unique || target.is_empty() {
                Zip::new((&mut target, &values))?
                    .seldom()
                    .for_each(|(z, value)| *z = scaled(*z, value.recip()));
                batch.product(&*adjoint(&vt)?, &target)?
            } else {
                let equations = Zip::new((&vt, &values))?
                    .seldom()
                    .checked_map(|(z, value)| scaled(z, value))?;
                let rounding = self.rtol.min(self.rounding) * s[0].to_f64();
                shortest::solve(
                    batch,
                    &equations,
                    &target,
                    &self.scales.take(columns, 0)?,
                    rounding,
                )?
            };
            let mut x = zeros(batch.cols, size(sides).1)?;
            x.put(nd_index::s![columns], solution)?;
            Ok(x)
        };
        let mut x = solve(&self.sides)?;
        if is_unique && rank > 0 && self.is_worth_correcting((s[0] / s[rank - 1]).to_f64()) {
            let correction = solve(&residual::precise(batch, &self.matrix, &x, &self.sides)?)?;
            Zip::new((&mut x, &correction))?.seldom().for_each(|(z, correction)| *z += correction);
        }
        self.judged(x, rank)
    }

    /// Solves it without an SVD, if a bound on its condition shows that the rank is full and that no
    /// correction is needed.
    fn fit_by_qr(&self) -> Result<Option<Fit<W>>> {
        let Some((x, bound)) = direct::solve(&self.batch, &self.matrix, &self.sides)? else {
            return Ok(None);
        };
        // The half leaves room for the bound's own rounding.
        let is_plain = bound * self.rtol < 0.5 && !self.loses_digits(bound);
        is_plain.then(|| self.judged(x, self.batch.cols)).transpose()
    }

    /// Returns the solution `x` with its misfits.
    fn judged(&self, x: Array<W>, rank: usize) -> Result<Fit<W>> {
        let mut misfits = self.batch.product(&self.matrix, &x)?;
        residual::subtract(&mut misfits, &self.sides)?;
        Ok(Fit { x, rank, misfits: misfits.norm_l2_axis(0)?.try_into_cast()? })
    }
}

//! General eigenproblems, through the Schur form.
//!
//! The method is that of Braman, Byers and Mathias, "The multishift QR algorithm", as in LAPACK. The iteration itself runs
//! in small windows on the diagonal. What it did there reaches the rest of the matrix as products, which threads share.
//!
//! One code serves real and complex matrices. A real one keeps a block of order 2 for each conjugate pair.

mod blocks;
mod bulge;
mod chains;
mod deflate;
mod form;
mod square;
mod vectors;

use std::ops::Range;

use nd_index::{ArrayRef, Complex64, Element};

use self::bulge::Shifts;
use self::form::Form;
use self::square::Square;
use super::views::{mutable, shared};
use super::{Field, Native};
use crate::algebra::backend::{Eigensolver, Failure};

/// A matrix or block of up to this order takes one pair of shifts at a time.
const SMALL: usize = 64;
/// A sweep is left out if early deflation has just found more than one in so many of its window's values.
const PLENTY: usize = 7;
/// An element below this is as good as zero, in a matrix that is scaled to near 1.
const TINY: f64 = f64::MIN_POSITIVE / f64::EPSILON;
/// After each so many sweeps with no value found, the shifts are unusual ones.
const PATIENCE: usize = 10;
/// After so many, an element need only be small beside the largest of its block.
const OVERDUE: usize = 3 * PATIENCE;
/// After so many, the iteration gives up. Two or three are usual.
const MOST_SWEEPS: usize = 100 * PATIENCE;

/// `f64` or `Complex64`.
trait Double: Field + Element<Norm = f64> {}

impl<T: Field + Element<Norm = f64>> Double for T {}

/// Returns the sum of the sizes of the parts, which is quicker than the modulus.
#[inline(always)]
fn size<T: Double>(x: T) -> f64 {
    let (re, im) = x.to_parts();
    if const { T::DTYPE.is_complex() } { re.abs() + im.abs() } else { re.abs() }
}

impl<T: Double> Eigensolver<T> for Native {
    fn eig(&self, a: &mut ArrayRef<T>, out: &mut ArrayRef<T>) -> Result<Vec<Complex64>, Failure> {
        let mut form = Form::hessenberg(shared(a), !out.is_empty())?;
        form.triangularise()?;
        form.split_blocks();
        let values = form.h.eigenvalues();
        if !out.is_empty() {
            vectors::write(&form, &values, mutable(out))?;
        }
        Ok(values)
    }
}

impl<T: Double> Form<T> {
    /// Takes a Hessenberg form to one with blocks of order 1 and 2, from the bottom up.
    fn triangularise(&mut self) -> Result<(), Failure> {
        let mut end = self.h.order();
        while end > 0 {
            end = self.converge(end)?.start;
        }
        Ok(())
    }

    /// Iterates until a block of order 1 or 2 splits off before row `end`, and returns its rows.
    fn converge(&mut self, end: usize) -> Result<Range<usize>, Failure> {
        for tries in 1..=MOST_SWEEPS {
            let mut block = self.cut_above(end, TINY)..end;
            if tries >= OVERDUE {
                block.start =
                    self.cut_above(end, TINY.max(f64::EPSILON * self.h.largest(block.clone())));
            }
            match block.len() {
                ..=2 => return Ok(block),
                _ if self.h.order() <= SMALL => self.sweep(block, self.shifts_at(end, tries)),
                len if len <= SMALL => self.finish(block)?,
                _ => self.deflate_and_sweep(block, tries)?,
            }
        }
        Err(Failure::NotConverged)
    }

    /// Makes one round of the iteration on a large `block`.
    fn deflate_and_sweep(&mut self, block: Range<usize>, tries: usize) -> Result<(), Failure> {
        let width = (2 * self.h.order().isqrt()).min(block.len() / 2);
        let found = self.deflate(block.clone(), width)?;
        if found * PLENTY > width {
            return Ok(());
        }
        let rest = block.start..block.end - found;
        let bulges = width * 2 / 5;
        let shifts = if found == 0 && tries.is_multiple_of(PATIENCE / 2) {
            (0..bulges).map(|i| self.unusual_shifts(rest.end - 2 * i, tries)).collect()
        } else {
            self.shifts_of(rest.end - 2 * bulges..rest.end)?
        };
        Ok(self.sweep_in_chains(rest, &shifts)?)
    }

    /// Returns the eigenvalues of the part in an even number of `rows`, in pairs, in the order that they converge.
    fn shifts_of(&self, rows: Range<usize>) -> Result<Vec<Shifts>, Failure> {
        let mut part = Self { h: self.h.part(rows.clone())?, z: Square::zeros(0)? };
        let mut end = rows.len();
        let mut pairs = Vec::new();
        let mut single = None;
        while end > 0 {
            let block = part.converge(end)?;
            end = block.start;
            if block.len() == 2 {
                pairs.push(part.h.block(end).values());
                continue;
            }
            let value = part.h[[end, end]].cast();
            match single.take() {
                Some(earlier) => pairs.push([earlier, value]),
                None => single = Some(value),
            }
        }
        Ok(pairs)
    }

    /// Drops the last negligible element below the diagonal before row `end`, and returns its row, or else 0.
    /// An element is negligible if it is small beside its neighbours, or at most `floor`.
    fn cut_above(&mut self, end: usize, floor: f64) -> usize {
        let h = &self.h;
        let is_negligible = |&i: &usize| {
            let below = size(h[[i, i - 1]]);
            let beside = size(h[[i - 1, i - 1]]) + size(h[[i, i]]);
            if below <= floor {
                return true;
            }
            if beside == 0.0 {
                let before = if i > 1 { size(h[[i - 1, i - 2]]) } else { 0.0 };
                return below <= f64::EPSILON * (before + size(h[[i + 1, i]]))
                    && keeps_digits(h, i);
            }
            below <= f64::EPSILON * beside && keeps_digits(h, i)
        };
        let Some(start) = (1..end).rfind(is_negligible) else { return 0 };
        self.h[[start, start - 1]] = T::ZERO;
        start
    }

    /// Returns the shifts for one sweep of the block that has this `end`.
    fn shifts_at(&self, end: usize, tries: usize) -> Shifts {
        if tries.is_multiple_of(PATIENCE) {
            return self.unusual_shifts(end, tries);
        }
        // Two real values are less help than the one nearer to the corner, taken twice.
        match self.h.block(end - 2).values() {
            [_, near] if near.im == 0.0 => [near; 2],
            values => values,
        }
    }

    /// Returns shifts that break a symmetry on which the usual ones stall. They lie around the corner before `end`.
    fn unusual_shifts(&self, end: usize, tries: usize) -> Shifts {
        let radius = size(self.h[[end - 1, end - 2]]) + size(self.h[[end - 2, end - 3]]);
        let corner = self.h[[end - 1, end - 1]].cast::<Complex64>();
        let step = Complex64::from_polar(radius, (tries + end) as f64);
        [corner + step, corner + step.conj()]
    }
}

/// Tells whether dropping the element left of `[i, i]` moves that eigenvalue by no more than its own rounding. This test of
/// Ahues and Tisseur's keeps the small values of a graded matrix.
fn keeps_digits<T: Double>(h: &Square<T>, i: usize) -> bool {
    let ordered = |a: T, b: T| [size(a).min(size(b)), size(a).max(size(b))];
    let off = ordered(h[[i, i - 1]], h[[i - 1, i]]);
    let on = ordered(h[[i, i]], h[[i - 1, i - 1]] - h[[i, i]]);
    let scale = off[1] + on[1];
    off[0] * (off[1] / scale) <= TINY.max(f64::EPSILON * on[0] * (on[1] / scale))
}

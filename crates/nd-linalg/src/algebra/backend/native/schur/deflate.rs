//! Aggressive early deflation, which finds values that have converged before any element below the diagonal shows it.
//!
//! The iteration runs on a window at the end of a block. The one element that tied it to the rest then becomes a column, the
//! spike. Each value whose part of the spike is negligible is final. LAPACK moves the first that is not out of the way, and looks
//! on. Here the search ends with it, which finds nearly as many, and keeps this serial step short.

use std::ops::Range;

use super::form::{Form, Window};
use super::{Double, TINY, size};
use crate::algebra::backend::Failure;
use crate::algebra::decompose::conj;

impl<T: Double> Form<T> {
    /// Takes a whole `block` to Schur form, in one window.
    pub(super) fn finish(&mut self, block: Range<usize>) -> Result<(), Failure> {
        let mut window = self.window(block.clone())?;
        window.form.triangularise()?;
        Ok(self.absorb(&[window], block)?)
    }

    /// Splits off the final values among the last `width` rows of a longer `block`, and returns how many there were.
    pub(super) fn deflate(&mut self, block: Range<usize>, width: usize) -> Result<usize, Failure> {
        // The window has one more row and column, which holds the spike.
        let mut window = self.window(block.end - width - 1..block.end)?;
        let form = &mut window.form;
        let tie = std::mem::replace(&mut form.h[[1, 0]], T::ZERO);
        let spike = |form: &Self, row: usize| tie * conj(form.z[[1, row]]);
        let mut end = width + 1;
        while end > 1 {
            let last = form.converge(end)?;
            let weight = match last.len() {
                1 => size(form.h[[last.start, last.start]]),
                _ => {
                    form.h.block(last.start).values().map(size).into_iter().fold(f64::MAX, f64::min)
                }
            };
            let bound = TINY.max(f64::EPSILON * if weight == 0.0 { size(tie) } else { weight });
            if last.clone().any(|row| size(spike(form, row)) > bound) {
                break;
            }
            end = last.start;
        }
        let found = width + 1 - end;
        if found > 0 {
            (1..end).for_each(|row| form.h[[row, 0]] = spike(form, row));
            let rest = Self::hessenberg(form.h.view().get(..end, ..end), true)?;
            form.absorb(&[Window { range: 0..end, form: rest }], 0..end)?;
            self.absorb(&[window], block)?;
        }
        Ok(found)
    }
}

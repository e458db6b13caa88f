//! A long transform whose length has no suitable factors, by Bluestein's method.
//!
//! Between two products with a chirp, the transform is a convolution with that chirp's conjugate. A
//! convolution may be padded to any length, and so to one that [`Long`] can divide among threads.

use std::f64::consts::PI;
use std::sync::Arc;

use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{Array, Complex, Complex64, Element, Float, Result};
use rustfft::FftNum;

use super::long::{LONG, Long};
use super::plans::{kept, plan};
use crate::wide::{elements, elements_mut};

pub(super) struct Chirp<R> {
    padded: [Arc<Long<R>>; 2],
    chirp: Array<Complex<R>>,
    /// The transform of what the signal is convolved with, over the padded length.
    filter: Array<Complex<R>>,
}

impl<R: Float + FftNum> Chirp<R>
where
    Complex<R>: Element,
{
    /// Tells whether `len` is long once padded, and has no suitable factors.
    pub(super) fn suits(len: usize) -> bool {
        len >= LONG / 2 && Long::<R>::height(len).is_none()
    }

    /// Returns the plan for `len`, if it suits.
    pub(super) fn new(len: usize, is_inverse: bool) -> Result<Option<Arc<Self>>> {
        if !Self::suits(len) {
            return Ok(None);
        }
        if let Some(plan) = kept((len, is_inverse)) {
            return Ok(Some(plan));
        }
        let lengths =
            [1, 3, 5, 9, 15, 25].map(|odd| odd * (2 * len).div_ceil(odd).next_power_of_two());
        let total = lengths.into_iter().fold(usize::MAX, usize::min);
        let mut wrapped = Array::try_zeros([total])?;
        let mut filter = Array::try_zeros([total])?;
        let mut chirp = Array::try_zeros([len])?;
        let half_turn = if is_inverse { PI } else { -PI };
        for (k, z) in chirp.iter_mut().enumerate() {
            // The square is reduced exactly, or the angle would lose its digits.
            let steps = (k as u128).pow(2) % (2 * len as u128);
            let turn = Complex64::cis(half_turn * (steps as f64 / len as f64));
            *z = turn.cast();
            wrapped[k] = turn.conj().cast();
            wrapped[(total - k) % total] = wrapped[k];
        }
        let padded = [false, true]
            .map(|is_inverse| Long::new(total, is_inverse).expect("it is long, and has factors"));
        padded[0].run(
            elements(&wrapped),
            elements_mut(&mut filter),
            (total as f64).recip().cast(),
        )?;
        Ok(Some(plan((len, is_inverse), || Arc::new(Self { padded, chirp, filter }))))
    }

    /// Sets `out` to the transform of `signal`, times `scale`.
    pub(super) fn run(
        &self,
        signal: &[Complex<R>],
        out: &mut [Complex<R>],
        scale: R,
    ) -> Result<()> {
        let len = signal.len();
        let mut times = Array::try_zeros(self.filter.shape())?;
        let mut frequencies = Array::try_zeros(self.filter.shape())?;
        multiply(&mut elements_mut(&mut times)[..len], signal, elements(&self.chirp));
        self.padded[0].run(elements(&times), elements_mut(&mut frequencies), scale)?;
        multiply(elements_mut(&mut times), elements(&frequencies), elements(&self.filter));
        self.padded[1].run(elements(&times), elements_mut(&mut frequencies), R::ONE)?;
        multiply(out, elements(&frequencies), elements(&self.chirp));
        Ok(())
    }
}

/// Sets each element of `out` to the product of those at its place in `left` and `right`.
fn multiply<R: FftNum>(out: &mut [Complex<R>], left: &[Complex<R>], right: &[Complex<R>]) {
    split_mut(out, 1, 4 * out.len(), |places, out| {
        let pairs = left[places.clone()].iter().zip(&right[places]);
        vectorized(|| out.iter_mut().zip(pairs).for_each(|(z, (x, y))| *z = x * y));
    });
}

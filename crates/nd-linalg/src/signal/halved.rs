//! A long transform of real numbers, as a [`Divided`] one of half as many complex numbers.
//!
//! The even elements are the real parts, and the odd ones the imaginary parts. A frequency and its mirror
//! image in that transform then give the same two frequencies of the real one, and back.

use std::f64::consts::TAU;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{ArrayView, Complex, Complex64, Element, Float, Order, Result, scratch};
use rustfft::FftNum;

use super::divided::Divided;
use super::fourier::mirrored;
use super::long::NAME;
use super::plans::plan;
use crate::wide::{elements, elements_mut};

/// How many pairs of frequencies make a task.
const PAIRS: usize = 2048;

pub(super) struct Halved<R> {
    half: Divided<R>,
    /// For each frequency below the middle of the complex transform, the factor of its odd elements' part.
    turns: Vec<Complex<R>>,
}

impl<R: Float + FftNum + Pod> Halved<R>
where
    Complex<R>: Element,
{
    /// Returns the plan for an even number of real numbers, if half of them are [`Divided`].
    pub(super) fn new(len: usize, is_inverse: bool) -> Result<Option<Arc<Self>>> {
        let Some(half) = Divided::new(len / 2, is_inverse)? else { return Ok(None) };
        let turn = |k: usize| {
            let forward = Complex64::cis(-TAU * (k as f64 / len as f64)) * -Complex64::I;
            if is_inverse { forward.conj() } else { forward }.cast()
        };
        Ok(Some(plan((len, is_inverse), || {
            Arc::new(Self { half, turns: (1..len.div_ceil(4)).map(turn).collect() })
        })))
    }

    /// Sets `spectrum` to the frequencies of `signal` up to the middle one, times `scale`.
    pub(super) fn forward(
        &self,
        signal: &[R],
        spectrum: &mut [Complex<R>],
        scale: R,
    ) -> Result<()> {
        let (last, others) = spectrum.split_last_mut().expect("the signal is long");
        self.half.run(cast_slice(signal), others, scale)?;
        let first = others[0];
        others[0] = Complex::new(first.re + first.im, R::ZERO);
        *last = Complex::new(first.re - first.im, R::ZERO);
        self.mix(&mut others[1..])
    }

    /// Undoes [`forward`](Self::forward), but for the length as a factor. The imaginary parts of the first
    /// and last frequencies are ignored.
    pub(super) fn inverse(
        &self,
        spectrum: &[Complex<R>],
        signal: &mut [R],
        scale: R,
    ) -> Result<()> {
        let (last, others) = spectrum.split_last().expect("the signal is long");
        let mut mixed = ArrayView::from_slice([others.len()], others)?.copy_in(NAME, Order::C)?;
        let first = others[0];
        mixed[0] = Complex::new(first.re + last.re, first.re - last.re).scale(0.5.cast());
        self.mix(&mut elements_mut(&mut mixed)[1..])?;
        self.half.run(elements(&mixed), cast_slice_mut(signal), scale + scale)
    }

    /// Turns all but the first frequency of the complex transform into those of the real one, or back.
    fn mix(&self, frequencies: &mut [Complex<R>]) -> Result<()> {
        let work = 8 * frequencies.len();
        let (low, rest) = frequencies.split_at_mut(self.turns.len());
        let (middle, high) = rest.split_at_mut(rest.len() - low.len());
        middle.iter_mut().for_each(|z| *z = mirrored(*z));
        let tasks =
            low.chunks_mut(PAIRS).zip(high.rchunks_mut(PAIRS)).zip(self.turns.chunks(PAIRS));
        let half: R = 0.5.cast();
        split_mut(&mut scratch::collect(NAME, tasks)?, 1, work, |_, tasks| {
            for ((low, high), turns) in tasks {
                vectorized(|| {
                    for ((z, mirror), turn) in low.iter_mut().zip(high.iter_mut().rev()).zip(*turns)
                    {
                        let [own, other] = [z.scale(half), mirror.conj().scale(half)];
                        let even = own + other;
                        let odd = (own - other) * turn;
                        *z = even + odd;
                        *mirror = mirrored(even - odd);
                    }
                });
            }
        });
        Ok(())
    }
}

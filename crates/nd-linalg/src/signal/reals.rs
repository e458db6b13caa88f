//! The transform of one long lane of real numbers, shared among threads.

use std::sync::Arc;

use bytemuck::Pod;
use nd_index::{Array, ArrayView, ArrayViewMut, Complex, Element, Float, Result, Zip};
use rustfft::FftNum;

use super::divided::Divided;
use super::halved::Halved;
use crate::wide::{elements, elements_mut};

pub(super) enum LongReals<R> {
    Even(Arc<Halved<R>>),
    /// They are transformed as complex numbers.
    Odd(Divided<R>),
}

impl<R: Float + FftNum + Pod> LongReals<R>
where
    Complex<R>: Element,
{
    /// Returns the plan for `len`, unless that is too short to repay threads.
    pub(super) fn new(len: usize, is_inverse: bool) -> Result<Option<Self>> {
        Ok(match len % 2 {
            0 => Halved::new(len, is_inverse)?.map(Self::Even),
            _ => Divided::new(len, is_inverse)?.map(Self::Odd),
        })
    }

    /// Sets `spectrum` to the frequencies of `signal` up to the middle one, times `scale`.
    pub(super) fn forward(
        &self,
        signal: &[R],
        spectrum: &mut [Complex<R>],
        scale: R,
    ) -> Result<()> {
        let divided = match self {
            Self::Even(halved) => return halved.forward(signal, spectrum, scale),
            Self::Odd(divided) => divided,
        };
        let signal = ArrayView::from_slice([signal.len()], signal)?.try_cast()?;
        let mut whole = Array::try_zeros([signal.len()])?;
        divided.run(elements(&signal), elements_mut(&mut whole), scale)?;
        whole[0].im = R::ZERO;
        let len = spectrum.len();
        ArrayViewMut::from_slice([len], spectrum)?.assign(whole.slice_axis(..len, 0)?)
    }

    /// Undoes [`forward`](Self::forward), but for the length as a factor. Imaginary parts that real numbers cannot give are ignored.
    pub(super) fn inverse(
        &self,
        spectrum: &[Complex<R>],
        signal: &mut [R],
        scale: R,
    ) -> Result<()> {
        let divided = match self {
            Self::Even(halved) => return halved.inverse(spectrum, signal, scale),
            Self::Odd(divided) => divided,
        };
        let spectrum = ArrayView::from_slice([spectrum.len()], spectrum)?;
        let mut padded = Array::try_zeros([signal.len()])?;
        let mut whole = Array::try_zeros([signal.len()])?;
        padded.slice_axis_mut(..spectrum.len(), 0)?.assign(&spectrum)?;
        // Each frequency but the first has a mirror image, which only doubles the real part.
        padded[0] = Complex::new(spectrum[0].re * 0.5.cast::<R>(), R::ZERO);
        divided.run(elements(&padded), elements_mut(&mut whole), scale + scale)?;
        let mut signal = ArrayViewMut::from_slice([signal.len()], signal)?;
        Zip::new((&mut signal, &whole))?.seldom().for_each(|(x, z)| *x = z.re);
        Ok(())
    }
}

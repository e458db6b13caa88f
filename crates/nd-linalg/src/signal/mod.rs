//! Signals: Fourier transforms, windows, and the convolution of vectors.

mod chirp;
pub(crate) mod convolve;
mod divided;
pub(crate) mod fourier;
mod halved;
mod long;
mod plans;
mod reals;
pub(crate) mod window;

use nd_index::{Array, ArrayRef, Axes, During, Element, Number, Operand, Order, Ordered, Result};

use self::convolve::ConvolveMode;
use self::fourier::{FftOptions, Spectrum};
use crate::sealed::Sealed;

/// Fourier transforms, and the convolution of vectors. Results are row-major.
///
/// A transform runs along one axis or several, of any length, in `O(n log n)` time. The halves and `f32`
/// are transformed in single precision, and all else in double. The plans of the 16 lengths last used
/// are kept, and lanes are shared among threads.
///
/// ```
/// use nd_index::{Complex64, array};
/// use nd_linalg::{ConvolveMode, FftNorm, prelude::*};
///
/// let signal = array![1.0_f64, 0.0, -1.0, 0.0];
/// let spectrum = signal.rfft(0)?;
/// assert_eq!(spectrum.abs(), array![0.0, 2.0, 0.0]);
/// assert_eq!(spectrum.irfft(4, 0)?, signal);
/// assert_eq!(signal.fft_with(FftNorm::Ortho, 0)?[1], Complex64::ONE);
/// assert_eq!(array![1, 2, 3].convolve([1, -1], ConvolveMode::Full)?, array![1, 1, 1, -3]);
/// # Ok::<(), nd_index::Error>(())
/// ```
///
/// # Errors
/// A transform fails when there is no axis, an axis does not exist or is named twice, or a length to
/// transform is 0.
#[allow(clippy::missing_errors_doc)]
pub trait SignalExt<T: Element>: Sealed {
    /// Returns the discrete Fourier transform along `axes`.
    #[doc(alias("fft2", "fftn"))]
    fn fft(&self, axes: impl Axes) -> Result<Array<Spectrum<T>>> {
        self.fft_with(FftOptions::new(), axes)
    }

    /// Like [`fft`](Self::fft), with an [`FftNorm`](crate::FftNorm) or other [`FftOptions`].
    fn fft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<Spectrum<T>>>;

    /// Returns the inverse of [`fft`](Self::fft).
    #[doc(alias("ifft2", "ifftn"))]
    fn ifft(&self, axes: impl Axes) -> Result<Array<Spectrum<T>>> {
        self.ifft_with(FftOptions::new(), axes)
    }

    /// Like [`ifft`](Self::ifft), with options.
    fn ifft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<Spectrum<T>>>;

    /// Returns the transform of real numbers. On the last of `axes`, it has only the `n / 2 + 1`
    /// frequencies that are not negative.
    #[doc(alias("rfft2", "rfftn"))]
    fn rfft(&self, axes: impl Axes) -> Result<Array<Spectrum<T>>>
    where
        T: Ordered,
    {
        self.rfft_with(FftOptions::new(), axes)
    }

    /// Like [`rfft`](Self::rfft), with options.
    fn rfft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<Spectrum<T>>>
    where
        T: Ordered;

    /// Returns the inverse of [`rfft`](Self::rfft). `len` is the signal's length on the last of `axes`,
    /// since the spectrum does not show whether that was odd.
    #[doc(alias("irfft2", "irfftn"))]
    fn irfft(&self, len: usize, axes: impl Axes) -> Result<Array<<Spectrum<T> as Element>::Norm>> {
        self.irfft_with(FftOptions::new().lengths(len), axes)
    }

    /// Like [`irfft`](Self::irfft), with options. Unless they give it, the last length is taken to be even.
    fn irfft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<<Spectrum<T> as Element>::Norm>>;

    /// Moves the zero frequency to the middle of each of `axes`.
    fn fftshift(&self, axes: impl Axes) -> Result<Array<T>>;

    /// Undoes [`fftshift`](Self::fftshift).
    fn ifftshift(&self, axes: impl Axes) -> Result<Array<T>>;

    /// Returns the convolution of two vectors, and fails unless both are vectors with an element.
    /// For images and layers, see [`conv`](crate::ConvExt::conv).
    ///
    /// Integers wrap, and floats are summed in double precision. Long floating-point vectors go by FFT.
    /// An element that would then keep under half the digits of an `f64` is summed directly, so faint
    /// tails are right, and NaN spreads no further than it must. Where most elements are such, as for two
    /// bell curves, that takes as long as a direct convolution.
    #[doc(alias("fftconvolve", "oaconvolve", "polymul"))]
    fn convolve(&self, other: impl Operand<T>, mode: ConvolveMode) -> Result<Array<T>>
    where
        T: Number;

    /// Like [`convolve`](Self::convolve), with `other` reversed and conjugated.
    fn correlate(&self, other: impl Operand<T>, mode: ConvolveMode) -> Result<Array<T>>
    where
        T: Number;
}

impl<T: Element> SignalExt<T> for ArrayRef<T> {
    fn fft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<Spectrum<T>>> {
        fourier::fft(self, &options.into(), &axes.resolve("fft", self.rank())?, false)
    }

    fn ifft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<Spectrum<T>>> {
        fourier::fft(self, &options.into(), &axes.resolve("ifft", self.rank())?, true)
    }

    fn rfft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<Spectrum<T>>>
    where
        T: Ordered,
    {
        fourier::rfft(self, &options.into(), &axes.resolve("rfft", self.rank())?)
    }

    fn irfft_with(
        &self,
        options: impl Into<FftOptions>,
        axes: impl Axes,
    ) -> Result<Array<<Spectrum<T> as Element>::Norm>> {
        fourier::irfft(self, &options.into(), &axes.resolve("irfft", self.rank())?)
    }

    fn fftshift(&self, axes: impl Axes) -> Result<Array<T>> {
        shift(self, &axes.resolve("fftshift", self.rank())?, 1).during("fftshift")
    }

    fn ifftshift(&self, axes: impl Axes) -> Result<Array<T>> {
        shift(self, &axes.resolve("ifftshift", self.rank())?, -1).during("ifftshift")
    }

    fn convolve(&self, other: impl Operand<T>, mode: ConvolveMode) -> Result<Array<T>>
    where
        T: Number,
    {
        other.with_array(|other| convolve::convolve(self, other, mode))
    }

    fn correlate(&self, other: impl Operand<T>, mode: ConvolveMode) -> Result<Array<T>>
    where
        T: Number,
    {
        other.with_array(|other| convolve::correlate(self, other, mode))
    }
}

/// Rolls each of `axes` by half its length, forwards or backwards as `sign` says.
fn shift<T: Element>(array: &ArrayRef<T>, axes: &[usize], sign: isize) -> Result<Array<T>> {
    let roll = |array: &ArrayRef<T>, axis: usize| {
        array.roll(sign * (array.shape()[axis] / 2) as isize, axis)
    };
    match axes {
        [] => array.copy_in("shift", Order::C),
        [first, rest @ ..] => {
            rest.iter().try_fold(roll(array, *first)?, |array, &axis| roll(&array, axis))
        }
    }
}

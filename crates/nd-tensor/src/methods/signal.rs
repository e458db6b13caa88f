//! Fourier transforms, series and polynomials. Where a method needs floats, integers become `f64`.

use nd_index::resolve::resolve_axis;
use nd_index::{Axes, Position, Result};
use nd_linalg::rules::Transform;
use nd_linalg::{ConvolveMode, Ddof, FftOptions};
#[cfg(doc)]
use nd_linalg::{PolynomialExt, SeriesExt, SignalExt};

use super::named;
use crate::Tensor;
use crate::argument::{TensorOperand, unified};
use crate::dtypes::mean;
use crate::op::{Along, Op, Rolling, Signal};

macro_rules! transforms {
    ($($name:ident $with:ident($($len:ident)?) = $transform:ident;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`SignalExt::", stringify!($name), "`].")]
            #[track_caller]
            pub fn $name(&self, $($len: usize,)? axes: impl Axes) -> Result<Self> {
                self.$with(FftOptions::new()$(.lengths($len))?, axes)
            }

            #[doc = concat!("As [`SignalExt::", stringify!($with), "`].")]
            #[track_caller]
            pub fn $with(&self, options: impl Into<FftOptions>, axes: impl Axes) -> Result<Self> {
                named(stringify!($name), || {
                    let op = Signal::Fourier(Transform::$transform, options.into(), axes.resolve(stringify!($name), self.rank())?);
                    Op::Signal(op).one(stringify!($name), [self.clone()])
                })
            }
        )*}
    };
}

transforms! {
    fft fft_with() = Fft;
    ifft ifft_with() = Ifft;
    rfft rfft_with() = Rfft;
    irfft irfft_with(len) = Irfft;
}

macro_rules! rolling {
    ($($name:ident($($ddof:ident)?) = $statistic:ident;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`SeriesExt::", stringify!($name), "`].")]
            #[track_caller]
            pub fn $name(&self, $($ddof: Ddof,)? window: usize, axis: impl Position) -> Result<Self> {
                named(stringify!($name), || {
                    let axis = resolve_axis(stringify!($name), axis, self.rank())?;
                    Op::Along(Along::Rolling(Rolling::$statistic$(($ddof))?, window), axis).one(stringify!($name), [self.clone()])
                })
            }
        )*}
    };
}

rolling! {
    rolling_sum() = Sum;
    rolling_mean() = Mean;
    rolling_var(ddof) = Var;
    rolling_std(ddof) = Std;
    rolling_min() = Min;
    rolling_max() = Max;
}

impl Tensor {
    /// As [`SignalExt::fftshift`].
    #[track_caller]
    pub fn fftshift(&self, axes: impl Axes) -> Result<Self> {
        named("fftshift", || self.shifted("fftshift", &axes.resolve("fftshift", self.rank())?, 1))
    }

    /// As [`SignalExt::ifftshift`].
    #[track_caller]
    pub fn ifftshift(&self, axes: impl Axes) -> Result<Self> {
        named("ifftshift", || {
            self.shifted("ifftshift", &axes.resolve("ifftshift", self.rank())?, -1)
        })
    }

    #[track_caller]
    fn shifted(&self, operation: &'static str, axes: &[usize], sign: isize) -> Result<Self> {
        named(operation, || {
            axes.iter().try_fold(self.clone(), |x, &axis| {
                x.roll(sign * (self.shape()[axis] / 2) as isize, axis)
            })
        })
    }

    /// As [`SignalExt::convolve`].
    #[track_caller]
    pub fn convolve(&self, other: impl TensorOperand, mode: ConvolveMode) -> Result<Self> {
        named("convolve", || {
            Op::Signal(Signal::Convolve(mode)).one("convolve", unified!(self, other)?)
        })
    }

    /// As [`SignalExt::correlate`].
    #[track_caller]
    pub fn correlate(&self, other: impl TensorOperand, mode: ConvolveMode) -> Result<Self> {
        named("correlate", || {
            Op::Signal(Signal::Correlate(mode)).one("correlate", unified!(self, other)?)
        })
    }

    /// As [`SeriesExt::gradient`].
    #[track_caller]
    pub fn gradient(&self, spacing: impl TensorOperand, axis: impl Position) -> Result<Self> {
        named("gradient", || {
            let op = Op::Signal(Signal::Gradient(resolve_axis("gradient", axis, self.rank())?));
            op.one("gradient", unified!(self.to_dtype(mean(self.dtype()))?, spacing)?)
        })
    }

    /// As [`SeriesExt::trapezoid`].
    #[track_caller]
    pub fn trapezoid(&self, spacing: impl TensorOperand, axis: impl Position) -> Result<Self> {
        named("trapezoid", || {
            let op = Op::Signal(Signal::Trapezoid(resolve_axis("trapezoid", axis, self.rank())?));
            op.one("trapezoid", unified!(self.to_dtype(mean(self.dtype()))?, spacing)?)
        })
    }

    /// As [`PolynomialExt::polyval`].
    #[track_caller]
    pub fn polyval(&self, x: impl TensorOperand) -> Result<Self> {
        named("polyval", || Op::Signal(Signal::Polyval).one("polyval", unified!(self, x)?))
    }

    /// As [`PolynomialExt::polyfit`].
    #[track_caller]
    pub fn polyfit(&self, y: impl TensorOperand, degree: usize) -> Result<Self> {
        named("polyfit", || {
            Op::Signal(Signal::Polyfit(degree)).one("polyfit", unified!(self, y; mean)?)
        })
    }

    /// As [`PolynomialExt::roots`].
    #[track_caller]
    pub fn roots(&self) -> Result<Self> {
        named("roots", || Op::Signal(Signal::Roots).one("roots", unified!(self; mean)?))
    }
}

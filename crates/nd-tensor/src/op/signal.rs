//! Fourier transforms, and other work on samples and polynomials.

use nd_index::{ArrayRef, Axes, Complex32, Complex64, DType, Dims, Element, Error, Result};
use nd_linalg::rules::{Transform, check_spacing, convolved_len, transformed_shape};
use nd_linalg::{ConvolveMode, FftOptions, PolynomialExt, SeriesExt, SignalExt};

use super::rule::{Outcome, RULE, Signature};
use super::{cast, converted};
use crate::Tensor;
use crate::dtypes::{self, at_least_single, is_inexact, match_among};

/// Each is as the typed method of its name, with that one's arrays as its operands.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Signal {
    /// It has the axes.
    Fourier(Transform, FftOptions, Dims),
    Convolve(ConvolveMode),
    Correlate(ConvolveMode),
    /// It has the axis.
    Gradient(usize),
    /// It has the axis.
    Trapezoid(usize),
    Polyval,
    /// It has the degree.
    Polyfit(usize),
    Roots,
}

/// Returns the type that the typed methods sum in. Integers wrap alike, whatever their sign.
const fn summed(dtype: DType) -> DType {
    match dtype {
        _ if dtype.is_complex() => DType::Complex64,
        _ if dtype.is_float() => DType::F64,
        _ => DType::I64,
    }
}

impl Signal {
    pub(super) fn outcome(&self, operands: &[Signature]) -> Result<Outcome> {
        let Signature { dtype, shape } = &operands[0];
        let array = &operands[0];
        let other = &operands[operands.len() - 1];
        array.require(|dtype| match self {
            Self::Fourier(transform, ..) => *transform != Transform::Rfft || !dtype.is_complex(),
            Self::Convolve(_) | Self::Correlate(_) | Self::Polyval => dtype != DType::Bool,
            Self::Gradient(_) | Self::Trapezoid(_) => dtype.is_float(),
            Self::Polyfit(_) | Self::Roots => is_inexact(dtype),
        })?;
        let complex = dtypes::complex(*dtype);
        Ok(match *self {
            Self::Fourier(transform, ref options, ref axes) => {
                let shape = transformed_shape(
                    transform,
                    shape,
                    options,
                    &axes[..].resolve(RULE, shape.len())?,
                )?;
                Outcome::new(
                    if transform == Transform::Irfft { dtypes::norm(complex) } else { complex },
                    &shape,
                )
            }
            Self::Convolve(mode) | Self::Correlate(mode) => {
                Outcome::new(*dtype, &[convolved_len(RULE, shape, &other.shape, mode)?])
            }
            Self::Gradient(axis) => {
                check_spacing(shape, &other.shape, axis, 2).map(|()| Outcome::new(*dtype, shape))?
            }
            Self::Trapezoid(axis) => {
                check_spacing(shape, &other.shape, axis, 0)?;
                Outcome::joined(*dtype, &[&shape[..axis], &shape[axis + 1..]])
            }
            Self::Polyval => {
                array.lengths::<1>("a vector").map(|_| Outcome::new(*dtype, &other.shape))?
            }
            Self::Polyfit(degree) => {
                let [len] = array.lengths("a vector")?;
                array.require_fit(
                    other,
                    other.shape.len() <= 2 && other.shape.first() == Some(&len),
                    "a value or a row of y for each of x",
                )?;
                if degree >= len {
                    return Err(Error::invalid(
                        RULE,
                        format_args!("{len} points do not settle a polynomial of degree {degree}"),
                    ));
                }
                Outcome::joined(*dtype, &[&[degree + 1], &other.shape[1..]])
            }
            Self::Roots => array.lengths::<1>("a vector").map(|_| Outcome::shapeless(complex))?,
        })
    }

    pub(super) fn run(&self, mut operands: Vec<Tensor>) -> Result<Tensor> {
        let dtype = operands[0].dtype();
        if let Self::Fourier(transform, options, axes) = self {
            return match dtypes::complex(dtype) {
                DType::Complex32 => {
                    fourier::<Complex32>(*transform, operands.remove(0), options, axes)
                }
                _ => fourier::<Complex64>(*transform, operands.remove(0), options, axes),
            };
        }
        let is_calculus = matches!(self, Self::Gradient(_) | Self::Trapezoid(_));
        let operands = converted(operands, if is_calculus { at_least_single } else { summed })?;
        let [x, y] = [&operands[0], &operands[operands.len() - 1]];
        let dtype = x.dtype();
        Ok(match *self {
            Self::Gradient(axis) => {
                match_among!(at_least_single, dtype, T: Float => x.typed::<T>().gradient(&*y.typed::<T>(), axis)?.into())
            }
            Self::Trapezoid(axis) => {
                match_among!(at_least_single, dtype, T: Float => x.typed::<T>().trapezoid(&*y.typed::<T>(), axis)?.into())
            }
            Self::Convolve(mode) => {
                match_among!(summed, dtype, T: Number => x.typed::<T>().convolve(y.typed::<T>(), mode)?.into())
            }
            Self::Correlate(mode) => {
                match_among!(summed, dtype, T: Number => x.typed::<T>().correlate(y.typed::<T>(), mode)?.into())
            }
            Self::Polyval => {
                match_among!(summed, dtype, T: Number => x.typed::<T>().polyval(&*y.typed::<T>())?.into())
            }
            Self::Polyfit(degree) => {
                match_among!(summed, dtype, T: Inexact => x.typed::<T>().polyfit(y.typed::<T>(), degree)?.into())
            }
            Self::Roots => {
                match_among!(summed, dtype, T: Inexact => x.typed::<T>().roots()?.into())
            }
            Self::Fourier(..) => unreachable!("it has been done"),
        })
    }
}

/// Transforms `operand` in the precision of the complex type `C`.
#[inline(never)]
fn fourier<C: Element>(
    transform: Transform,
    operand: Tensor,
    options: &FftOptions,
    axes: &[usize],
) -> Result<Tensor> {
    let options = options.clone();
    if transform != Transform::Irfft && !operand.dtype().is_complex() {
        let operand = cast(&operand, C::Norm::DTYPE)?;
        let array: &ArrayRef<C::Norm> = &operand.typed();
        return Ok(match transform {
            Transform::Rfft => array.rfft_with(options, axes)?.into(),
            Transform::Ifft => array.ifft_with(options, axes)?.into(),
            _ => array.fft_with(options, axes)?.into(),
        });
    }
    let operand = cast(&operand, C::DTYPE)?;
    let array: &ArrayRef<C> = &operand.typed();
    Ok(match transform {
        Transform::Irfft => array.irfft_with(options, axes)?.into(),
        Transform::Ifft => array.ifft_with(options, axes)?.into(),
        _ => array.fft_with(options, axes)?.into(),
    })
}

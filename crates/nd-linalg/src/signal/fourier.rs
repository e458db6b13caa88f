//! Fourier transforms. Each axis in turn is laid out last, and its lanes are transformed by rustfft.

use std::sync::OnceLock;

use bytemuck::Pod;
use nd_index::kernel::build_by_writing;
use nd_index::threads::try_split_mut;
use nd_index::{
    Array, ArrayRef, Complex, CowArray, Dims, During, Element, Error, Float, Inexact, Order,
    Result, Shape, scratch,
};
use realfft::RealFftPlanner;
use rustfft::FftNum;

use super::chirp::Chirp;
use super::divided::Divided;
use super::long::{LONG, STRIP, transform_columns};
use super::plans::{complex_plan, plan};
use super::reals::LongReals;
use crate::kernels::groups::row_major;
use crate::wide::{converted, elements, elements_mut};

/// About what a transform costs for each element, in additions.
const COST: usize = 12;

/// Up to this length, real numbers are transformed faster as complex ones.
const SHORT: usize = 64;

/// The complex type that `T` is transformed in.
pub type Spectrum<T> = <<T as Element>::Mean as Inexact>::Complex;

/// Which direction of a transform is divided by its length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FftNorm {
    /// The inverse one.
    #[default]
    Backward,
    /// Both, by the length's square root, which keeps the norm.
    Ortho,
    /// The forward one.
    Forward,
}

/// The lengths and the scaling of a Fourier transform. An [`FftNorm`] converts to it.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::{FftNorm, FftOptions, prelude::*};
///
/// let padded = FftOptions::new().lengths(8).norm(FftNorm::Forward);
/// assert_eq!(array![8.0].rfft_with(padded, 0)?.abs(), array![1.0, 1.0, 1.0, 1.0, 1.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FftOptions {
    lengths: Dims,
    norm: FftNorm,
}

impl FftOptions {
    /// Returns NumPy's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cuts the signal, or pads it with zeros, to these lengths: NumPy's `n` or `s`. If there are fewer
    /// than axes, they are for the last ones named.
    #[must_use]
    pub fn lengths(self, lengths: impl Shape) -> Self {
        Self { lengths: lengths.lengths().into(), ..self }
    }

    /// Sets the scaling.
    #[must_use]
    pub fn norm(self, norm: FftNorm) -> Self {
        Self { norm, ..self }
    }
}

impl From<FftNorm> for FftOptions {
    fn from(norm: FftNorm) -> Self {
        Self::new().norm(norm)
    }
}

/// A kind of transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Transform {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}

impl Transform {
    fn is_inverse(self) -> bool {
        matches!(self, Self::Ifft | Self::Irfft)
    }
}

/// The checked steps of a transform.
struct Steps {
    operation: &'static str,
    /// Each axis, and the signal's length on it. There is at least one.
    axes: Vec<(usize, usize)>,
    transform: Transform,
    scale: f64,
}

impl Steps {
    fn new(
        transform: Transform,
        shape: &[usize],
        options: &FftOptions,
        axes: &[usize],
    ) -> Result<Self> {
        let operation = match transform {
            Transform::Fft => "fft",
            Transform::Ifft => "ifft",
            Transform::Rfft => "rfft",
            Transform::Irfft => "irfft",
        };
        let Some(unset) =
            axes.len().checked_sub(options.lengths.len()).filter(|_| !axes.is_empty())
        else {
            let message = format_args!(
                "needs an axis, and no more lengths than axes, but has the lengths {:?} for the axes {axes:?}",
                options.lengths
            );
            return Err(Error::invalid(operation, message));
        };
        let mut axes = Vec::from_iter(axes.iter().map(|&axis| (axis, shape[axis])));
        if let (Transform::Irfft, Some((_, len))) = (transform, axes.last_mut()) {
            *len = 2 * len.saturating_sub(1);
        }
        axes[unset..]
            .iter_mut()
            .zip(options.lengths.iter())
            .for_each(|((_, len), &given)| *len = given);
        if let Some((axis, _)) = axes.iter().find(|(_, len)| *len == 0) {
            return Err(Error::invalid(
                operation,
                format_args!("cannot transform a length of 0, on axis {axis}"),
            ));
        }

        let count: f64 = axes.iter().map(|&(_, len)| len as f64).product();
        let scale = match (options.norm, transform.is_inverse()) {
            (FftNorm::Ortho, _) => count.sqrt().recip(),
            (FftNorm::Backward, true) | (FftNorm::Forward, false) => count.recip(),
            _ => 1.0,
        };
        Ok(Self { operation, axes, transform, scale })
    }

    fn split_last(&self) -> ((usize, usize), &[(usize, usize)]) {
        let (last, others) = self.axes.split_last().expect("there is an axis");
        (*last, others)
    }

    /// Returns the elements as a row-major array with `axis` last, cut or padded to `len`.
    #[inline(never)]
    fn lanes<'a, T: Element>(
        &self,
        array: &'a ArrayRef<T>,
        axis: usize,
        len: usize,
    ) -> Result<CowArray<'a, T>> {
        let moved = array.move_axis(axis, -1)?;
        let own = array.shape()[axis];
        if len <= own {
            let cut = moved.slice_axis(..len, -1)?;
            return Ok(if cut.as_slice().is_some() {
                cut.into()
            } else {
                cut.copy_in(self.operation, Order::C)?.into()
            });
        }
        let mut padded = self.zeros(moved.shape(), len)?;
        padded.slice_axis_mut(..own, -1)?.assign(moved)?;
        Ok(padded.into())
    }

    /// Returns zeros of `shape`, but with a last axis of `len`.
    fn zeros<T: Element>(&self, shape: &[usize], len: usize) -> Result<Array<T>> {
        Array::try_zeros(with_last(shape, len)).during(self.operation)
    }

    /// Transforms one axis of complex numbers, and multiplies by `scale`.
    #[inline(never)]
    fn complex<R>(
        &self,
        array: &ArrayRef<Complex<R>>,
        (axis, len): (usize, usize),
        scale: f64,
    ) -> Result<Array<Complex<R>>>
    where
        R: Float + FftNum,
        Complex<R>: Element,
    {
        // The lanes come before any plan, which could not refuse a length that is too large for memory.
        let signals = self.lanes(array, axis, len)?;
        if !signals.is_empty()
            && let Some(divided) =
                Divided::new(len, self.transform.is_inverse()).during(self.operation)?
        {
            let run = |signal: &[_], out: &mut [_]| divided.run(signal, out, scale.cast());
            return self.map_long_lanes(&signals, len, run)?.into_move_axis(-1, axis);
        }
        let mut lanes = if signals.is_view() {
            signals.copy_in(self.operation, Order::C)?
        } else {
            signals.into_owned()
        };
        if !lanes.is_empty() {
            let fft = complex_plan::<R>(len, self.transform.is_inverse());
            let work = lanes.len().saturating_mul(COST);
            try_split_mut(elements_mut(&mut lanes), len, work, |_, lanes| {
                let mut room =
                    scratch::filled(self.operation, fft.get_inplace_scratch_len(), Element::ZERO)?;
                fft.process_with_scratch(lanes, &mut room);
                rescale(lanes, scale, |z, scale: R| z.scale(scale));
                Ok(())
            })?;
        }
        lanes.into_move_axis(-1, axis)
    }

    /// Transforms more `axes` of a result, and makes it row-major.
    #[inline(never)]
    fn finish<R>(
        &self,
        first: Array<Complex<R>>,
        axes: &[(usize, usize)],
    ) -> Result<Array<Complex<R>>>
    where
        R: Float + FftNum,
        Complex<R>: Element,
    {
        let mut array = first;
        for &(axis, len) in axes.iter().rev() {
            let outer: usize = array.shape()[..axis].iter().product();
            let inner: usize = array.shape()[axis + 1..].iter().product();
            if array.shape()[axis] == len
                && outer > 0
                && inner >= STRIP
                && array.as_slice().is_some()
            {
                let fft = complex_plan(len, self.transform.is_inverse());
                let mut matrices = array.reshape_mut([outer, len, inner])?;
                transform_columns(&mut matrices, &*fft).during(self.operation)?;
            } else {
                array = self.complex(&array, (axis, len), 1.0)?;
            }
        }
        row_major(self.operation, array)
    }

    fn fft<R>(&self, array: &ArrayRef<Complex<R>>) -> Result<Array<Complex<R>>>
    where
        R: Float + FftNum,
        Complex<R>: Element,
    {
        let (last, others) = self.split_last();
        self.finish(self.complex(array, last, self.scale)?, others)
    }

    /// Transforms real numbers. A whole spectrum has the conjugates of its first half as its second.
    fn of_reals<R>(&self, array: &ArrayRef<R>) -> Result<Array<Complex<R>>>
    where
        R: Float + FftNum + Pod,
        Complex<R>: Element,
    {
        let ((axis, len), others) = self.split_last();
        let half = len / 2 + 1;
        let width = if self.transform == Transform::Rfft { half } else { len };
        let signals = self.lanes(array, axis, len)?;
        if self.transform == Transform::Rfft
            && !signals.is_empty()
            && let Some(reals) = LongReals::new(len, false).during(self.operation)?
        {
            let run = |signal: &[_], out: &mut [_]| reals.forward(signal, out, self.scale.cast());
            let spectra = self.map_long_lanes(&signals, width, run)?;
            return self.finish(spectra.into_move_axis(-1, axis)?, others);
        }
        let plan = || plan((len, false), || RealFftPlanner::<R>::new().plan_fft_forward(len));
        let spectra = self.map_lanes(
            &signals,
            width,
            plan,
            |fft| fft.get_scratch_len(),
            |fft, signal, spectrum, room| {
                let (low, high) = spectrum.split_at_mut(half);
                fft.process_with_scratch(signal, low, room).expect("the lengths are the plan's");
                rescale(low, self.scale, |z, scale: R| z.scale(scale));
                if self.transform.is_inverse() {
                    low.iter_mut().for_each(|z| *z = mirrored(*z));
                }
                high.iter_mut().rev().zip(&low[1..]).for_each(|(z, own)| *z = mirrored(*own));
            },
        )?;
        self.finish(spectra.into_move_axis(-1, axis)?, others)
    }

    fn irfft<R>(&self, array: &ArrayRef<Complex<R>>) -> Result<Array<R>>
    where
        R: Float + FftNum + Pod,
        Complex<R>: Element,
    {
        let ((axis, len), others) = self.split_last();
        let width = len / 2 + 1;
        let mut partial = None::<Array<Complex<R>>>;
        for &other in others {
            partial = Some(self.complex(partial.as_deref().unwrap_or(array), other, 1.0)?);
        }
        let spectra = self.lanes(partial.as_deref().unwrap_or(array), axis, width)?;
        if !spectra.is_empty()
            && let Some(reals) = LongReals::new(len, true).during(self.operation)?
        {
            let run =
                |spectrum: &[_], out: &mut [_]| reals.inverse(spectrum, out, self.scale.cast());
            let signals = self.map_long_lanes(&spectra, len, run)?;
            return row_major(self.operation, signals.into_move_axis(-1, axis)?);
        }
        let plan = || plan((len, true), || RealFftPlanner::<R>::new().plan_fft_inverse(len));
        let signals = self.map_lanes(
            &spectra,
            len,
            plan,
            |fft| fft.get_scratch_len(),
            |fft, spectrum, signal, room| {
                // A real signal has no imaginary part at these frequencies. NumPy ignores one too.
                spectrum[0].im = R::ZERO;
                if len.is_multiple_of(2) {
                    spectrum[width - 1].im = R::ZERO;
                }
                fft.process_with_scratch(spectrum, signal, room)
                    .expect("the spectrum suits the plan");
                rescale(signal, self.scale, |x, scale: R| x * scale);
            },
        )?;
        row_major(self.operation, signals.into_move_axis(-1, axis)?)
    }

    /// Returns the lanes of `width` that `transform` makes of row-major `lanes`, one after another.
    fn map_long_lanes<T: Element, U: Element>(
        &self,
        lanes: &ArrayRef<T>,
        width: usize,
        transform: impl Fn(&[T], &mut [U]) -> Result<()>,
    ) -> Result<Array<U>> {
        let mut results = self.zeros(lanes.shape(), width)?;
        let lanes = elements(lanes).chunks_exact(lanes.shape()[lanes.rank() - 1]);
        for (lane, out) in lanes.zip(elements_mut(&mut results).chunks_exact_mut(width)) {
            transform(lane, out).during(self.operation)?;
        }
        Ok(results)
    }

    /// Returns the lanes of `width` that `transform` makes of row-major `lanes`. It gets the plan, a copy
    /// of a lane to spoil, the lane to write, and as much room as `room` asks for.
    fn map_lanes<T: Element, U: Element, S: Element, P: Sync>(
        &self,
        lanes: &ArrayRef<T>,
        width: usize,
        plan: impl FnOnce() -> P,
        room: fn(&P) -> usize,
        transform: impl Fn(&P, &mut [T], &mut [U], &mut [S]) + Sync,
    ) -> Result<Array<U>> {
        if lanes.is_empty() {
            return self.zeros(lanes.shape(), width);
        }
        let len = lanes.shape()[lanes.rank() - 1];
        let plan = plan();
        let failure = OnceLock::new();
        let work = lanes.len().saturating_mul(COST / 2);
        let results = build_by_writing(
            self.operation,
            &with_last(lanes.shape(), width),
            (width, work),
            &|numbers, out| {
                let buffers = scratch::filled(self.operation, room(&plan), S::ZERO)
                    .and_then(|room| Ok((room, scratch::with_room(self.operation, len)?)));
                let mut buffers = buffers.map_err(|error| failure.set(error)).ok();
                for lane in
                    elements(lanes)[numbers.start * len..numbers.end * len].chunks_exact(len)
                {
                    let out = out.zeros(width);
                    if let Some((room, copy)) = &mut buffers {
                        copy.clear();
                        copy.extend_from_slice(lane);
                        transform(&plan, copy, out, room);
                    }
                }
            },
        );
        failure.into_inner().map_or(results, Err)
    }
}

/// Returns the conjugate. A zero stays positive, so that the angle of a negative number stays pi.
#[inline(always)]
pub(super) fn mirrored<R: Float>(z: Complex<R>) -> Complex<R> {
    Complex::new(z.re, R::ZERO - z.im)
}

/// Returns `shape` with a last axis of `len`.
fn with_last(shape: &[usize], len: usize) -> Dims {
    shape[..shape.len() - 1].iter().copied().chain([len]).collect()
}

fn rescale<T: Copy, R: Element>(values: &mut [T], scale: f64, times: impl Fn(T, R) -> T) {
    if scale != 1.0 {
        let scale = scale.cast();
        values.iter_mut().for_each(|value| *value = times(*value, scale));
    }
}

/// Returns the shape of a transform's result.
///
/// # Errors
/// Fails where the transform would.
pub fn transformed_shape(
    transform: Transform,
    shape: &[usize],
    options: &FftOptions,
    axes: &[usize],
) -> Result<Dims> {
    let steps = Steps::new(transform, shape, options, axes)?;
    let mut shape = Dims::from(shape);
    steps.axes.iter().for_each(|&(axis, len)| shape[axis] = len);
    if transform == Transform::Rfft {
        let ((axis, len), _) = steps.split_last();
        shape[axis] = len / 2 + 1;
    }
    Ok(shape)
}

/// Calls a method of [`Steps`] on an array, in the precision that suits its element type `T`.
macro_rules! in_precision {
    ($steps:ident.$method:ident($array:ident)) => {
        if const { size_of::<Spectrum<T>>() == size_of::<Complex<f32>>() } {
            $steps.$method::<f32>(&*converted($steps.operation, $array)?).map(Array::into_retyped)
        } else {
            $steps.$method::<f64>(&*converted($steps.operation, $array)?).map(Array::into_retyped)
        }
    };
}

pub(super) fn fft<T: Element>(
    array: &ArrayRef<T>,
    options: &FftOptions,
    axes: &[usize],
    is_inverse: bool,
) -> Result<Array<Spectrum<T>>> {
    let transform = if is_inverse { Transform::Ifft } else { Transform::Fft };
    let steps = Steps::new(transform, array.shape(), options, axes)?;
    let ((_, len), _) = steps.split_last();
    if const { !T::DTYPE.is_complex() }
        && (SHORT + 1..LONG).contains(&len)
        && !Chirp::<f64>::suits(len)
    {
        in_precision!(steps.of_reals(array))
    } else {
        in_precision!(steps.fft(array))
    }
}

pub(super) fn rfft<T: Element>(
    array: &ArrayRef<T>,
    options: &FftOptions,
    axes: &[usize],
) -> Result<Array<Spectrum<T>>> {
    let steps = Steps::new(Transform::Rfft, array.shape(), options, axes)?;
    in_precision!(steps.of_reals(array))
}

pub(super) fn irfft<T: Element>(
    array: &ArrayRef<T>,
    options: &FftOptions,
    axes: &[usize],
) -> Result<Array<<Spectrum<T> as Element>::Norm>> {
    let steps = Steps::new(Transform::Irfft, array.shape(), options, axes)?;
    in_precision!(steps.irfft(array))
}

/// Returns the frequency of each element of a transform of `len` samples that lie `spacing` apart.
///
/// # Errors
/// Fails when `len` is 0, or `spacing` is 0 or not finite.
///
/// # Examples
/// ```
/// use nd_index::array;
///
/// assert_eq!(nd_linalg::fftfreq(4, 0.25)?, array![0.0, 1.0, -2.0, -1.0]);
/// assert_eq!(nd_linalg::rfftfreq(4, 0.25)?, array![0.0, 1.0, 2.0]);
/// # Ok::<(), nd_index::Error>(())
/// ```
pub fn fftfreq<T: Float>(len: usize, spacing: T) -> Result<Array<T>> {
    frequencies("fftfreq", len, spacing, len, len.div_ceil(2))
}

/// Like [`fftfreq`], for [`rfft`](crate::SignalExt::rfft).
#[allow(clippy::missing_errors_doc)]
pub fn rfftfreq<T: Float>(len: usize, spacing: T) -> Result<Array<T>> {
    frequencies("rfftfreq", len, spacing, len / 2 + 1, len)
}

/// Returns `count` frequencies, which are negative from the position `turn` on.
fn frequencies<T: Float>(
    operation: &'static str,
    len: usize,
    spacing: T,
    count: usize,
    turn: usize,
) -> Result<Array<T>> {
    if len == 0 || spacing == T::ZERO || !spacing.is_finite() {
        return Err(Error::invalid(
            operation,
            format_args!(
                "needs a length above 0 and a finite spacing other than 0, not {len} and {spacing}"
            ),
        ));
    }
    let duration = len as f64 * spacing.to_f64();
    let cycles = |i: usize| if i < turn { i as f64 } else { -((len - i) as f64) };
    scratch::collect(operation, (0..count).map(|i| T::from_f64(cycles(i) / duration)))
        .map(Array::from)
}

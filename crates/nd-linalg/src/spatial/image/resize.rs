//! Resampling, one axis at a time.

use std::ops::Range;

use nd_index::kernel::build_in_chunks;
use nd_index::simd::vectorized_to_avx2;
use nd_index::{
    Array, ArrayRef, ArrayView, Dims, Element, Error, Float, Order, Result, Zip, scratch,
};

use super::rounded;
use crate::wide::{elements, packed};

const NAME: &str = "resize";
/// A running sum of more pixels than this would lose digits as an `f32`.
const FEW_PIXELS: usize = 64;
/// With fewer elements than this after the axis, they do not repay a vector loop.
const FEW_CHANNELS: usize = 8;

/// How a value between pixels is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// From the pixel that it lies in.
    Nearest,
    /// From the two nearest pixels on each axis.
    #[doc(alias = "bilinear")]
    Linear,
    /// From the four nearest, by Keys' kernel with `a = -0.5`, as in TensorFlow and Pillow.
    #[doc(alias = "bicubic")]
    Cubic,
    /// As the mean over the area that the new pixel covers.
    Area,
}

/// Returns `shape` with `lengths` on `axes`.
///
/// # Errors
/// Fails where resizing would.
pub fn resized_shape(shape: &[usize], lengths: &[usize], axes: &[usize]) -> Result<Dims> {
    if lengths.len() != axes.len() {
        return Err(Error::invalid(
            NAME,
            format_args!("the lengths {lengths:?} do not match the axes {axes:?}"),
        ));
    }
    let mut resized = Dims::from(shape);
    for (&axis, &len) in axes.iter().zip(lengths) {
        if shape[axis] == 0 && len > 0 {
            return Err(Error::invalid(
                NAME,
                format_args!("axis {axis} is empty, and cannot grow to {len}"),
            ));
        }
        resized[axis] = len;
    }
    Ok(resized)
}

/// For each new position, the old ones that it draws on, and where their weights start.
struct Filter<W> {
    sources: Vec<(Range<usize>, usize)>,
    weights: Vec<W>,
}

/// The terms of a resampling of one axis: each new position gets an old one times a weight.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Taps {
    pub new: Array<i64>,
    pub old: Array<i64>,
    pub weights: Array<f64>,
}

impl Taps {
    /// Lists those that take `old` positions to `new` ones, by any interpolation but the nearest.
    ///
    /// # Errors
    /// Fails when memory runs out.
    pub fn new(interpolation: Interpolation, old: usize, new: usize) -> Result<Self> {
        let Filter { sources, weights } = Filter::<f64>::new(interpolation, old, new)?;
        let mut new = scratch::with_room(NAME, weights.len())?;
        let mut old = scratch::with_room(NAME, weights.len())?;
        for (position, (reached, _)) in (0..).zip(sources) {
            new.extend(std::iter::repeat_n(position, reached.len()));
            old.extend(reached.map(|source| source as i64));
        }
        Ok(Self { new: new.into(), old: old.into(), weights: weights.into() })
    }
}

impl<W: Float> Filter<W> {
    #[inline(never)]
    fn new(interpolation: Interpolation, old: usize, new: usize) -> Result<Self> {
        let mut sources = scratch::with_room(NAME, new)?;
        let mut weights = Vec::new();
        // In units of half a pixel over `new`, each centre and edge is a whole number.
        let pixel = 2 * new as i128;
        let radius = match interpolation {
            Interpolation::Area => (old + new) as i128,
            Interpolation::Cubic => 2 * pixel,
            _ => pixel,
        };
        for position in 0..new {
            let centre = (2 * position as i128 + 1) * old as i128 - new as i128;
            let weight = |source: usize| {
                let distance = (source as i128 * pixel - centre).abs();
                let x = distance as f64 / pixel as f64;
                match interpolation {
                    Interpolation::Area => (radius - distance).min(2 * old.min(new) as i128) as f64,
                    Interpolation::Cubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
                    Interpolation::Cubic => -0.5 * (x - 1.0) * (x - 2.0) * (x - 2.0),
                    _ => 1.0 - x,
                }
            };
            let first = ((centre - radius).div_euclid(pixel) + 1).max(0) as usize;
            let end = old.min(((centre + radius - 1).div_euclid(pixel) + 1) as usize);
            // A weight of 0 must not let NaN in.
            let is_on_a_pixel = interpolation == Interpolation::Cubic && centre % pixel == 0;
            let reached = if is_on_a_pixel {
                (centre / pixel) as usize..(centre / pixel) as usize + 1
            } else {
                first..end
            };
            let total: f64 = reached.clone().map(weight).sum();
            sources.push((reached.clone(), weights.len()));
            scratch::reserve(NAME, &mut weights, reached.len())?;
            weights.extend(reached.map(|source| W::from_f64(weight(source) / total)));
        }
        Ok(Self { sources, weights })
    }

    /// Resamples one channel of a line, whose pixels are `step` apart.
    #[inline(always)]
    fn resample(&self, out: &mut [W], line: &[W], step: usize) {
        for (position, (sources, start)) in self.sources.iter().enumerate() {
            let term = |i: usize| self.weights[start + i] * line[(sources.start + i) * step];
            // Two pixels are the usual case, and too few to repay a loop.
            out[position * step] = match sources.len() {
                2 => W::ZERO + term(0) + term(1),
                count => (0..count).fold(W::ZERO, |sum, i| sum + term(i)),
            };
        }
    }

    /// Resamples one axis of a row-major array.
    #[inline(never)]
    fn apply(&self, array: &ArrayRef<W>, axis: usize) -> Result<Array<W>> {
        let old = array.shape()[axis];
        let new = self.sources.len();
        let inner: usize = array.shape()[axis + 1..].iter().product();
        let mut shape = Dims::from(array.shape());
        shape[axis] = new;
        let work = (array.len() / old).saturating_mul(2 * self.weights.len());
        let input = elements(array);
        if inner < FEW_CHANNELS {
            return build_in_chunks(
                NAME,
                &shape,
                (new * inner, work.saturating_mul(4)),
                &|slabs, out| {
                    let lines = input[slabs.start * old * inner..].chunks_exact(old * inner);
                    for (out, line) in out.chunks_exact_mut(new * inner).zip(lines) {
                        (0..inner).for_each(|channel| {
                            self.resample(&mut out[channel..], &line[channel..], inner)
                        });
                    }
                },
            );
        }
        build_in_chunks(NAME, &shape, (inner, work), &|rows, out: &mut [W]| {
            let mut slab = rows.start / new;
            let mut position = rows.start % new;
            vectorized_to_avx2(|| {
                for out in out.chunks_exact_mut(inner) {
                    let (sources, start) = &self.sources[position];
                    let rows = &input
                        [(slab * old + sources.start) * inner..(slab * old + sources.end) * inner];
                    for (number, &weight) in
                        self.weights[*start..][..sources.len()].iter().enumerate()
                    {
                        out.iter_mut()
                            .zip(&rows[number * inner..])
                            .for_each(|(out, &x)| *out += weight * x);
                    }
                    position += 1;
                    if position == new {
                        position = 0;
                        slab += 1;
                    }
                }
            });
        })
    }
}

pub(super) fn resize<T: Element>(
    array: &ArrayRef<T>,
    lengths: &[usize],
    interpolation: Interpolation,
    axes: &[usize],
) -> Result<Array<T>> {
    let shape = resized_shape(array.shape(), lengths, axes)?;
    if shape.contains(&0) {
        return Array::try_zeros(shape);
    }
    let changed = changed_axes(array.shape(), &shape, axes);
    let sums_many = interpolation == Interpolation::Area
        && changed.iter().any(|&axis| array.shape()[axis] / shape[axis] > FEW_PIXELS);
    if interpolation == Interpolation::Nearest || changed.is_empty() {
        nearest(array, &shape, &changed)
    } else if const { size_of::<T>() <= 2 || (size_of::<T>() == 4 && T::DTYPE.is_float()) }
        && !sums_many
    {
        filtered::<T, f32>(array, &shape, interpolation, &changed)
    } else {
        filtered::<T, f64>(array, &shape, interpolation, &changed)
    }
}

/// Returns those of `axes` whose length changes. Those that shrink come first, which leaves less to do.
fn changed_axes(old: &[usize], new: &[usize], axes: &[usize]) -> Vec<usize> {
    let mut changed = Vec::from_iter(axes.iter().copied().filter(|&axis| new[axis] != old[axis]));
    changed
        .sort_unstable_by_key(|&axis| if new[axis] < old[axis] { axis } else { usize::MAX - axis });
    changed
}

/// Returns the old position that each new one lies in.
fn nearest_sources(old: usize, new: usize) -> Result<Vec<i64>> {
    let source = |i: usize| ((2 * i as u128 + 1) * old as u128 / (2 * new as u128)) as i64;
    scratch::collect(NAME, (0..new).map(source))
}

#[inline(never)]
fn nearest<T: Element>(array: &ArrayRef<T>, shape: &[usize], axes: &[usize]) -> Result<Array<T>> {
    let mut result = None::<Array<T>>;
    for &axis in axes {
        let sources = nearest_sources(array.shape()[axis], shape[axis])?;
        result =
            Some(result.as_deref().unwrap_or(array).take(&*ArrayView::from(&sources[..]), axis)?);
    }
    result.map_or_else(|| array.copy_in(NAME, Order::C), Ok)
}

#[inline(never)]
fn filtered<T: Element, W: Float>(
    array: &ArrayRef<T>,
    shape: &[usize],
    interpolation: Interpolation,
    axes: &[usize],
) -> Result<Array<T>> {
    let mut result = packed::<T, W>(NAME, array)?;
    for &axis in axes {
        result = Filter::new(interpolation, array.shape()[axis], shape[axis])?
            .apply(&result, axis)?
            .into();
    }
    if const { T::DTYPE.is_integer() } {
        Zip::of(NAME, &result).up_to_avx2().checked_map(rounded)
    } else {
        result.into_owned().try_into_cast()
    }
}

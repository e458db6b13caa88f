//! Pooling, and the extraction of patches.

use std::hint::select_unpredictable;

use nd_index::kernel::{build_in_chunks, greater};
use nd_index::{
    Array, ArrayRef, Dims, Element, Error, Float, Order, Ordered, Pad, Result, Selector, Zip,
};

use super::geometry::{Geometry, Window};
use super::options::{Channels, NAME, Sizes, Slide, Sliding};
use super::planes::{CHUNK, Combine, combine};
use crate::kernels::groups::row_major;
use crate::wide::{elements, packed};

struct Greatest;

impl<T: Ordered> Combine<T> for Greatest {
    type Output = T;
    const PADDING: T = T::LOWEST;

    #[inline(always)]
    fn chunk<'a>(&self, _: usize, taps: impl Iterator<Item = &'a [T; CHUNK]>) -> [T; CHUNK] {
        let mut greatest = [T::LOWEST; CHUNK];
        for xs in taps {
            for i in 0..CHUNK {
                greatest[i] = greater(greatest[i], xs[i]);
            }
        }
        greatest
    }
}

/// The number of the first tap that meets the greatest element, or NaN.
struct GreatestTap;

impl<T: Float> Combine<T> for GreatestTap {
    type Output = i32;
    const PADDING: T = T::NEG_INFINITY;

    #[inline(always)]
    fn chunk<'a>(&self, _: usize, taps: impl Iterator<Item = &'a [T; CHUNK]>) -> [i32; CHUNK] {
        let mut greatest = [T::NEG_INFINITY; CHUNK];
        let mut numbers = [0; CHUNK];
        for (number, xs) in (0..).zip(taps) {
            for i in 0..CHUNK {
                let wins = (xs[i] > greatest[i]) | (xs[i].is_nan() & !greatest[i].is_nan());
                numbers[i] = select_unpredictable(wins, number, numbers[i]);
                greatest[i] = select_unpredictable(wins, xs[i], greatest[i]);
            }
        }
        numbers
    }
}

/// The sum of the elements, each times this power of two, which keeps the sum from overflowing.
struct ScaledSum(f64);

impl<T: Float> Combine<T> for ScaledSum {
    type Output = T;
    const PADDING: T = T::ZERO;

    #[inline(always)]
    fn chunk<'a>(&self, _: usize, taps: impl Iterator<Item = &'a [T; CHUNK]>) -> [T; CHUNK] {
        let mut sums = [0.0; CHUNK];
        for xs in taps {
            for i in 0..CHUNK {
                sums[i] += xs[i].to_f64() * self.0;
            }
        }
        std::array::from_fn(|i| sums[i].cast())
    }
}

/// Returns a channels-first result with its channels where `sliding` wants them.
pub(super) fn arranged<T: Element>(result: Array<T>, sliding: &Sliding) -> Result<Array<T>> {
    row_major(
        NAME,
        result.into_move_axis(1, if sliding.channels == Channels::Last { -1 } else { 1 })?,
    )
}

pub(super) fn max_pool<T: Ordered>(
    images: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<T>> {
    let sizes = Sizes::new(Slide::MaxPool, images.shape(), window, sliding)?;
    let geometry = Geometry::of(&sizes.extents)?.without_idle_taps();
    arranged(pool(images, &sizes, &geometry, sliding, &Greatest)?, sliding)
}

/// Returns for each result of `max_pool` where the first element that it equals lies: its row-major position in the
/// images, with their channels first. For a window that meets only padding, it is the number of elements.
///
/// # Errors
/// Fails where `max_pool` does, and for a window that meets 2^31 elements.
pub fn greatest_places<T: Float>(
    images: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<i64>> {
    let winners = Winners::new(images, window, sliding)?;
    let count = winners.windows.len();
    let work = winners.taps.len().saturating_mul(4);
    let places =
        build_in_chunks(NAME, winners.taps.shape(), (count.max(1), work), &|planes, out| {
            for (plane, out) in planes.zip(out.chunks_exact_mut(count)) {
                for (out, place) in out.iter_mut().zip(winners.places(plane)) {
                    *out =
                        place.map_or(images.len(), |place| plane * winners.inputs + place) as i64;
                }
            }
        });
    arranged(places?, sliding)
}

/// Returns zeros in the shape of `images`, with each of `terms` added where [`greatest_places`] says.
///
/// # Errors
/// Fails where that does.
///
/// # Panics
/// Panics unless `terms` has the shape of the pool's result.
pub fn unpool<T: Float>(
    images: &ArrayRef<T>,
    terms: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<T>> {
    /// An element gets at most a term for each tap. So many lose no more than a pairwise sum does in its short runs.
    const FEW_TERMS: usize = 64;
    let winners = Winners::new(images, window, sliding)?;
    let shape = Dims::from(sliding.channels_first(images)?.shape());
    let terms = sliding.channels_first(terms)?;
    assert_eq!(terms.shape(), winners.taps.shape());
    let totals = match winners.offsets.len() {
        ..=FEW_TERMS => winners.totals(elements(&packed::<T, T>(NAME, &terms)?), &shape)?,
        _ => winners.totals(elements(&packed::<T, f64>(NAME, &terms)?), &shape)?.try_into_cast()?,
    };
    arranged(totals, sliding)
}

/// Which element of each window is the first of its greatest.
struct Winners {
    /// The number of its tap, for each channels-first result.
    taps: Array<i32>,
    offsets: Vec<isize>,
    /// Those of one plane, unless there is no plane.
    windows: Vec<Window>,
    /// The elements in a plane of the images.
    inputs: usize,
}

impl Winners {
    fn new<T: Float>(images: &ArrayRef<T>, window: &[usize], sliding: &Sliding) -> Result<Self> {
        let sizes = Sizes::new(Slide::MaxPool, images.shape(), window, sliding)?;
        let geometry = Geometry::of(&sizes.extents)?.without_idle_taps();
        i32::try_from(geometry.taps()).map_err(|_| Error::too_large(NAME, window))?;
        let taps = pool(images, &sizes, &geometry, sliding, &GreatestTap)?;
        let (offsets, windows) = match taps.is_empty() {
            true => (Vec::new(), Vec::new()),
            false => (geometry.offsets()?, geometry.windows()?),
        };
        Ok(Self { taps, offsets, windows, inputs: geometry.inputs() })
    }

    /// Lists where in its plane each one lies, unless the window meets only padding.
    #[inline(always)]
    fn places(&self, plane: usize) -> impl Iterator<Item = Option<usize>> {
        let taps = &elements(&self.taps)[plane * self.windows.len()..];
        taps.iter().zip(&self.windows).map(|(&tap, window)| {
            // Where all is minus infinity, no tap has won, and the first in the image stands for them.
            let tap = window.first_tap?.max(tap as usize);
            Some(window.corner.wrapping_add(self.offsets[tap]) as usize)
        })
    }

    /// Returns channels-first images of `shape`, with each of `terms` added to its window's winner.
    fn totals<T: Float>(&self, terms: &[T], shape: &[usize]) -> Result<Array<T>> {
        let work = terms.len().saturating_mul(8);
        build_in_chunks(NAME, shape, (self.inputs.max(1), work), &|planes, out| {
            for (plane, out) in planes.zip(out.chunks_exact_mut(self.inputs)) {
                for (place, &term) in self.places(plane).zip(&terms[plane * self.windows.len()..]) {
                    if let Some(place) = place {
                        out[place] += term;
                    }
                }
            }
        })
    }
}

/// Returns the channels-first result.
fn pool<T: Element, C: Combine<T>>(
    images: &ArrayRef<T>,
    sizes: &Sizes,
    geometry: &Geometry,
    sliding: &Sliding,
    how: &C,
) -> Result<Array<C::Output>> {
    let images = sliding.channels_first(images)?;
    let input = packed::<T, T>(NAME, &images)?;
    combine(elements(&input), geometry, &sizes.shape(Channels::First), how)
}

#[inline(never)]
pub(super) fn avg_pool<T: Float>(
    images: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<T>> {
    let sizes = Sizes::new(Slide::AvgPool, images.shape(), window, sliding)?;
    let images = sliding.channels_first(images)?;
    let input = packed::<T, T::Wide>(NAME, &images)?;
    let geometry = Geometry::of(&sizes.extents)?.without_idle_taps();
    let scale = (-(geometry.taps() as f64).log2().ceil()).exp2();
    let mut means =
        combine(elements(&input), &geometry, &sizes.shape(Channels::First), &ScaledSum(scale))?;
    let mut divisors = Array::scalar(scale);
    for extent in &sizes.extents {
        divisors = divisors.expand_dims(-1)?.try_mul(extent.counts()?)?;
    }
    Zip::new((&mut means, &divisors))?
        .up_to_avx2()
        .for_each(|(mean, divisor)| *mean = (mean.to_f64() / divisor).cast());
    arranged(means.try_into_cast()?, sliding)
}

#[inline(never)]
pub(super) fn patches<T: Element>(
    images: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<T>> {
    let sizes = Sizes::new(Slide::Patches, images.shape(), window, sliding)?;
    let rank = sizes.extents.len();
    let mut margins = vec![(0, 0); 2];
    margins.extend(sizes.extents.iter().map(|extent| (extent.before, extent.after)));
    let padded = sliding.channels_first(images)?.pad(margins, Pad::Constant(T::ZERO))?;

    // The view is `[n, channels, positions..., taps...]`.
    let mut view = padded.view();
    for (axis, extent) in (2_usize..).zip(&sizes.extents) {
        view = view.windows((extent.window - 1) * extent.dilation + 1, axis)?;
        view = view.slice_axis(Selector::stepped(.., extent.stride), axis)?;
        view = view.slice_axis(Selector::stepped(.., extent.dilation), -1)?;
    }
    let positions = 2..2 + rank;
    let patch = (2 + rank..2 + 2 * rank).chain([1]);
    let order: Dims = match sliding.channels {
        Channels::First => [0].into_iter().chain(patch).chain(positions).collect(),
        Channels::Last => [0].into_iter().chain(positions).chain(patch).collect(),
    };
    view.permute(&order[..])?.copy_in(NAME, Order::C)?.into_reshape(sizes.shape(sliding.channels))
}

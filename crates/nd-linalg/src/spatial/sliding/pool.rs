//! Pooling, and the extraction of patches.

use std::hint::select_unpredictable;

use nd_index::kernel::{build_in_chunks, greater};
use nd_index::{
    Array, ArrayRef, Dims, Element, Error, Float, Order, Ordered, Pad, Result, Selector, Zip,
};

use super::geometry::Geometry;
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
    let sizes = Sizes::new(Slide::MaxPool, images.shape(), window, sliding)?;
    let geometry = Geometry::of(&sizes.extents)?.without_idle_taps();
    i32::try_from(geometry.taps()).map_err(|_| Error::too_large(NAME, window))?;
    let taps = pool(images, &sizes, &geometry, sliding, &GreatestTap)?;
    arranged(places(&taps, &geometry, images.len())?, sliding)
}

/// Returns where in channels-first images of `len` elements each of `taps` lies.
fn places(taps: &ArrayRef<i32>, geometry: &Geometry, len: usize) -> Result<Array<i64>> {
    if taps.is_empty() {
        return Array::try_zeros(taps.shape());
    }
    let offsets = geometry.offsets()?;
    let windows = geometry.windows()?;
    let work = taps.len().saturating_mul(4);
    build_in_chunks(NAME, taps.shape(), (windows.len(), work), &|planes, out| {
        for (plane, out) in planes.zip(out.chunks_exact_mut(windows.len())) {
            let start = (plane * geometry.inputs()) as isize;
            let taps = &elements(taps)[plane * windows.len()..];
            for ((out, &tap), window) in out.iter_mut().zip(taps).zip(&windows) {
                // Where all is minus infinity, no tap has won, and the first in the image stands for them.
                let place = |first: usize| {
                    start + window.corner.wrapping_add(offsets[first.max(tap as usize)])
                };
                *out = window.first_tap.map_or(len as isize, place) as i64;
            }
        }
    })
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

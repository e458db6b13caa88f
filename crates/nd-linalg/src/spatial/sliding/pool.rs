//! Pooling, and the extraction of patches.

use std::hint::select_unpredictable;

use nd_index::kernel::greater;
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
    pool(images, &sizes, &geometry, sliding, &Greatest)
}

/// Returns for each result of `max_pool` the row-major number, within its window, of the first element that it
/// equals.
///
/// # Errors
/// Fails where `max_pool` does, and for a window of 2^31 elements.
pub fn greatest_taps<T: Float>(
    images: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<i32>> {
    let sizes = Sizes::new(Slide::MaxPool, images.shape(), window, sliding)?;
    let taps = sizes
        .extents
        .iter()
        .try_fold(1_i32, |taps, extent| taps.checked_mul(extent.window.try_into().ok()?));
    taps.ok_or_else(|| Error::too_large(NAME, window))?;
    pool(images, &sizes, &Geometry::of(&sizes.extents)?, sliding, &GreatestTap)
}

fn pool<T: Element, C: Combine<T>>(
    images: &ArrayRef<T>,
    sizes: &Sizes,
    geometry: &Geometry,
    sliding: &Sliding,
    how: &C,
) -> Result<Array<C::Output>> {
    let images = sliding.channels_first(images)?;
    let input = packed::<T, T>(NAME, &images)?;
    arranged(combine(elements(&input), geometry, &sizes.shape(Channels::First), how)?, sliding)
}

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
        .for_each(|(mean, divisor)| *mean = (mean.to_f64() / divisor).cast());
    arranged(means.try_into_cast()?, sliding)
}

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

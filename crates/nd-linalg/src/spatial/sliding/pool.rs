//! Pooling, and the extraction of patches.

use nd_index::kernel::greater;
use nd_index::{Array, ArrayRef, Dims, Element, Float, Order, Ordered, Pad, Result, Selector, Zip};

use super::geometry::Geometry;
use super::options::{Channels, NAME, Sizes, Slide, Sliding};
use super::planes::{Combine, combine};
use crate::kernels::groups::row_major;
use crate::wide::{elements, packed};

struct Greatest;

impl<T: Ordered> Combine<T> for Greatest {
    type Total = T;
    const START: T = T::LOWEST;

    #[inline(always)]
    fn step(&self, _: usize, _: usize) -> impl Fn(&mut T, T) {
        |total, x| *total = greater(*total, x)
    }

    #[inline(always)]
    fn finish(total: T) -> T {
        total
    }
}

/// The sum of the elements, each times this power of two, which keeps the sum from overflowing.
struct ScaledSum(f64);

impl<T: Float> Combine<T> for ScaledSum {
    type Total = f64;
    const START: f64 = 0.0;

    #[inline(always)]
    fn step(&self, _: usize, _: usize) -> impl Fn(&mut f64, T) {
        let scale = self.0;
        move |total, x| *total += x.to_f64() * scale
    }

    #[inline(always)]
    fn finish(total: f64) -> T {
        total.cast()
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
    let images = sliding.channels_first(images)?;
    let input = packed::<T, T>(NAME, &images)?;
    arranged(
        combine(
            elements(&input),
            &Geometry::of(&sizes.extents)?,
            &sizes.shape(Channels::First),
            &Greatest,
        )?,
        sliding,
    )
}

pub(super) fn avg_pool<T: Float>(
    images: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<T>> {
    let sizes = Sizes::new(Slide::AvgPool, images.shape(), window, sliding)?;
    let images = sliding.channels_first(images)?;
    let input = packed::<T, T::Wide>(NAME, &images)?;
    let geometry = Geometry::of(&sizes.extents)?;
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

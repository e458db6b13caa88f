//! Convolution: the choice of a route, and the transposed form as several plain ones.

use std::collections::BTreeMap;

use nd_index::resolve::Indices;
use nd_index::threads::thread_count;
use nd_index::{Array, ArrayRef, Dims, Float, Order, Result, Selector};

use super::dense::Dense;
use super::finish::Finish;
use super::geometry::{Axis, Geometry};
use super::options::{Channels, Extent, NAME, Sizes, Slide, Sliding};
use super::planes::{CHUNK, Combine, combine};
use super::pool::arranged;
use super::transposes::spread;
use crate::wide::{converted, elements, packed};

/// With more filters than this for each channel, a depthwise convolution fills a product's tiles.
const FEW_FILTERS: usize = 4;
/// With more taps than this, one running sum would lose digits.
const FEW_TAPS: usize = 512;

struct Depthwise<'a, T> {
    weights: &'a [T],
    taps: usize,
    filters: usize,
    /// The filters for each channel.
    multiplier: usize,
    /// That of each filter, or none.
    finishes: &'a [Finish<T>],
}

impl<T: Float> Combine<T> for Depthwise<'_, T> {
    type Output = T;
    const PADDING: T = T::ZERO;

    #[inline(always)]
    fn source(&self, plane: usize) -> usize {
        plane / self.multiplier
    }

    #[inline(always)]
    fn chunk<'a>(&self, plane: usize, taps: impl Iterator<Item = &'a [T; CHUNK]>) -> [T; CHUNK] {
        let mut sums = [T::ZERO; CHUNK];
        for (xs, &weight) in taps.zip(&self.weights[plane % self.filters * self.taps..]) {
            for i in 0..CHUNK {
                sums[i] += weight * xs[i];
            }
        }
        sums
    }

    #[inline(always)]
    fn finish(&self, plane: usize, sums: &mut [T]) {
        if let Some(&finish) = self.finishes.get(plane % self.filters) {
            sums.iter_mut().for_each(|sum| *sum = finish.apply(*sum));
        }
    }
}

/// Tells whether a convolution from so many channels to so many is a direct loop.
fn is_depthwise([channels, filters]: [usize; 2], groups: usize, taps: usize) -> bool {
    channels == groups && filters / groups <= FEW_FILTERS && taps <= FEW_TAPS
}

/// Convolves row-major, channels-first `images` into a channels-first result of `shape`.
#[inline(never)]
fn slide<T: Float>(
    images: &ArrayRef<T>,
    weights: &ArrayRef<T>,
    geometry: &Geometry,
    groups: usize,
    finishes: &[Finish<T>],
    shape: &[usize],
) -> Result<Array<T>> {
    if images.is_empty() || weights.is_empty() {
        assert!(finishes.is_empty(), "only a convolution with terms has finishes");
        return Array::try_zeros(shape);
    }
    let channels = images.shape()[1];
    let filters = shape[1];
    let taps = geometry.taps();
    let weights = packed::<T, T>(NAME, weights)?;
    let weights = elements(&weights);
    if is_depthwise([channels, filters], groups, taps) {
        combine(
            elements(images),
            geometry,
            shape,
            &Depthwise { weights, taps, filters, multiplier: filters / groups, finishes },
        )
    } else {
        Dense { images: elements(images), weights, geometry, channels, groups, finishes }.run(shape)
    }
}

/// Returns the convolution, with each filter's one of `finishes` applied, if there are any.
///
/// # Errors
/// Fails as [`ConvExt::conv`](super::ConvExt::conv) does.
///
/// # Panics
/// Panics when there are finishes, and an operand is empty.
pub fn finished_conv<T: Float>(
    images: &ArrayRef<T>,
    weights: &ArrayRef<T>,
    sliding: &Sliding,
    finishes: &[Finish<T::Wide>],
) -> Result<Array<T>> {
    let sizes = Sizes::new(Slide::Conv, images.shape(), weights.shape(), sliding)?;
    let images = sliding.channels_first(images)?;
    let images = packed::<T, T::Wide>(NAME, &images)?;
    let geometry = Geometry::of(&sizes.extents)?;
    let result = slide(
        &images,
        &*converted(NAME, weights)?,
        &geometry,
        sliding.groups,
        finishes,
        &sizes.shape(Channels::First),
    )?;
    arranged(result.try_into_cast()?, sliding)
}

/// Returns the phases of one axis of a transposed convolution: a position of the result below the
/// stride, and the taps that reach it. The same taps reach every `stride`-th position from there.
fn phases(extent: &Extent) -> Vec<(usize, Vec<usize>)> {
    let mut phases = BTreeMap::<usize, Vec<usize>>::new();
    for tap in 0..extent.window {
        phases
            .entry(extent.offset(tap).rem_euclid(extent.stride as isize) as usize)
            .or_default()
            .push(tap);
    }
    phases.into_iter().filter(|(first, _)| *first < extent.output).collect()
}

/// Tells whether spreading each window beats a convolution for each phase. That computes the padding too, and copies
/// the input's channels for each tap, where this adds the result's.
fn spreads_well(sizes: &Sizes) -> bool {
    /// What copying an element of a panel costs, and what adding one back does, in multiplications.
    const MOVES: [f64; 2] = [12.0, 24.0];
    let Sizes { batch, channels, out_channels, groups, ref extents, .. } = *sizes;
    let taps = extents.iter().map(|extent| extent.window).product();
    let product = |part: fn(&Extent) -> usize| {
        extents.iter().map(|extent| part(extent) as f64).product::<f64>()
    };
    let inputs = (channels / groups) as f64;
    let outputs = (out_channels / groups) as f64;
    let of_phases = product(|extent| extent.output) / product(|extent| extent.stride)
        * inputs
        * (outputs + MOVES[0]);
    let of_spreading = product(|extent| extent.input) * outputs * (inputs + MOVES[1]);
    // Each thread needs images of its own.
    of_spreading < of_phases
        && batch >= thread_count()
        && taps <= FEW_TAPS
        && !is_depthwise([channels, out_channels], groups, taps)
}

pub(super) fn conv_transpose<T: Float>(
    images: &ArrayRef<T>,
    weights: &ArrayRef<T>,
    sliding: &Sliding,
) -> Result<Array<T>> {
    let sizes = Sizes::new(Slide::ConvTranspose, images.shape(), weights.shape(), sliding)?;
    if images.is_empty() || weights.is_empty() {
        return Array::try_zeros(sizes.shape(sliding.channels));
    }
    let images = sliding.channels_first(images)?;
    let images = packed::<T, T::Wide>(NAME, &images)?;
    let weights = converted::<T, T::Wide>(NAME, weights)?;
    let shape = sizes.shape(Channels::First);
    let result = if spreads_well(&sizes) {
        spread(
            &images,
            &weights,
            &Geometry::of(&sizes.transposed_extents())?,
            sizes.groups,
            &shape,
        )?
    } else {
        by_phases(&images, &weights, &sizes)?
    };
    arranged(result.try_into_cast()?, sliding)
}

/// Returns the channels-first transposed convolution of row-major `images`, as a plain one for each phase.
fn by_phases<T: Float>(
    images: &ArrayRef<T>,
    weights: &ArrayRef<T>,
    sizes: &Sizes,
) -> Result<Array<T>> {
    let mut result = Array::try_zeros(sizes.shape(Channels::First))?;
    // Within each group, the two channel axes change places.
    let groups = sizes.groups;
    let with_window = |channels: &[usize]| {
        channels.iter().chain(&weights.shape()[2..]).copied().collect::<Dims>()
    };
    let weights = weights.reshape(with_window(&[
        groups,
        sizes.channels / groups,
        sizes.out_channels / groups,
    ]))?;
    let weights = weights.swap_axes(1, 2)?;
    let weights = weights.reshape(with_window(&[sizes.out_channels, sizes.channels / groups]))?;

    let phases = Vec::from_iter(sizes.extents.iter().map(phases));
    for choice in Indices::new(phases.iter().map(Vec::len).collect::<Dims>(), Order::C) {
        let mut axes = Vec::new();
        let mut taps = vec![Selector::ALL; 2];
        let mut places = vec![Selector::ALL; 2];
        for ((extent, phases), &chosen) in sizes.extents.iter().zip(&phases).zip(choice.iter()) {
            let (first, own) = &phases[chosen];
            let offsets =
                own.iter().map(|&tap| -extent.offset(tap).div_euclid(extent.stride as isize));
            axes.push(Axis::new(
                extent.input,
                (extent.output - first).div_ceil(extent.stride),
                1,
                offsets,
            )?);
            taps.push(own.into());
            places.push(Selector::stepped(*first.., extent.stride));
        }
        let mut target = result.slice_anyhow_mut(&places)?;
        let part = slide(
            images,
            &weights.select(&taps)?,
            &Geometry::new(axes)?,
            groups,
            &[],
            target.shape(),
        )?;
        target.assign(part)?;
    }
    Ok(result)
}

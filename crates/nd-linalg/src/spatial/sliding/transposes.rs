//! The two transposes of a convolution, as products with the matrix of patches. They give its gradients.

use nd_index::threads::{thread_count, try_split_mut};
use nd_index::{Array, ArrayRef, Dims, Error, Float, Order, Result};

use super::geometry::Geometry;
use super::options::{NAME, Sizes, Slide, Sliding};
use super::unfolded::{Panel, Unfolded};
use crate::algebra::product::tiles::{DEPTH, Rows, Tiler};
use crate::wide::{elements, packed};

/// So many rows of a panel are added to the images while they are in the first-level cache.
const CACHED_ROWS: usize = 48;
/// A task takes enough images to fill about so many panels.
const FEW_PANELS: usize = 4;
/// The most weights in one task, which stay in the second-level cache.
const CACHED_WEIGHTS: usize = 1 << 15;
/// About the most panels that are added up one after another.
const LONGEST_SUM: usize = 128;

/// Returns images of `shape`, over which each of the `features` has spread its filter. All are row-major, have
/// their channels first, and are not empty. `geometry` leads from the images to the features.
#[inline(never)]
pub(super) fn spread<T: Float>(
    features: &ArrayRef<T>,
    weights: &ArrayRef<T>,
    geometry: &Geometry,
    groups: usize,
    shape: &[usize],
) -> Result<Array<T>> {
    let width = Panel::<T>::WIDTH;
    let all_filters = features.shape()[1];
    let filters = all_filters / groups;
    let depth = weights.len() / all_filters;
    let weights =
        weights.reshape([groups, filters, depth])?.swap_axes(1, 2)?.copy_in(NAME, Order::C)?;
    let weights = elements(&weights);
    let outputs = geometry.outputs();
    // With one tap on a line, the patches are the features themselves.
    let line = Geometry::line(outputs)?;

    let mut images = Array::try_zeros(shape)?;
    let image_len = images.len() / shape[0];
    let work = features.len().saturating_mul(depth) / 2;
    let each = (FEW_PANELS * width / outputs).min(shape[0] / thread_count()).max(1);
    let all = images.as_mut_slice().expect("a new array is row-major");
    let mut parts = Vec::from_iter(all.chunks_mut(each * image_len));
    try_split_mut(&mut parts, 1, work, |numbers, parts| {
        let mut targets = Unfolded::new(geometry, shape[1])?;
        let mut sources = Unfolded::new(&line, all_filters)?;
        let mut factors = Panel::new(filters)?;
        let mut terms = Panel::new(CACHED_ROWS)?;
        for (number, images) in numbers.zip(parts) {
            let features = &elements(features)[number * each * all_filters * outputs..];
            let positions = images.len() / image_len * outputs;
            for first in (0..positions).step_by(width) {
                let columns = first..positions.min(first + width);
                sources.move_to(columns.clone());
                targets.move_to(columns.clone());
                for group in 0..groups {
                    sources.fill(&mut factors, features, group * filters..(group + 1) * filters);
                    let end = (group + 1) * depth;
                    for row in (group * depth..end).step_by(CACHED_ROWS) {
                        let rows = row..end.min(row + CACHED_ROWS);
                        Tiler::multiply(
                            Rows { elements: terms.elements(), pitch: width },
                            Rows { elements: &weights[row * filters..], pitch: filters },
                            Rows { elements: &*factors.elements(), pitch: width },
                            [rows.len(), filters, columns.len()],
                            false,
                        );
                        targets.add_back(&mut terms, images, rows);
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(images)
}

/// Returns the shape of the weights that lead from `images` to `features` by `window`, and the sizes of that convolution.
fn measure(
    images: &[usize],
    features: &[usize],
    window: &[usize],
    sliding: &Sliding,
) -> Result<(Dims, Sizes)> {
    let channels = |shape: &[usize]| shape.get(1).copied().unwrap_or(0);
    let each = channels(images).checked_div(sliding.groups).unwrap_or(0);
    let shape = Dims::joined(&[&[channels(features), each], window]);
    let mut sizes = Sizes::new(Slide::Conv, images, &shape, sliding)?;
    let fits = !sizes.has_channels_last
        && features.len() == images.len()
        && features[0] == images[0]
        && sizes.extents.iter().zip(&features[2..]).all(|(extent, &len)| len <= extent.output);
    if !fits {
        let message = format_args!(
            "no convolution leads from {images:?} to {features:?}, with their channels first"
        );
        return Err(Error::shapes(NAME, images, features, message));
    }
    sizes.extents.iter_mut().zip(&features[2..]).for_each(|(extent, &len)| extent.output = len);
    Ok((shape, sizes))
}

/// Returns the shape of [`conv_weights`].
///
/// # Errors
/// Fails where that does.
pub fn conv_weights_shape(
    images: &[usize],
    features: &[usize],
    window: &[usize],
    sliding: &Sliding,
) -> Result<Dims> {
    measure(images, features, window, sliding).map(|(shape, _)| shape)
}

/// Returns, for each weight of a convolution, the sum of each of the `features` times the element of the `images`
/// that it meets there. The features may stop short of the convolution's results.
///
/// # Errors
/// Fails unless both have their channels first, and the convolution of the images reaches all of the features.
#[inline(never)]
pub fn conv_weights<T: Float>(
    images: &ArrayRef<T>,
    features: &ArrayRef<T>,
    window: &[usize],
    sliding: &Sliding,
) -> Result<Array<T>> {
    let (shape, sizes) = measure(images.shape(), features.shape(), window, sliding)?;
    if images.is_empty() || features.is_empty() {
        return Array::try_zeros(shape);
    }
    let geometry = Geometry::of(&sizes.extents)?;
    let width = Panel::<T>::WIDTH;
    let groups = sizes.groups;
    let filters = shape[0] / groups;
    let depth = shape[1].saturating_mul(geometry.taps());
    let positions = sizes.batch * geometry.outputs();
    let images = packed::<T, T>(NAME, images)?;
    let by_groups = features.reshape([sizes.batch, groups, filters, geometry.outputs()])?;
    let features = by_groups.permute([1, 0, 3, 2])?.copy_in(NAME, Order::C)?;

    // A task has a band of one group's rows, and a slice of the positions. The slices are added up afterwards.
    let most_rows = (CACHED_WEIGHTS / filters).clamp(CACHED_ROWS, DEPTH);
    // Each task finds what every tap meets, which only as many rows repay.
    let height = depth.div_ceil(depth.div_ceil(most_rows.max(geometry.taps())));
    let bands = depth.div_ceil(height);
    let panels = positions.div_ceil(width);
    let for_threads = (4 * thread_count()).div_ceil(groups.saturating_mul(bands));
    // More slices are more accurate, but their sums may take no more memory than the features.
    let for_accuracy = panels.div_ceil(LONGEST_SUM).min(positions / depth);
    let slice_len = panels.div_ceil(for_threads.max(for_accuracy)) * width;
    let slices = positions.div_ceil(slice_len);

    let mut sums = Array::<T>::try_zeros([slices, groups, bands * height, filters])?;
    let work = features.len().saturating_mul(depth) / 2;
    let all = sums.as_mut_slice().expect("a new array is row-major");
    try_split_mut(all, height * filters, work, |tasks, sums| {
        let mut unfolded = Unfolded::new(&geometry, sizes.channels)?;
        let mut patches = Panel::new(height.min(most_rows))?;
        for (task, sums) in tasks.zip(sums.chunks_exact_mut(height * filters)) {
            let group = task / bands % groups;
            let band = task % bands * height;
            let top = group * depth + band;
            let bottom = group * depth + depth.min(band + height);
            let start = task / bands / groups * slice_len;
            for first in (start..positions.min(start + slice_len)).step_by(width) {
                let columns = first..positions.min(first + width);
                let factors = &elements(&features)[(group * positions + first) * filters..];
                unfolded.move_to(columns.clone());
                for row in (top..bottom).step_by(most_rows) {
                    let rows = row..bottom.min(row + most_rows);
                    unfolded.fill(&mut patches, elements(&images), rows.clone());
                    Tiler::multiply(
                        Rows { elements: &mut sums[(row - top) * filters..], pitch: filters },
                        Rows { elements: &*patches.elements(), pitch: width },
                        Rows { elements: factors, pitch: filters },
                        [rows.len(), columns.len(), filters],
                        true,
                    );
                }
            }
        }
        Ok(())
    })?;
    let totals = sums.reduce_axis(T::ZERO, T::plus, 0)?;
    totals.slice_axis(..depth, 1)?.swap_axes(1, 2)?.copy_in(NAME, Order::C)?.into_reshape(shape)
}

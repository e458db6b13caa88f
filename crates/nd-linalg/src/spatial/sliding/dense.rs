//! Convolution as a product of the weights and the image's patches.
//!
//! The matrix of patches has a row for each channel and tap, and a column for each position of the
//! result. Only one panel of it exists at a time, in the second-level cache. A panel may span several
//! images, so that small ones fill the tiles too.

use std::ops::Range;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use nd_index::kernel::build_at_pointer;
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{split, thread_count};
use nd_index::{Array, Float, Result, scratch};

use super::geometry::{Geometry, copy_run};
use super::options::NAME;
use crate::algebra::product::tiles::{DEPTH, Rows, Tiler};

/// The bytes in a row of a panel: a whole number of any tile, and few enough to need no packing.
const ROW_BYTES: usize = 384;
/// The fewest filters that repay filling a panel once more, for another thread.
const LEAST_FILTERS: usize = 32;

/// A convolution of row-major, channels-first operands that are not empty.
pub(super) struct Dense<'a, T> {
    pub(super) images: &'a [T],
    pub(super) weights: &'a [T],
    pub(super) geometry: &'a Geometry,
    pub(super) channels: usize,
    pub(super) groups: usize,
}

/// The part of a panel's row that one tap fills from one row of an image.
struct Run {
    columns: Range<usize>,
    /// The place of its first element among the images, on channel 0.
    source: usize,
}

/// The runs of one tap.
#[derive(Default)]
struct Tap {
    runs: Vec<Run>,
    /// The number of columns that they fill.
    filled: usize,
}

/// Room for a matrix whose rows are [`ROW_BYTES`] long, and start on cache lines.
struct Panel<T>(Vec<T>);

impl<T: Float> Panel<T> {
    const WIDTH: usize = ROW_BYTES / size_of::<T>();

    fn new(rows: usize) -> Result<Self> {
        scratch::filled(NAME, (rows + 1).saturating_mul(Self::WIDTH), T::ZERO).map(Self)
    }

    fn elements(&mut self) -> &mut [T] {
        let skipped = self.0.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        &mut self.0[skipped..]
    }
}

impl<T: Float> Dense<'_, T> {
    /// Returns the channels-first result, which has `shape`.
    pub(super) fn run(&self, shape: &[usize]) -> Result<Array<T>> {
        // SAFETY: the tasks cover each filter at each position, and each writes all of its own.
        unsafe { build_at_pointer(NAME, shape, |start| self.write(start, shape)) }
    }

    /// # Safety
    /// `start` must be writable for a row-major result of `shape`.
    unsafe fn write(&self, start: *mut T, shape: &[usize]) -> Result<()> {
        let width = Panel::<T>::WIDTH;
        let outputs = self.geometry.outputs();
        let positions = shape[0] * outputs;
        let filters = shape[1] / self.groups;
        let depth = self.weights.len() / shape[1];
        let panels = positions.div_ceil(width);
        // Where there are too few panels to keep the threads even, the filters are divided too.
        let is_even = panels * self.groups >= 8 * thread_count();
        let height = filters.div_ceil(if is_even {
            1
        } else {
            thread_count().min(filters.div_ceil(LEAST_FILTERS))
        });
        let bands = filters.div_ceil(height);

        let work = (positions * shape[1]).saturating_mul(depth + 8) / 2;
        let start = AtomicPtr::new(start);
        // Each thread's room passes from one call to the next, while it is in cache.
        let spare = Mutex::new(Vec::new());
        let spare = || spare.lock().expect("nothing panics under the lock");
        let new_room = || {
            let taps = scratch::collect(NAME, (0..self.geometry.taps()).map(|_| Tap::default()))?;
            Result::<_>::Ok((Panel::new(depth.min(DEPTH))?, Panel::new(height)?, taps))
        };
        let do_tasks = |tasks: Range<usize>| {
            let room = spare().pop();
            let (mut patches, mut sums, mut taps) = room.map_or_else(new_room, Ok)?;
            for task in tasks {
                let group = task / panels / bands;
                let band = task / panels % bands * height;
                let rows = group * filters + band..group * filters + filters.min(band + height);
                let columns = task % panels * width..positions.min((task % panels + 1) * width);
                self.find_runs(columns.clone(), &mut taps);
                for steps in (0..depth).step_by(DEPTH).map(|step| step..depth.min(step + DEPTH)) {
                    self.fill(
                        patches.elements(),
                        columns.len(),
                        &taps,
                        group * depth + steps.start..group * depth + steps.end,
                    );
                    Tiler::multiply(
                        Rows { elements: sums.elements(), pitch: width },
                        Rows {
                            elements: &self.weights[rows.start * depth + steps.start..],
                            pitch: depth,
                        },
                        Rows { elements: &*patches.elements(), pitch: width },
                        [rows.len(), steps.len(), columns.len()],
                        steps.start > 0,
                    );
                }
                for image in columns.start / outputs..columns.end.div_ceil(outputs) {
                    let first = columns.start.max(image * outputs);
                    let end = columns.end.min((image + 1) * outputs);
                    for (filter, sums) in rows.clone().zip(sums.elements().chunks(width)) {
                        let sums = &sums[first - columns.start..end - columns.start];
                        let place = (image * shape[1] + filter) * outputs + first - image * outputs;
                        // SAFETY: these are positions of one filter in one image, so they lie within the
                        // result. No other task has both this filter and any of these positions.
                        unsafe {
                            start
                                .load(Relaxed)
                                .add(place)
                                .copy_from_nonoverlapping(sums.as_ptr(), sums.len())
                        };
                    }
                }
            }
            spare().push((patches, sums, taps));
            Ok(())
        };
        let failure = OnceLock::new();
        split(self.groups * bands * panels, work, &|tasks| {
            _ = do_tasks(tasks).map_err(|error| failure.set(error))
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Finds what each tap meets at these positions of the result.
    fn find_runs(&self, columns: Range<usize>, taps: &mut [Tap]) {
        for tap in taps.iter_mut() {
            tap.runs.clear();
            tap.filled = 0;
        }
        let image_len = self.channels * self.geometry.inputs();
        for segment in self.geometry.segments(columns) {
            self.geometry.for_each_run(&segment, |tap, part, source| {
                let first = segment.places.start;
                taps[tap].filled += part.len();
                let columns = first + part.start..first + part.end;
                let source = segment.plane * image_len + source;
                let runs = &mut taps[tap].runs;
                match runs.last_mut() {
                    Some(last)
                        if last.columns.end == columns.start
                            && last.source + last.columns.len() * self.geometry.stride()
                                == source =>
                    {
                        last.columns.end = columns.end;
                    }
                    _ => runs.push(Run { columns, source }),
                }
            });
        }
    }

    /// Writes `width` columns of some `rows` of the matrix of patches.
    fn fill(&self, panel: &mut [T], width: usize, taps: &[Tap], rows: Range<usize>) {
        let inputs = self.geometry.inputs();
        let stride = self.geometry.stride();
        let mut channel = rows.start / taps.len();
        let mut tap = rows.start % taps.len();
        vectorized_to_avx2(|| {
            for row in panel.chunks_exact_mut(Panel::<T>::WIDTH).take(rows.len()) {
                let images = &self.images[channel * inputs..];
                if taps[tap].filled < width {
                    row.fill(T::ZERO);
                }
                for run in &taps[tap].runs {
                    copy_run(&mut row[run.columns.clone()], &images[run.source..], stride);
                }
                tap += 1;
                if tap == taps.len() {
                    tap = 0;
                    channel += 1;
                }
            }
        });
    }
}

//! Convolution as a product of the weights and the image's patches.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem::MaybeUninit, slice};

use nd_index::kernel::build_at_pointer;
use nd_index::simd::{prefetch, vectorized_to_avx2};
use nd_index::threads::{thread_count, try_split};
use nd_index::{Array, Float, Result};

use super::finish::Finish;
use super::geometry::Geometry;
use super::options::NAME;
use super::unfolded::{Panel, Unfolded};
use crate::algebra::product::tiles::{DEPTH, Rows, Tiler};

/// The fewest filters that repay filling a panel once more, for another thread.
const LEAST_FILTERS: usize = 32;
/// The sums of so many filters are stored while they are in the first-level cache.
const CACHED_FILTERS: usize = 48;

/// A convolution of row-major, channels-first operands that are not empty.
pub(super) struct Dense<'a, T> {
    pub(super) images: &'a [T],
    pub(super) weights: &'a [T],
    pub(super) geometry: &'a Geometry,
    pub(super) channels: usize,
    pub(super) groups: usize,
    /// That of each filter, or none.
    pub(super) finishes: &'a [Finish<T>],
}

/// What one thread works in.
struct Room<'a, T> {
    unfolded: Unfolded<'a>,
    patches: Panel<T>,
    sums: Panel<T>,
}

/// Some filters of one group, at the positions of one panel.
struct Part {
    group: usize,
    filters: Range<usize>,
    columns: Range<usize>,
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
        let positions = shape[0] * self.geometry.outputs();
        let filters = shape[1] / self.groups;
        let depth = self.weights.len() / shape[1];
        let panels = positions.div_ceil(width);
        // Where there are too few panels to keep the threads even, the filters are divided too.
        let is_even = panels * self.groups >= 8 * thread_count();
        let shares = if is_even { 1 } else { thread_count().min(filters.div_ceil(LEAST_FILTERS)) };
        let height = filters.div_ceil(shares);
        let bands = filters.div_ceil(height);
        let work = (positions * shape[1]).saturating_mul(depth + 8) / 2;

        let start = AtomicPtr::new(start);
        // Each thread's room passes from one call to the next, while it is in cache.
        let spare = Mutex::new(Vec::new());
        let spare = || spare.lock().expect("nothing panics under the lock");
        let new_room = || -> Result<_> {
            Ok(Room {
                unfolded: Unfolded::new(self.geometry, self.channels)?,
                patches: Panel::new(depth.min(DEPTH))?,
                sums: Panel::new(if depth > DEPTH { height } else { height.min(CACHED_FILTERS) })?,
            })
        };
        try_split(self.groups * bands * panels, work, &|tasks| {
            let room = spare().pop();
            let mut room = room.map_or_else(new_room, Ok)?;
            for task in tasks {
                let group = task / panels / bands;
                let band = task / panels % bands * height;
                let part = Part {
                    group,
                    filters: group * filters + band..group * filters + filters.min(band + height),
                    columns: task % panels * width..positions.min((task % panels + 1) * width),
                };
                // SAFETY: the part is within the result, and no other task has both a filter and a position of it.
                unsafe { self.compute(&part, &mut room, start.load(Relaxed), shape[1]) };
            }
            spare().push(room);
            Ok(())
        })
    }

    /// Writes a part of the result at `start`, which has `count` filters.
    ///
    /// # Safety
    /// That part must be writable, and nothing else may use it.
    unsafe fn compute(&self, part: &Part, room: &mut Room<'_, T>, start: *mut T, count: usize) {
        let Part { group, filters, columns } = part;
        let width = Panel::<T>::WIDTH;
        let depth = self.weights.len() / count;
        room.unfolded.move_to(columns.clone());
        for step in (0..depth).step_by(DEPTH) {
            let steps = DEPTH.min(depth - step);
            let first_row = group * depth + step;
            room.unfolded.fill(&mut room.patches, self.images, first_row..first_row + steps);
            for first in filters.clone().step_by(CACHED_FILTERS) {
                let filters_here = first..filters.end.min(first + CACHED_FILTERS);
                // Sums that one step completes all take turns in one place.
                let place = if depth > DEPTH { first - filters.start } else { 0 };
                let sums = &mut room.sums.elements()[place * width..];
                Tiler::multiply(
                    Rows { elements: &mut *sums, pitch: width },
                    Rows { elements: &self.weights[first * depth + step..], pitch: depth },
                    Rows { elements: &*room.patches.elements(), pitch: width },
                    [filters_here.len(), steps, columns.len()],
                    step > 0,
                );
                if step + steps == depth {
                    // SAFETY: these are some of the caller's filters, at its positions.
                    unsafe { self.store(sums, filters_here, columns, start, count) };
                }
            }
        }
    }

    /// Finishes the panel of `sums`, and writes it to the result.
    ///
    /// # Safety
    /// As for [`compute`](Self::compute).
    unsafe fn store(
        &self,
        sums: &[T],
        filters: Range<usize>,
        columns: &Range<usize>,
        start: *mut T,
        count: usize,
    ) {
        let outputs = self.geometry.outputs();
        for image in columns.start / outputs..columns.end.div_ceil(outputs) {
            let first = columns.start.max(image * outputs);
            let len = columns.end.min((image + 1) * outputs) - first;
            vectorized_to_avx2(|| {
                for (filter, sums) in filters.clone().zip(sums.chunks(Panel::<T>::WIDTH)) {
                    let sums = &sums[first - columns.start..][..len];
                    let place = (image * count + filter) * outputs + first - image * outputs;
                    // SAFETY: these are positions of one filter in one image, which the caller has to itself.
                    let slots = unsafe { slice::from_raw_parts_mut(start.add(place).cast(), len) };
                    // The hardware cannot follow so many rows, so the next panel's are asked for.
                    prefetch(start.wrapping_add(place + len).cast(), size_of_val(sums));
                    match self.finishes.get(filter) {
                        Some(&finish) => write_run(slots, sums, |sum| finish.apply(sum)),
                        None => write_run(slots, sums, |sum| sum),
                    }
                }
            });
        }
    }
}

/// Writes `f` of each of `sums`. Runs are short, so the last vector overlaps the one before.
#[inline(always)]
fn write_run<T: Copy>(slots: &mut [MaybeUninit<T>], sums: &[T], f: impl Fn(T) -> T) {
    const LANES: usize = 8;
    let Some(last) = sums.len().checked_sub(LANES) else {
        return slots.iter_mut().zip(sums).for_each(|(slot, &sum)| _ = slot.write(f(sum)));
    };
    let mut first = 0;
    loop {
        let results: [_; LANES] =
            std::array::from_fn(|i| MaybeUninit::new(f(sums[first..][..LANES][i])));
        slots[first..][..LANES].copy_from_slice(&results);
        if first == last {
            return;
        }
        first = last.min(first + LANES);
    }
}

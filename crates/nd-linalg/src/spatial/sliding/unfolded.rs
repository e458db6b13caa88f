//! The matrix of an image's patches, a panel at a time.
//!
//! It has a row for each channel and tap, and a column for each position of the result. Only one panel of it
//! exists at a time, in the second-level cache. A panel may span several images, so that small ones fill the
//! product's tiles too.

use std::ops::Range;

use nd_index::simd::vectorized_to_avx2;
use nd_index::{Float, Result, scratch};

use super::geometry::Geometry;
use super::options::NAME;
use super::patch::{Patch, Place};

/// The bytes in a row of a panel: a whole number of any tile, and few enough to need no packing.
const ROW_BYTES: usize = 384;

/// Room for a matrix whose rows are [`ROW_BYTES`] long, and start on cache lines.
pub(super) struct Panel<T>(Vec<T>);

impl<T: Float> Panel<T> {
    pub(super) const WIDTH: usize = ROW_BYTES / size_of::<T>();

    pub(super) fn new(rows: usize) -> Result<Self> {
        scratch::filled(NAME, (rows + 1).saturating_mul(Self::WIDTH), T::ZERO).map(Self)
    }

    pub(super) fn elements(&mut self) -> &mut [T] {
        let skipped = self.0.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        &mut self.0[skipped..]
    }
}

/// What one tap meets.
#[derive(Default)]
struct Tap {
    /// Each lies within a row of the panel, and on channel 0 of the images.
    patches: Vec<Patch>,
    /// The number of columns that they fill.
    filled: usize,
}

impl Tap {
    /// Adds a run of `columns`, whose elements lie `stride` apart from `source` on.
    fn push(&mut self, columns: Range<usize>, source: usize, stride: usize) {
        self.filled += columns.len();
        if let Some(last) = self.patches.last_mut() {
            let Patch { rows, cols, in_buffer, in_image } = last;
            let goes_on = *rows == 1
                && in_buffer.start + *cols == columns.start
                && in_image.start + *cols * stride == source;
            if goes_on {
                *cols += columns.len();
                return;
            }
            if *rows == 1 && source > in_image.start {
                in_buffer.pitch = columns.start - in_buffer.start;
                in_image.pitch = source - in_image.start;
            }
            if *cols == columns.len()
                && in_buffer.row(*rows) == columns.start
                && in_image.row(*rows) == source
            {
                *rows += 1;
                return;
            }
        }
        self.patches.push(Patch {
            rows: 1,
            cols: columns.len(),
            in_buffer: Place { start: columns.start, pitch: 0 },
            in_image: Place { start: source, pitch: 0 },
        });
    }
}

/// Where some columns of the matrix lie in row-major, channels-first images.
pub(super) struct Unfolded<'a> {
    geometry: &'a Geometry,
    channels: usize,
    taps: Vec<Tap>,
    /// The number of columns.
    width: usize,
}

impl<'a> Unfolded<'a> {
    pub(super) fn new(geometry: &'a Geometry, channels: usize) -> Result<Self> {
        let taps = scratch::collect(NAME, (0..geometry.taps()).map(|_| Tap::default()))?;
        Ok(Self { geometry, channels, taps, width: 0 })
    }

    /// Finds what each tap meets at these positions of the result, which fit a panel.
    pub(super) fn move_to(&mut self, columns: Range<usize>) {
        self.width = columns.len();
        let taps = &mut self.taps;
        for tap in taps.iter_mut() {
            tap.patches.clear();
            tap.filled = 0;
        }
        let image_len = self.channels * self.geometry.inputs();
        for segment in self.geometry.segments(columns) {
            self.geometry.for_each_run(&segment, |tap, part, source| {
                let first = segment.places.start;
                let columns = first + part.start..first + part.end;
                taps[tap].push(columns, segment.plane * image_len + source, self.geometry.stride());
            });
        }
    }

    /// Lists the tap of each of `rows`, and where in an image its channel starts.
    #[inline(always)]
    fn sources(&self, rows: Range<usize>) -> impl Iterator<Item = (&Tap, usize)> {
        let inputs = self.geometry.inputs();
        let mut start = rows.start / self.taps.len() * inputs;
        let mut tap = rows.start % self.taps.len();
        rows.map(move |_| {
            let source = (&self.taps[tap], start);
            tap += 1;
            if tap == self.taps.len() {
                tap = 0;
                start += inputs;
            }
            source
        })
    }

    /// Copies some `rows` from `images` to `panel`.
    #[inline(never)]
    pub(super) fn fill<T: Float>(&self, panel: &mut Panel<T>, images: &[T], rows: Range<usize>) {
        let stride = self.geometry.stride();
        let targets = panel.elements().chunks_exact_mut(Panel::<T>::WIDTH);
        vectorized_to_avx2(|| {
            for (row, (tap, start)) in targets.zip(self.sources(rows)) {
                if tap.filled < self.width {
                    row.fill(T::ZERO);
                }
                for patch in &tap.patches {
                    patch.copy(row, &images[start..], stride);
                }
            }
        });
    }

    /// Adds some `rows`, which are in `panel`, to the elements of `images` that they stand for.
    #[inline(never)]
    pub(super) fn add_back<T: Float>(
        &self,
        panel: &mut Panel<T>,
        images: &mut [T],
        rows: Range<usize>,
    ) {
        let stride = self.geometry.stride();
        let terms = panel.elements().chunks_exact(Panel::<T>::WIDTH);
        vectorized_to_avx2(|| {
            for (row, (tap, start)) in terms.zip(self.sources(rows)) {
                for patch in &tap.patches {
                    patch.add_back(row, &mut images[start..], stride);
                }
            }
        });
    }
}

//! Which element of an image each tap of a window meets, for each position of the result.
//!
//! Every image is seen as having three axes, of which the first two may have length 1. A tap has no
//! element at the positions where it lies in the padding.

use std::ops::Range;

use nd_index::{Result, scratch};

use super::options::{Extent, NAME};

/// One element of the window, on one axis.
struct Tap {
    /// Where it lies at the first position of the result, which may be in the padding.
    offset: isize,
    /// The positions of the result where it lies within the image.
    outputs: Range<usize>,
    /// Where it lies at the first of those.
    first: usize,
}

pub(super) struct Axis {
    pub(super) input: usize,
    pub(super) output: usize,
    pub(super) stride: usize,
    taps: Vec<Tap>,
}

impl Axis {
    /// At position `i` of the result, a tap lies at `i * stride` plus its offset.
    pub(super) fn new(
        input: usize,
        output: usize,
        stride: usize,
        offsets: impl ExactSizeIterator<Item = isize>,
    ) -> Result<Self> {
        let reaching = |distance: isize| (distance.max(0) as usize).div_ceil(stride).min(output);
        let tap = |offset: isize| {
            let outputs = reaching(-offset)..reaching(input as isize - offset);
            Tap { offset, first: (outputs.start * stride).wrapping_add_signed(offset), outputs }
        };
        Ok(Self { input, output, stride, taps: scratch::collect(NAME, offsets.map(tap))? })
    }

    /// Lists where each tap lies at the first position of the result.
    pub(super) fn offsets(&self) -> impl ExactSizeIterator<Item = isize> {
        self.taps.iter().map(|tap| tap.offset)
    }

    /// Lists the taps that lie within the image at one position of the result, each with its place.
    #[inline(always)]
    fn meeting(&self, position: usize) -> impl Iterator<Item = (usize, usize)> {
        let within =
            self.taps.iter().enumerate().filter(move |(_, tap)| tap.outputs.contains(&position));
        within.map(move |(number, tap)| {
            (number, tap.first + (position - tap.outputs.start) * self.stride)
        })
    }
}

/// Neighbouring positions of one row of the result.
pub(super) struct Segment {
    /// The number of the plane or image.
    pub(super) plane: usize,
    /// The row's position on the first two axes.
    row: [usize; 2],
    columns: Range<usize>,
    /// Where it lies among the positions that were asked for.
    pub(super) places: Range<usize>,
}

/// The window at one position of the result.
pub(super) struct Window {
    /// The place in a plane of the image that the taps' [`offsets`](Geometry::offsets) count from.
    pub(super) corner: isize,
    /// The number of its first tap that lies within the image.
    pub(super) first_tap: Option<usize>,
}

pub(super) struct Geometry(pub(super) [Axis; 3]);

impl Geometry {
    pub(super) fn new(mut axes: Vec<Axis>) -> Result<Self> {
        while axes.len() < 3 {
            axes.insert(0, Axis::new(1, 1, 1, [0].into_iter())?);
        }
        Ok(Self(axes.try_into().ok().expect("there are at most three axes")))
    }

    pub(super) fn of(extents: &[Extent]) -> Result<Self> {
        let axis = |extent: &Extent| {
            Axis::new(
                extent.input,
                extent.output,
                extent.stride,
                (0..extent.window).map(|tap| extent.offset(tap)),
            )
        };
        Self::new(extents.iter().map(axis).collect::<Result<_>>()?)
    }

    /// Returns that of a window of one element, on a line of `len`.
    pub(super) fn line(len: usize) -> Result<Self> {
        Self::new(vec![Axis::new(len, len, 1, [0].into_iter())?])
    }

    /// Drops the taps that only ever meet the padding, but for one where there is no other.
    pub(super) fn without_idle_taps(mut self) -> Self {
        for axis in &mut self.0 {
            if axis.taps.iter().all(|tap| tap.outputs.is_empty()) {
                axis.taps.truncate(1);
            } else {
                axis.taps.retain(|tap| !tap.outputs.is_empty());
            }
        }
        self
    }

    /// Returns the number of elements in a plane of the image.
    pub(super) fn inputs(&self) -> usize {
        self.0.iter().map(|axis| axis.input).product()
    }

    /// Returns the number of elements in a plane of the result.
    pub(super) fn outputs(&self) -> usize {
        self.0.iter().map(|axis| axis.output).product()
    }

    /// Returns the number of elements in the window.
    pub(super) fn taps(&self) -> usize {
        self.0.iter().fold(1, |count, axis| count.saturating_mul(axis.taps.len()))
    }

    /// Returns how far in a plane of the image each tap lies from its window's corner.
    pub(super) fn offsets(&self) -> Result<Vec<isize>> {
        self.0.iter().try_fold(vec![0_isize], |outer, axis| {
            let mut offsets =
                scratch::with_room(NAME, outer.len().saturating_mul(axis.taps.len()))?;
            for start in outer.into_iter().map(|offset| offset.wrapping_mul(axis.input as isize)) {
                offsets.extend(axis.offsets().map(|offset| start.wrapping_add(offset)));
            }
            Ok(offsets)
        })
    }

    /// Returns the window of each position in a plane of the result.
    pub(super) fn windows(&self) -> Result<Vec<Window>> {
        self.0.iter().try_fold(vec![Window { corner: 0, first_tap: Some(0) }], |outer, axis| {
            let first_at = |position| axis.meeting(position).next().map(|(tap, _)| tap);
            let firsts = scratch::collect(NAME, (0..axis.output).map(first_at))?;
            let mut windows = scratch::with_room(NAME, outer.len().saturating_mul(axis.output))?;
            for Window { corner, first_tap } in outer {
                windows.extend(firsts.iter().enumerate().map(|(position, first)| {
                    Window {
                        corner: corner
                            .wrapping_mul(axis.input as isize)
                            .wrapping_add_unsigned(position * axis.stride),
                        first_tap: first_tap
                            .zip(*first)
                            .map(|(outer, own)| outer * axis.taps.len() + own),
                    }
                }));
            }
            Ok(windows)
        })
    }

    /// Returns the step between the elements of a run.
    pub(super) fn stride(&self) -> usize {
        self.0[2].stride
    }

    /// Cuts row-major `positions` of consecutive planes into segments.
    #[inline(always)]
    pub(super) fn segments(&self, positions: Range<usize>) -> impl Iterator<Item = Segment> {
        let [depth, height, width] = self.0.each_ref().map(|axis| axis.output);
        let rows = positions.start / width;
        let mut plane = rows / height / depth;
        let mut row = [rows / height % depth, rows % height];
        let mut column = positions.start % width;
        let mut done = 0;
        std::iter::from_fn(move || {
            let len = (positions.len() - done).min(width - column);
            let segment =
                Segment { plane, row, columns: column..column + len, places: done..done + len };
            done += len;
            column += len;
            if column == width {
                column = 0;
                row[1] += 1;
                if row[1] == height {
                    row = [row[0] + 1, 0];
                }
                if row[0] == depth {
                    row[0] = 0;
                    plane += 1;
                }
            }
            (len > 0).then_some(segment)
        })
    }

    /// Calls `f` for each tap that meets the image in `segment`: with the tap's number, the part of the
    /// segment where it does, and the place in the plane of the first element that it meets.
    #[inline(always)]
    pub(super) fn for_each_run(
        &self,
        segment: &Segment,
        mut f: impl FnMut(usize, Range<usize>, usize),
    ) {
        let [depth, height, width] = &self.0;
        let columns = &segment.columns;
        for (depth_tap, z) in depth.meeting(segment.row[0]) {
            for (height_tap, y) in height.meeting(segment.row[1]) {
                let first_tap = (depth_tap * height.taps.len() + height_tap) * width.taps.len();
                let row = (z * height.input + y) * width.input;
                for (number, tap) in width.taps.iter().enumerate() {
                    let start = tap.outputs.start.max(columns.start);
                    let end = tap.outputs.end.min(columns.end);
                    if start < end {
                        let source = row + tap.first + (start - tap.outputs.start) * width.stride;
                        f(first_tap + number, start - columns.start..end - columns.start, source);
                    }
                }
            }
        }
    }
}

//! The direct loop, for a result whose planes each come from one plane of the input.
//!
//! What a block of the result needs is copied to a buffer, with its padding, and with the positions that a stride
//! skips set apart. Each tap then meets one run of that buffer, however short the rows are.

use std::ops::Range;
use std::sync::OnceLock;

use nd_index::kernel::{Unwritten, build_by_writing};
use nd_index::simd::vectorized_to_avx2;
use nd_index::{Array, Element, Result, scratch};

use super::geometry::{Axis, Geometry};
use super::options::NAME;
use super::patch::{Patch, Place};

/// How many results are built up in registers at a time.
pub(super) const CHUNK: usize = 32;
/// The most columns of a block, and about the most results.
const WIDTH: usize = 512;
const BLOCK: usize = 2048;
/// Taps this many positions apart share a strand, even beside a smaller block.
const NEAR: usize = 8;

/// How the elements in a window are combined.
pub(super) trait Combine<T>: Sync {
    type Output: Element;
    /// What lies outside the image.
    const PADDING: T;

    /// Returns the plane of the input that a plane of the result comes from.
    fn source(&self, plane: usize) -> usize {
        plane
    }

    /// Returns some results of a plane, from what each tap meets there.
    fn chunk<'a>(
        &self,
        plane: usize,
        taps: impl Iterator<Item = &'a [T; CHUNK]>,
    ) -> [Self::Output; CHUNK]
    where
        T: 'a;

    /// Does what is left to do to some results of a plane.
    fn finish(&self, _plane: usize, _results: &mut [Self::Output]) {}
}

/// How one axis lies in the buffer. A strand is the positions, a stride apart, that some taps meet.
struct Strands {
    /// The place in the image of each one's start, for the first position of the result.
    starts: Vec<isize>,
    /// How much longer than a block they are.
    excess: usize,
    /// For each tap, its strand and how far along that it starts.
    taps: Vec<(usize, usize)>,
}

impl Strands {
    fn new(axis: &Axis, block: usize) -> Result<Self> {
        let stride = axis.stride as isize;
        let mut sorted = scratch::collect(NAME, axis.offsets().enumerate())?;
        sorted.sort_unstable_by_key(|&(_, offset)| (offset.rem_euclid(stride), offset));
        let mut starts = scratch::with_room::<isize>(NAME, sorted.len())?;
        let mut taps = scratch::filled(NAME, sorted.len(), (0, 0))?;
        for (tap, offset) in sorted {
            let shift = |start: &isize| {
                let gap = offset.abs_diff(*start);
                let is_along = offset >= *start && gap.is_multiple_of(axis.stride);
                Some(gap / axis.stride).filter(|&shift| is_along && shift <= block.max(NEAR))
            };
            let shift = starts.last().and_then(shift).unwrap_or_else(|| {
                starts.push(offset);
                0
            });
            taps[tap] = (starts.len() - 1, shift);
        }
        Ok(Self { starts, excess: taps.iter().fold(0, |most, &(_, shift)| most.max(shift)), taps })
    }

    /// Returns which of `len` positions of a strand lie within the image, for a block at `corner`, and the place
    /// of the first of those.
    #[inline]
    fn within(axis: &Axis, start: isize, corner: usize, len: usize) -> (Range<usize>, usize) {
        let first = start + (corner * axis.stride) as isize;
        let reaching = |distance: isize| (distance.max(0) as usize).div_ceil(axis.stride).min(len);
        let inside = reaching(-first)..reaching(axis.input as isize - first);
        let place = (inside.start * axis.stride).wrapping_add_signed(first);
        (inside, place)
    }
}

/// The buffer's layout: a patch for each tap of the first axis, and each strand of the other two.
struct Patches<'a> {
    geometry: &'a Geometry,
    strands: [Strands; 2],
    /// The most rows and columns of a block.
    block: [usize; 2],
    /// The elements in a row of a patch, and in a patch.
    pitch: usize,
    patch_len: usize,
    /// Where in the buffer each tap starts.
    taps: Vec<usize>,
}

/// Some rows and columns of one layer of the result.
#[derive(Clone, Copy, PartialEq)]
struct Block {
    corner: [usize; 3],
    rows: usize,
    cols: usize,
}

impl<'a> Patches<'a> {
    fn new(geometry: &'a Geometry) -> Result<Self> {
        let [depth, height, width] = &geometry.0;
        let cols = width.output.min(WIDTH);
        let rows = if cols < width.output { 1 } else { height.output.min(BLOCK / cols) };
        let down = Strands::new(height, rows)?;
        let across = Strands::new(width, cols)?;
        let pitch = cols + across.excess;
        let patch_len = (rows + down.excess) * pitch;
        let mut taps = scratch::with_room(NAME, geometry.taps())?;
        for layer in 0..depth.offsets().len() {
            for &(row_strand, row) in &down.taps {
                let first = (layer * down.starts.len() + row_strand) * across.starts.len();
                taps.extend(
                    across
                        .taps
                        .iter()
                        .map(|&(strand, col)| (first + strand) * patch_len + row * pitch + col),
                );
            }
        }
        Ok(Self { geometry, strands: [down, across], block: [rows, cols], pitch, patch_len, taps })
    }

    fn buffer_len(&self) -> usize {
        let [down, across] = &self.strands;
        let patches = self.geometry.0[0].offsets().len() * down.starts.len() * across.starts.len();
        patches.saturating_mul(self.patch_len).saturating_add(CHUNK)
    }

    /// Returns the plane and the largest block at the start of some row-major `positions` of the result.
    fn first_block(&self, positions: &Range<usize>) -> (usize, Block) {
        let [depth, height, width] = self.geometry.0.each_ref().map(|axis| axis.output);
        let row = positions.start / width;
        let corner = [row / height % depth, row % height, positions.start % width];
        let cols = self.block[1].min(width - corner[2]).min(positions.len());
        let whole_rows = self.block[0].min(height - corner[1]).min(positions.len() / width);
        (
            row / height / depth,
            Block { corner, rows: if cols == width { whole_rows } else { 1 }, cols },
        )
    }

    /// Lists what a block needs of its plane.
    fn find_parts(&self, &Block { corner: [z, y, x], rows, cols }: &Block, parts: &mut Vec<Patch>) {
        let [depth, height, width] = &self.geometry.0;
        let [down, across] = &self.strands;
        parts.clear();
        let mut patches = (0..).step_by(self.patch_len);
        for offset in depth.offsets() {
            let (layers, layer) = Strands::within(depth, offset, z, 1);
            for &start in &down.starts {
                let (rows, top) = Strands::within(height, start, y, rows + down.excess);
                for (&start, patch) in across.starts.iter().zip(&mut patches) {
                    let (cols, left) = Strands::within(width, start, x, cols + across.excess);
                    if !(layers.is_empty() || rows.is_empty() || cols.is_empty()) {
                        let to = patch + rows.start * self.pitch + cols.start;
                        let from = (layer * height.input + top) * width.input + left;
                        parts.push(Patch {
                            rows: rows.len(),
                            cols: cols.len(),
                            in_buffer: Place { start: to, pitch: self.pitch },
                            in_image: Place {
                                start: from,
                                pitch: height.stride.wrapping_mul(width.input),
                            },
                        });
                    }
                }
            }
        }
    }

    #[inline(never)]
    fn load<T: Copy>(&self, buffer: &mut [T], plane: &[T], parts: &[Patch]) {
        let stride = self.geometry.stride();
        vectorized_to_avx2(|| {
            for part in parts {
                part.copy(buffer, plane, stride);
            }
        });
    }

    /// Writes the results at `positions`.
    fn write<T: Element, C: Combine<T>>(
        &self,
        input: &[T],
        how: &C,
        mut positions: Range<usize>,
        out: &mut Unwritten<'_, C::Output>,
    ) -> Result<()> {
        let mut buffer = scratch::filled(NAME, self.buffer_len(), C::PADDING)?;
        let chunks = (self.block[0] * self.pitch).div_ceil(CHUNK);
        let mut results = scratch::filled(NAME, chunks, [Element::ZERO; CHUNK])?;
        let mut parts = scratch::with_room(NAME, self.buffer_len() / self.patch_len)?;
        let mut loaded = None;
        while !positions.is_empty() {
            let (plane, block) = self.first_block(&positions);
            // Small planes are one block each, whose padding stays where it is.
            if loaded != Some(block) {
                if loaded.replace(block).is_some() {
                    buffer.fill(C::PADDING);
                }
                self.find_parts(&block, &mut parts);
            }
            self.load(&mut buffer, &input[how.source(plane) * self.geometry.inputs()..], &parts);
            let count = ((block.rows - 1) * self.pitch + block.cols).div_ceil(CHUNK);
            vectorized_to_avx2(|| {
                for (first, results) in (0..).step_by(CHUNK).zip(&mut results[..count]) {
                    let rest = &buffer[first..];
                    let run = |&tap: &usize| {
                        rest[tap..].first_chunk().expect("the buffer has a chunk to spare")
                    };
                    *results = how.chunk(plane, self.taps.iter().map(run));
                }
                how.finish(plane, results[..count].as_flattened_mut());
            });
            out.copy_rows(results.as_flattened(), self.pitch, [block.rows, block.cols]);
            positions.start += block.rows * block.cols;
        }
        Ok(())
    }
}

/// Returns the channels-first array of `shape`, from the row-major planes in `input`.
#[inline(never)]
pub(super) fn combine<T: Element, C: Combine<T>>(
    input: &[T],
    geometry: &Geometry,
    shape: &[usize],
    how: &C,
) -> Result<Array<C::Output>> {
    if shape.contains(&0) {
        return Array::try_zeros(shape);
    }
    let patches = Patches::new(geometry)?;
    let len = shape.iter().fold(1_usize, |len, &each| len.saturating_mul(each));
    let work = len.saturating_mul(geometry.taps().div_ceil(2).saturating_add(4));
    // A task takes enough blocks to repay its buffers.
    let block = patches.block[0] * patches.block[1];
    let unit = (4 * BLOCK).next_multiple_of(block);
    let failure = OnceLock::new();
    let result = build_by_writing(NAME, shape, (unit, work), &|units, out| {
        let positions = units.start * unit..len.min(units.end * unit);
        if let Err(error) = patches.write(input, how, positions, out) {
            out.zeros(usize::MAX);
            _ = failure.set(error);
        }
    });
    failure.into_inner().map_or(result, Err)
}

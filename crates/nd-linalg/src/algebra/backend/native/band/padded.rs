//! A working copy of a matrix, padded with zeros so that a pass over it has no odd ends.

use faer::MatRef;
use nd_index::simd::vectorized;
use nd_index::threads::{split_mut, thread_count};
use nd_index::{Element, Result, scratch};

/// How many rows are taken together.
pub(super) const LANES: usize = 8;
/// How many columns are taken together. It divides [`LANES`].
pub(super) const GROUP: usize = 4;
/// The fewest elements that repay a thread.
const SHARE: usize = 1 << 13;

/// The columns of one group.
pub(super) type Columns<'a, T> = [&'a mut [[T; LANES]]; GROUP];

/// Zeros that start on a cache line.
pub(super) struct Aligned<T> {
    storage: Vec<T>,
    range: std::ops::Range<usize>,
}

impl<T: Element> Aligned<T> {
    pub(super) fn zeros(len: usize) -> Result<Self> {
        let storage = scratch::filled("decompose", len + 64 / size_of::<T>(), T::ZERO)?;
        let start = storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        Ok(Self { storage, range: start..start + len })
    }
}

impl<T> std::ops::Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.range.clone()]
    }
}

impl<T> std::ops::DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.range.clone()]
    }
}

pub(super) struct Padded<T> {
    elements: Aligned<T>,
    /// With padding, as is `cols`.
    pub(super) rows: usize,
    pub(super) cols: usize,
    /// An odd number of cache lines, which spreads the columns over the cache's sets.
    pitch: usize,
    /// What each thread adds up in a pass.
    sums: Vec<Aligned<T>>,
}

impl<T: super::Field> Padded<T> {
    /// Copies `a`. Each pass will add up `sums` values for each row and each column.
    pub(super) fn new(a: MatRef<'_, T>, sums: [usize; 2]) -> Result<Self> {
        let [rows, cols] = [a.nrows(), a.ncols()].map(|len| len.next_multiple_of(LANES));
        let line = 64 / size_of::<T>();
        let pitch = (rows.div_ceil(line) | 1) * line;
        let mut elements = Aligned::zeros(pitch * cols)?;
        faer::MatMut::from_column_major_slice_with_stride_mut(
            &mut elements,
            a.nrows(),
            a.ncols(),
            pitch,
        )
        .copy_from(a);
        let threads = if rows * cols < 2 * SHARE { 1 } else { thread_count() };
        let sums = (0..threads).map(|_| Aligned::zeros(sums[0] * rows + sums[1] * cols));
        Ok(Self { elements, rows, cols, pitch, sums: sums.collect::<Result<_>>()? })
    }

    pub(super) fn column(&mut self, number: usize) -> &mut [T] {
        &mut self.elements[number * self.pitch..][..self.rows]
    }

    /// Calls `f` with each group from the one that holds column `first`, the number of its first
    /// column, and sums to add to. If `is_triangle`, the work falls to nothing at the last column.
    pub(super) fn pass(
        &mut self,
        first: usize,
        is_triangle: bool,
        f: impl Fn(Columns<'_, T>, usize, &mut [T]) + Sync,
    ) -> &mut [T] {
        let (rows, cols, pitch, mut start) =
            (self.rows, self.cols, self.pitch, first / GROUP * GROUP);
        let (width, mut rest) = (cols - start, &mut self.elements[start * pitch..]);
        let area = width * (rows - start) / (1 + usize::from(is_triangle));
        let count = (area / SHARE).clamp(1, self.sums.len());
        let mut parts = Vec::with_capacity(count);
        for (later, sums) in (0..count).rev().zip(&mut self.sums) {
            let left = later as f64 / count as f64;
            let left = width as f64 * if is_triangle { left.sqrt() } else { left };
            let (end, part) = (cols - left as usize / GROUP * GROUP, std::mem::take(&mut rest));
            let (part, others) = part.split_at_mut((end - start) * pitch);
            parts.push((start, part, sums));
            (start, rest) = (end, others);
        }
        split_mut(&mut parts, 1, 8 * area, |_, parts| {
            for (start, part, sums) in parts {
                sums.fill(T::ZERO);
                for (group, first) in part.chunks_mut(GROUP * pitch).zip((*start..).step_by(GROUP))
                {
                    let mut columns =
                        group.chunks_mut(pitch).map(|column| column[..rows].as_chunks_mut().0);
                    f(std::array::from_fn(|_| columns.next().unwrap_or_default()), first, sums);
                }
            }
        });
        let (total, others) = self.sums[..count].split_first_mut().expect("there is a part");
        for other in others {
            vectorized(|| total.iter_mut().zip(other.iter()).for_each(|(total, &x)| *total += x));
        }
        total
    }
}

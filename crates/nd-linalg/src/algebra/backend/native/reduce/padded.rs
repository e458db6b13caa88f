//! A working copy of a matrix, padded with zeros so that a pass over it has no odd ends.

use faer::{MatMut, MatRef};
use nd_index::simd::vectorized;
use nd_index::threads::{split_mut, thread_count};
use nd_index::{Element, Result, scratch};

use crate::algebra::backend::native::product::copy_columns;

/// How many rows are taken together.
pub(crate) const LANES: usize = 8;
/// How many columns are taken together. It divides [`LANES`].
pub(super) const GROUP: usize = 4;
/// The fewest elements that repay a thread.
const SHARE: usize = 1 << 13;
/// Fetching an element from another core's cache takes about as long as a pass over so many.
const FETCH: usize = 3;

/// The columns of one group.
pub(super) type Columns<'a, T> = [&'a mut [[T; LANES]]; GROUP];

/// Zeros that start on a cache line.
pub(crate) struct Aligned<T> {
    storage: Vec<T>,
    range: std::ops::Range<usize>,
}

impl<T: Element> Aligned<T> {
    pub(crate) fn zeros(len: usize) -> Result<Self> {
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

/// Returns how far apart to lay columns of so many rows: an odd number of cache lines, which spreads them over the cache's sets.
pub(crate) fn pitch_for<T>(rows: usize) -> usize {
    let line = 64 / size_of::<T>();
    (rows.div_ceil(line) | 1) * line
}

pub(super) struct Padded<T> {
    elements: Aligned<T>,
    /// With padding, as is `cols`.
    pub(super) rows: usize,
    pub(super) cols: usize,
    pitch: usize,
    /// What each thread adds up for the rows in a pass.
    sums: Vec<Aligned<T>>,
}

impl<T: super::Field> Padded<T> {
    pub(super) fn new(a: MatRef<'_, T>) -> Result<Self> {
        let [rows, cols] = [a.nrows(), a.ncols()].map(|len| len.next_multiple_of(LANES));
        let pitch = pitch_for::<T>(rows);
        let mut elements = Aligned::zeros(pitch * cols)?;
        let (height, width) = a.shape();
        copy_columns(
            MatMut::from_column_major_slice_with_stride_mut(&mut elements, height, width, pitch),
            a,
        );
        let threads = (rows * cols / SHARE).clamp(1, thread_count());
        let sums = (0..threads).map(|_| Aligned::zeros(rows));
        Ok(Self { elements, rows, cols, pitch, sums: sums.collect::<Result<_>>()? })
    }

    pub(super) fn column(&mut self, number: usize) -> &mut [T] {
        &mut self.elements[number * self.pitch..][..self.rows]
    }

    /// Calls `f` with each group from the one that holds column `first`. `f` also gets the number of the
    /// group's first column, its place in `notes`, and sums for the rows to add to. Returns those sums from row `top` on,
    /// with zeros before. If `is_triangle`, the work falls to nothing at the last column.
    pub(super) fn pass<N: Send>(
        &mut self,
        [top, first]: [usize; 2],
        is_triangle: bool,
        notes: &mut [N],
        f: impl Fn(Columns<'_, T>, usize, &mut N, &mut [T]) + Sync,
    ) -> &mut [T] {
        let Self { rows, cols, pitch, .. } = *self;
        let mut start = first / GROUP * GROUP;
        let width = cols - start;
        let area = width * (rows - top.min(start)) / (1 + usize::from(is_triangle));
        // The caller adds up each thread's sums, so the best number of threads grows only as a root.
        let count =
            (area / SHARE).min((area / rows / FETCH).isqrt().max(2)).clamp(1, self.sums.len());
        let mut rest = &mut self.elements[start * pitch..];
        let mut notes = &mut notes[start / GROUP..];
        let mut parts = Vec::with_capacity(count);
        for (later, sums) in (0..count).rev().zip(&mut self.sums) {
            let left = later as f64 / count as f64;
            let left = width as f64 * if is_triangle { left.sqrt() } else { left };
            let end = cols - left as usize / GROUP * GROUP;
            let part = rest.split_off_mut(..(end - start) * pitch);
            let own = notes.split_off_mut(..(end - start) / GROUP);
            parts.extend(part.zip(own).map(|(part, own)| (start, part, own, sums)));
            start = end;
        }
        split_mut(&mut parts, 1, 8 * area, |_, parts| {
            for (start, part, notes, sums) in parts {
                sums[top.saturating_sub(1) / LANES * LANES..].fill(T::ZERO);
                let groups = part.chunks_mut(GROUP * pitch).zip(notes.iter_mut());
                for ((group, note), number) in groups.zip((*start..).step_by(GROUP)) {
                    let mut columns =
                        group.chunks_mut(pitch).map(|column| column[..rows].as_chunks_mut().0);
                    let columns = std::array::from_fn(|_| columns.next().unwrap_or_default());
                    f(columns, number, note, sums);
                }
            }
        });
        let (total, others) = self.sums[..count].split_first_mut().expect("there is a part");
        total[..top].fill(T::ZERO);
        for other in others {
            let pairs = total[top..].iter_mut().zip(&other[top..]);
            vectorized(|| pairs.for_each(|(total, &x)| *total += x));
        }
        total
    }
}

//! Running totals. The array is taken as slabs, in which each row follows the one before along the axis.

use nd_index::kernel::{Unwritten, blank, build_by_writing, build_in_chunks, or_panic};
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{FEWEST_SHARERS, split_mut, thread_count};
use nd_index::{Array, ArrayRef, ArrayViewMut, During, Element, Result};

use crate::wide::{elements, elements_mut};

/// How many running totals are kept at a time, across a later axis.
const STRIP: usize = 1024;
/// The fewest that a thread takes, where threads share a slab.
const NARROWEST_STRIP: usize = 128;
/// Shorter rows than this do not repay starting a loop on each.
const LONG_ROW: usize = 8;
/// So many short rows stay in the first-level cache while each of their columns is gone down.
const CACHED_ROWS: usize = 128;

/// Returns the running totals, which build up as `A`.
#[inline(never)]
pub(super) fn scan<T: Element, A: Element, U: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
    f: impl Fn(A, A) -> A + Sync,
) -> Result<Array<U>> {
    if array.is_empty() {
        return Array::try_zeros(array.shape()).during(operation);
    }
    let width = array.shape()[axis + 1..].iter().product::<usize>();
    let slab = array.shape()[axis] * width;
    let rows = array.row_major_in(operation)?;
    let all = elements(&rows);
    if width < LONG_ROW {
        let work = all.len().saturating_mul(4);
        return build_by_writing(operation, array.shape(), (slab, work), &|slabs, out| {
            for slab in all[slabs.start * slab..slabs.end * slab].chunks_exact(slab) {
                down_columns(slab, width, out, &f);
            }
        });
    }
    let threads_each = thread_count() / (all.len() / slab);
    if threads_each < FEWEST_SHARERS || width < 2 * NARROWEST_STRIP {
        return build_in_chunks(operation, array.shape(), (slab, all.len()), &|slabs, out| {
            let mut totals = [A::ZERO; STRIP];
            for (out, slab) in
                out.chunks_exact_mut(slab).zip(all[slabs.start * slab..].chunks_exact(slab))
            {
                for first in (0..width).step_by(STRIP) {
                    let outs = out[first..].chunks_mut(width);
                    down_strip(
                        outs.zip(slab[first..].chunks(width)),
                        &mut totals[..STRIP.min(width - first)],
                        &f,
                    );
                }
            }
        });
    }
    let strip = width.div_ceil(threads_each).next_multiple_of(NARROWEST_STRIP).min(STRIP);
    let mut results = blank(operation, array.shape())?;
    let mut strips = Vec::new();
    for (out, slab) in elements_mut(&mut results).chunks_exact_mut(slab).zip(all.chunks_exact(slab))
    {
        let out = ArrayViewMut::from_slice([slab.len() / width, width], out)?;
        strips.extend(
            out.into_chunks(strip, 1)?.zip((0..width).step_by(strip).map(|first| &slab[first..])),
        );
    }
    split_mut(&mut strips, 1, all.len(), |_, strips| {
        for (out, slab) in strips {
            let totals = &mut [A::ZERO; STRIP][..out.shape()[1]];
            let outs = or_panic(out.rows_mut())
                .map(|row| row.into_mut_slice().expect("a row has no gaps"));
            down_strip(outs.zip(slab.chunks(width)), totals, &f);
        }
    });
    drop(strips);
    Ok(results)
}

/// Writes the totals of a slab of short rows. Each column's stays in a register.
#[inline(always)]
fn down_columns<T: Element, A: Element, U: Element>(
    slab: &[T],
    width: usize,
    out: &mut Unwritten<'_, U>,
    f: &impl Fn(A, A) -> A,
) {
    let (first, rest) = slab.split_at(width);
    out.write(first, |x| x.cast::<A>().cast());
    if let [first] = first {
        let mut total = first.cast::<A>();
        out.write(rest, |x| {
            total = f(total, x.cast());
            total.cast()
        });
        return;
    }
    let mut totals = [A::ZERO; LONG_ROW];
    totals.iter_mut().zip(first).for_each(|(total, x)| *total = x.cast());
    for rows in rest.chunks(CACHED_ROWS * width) {
        let out = &mut out.zeros(rows.len())[..rows.len()];
        for (column, saved) in totals[..width].iter_mut().enumerate() {
            let mut total = *saved;
            let mut place = column;
            while place < rows.len() {
                total = f(total, rows[place].cast());
                out[place] = total.cast();
                place += width;
            }
            *saved = total;
        }
    }
}

/// Writes the totals of the start of each row, which is as long as the room for `totals`.
#[inline(always)]
fn down_strip<'a, T: Element, A: Element, U: Element>(
    rows: impl Iterator<Item = (&'a mut [U], &'a [T])>,
    totals: &mut [A],
    f: &impl Fn(A, A) -> A,
) {
    vectorized_to_avx2(|| {
        for (number, (out, row)) in rows.enumerate() {
            for (total, (out, x)) in totals.iter_mut().zip(out.iter_mut().zip(row)) {
                *total = if number == 0 { x.cast() } else { f(*total, x.cast()) };
                *out = total.cast();
            }
        }
    });
}

//! Running totals. The array is taken as slabs, in which each row follows the one before along the axis.

use std::ops::Range;

use nd_index::kernel::{Unwritten, blank, build_by_writing, build_in_chunks, or_panic};
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{FEWEST_SHARERS, split_mut, thread_count};
use nd_index::{Array, ArrayRef, ArrayViewMut, During, Element, Result};

use crate::wide::{elements, elements_mut, is_inexact};

/// How many running totals are kept at a time, across a later axis.
const STRIP: usize = 1024;
/// The fewest that a thread takes, where threads share a slab.
const NARROWEST_STRIP: usize = 128;
/// Shorter rows than this do not repay starting a loop on each.
const LONG_ROW: usize = 8;
/// So many short rows stay in the first-level cache while each of their columns is gone down.
const CACHED_ROWS: usize = 128;
/// A shorter lane than this does not repay a loop of its own.
const LONG_LANE: usize = 32;
/// So many elements are combined among themselves before they meet the total, where each step is slow.
const GROUP: usize = 8;
/// The elements in a block, where threads share a lone slab.
const BLOCK: usize = 1 << 15;

/// How the steps of a scan may be grouped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grouping {
    /// Each follows the one before, since rounding depends on it.
    InOrder,
    /// Every grouping gives the same bits, and the results hold the totals exactly. That is so for `greater` and `lesser`
    /// of floats, since they keep the later of two zeros, and turn any earlier NaN into the same one.
    Any,
}

impl Grouping {
    pub(super) const fn of_arithmetic<T: Element>() -> Self {
        if is_inexact::<T>() { Self::InOrder } else { Self::Any }
    }
}

/// Returns the running totals, which build up as `A`.
#[inline(never)]
pub(super) fn scan<T: Element, A: Element, U: Element>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
    grouping: Grouping,
    f: impl Fn(A, A) -> A + Sync,
) -> Result<Array<U>> {
    if array.is_empty() {
        return Array::try_zeros(array.shape()).during(operation);
    }
    let width = array.shape()[axis + 1..].iter().product::<usize>();
    let slab = array.shape()[axis] * width;
    let rows = array.row_major_in(operation)?;
    let all = elements(&rows);
    let threads_each = thread_count() / (all.len() / slab);
    let has_strips = width >= 2 * NARROWEST_STRIP;
    if threads_each < FEWEST_SHARERS || !has_strips {
        // A tall slab is cut into blocks, which are scanned as if they were slabs, and then joined.
        let is_cut = grouping == Grouping::Any
            && slab == all.len()
            && slab / BLOCK >= FEWEST_SHARERS
            && threads_each >= FEWEST_SHARERS;
        let block = if is_cut { BLOCK.next_multiple_of(width) } else { slab };
        let mut results = by_slabs(operation, (array.shape(), all), [block, width], grouping, &f)?;
        if is_cut {
            join_blocks(elements_mut(&mut results), [block, width], &f);
        }
        return Ok(results);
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

/// Returns the totals within each `slab` of elements, of which the last may be short. Threads take whole slabs.
#[inline(always)]
fn by_slabs<T: Element, A: Element, U: Element>(
    operation: &'static str,
    (shape, all): (&[usize], &[T]),
    [slab, width]: [usize; 2],
    grouping: Grouping,
    f: &(impl Fn(A, A) -> A + Sync),
) -> Result<Array<U>> {
    let some = |slabs: Range<usize>| &all[slabs.start * slab..all.len().min(slabs.end * slab)];
    if width < LONG_ROW {
        return build_by_writing(
            operation,
            shape,
            (slab, all.len().saturating_mul(4)),
            &|slabs, out| {
                if width == 1 && slab < LONG_LANE {
                    return along_short_lanes(some(slabs), slab, out, f);
                }
                for slab in some(slabs).chunks(slab) {
                    match width {
                        1 => along_lane(slab, grouping, out, f),
                        _ => down_columns(slab, width, out, f),
                    }
                }
            },
        );
    }
    build_in_chunks(operation, shape, (slab, all.len()), &|slabs, out| {
        let mut totals = [A::ZERO; STRIP];
        for (out, slab) in out.chunks_mut(slab).zip(some(slabs).chunks(slab)) {
            for first in (0..width).step_by(STRIP) {
                let rows = out[first..].chunks_mut(width).zip(slab[first..].chunks(width));
                down_strip(rows, &mut totals[..STRIP.min(width - first)], f);
            }
        }
    })
}

/// Turns the totals within each `block` into those from the start.
fn join_blocks<A: Element, U: Element>(
    results: &mut [U],
    [block, width]: [usize; 2],
    f: &(impl Fn(A, A) -> A + Sync),
) {
    let join = |earlier: &[U], row: &mut [U]| {
        row.iter_mut()
            .zip(earlier)
            .for_each(|(x, earlier)| *x = f(earlier.cast(), x.cast()).cast());
    };
    let work = results.len();
    let mut blocks = results.chunks_mut(block);
    let Some(first) = blocks.next() else { return };
    let mut earlier = &first[block - width..];
    let mut tasks = Vec::new();
    for block in blocks {
        let (rest, last) = block.split_at_mut(block.len() - width);
        join(earlier, last);
        tasks.push((earlier, rest));
        earlier = last;
    }
    split_mut(&mut tasks, 1, work, |_, tasks| {
        for (earlier, rest) in tasks {
            // Repeated, the row makes one long loop.
            let repeated = earlier.repeat(STRIP / width);
            rest.chunks_mut(repeated.len()).for_each(|rows| join(&repeated, rows));
        }
    });
}

#[inline(always)]
fn along_lane<T: Element, A: Element, U: Element>(
    lane: &[T],
    grouping: Grouping,
    out: &mut Unwritten<'_, U>,
    f: &impl Fn(A, A) -> A,
) {
    let (first, mut rest) = lane.split_at(1);
    let mut total = first[0].cast::<A>();
    out.write(first, |_| total.cast());
    if A::DTYPE.is_float() && grouping == Grouping::Any {
        let groups;
        (groups, rest) = rest.as_chunks::<GROUP>();
        for group in groups {
            let mut within = group.map(Element::cast::<A>);
            (1..GROUP).for_each(|i| within[i] = f(within[i - 1], within[i]));
            out.write(&within, |x| f(total, x).cast());
            total = f(total, within[GROUP - 1]);
        }
    }
    out.write(rest, |x| {
        total = f(total, x.cast());
        total.cast()
    });
}

/// Writes the totals of lanes of `len`.
#[inline(always)]
fn along_short_lanes<T: Element, A: Element, U: Element>(
    lanes: &[T],
    len: usize,
    out: &mut Unwritten<'_, U>,
    f: &impl Fn(A, A) -> A,
) {
    for lanes in lanes.chunks(CACHED_ROWS * len) {
        for (out, lane) in out.zeros(lanes.len()).chunks_exact_mut(len).zip(lanes.chunks_exact(len))
        {
            let mut total = lane[0].cast::<A>();
            out[0] = total.cast();
            for (out, x) in out[1..].iter_mut().zip(&lane[1..]) {
                total = f(total, x.cast());
                *out = total.cast();
            }
        }
    }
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

//! Totals by bin. Each part of the elements has totals of its own, so that threads can share them.

use std::ops::AddAssign;

use nd_index::threads::{split_mut, thread_count, try_split_mut};
use nd_index::{Array, During, Element, Result};

/// Writes the bins of the elements from a row-major position on. One that is past the last stands for none.
pub(super) type Locate<'a> = &'a (dyn Fn(usize, &mut [usize]) + Sync);

/// How many elements are located at a time.
pub(super) const PIECE: usize = 512;
/// What an element costs, in additions.
pub(super) const COST: usize = 8;

/// Returns into how many parts to cut so many elements, where each part makes so many `totals`. The threads have no say in
/// it, so that they do not change the rounding.
pub(super) fn parts(len: usize, totals: usize) -> usize {
    /// The fewest elements in a part.
    const SHORTEST: usize = 1 << 15;
    /// The fewest elements that repay one of a part's totals.
    const FULLEST: usize = 16;
    const MOST: usize = 64;
    (len / SHORTEST.max(totals.saturating_mul(FULLEST))).clamp(1, MOST)
}

/// Counts which of so many bins `len` elements are in.
pub(super) fn tally(
    operation: &'static str,
    len: usize,
    bins: usize,
    locate: Locate<'_>,
) -> Result<Vec<i64>> {
    /// The fewest elements for each bin that repay a thread's counts.
    const FULLEST: usize = 4;
    let threads = (len / FULLEST / bins.max(1)).clamp(1, thread_count());
    add_up([len, bins, threads], locate, |_| 1).during(operation)
}

/// Adds up the weights in each of so many bins.
pub(super) fn weigh(weights: &[f64], bins: usize, locate: Locate<'_>) -> Result<Vec<f64>> {
    let len = weights.len();
    add_up([len, bins, parts(len, bins)], locate, |position| weights[position])
}

fn add_up<C: Element + AddAssign>(
    [len, bins, parts]: [usize; 3],
    locate: Locate<'_>,
    weight: impl Fn(usize) -> C + Sync,
) -> Result<Vec<C>> {
    let share = len.div_ceil(parts);
    let mut tables = vec![Vec::new(); parts];
    try_split_mut(&mut tables, 1, len.saturating_mul(COST), |numbers, tables| {
        let mut room = [0; PIECE];
        for (totals, number) in tables.iter_mut().zip(numbers) {
            *totals = Array::<C>::try_zeros([bins])?.into_vec();
            let totals = &mut totals[..];
            let end = len.min((number + 1) * share);
            for first in (number * share..end).step_by(PIECE) {
                let piece = &mut room[..PIECE.min(end - first)];
                locate(first, piece);
                for (position, &bin) in (first..).zip(&*piece) {
                    if let Some(total) = totals.get_mut(bin) {
                        *total += weight(position);
                    }
                }
            }
        }
        Ok(())
    })?;
    let mut totals = tables.remove(0);
    split_mut(&mut totals, 1, 2 * bins * tables.len(), |bins, totals| {
        for table in &tables {
            totals.iter_mut().zip(&table[bins.clone()]).for_each(|(total, &more)| *total += more);
        }
    });
    Ok(totals)
}

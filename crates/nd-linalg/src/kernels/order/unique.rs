//! Distinct elements.

#![allow(clippy::missing_errors_doc)]

use nd_index::kernel::build_by_writing;
use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, ArrayView, During, Order, Ordered, Result, scratch};

use super::compare;
use super::sort::{argsort, sort_slice};

/// About what sorting by comparisons costs for each part, in additions.
const COMPARING: usize = 200;

/// The result of [`unique_all`](super::SortExt::unique_all).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unique<T: Ordered> {
    /// The distinct elements, sorted.
    pub values: Array<T>,
    /// How often each occurs.
    pub counts: Array<i64>,
    /// The row-major position where each first occurs. Sorting by these gives ND4J's order.
    pub indices: Array<i64>,
    /// For each element of the array, its position in `values`.
    pub inverse: Array<i64>,
}

/// As [`SortExt::unique`](super::SortExt::unique).
pub fn unique<T: Ordered>(array: &ArrayRef<T>) -> Result<Array<T>> {
    let mut elements = array.copy_in("unique", Order::C)?.into_vec();
    sort_slice(&mut elements);
    elements.dedup_by(|a, b| compare(a, b).is_eq());
    elements.shrink_to_fit();
    Ok(elements.into())
}

/// As [`SortExt::unique_all`](super::SortExt::unique_all).
pub fn unique_all<T: Ordered>(array: &ArrayRef<T>) -> Result<Unique<T>> {
    const NAME: &str = "unique_all";
    let flat = array.reshape([array.len()])?;
    let order = argsort(&flat, 0)?.into_vec();
    let sorted = |place: usize| &flat[[order[place]]];
    let found = gather_equals(NAME, &flat, 0, &order, |place| {
        compare(sorted(place - 1), sorted(place)).is_eq()
    })?;
    Ok(Unique { inverse: found.inverse.into_reshape(array.shape())?, ..found })
}

pub(super) fn unique_axis<T: Ordered>(array: &ArrayRef<T>, axis: usize) -> Result<Unique<T>> {
    const NAME: &str = "unique_axis";
    let moved = array.move_axis(axis, 0)?;
    let parts = moved.row_major_in(NAME)?;
    let len = array.shape()[axis];
    let width = array.len().checked_div(len).unwrap_or(0);
    let mut order = match width {
        0 => scratch::collect(NAME, (0..len).map(|number| number as i64))?,
        _ => argsort(&parts.reshape([len, width])?.column(0)?, 0).during(NAME)?.into_vec(),
    };
    let parts = crate::wide::elements(&parts);
    let part = |number: i64| &parts[number as usize * width..][..width];
    let ordering = |a: i64, b: i64, depth: usize| {
        let pairs = part(a).iter().zip(part(b)).take(depth);
        pairs.map(|(x, y)| compare(x, y)).find(|each| each.is_ne())
    };
    // The parts that tie on their first elements are ordered by the rest.
    let mut ties = Vec::new();
    for run in order.chunk_by_mut(|&a, &b| ordering(a, b, 1).is_none()).filter(|run| run.len() > 1)
    {
        scratch::reserve(NAME, &mut ties, 1)?;
        ties.push(run);
    }
    split_mut(&mut ties, 1, len.saturating_mul(COMPARING), |_, runs| {
        for run in runs {
            run.sort_unstable_by(|&a, &b| ordering(a, b, width).unwrap_or(a.cmp(&b)));
        }
    });
    gather_equals(NAME, array, axis, &order, |place| {
        ordering(order[place - 1], order[place], width).is_none()
    })
}

/// Returns the distinct positions of `axis`, given the stable `order` that sorts them, and a test of whether one of its places
/// but the first `repeats` the one before.
fn gather_equals<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
    order: &[i64],
    repeats: impl Fn(usize) -> bool + Sync,
) -> Result<Unique<T>> {
    let len = order.len();
    let is_new =
        build_by_writing(operation, &[len], (1, len.saturating_mul(8)), &|places, out| {
            out.write_positions(places, |place| place == 0 || !repeats(place));
        })?;
    let starts = is_new.try_flatnonzero().during(operation)?.into_vec();
    let counts =
        build_by_writing(operation, &[starts.len()], (1, 2 * starts.len()), &|runs, out| {
            out.write_positions(runs, |run| {
                starts.get(run + 1).unwrap_or(&(len as i64)) - starts[run]
            });
        })?;
    let indices = ArrayView::from(order).take(&starts, 0).during(operation)?;
    let mut inverse = scratch::filled(operation, len, 0)?;
    let mut number = -1;
    for (&position, &is_new) in order.iter().zip(crate::wide::elements(&is_new)) {
        number += i64::from(is_new);
        inverse[position as usize] = number;
    }
    Ok(Unique { values: array.take(&indices, axis)?, counts, indices, inverse: inverse.into() })
}

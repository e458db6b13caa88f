//! Distinct elements.

#![allow(clippy::missing_errors_doc)]

use std::cmp::Ordering;

use nd_index::{Array, ArrayRef, Order, Ordered, Result, scratch};

use super::compare;
use super::sort::{argsort, sort_slice};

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
    let found =
        gather_equals(NAME, &flat, 0, &order, |a, b| compare(&flat[[a]], &flat[[b]]).is_eq())?;
    Ok(Unique { inverse: found.inverse.into_reshape(array.shape())?, ..found })
}

pub(super) fn unique_axis<T: Ordered>(array: &ArrayRef<T>, axis: usize) -> Result<Unique<T>> {
    const NAME: &str = "unique_axis";
    let moved = array.move_axis(axis, 0)?;
    let parts = moved.row_major_in(NAME)?;
    let len = array.shape()[axis];
    let width = array.len().checked_div(len).unwrap_or(0);
    let parts = crate::wide::elements(&parts);
    let part = |number: i64| &parts[number as usize * width..][..width];
    let ordering = |a: i64, b: i64| {
        part(a).iter().zip(part(b)).map(|(x, y)| compare(x, y)).find(|each| each.is_ne())
    };
    let order = stable_order(NAME, len, &ordering)?;
    gather_equals(NAME, array, axis, &order, |a, b| ordering(a, b).is_none())
}

/// Returns the numbers below `len`, sorted by an `ordering` that is `None` for equals.
fn stable_order(
    operation: &'static str,
    len: usize,
    ordering: &dyn Fn(i64, i64) -> Option<Ordering>,
) -> Result<Vec<i64>> {
    let mut order = scratch::collect(operation, (0..len).map(|number| number as i64))?;
    order.sort_unstable_by(|&a, &b| ordering(a, b).unwrap_or(a.cmp(&b)));
    Ok(order)
}

/// Returns the distinct positions of `axis`, given the stable `order` that sorts them.
fn gather_equals<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
    order: &[i64],
    are_equal: impl Fn(i64, i64) -> bool,
) -> Result<Unique<T>> {
    let mut counts = Vec::new();
    let mut firsts = Vec::new();
    let mut inverse = scratch::filled(operation, order.len(), 0)?;
    for (run, number) in order.chunk_by(|&a, &b| are_equal(a, b)).zip(0..) {
        scratch::reserve(operation, &mut counts, 1)?;
        scratch::reserve(operation, &mut firsts, 1)?;
        counts.push(run.len() as i64);
        firsts.push(run[0]);
        run.iter().for_each(|&position| inverse[position as usize] = number);
    }
    Ok(Unique {
        values: array.take(&firsts, axis)?,
        counts: counts.into(),
        indices: firsts.into(),
        inverse: inverse.into(),
    })
}

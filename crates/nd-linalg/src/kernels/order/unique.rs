//! Distinct elements.

#![allow(clippy::missing_errors_doc)]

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
    let mut counts = Vec::new();
    let mut firsts = Vec::new();
    let mut inverse = scratch::filled(NAME, order.len(), 0)?;
    for (run, number) in order.chunk_by(|&a, &b| compare(&flat[[a]], &flat[[b]]).is_eq()).zip(0..) {
        scratch::reserve(NAME, &mut counts, 1)?;
        scratch::reserve(NAME, &mut firsts, 1)?;
        counts.push(run.len() as i64);
        firsts.push(run[0]);
        run.iter().for_each(|&position| inverse[position as usize] = number);
    }
    Ok(Unique {
        values: flat.take(&firsts, 0)?,
        counts: counts.into(),
        indices: firsts.into(),
        inverse: Array::from_vec(array.shape(), inverse)?,
    })
}

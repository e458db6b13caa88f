//! Distinct elements.

use nd_index::kernel::or_panic;
use nd_index::{Array, ArrayRef, Ordered};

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

pub(super) fn values<T: Ordered>(array: &ArrayRef<T>) -> Array<T> {
    let mut elements = array.to_vec();
    sort_slice(&mut elements);
    elements.dedup_by(|a, b| compare(a, b).is_eq());
    elements.shrink_to_fit();
    elements.into()
}

pub(super) fn all<T: Ordered>(array: &ArrayRef<T>) -> Unique<T> {
    let flat = array.ravel();
    let order = or_panic(argsort(&flat, 0)).into_vec();
    let (mut counts, mut firsts, mut inverse) = (Vec::new(), Vec::new(), vec![0; order.len()]);
    for (run, number) in order.chunk_by(|&a, &b| compare(&flat[[a]], &flat[[b]]).is_eq()).zip(0..) {
        counts.push(run.len() as i64);
        firsts.push(run[0]);
        run.iter().for_each(|&position| inverse[position as usize] = number);
    }
    Unique {
        values: or_panic(flat.take(&firsts, 0)),
        counts: counts.into(),
        indices: firsts.into(),
        inverse: or_panic(Array::from_vec(array.shape(), inverse)),
    }
}

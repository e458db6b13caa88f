//! Sorting lanes.

use nd_index::internal::split_mut;
use nd_index::{Array, ArrayRef, Ordered, Result};

use super::compare;
use crate::groups::map_lanes;

/// About what sorting costs for each element, in additions.
const COST: usize = 100;

pub(super) fn sort_slice<T: Ordered>(elements: &mut [T]) {
    elements.sort_unstable_by(compare);
}

pub(super) fn sort<T: Ordered>(array: &mut ArrayRef<T>, axis: usize) -> Result<()> {
    let (len, is_last, work) =
        (array.shape()[axis], axis + 1 == array.rank(), array.len().saturating_mul(COST));
    match array.as_slice_mut() {
        Some(elements) if is_last && len > 0 => {
            split_mut(elements, len, work, |_, lanes| {
                lanes.chunks_exact_mut(len).for_each(sort_slice)
            });
            Ok(())
        }
        _ => array.assign(sorted("sort", array, axis)?),
    }
}

pub(super) fn sorted<T: Ordered>(
    operation: &'static str,
    array: &ArrayRef<T>,
    axis: usize,
) -> Result<Array<T>> {
    map_lanes(operation, array, (axis, array.shape()[axis]), COST, |(), lane, out| {
        lane.for_each(|i, x| out[i] = x);
        sort_slice(out);
    })
}

pub(super) fn argsort<T: Ordered>(array: &ArrayRef<T>, axis: usize) -> Result<Array<i64>> {
    map_lanes(
        "argsort",
        array,
        (axis, array.shape()[axis]),
        COST,
        |pairs: &mut Vec<(T, usize)>, lane, out| {
            pairs.clear();
            pairs.reserve_exact(out.len());
            lane.for_each(|i, x| pairs.push((x, i)));
            pairs.sort_by(|a, b| compare(&a.0, &b.0));
            out.iter_mut().zip(pairs).for_each(|(out, pair)| *out = pair.1 as i64);
        },
    )
}

//! The greatest few of each lane.

use nd_index::{Array, ArrayRef, Error, Ordered, Result};

use super::{compare, precedes};
use crate::groups::map_lanes;

/// The result of [`top_k`](super::SortExt::top_k).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopK<T: Ordered> {
    /// The greatest elements of each lane, greatest first.
    pub values: Array<T>,
    /// Their positions along the lane.
    pub indices: Array<i64>,
}

pub(super) fn top_k<T: Ordered>(array: &ArrayRef<T>, k: usize, axis: usize) -> Result<TopK<T>> {
    let len = array.shape()[axis];
    if k > len {
        return Err(Error::invalid(
            "top_k",
            format_args!("cannot take {k} from axis {axis} of length {len}"),
        ));
    }
    let rank = |a: &(T, usize), b: &(T, usize)| compare(&b.0, &a.0).then(a.1.cmp(&b.1));
    let indices =
        map_lanes("top_k", array, (axis, k), 8, |best: &mut Vec<(T, usize)>, lane, out| {
            // Candidates gather until there are twice too many. The worst one kept then bars the rest.
            let mut bar = None;
            best.clear();
            lane.for_each(|i, x| {
                if bar.is_none_or(|bar| precedes(bar, x)) {
                    best.push((x, i));
                    if best.len() == 2 * k {
                        bar = Some(best.select_nth_unstable_by(k - 1, rank).1.0);
                        best.truncate(k);
                    }
                }
            });
            best.sort_unstable_by(rank);
            out.iter_mut().zip(best).for_each(|(out, pair)| *out = pair.1 as i64);
        })?;
    Ok(TopK { values: array.take_along_axis(&indices, axis)?, indices })
}

//! The greatest few of each lane.

use nd_index::simd::vectorized;
use nd_index::{Array, ArrayRef, Error, Ordered, Result, scratch};

use super::keys::{Word, is_wide, rank};
use super::sort::order_by_counting;
use crate::kernels::groups::{Group, map_lanes};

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
    let indices = if const { is_wide::<T>() } {
        map_lanes("top_k", array, (axis, k), 4, |room: &mut Room<u64>, lane, out| {
            room.find(lane, len, out)
        })
    } else {
        map_lanes("top_k", array, (axis, k), 4, |room: &mut Room<u32>, lane, out| {
            room.find(lane, len, out)
        })
    }?;
    Ok(TopK { values: array.take_along_axis(&indices, axis)?, indices })
}

/// The lists that one lane needs. They are kept from lane to lane.
#[derive(Default)]
struct Room<W> {
    keys: Vec<W>,
    peaks: Vec<W>,
    /// Each key is inverted, so that the greatest sorts first.
    candidates: Vec<(W, usize)>,
}

impl<W: Word> Room<W> {
    /// Writes the positions of the greatest of the `len` elements of `lane`.
    fn find<T: Ordered>(&mut self, lane: Group<'_, T>, len: usize, out: &mut [i64]) -> Result<()> {
        /// How many keys are compared with the bar at once.
        const VECTOR: usize = 16;
        if len <= VECTOR {
            let inverted = &mut [W::default(); VECTOR][..len];
            lane.for_each(|i, x| inverted[i] = !rank::<T, W>(x));
            order_by_counting(inverted, out);
            return Ok(());
        }
        let (Self { keys, peaks, candidates }, k) = (self, out.len());
        scratch::reserve("top_k", keys, len - keys.len())?;
        keys.resize(len, W::default());
        lane.map_into(keys, |_, x| rank(x));

        // Laid out as a table, each column has a greatest key. At least k keys reach the k-th
        // greatest of those, and usually few more do.
        peaks.clear();
        let columns = (2 * k).next_multiple_of(2 * VECTOR);
        scratch::reserve("top_k", peaks, columns)?;
        peaks.resize(columns, W::default());
        vectorized(|| {
            for row in keys.chunks(peaks.len()) {
                for (peaks, row) in
                    peaks.as_chunks_mut::<VECTOR>().0.iter_mut().zip(row.as_chunks::<VECTOR>().0)
                {
                    *peaks = std::array::from_fn(|i| peaks[i].max(row[i]));
                }
            }
        });
        let place = peaks.len() - k;
        let bar = *peaks.select_nth_unstable(place).1;

        candidates.clear();
        let mut gather = |first: usize, keys: &[W]| {
            let reaching = (first..).zip(keys).filter(|(_, key)| **key >= bar);
            scratch::reserve("top_k", candidates, keys.len())
                .map(|()| candidates.extend(reaching.map(|(position, &key)| (!key, position))))
        };
        let (vectors, tail) = keys.as_chunks::<VECTOR>();
        vectorized(|| {
            for (i, vector) in vectors.iter().enumerate() {
                if vector.iter().fold(false, |any, &key| any | (key >= bar)) {
                    gather(i * VECTOR, vector)?;
                }
            }
            gather(len - tail.len(), tail)
        })?;
        if candidates.len() > 2 * k {
            candidates.select_nth_unstable(k);
            candidates.truncate(k);
        }
        candidates.sort_unstable();
        out.iter_mut().zip(candidates).for_each(|(out, candidate)| *out = candidate.1 as i64);
        Ok(())
    }
}

//! The greatest few of each lane.

use nd_index::simd::vectorized;
use nd_index::{Array, ArrayRef, Dims, During, Error, Ordered, Result, scratch};

use super::keys::{Word, is_wide, rank};
use super::sort::order_by_counting;
use crate::kernels::groups::{Group, map_lanes};

/// A lone lane is cut into pieces of at least this many elements, which stay in cache, and which threads share.
const PIECE: usize = 1 << 15;
/// A piece has at least so many elements for each one that it gives.
const PLENTY: usize = 256;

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
    let piece = PIECE.max(k.saturating_mul(PLENTY));
    if array.len() == len && len / piece >= 2 {
        let found = of_pieces(&*array.reshape([len])?, k, piece).during("top_k")?;
        let mut shape = Dims::from(array.shape());
        shape[axis] = k;
        return Ok(TopK {
            values: found.values.into_reshape(&shape)?,
            indices: found.indices.into_reshape(shape)?,
        });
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

/// Finds the greatest of a long vector among the greatest of each `piece`, and the elements that are left over.
fn of_pieces<T: Ordered>(vector: &ArrayRef<T>, k: usize, piece: usize) -> Result<TopK<T>> {
    let count = vector.len() / piece;
    let pieces = vector.slice_axis(..count * piece, 0)?.reshape([count, piece])?;
    let within = top_k(&pieces, k, 1)?.indices.into_vec();
    // Equal elements stay in the order of their positions.
    let winners =
        within.iter().enumerate().map(|(place, within)| (place / k * piece) as i64 + within);
    let mut candidates = scratch::with_room("top_k", within.len() + vector.len() % piece)?;
    candidates.extend(winners.chain((count * piece) as i64..vector.len() as i64));
    let TopK { values, indices } = top_k(&*vector.take(&candidates, 0)?, k, 0)?;
    Ok(TopK { values, indices: Array::from(candidates).take(indices, 0)? })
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

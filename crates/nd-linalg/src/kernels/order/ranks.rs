//! Orders other than the plain ascending one, and each element's place in an order.

use nd_index::kernel::{blank, is_nan};
use nd_index::resolve::resolve_index;
use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, During, Error, Ordered, Result, Zip, scratch};

use super::sort::{Goal, argsort, arranged, arrangement};
use crate::kernels::groups::lanes_along;
use crate::wide::{elements, elements_mut};

/// Which [`rank`](super::SortExt::ranks) equal elements get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ties {
    /// The mean of their places, which is SciPy's default.
    Average,
    /// The first of their places.
    Min,
    /// The last of their places.
    Max,
    /// One more than the next lesser element's.
    Dense,
    /// Each its own place, in the order that they come.
    Ordinal,
}

pub(super) fn argsort_descending<T: Ordered>(
    array: &ArrayRef<T>,
    axis: usize,
) -> Result<Array<i64>> {
    // Reversing before and after leaves equal elements in their order.
    let last = array.shape()[axis] as i64 - 1;
    let order = argsort(&array.flip(axis)?, axis)?;
    Zip::of("argsort", order.flip(axis)?).seldom().map_row_major(|position| last - position)
}

pub(super) fn lexsort<T: Ordered>(keys: &ArrayRef<T>) -> Result<Array<i64>> {
    let &[_, len] = keys.shape() else {
        return Err(Error::rank("lexsort", keys.shape(), "a matrix with a key in each row"));
    };
    let mut order =
        Array::from(scratch::collect("lexsort", (0..len).map(|position| position as i64))?);
    for key in keys.axis_iter(0)? {
        order = order.take(argsort(&key.take(&order, 0)?, 0)?, 0)?;
    }
    Ok(order)
}

pub(super) fn partition<T: Ordered>(array: &ArrayRef<T>, k: i128, axis: usize) -> Result<Array<T>> {
    let k = resolve_index("partition", k, axis, array.shape()[axis])?;
    arranged("partition", array, Goal::Places(&[k]), axis)
}

pub(super) fn argpartition<T: Ordered>(
    array: &ArrayRef<T>,
    k: i128,
    axis: usize,
) -> Result<Array<i64>> {
    let k = resolve_index("argpartition", k, axis, array.shape()[axis])?;
    arrangement("argpartition", array, Goal::Places(&[k]), axis)
}

pub(super) fn ranks<T: Ordered>(
    array: &ArrayRef<T>,
    ties: Ties,
    axis: usize,
) -> Result<Array<f64>> {
    let len = array.shape()[axis];
    let moved = array.move_axis(axis, -1)?;
    let lanes = moved.row_major_in("ranks")?;
    let orders = argsort(&lanes, array.rank() - 1)?;
    let sorted = lanes.take_along_axis(&orders, -1).during("ranks")?;
    let sorted = elements(&sorted);
    // A dense rank counts all the runs before it, so a thread takes whole lanes.
    let unit = if ties == Ties::Dense { len } else { 1 };
    let mut in_order = blank("ranks", lanes.shape())?;
    split_mut(
        elements_mut(&mut in_order),
        unit,
        sorted.len().saturating_mul(16),
        |units, mut ranks| {
            let mut first = units.start * unit;
            while !ranks.is_empty() {
                let place = first % len;
                let (some, later) = ranks.split_at_mut(ranks.len().min(len - place));
                rank_sorted(&sorted[first - place..][..len], place, ties, some);
                first += some.len();
                ranks = later;
            }
        },
    );
    let mut ranks = blank("ranks", lanes.shape())?;
    ranks.put_along_axis(&orders, in_order, -1).during("ranks")?;
    lanes_along("ranks", ranks, axis)
}

/// Writes the ranks of some elements of a sorted `lane`, from place `first` on. Dense ones count from there.
fn rank_sorted<T: Ordered>(lane: &[T], first: usize, ties: Ties, ranks: &mut [f64]) {
    let last = first + ranks.len();
    let mut place = first;
    for (distinct, run) in lane[first..last].chunk_by(|a, b| a == b).enumerate() {
        let value = run[0];
        let next = place + run.len();
        // The first and the last run may reach beyond these elements.
        let start =
            if place == first { lane[..first].partition_point(|&x| x < value) } else { place };
        let end =
            if next == last { last + lane[last..].partition_point(|&x| x == value) } else { next };
        for (rank, own) in ranks[place - first..next - first].iter_mut().zip(place..) {
            *rank = match ties {
                _ if is_nan(value) => f64::NAN,
                Ties::Average => (start + end + 1) as f64 / 2.0,
                Ties::Min => (start + 1) as f64,
                Ties::Max => end as f64,
                Ties::Dense => (distinct + 1) as f64,
                Ties::Ordinal => (own + 1) as f64,
            };
        }
        place = next;
    }
}

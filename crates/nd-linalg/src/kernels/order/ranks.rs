//! Orders other than the plain ascending one, and each element's place in an order.

use std::ops::Range;

use nd_index::kernel::{blank, is_nan};
use nd_index::resolve::resolve_index;
use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, Error, Ordered, Result, Zip, scratch};

use super::sort::{Goal, argsort, arranged, arrangement};
use crate::kernels::groups::{are_few_and_long, lanes_along};
use crate::wide::{elements, elements_mut};

/// About what ranking an element costs once it is sorted, in additions.
const COST: usize = 8;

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
    let mut ranks = blank("ranks", lanes.shape())?;
    let lanes = elements(&lanes);
    let orders = elements(&orders);
    let lane = |number: usize| Ranked {
        values: &lanes[number * len..][..len],
        order: &orders[number * len..][..len],
        ties,
    };
    // A dense rank counts all the runs before it, so no thread could start in the middle.
    if ties == Ties::Dense || !are_few_and_long(array, len) {
        split_mut(
            elements_mut(&mut ranks),
            len,
            lanes.len().saturating_mul(COST),
            |numbers, ranks| {
                for (lane, ranks) in numbers.map(lane).zip(ranks.chunks_exact_mut(len)) {
                    lane.for_each(0..len, |place, rank| ranks[lane.order[place] as usize] = rank);
                }
            },
        );
        return lanes_along("ranks", ranks, axis);
    }
    let mut in_order = scratch::filled("ranks", len, 0.0)?;
    for (lane, ranks) in
        (0..lanes.len() / len).map(lane).zip(elements_mut(&mut ranks).chunks_exact_mut(len))
    {
        split_mut(&mut in_order, 1, len.saturating_mul(COST), |places, some| {
            lane.for_each(places.clone(), |place, rank| some[place - places.start] = rank);
        });
        lane.order
            .iter()
            .zip(&in_order)
            .for_each(|(&position, &rank)| ranks[position as usize] = rank);
    }
    lanes_along("ranks", ranks, axis)
}

/// A lane, and the positions that sort it.
struct Ranked<'a, T> {
    values: &'a [T],
    order: &'a [i64],
    ties: Ties,
}

impl<T: Ordered> Ranked<'_, T> {
    /// Calls `write` with each of some `places` in the order, and its rank. Dense ones count from the first of those.
    fn for_each(&self, places: Range<usize>, mut write: impl FnMut(usize, f64)) {
        let at = |position: &i64| self.values[*position as usize];
        let mut next = places.start;
        for (distinct, run) in
            self.order[places.clone()].chunk_by(|a, b| at(a) == at(b)).enumerate()
        {
            let value = at(&run[0]);
            let own = next..next + run.len();
            next = own.end;
            // The first and the last run may reach beyond these places.
            let mut whole = own.clone();
            if own.start == places.start {
                whole.start = self.order[..own.start].partition_point(|other| at(other) < value);
            }
            if own.end == places.end {
                whole.end += self.order[own.end..].partition_point(|other| at(other) == value);
            }
            for place in own {
                let rank = match self.ties {
                    _ if is_nan(value) => f64::NAN,
                    Ties::Average => (whole.start + whole.end + 1) as f64 / 2.0,
                    Ties::Min => (whole.start + 1) as f64,
                    Ties::Max => whole.end as f64,
                    Ties::Dense => (distinct + 1) as f64,
                    Ties::Ordinal => (place + 1) as f64,
                };
                write(place, rank);
            }
        }
    }
}

//! Orders other than the plain ascending one, and each element's place in an order.

use nd_index::kernel::is_nan;
use nd_index::resolve::resolve_index;
use nd_index::{Array, ArrayRef, Error, Ordered, Result, Zip, scratch};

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
    let mut ranks = Array::try_zeros(lanes.shape())?;
    let (lanes, orders) = (elements(&lanes), elements(&orders));
    nd_index::threads::split_mut(
        elements_mut(&mut ranks),
        len,
        lanes.len().saturating_mul(8),
        |numbers, ranks| {
            for (number, ranks) in numbers.zip(ranks.chunks_exact_mut(len)) {
                let value = |position: &i64| lanes[number * len + *position as usize];
                let mut before = 0;
                for (distinct, run) in
                    orders[number * len..][..len].chunk_by(|a, b| value(a) == value(b)).enumerate()
                {
                    for (place, position) in run.iter().enumerate() {
                        ranks[*position as usize] = match ties {
                            _ if is_nan(value(position)) => f64::NAN,
                            Ties::Average => before as f64 + (run.len() + 1) as f64 / 2.0,
                            Ties::Min => (before + 1) as f64,
                            Ties::Max => (before + run.len()) as f64,
                            Ties::Dense => (distinct + 1) as f64,
                            Ties::Ordinal => (before + place + 1) as f64,
                        };
                    }
                    before += run.len();
                }
            }
        },
    );
    lanes_along("ranks", ranks, axis)
}

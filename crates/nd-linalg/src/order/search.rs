//! Searching what is sorted.

use nd_index::internal::or_panic;
use nd_index::{Array, ArrayRef, Error, Float, Order, Ordered, Result, Zip};

use super::{Side, precedes};

/// About what a search costs, in additions.
const COST: usize = 60;

pub(super) fn searchsorted<T: Ordered>(
    sorted: &ArrayRef<T>,
    values: &ArrayRef<T>,
    side: Side,
) -> Result<Array<i64>> {
    if sorted.rank() != 1 {
        return Err(Error::rank("searchsorted", sorted.shape(), "a vector"));
    }
    let sorted = sorted.to_contiguous(Order::C);
    let sorted = sorted.as_slice().expect("it is contiguous");
    Zip::of("searchsorted", values).with_cost(COST).map_positions(|_, value| match side {
        Side::Left => sorted.partition_point(|&x| precedes(x, value)) as i64,
        Side::Right => sorted.partition_point(|&x| !precedes(value, x)) as i64,
    })
}

pub(super) fn isin<T: Ordered>(array: &ArrayRef<T>, sorted: &[T]) -> Array<bool> {
    let is_listed = |_, x| sorted.get(sorted.partition_point(|&value| value < x)) == Some(&x);
    or_panic(Zip::of("isin", array).with_cost(COST).map_positions(is_listed))
}

pub(super) fn interp<T: Float>(
    array: &ArrayRef<T>,
    known: &ArrayRef<T>,
    values: &ArrayRef<T>,
) -> Result<Array<T>> {
    let (shape, other) = (known.shape(), values.shape());
    if shape != other || known.rank() != 1 || known.is_empty() {
        let message =
            format_args!("needs two vectors of one length above 0, not {shape:?} and {other:?}");
        return Err(Error::shapes("interp", shape, other, message));
    }
    let [known, values] = [known, values].map(|list| list.cast::<f64>().into_vec());
    if !known.is_sorted() {
        return Err(Error::invalid(
            "interp",
            format_args!("the known points are not in ascending order"),
        ));
    }
    Zip::of("interp", array).with_cost(COST).map_positions(|_, x| {
        let x = x.to_f64();
        T::from_f64(match known.partition_point(|&point| point <= x) {
            _ if x.is_nan() => x,
            0 => values[0],
            i if i == known.len() || known[i - 1] == x || values[i - 1] == values[i] => {
                values[i - 1]
            }
            i => {
                let share = (x - known[i - 1]) / (known[i] - known[i - 1]);
                values[i - 1] * (1.0 - share) + values[i] * share
            }
        })
    })
}

//! Searching what is sorted.

use nd_index::{Array, ArrayRef, Error, Float, Ordered, Result, Zip};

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
    let sorted = sorted.row_major_in("searchsorted")?;
    let sorted = sorted.as_slice().expect("it is contiguous");
    Zip::of("searchsorted", values).with_cost(COST).map_positions(|_, value| match side {
        Side::Left => sorted.partition_point(|&x| precedes(x, value)) as i64,
        Side::Right => sorted.partition_point(|&x| !precedes(value, x)) as i64,
    })
}

/// As [`SortExt::isin`](super::SortExt::isin).
#[allow(clippy::missing_errors_doc)]
pub fn isin<T: Ordered>(array: &ArrayRef<T>, values: &ArrayRef<T>) -> Result<Array<bool>> {
    let sorted = super::unique(values)?.into_vec();
    let is_listed = |_, x| sorted.get(sorted.partition_point(|&value| value < x)) == Some(&x);
    Zip::of("isin", array).with_cost(COST).map_positions(is_listed)
}

/// Returns the mean of two `ends` by their `weights`, which add up to 1.
pub(crate) fn between(ends: [f64; 2], weights: [f64; 2]) -> f64 {
    // Starting from the nearer end keeps the result between the two.
    let near = usize::from(weights[1] >= 0.5);
    let far = 1 - near;
    match ends[far] - ends[near] {
        _ if weights[far] == 0.0 => ends[near],
        gap if gap.is_finite() => ends[near] + gap * weights[far],
        _ => ends[0] * weights[0] + ends[1] * weights[1],
    }
}

/// Returns the weights that `x` gives to the points on either side of it.
fn weights(x: f64, low: f64, high: f64) -> [f64; 2] {
    match (low.is_finite(), high.is_finite()) {
        (true, true) => {
            let scale = if (high - low).is_finite() { 1.0 } else { 0.5 };
            let [x, low, high] = [x, low, high].map(|point| point * scale);
            [high - x, x - low].map(|distance| distance / (high - low))
        }
        (true, false) => [1.0, 0.0],
        (false, true) => [0.0, 1.0],
        (false, false) => [0.5, 0.5],
    }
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
    let widen = |list| Zip::of("interp", list).map_positions(|_, x: T| x.to_f64());
    let known = widen(known)?.into_vec();
    let values = widen(values)?.into_vec();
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
            i => between([values[i - 1], values[i]], weights(x, known[i - 1], known[i])),
        })
    })
}

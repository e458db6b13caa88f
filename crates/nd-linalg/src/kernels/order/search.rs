//! Searching what is sorted.

use std::hint::select_unpredictable;

use nd_index::kernel::{build_in_chunks, is_nan};
use nd_index::{Array, ArrayRef, Element, Error, Float, Ordered, Result, Zip, scratch};

use super::Side;
use crate::ReduceExt;
use crate::wide::{elements, exact};

/// What one step of a search costs, in additions.
const STEP: usize = 4;
/// How many values are searched for together, so that their loads overlap.
pub(crate) const BATCH: usize = 32;
/// A table of flags may have this many entries for each element that is listed or looked up.
const SPARSEST: usize = 8;

/// Returns for each of `values` how many of `sorted` come before it. On the right, its equals do too.
pub(crate) fn places<T: Ordered>(sorted: &[T], values: &[T; BATCH], side: Side) -> [usize; BATCH] {
    #[inline(always)]
    fn count<T: Copy>(
        sorted: &[T],
        values: &[T; BATCH],
        counts: impl Fn(T, T) -> bool,
    ) -> [usize; BATCH] {
        let mut places = [0; BATCH];
        let mut len = sorted.len();
        while len > 0 {
            let step = len.div_ceil(2);
            let probes = &sorted[step - 1..];
            for (place, &value) in places.iter_mut().zip(values) {
                *place = select_unpredictable(counts(probes[*place], value), *place + step, *place);
            }
            len /= 2;
        }
        places
    }
    let mut places = match side {
        Side::Left => count(sorted, values, |x, value| x < value),
        Side::Right => count(sorted, values, |x, value| x <= value),
    };
    if values.iter().fold(false, |any, &value| any | is_nan(value)) {
        let last = sorted.partition_point(|&x| side == Side::Right || !is_nan(x));
        (0..BATCH).filter(|&i| is_nan(values[i])).for_each(|i| places[i] = last);
    }
    places
}

/// Returns `f` of each of `values` and its place among `sorted`. The result is row-major.
fn map_places<T: Ordered, K: Ordered, U: Element>(
    operation: &'static str,
    values: &ArrayRef<T>,
    (sorted, side): (&[K], Side),
    f: impl Fn(K, usize) -> U + Sync,
) -> Result<Array<U>> {
    let listed = values.row_major_in(operation)?;
    let listed = elements(&listed);
    let work = listed.len().saturating_mul(STEP * (sorted.len().max(1).ilog2() as usize + 2));
    build_in_chunks(operation, values.shape(), (BATCH, work), &|batches, out: &mut [U]| {
        let mut batch = [K::ZERO; BATCH];
        for (out, values) in
            out.chunks_mut(BATCH).zip(listed[batches.start * BATCH..].chunks(BATCH))
        {
            batch.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.cast());
            let found = batch.iter().zip(places(sorted, &batch, side));
            out.iter_mut().zip(found).for_each(|(out, (&value, place))| *out = f(value, place));
        }
    })
}

pub(super) fn searchsorted<T: Ordered>(
    sorted: &ArrayRef<T>,
    values: &ArrayRef<T>,
    side: Side,
) -> Result<Array<i64>> {
    if sorted.rank() != 1 {
        return Err(Error::rank("searchsorted", sorted.shape(), "a vector"));
    }
    let sorted = sorted.row_major_in("searchsorted")?;
    map_places("searchsorted", values, (elements(&sorted), side), |_, place| place as i64)
}

/// As [`SortExt::isin`](super::SortExt::isin).
#[allow(clippy::missing_errors_doc)]
pub fn isin<T: Ordered>(array: &ArrayRef<T>, values: &ArrayRef<T>) -> Result<Array<bool>> {
    if const { T::DTYPE.is_integer() } && !values.is_empty() {
        let least = values.min()?;
        let span = exact(values.max()?) - exact(least) + 1;
        if span <= (array.len() as i128 + values.len() as i128) * SPARSEST as i128 {
            // Whatever is out of range meets the last flag, which is never set.
            let mut flags = scratch::filled("isin", span as usize + 1, false)?;
            let place = |x: T| x.cast::<u64>().wrapping_sub(least.cast()).min(span as u64) as usize;
            values.iter().for_each(|&value| flags[place(value)] = true);
            return Zip::of("isin", array)
                .with_cost(STEP)
                .seldom()
                .map_row_major(|x| flags[place(x)]);
        }
    }
    let sorted = super::unique(values)?.into_vec();
    map_places("isin", array, (&sorted, Side::Left), |x, place| sorted.get(place) == Some(&x))
}

/// Returns the mean of two `ends` by their `weights`, which add up to 1.
#[inline]
pub(crate) fn between(ends: [f64; 2], weights: [f64; 2]) -> f64 {
    // Starting from the nearer end keeps the result between the two. Which it is cannot be predicted.
    let is_late = weights[1] >= 0.5;
    let near = select_unpredictable(is_late, ends[1], ends[0]);
    let far = select_unpredictable(is_late, ends[0], ends[1]);
    let weight = select_unpredictable(is_late, weights[0], weights[1]);
    match far - near {
        _ if weight == 0.0 => near,
        gap if gap.is_finite() => near + gap * weight,
        _ => ends[0] * weights[0] + ends[1] * weights[1],
    }
}

/// Returns the weights that `x` gives to the points on either side of it.
#[inline]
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
    let widen = |list| Zip::of("interp", list).seldom().map_row_major(|x: T| x.to_f64());
    let known = widen(known)?.into_vec();
    let values = widen(values)?.into_vec();
    if !known.is_sorted() {
        return Err(Error::invalid(
            "interp",
            format_args!("the known points are not in ascending order"),
        ));
    }
    map_places("interp", array, (&known, Side::Right), |x, place| {
        T::from_f64(match place {
            _ if x.is_nan() => x,
            0 => values[0],
            i if i == known.len() || known[i - 1] == x || values[i - 1] == values[i] => {
                values[i - 1]
            }
            i => between([values[i - 1], values[i]], weights(x, known[i - 1], known[i])),
        })
    })
}

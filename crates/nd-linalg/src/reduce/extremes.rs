//! Least and greatest elements, and where they are.

use nd_index::internal::{AxisSet, greater, is_nan, lesser, merge_run, vectorized};
use nd_index::{Array, ArrayRef, Error, ErrorKind, Float, Ordered, Result};

use crate::groups::{Group, reduce_groups};

/// Checks that each result over `axes` has an element to come from.
pub(crate) fn check_not_empty(
    operation: &'static str,
    shape: &[usize],
    axes: AxisSet,
) -> Result<()> {
    match (0..shape.len()).find(|&axis| axes.contains(axis) && shape[axis] == 0) {
        None => Ok(()),
        Some(axis) => {
            let message = format_args!("needs an element, but axis {axis} of {shape:?} is empty");
            Err(Error::new(operation, ErrorKind::Empty, message))
        }
    }
}

pub(super) fn min<T: Ordered>(array: &ArrayRef<T>) -> Result<T> {
    check_not_empty("min", array.shape(), AxisSet::ALL)?;
    Ok(array.reduce(T::HIGHEST, lesser))
}

pub(super) fn max<T: Ordered>(array: &ArrayRef<T>) -> Result<T> {
    check_not_empty("max", array.shape(), AxisSet::ALL)?;
    Ok(array.reduce(T::LOWEST, greater))
}

pub(super) fn min_axis<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("min_axis", array.shape(), axes)?;
    array.reduce_axis(T::HIGHEST, lesser, axes)
}

pub(super) fn max_axis<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("max_axis", array.shape(), axes)?;
    array.reduce_axis(T::LOWEST, greater, axes)
}

pub(super) fn nanmin<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("nanmin", array.shape(), axes)?;
    array.reduce_axis(T::NAN, T::min, axes)
}

pub(super) fn nanmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("nanmax", array.shape(), axes)?;
    array.reduce_axis(T::NAN, T::max, axes)
}

/// Returns the first position, in each group, of the value that `pick` leaves of them all, or -1 if
/// that is NaN and `pick` passes over NaN.
fn positions<T: Ordered>(
    array: &ArrayRef<T>,
    identity: T,
    pick: impl Fn(T, T) -> T + Copy + Sync,
    axes: AxisSet,
) -> Result<Array<i64>> {
    /// Each block of a slice is merged with vector instructions, and only the best one searched.
    const BLOCK: usize = 256;
    check_not_empty("argmax", array.shape(), axes)?;
    let same = |a: T, b: T| (a == b) | (is_nan(a) & is_nan(b));
    // The identity stands at the first position until something beats it.
    let step = |(at, best): (usize, T), position, x| {
        if same(pick(best, x), best) { (at, best) } else { (position, x) }
    };
    reduce_groups(array, axes, 2, |(), group| {
        let mut found = (0, identity);
        match group {
            Group::Slice(elements) if elements.len() > BLOCK / 8 => {
                let blocks = elements.chunks(BLOCK).map(|block| merge_run(identity, &pick, block));
                found = blocks.enumerate().fold(found, |found, (i, x)| step(found, i * BLOCK, x));
                let candidates = &elements[found.0..elements.len().min(found.0 + BLOCK)];
                let places = (0..BLOCK as u32)
                    .zip(candidates)
                    .map(|(i, &x)| if same(x, found.1) { i } else { u32::MAX });
                found.0 += vectorized(|| places.fold(u32::MAX, u32::min)) as usize;
            }
            group => group.for_each(|position, x| found = step(found, position, x)),
        }
        if is_nan(identity) && is_nan(found.1) { -1 } else { found.0 as i64 }
    })
}

pub(super) fn argmin<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    positions(array, T::HIGHEST, lesser, axes)
}

pub(super) fn argmax<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    positions(array, T::LOWEST, greater, axes)
}

fn all_found(positions: Array<i64>) -> Result<Array<i64>> {
    match positions.iter().position(|&position| position < 0) {
        None => Ok(positions),
        Some(result) => {
            let message = format_args!("result {result} has nothing but NaN to come from");
            Err(Error::new("nanargmax", ErrorKind::Empty, message))
        }
    }
}

pub(super) fn nanargmin<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    all_found(positions(array, T::NAN, T::min, axes)?)
}

pub(super) fn nanargmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<i64>> {
    all_found(positions(array, T::NAN, T::max, axes)?)
}

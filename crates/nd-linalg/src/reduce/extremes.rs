//! Least and greatest elements.

use nd_index::internal::{AxisSet, greater, lesser};
use nd_index::{Array, ArrayRef, Error, ErrorKind, Ordered, Result};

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

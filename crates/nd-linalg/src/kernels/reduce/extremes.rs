//! Least and greatest elements.

use nd_index::kernel::{greater, lesser, reduce_widened};
use nd_index::resolve::AxisSet;
use nd_index::{Array, ArrayRef, Error, ErrorKind, Float, Ordered, Result};

use crate::kernels::elementwise::{fmax, fmin};
use crate::wide::is_half;

/// Checks that each result over `axes` has an element to come from.
#[allow(clippy::missing_errors_doc)]
pub fn check_not_empty(operation: &'static str, shape: &[usize], axes: AxisSet) -> Result<()> {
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
    if const { is_half::<T>() } {
        return min_axis(array, AxisSet::ALL)?.item();
    }
    Ok(array.reduce(T::HIGHEST, lesser))
}

pub(super) fn max<T: Ordered>(array: &ArrayRef<T>) -> Result<T> {
    check_not_empty("max", array.shape(), AxisSet::ALL)?;
    if const { is_half::<T>() } {
        return max_axis(array, AxisSet::ALL)?.item();
    }
    Ok(array.reduce(T::LOWEST, greater))
}

#[inline(never)]
pub(super) fn min_axis<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("min_axis", array.shape(), axes)?;
    if const { is_half::<T>() } {
        return reduce_widened(array, f32::HIGHEST, lesser, axes)?.try_into_cast();
    }
    array.reduce_axis(T::HIGHEST, lesser, axes)
}

#[inline(never)]
pub(super) fn max_axis<T: Ordered>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("max_axis", array.shape(), axes)?;
    if const { is_half::<T>() } {
        return reduce_widened(array, f32::LOWEST, greater, axes)?.try_into_cast();
    }
    array.reduce_axis(T::LOWEST, greater, axes)
}

#[inline(never)]
pub(super) fn nanmin<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("nanmin", array.shape(), axes)?;
    array.reduce_axis(T::NAN, fmin, axes)
}

#[inline(never)]
pub(super) fn nanmax<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    check_not_empty("nanmax", array.shape(), axes)?;
    array.reduce_axis(T::NAN, fmax, axes)
}

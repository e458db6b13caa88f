//! Sums.

use nd_index::internal::AxisSet;
use nd_index::{Array, ArrayRef, Element, Number, Result, Zip};

/// Adds up the elements as `A`s.
#[inline]
pub(super) fn total<T: Element, A: Number>(array: &ArrayRef<T>) -> A {
    if const { T::DTYPE as u8 == A::DTYPE as u8 } {
        array.retype::<A>().reduce(A::ZERO, A::plus)
    } else {
        Zip::of("sum", array).reduce(A::ZERO, T::cast, A::plus)
    }
}

/// Adds up the elements as `A`s, over `axes`.
pub(super) fn total_axis<T: Element, A: Number>(
    array: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<A>> {
    if const { T::DTYPE as u8 == A::DTYPE as u8 } {
        array.retype::<A>().reduce_axis(A::ZERO, A::plus, axes)
    } else {
        Zip::of("sum", array).reduce_axis(A::ZERO, T::cast, A::plus, axes)
    }
}

#[inline]
pub(super) fn sum<T: Element>(array: &ArrayRef<T>) -> T::Sum {
    total::<T, T::Accumulator>(array).cast()
}

pub(super) fn sum_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Sum>> {
    Ok(total_axis::<T, T::Accumulator>(array, axes)?.into_cast())
}

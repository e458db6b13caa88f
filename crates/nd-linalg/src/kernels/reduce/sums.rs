//! Sums and counts.

use nd_index::kernel::{or_panic, reduce_widened};
use nd_index::resolve::AxisSet;
use nd_index::simd::vectorized;
use nd_index::threads::split_mut;
use nd_index::{Array, ArrayRef, DType, Element, Float, Integer, Number, Result, Zip};

/// Adds up `term` of each element. A piece at a time is added as `P`s, which fill a vector better
/// than `i64`s do, and must hold the sum of a piece.
#[inline(never)]
fn tally<T: Element, P: Integer>(elements: &[T], term: impl Fn(T) -> P + Sync) -> i64 {
    const PIECE: usize = 1 << 15;
    let of_piece = |piece: &[T]| -> i64 {
        vectorized(|| piece.iter().fold(P::ZERO, |sum, &x| sum.plus(term(x)))).cast()
    };
    if elements.len() <= PIECE {
        return of_piece(elements);
    }
    let mut pieces: Vec<_> = elements.chunks(PIECE).map(|piece| (piece, 0)).collect();
    split_mut(&mut pieces, 1, size_of_val(elements) / 4, |_, pieces| {
        pieces.iter_mut().for_each(|(piece, sum)| *sum = of_piece(piece));
    });
    pieces.iter().map(|(_, sum)| sum).sum()
}

/// Adds up the elements as `A`s.
#[inline]
pub(super) fn total<T: Element, A: Number>(array: &ArrayRef<T>) -> A {
    if const { T::DTYPE as u8 == A::DTYPE as u8 } {
        array.retype::<A>().reduce(A::ZERO, A::plus)
    } else if const { matches!(T::DTYPE, DType::F16) } {
        or_panic(total_axis(array, AxisSet::ALL).and_then(|only| only.item()))
    } else if const { matches!(T::DTYPE, DType::Bool) } {
        (count_nonzero(array) as u64).cast()
    } else if const { T::DTYPE.is_integer() && T::DTYPE.size() <= 2 }
        && let Some(elements) = array.as_slice_in_any_order()
    {
        tally(elements, T::cast::<i32>).cast()
    } else {
        Zip::of("sum", array).reduce(A::ZERO, T::cast, A::plus)
    }
}

/// Adds up the elements as `A`s, over `axes`.
#[inline(never)]
pub(super) fn total_axis<T: Element, A: Number>(
    array: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<A>> {
    reduce_widened(array, A::ZERO, A::plus, axes)
}

#[inline]
pub(super) fn sum<T: Element>(array: &ArrayRef<T>) -> T::Sum {
    total::<T, T::Accumulator>(array).cast()
}

pub(super) fn sum_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T::Sum>> {
    total_axis::<T, T::Accumulator>(array, axes)?.try_into_cast()
}

pub(super) fn nansum<T: Float>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<T>> {
    Zip::of("nansum", array).sum_axis(|x| if x.is_nan() { T::ZERO } else { x }, axes)
}

#[inline(never)]
pub(super) fn count_nonzero<T: Element>(array: &ArrayRef<T>) -> usize {
    match array.as_slice_in_any_order() {
        Some(elements) => tally(elements, |x| u16::from(x.cast::<bool>())) as usize,
        None => {
            or_panic(count_nonzero_axis(array, AxisSet::ALL).and_then(|only| only.item())) as usize
        }
    }
}

#[inline(never)]
pub(super) fn count_nonzero_axis<T: Element>(
    array: &ArrayRef<T>,
    axes: AxisSet,
) -> Result<Array<i64>> {
    Zip::of("count_nonzero", array).up_to_avx2().sum_axis(T::cast::<bool>, axes)
}

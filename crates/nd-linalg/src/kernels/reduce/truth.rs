//! Whether any or all elements are true. Without gaps, a search ends soon after its answer is known.

use std::ops::{BitAnd, BitOr};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd_index::kernel::{build_in_chunks, reduce_widened};
use nd_index::resolve::AxisSet;
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{split, thread_count, unless_few};
use nd_index::{Array, ArrayRef, Element, Result, Zip};

use crate::kernels::groups::Groups;

/// So many elements are searched between two looks at whether to go on.
const PIECE: usize = 1 << 10;
/// So many are searched before threads are called.
const START: usize = 1 << 16;

/// Tells whether some element, as a `bool`, is `WANTED`.
#[inline(never)]
fn search<T: Element, const WANTED: bool>(elements: &[T]) -> bool {
    let is_found = AtomicBool::new(false);
    let has = |piece: &[T]| {
        piece.iter().fold(0, |any, &x| any | u8::from(x.cast::<bool>() == WANTED)) != 0
    };
    let search = |part: &[T]| {
        if vectorized_to_avx2(|| {
            part.chunks(PIECE).take_while(|_| !is_found.load(Relaxed)).any(has)
        }) {
            is_found.store(true, Relaxed);
        }
    };
    let (start, rest) = elements.split_at(START.min(elements.len()));
    search(start);
    if !is_found.load(Relaxed) {
        split(rest.len(), size_of_val(rest) / 8, &|part| search(&rest[part]));
    }
    is_found.into_inner()
}

#[inline(never)]
fn holds<T: Element, const WANTED: bool>(array: &ArrayRef<T>) -> bool {
    match array.as_slice_in_any_order() {
        Some(elements) => search::<T, WANTED>(elements),
        None => Zip::of("any", array).up_to_avx2().reduce(
            false,
            |x: T| x.cast::<bool>() == WANTED,
            bool::bitor,
        ),
    }
}

/// Returns `answer` of the elements of each result, if they lie end to end and are enough for a search to end early.
fn by_search<T: Element>(
    array: &ArrayRef<T>,
    axes: AxisSet,
    answer: fn(&[T]) -> bool,
) -> Option<Result<Array<bool>>> {
    let len = axes.count(array.shape());
    if len < PIECE {
        return None;
    }
    let elements = Groups::new(array, axes).packed()?;
    let are_few = len > 4 * START && elements.len() / len < thread_count();
    let work = unless_few(are_few, size_of_val(elements) / 8);
    Some(build_in_chunks("reduce_axis", &axes.reduce(array.shape()), (1, work), &|numbers, out| {
        let groups = elements[numbers.start * len..].chunks(len);
        out.iter_mut().zip(groups).for_each(|(out, group)| *out = answer(group));
    }))
}

pub(super) fn any<T: Element>(array: &ArrayRef<T>) -> bool {
    holds::<T, true>(array)
}

pub(super) fn all<T: Element>(array: &ArrayRef<T>) -> bool {
    !holds::<T, false>(array)
}

pub(super) fn any_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<bool>> {
    by_search(array, axes, search::<T, true>)
        .unwrap_or_else(|| reduce_widened(array, false, bool::bitor, axes))
}

pub(super) fn all_axis<T: Element>(array: &ArrayRef<T>, axes: AxisSet) -> Result<Array<bool>> {
    by_search(array, axes, |group| !search::<T, false>(group))
        .unwrap_or_else(|| reduce_widened(array, true, bool::bitand, axes))
}

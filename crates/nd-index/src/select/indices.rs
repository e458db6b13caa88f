//! Arrays of positions.

use alloc::vec::Vec;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use nd_shape::resolve::resolve_index;
use nd_shape::{Layout, Result, Selector};

use crate::build::chunks::build_by_writing;
use crate::sealed::Sealed;
use crate::simd::vectorized;
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, CowArray, threads};

/// Tells the seals of this module's traits from the others.
#[derive(Debug)]
pub struct Positions;

/// An integer type that an [`IndexArray`] can hold: `i8` to `i64`, `u8` to `u64`, `isize`, `usize`.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot hold positions",
    note = "for a mask of `bool`, use `mask_select`; convert floats with `.cast::<i64>()`"
)]
pub trait IndexInt: Copy + Send + Sync + Sealed<Positions> {
    #[doc(hidden)]
    fn exact(self) -> i128;

    /// Returns the value, or else one that is out of range for every axis.
    #[doc(hidden)]
    #[inline(always)]
    fn saturated(self) -> isize {
        self.exact().clamp(isize::MIN as i128, isize::MAX as i128) as isize
    }
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl Sealed<Positions> for $int {}

        impl IndexInt for $int {
            #[inline(always)]
            fn exact(self) -> i128 {
                self as i128
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// Positions along an axis: an array or view of integers of any rank, a slice, a Rust array or a
/// `Vec`. Negative ones count from the end.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of positions",
    note = "pass an array, slice or `Vec` of integers; for one position, use `index_axis`"
)]
pub trait IndexArray: Sealed<Positions> {
    /// The integer type.
    type Int: IndexInt;

    #[doc(hidden)]
    fn positions(&self) -> ArrayView<'_, Self::Int>;
}

macro_rules! index_arrays {
    (|$this:ident| $view:expr; $($type:ty $(where $n:ident)?),*) => {$(
        impl<I $(, const $n: usize)?> Sealed<Positions> for $type {}

        impl<I: IndexInt $(, const $n: usize)?> IndexArray for $type {
            type Int = I;

            fn positions(&self) -> ArrayView<'_, I> {
                let $this = self;
                $view
            }
        }
    )*};
}

index_arrays!(|list| ArrayView::from(AsRef::<[I]>::as_ref(list)); [I], [I; N] where N, Vec<I>);
index_arrays!(|array| ArrayRef::view(array);
    ArrayRef<I>, Array<I>, ArrayView<'_, I>, ArrayViewMut<'_, I>, CowArray<'_, I>);

impl<A: IndexArray + ?Sized> Sealed<Positions> for &A {}

impl<A: IndexArray + ?Sized> IndexArray for &A {
    type Int = A::Int;

    fn positions(&self) -> ArrayView<'_, A::Int> {
        (**self).positions()
    }
}

macro_rules! selectors {
    ($($type:ty),*) => {$(
        /// In [`s!`](crate::s), a vector of integers is a list of positions.
        impl<I: IndexInt> From<$type> for Selector {
            fn from(list: $type) -> Self {
                Self::list(list.rank(), list.iter().map(|position| position.exact()))
            }
        }
    )*};
}

selectors!(&ArrayRef<I>, &Array<I>, &ArrayView<'_, I>, Array<I>, ArrayView<'_, I>);

macro_rules! masks {
    ($($type:ty),*) => {$(
        /// In [`s!`](crate::s), a vector of `bool` picks the positions where it is set.
        impl From<$type> for Selector {
            fn from(mask: $type) -> Self {
                Self::mask(mask.rank(), mask.iter().copied())
            }
        }
    )*};
}

masks!(&ArrayRef<bool>, &Array<bool>, &ArrayView<'_, bool>, Array<bool>, ArrayView<'_, bool>);

/// Checks `positions` against `axis` of `layout`, and returns their offsets along it, row-major.
#[inline(never)]
pub(super) fn offsets<I: IndexInt>(
    operation: &'static str,
    layout: &Layout,
    positions: &ArrayRef<I>,
    axis: usize,
) -> Result<Array<isize>> {
    let len = layout.shape()[axis];
    let stride = layout.strides()[axis];
    let place = move |position: I| match position.saturated() {
        negative @ ..0 => negative + len as isize,
        position => position,
    };
    let listed = positions.row_major_in(operation)?;
    let listed = listed.as_slice().expect("it is row-major");
    let is_any_outside = AtomicBool::new(false);
    let work = threads::work(listed.len(), 1, size_of::<isize>());
    // Each position is read once, and one that is outside has the offset 0. So the table is safe to follow,
    // whatever another library writes meanwhile.
    let table = build_by_writing(operation, positions.shape(), (1, work), &|part, out| {
        let is_outside = vectorized(move || {
            let mut is_outside = false;
            out.write(&listed[part], |position| {
                let place = place(position);
                is_outside |= place as usize >= len;
                if (place as usize) < len { place * stride } else { 0 }
            });
            is_outside
        });
        if is_outside {
            is_any_outside.store(true, Relaxed);
        }
    })?;
    if is_any_outside.into_inner() {
        listed.iter().try_for_each(|p| resolve_index(operation, p.exact(), axis, len).map(drop))?;
    }
    Ok(table)
}

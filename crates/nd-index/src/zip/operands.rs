//! What a [`Zip`](super::Zip) can walk over, and its one inner loop.

use core::mem::MaybeUninit;
use core::slice;

use crate::engine::{Access, Stream};
use crate::sealed::Sealed;
use crate::simd::Level;
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, AsArray, CowArray};

/// One operand of a [`Zip`](super::Zip).
///
/// `&mut` to an array, or an [`ArrayViewMut`], yields `&mut T`. Any other array, view or reference
/// yields `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand of `Zip`",
    note = "pass `&array` to read it or `&mut array` to write it; let the closure capture scalars"
)]
pub trait ZipOperand: AsArray {
    /// What the closure gets for each element.
    type Item<'x>;

    #[doc(hidden)]
    type Run<'x>;
    #[doc(hidden)]
    const ACCESS: Access;

    /// # Safety
    /// `len` elements at `ptr` must be valid for `ACCESS` during `'x`.
    #[doc(hidden)]
    unsafe fn run<'x>(ptr: *mut u8, len: usize) -> Self::Run<'x>;

    /// # Safety
    /// `i` must be within the run.
    #[doc(hidden)]
    unsafe fn item<'x>(run: &'x mut Self::Run<'_>, i: usize) -> Self::Item<'x>;
}

macro_rules! readers {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> ZipOperand for $type {
            type Item<'x> = T;
            type Run<'x> = *const T;
            const ACCESS: Access = Access::Read;

            #[inline(always)]
            unsafe fn run<'x>(ptr: *mut u8, _: usize) -> Self::Run<'x> {
                ptr.cast()
            }

            #[inline(always)]
            unsafe fn item<'x>(run: &'x mut *const T, i: usize) -> Self::Item<'x> {
                // SAFETY: the caller keeps `i` within the run.
                unsafe { *run.add(i) }
            }
        }
    )*};
}

readers! {
    [T: Copy, A: AsArray<Elem = T> + ?Sized] &A,
    [T: Copy] Array<T>, [T: Copy] ArrayView<'_, T>, [T: Copy] CowArray<'_, T>
}

macro_rules! writers {
    ($($type:ty),*) => {$(
        impl<T: Copy + 'static> ZipOperand for $type {
            type Item<'x> = &'x mut T;
            type Run<'x> = &'x mut [T];
            const ACCESS: Access = Access::Update;

            #[inline(always)]
            unsafe fn run<'x>(ptr: *mut u8, len: usize) -> Self::Run<'x> {
                // SAFETY: the caller gave `len` valid elements, which nothing else uses.
                unsafe { slice::from_raw_parts_mut(ptr.cast(), len) }
            }

            #[inline(always)]
            unsafe fn item<'x>(run: &'x mut &mut [T], i: usize) -> &'x mut T {
                // SAFETY: the caller keeps `i` within the run, and asks for each once.
                unsafe { &mut *run.as_mut_ptr().add(i) }
            }
        }
    )*};
}

writers!(&mut ArrayRef<T>, &mut Array<T>, &mut ArrayViewMut<'_, T>, ArrayViewMut<'_, T>);

#[inline(always)]
fn stream<A: ZipOperand>(operand: &A) -> Stream<'_> {
    Stream { access: A::ACCESS, ..Stream::read(operand.as_array()) }
}

/// The operands of a [`Zip`](super::Zip): one [`ZipOperand`], or a tuple of one to six.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the operands of `Zip`",
    note = "pass an array, or a tuple of up to six, as in `Zip::new((&mut out, &a, &b))`"
)]
pub trait ZipOperands: Sealed<Operands> {
    /// What the closure gets for each index.
    type Item<'x>;

    /// The widest instruction set that the loop has a copy for.
    #[doc(hidden)]
    const WIDEST: Level = Level::Avx512;

    #[doc(hidden)]
    fn streams(&self) -> impl AsRef<[Stream<'_>]>;

    /// Sets each of `out` to `f` of its number and its items.
    ///
    /// # Safety
    /// `out` must be writable. `ptrs` must lead to a pointer for each operand, and that to as many
    /// elements, valid for its access.
    #[doc(hidden)]
    unsafe fn apply<R>(
        ptrs: *const *mut u8,
        out: *mut [MaybeUninit<R>],
        f: impl FnMut(usize, Self::Item<'_>) -> R,
    );
}

/// Tells the seal of [`ZipOperands`] from that of [`AsArray`].
#[derive(Debug)]
pub struct Operands;

/// Implements `ZipOperands` for `$type`, which `$pattern` both takes apart and puts together.
macro_rules! operands {
    ($type:ty, $item:ty, $pattern:tt: $($A:ident $a:ident $i:tt),*) => {
        impl<$($A: ZipOperand),*> Sealed<Operands> for $type {}

        impl<$($A: ZipOperand),*> ZipOperands for $type {
            type Item<'x> = $item;

            #[inline(always)]
            fn streams(&self) -> impl AsRef<[Stream<'_>]> {
                let $pattern = self;
                [$(stream($a)),*]
            }

            #[inline(always)]
            unsafe fn apply<R>(
                ptrs: *const *mut u8,
                out: *mut [MaybeUninit<R>],
                f: impl FnMut(usize, Self::Item<'_>) -> R,
            ) {
                // As parameters, the slices tell LLVM that nothing aliases them. rustc's own inliner
                // would lose that, and calling through a pointer keeps it away.
                #[inline(always)]
                #[allow(clippy::too_many_arguments)]
                unsafe fn run<$($A: ZipOperand,)* R, Fun: for<'x> FnMut(usize, $item) -> R>(
                    out: &mut [MaybeUninit<R>],
                    $(mut $a: $A::Run<'_>,)*
                    mut f: Fun,
                ) {
                    let mut i = 0;
                    while i < out.len() {
                        // SAFETY: every run is as long as `out`.
                        $(let $a = unsafe { $A::item(&mut $a, i) };)*
                        out[i] = MaybeUninit::new(f(i, $pattern));
                        i += 1;
                    }
                }
                let (run, len): (unsafe fn(_, $($A::Run<'_>,)* _), _) = (run::<$($A,)* R, _>, out.len());
                // SAFETY: the caller gave a valid run of this length for the result and each operand.
                unsafe { run(&mut *out, $($A::run(*ptrs.add($i), len),)* f) }
            }
        }
    };
}

macro_rules! tuples {
    ($($($A:ident $a:ident $i:tt),*;)*) => {$(
        operands!(($($A,)*), ($($A::Item<'x>,)*), ($($a,)*): $($A $a $i),*);
    )*};
}

operands!(A, <A as ZipOperand>::Item<'x>, a: A a 0);
tuples! {
    A a 0;
    A a 0, B b 1;
    A a 0, B b 1, C c 2;
    A a 0, B b 1, C c 2, D d 3;
    A a 0, B b 1, C c 2, D d 3, E e 4;
    A a 0, B b 1, C c 2, D d 3, E e 4, F g 5;
}

/// Operands whose loop has no copy for AVX-512, and perhaps none for AVX2.
#[derive(Debug)]
pub struct Limited<P, const HAS_AVX2: bool>(pub(super) P);

impl<P, const HAS_AVX2: bool> Sealed<Operands> for Limited<P, HAS_AVX2> {}

impl<P: ZipOperands, const HAS_AVX2: bool> ZipOperands for Limited<P, HAS_AVX2> {
    type Item<'x> = P::Item<'x>;
    const WIDEST: Level = if HAS_AVX2 { Level::Avx2 } else { Level::Baseline };

    #[inline(always)]
    fn streams(&self) -> impl AsRef<[Stream<'_>]> {
        self.0.streams()
    }

    #[inline(always)]
    unsafe fn apply<R>(
        ptrs: *const *mut u8,
        out: *mut [MaybeUninit<R>],
        f: impl FnMut(usize, Self::Item<'_>) -> R,
    ) {
        // SAFETY: the caller's runs are those of `P`.
        unsafe { P::apply(ptrs, out, f) }
    }
}

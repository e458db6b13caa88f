//! The types that results are computed in before they are rounded.

use nd_index::{
    ArrayRef, Complex64, CowArray, DType, During, Element, Float, Number, Order, Result,
};

/// The type that a mean of `T` builds up in.
pub(crate) type Wide<T> = <<T as Element>::Mean as Element>::Accumulator;
/// The type that a norm or a variance of `T` builds up in.
pub(crate) type WideNorm<T> = <<T as Element>::Norm as Float>::Wide;

/// `Complex64` if `T` is complex, and else `f64`.
pub(crate) type Double<T> = <<T as Element>::Total as Element>::Mean;

/// No sum of elements that are divided by this overflows.
pub(crate) const HEADROOM: f64 = (1_u128 << 64) as f64;

/// Tells whether `T` is a float or a complex number.
pub(crate) const fn is_inexact<T: Element>() -> bool {
    T::DTYPE.is_float() || T::DTYPE.is_complex()
}

/// Tells whether `T` is an integer type with values that `f64` would round.
pub(crate) const fn is_long_integer<T: Element>() -> bool {
    matches!(T::DTYPE, DType::I64 | DType::U64)
}

/// Returns an integer of any type exactly.
#[inline(always)]
pub(crate) fn exact<T: Element>(x: T) -> i128 {
    if const { T::DTYPE.is_signed_integer() } {
        x.cast::<i64>().into()
    } else {
        x.cast::<u64>().into()
    }
}

/// Returns `a - b`. Integers are subtracted before they are rounded.
#[inline(always)]
pub(crate) fn difference<T: Element, A: Number>(a: T, b: T) -> A {
    if const { is_long_integer::<T>() } {
        let size = exact(a).abs_diff(exact(b)) as u64 as f64;
        (if exact(a) < exact(b) { -size } else { size }).cast()
    } else {
        a.cast::<A>().minus(b.cast())
    }
}

/// Returns `(x - pivot) * scale`, with no overflow in between.
#[inline(always)]
pub(crate) fn deviation<T: Element, A: Number>(x: T, pivot: T, scale: A) -> A {
    if const { is_inexact::<T>() } {
        x.cast::<A>().times(scale).minus(pivot.cast::<A>().times(scale))
    } else {
        difference::<T, A>(x, pivot).times(scale)
    }
}

/// Returns the size of the larger part of `x`, or NaN if `x` is a real NaN.
#[inline(always)]
pub(crate) fn larger_part<T: Element, W: Float>(x: T) -> W {
    let re = x.cast::<W>().abs();
    if const { T::DTYPE.is_complex() } {
        re.max(x.cast::<Complex64>().im.cast::<W>().abs())
    } else {
        re
    }
}

/// Tells whether no part of `x` is NaN or infinite.
#[inline(always)]
pub(crate) fn is_finite<T: Element>(x: T) -> bool {
    let z = x.cast::<Complex64>();
    z.re.is_finite() & z.im.is_finite()
}

/// Tells whether `T` is `f16` or `bf16`, which are computed as `f32`.
pub(crate) const fn is_half<T: Element>() -> bool {
    T::DTYPE.is_float() && T::DTYPE.size() < 4
}

/// Divides by a count, which as an `f32` might be rounded.
#[inline(always)]
pub(crate) fn share<A: Number>(total: A, count: f64) -> A {
    (total.cast::<Complex64>() / count).cast()
}

/// Returns `|x * scale|^2`.
#[inline(always)]
pub(crate) fn scaled_square<A: Element, W: Float>(x: A, scale: W) -> W {
    let re = x.cast::<W>() * scale;
    if const { A::DTYPE.is_complex() } {
        let im = x.cast::<Complex64>().im.cast::<W>() * scale;
        re * re + im * im
    } else {
        re * re
    }
}

/// Returns `|x|^2`.
#[inline(always)]
pub(crate) fn square<A: Element, W: Float>(x: A) -> W {
    scaled_square(x, W::ONE)
}

/// Returns the elements as `U`. They are copied only if that is another type.
pub(crate) fn converted<'a, T: Element, U: Element>(
    operation: &'static str,
    array: &'a ArrayRef<T>,
) -> Result<CowArray<'a, U>> {
    if const { T::DTYPE as u8 == U::DTYPE as u8 } {
        Ok(array.retype().view().into())
    } else {
        array.try_cast().map(CowArray::from).during(operation)
    }
}

/// Like [`converted`], but the result is also row-major.
#[inline(never)]
pub(crate) fn packed<'a, T: Element, U: Element>(
    operation: &'static str,
    array: &'a ArrayRef<T>,
) -> Result<CowArray<'a, U>> {
    let array = converted(operation, array)?;
    if array.as_slice().is_some() {
        Ok(array)
    } else {
        array.copy_in(operation, Order::C).map(CowArray::from)
    }
}

/// Returns the elements of a row-major array.
pub(crate) fn elements<T>(array: &ArrayRef<T>) -> &[T] {
    array.as_slice().expect("it is row-major")
}

/// The mutable form of [`elements`].
pub(crate) fn elements_mut<T>(array: &mut ArrayRef<T>) -> &mut [T] {
    array.as_mut_slice().expect("it is row-major")
}

/// Returns the complex conjugate. Any other number stays.
#[inline(always)]
pub(crate) fn conjugate<T: Element>(x: T) -> T {
    if const { T::DTYPE.is_complex() } { x.cast::<Complex64>().conj().cast() } else { x }
}

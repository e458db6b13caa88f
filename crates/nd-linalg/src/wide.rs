//! The types that results are computed in before they are rounded.

use nd_index::{Complex64, Element, Float, Number};

/// The type that a mean of `T` builds up in.
pub(crate) type Wide<T> = <<T as Element>::Mean as Element>::Accumulator;
/// The type that a norm or a variance of `T` builds up in.
pub(crate) type WideNorm<T> = <<T as Element>::Norm as Float>::Wide;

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

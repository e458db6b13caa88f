//! Comparing arrays within a tolerance.

use nd_index::{ArrayRef, Complex64, Element, Operand, Zip};

use crate::sealed::Sealed;

/// Comparisons that allow for rounding.
pub trait CloseExt<T: Element>: Sealed {
    /// Tells whether every pair has `|self - other| <= atol + rtol * |other|`, as in NumPy.
    ///
    /// The shapes are broadcast; if they cannot be, the answer is `false`. NaN is close to nothing,
    /// and an infinity only to itself.
    ///
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// assert!(array![0.1 + 0.2, 0.3].allclose(0.3, 1e-15, 0.0));
    /// assert!(!array![f64::NAN].allclose(f64::NAN, 1.0, 1.0));
    /// ```
    #[doc(alias = "equalsWithEps")]
    fn allclose(&self, other: impl Operand<T>, rtol: f64, atol: f64) -> bool;
}

impl<T: Element> CloseExt<T> for ArrayRef<T> {
    fn allclose(&self, other: impl Operand<T>, rtol: f64, atol: f64) -> bool {
        other.with_array(|other| allclose(self, other, rtol, atol))
    }
}

fn allclose<T: Element>(left: &ArrayRef<T>, right: &ArrayRef<T>, rtol: f64, atol: f64) -> bool {
    let close = move |(a, b)| is_close(a, b, rtol, atol);
    Zip::new((left, right)).is_ok_and(|pairs| pairs.reduce(true, close, |a, b| a & b))
}

/// Returns `|a - b|` and `|b|`.
#[inline(always)]
fn distance_and_size<T: Element>(a: T, b: T) -> (f64, f64) {
    let size = b.cast::<f64>().abs();
    if const { T::DTYPE.is_complex() } {
        let (a, b) = (a.cast::<Complex64>(), b.cast::<Complex64>());
        ((a - b).norm(), b.norm())
    } else if const { T::DTYPE.is_signed_integer() } {
        (a.cast::<i64>().abs_diff(b.cast()) as f64, size)
    } else if const { T::DTYPE.is_integer() } {
        (a.cast::<u64>().abs_diff(b.cast()) as f64, size)
    } else {
        ((a.cast::<f64>() - b.cast::<f64>()).abs(), size)
    }
}

#[inline(always)]
fn is_close<T: Element>(a: T, b: T, rtol: f64, atol: f64) -> bool {
    let (distance, size) = distance_and_size(a, b);
    (a == b) | ((distance <= atol + rtol * size) & size.is_finite())
}

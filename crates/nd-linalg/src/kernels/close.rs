//! Comparing arrays within a tolerance.

use std::fmt;

use std::ops::BitAnd;

use nd_index::During;
use nd_index::resolve::unravel_index;
use nd_index::{Array, ArrayRef, Complex64, Dims, Element, Error, Operand, Order, Result, Zip};

use crate::ReduceExt;
use crate::sealed::Sealed;

/// The pair that is furthest outside a tolerance. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch<T> {
    /// Its index, in the broadcast shape.
    pub index: Dims,
    /// The element of the first array.
    pub left: T,
    /// The element of the second array.
    pub right: T,
    /// How many pairs are not close.
    pub count: usize,
}

impl<T> Mismatch<T> {
    /// Returns it with `f` of both elements.
    #[doc(hidden)]
    pub fn try_map<U>(self, f: impl Fn(T) -> Result<U>) -> Result<Mismatch<U>> {
        let Self { index, left, right, count } = self;
        Ok(Mismatch { index, left: f(left)?, right: f(right)?, count })
    }
}

impl<T: fmt::Display> fmt::Display for Mismatch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, left, right, count } = self;
        write!(f, "{left} is not close to {right} at {index:?}, the worst of {count}")
    }
}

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

    /// Returns the test of [`allclose`](Self::allclose) for each pair.
    ///
    /// # Errors
    /// Fails when the shapes do not broadcast.
    #[doc(alias = "eps")]
    fn isclose(&self, other: impl Operand<T>, rtol: f64, atol: f64) -> Result<Array<bool>>;

    /// Returns the pair that fails [`allclose`](Self::allclose) by the most, if any does.
    ///
    /// # Errors
    /// Fails when the shapes do not broadcast.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let worst = array![[1.0, 2.5], [9.0, 2.0]].worst_mismatch(array![1.0, 2.0], 0.0, 0.1)?;
    /// assert_eq!(worst.unwrap().to_string(), "9 is not close to 1 at [1, 0], the worst of 2");
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "assert_allclose")]
    fn worst_mismatch(
        &self,
        other: impl Operand<T>,
        rtol: f64,
        atol: f64,
    ) -> Result<Option<Mismatch<T>>>;

    /// Returns `|a - b| / (|a| + |b|)` for each pair, or 0 where they are equal or nearer than
    /// `floor`. This is the measure of ND4J's gradient checks.
    ///
    /// # Errors
    /// Fails unless the shapes are equal.
    fn relative_error(&self, other: &ArrayRef<T>, floor: f64) -> Result<Array<f64>>;
}

impl<T: Element> CloseExt<T> for ArrayRef<T> {
    fn allclose(&self, other: impl Operand<T>, rtol: f64, atol: f64) -> bool {
        other.with_array(|other| allclose(self, other, rtol, atol))
    }

    fn isclose(&self, other: impl Operand<T>, rtol: f64, atol: f64) -> Result<Array<bool>> {
        other.with_array(|other| {
            Zip::named("isclose", (self, other))?
                .up_to_avx2()
                .checked_map(move |(a, b)| is_close(a, b, rtol, atol))
        })
    }

    fn worst_mismatch(
        &self,
        other: impl Operand<T>,
        rtol: f64,
        atol: f64,
    ) -> Result<Option<Mismatch<T>>> {
        other.with_array(|other| worst_mismatch(self, other, rtol, atol)).during("worst_mismatch")
    }

    fn relative_error(&self, other: &Self, floor: f64) -> Result<Array<f64>> {
        let (left, right) = (self.shape(), other.shape());
        if left != right {
            return Err(Error::shapes(
                "relative_error",
                left,
                right,
                format_args!("shapes {left:?} and {right:?} differ"),
            ));
        }
        Zip::named("relative_error", (self, other))?.seldom().checked_map(move |(a, b)| {
            let (distance, size) = distance_and_size(a, b);
            if a == b || distance < floor {
                0.0
            } else {
                let total = size + distance_and_size(b, a).1;
                if total.is_finite() {
                    return distance / total;
                }
                let [a, b] = [a, b].map(|x| x.cast::<Complex64>() / 4.0);
                (a - b).norm() / (a.norm() + b.norm())
            }
        })
    }
}

fn allclose<T: Element>(left: &ArrayRef<T>, right: &ArrayRef<T>, rtol: f64, atol: f64) -> bool {
    let close = move |(a, b)| is_close(a, b, rtol, atol);
    Zip::new((left, right)).is_ok_and(|pairs| pairs.reduce(true, close, BitAnd::bitand))
}

fn worst_mismatch<T: Element>(
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    rtol: f64,
    atol: f64,
) -> Result<Option<Mismatch<T>>> {
    let count =
        Zip::new((left, right))?.seldom().sum(move |(a, b)| !is_close(a, b, rtol, atol)) as usize;
    if count == 0 {
        return Ok(None);
    }
    let excesses = Zip::new((left, right))?.seldom().checked_map(move |(a, b)| {
        let (distance, size) = distance_and_size(a, b);
        if is_close(a, b, rtol, atol) { f64::NEG_INFINITY } else { distance - (atol + rtol * size) }
    })?;
    let shape = excesses.shape();
    let index = unravel_index(excesses.argmax()?, shape, Order::C)?;
    let (left, right) = (left.broadcast_to(shape)?[&index], right.broadcast_to(shape)?[&index]);
    Ok(Some(Mismatch { index, left, right, count }))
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

//! Comparing arrays, whole and element by element.

use core::cmp::Ordering;
use core::hash::{Hash, Hasher};

use nd_buffer::{Element, Ordered};
use nd_shape::Result;

use crate::elementwise::{Op, zip_with};
use crate::{Array, ArrayRef, ArrayView, ArrayViewMut, AsArray, CowArray, Operand};

#[inline(never)]
fn equal<T: PartialEq>(left: &ArrayRef<T>, right: &ArrayRef<T>) -> bool {
    left.shape() == right.shape()
        && match (left.as_slice(), right.as_slice()) {
            // Comparing whole chunks, with no early exit, is vectorised.
            (Some(left), Some(right)) => {
                left.chunks(256).zip(right.chunks(256)).all(|(left, right)| {
                    left.iter().zip(right).fold(true, |same, (a, b)| same & (a == b))
                })
            }
            _ => left.iter().eq(right.iter()),
        }
}

macro_rules! comparisons {
    ($($type:ty),*) => {$(
        /// Arrays are equal when their shapes and elements are, however they lie in memory.
        impl<T: PartialEq, R: AsArray<Elem = T> + ?Sized> PartialEq<R> for $type {
            fn eq(&self, other: &R) -> bool {
                equal(self, other.as_array())
            }
        }

        impl<T: Eq> Eq for $type {}

        impl<T: Hash> Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.shape().hash(state);
                self.iter().for_each(|element| element.hash(state));
            }
        }
    )*};
}

comparisons!(ArrayRef<T>, Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>, CowArray<'_, T>);

macro_rules! elementwise {
    ($($(#[$doc:meta])* $name:ident: $Bound:ident, $op:tt;)*) => {$(
        impl<T: Copy + Send + Sync + $Bound> ArrayRef<T> {
            #[doc = concat!("Returns `self ", stringify!($op), " other` for each element, broadcast.")]
            ///
            /// # Errors
            /// Fails when the shapes do not broadcast.
            $(#[$doc])*
            pub fn $name(&self, other: impl Operand<T>) -> Result<Array<bool>> {
                #[inline(always)]
                fn test<T: $Bound>(a: T, b: T) -> bool {
                    a $op b
                }
                zip_with(Op::cheap(stringify!($name)), self, &other, test)
            }
        }
    )*};
}

elementwise! {
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    ///
    /// let a = array![1.0, 2.0, f64::NAN];
    /// assert_eq!(a.equal(&a)?, array![true, true, false]);
    /// assert_eq!(a.greater(1.0)? & a.less_equal(2.0)?, array![false, true, false]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "eq")]
    equal: PartialEq, ==;
    #[doc(alias = "neq")]
    not_equal: PartialEq, !=;
    #[doc(alias = "lt")]
    less: PartialOrd, <;
    #[doc(alias = "lte")]
    less_equal: PartialOrd, <=;
    #[doc(alias = "gt")]
    greater: PartialOrd, >;
    #[doc(alias = "gte")]
    greater_equal: PartialOrd, >=;
}

/// Tells whether `x` is NaN, which is never so for an integer.
#[inline(always)]
#[allow(clippy::eq_op)]
pub fn is_nan<T: PartialEq>(x: T) -> bool {
    x != x
}

/// Returns the lesser, or a NaN if either is one.
#[inline(always)]
pub fn lesser<T: Ordered>(a: T, b: T) -> T {
    unless_nan(a, if a < b { a } else { b })
}

/// Returns the greater, or a NaN if either is one.
#[inline(always)]
pub fn greater<T: Ordered>(a: T, b: T) -> T {
    unless_nan(a, if a > b { a } else { b })
}

/// The NaN has every bit set, so that choosing it is one `or`. LLVM would make keeping `a` a masked store, which is
/// slow on some CPUs.
#[inline(always)]
fn unless_nan<T: Ordered>(a: T, result: T) -> T {
    let nan =
        if size_of::<T>() == 8 { f64::from_bits(!0).cast() } else { f32::from_bits(!0).cast() };
    if is_nan(a) { nan } else { result }
}

impl<T: Ordered> ArrayRef<T> {
    /// Orders any two arrays, as ND4J's `NDArrayWritable` does: by rank, number of elements, shape,
    /// and then elements in row-major order. -0 comes before 0, and every NaN last.
    ///
    /// ```
    /// use nd_index::array;
    ///
    /// assert!(array![9.0, 9.0].total_cmp(&array![[0.0]]).is_lt());
    /// assert!(array![1.0, f64::NAN].total_cmp(&array![1.0, f64::INFINITY]).is_gt());
    /// ```
    #[doc(alias = "compareTo")]
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        let compare = |(&a, &b): (&T, &T)| match a.partial_cmp(&b) {
            Some(Ordering::Equal) => a.cast::<f64>().total_cmp(&b.cast()),
            order => order.unwrap_or_else(|| is_nan(a).cmp(&is_nan(b))),
        };
        let by_shape = (self.rank(), self.len(), self.shape()).cmp(&(
            other.rank(),
            other.len(),
            other.shape(),
        ));
        by_shape.then_with(|| {
            self.iter().zip(other).map(compare).find(|o| o.is_ne()).unwrap_or(Ordering::Equal)
        })
    }
}

//! Element-wise maths.

use nd_index::{Array, ArrayRef, Element, Float, Zip};

use crate::compiled::compiled_once;
use crate::math;
use crate::sealed::Sealed;

/// Element-wise maths on arrays.
pub trait MathExt<T: Element>: Sealed {
    /// Returns e to the power of each element, within 2 ULP.
    ///
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// assert_eq!(array![0.0, f64::NEG_INFINITY].exp(), array![1.0, 0.0]);
    /// ```
    fn exp(&self) -> Array<T>
    where
        T: Float;
}

impl<T: Element> MathExt<T> for ArrayRef<T> {
    fn exp(&self) -> Array<T>
    where
        T: Float,
    {
        fn exp<T: Float>(array: &ArrayRef<T>) -> Array<T> {
            Zip::of("exp", array).with_cost(4).map(math::exp)
        }
        compiled_once!(exp(&self))
    }
}

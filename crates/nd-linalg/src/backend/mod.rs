//! The code that does the arithmetic of products and decompositions, on checked arguments.

#[cfg(feature = "faer")]
#[allow(unsafe_code)]
pub(crate) mod faer;
mod loops;

use nd_index::{ArrayRef, Number};

/// Adds the product of two matrices to `out`, which is row-major. No length is 0.
pub(crate) fn add_product<T: Number>(out: &mut [T], left: &ArrayRef<T>, right: &ArrayRef<T>) {
    #[cfg(feature = "faer")]
    if const { !T::DTYPE.is_integer() && T::DTYPE.size() >= 4 } {
        let out = nd_index::ArrayViewMut::from_slice([left.shape()[0], right.shape()[1]], out);
        return faer::add_product(&mut out.expect("the shapes were checked"), left, right);
    }
    loops::add_product(out, left, right);
}

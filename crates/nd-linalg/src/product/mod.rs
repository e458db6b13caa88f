//! Matrix products.

mod matmul;

use nd_index::{Array, ArrayRef, Number, Result};

use crate::sealed::Sealed;

/// Products of matrices and vectors.
pub trait ProductExt<T: Number>: Sealed {
    /// Returns the matrix product, by the rules of NumPy's `@`.
    ///
    /// The last two axes are the matrices, and the others are a batch that is broadcast. A vector
    /// counts as a row on the left and a column on the right, and that axis is then dropped.
    /// Integers wrap, and halves are multiplied as `f32`.
    ///
    /// # Errors
    /// Fails when an operand has rank 0, the inner lengths differ, or the batches do not broadcast.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let a = array![[1, 2], [3, 4]];
    /// assert_eq!(a.matmul(&a.t())?, array![[5, 11], [11, 25]]);
    /// assert_eq!(a.matmul(&array![10, 1])?, array![12, 34]);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("mmul", "batchMmul"))]
    fn matmul(&self, right: &ArrayRef<T>) -> Result<Array<T>>;
}

impl<T: Number> ProductExt<T> for ArrayRef<T> {
    fn matmul(&self, right: &ArrayRef<T>) -> Result<Array<T>> {
        if const { T::DTYPE.is_float() && T::DTYPE.size() < 4 } {
            Ok(matmul::matmul(&self.cast::<f32>(), &right.cast())?.cast())
        } else {
            matmul::matmul(self, right)
        }
    }
}

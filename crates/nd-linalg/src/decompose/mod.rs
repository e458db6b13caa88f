//! Matrix decompositions.

mod svd;

use nd_index::{ArrayRef, Inexact, Result};

pub use self::svd::Svd;
use crate::sealed::Sealed;

/// Matrix decompositions. The last two axes are the matrices, and any others are a batch.
///
/// Halves are decomposed as `f32`. All results are row-major.
pub trait DecomposeExt<T: Inexact>: Sealed {
    /// Returns the thin singular value decomposition, `self = u * diag(s) * vt`.
    ///
    /// # Errors
    /// Fails when the rank is below 2, an element is not finite, or the iteration does not converge.
    ///
    /// # Examples
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let a = array![[0.0, 2.0], [3.0, 0.0], [0.0, 0.0]];
    /// let svd = a.svd()?;
    /// assert!(svd.s.allclose(array![3.0, 2.0], 1e-15, 0.0));
    /// assert!((&svd.u * &svd.s).matmul(&svd.vt)?.allclose(&a, 0.0, 1e-14));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    fn svd(&self) -> Result<Svd<T>>;
}

impl<T: Inexact> DecomposeExt<T> for ArrayRef<T> {
    fn svd(&self) -> Result<Svd<T>> {
        if const { T::DTYPE.size() < 4 } {
            let Svd { u, s, vt } = svd::thin(&self.cast::<f32>())?;
            Ok(Svd { u: u.cast(), s: s.cast(), vt: vt.cast() })
        } else {
            svd::thin(self)
        }
    }
}

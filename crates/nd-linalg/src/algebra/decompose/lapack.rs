//! Four LAPACK routines as ND4J has them: on one matrix, which they overwrite.
//!
//! The matrix may have any layout. With OpenBLAS each calls the routine that it is named after, or
//! its complex twin. A call that fails leaves its arguments as they were.
//!
//! ```
//! use nd_index::array;
//! use nd_linalg::{Triangle, lapack, prelude::*};
//!
//! let mut a = array![[4.0_f64, 2.0], [2.0, 10.0]];
//! lapack::potrf(&mut a, Triangle::Upper)?;
//! assert!(a.allclose(array![[2.0, 1.0], [0.0, 3.0]], 1e-15, 0.0));
//! assert_eq!(lapack::getrf(&mut array![[1.0, 2.0], [2.0, 4.0]])?.zero_pivot(), Some(1));
//! # Ok::<(), nd_index::Error>(())
//! ```

use nd_index::kernel::or_panic;
use nd_index::{Array, ArrayRef, Element, Error, Inexact, Result};

use super::batch::Batch;
use super::lu::{Factors, permutation};
use super::svd::{Extent, svd};
use super::{Triangle, cholesky, eigen};
use crate::algebra::backend::{Driver, size};

/// Whether [`syev`] computes eigenvectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vectors {
    /// They replace the matrix: LAPACK's `'V'`.
    Compute,
    /// They are not wanted: LAPACK's `'N'`.
    Skip,
}

/// The row swaps of [`getrf`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pivots {
    swaps: Vec<usize>,
    rows: usize,
    zero_pivot: Option<usize>,
}

impl Pivots {
    /// Returns the swaps, counted from 0: step `i` exchanged rows `i` and `swaps[i]`.
    #[doc(alias = "ipiv")]
    pub fn swaps(&self) -> &[usize] {
        &self.swaps
    }

    /// Returns the first step whose pivot was exactly zero, if the matrix is singular in that way.
    #[doc(alias = "info")]
    pub fn zero_pivot(&self) -> Option<usize> {
        self.zero_pivot
    }

    /// Returns the permutation matrix P of `A = P L U`.
    #[doc(alias = "getPFactor")]
    pub fn p<T: Element>(&self) -> Array<T> {
        or_panic(permutation(&self.swaps, self.rows))
    }
}

fn check_matrix<T>(operation: &'static str, a: &ArrayRef<T>) -> Result<()> {
    if a.rank() == 2 { Ok(()) } else { Err(Error::rank(operation, a.shape(), "a matrix")) }
}

/// Overwrites `a` with U on and above the diagonal, and L's multipliers below it.
///
/// # Errors
/// Fails unless `a` is a finite matrix. A zero pivot is reported in the result instead.
pub fn getrf<T: Inexact>(a: &mut ArrayRef<T>) -> Result<Pivots> {
    check_matrix("getrf", a)?;
    let batch = Batch::<T::Work>::new("getrf", a.shape())?;
    let Factors { packed, swaps } =
        batch.map(a, |matrix, _| Ok(Factors::new(&batch, matrix)))?.remove(0);
    let zero_pivot = packed.diagonal(0)?.iter().position(|&pivot| pivot == Element::ZERO);
    a.assign(packed.try_into_cast::<T>()?)?;
    Ok(Pivots { swaps, rows: batch.rows, zero_pivot })
}

/// Overwrites `triangle` of `a` with its Cholesky factor, and the other with zeros. Only `triangle`
/// is read.
///
/// # Errors
/// Fails unless `a` is a square, finite, positive definite matrix.
pub fn potrf<T: Inexact>(a: &mut ArrayRef<T>, triangle: Triangle) -> Result<()> {
    check_matrix("potrf", a)?;
    let factor = cholesky::factor(Batch::square("potrf", a.shape())?, a, triangle)?;
    a.assign(factor.factor(triangle)?)
}

/// Returns the singular values of `a`, largest first, and fills `u` and `vt` if they are given. Each
/// may have the full or the thin shape. What is left in `a` is unspecified.
///
/// # Errors
/// Fails unless `a` is a finite matrix and the outputs fit it, or if the iteration does not converge.
pub fn gesvd<T: Inexact>(
    a: &mut ArrayRef<T>,
    u: Option<&mut ArrayRef<T>>,
    vt: Option<&mut ArrayRef<T>>,
) -> Result<Array<T::Norm>> {
    check_matrix("gesvd", a)?;
    let ((m, n), mut extent) = (size(a), Extent::Values);
    for (name, output, thin, full) in
        [("u", &u, [m, m.min(n)], [m, m]), ("vt", &vt, [m.min(n), n], [n, n])]
    {
        match output.as_ref().map(|output| output.shape()) {
            None => {}
            Some(shape) if shape == thin => {
                extent = if extent == Extent::Values { Extent::Thin } else { extent }
            }
            Some(shape) if shape == full => extent = Extent::Full,
            Some(shape) => {
                let message = format_args!("{name} has shape {shape:?}, not {full:?} or {thin:?}");
                return Err(Error::shapes("gesvd", shape, &full, message));
            }
        }
    }
    let found = svd("gesvd", a, extent, Driver::Qr)?;
    u.map_or(Ok(()), |u| u.assign(found.u.slice_axis(..size(u).1, 1)?))?;
    vt.map_or(Ok(()), |vt| vt.assign(found.vt.slice_axis(..size(vt).0, 0)?))?;
    Ok(found.s)
}

/// Returns the ascending eigenvalues of the symmetric or Hermitian matrix in `triangle` of `a`. With
/// [`Vectors::Compute`], the columns of `a` become the eigenvectors; otherwise it is unspecified.
///
/// # Errors
/// Fails unless `a` is a square, finite matrix, or if the iteration does not converge.
#[doc(alias = "heev")]
pub fn syev<T: Inexact>(
    a: &mut ArrayRef<T>,
    triangle: Triangle,
    vectors: Vectors,
) -> Result<Array<T::Norm>> {
    check_matrix("syev", a)?;
    let found = eigen::eigh("syev", a, triangle, vectors == Vectors::Compute, Driver::Qr)?;
    if vectors == Vectors::Compute {
        a.assign(found.vectors)?;
    }
    Ok(found.values)
}

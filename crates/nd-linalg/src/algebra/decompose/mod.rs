//! Matrix decompositions, and the solves that rest on them.

mod balance;
mod batch;
mod cholesky;
mod eigen;
mod exponential;
pub mod lapack;
mod lstsq;
mod lu;
mod qr;
mod small;
mod svd;
mod tall;

use nd_index::{Array, ArrayRef, Inexact, Result};

#[cfg(feature = "faer")]
pub(crate) use self::batch::conj;
pub use self::cholesky::Cholesky;
pub use self::eigen::{Eig, Eigh};
pub use self::lstsq::Lstsq;
pub use self::lu::{Lu, SlogDet};
pub use self::qr::Qr;
use self::svd::Extent;
pub use self::svd::{MatrixNorm, Svd};
use crate::algebra::backend::Driver::Fastest;
use crate::sealed::Sealed;

/// The half of a square matrix that is read, with its diagonal.
#[doc(alias = "uplo")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above the diagonal.
    Upper,
}

impl Triangle {
    fn other(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }
}

/// Declares each method, and implements it by the expression after its `=`.
macro_rules! methods {
    ($(#[$trait_doc:meta])* pub trait DecomposeExt for $a:ident; $(
        $(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) -> $out:ty = $body:expr;
    )*) => {
        $(#[$trait_doc])*
        #[allow(clippy::missing_errors_doc)]
        pub trait DecomposeExt<T: Inexact>: Sealed {
            $($(#[$doc])* fn $name(&self $(, $arg: $type)*) -> Result<$out>;)*
        }

        impl<T: Inexact> DecomposeExt<T> for ArrayRef<T> {
            $(fn $name(&self $(, $arg: $type)*) -> Result<$out> {
                let $a = self;
                $body
            })*
        }
    };
}

methods! {
    /// Decompositions and solves. The last two axes are the matrices, and any others are a batch, so
    /// a result that is one number for each matrix is an array, of rank 0 for one matrix.
    ///
    /// Halves are decomposed as `f32`. Whatever judges a rank, and `cond` and `eig`, work in double
    /// precision. All results are row-major.
    ///
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::{Triangle, prelude::*};
    ///
    /// let a = array![[4.0_f64, 2.0], [2.0, 10.0]];
    /// assert!(a.solve(&array![6.0, 12.0])?.allclose(1.0, 1e-15, 0.0));
    /// assert!((a.det()?.item()? - 36.0).abs() < 1e-13);
    /// assert!(a.slogdet()?.ln_abs.allclose(36_f64.ln(), 1e-15, 0.0));
    /// assert!(a.pinv()?.allclose(a.inv()?, 1e-14, 0.0));
    ///
    /// let (lu, qr, cholesky) = (a.lu()?, a.qr()?, a.cholesky()?);
    /// for product in [lu.l().matmul(&lu.u())?, qr.q.matmul(&qr.r)?, cholesky.l().matmul(&cholesky.u())?] {
    ///     assert!(product.allclose(&a, 1e-14, 0.0));
    /// }
    /// assert!(a.lstsq(&array![6.0, 12.0])?.x.allclose(1.0, 1e-14, 0.0));
    /// assert!(a.eigvals()?.real().sorted(0)?.allclose(a.eigvalsh(Triangle::Lower)?, 1e-14, 0.0));
    ///
    /// let svd = a.svd()?;
    /// assert!((&svd.u * &svd.s).matmul(&svd.vt)?.allclose(&a, 1e-14, 0.0));
    /// assert!(a.eigvalsh(Triangle::Lower)?.allclose(svd.s.flip(0)?, 1e-14, 0.0));
    ///
    /// let error = array![[[1.0, 0.0], [0.0, 1.0]], [[1.0, 2.0], [2.0, 4.0]]].inv().unwrap_err();
    /// assert_eq!(error.to_string(), "inv: matrix [1] is singular: pivot 1 is zero");
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    ///
    /// # Errors
    /// Each fails when the rank is below 2, a matrix that must be square is not, an element that it
    /// reads is not finite, or an iteration does not converge. The error names the first such matrix.
    pub trait DecomposeExt for a;

    /// Returns the thin singular value decomposition, `self = u * diag(s) * vt`.
    fn svd() -> Svd<T> = svd::svd("svd", a, Extent::Thin, Fastest);
    /// Like [`svd`](Self::svd), with square `u` and `vt`.
    fn svd_full() -> Svd<T> = svd::svd("svd_full", a, Extent::Full, Fastest);
    /// Returns the singular values, largest first.
    fn svdvals() -> Array<T::Norm> = svd::svd("svdvals", a, Extent::Values, Fastest).map(|svd| svd.s);

    /// Returns the LU decomposition with row pivoting. It exists for singular matrices too.
    #[doc(alias = "lu_factor")]
    fn lu() -> Lu<T> = Lu::new("lu", a);
    /// Returns the Cholesky decomposition of the symmetric or Hermitian matrices in the lower triangle.
    /// It fails unless they are positive definite.
    fn cholesky() -> Cholesky<T> = cholesky::cholesky(a);
    /// Returns the thin QR decomposition, without pivoting.
    #[doc(alias = "geqrf")]
    fn qr() -> Qr<T> = qr::qr("qr", a, false);
    /// Like [`qr`](Self::qr), with a square `q`.
    fn qr_full() -> Qr<T> = qr::qr("qr_full", a, true);

    /// Returns the eigendecomposition of the symmetric or Hermitian matrices in `triangle`.
    fn eigh(triangle: Triangle) -> Eigh<T> = eigen::eigh("eigh", a, triangle, true, Fastest);
    /// Returns the ascending eigenvalues of [`eigh`](Self::eigh) alone.
    fn eigvalsh(triangle: Triangle) -> Array<T::Norm> =
        eigen::eigh("eigvalsh", a, triangle, false, Fastest).map(|eigh| eigh.values);
    /// Returns the eigendecomposition of any square matrices. It is complex, whatever `T` is.
    ///
    /// Each matrix is balanced first, so the units of its variables do not matter.
    fn eig() -> Eig<T> = eigen::eig("eig", a, true);
    /// Returns the eigenvalues of [`eig`](Self::eig) alone.
    fn eigvals() -> Array<T::Complex> = eigen::eig("eigvals", a, false).map(|eig| eig.values);

    /// Solves `self @ x = b`. `b` is one vector, or matrices whose batch broadcasts with this one.
    ///
    /// It fails when `b` does not fit, or a pivot is exactly zero. The solution is exact for a matrix
    /// within rounding of this one, and [`cond`](Self::cond) tells how far that can move it.
    fn solve(b: &ArrayRef<T>) -> Array<T> = lu::solve(a, b);
    /// Like [`solve`](Self::solve), for the matrices in `triangle`.
    #[doc(alias("triangularSolve", "trsm"))]
    fn solve_triangular(b: &ArrayRef<T>, triangle: Triangle) -> Array<T> = lu::solve_triangular(a, b, triangle);
    /// Returns the shortest `x` that minimises `|self @ x - b|`, for one matrix, and a vector or matrix `b`.
    ///
    /// The rank is judged as by [`matrix_rank`](Self::matrix_rank), but after scaling the columns alike.
    /// A column of rounding noise, such as `sin(pi * k)`, gets a coefficient of 0. That is one far from
    /// the others, and under about `4 * rows * epsilon` of them (at least 2e-12, at most 1e-5), unless it
    /// holds counts or explains more of `b` than chance would.
    fn lstsq(b: &ArrayRef<T>) -> Lstsq<T> = lstsq::lstsq(a, b, None);
    /// Like [`lstsq`](Self::lstsq), with singular values up to `rtol` times the largest taken as zero.
    /// No column is taken for noise.
    fn lstsq_rtol(b: &ArrayRef<T>, rtol: f64) -> Lstsq<T> = lstsq::lstsq(a, b, Some(rtol));

    /// Returns the inverses. It fails when a pivot is exactly zero.
    #[doc(alias("invert", "matrixInverse", "getri"))]
    fn inv() -> Array<T> = lu::inv(a);
    /// Returns the Moore-Penrose pseudo-inverses, cut to the [`matrix_rank`](Self::matrix_rank).
    #[doc(alias = "pinvert")]
    fn pinv() -> Array<T> = svd::pinv(a, None);
    /// Like [`pinv`](Self::pinv), with singular values up to `rtol` times the largest taken as zero.
    fn pinv_rtol(rtol: f64) -> Array<T> = svd::pinv(a, Some(rtol));

    /// Returns the determinants. Only one that is itself out of range overflows or underflows.
    #[doc(alias = "matrixDeterminant")]
    fn det() -> Array<T> = lu::det(a);
    /// Returns the determinants as signs and logarithms.
    #[doc(alias = "logdet")]
    fn slogdet() -> SlogDet<T> = lu::slogdet(a);
    /// Returns how many singular values stand clear of rounding, however many rows there are.
    ///
    /// They are above the largest times `epsilon` times the lesser of `max(m, n)` and `c * sqrt(min(m, n))`,
    /// where `c` is 4 in single precision and 64 in double. For halves that factor is 1.
    fn matrix_rank() -> Array<i64> = svd::matrix_rank(a, None);
    /// Returns how many singular values are above `rtol` times the largest.
    fn matrix_rank_rtol(rtol: f64) -> Array<i64> = svd::matrix_rank(a, Some(rtol));
    /// Returns the largest singular value over the least, which is infinite if that is zero.
    fn cond() -> Array<T::Norm> = svd::cond(a);
    /// Returns a norm of each matrix. Those that need no decomposition let NaN through.
    fn matrix_norm(norm: MatrixNorm) -> Array<T::Norm> = svd::matrix_norm(a, norm);

    /// Returns the matrix exponential of square matrices. It is computed in double precision.
    #[doc(alias = "matrix_exp")]
    fn expm() -> Array<T> = exponential::expm(a);
}

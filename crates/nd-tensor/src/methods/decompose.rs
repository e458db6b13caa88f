//! Decompositions and solves. Integers are taken as `f64`.

use nd_index::{DType, Error, Result};
#[cfg(doc)]
use nd_linalg::DecomposeExt;
use nd_linalg::rules::check_square;
use nd_linalg::{MatrixNorm, Triangle};

use super::named;
use crate::Tensor;
use crate::argument::{promote, unified};
use crate::dtypes::{self, at_least_single};
use crate::op::{Decomposition, Op};

/// Declares results that have the fields of the typed ones.
macro_rules! results {
    ($($name:ident { $($(#[$doc:meta])* $field:ident),* })*) => {$(
        #[doc = concat!("As [`nd_linalg::", stringify!($name), "`], with tensors.")]
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$doc])* pub $field: Tensor,)*
        }

        impl $name {
            fn new(tensors: Vec<Tensor>) -> Self {
                let [$($field),*] = tensors.try_into().expect("there is a result for each field");
                Self { $($field),* }
            }
        }
    )*};
}

results! {
    Svd {
        /// The left singular vectors, as columns.
        u,
        /// The singular values, largest first.
        s,
        /// The right singular vectors, conjugated, as rows.
        vt
    }
    Qr {
        /// Orthonormal columns.
        q,
        /// Upper triangular.
        r
    }
    Eigh {
        /// The eigenvalues, ascending.
        values,
        /// Orthonormal eigenvectors, as columns.
        vectors
    }
    Eig {
        /// The eigenvalues, in no set order.
        values,
        /// The right eigenvectors, as columns of length 1.
        vectors
    }
    SlogDet {
        /// 1 or -1, or a complex number of magnitude 1, or 0 for a singular matrix.
        sign,
        /// The natural logarithm of the magnitude.
        ln_abs
    }
    Lstsq {
        /// The solution.
        x,
        /// The matrix's numerical rank, as an `i64` of rank 0.
        rank,
        /// The squared length of each column of `b - A x`.
        residuals
    }
}

/// As [`nd_linalg::Lu`], with tensors.
#[derive(Clone, Debug)]
pub struct Lu {
    /// The type of the factors. Those of halves are kept as `f32`.
    dtype: DType,
    packed: Tensor,
    /// The row of the matrix that each row of the factors stands for.
    sources: Tensor,
}

/// As [`nd_linalg::Cholesky`], with tensors.
#[derive(Clone, Debug)]
pub struct Cholesky {
    /// The type of the factor. That of halves is kept as `f32`.
    dtype: DType,
    lower: Tensor,
}

macro_rules! methods {
    ($($name:ident($([$b:ident])? $($arg:ident: $type:ty)?) -> $out:ty = $wrap:path, $op:expr;)*) => {
        impl Tensor {$(
            #[doc = concat!("As [`DecomposeExt::", stringify!($name), "`].")]
            #[track_caller]
            pub fn $name(&self $(, $b: &Self)? $(, $arg: $type)?) -> Result<$out> {
                named(stringify!($name), || {
                    Op::Decompose($op).apply(stringify!($name), unified!(self.floated()? $(, $b.floated()?)?)?).map($wrap)
                })
            }
        )*}
    };
}

fn only(mut tensors: Vec<Tensor>) -> Tensor {
    tensors.pop().expect("there is one result")
}

methods! {
    svd() -> Svd = Svd::new, Decomposition::Svd { is_full: false };
    svd_full() -> Svd = Svd::new, Decomposition::Svd { is_full: true };
    svdvals() -> Self = only, Decomposition::SvdVals;
    qr() -> Qr = Qr::new, Decomposition::Qr { is_full: false };
    qr_full() -> Qr = Qr::new, Decomposition::Qr { is_full: true };
    eigh(triangle: Triangle) -> Eigh = Eigh::new, Decomposition::Eigh(triangle);
    eigvalsh(triangle: Triangle) -> Self = only, Decomposition::EigValsH(triangle);
    eig() -> Eig = Eig::new, Decomposition::Eig;
    eigvals() -> Self = only, Decomposition::EigVals;
    solve([b]) -> Self = only, Decomposition::Solve;
    solve_triangular([b] triangle: Triangle) -> Self = only, Decomposition::SolveTriangular(triangle);
    lstsq([b]) -> Lstsq = Lstsq::new, Decomposition::Lstsq { rtol: None };
    lstsq_rtol([b] rtol: f64) -> Lstsq = Lstsq::new, Decomposition::Lstsq { rtol: Some(rtol) };
    inv() -> Self = only, Decomposition::Inv;
    pinv() -> Self = only, Decomposition::Pinv { rtol: None };
    pinv_rtol(rtol: f64) -> Self = only, Decomposition::Pinv { rtol: Some(rtol) };
    det() -> Self = only, Decomposition::Det;
    slogdet() -> SlogDet = SlogDet::new, Decomposition::SlogDet;
    matrix_rank() -> Self = only, Decomposition::MatrixRank { rtol: None };
    matrix_rank_rtol(rtol: f64) -> Self = only, Decomposition::MatrixRank { rtol: Some(rtol) };
    cond() -> Self = only, Decomposition::Cond;
    expm() -> Self = only, Decomposition::Expm;
    matrix_norm(norm: MatrixNorm) -> Self = only, Decomposition::MatrixNorm(norm);
}

impl Tensor {
    /// As [`DecomposeExt::lu`].
    #[track_caller]
    pub fn lu(&self) -> Result<Lu> {
        named("lu", || {
            let dtype = dtypes::mean(self.dtype());
            let [packed, sources] = Op::Decompose(Decomposition::Lu)
                .several("lu", [self.to_dtype(at_least_single(dtype))?])?;
            Ok(Lu { dtype, packed, sources })
        })
    }

    /// As [`DecomposeExt::cholesky`].
    #[track_caller]
    pub fn cholesky(&self) -> Result<Cholesky> {
        named("cholesky", || {
            let dtype = dtypes::mean(self.dtype());
            let lower = Op::Decompose(Decomposition::Cholesky)
                .one("cholesky", [self.to_dtype(at_least_single(dtype))?])?;
            Ok(Cholesky { dtype, lower })
        })
    }

    fn floated(&self) -> Result<Self> {
        self.to_dtype(dtypes::mean(self.dtype()))
    }

    fn adjoint(&self) -> Result<Self> {
        let transposed = self.swap_axes(-2, -1)?;
        if self.dtype().is_complex() { transposed.conj() } else { Ok(transposed) }
    }

    /// Returns the rows and the columns of a tensor that has been checked to hold matrices.
    fn size(&self) -> [usize; 2] {
        *self.shape().last_chunk().expect("it holds matrices")
    }
}

/// Returns what `solve` makes of `b` as matrices, in the type that it and factors of `dtype` meet in.
#[track_caller]
fn solved(
    dtype: DType,
    b: &Tensor,
    solve: impl FnOnce(Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    named("solve", || {
        let b = b.floated()?;
        let x = match b.rank() {
            1 => solve(b.expand_dims(1)?)?.squeeze_axis(-1)?,
            _ => solve(b.clone())?,
        };
        x.into_dtype(promote(dtype, b.dtype())?)
    })
}

impl Lu {
    /// Returns the permutation matrix P.
    #[track_caller]
    pub fn p(&self) -> Result<Tensor> {
        named("lu", || Tensor::one_hot(&self.sources, self.packed.size()[0], -2, self.dtype))
    }

    /// Returns L, which is lower triangular with ones on its diagonal.
    #[track_caller]
    pub fn l(&self) -> Result<Tensor> {
        named("lu", || self.lower()?.into_dtype(self.dtype))
    }

    /// Returns U, which is upper triangular.
    #[track_caller]
    pub fn u(&self) -> Result<Tensor> {
        named("lu", || {
            self.packed.slice_axis(..self.packed.size()[1], -2)?.triu(0)?.into_dtype(self.dtype)
        })
    }

    fn lower(&self) -> Result<Tensor> {
        let [rows, cols] = self.packed.size();
        let ones = Tensor::eye(rows.min(cols), self.packed.dtype())?
            .pad_with([(0, rows - rows.min(cols)), (0, 0)], 0)?;
        self.packed.slice_axis(..rows, -1)?.tril(-1)?.try_add(ones)
    }

    /// Solves `A x = b`, as [`Tensor::solve`] does, without factoring again.
    #[track_caller]
    pub fn solve(&self, b: &Tensor) -> Result<Tensor> {
        solved(self.dtype, b, |sides| {
            if sides.rank() < 2 || sides.size()[0] != check_square("solve", self.packed.shape())? {
                let message = format_args!(
                    "a right-hand side of shape {:?} does not fit {:?}",
                    b.shape(),
                    self.packed.shape()
                );
                return Err(Error::shapes("solve", self.packed.shape(), b.shape(), message));
            }
            let rank = sides.rank().max(self.packed.rank());
            let raised =
                |tensor: Tensor| tensor.expand_dims(Vec::from_iter(0..rank - tensor.rank()));
            let permuted =
                raised(sides)?.take_along_axis(raised(self.sources.expand_dims(-1)?)?, -2)?;
            self.packed.solve_triangular(
                &self.lower()?.solve_triangular(&permuted, Triangle::Lower)?,
                Triangle::Upper,
            )
        })
    }
}

impl Cholesky {
    /// Returns L, which is lower triangular.
    #[track_caller]
    pub fn l(&self) -> Result<Tensor> {
        named("cholesky", || self.lower.to_dtype(self.dtype))
    }

    /// Returns `L^H`, which is upper triangular.
    #[track_caller]
    pub fn u(&self) -> Result<Tensor> {
        named("cholesky", || self.l()?.adjoint())
    }

    /// Solves `A x = b`, as [`Tensor::solve`] does, without factoring again.
    #[track_caller]
    pub fn solve(&self, b: &Tensor) -> Result<Tensor> {
        solved(self.dtype, b, |sides| {
            self.lower.adjoint()?.solve_triangular(
                &self.lower.solve_triangular(&sides, Triangle::Lower)?,
                Triangle::Upper,
            )
        })
    }
}

impl Qr {
    /// As [`nd_linalg::Qr::solve`].
    #[track_caller]
    pub fn solve(&self, b: &Tensor) -> Result<Tensor> {
        named("solve", || {
            let n = match *self.r.shape() {
                [.., k, n] if k >= n => n,
                _ => {
                    return Err(Error::rank(
                        "solve",
                        self.r.shape(),
                        "an R with no more columns than rows; try `lstsq`",
                    ));
                }
            };
            solved(self.r.dtype(), b, |sides| {
                let projected = self.q.slice_axis(..n, -1)?.adjoint()?.matmul(&sides)?;
                self.r.slice_axis(..n, -2)?.solve_triangular(&projected, Triangle::Upper)
            })
        })
    }
}

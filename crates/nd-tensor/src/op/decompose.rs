//! Decompositions, and the solves that rest on them.

use nd_index::resolve::broadcast_shapes;
use nd_index::{Array, DType, ErrorKind, Float, Inexact, Keep, Result, match_dtype};
use nd_linalg::rules::check_square;
use nd_linalg::{DecomposeExt, MatrixNorm, Triangle};

use super::converted;
use super::rule::{Outcome, RULE, Signature};
use crate::dtypes::{self, at_least_single, is_half, is_inexact, match_among};
use crate::{Svd, Tensor, where_};

/// What is found of the matrices in the first operand. Each is as the method of [`DecomposeExt`] of its
/// name, and its results are the fields of that one's, in order. A right-hand side is the second operand.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Decomposition {
    Svd {
        is_full: bool,
    },
    SvdVals,
    /// Its results are L and U in one matrix, and the row of the operand that each of its rows stands for.
    Lu,
    /// Its result is L.
    Cholesky,
    Qr {
        is_full: bool,
    },
    Eigh(Triangle),
    EigValsH(Triangle),
    Eig,
    EigVals,
    Solve,
    SolveTriangular(Triangle),
    Lstsq {
        rtol: Option<f64>,
    },
    Inv,
    Pinv {
        rtol: Option<f64>,
    },
    Det,
    /// The matrix of cofactors, which is the gradient of `Det`.
    Cofactors,
    SlogDet,
    MatrixRank {
        rtol: Option<f64>,
    },
    Cond,
    MatrixNorm(MatrixNorm),
    Expm,
}

impl Decomposition {
    pub(super) fn outcomes(self, operands: &[Signature]) -> Result<Vec<Outcome>> {
        let matrices = &operands[0];
        matrices.require(if self == Self::Cofactors { DType::is_float } else { is_inexact })?;
        let (batch, [m, n]) = matrices.matrices()?;
        let k = m.min(n);
        let same = matrices.dtype;
        let real = dtypes::norm(same);
        let complex = dtypes::complex(same);
        let each = |dtype, shape: &[usize]| Outcome::joined(dtype, &[batch, shape]);
        if self.needs_squares() {
            check_square(RULE, &matrices.shape)?;
        }
        Ok(match self {
            Self::Svd { is_full: false } => {
                vec![each(same, &[m, k]), each(real, &[k]), each(same, &[k, n])]
            }
            Self::Svd { is_full: true } => {
                vec![each(same, &[m, m]), each(real, &[k]), each(same, &[n, n])]
            }
            Self::SvdVals | Self::EigValsH(_) => vec![each(real, &[k])],
            Self::Lu => vec![each(same, &[m, n]), each(DType::I64, &[m])],
            Self::Cholesky | Self::Cofactors | Self::Expm | Self::Inv | Self::Pinv { .. } => {
                vec![each(same, &[n, m])]
            }
            Self::Qr { is_full: false } => vec![each(same, &[m, k]), each(same, &[k, n])],
            Self::Qr { is_full: true } => vec![each(same, &[m, m]), each(same, &[m, n])],
            Self::Eigh(_) => vec![each(real, &[n]), each(same, &[n, n])],
            Self::Eig => vec![each(complex, &[n]), each(complex, &[n, n])],
            Self::EigVals => vec![each(complex, &[n])],
            Self::Solve | Self::SolveTriangular(_) => vec![solution(matrices, &operands[1])?],
            Self::Lstsq { .. } => {
                let sides = &operands[1];
                let fits =
                    batch.is_empty() && sides.shape.len() <= 2 && sides.shape.first() == Some(&m);
                matrices.require_fit(
                    sides,
                    fits,
                    "one matrix, and one vector or matrix with as many rows",
                )?;
                let count = &sides.shape[1..];
                vec![
                    Outcome::joined(same, &[&[n], count]),
                    each(DType::I64, &[]),
                    Outcome::new(real, count),
                ]
            }
            Self::Det => vec![each(same, &[])],
            Self::SlogDet => vec![each(same, &[]), each(real, &[])],
            Self::MatrixRank { .. } => vec![each(DType::I64, &[])],
            Self::Cond | Self::MatrixNorm(_) => vec![each(real, &[])],
        })
    }

    fn needs_squares(self) -> bool {
        use Decomposition::*;
        matches!(
            self,
            Cholesky
                | Eigh(_)
                | EigValsH(_)
                | Eig
                | EigVals
                | Solve
                | SolveTriangular(_)
                | Inv
                | Expm
                | Det
                | Cofactors
                | SlogDet
        )
    }

    pub(super) fn run(self, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let dtype = operands[0].dtype();
        // A rank is judged by the precision of the type that the matrices came in.
        let epsilon = match_dtype!(dtype, T: Float => T::EPSILON.to_f64(), _ => 0.0);
        let tolerance = |rtol: Option<f64>| rtol.or(is_half(dtype).then_some(epsilon));
        let op = match self {
            Self::Cofactors => return Ok(vec![cofactors(&operands[0])?]),
            Self::Lstsq { rtol } => {
                return match_dtype!(dtype, T: Inexact => least_squares::<T>(&operands, rtol),
                    _ => unreachable!("the rule has checked the dtype"));
            }
            Self::Pinv { rtol } => Self::Pinv { rtol: tolerance(rtol) },
            Self::MatrixRank { rtol } => Self::MatrixRank { rtol: tolerance(rtol) },
            _ => self,
        };
        let operands = converted(operands, at_least_single)?;
        match_among!(at_least_single, operands[0].dtype(), T: Inexact => op.typed::<T>(&operands))
    }

    #[inline(never)]
    fn typed<T: Inexact>(self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let a = operands[0].typed::<T>();
        let b = operands[operands.len() - 1].typed::<T>();
        Ok(match self {
            Self::Svd { is_full } => {
                let svd = if is_full { a.svd_full() } else { a.svd() }?;
                vec![svd.u.into(), svd.s.into(), svd.vt.into()]
            }
            Self::SvdVals => vec![a.svdvals()?.into()],
            Self::Lu => {
                let lu = a.lu()?;
                vec![lu.packed()?.into(), lu.sources()?.into()]
            }
            Self::Cholesky => vec![a.cholesky()?.factor(Triangle::Lower)?.into()],
            Self::Qr { is_full } => {
                let qr = if is_full { a.qr_full() } else { a.qr() }?;
                vec![qr.q.into(), qr.r.into()]
            }
            Self::Eigh(triangle) => {
                a.eigh(triangle).map(|eigh| vec![eigh.values.into(), eigh.vectors.into()])?
            }
            Self::EigValsH(triangle) => vec![a.eigvalsh(triangle)?.into()],
            Self::Eig => a.eig().map(|eig| vec![eig.values.into(), eig.vectors.into()])?,
            Self::EigVals => vec![a.eigvals()?.into()],
            Self::Solve => vec![a.solve(&b)?.into()],
            Self::SolveTriangular(triangle) => vec![a.solve_triangular(&b, triangle)?.into()],
            Self::Lstsq { rtol } => least_squares::<T>(operands, rtol)?,
            Self::Inv => vec![a.inv()?.into()],
            Self::Pinv { rtol } => {
                vec![rtol.map_or_else(|| a.pinv(), |rtol| a.pinv_rtol(rtol))?.into()]
            }
            Self::Det => vec![a.det()?.into()],
            Self::SlogDet => a.slogdet().map(|det| vec![det.sign.into(), det.ln_abs.into()])?,
            Self::MatrixRank { rtol } => {
                vec![rtol.map_or_else(|| a.matrix_rank(), |rtol| a.matrix_rank_rtol(rtol))?.into()]
            }
            Self::Cofactors => unreachable!("it is made of the others"),
            Self::Expm => vec![a.expm()?.into()],
            Self::Cond => vec![a.cond()?.into()],
            Self::MatrixNorm(norm) => vec![a.matrix_norm(norm)?.into()],
        })
    }
}

fn least_squares<T: Inexact>(operands: &[Tensor], rtol: Option<f64>) -> Result<Vec<Tensor>> {
    let [a, b] = [&operands[0], &operands[1]].map(Tensor::typed::<T>);
    let fit = rtol.map_or_else(|| a.lstsq(&b), |rtol| a.lstsq_rtol(&b, rtol))?;
    Ok(vec![fit.x.into(), Array::scalar(fit.rank as i64).into(), fit.residuals.into()])
}

/// Returns `det(A) A^-T`. Where either is out of reach, the singular values stand in for it.
fn cofactors(matrices: &Tensor) -> Result<Tensor> {
    let det = |matrices: &Tensor| matrices.det()?.expand_dims([-2, -1]);
    let determinant = det(matrices)?;
    let least = match_dtype!(matrices.dtype(), T: Float => T::MIN_POSITIVE.to_f64(), _ => 0.0);
    let has_underflowed: bool = determinant.abs()?.less(least)?.any()?.item()?;
    let direct = match matrices.inv() {
        Ok(inverse) => Some(inverse.swap_axes(-2, -1)?.try_mul(determinant)?),
        Err(error) if matches!(error.kind(), ErrorKind::Singular { .. }) => None,
        Err(error) => return Err(error),
    };
    if let Some(direct) = direct
        && direct.is_finite()?.all()?.item()?
        && !has_underflowed
    {
        return Ok(direct);
    }
    let Svd { u, s, vt } = matrices.svd()?;
    let diagonal = Tensor::eye(s.shape()[s.rank() - 1], DType::Bool)?;
    let others = where_(diagonal, 1, s.expand_dims(-1)?)?.prod_axis(Keep(-2))?;
    u.try_mul(others)?.matmul(&vt)?.try_mul(det(&u)?.try_mul(det(&vt)?)?)
}

/// Returns the outcome of solving square `matrices` for `sides`.
fn solution(matrices: &Signature, sides: &Signature) -> Result<Outcome> {
    let (batch, [n, _]) = matrices.matrices()?;
    let (side_batch, each) = sides.shape.split_at(sides.shape.len().saturating_sub(2));
    let batch = broadcast_shapes(batch, side_batch).ok().filter(|_| each.first() == Some(&n));
    let batch = batch.ok_or_else(|| {
        matrices.misfit(sides, "a right-hand side with as many rows, in a batch that broadcasts")
    })?;
    Ok(Outcome::joined(matrices.dtype, &[&batch, each]))
}

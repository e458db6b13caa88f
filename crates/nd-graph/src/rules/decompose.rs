//! Decompositions and solves. One that reads a single triangle has its gradient in that triangle.

use nd_index::{DType, Keep, Result, s};
use nd_linalg::MatrixNorm;
use nd_linalg::Triangle::{self, Lower, Upper};
use nd_tensor::op::{Decomposition, Op};
use nd_tensor::{Tensor, concat, where_};

use super::product::summed_product;
use super::step::{Backward, Shares, only};
use crate::gradient::backward::zeros;

/// The axes of each matrix.
const MATRIX: [isize; 2] = [-2, -1];

pub(super) fn shares(op: Decomposition, step: &Backward<'_>) -> Result<Shares> {
    use Decomposition::*;
    let a = step.x(0);
    let out = step.out(0);
    let g = || step.g();
    only(match op {
        Solve => return of_solve(None, step),
        SolveTriangular(triangle) => return of_solve(Some(triangle), step),
        Inv => t(out)?.matmul(g())?.matmul(t(out)?)?.try_neg()?,
        Det => {
            Op::Decompose(Cofactors).one("det", [a.clone()])?.try_mul(g().expand_dims(MATRIX)?)?
        }
        Cofactors => {
            let along = g().try_mul(out)?.sum_axis(Keep(MATRIX))?;
            let inverse = t(&a.inv()?)?;
            inverse.try_mul(along)?.try_sub(inverse.matmul(t(g())?.matmul(out)?)?)?
        }
        SlogDet => match step.cotangent(1) {
            Some(g) => t(&a.inv()?)?.try_mul(g.expand_dims(MATRIX)?)?,
            None => return Ok(Vec::new()),
        },
        Cholesky => {
            let inner = t(out)?.matmul(g())?;
            let halved = inner.tril(0)?.try_add(inner.tril(-1)?)?.try_mul(0.5)?;
            folded(&divided(&t(out)?.solve_triangular(&halved, Upper)?, out, Lower)?, Lower)?
        }
        Lu => of_lu(out, step.out(1), g())?,
        Qr { is_full } => {
            let [m, n] = size(a);
            if is_full && m > n {
                return Err(step.no_rule("for a tall matrix, though `qr` has"));
            }
            of_qr(
                a,
                [out, step.out(1)],
                [step.cotangent_or_zeros(0)?, step.cotangent_or_zeros(1)?],
            )?
        }
        Eigh(triangle) => folded(
            &of_eigh(out, step.out(1), &step.cotangent_or_zeros(0)?, step.cotangent(1))?,
            triangle,
        )?,
        EigValsH(triangle) => {
            folded(&of_eigh(out, &a.eigh(triangle)?.vectors, g(), None)?, triangle)?
        }
        Svd { is_full } => of_svd(is_full, step)?,
        SvdVals => of_singular_values(a, g())?,
        Pinv { rtol: None } => of_pinv(a, out, g())?,
        Pinv { rtol: Some(rtol) } => of_pinv(a, out, g())?.try_add(of_cut_values(a, rtol, g())?)?,
        Lstsq { .. } => return of_lstsq(step),
        Cond if a.is_empty() => return Ok(Vec::new()),
        Cond => {
            return step.by_definition(|x| {
                let values = x[0].svdvals()?;
                values.index_axis(0, -1)?.try_div(values.index_axis(-1, -1)?)
            });
        }
        Decomposition::MatrixNorm(norm) => return of_norm(norm, step),
        Expm => of_expm(a, g())?,
        Eig | EigVals | MatrixRank { .. } => unreachable!("it gives no real float"),
    })
}

fn t(matrices: &Tensor) -> Result<Tensor> {
    matrices.swap_axes(-2, -1)
}

fn size(matrices: &Tensor) -> [usize; 2] {
    *matrices.shape().last_chunk().expect("it holds matrices")
}

fn opposite(triangle: Triangle) -> Triangle {
    if triangle == Lower { Upper } else { Lower }
}

/// Returns `b` times the inverse of a triangular matrix.
fn divided(b: &Tensor, triangular: &Tensor, triangle: Triangle) -> Result<Tensor> {
    t(&t(triangular)?.solve_triangular(&t(b)?, opposite(triangle))?)
}

/// Takes the gradient in a symmetric matrix to that in the triangle which stands for it.
fn folded(g: &Tensor, triangle: Triangle) -> Result<Tensor> {
    let lower = g.tril(0)?.try_add(t(g)?.tril(-1)?)?;
    if triangle == Lower { Ok(lower) } else { t(&lower) }
}

/// Returns `turn / gap`. At a gap of 0 that has no limit, and is not finite, unless the pair `is_idle`.
fn over_gap(turn: &Tensor, gap: &Tensor, is_idle: &Tensor) -> Result<Tensor> {
    turn.try_div(where_(gap.equal(0)?.try_bitand(is_idle)?, 1, gap)?)
}

/// Marks, in a row, the vectors that the loss does not depend on.
fn unused(g: &Tensor) -> Result<Tensor> {
    g.equal(0)?.all_axis(Keep(-2))
}

/// Marks the pairs of vectors whose turning into each other cannot matter.
fn idle_pairs(unused: &Tensor) -> Result<Tensor> {
    unused.try_bitand(t(unused)?)?.try_bitor(Tensor::eye(size(unused)[1], DType::Bool)?)
}

/// Returns `v^T g - g^T v`.
fn turn(vectors: &Tensor, g: &Tensor) -> Result<Tensor> {
    let overlap = t(vectors)?.matmul(g)?;
    overlap.try_sub(t(&overlap)?)
}

fn of_solve(triangle: Option<Triangle>, step: &Backward<'_>) -> Result<Shares> {
    let is_vector = step.shape(1).len() == 1;
    let columns = |x: &Tensor| if is_vector { x.expand_dims(-1) } else { Ok(x.clone()) };
    let transposed = t(step.x(0))?;
    let g = columns(step.g())?;
    let of_sides = match triangle {
        Some(triangle) => transposed.solve_triangular(&g, opposite(triangle))?,
        None => transposed.solve(&g)?,
    };
    step.each(|number| {
        if number == 1 {
            return if is_vector { of_sides.squeeze_axis(-1) } else { Ok(of_sides.clone()) };
        }
        let whole =
            summed_product(&of_sides.try_neg()?, &t(&columns(step.out(0))?)?, step.shape(0))?;
        match triangle {
            Some(Lower) => whole.tril(0),
            Some(_) => whole.triu(0),
            None => Ok(whole),
        }
    })
}

/// What lies beside or below the square part of the factors is a solve by that part.
fn of_lu(packed: &Tensor, sources: &Tensor, g: &Tensor) -> Result<Tensor> {
    let [m, n] = size(packed);
    let k = m.min(n);
    let square = packed.slice(s![..., ..k, ..k])?;
    let lower = square.tril(-1)?.try_add(Tensor::eye(k, g.dtype())?)?;
    let upper = square.triu(0)?;
    let of_square = g.slice(s![..., ..k, ..k])?;
    let g_beside = g.slice(s![..., ..k, k..])?;
    let of_beside = t(&lower)?.solve_triangular(&g_beside, Upper)?;
    let of_below = divided(&g.slice(s![..., k.., ..k])?, &t(&upper)?, Lower)?;
    let of_lower =
        of_square.try_sub(of_beside.matmul(t(&packed.slice(s![..., ..k, k..])?)?)?)?.tril(-1)?;
    let of_upper =
        of_square.try_sub(t(&packed.slice(s![..., k.., ..k])?)?.matmul(&of_below)?)?.triu(0)?;
    let inner =
        t(&lower)?.matmul(of_lower)?.tril(-1)?.try_add(of_upper.matmul(t(&upper)?)?.triu(0)?)?;
    let of_square = divided(&t(&lower)?.solve_triangular(&inner, Upper)?, &t(&upper)?, Lower)?;
    let permuted = if m > n {
        concat([of_square, of_below], -2)?
    } else {
        concat([of_square, of_beside], -1)?
    };
    permuted.take_along_axis(sources.argsort(-1)?.expand_dims(-1)?, -2)
}

/// The columns of a wide matrix beyond its square are Q times those of R.
fn of_qr(a: &Tensor, [q, r]: [&Tensor; 2], [of_q, of_r]: [Tensor; 2]) -> Result<Tensor> {
    let k = size(r)[0];
    let (of_r, of_beyond) = of_r.triu(0)?.split_at(k, -1)?;
    let r = r.slice_axis(..k, -1)?;
    let of_q = of_q.try_add(a.slice_axis(k.., -1)?.matmul(t(&of_beyond)?)?)?;
    let inner = r.matmul(t(&of_r)?)?.try_sub(t(&of_q)?.matmul(q)?)?;
    let mirrored = inner.tril(0)?.try_add(t(&inner.tril(-1)?)?)?;
    let square = divided(&of_q.try_add(q.matmul(mirrored)?)?, &t(&r)?, Lower)?;
    concat([square, q.matmul(of_beyond)?], -1)
}

fn of_eigh(
    values: &Tensor,
    vectors: &Tensor,
    of_values: &Tensor,
    of_vectors: Option<&Tensor>,
) -> Result<Tensor> {
    let mut left = vectors.try_mul(of_values.expand_dims(-2)?)?;
    if let Some(g) = of_vectors {
        let gap = values.expand_dims(-2)?.try_sub(values.expand_dims(-1)?)?;
        left = left.try_add(vectors.matmul(
            over_gap(&turn(vectors, g)?, &gap, &idle_pairs(&unused(g)?)?)?.try_mul(0.5)?,
        )?)?;
    }
    left.matmul(t(vectors)?)
}

fn of_singular_values(a: &Tensor, g: &Tensor) -> Result<Tensor> {
    let svd = a.svd()?;
    svd.u.try_mul(g.expand_dims(-2)?)?.matmul(svd.vt)
}

fn of_svd(is_full: bool, step: &Backward<'_>) -> Result<Tensor> {
    let [m, n] = size(step.x(0));
    let turns = step.cotangent(0).is_some() || step.cotangent(2).is_some();
    if is_full && m != n {
        if turns {
            return Err(
                step.no_rule("for its vectors unless the matrix is square, though `svd` has")
            );
        }
        return of_singular_values(step.x(0), &step.cotangent_or_zeros(1)?);
    }
    let u = step.out(0);
    let vt = step.out(2);
    let mut left = u.try_mul(step.cotangent_or_zeros(1)?.expand_dims(-2)?)?;
    if !turns {
        return left.matmul(vt);
    }
    let v = t(vt)?;
    let of_u = step.cotangent_or_zeros(0)?;
    let of_v = t(&step.cotangent_or_zeros(2)?)?;
    let across = step.out(1).expand_dims(-2)?;
    let down = step.out(1).expand_dims(-1)?;
    let turn_u = turn(u, &of_u)?;
    let turn_v = turn(&v, &of_v)?;
    let is_idle = idle_pairs(&unused(&of_u)?.try_bitand(unused(&of_v)?)?)?;
    let together = over_gap(&turn_u.try_add(&turn_v)?, &across.try_sub(&down)?, &is_idle)?;
    let apart = over_gap(&turn_u.try_sub(&turn_v)?, &across.try_add(&down)?, &is_idle)?;
    left = left.try_add(u.matmul(together.try_add(apart)?.try_mul(0.5)?)?)?;

    // The longer vectors can also leave the space that they span.
    let outside = |vectors: &Tensor, g: &Tensor| {
        over_gap(&g.try_sub(vectors.matmul(t(vectors)?.matmul(g)?)?)?, &across, &unused(g)?)
    };
    if m > n {
        left = left.try_add(outside(u, &of_u)?)?;
    }
    let share = left.matmul(vt)?;
    if m < n { share.try_add(u.matmul(t(&outside(&v, &of_v)?)?)?) } else { Ok(share) }
}

/// Golub and Pereyra's formula, which holds while the rank stays. No product is larger than the matrix.
fn of_pinv(a: &Tensor, inverse: &Tensor, g: &Tensor) -> Result<Tensor> {
    let [m, n] = size(a);
    if m < n {
        return t(&of_pinv(&t(a)?, &t(inverse)?, &t(g)?)?);
    }
    let transposed = t(inverse)?;
    let columns = t(g)?.matmul(inverse.matmul(&transposed)?)?;
    let columns = columns.try_sub(a.matmul(inverse.matmul(&columns)?)?)?;
    let rows = transposed.matmul(inverse.matmul(t(g)?)?)?;
    let rows = rows.try_sub(rows.matmul(inverse.matmul(a)?)?)?;
    columns.try_add(rows)?.try_sub(transposed.matmul(g.matmul(&transposed)?)?)
}

/// That formula takes the singular values which were cut to be 0. This is what they add if they are not.
fn of_cut_values(a: &Tensor, rtol: f64, g: &Tensor) -> Result<Tensor> {
    let svd = a.svd()?;
    let is_kept = svd.s.greater(svd.s.norm_max_axis(Keep(-1))?.try_mul(rtol)?)?;
    let is_pair = is_kept.expand_dims(-1)?.try_bitand(is_kept.try_not()?.expand_dims(-2)?)?;
    let kept = where_(&is_pair, svd.s.expand_dims(-1)?, 1)?;
    let part = where_(&is_pair, svd.s.expand_dims(-2)?, 0)?.try_div(&kept)?;
    let across = part.try_div(part.square()?.rsub(1)?)?.try_div(kept.square()?)?;
    let along = across.try_mul(part)?;
    let inner = t(&svd.u)?.matmul(t(&svd.vt.matmul(g)?)?)?;
    let mixed = inner
        .try_mul(along.try_add(t(&along)?)?)?
        .try_add(t(&inner)?.try_mul(across.try_add(t(&across)?)?)?)?;
    svd.u.matmul(mixed)?.matmul(svd.vt)
}

/// The solution is `pinv(A) b`. At full rank, the columns can first be scaled alike, as `lstsq` does.
fn of_lstsq(step: &Backward<'_>) -> Result<Shares> {
    let rank = step.out(1);
    let is_full = rank.equal(size(step.x(0))[1])?;
    let scale = where_(&is_full, step.x(0).detach().norm_l2_axis(Keep(0))?, 1)?;
    step.by_definitions(|x| {
        let scaled = x[0].try_div(&scale)?;
        let inverse = scaled.pinv()?.try_div(scale.t())?;
        // Where `lstsq` has cut more than rounding errors, this is another function.
        let agrees = where_(
            scaled.matrix_rank()?.equal(rank)?,
            Tensor::scalar(1, scaled.dtype())?,
            f64::NAN,
        )?;
        let solution = inverse.matmul(&x[1])?.try_mul(agrees)?;
        let residuals = x[0].matmul(&solution)?.try_sub(&x[1])?.square()?.sum_axis(0)?;
        Ok(vec![solution, rank.clone(), residuals])
    })
}

fn of_norm(norm: MatrixNorm, step: &Backward<'_>) -> Result<Shares> {
    step.by_definition(|x| match norm {
        MatrixNorm::Frobenius => x[0].norm_l2_axis(MATRIX),
        MatrixNorm::One => x[0].norm_l1_axis(-2)?.norm_max_axis(-1),
        MatrixNorm::Infinity => x[0].norm_l1_axis(-1)?.norm_max_axis(-1),
        MatrixNorm::Spectral => x[0].svdvals()?.norm_max_axis(-1),
        MatrixNorm::Nuclear => x[0].svdvals()?.sum_axis(-1),
        _ => Err(step.no_rule("for this norm")),
    })
}

/// The derivative is a corner of the exponential of `[[A^T, g], [0, A^T]]`. A large `g` would cost digits.
fn of_expm(a: &Tensor, g: &Tensor) -> Result<Tensor> {
    let n = size(a)[0];
    let scale = g.detach().norm_max_axis(Keep(MATRIX))?;
    let scale = where_(scale.equal(0)?, 1, &scale)?;
    let top = concat([t(a)?, g.try_div(&scale)?], -1)?;
    let bottom = concat([zeros(a.shape(), a.dtype())?, t(a)?], -1)?;
    concat([top, bottom], -2)?.expm()?.slice(s![..., ..n, n..])?.try_mul(scale)
}

//! Blocked Householder QR on our products, with LAPACK's signs.
//!
//! faer's own takes a column as dependent once what is left of it is under `16 * rows * epsilon` of
//! its norm. For 200,000 rows of `f32` that is over a third, which ruins a tall SVD too.

use faer::traits::Conjugate;
use faer::traits::math_utils::conj;
use faer::{Accum, ColMut, Mat, MatMut, MatRef};
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{try_split_mut, unless_few};
use nd_index::{Element, Float, Result};

use super::product::{multiply, try_for_columns};
use super::{Field, zeros};

/// How many columns are factored, and later applied, together.
const PANEL: usize = 48;
/// A panel of up to this many columns would leave most of each tile empty, so it is factored a column at a time.
const NARROW: usize = 8;
/// With up to this many rows, the products of such a panel cost more to start than to do.
const SHORT: usize = 32;

/// Q, as the product of one block reflector `I - V T V^H` for each panel.
pub(super) struct Reflectors<'a, T> {
    /// Every V, with ones on the diagonal and zeros above.
    v: MatRef<'a, T>,
    /// Every T, side by side.
    t: Mat<T>,
}

pub(super) fn product<T: Field>(
    a: MatRef<'_, impl Conjugate<Canonical = T>>,
    b: MatRef<'_, T>,
) -> Result<Mat<T>> {
    let mut out = zeros(a.nrows(), b.ncols())?;
    multiply(out.as_mut(), Accum::Replace, a, b, T::ONE);
    Ok(out)
}

/// Calls `f` on parts of the columns of `target`, which `count` reflectors will act on.
/// A thread then keeps its columns through all of the products. A tall `target` goes whole, and the products divide its rows.
fn by_columns<T: Field>(
    target: MatMut<'_, T>,
    count: usize,
    f: impl Fn(MatMut<'_, T>) -> Result<()> + Sync,
) -> Result<()> {
    /// How many times as many rows as columns make it tall.
    const TALL: usize = 8;
    let rows = target.nrows();
    if rows / TALL > target.ncols() {
        return f(target);
    }
    try_for_columns(target, [rows, 2 * count], f)
}

/// Multiplies `target` from the left by `I - V T V^H`.
fn reflect<T: Field>(
    v: MatRef<'_, T>,
    t: MatRef<'_, impl Conjugate<Canonical = T>>,
    target: MatMut<'_, T>,
) -> Result<()> {
    let weights = product(t, product(v.adjoint(), target.as_ref())?.as_ref())?;
    multiply(target, Accum::Add, v, weights.as_ref(), -T::ONE);
    Ok(())
}

fn elements<T>(column: ColMut<'_, T>) -> &mut [T] {
    column.try_as_col_major_mut().expect("the matrix is column-major").as_slice_mut()
}

/// Turns `column` into the vector that reflects it onto its first axis. Returns where it lands on
/// that axis, and the reflector's T.
fn householder<T: Field>(column: ColMut<'_, T>) -> (T, T) {
    let (mut head, tail) = column.split_at_row_mut(1);
    let alpha = std::mem::replace(&mut head[0], T::ONE);
    let ((re, im), rest) =
        (alpha.to_parts(), faer::traits::math_utils::from_real::<T>(&tail.norm_l2()).to_parts().0);
    // The matrix is scaled to near 1, so a column too small to divide by is as good as zero.
    if im.hypot(rest) < T::Norm::MIN_POSITIVE / T::Norm::EPSILON {
        return (alpha, T::ZERO);
    }
    let beta = (-re.hypot(im).hypot(rest).copysign(re)).cast::<T>();
    let scale = T::ONE.divided_by(alpha - beta);
    let tail = elements(tail);
    vectorized_to_avx2(move || tail.iter_mut().for_each(|x| *x *= scale));
    (beta, (beta - alpha).divided_by(beta))
}

/// Applies a factored panel to the columns on its right, and moves their finished rows to `r`.
fn advance<T: Field>(
    v: MatRef<'_, T>,
    t: MatRef<'_, T>,
    mut right: MatMut<'_, T>,
    mut r: MatMut<'_, T>,
) -> Result<()> {
    if right.ncols() == 0 {
        return Ok(());
    }
    by_columns(right.as_mut(), v.ncols(), |part| reflect(v, t.adjoint(), part))?;
    r.copy_from(right.as_ref().subrows(0, v.ncols()));
    right.subrows_mut(0, v.ncols()).fill(T::ZERO);
    Ok(())
}

/// Sets `weights` to `tau` times the overlap of each column of `a` with column `j`.
fn weigh<T: Field>(weights: &mut [T], a: MatRef<'_, T>, j: usize, tau: T) {
    if a.nrows() > SHORT {
        let out = MatMut::from_column_major_slice_mut(weights, a.ncols(), 1);
        return multiply(out, Accum::Replace, a.adjoint(), a.subcols(j, 1), tau);
    }
    for (weight, column) in weights.iter_mut().zip(a.col_iter()) {
        *weight = tau * column.iter().zip(a.col(j).iter()).map(|(x, &v)| conj(x) * v).sum::<T>();
    }
}

/// Factors a panel a column at a time.
fn factor_narrow<T: Field>(mut a: MatMut<'_, T>, mut t: MatMut<'_, T>, mut r: MatMut<'_, T>) {
    let cols = a.ncols();
    for j in 0..cols {
        let mut lower = a.as_mut().get_mut(j.., ..);
        (r[(j, j)], t[(j, j)]) = householder(lower.as_mut().col_mut(j));
        let weights = &mut [T::ZERO; NARROW][..cols];
        weigh(weights, lower.as_ref(), j, t[(j, j)]);
        for (other, &weight) in weights[..j].iter().enumerate() {
            (0..=other).for_each(|i| t[(i, j)] = t[(i, j)] - t[(i, other)] * weight);
        }
        for (other, weight) in weights.iter().map(conj).enumerate().skip(j + 1) {
            let (v, column) = lower.as_mut().two_cols_mut(j, other);
            let [v, column] = [v, column].map(elements);
            vectorized_to_avx2(|| column.iter_mut().zip(&*v).for_each(|(x, &v)| *x -= weight * v));
            r[(j, other)] = std::mem::replace(&mut column[0], T::ZERO);
        }
    }
}

/// Factors a panel by halves, as Elmroth and Gustavson do, so that nearly all work is products.
fn factor_panel<T: Field>(a: MatMut<'_, T>, t: MatMut<'_, T>, r: MatMut<'_, T>) -> Result<()> {
    if a.ncols() <= NARROW {
        factor_narrow(a, t, r);
        return Ok(());
    }
    let half = a.ncols() / 2;
    let (mut left, mut right) = a.split_at_col_mut(half);
    let ((mut t11, t12, _, mut t22), (r11, r12, _, r22)) =
        (t.split_at_mut(half, half), r.split_at_mut(half, half));
    factor_panel(left.as_mut(), t11.as_mut(), r11)?;
    advance(left.as_ref(), t11.as_ref(), right.as_mut(), r12)?;
    factor_panel(right.as_mut().get_mut(half.., ..), t22.as_mut(), r22)?;
    let overlap = product(left.as_ref().adjoint(), right.as_ref())?;
    let weights = product(overlap.as_ref(), t22.as_ref())?;
    multiply(t12, Accum::Replace, t11.as_ref(), weights.as_ref(), -T::ONE);
    Ok(())
}

/// Overwrites `a` with Q's reflectors, and returns them and R.
pub(super) fn factor<T: Field>(mut a: MatMut<'_, T>) -> Result<(Reflectors<'_, T>, Mat<T>)> {
    let k = a.nrows().min(a.ncols());
    let mut t = zeros(PANEL.min(k), k)?;
    let mut r = zeros(k, a.ncols())?;
    for first in (0..k).step_by(PANEL) {
        let width = PANEL.min(k - first);
        let (mut panel, right) = a.as_mut().get_mut(first.., first..).split_at_col_mut(width);
        let (r11, r12) = r.get_mut(first..first + width, first..).split_at_col_mut(width);
        let mut t = t.submatrix_mut(0, first, width, width);
        factor_panel(panel.as_mut(), t.as_mut(), r11)?;
        advance(panel.as_ref(), t.as_ref(), right, r12)?;
    }
    Ok((Reflectors { v: faer::reborrow::IntoConst::into_const(a).subcols(0, k), t }, r))
}

/// Writes the T of a panel whose columns are reflectors, each with its tau.
fn join_panel<T: Field>(panel: MatRef<'_, T>, taus: &[T], mut t: MatMut<'_, T>) -> Result<()> {
    let overlaps = product(panel.adjoint(), panel)?;
    for (j, &tau) in taus.iter().enumerate() {
        let mut column = [T::ZERO; PANEL];
        for k in 0..j {
            let earlier = &elements(t.as_mut().col_mut(k))[..=k];
            let weight = tau * overlaps[(k, j)];
            column.iter_mut().zip(earlier).for_each(|(x, &t)| *x -= t * weight);
        }
        column[j] = tau;
        elements(t.as_mut().col_mut(j)).copy_from_slice(&column);
    }
    Ok(())
}

impl<'a, T: Field> Reflectors<'a, T> {
    /// Gathers the reflectors `I - tau v v^H` of each column of `v` into blocks.
    pub(super) fn new(v: MatRef<'a, T>, taus: &[T]) -> Result<Self> {
        let mut t = zeros(PANEL, v.ncols())?;
        let mut blocks = Vec::new();
        let mut rest = t.as_mut();
        for first in (0..v.ncols()).step_by(PANEL) {
            let (block, later) = rest.split_at_col_mut(PANEL.min(v.ncols() - first));
            blocks.push((first, block));
            rest = later;
        }
        let work = unless_few(blocks.len() < 4, v.nrows() * v.ncols() * PANEL / 4);
        try_split_mut(&mut blocks, 1, work, |_, blocks| {
            blocks.iter_mut().try_for_each(|(first, t)| {
                let columns = *first..*first + t.ncols();
                join_panel(v.get(*first.., columns.clone()), &taus[columns], t.as_mut())
            })
        })?;
        Ok(Self { v, t })
    }

    /// Multiplies `target` from the left by Q. If it `is_identity`, its zeros are passed over.
    pub(super) fn apply(&self, mut target: MatMut<'_, T>, is_identity: bool) -> Result<()> {
        let panels = || {
            (0..self.v.ncols()).step_by(PANEL).rev().map(|first| {
                let width = PANEL.min(self.v.ncols() - first);
                (
                    first,
                    self.v.get(first.., first..first + width),
                    self.t.submatrix(0, first, width, width),
                )
            })
        };
        if !is_identity {
            return by_columns(target, self.v.ncols(), |mut part| {
                panels()
                    .try_for_each(|(first, v, t)| reflect(v, t, part.as_mut().get_mut(first.., ..)))
            });
        }
        for (first, v, t) in panels() {
            // No later panel has touched this one's own columns, so their overlap with V is its top.
            let (own, later) =
                target.as_mut().get_mut(first.., first..).split_at_col_mut(v.ncols());
            let top = v.subrows(0, v.ncols()).adjoint().to_owned();
            multiply(own, Accum::Add, v, product(t, top.as_ref())?.as_ref(), -T::ONE);
            if later.ncols() > 0 {
                by_columns(later, v.ncols(), |part| reflect(v, t, part))?;
            }
        }
        Ok(())
    }
}

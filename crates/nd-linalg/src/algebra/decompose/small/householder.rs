//! QR of small matrices, by Householder reflectors with LAPACK's signs.

use nd_index::{ArrayRef, Element, Float, Inexact};

use super::factors::{Columns, factor_each, identity, load, scaled_length, size_within, store};
use super::{MAX_JACOBI_ORDER, MAX_ORDER};
use crate::algebra::decompose::Qr;
use crate::algebra::decompose::batch::{conj, scaled};

/// Returns the decompositions, with `k` columns of Q, if the matrices are small and finite.
pub(crate) fn qr<T: Inexact>(a: &ArrayRef<T>, k: usize) -> Option<Qr<T>> {
    // Clearing room for the largest would take a tiny matrix as long as its arithmetic does.
    padded_qr::<T, MAX_JACOBI_ORDER>(a, k).or_else(|| padded_qr::<T, MAX_ORDER>(a, k))
}

fn padded_qr<T: Inexact, const N: usize>(a: &ArrayRef<T>, k: usize) -> Option<Qr<T>> {
    let [rows, cols] = size_within(a, N)?;
    let factors = factor_each(a, [&[rows, k], &[k, cols], &[0]], &|matrix, [q_out, r_out, _]| {
        let (mut r, undo) = load::<_, N>([rows, cols], |i, j| matrix[i * cols + j].cast())?;
        let q = triangularise(&mut r, [rows, cols], k);
        store(q_out, k, |i, j| q[j][i]);
        store(r_out, cols, |i, j| if i <= j { scaled(r[j][i], undo) } else { Element::ZERO });
        Some(())
    });
    let [q, r, _] = factors?;
    Some(Qr { q: q.try_into_cast().ok()?, r: r.try_into_cast().ok()? })
}

/// Leaves R on and above the diagonal of `a`, and returns the first `k` columns of Q.
pub(super) fn triangularise<W: Inexact, const N: usize>(
    a: &mut Columns<W, N>,
    [rows, cols]: [usize; 2],
    k: usize,
) -> Columns<W, N> {
    let (mut taus, mut q) = ([W::ZERO; N], identity());
    for j in 0..rows.min(cols) {
        let (done, later) = a[..cols].split_at_mut(j + 1);
        taus[j] = make_reflector(&mut done[j][j..rows]);
        for column in later {
            reflect(&mut column[j..rows], conj(taus[j]), &done[j][j + 1..rows]);
        }
    }
    for j in (0..rows.min(cols)).rev() {
        for column in &mut q[j..k] {
            reflect(&mut column[j..rows], taus[j], &a[j][j + 1..rows]);
        }
    }
    q
}

/// Finds the `I - tau v v^H` whose adjoint leaves only a real first element of `column`, and returns
/// `tau`. The column becomes that element, and then `v` without its leading 1.
#[inline]
fn make_reflector<W: Inexact>(column: &mut [W]) -> W {
    if column[1..].iter().all(|&x| x == W::ZERO) && column[0].to_parts().1 == Element::ZERO {
        return W::ZERO;
    }
    let (length, scale) = scaled_length(column);
    let alpha = scaled(column[0], scale);
    let beta = -length.copysign(alpha.to_parts().0);
    let factor = W::ONE.divided_by(alpha - beta.cast());
    column[0] = (beta / scale).cast();
    column[1..].iter_mut().for_each(|x| *x = scaled(*x, scale) * factor);
    scaled(beta.cast::<W>() - alpha, beta.recip())
}

/// Multiplies `column` by `I - tau v v^H`, where `v` is 1 and then `tail`.
#[inline(always)]
fn reflect<W: Inexact>(column: &mut [W], tau: W, tail: &[W]) {
    let Some((head, rest)) = column.split_first_mut() else { return };
    let amount = tau * tail.iter().zip(&*rest).fold(*head, |sum, (&v, &x)| sum + conj(v) * x);
    *head -= amount;
    rest.iter_mut().zip(tail).for_each(|(x, &v)| *x -= amount * v);
}

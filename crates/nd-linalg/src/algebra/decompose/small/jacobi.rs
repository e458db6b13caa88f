//! Eigenvalues and singular values of tiny matrices, by Jacobi's rotations.

use nd_index::{ArrayRef, Element, Float, Inexact};

use super::MAX_JACOBI_ORDER;
use super::factors::{Columns, factor_each, identity, load, scaled_length, size_within, store};
use super::householder::triangularise;
use crate::algebra::decompose::batch::{conj, scaled};
use crate::algebra::decompose::{Eigh, Svd, Triangle};
use crate::wide::square;

/// A matrix takes about five, or ten more if a column has to dwindle to nothing.
const MOST_SWEEPS: usize = 30;

type JacobiMatrix<W> = Columns<W, MAX_JACOBI_ORDER>;

/// The rotation that makes the Hermitian `[[a, g], [conj(g), b]]` diagonal.
struct Rotation<W: Inexact> {
    cos: W::Norm,
    sin: W,
    /// What `a` loses and `b` gains.
    shift: W::Norm,
}

impl<W: Inexact> Rotation<W> {
    /// Returns `None` if `g` is lost in the rounding of `a` and `b`, or its square underflows.
    #[inline(always)]
    fn new([a, b]: [W::Norm; 2], g: W) -> Option<Self> {
        let (one, noise) = (W::Norm::ONE, W::Norm::EPSILON + W::Norm::EPSILON);
        let coupling: W::Norm = square(g);
        if coupling <= noise * noise * (a * b).abs() + W::Norm::MIN_POSITIVE {
            return None;
        }
        let gap = (b - a) * W::Norm::from_f64(0.5);
        let ratio = (gap + (gap * gap + coupling).sqrt().copysign(gap)).recip();
        let shift = coupling * ratio;
        let cos = (one + shift * ratio).sqrt().recip();
        Some(Self { cos, sin: scaled(g, ratio * cos), shift })
    }

    /// Turns columns `p` and `q`.
    #[inline(always)]
    fn apply(&self, matrix: &mut JacobiMatrix<W>, [p, q]: [usize; 2]) {
        let (x, y) = (matrix[p], matrix[q]);
        matrix[p] = std::array::from_fn(|i| scaled(x[i], self.cos) - conj(self.sin) * y[i]);
        matrix[q] = std::array::from_fn(|i| self.sin * x[i] + scaled(y[i], self.cos));
    }
}

/// Calls `rotate` on each pair of the `n` columns, again and again, until it turns none.
#[inline(always)]
fn sweep(n: usize, mut rotate: impl FnMut([usize; 2]) -> Option<()>) -> Option<()> {
    for _ in 0..MOST_SWEEPS {
        let mut has_turned = false;
        for p in 0..n {
            (p + 1..n).for_each(|q| has_turned |= rotate([p, q]).is_some());
        }
        if !has_turned {
            return Some(());
        }
    }
    None
}

/// Returns the numbers below `n` in ascending order of `key`, and then the rest.
fn ranking<R: Float>(n: usize, key: impl Fn(usize) -> R) -> [usize; MAX_JACOBI_ORDER] {
    fn of_keys(keys: &[f64]) -> [usize; MAX_JACOBI_ORDER] {
        let mut order = std::array::from_fn(|i| i);
        order[..keys.len()].sort_by(|&i, &j| keys[i].total_cmp(&keys[j]));
        order
    }
    let keys: [_; MAX_JACOBI_ORDER] = std::array::from_fn(|i| key(i).to_f64());
    of_keys(&keys[..n])
}

/// Returns the decompositions of square matrices, with `k` eigenvectors, which is all or none, if they
/// are tiny and finite.
pub(crate) fn eigh<T: Inexact>(a: &ArrayRef<T>, triangle: Triangle, k: usize) -> Option<Eigh<T>> {
    let [n, _] = size_within(a, MAX_JACOBI_ORDER)?;
    let [values, vectors, _] =
        factor_each(a, [&[n], &[k, k], &[0]], &|matrix, [values, vectors, _]| {
            let entry = |i: usize, j: usize| match matrix[i * n + j].cast::<T::Work>() {
                own if i == j || (i > j) == (triangle == Triangle::Lower) => own,
                _ => conj(matrix[j * n + i].cast()),
            };
            let ((mut a, undo), mut v) = (load([n, n], entry)?, identity());
            diagonalise(&mut a, n, (k > 0).then_some(&mut v))?;
            let order = ranking(n, |i| a[i][i].to_parts().0);
            store(values, n, |_, j| (a[order[j]][order[j]].to_parts().0 * undo).cast());
            store(vectors, k, |i, j| v[order[j]][i]);
            Some(())
        })?;
    Some(Eigh { values: values.try_into_cast().ok()?, vectors: vectors.try_into_cast().ok()? })
}

/// Turns both sides of the Hermitian `a` until it is diagonal, and the columns of `v` with it. Only the
/// real part of the diagonal counts.
fn diagonalise<W: Inexact>(
    a: &mut JacobiMatrix<W>,
    n: usize,
    mut v: Option<&mut JacobiMatrix<W>>,
) -> Option<()> {
    sweep(n, |pair @ [p, q]| {
        let diagonal = pair.map(|i| a[i][i].to_parts().0);
        let rotation = Rotation::new(diagonal, a[q][p])?;
        rotation.apply(a, pair);
        (a[p][p], a[p][q]) = ((diagonal[0] - rotation.shift).cast(), W::ZERO);
        (a[q][q], a[q][p]) = ((diagonal[1] + rotation.shift).cast(), W::ZERO);
        for i in (0..n).filter(|i| !pair.contains(i)) {
            (a[i][p], a[i][q]) = (conj(a[p][i]), conj(a[q][i]));
        }
        v.iter_mut().for_each(|v| rotation.apply(v, pair));
        Some(())
    })
}

/// Returns the decompositions, with factors of the given shapes, if the matrices are tiny and finite.
pub(crate) fn svd<T: Inexact>(a: &ArrayRef<T>, [u, vt]: [[usize; 2]; 2]) -> Option<Svd<T>> {
    let [rows, cols] = size_within(a, MAX_JACOBI_ORDER)?;
    // A wide matrix is decomposed as its adjoint, whose factors have changed places.
    let (is_tall, size @ [_, n]) = (rows >= cols, [rows.max(cols), rows.min(cols)]);
    let [u, s, vt] = factor_each(a, [&u, &[n], &vt], &|matrix, [u_out, s_out, vt_out]| {
        let entry = |i: usize, j: usize| match is_tall {
            true => matrix[i * cols + j].cast::<T::Work>(),
            false => conj(matrix[j * cols + i].cast()),
        };
        let ((mut a, undo), mut v) = (load(size, entry)?, identity());
        orthogonalise(&mut a, n, (u[1] > 0).then_some(&mut v))?;
        let lengths = a.map(|column| scaled_length(&column)).map(|(length, scale)| length / scale);
        let order = ranking(n, |j| -lengths[j]);
        store(s_out, n, |_, j| (lengths[order[j]] * undo).cast());
        if u[1] > 0 {
            let sides = [directions(order.map(|j| a[j]), size), order.map(|j| v[j])];
            let [left, right] = [!is_tall, is_tall].map(|side| &sides[usize::from(side)]);
            store(u_out, u[1], |i, j| left[j][i]);
            store(vt_out, vt[1], |i, j| conj(right[i][j]));
        }
        Some(())
    })?;
    Some(Svd {
        u: u.try_into_cast().ok()?,
        s: s.try_into_cast().ok()?,
        vt: vt.try_into_cast().ok()?,
    })
}

/// Turns the `n` columns of `a` until they are at right angles, and those of `v` with them.
fn orthogonalise<W: Inexact>(
    a: &mut JacobiMatrix<W>,
    n: usize,
    mut v: Option<&mut JacobiMatrix<W>>,
) -> Option<()> {
    sweep(n, |pair @ [p, q]| {
        let dot = |p: usize, q: usize| a[p].iter().zip(a[q]).map(|(&x, y)| conj(x) * y).sum::<W>();
        let rotation = Rotation::new(pair.map(|j| dot(j, j).to_parts().0), dot(p, q))?;
        rotation.apply(a, pair);
        v.iter_mut().for_each(|v| rotation.apply(v, pair));
        Some(())
    })
}

/// Returns an orthonormal basis that starts along the columns of `a`, which are at right angles and
/// longest first. Dividing by their lengths would fail where those are zero, or only rounding error.
fn directions<W: Inexact>(
    mut a: JacobiMatrix<W>,
    size @ [rows, cols]: [usize; 2],
) -> JacobiMatrix<W> {
    let mut q = triangularise(&mut a, size, rows);
    for j in (0..cols).filter(|&j| a[j][j].to_parts().0 < Element::ZERO) {
        q[j] = q[j].map(|x| -x);
    }
    q
}

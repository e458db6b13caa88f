//! Solves, determinants and Cholesky factors of small matrices, by elimination.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd_index::kernel::build_in_chunks;
use nd_index::{Array, ArrayRef, Complex64, Element, Float, Inexact};

use super::MAX_ORDER;
use crate::algebra::decompose::batch::{conj, scaled};
use crate::wide::Double;

/// A row of a matrix, and then of the right-hand sides.
type Row<W> = [W; 2 * MAX_ORDER];

/// Returns the solutions, if the systems are small, regular and finite, and each has its own
/// right-hand sides.
pub(crate) fn solve<T: Inexact>(a: &ArrayRef<T>, b: &ArrayRef<T>) -> Option<Array<T>> {
    let (batch, &[_, n]) = a.shape().split_last_chunk()?;
    let (own_batch, rows, count) = match *b.shape() {
        [] => return None,
        [rows] => (&[][..], rows, 1),
        [ref own_batch @ .., rows, count] => (own_batch, rows, count),
    };
    if own_batch != batch || rows != n || n.max(count) > MAX_ORDER || b.is_empty() {
        return None;
    }
    solve_all(a, (b.row_major_in("solve").ok()?.as_slice()?, n * count), b.shape(), [n, count])
}

/// Returns the inverses of square matrices, where [`solve`] would find them.
pub(crate) fn inv<T: Inexact>(a: &ArrayRef<T>) -> Option<Array<T>> {
    let (_, &[rows, n]) = a.shape().split_last_chunk()?;
    if rows != n || n > MAX_ORDER || a.is_empty() {
        return None;
    }
    solve_all(a, (Array::eye(n).as_slice()?, 0), a.shape(), [n, n])
}

/// Returns the determinants of square matrices, if they are small and finite, and no partial product
/// leaves the range of `f64`.
pub(crate) fn det<T: Inexact>(a: &ArrayRef<T>) -> Option<Array<Double<T>>> {
    let (batch, &[_, n]) = a.shape().split_last_chunk()?;
    if n > MAX_ORDER || a.is_empty() {
        return None;
    }
    fill(a, batch, [1, n], |out, matrices, _| match n {
        2 => det_each(out, matrices, 2),
        3 => det_each(out, matrices, 3),
        4 => det_each(out, matrices, 4),
        _ => det_each(out, matrices, n),
    })
}

/// Returns the transposed Cholesky factors from the lower triangles of square matrices, if they are
/// small, finite and positive definite.
pub(crate) fn cholesky<T: Inexact>(a: &ArrayRef<T>) -> Option<Array<T::Work>> {
    let n = *a.shape().last()?;
    if n > MAX_ORDER || a.is_empty() {
        return None;
    }
    fill(a, a.shape(), [n * n, n], |out, matrices, _| match n {
        2 => cholesky_each(out, matrices, 2),
        3 => cholesky_each(out, matrices, 3),
        4 => cholesky_each(out, matrices, 4),
        _ => cholesky_each(out, matrices, n),
    })
}

/// Returns an array of `shape`, with `each` results for each matrix, whose rows end up `width` long.
/// `f` writes some, from the matrices that start at some number, and tells whether it could.
fn fill<T: Inexact, R: Element>(
    a: &ArrayRef<T>,
    shape: &[usize],
    [each, width]: [usize; 2],
    f: impl Fn(&mut [R], &[T], usize) -> bool + Sync,
) -> Option<Array<R>> {
    let (rows, n) = (a.row_major_in("eliminate").ok()?, *a.shape().last()?);
    let matrices = rows.as_slice()?;
    let (failed, work) = (AtomicBool::new(false), matrices.len().saturating_mul(8 * width));
    let results = build_in_chunks("eliminate", shape, (each, work), &|numbers, out: &mut [R]| {
        failed.fetch_or(!f(out, &matrices[numbers.start * n * n..], numbers.start), Relaxed);
    });
    results.ok().filter(|_| !failed.into_inner())
}

/// Returns the solutions, as `shape`. Each system's `count` right-hand sides start `step` after the last's.
fn solve_all<T: Inexact>(
    a: &ArrayRef<T>,
    (sides, step): (&[T], usize),
    shape: &[usize],
    [n, count]: [usize; 2],
) -> Option<Array<T>> {
    fill(a, shape, [n * count, n + count], |out, matrices, first| {
        let sides = (&sides[first * step..], step);
        // With the lengths known, the loops of the commonest sizes are unrolled.
        match (n, count) {
            (2, 1) => solve_each(out, matrices, sides, 2, 1),
            (3, 1) => solve_each(out, matrices, sides, 3, 1),
            (4, 1) => solve_each(out, matrices, sides, 4, 1),
            _ => solve_each(out, matrices, sides, n, count),
        }
    })
}

/// Fills `out` with the determinants of `n` by `n` matrices, and tells whether it could.
#[inline(always)]
fn det_each<T: Inexact>(out: &mut [Double<T>], matrices: &[T], n: usize) -> bool {
    let mut system = [[T::Work::ZERO; 2 * MAX_ORDER]; MAX_ORDER];
    out.iter_mut().zip(matrices.chunks_exact(n * n)).all(|(out, matrix)| {
        let mut is_sound = load(&mut system[..n], matrix);
        *out = eliminate(&mut system[..n], n).map_or(Element::ZERO, |sign| {
            let times_pivot = |product: Complex64, i: usize| {
                let product = product * system[i][i].cast::<Complex64>();
                is_sound &= weight(product).is_normal();
                product
            };
            (0..n).fold(sign.cast(), times_pivot).cast()
        });
        is_sound
    })
}

/// Writes the columns of each factor over the zeros of `out`, and tells whether it could.
#[inline(always)]
fn cholesky_each<T: Inexact>(out: &mut [T::Work], matrices: &[T], n: usize) -> bool {
    out.chunks_exact_mut(n * n).zip(matrices.chunks_exact(n * n)).all(|(columns, matrix)| {
        for j in 0..n {
            let (done, rest) = columns.split_at_mut(j * n);
            let remainder = |i: usize| {
                let start = matrix[i * n + j].cast::<T::Work>();
                (0..j).fold(start, |rest, k| rest - done[k * n + i] * conj(done[k * n + j]))
            };
            // Whatever is not finite in row `j` ends up in this.
            let pivot = remainder(j);
            let square = pivot.to_parts().0;
            if !(square > Element::ZERO && weight(pivot).is_finite()) {
                return false;
            }
            let root = square.sqrt();
            rest[j] = root.cast();
            (j + 1..n).for_each(|i| rest[i] = scaled(remainder(i), root.recip()));
        }
        true
    })
}

/// Fills `out` with solutions, from `n` by `n` matrices and `count` right-hand sides for each, and
/// tells whether it could.
#[inline(always)]
fn solve_each<T: Inexact>(
    out: &mut [T],
    matrices: &[T],
    (sides, step): (&[T], usize),
    n: usize,
    count: usize,
) -> bool {
    let mut system = [[T::Work::ZERO; 2 * MAX_ORDER]; MAX_ORDER];
    let inputs = matrices.chunks_exact(n * n).enumerate();
    for (out, (number, matrix)) in out.chunks_exact_mut(n * count).zip(inputs) {
        let side = &sides[number * step..][..n * count];
        for (i, row) in system[..n].iter_mut().enumerate() {
            row[n..]
                .iter_mut()
                .zip(&side[i * count..][..count])
                .for_each(|(slot, x)| *slot = x.cast());
        }
        if !load(&mut system[..n], matrix) || eliminate(&mut system[..n], n + count).is_none() {
            return false;
        }
        substitute(&mut system[..n], n + count);
        for (i, row) in system[..n].iter().enumerate() {
            out[i * count..][..count]
                .iter_mut()
                .zip(&row[n..])
                .for_each(|(out, x)| *out = x.cast());
        }
    }
    true
}

/// Copies a square `matrix` into the rows, and tells whether it is finite.
#[inline(always)]
fn load<T: Inexact>(system: &mut [Row<T::Work>], matrix: &[T]) -> bool {
    let (n, mut is_finite) = (system.len(), true);
    for (i, row) in system.iter_mut().enumerate() {
        for (slot, x) in row.iter_mut().zip(&matrix[i * n..][..n]) {
            *slot = x.cast();
            is_finite &= slot.to_parts().0.is_finite() & slot.to_parts().1.is_finite();
        }
    }
    is_finite
}

/// Returns the size by which LAPACK chooses a pivot.
#[inline(always)]
fn weight<W: Inexact>(x: W) -> W::Norm {
    x.to_parts().0.abs() + x.to_parts().1.abs()
}

/// Makes the matrix upper triangular, working on the first `width` of each row. Returns the sign of
/// the row swaps, unless a pivot was zero.
#[inline(always)]
fn eliminate<W: Inexact>(system: &mut [Row<W>], width: usize) -> Option<f64> {
    let (n, mut sign) = (system.len(), 1.0);
    for j in 0..n {
        let heavier = |best: usize, i: usize| {
            if weight(system[i][j]) > weight(system[best][j]) { i } else { best }
        };
        let best = (j + 1..n).fold(j, heavier);
        if let Ok([row, other]) = system.get_disjoint_mut([j, best]) {
            (j..width).for_each(|col| std::mem::swap(&mut row[col], &mut other[col]));
            sign = -sign;
        }
        let (top, below) = system[j..].split_first_mut().filter(|(top, _)| top[j] != W::ZERO)?;
        for row in below {
            let factor = row[j].divided_by(top[j]);
            (j + 1..width).for_each(|col| row[col] -= factor * top[col]);
        }
    }
    Some(sign)
}

/// Turns the right-hand sides of an upper triangular system into solutions.
#[inline(always)]
fn substitute<W: Inexact>(system: &mut [Row<W>], width: usize) {
    let n = system.len();
    for j in (0..n).rev() {
        for col in n..width {
            let rest =
                (j + 1..n).fold(system[j][col], |rest, i| rest - system[j][i] * system[i][col]);
            system[j][col] = rest.divided_by(system[j][j]);
        }
    }
}

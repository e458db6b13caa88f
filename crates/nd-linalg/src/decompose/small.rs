//! Solving small systems by our own loops, which allocate nothing for each.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd_index::internal::build_in_chunks;
use nd_index::{Array, ArrayRef, Element, Float, Inexact};

/// Up to this many equations and right-hand sides, a library's set-up costs more than the arithmetic.
const SMALL: usize = 12;

/// Returns the solutions, if the systems are small, regular and finite, and each has its own
/// right-hand sides. Anything else is for the general solver, which also explains what is wrong.
pub(super) fn solve<T: Inexact>(a: &ArrayRef<T>, b: &ArrayRef<T>) -> Option<Array<T>> {
    let (batch, &[_, n]) = a.shape().split_last_chunk()?;
    let (own_batch, rows, count) = match *b.shape() {
        [] => return None,
        [rows] => (&[][..], rows, 1),
        [ref own_batch @ .., rows, count] => (own_batch, rows, count),
    };
    if own_batch != batch || rows != n || n.max(count) > SMALL || b.is_empty() {
        return None;
    }
    solve_all(a, (b.row_major_in("solve").ok()?.as_slice()?, n * count), b.shape(), [n, count])
}

/// Returns the inverses of square matrices, where [`solve`] would find them.
pub(super) fn inv<T: Inexact>(a: &ArrayRef<T>) -> Option<Array<T>> {
    let (_, &[rows, n]) = a.shape().split_last_chunk()?;
    if rows != n || n > SMALL || a.is_empty() {
        return None;
    }
    solve_all(a, (Array::eye(n).as_slice()?, 0), a.shape(), [n, n])
}

/// Returns the solutions, as `shape`. Each system's `count` right-hand sides start `step` after the last's.
fn solve_all<T: Inexact>(
    a: &ArrayRef<T>,
    (sides, step): (&[T], usize),
    shape: &[usize],
    [n, count]: [usize; 2],
) -> Option<Array<T>> {
    let rows = a.row_major_in("solve").ok()?;
    let matrices = rows.as_slice()?;
    let (failed, work) = (AtomicBool::new(false), matrices.len().saturating_mul(8 * (n + count)));
    let solutions =
        build_in_chunks("solve", shape, (n * count, work), &|numbers, out: &mut [T]| {
            let (matrices, sides) =
                (&matrices[numbers.start * n * n..], (&sides[numbers.start * step..], step));
            // With the lengths known, the loops of the commonest sizes are unrolled.
            let is_solved = match (n, count) {
                (2, 1) => solve_each(out, matrices, sides, 2, 1),
                (3, 1) => solve_each(out, matrices, sides, 3, 1),
                (4, 1) => solve_each(out, matrices, sides, 4, 1),
                _ => solve_each(out, matrices, sides, n, count),
            };
            failed.fetch_or(!is_solved, Relaxed);
        });
    solutions.ok().filter(|_| !failed.into_inner())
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
    let mut system = [[T::Work::ZERO; 2 * SMALL]; SMALL];
    let inputs = matrices.chunks_exact(n * n).enumerate();
    for (out, (number, matrix)) in out.chunks_exact_mut(n * count).zip(inputs) {
        let (side, mut is_finite) = (&sides[number * step..][..n * count], true);
        for (i, row) in system[..n].iter_mut().enumerate() {
            for (slot, x) in row.iter_mut().zip(&matrix[i * n..][..n]) {
                *slot = x.cast();
                is_finite &= slot.to_parts().0.is_finite() & slot.to_parts().1.is_finite();
            }
            row[n..]
                .iter_mut()
                .zip(&side[i * count..][..count])
                .for_each(|(slot, x)| *slot = x.cast());
        }
        if !(is_finite && eliminate(&mut system[..n], n + count)) {
            return false;
        }
        for (i, row) in system[..n].iter().enumerate() {
            out[i * count..][..count]
                .iter_mut()
                .zip(&row[n..])
                .for_each(|(out, x)| *out = x.cast());
        }
    }
    true
}

/// Turns the right-hand sides, which follow the matrix in the first `width` of each row, into
/// solutions. It pivots as LAPACK does, and tells whether no pivot was zero.
#[inline(always)]
fn eliminate<W: Inexact>(system: &mut [[W; 2 * SMALL]], width: usize) -> bool {
    let (n, weight) = (system.len(), |x: W| x.to_parts().0.abs() + x.to_parts().1.abs());
    for j in 0..n {
        let heavier = |best: usize, i: usize| {
            if weight(system[i][j]) > weight(system[best][j]) { i } else { best }
        };
        let best = (j + 1..n).fold(j, heavier);
        if let Ok([row, other]) = system.get_disjoint_mut([j, best]) {
            (j..width).for_each(|col| std::mem::swap(&mut row[col], &mut other[col]));
        }
        let Some((top, below)) = system[j..].split_first_mut().filter(|(top, _)| top[j] != W::ZERO)
        else {
            return false;
        };
        for row in below {
            let factor = row[j].divided_by(top[j]);
            (j + 1..width).for_each(|col| row[col] -= factor * top[col]);
        }
    }
    for j in (0..n).rev() {
        for col in n..width {
            let rest =
                (j + 1..n).fold(system[j][col], |rest, i| rest - system[j][i] * system[i][col]);
            system[j][col] = rest.divided_by(system[j][j]);
        }
    }
    true
}

//! Solving small systems by our own loops, which allocate nothing for each.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd_index::internal::build_in_chunks;
use nd_index::{Array, ArrayRef, Element, Float, Inexact, Order};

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
    let copy = |x: &ArrayRef<T>| {
        x.as_slice().is_none().then(|| x.copy_in("solve", Order::C)).transpose().ok()
    };
    let copies = (copy(a)?, copy(b)?);
    let (matrices, sides) = (
        copies.0.as_deref().unwrap_or(a).as_slice()?,
        copies.1.as_deref().unwrap_or(b).as_slice()?,
    );
    let (failed, work) = (AtomicBool::new(false), matrices.len().saturating_mul(8 * (n + count)));
    let solutions =
        build_in_chunks("solve", b.shape(), (n * count, work), &|numbers, out: &mut [T]| {
            let (matrices, sides) =
                (&matrices[numbers.start * n * n..], &sides[numbers.start * n * count..]);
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

/// Returns the inverses of square matrices, where [`solve`] can find them.
pub(super) fn inv<T: Inexact>(a: &ArrayRef<T>) -> Option<Array<T>> {
    let identity = Array::eye(*a.shape().last().filter(|&&n| n <= SMALL)?);
    solve(a, &*identity.broadcast_to(a.shape()).ok()?)
}

/// Fills `out` with solutions, from `n` by `n` matrices and `count` right-hand sides for each, and
/// tells whether it could.
#[inline(always)]
fn solve_each<T: Inexact>(
    out: &mut [T],
    matrices: &[T],
    sides: &[T],
    n: usize,
    count: usize,
) -> bool {
    let mut system = [[T::Work::ZERO; 2 * SMALL]; SMALL];
    let inputs = matrices.chunks_exact(n * n).zip(sides.chunks_exact(n * count));
    for (out, (matrix, side)) in out.chunks_exact_mut(n * count).zip(inputs) {
        let mut is_finite = true;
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

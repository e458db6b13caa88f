//! Products and triangular solves, shared among our own threads.

use faer::linalg::matmul::matmul;
use faer::traits::Conjugate;
use faer::{Accum, MatMut, MatRef, Par};
use nd_index::Result;

use super::views::multiply_by_tiles;
use super::{Field, zeros};
use crate::product::pairwise::{by_halves, longest};
use crate::product::shares::{run, share};

/// Calls `f` with parts of the columns of `matrix`, and the number of each part's first. Each column
/// costs the product of `cost` in multiplications.
pub(super) fn for_columns<T: Field>(
    mut matrix: MatMut<'_, T>,
    cost: [usize; 2],
    f: impl Fn(usize, MatMut<'_, T>) + Sync,
) {
    let (cols, mut parts) = (matrix.ncols(), Vec::new());
    let lengths = [cols, cost[0], cost[1]];
    let each = share(cols, lengths);
    if each >= cols {
        return f(0, matrix);
    }
    for first in (0..cols).step_by(each) {
        let (part, rest) = matrix.split_at_col_mut(each.min(cols - first));
        parts.push((first, part));
        matrix = rest;
    }
    run(&mut parts, lengths, |(first, part)| f(*first, part.as_mut()));
}

/// Like [`multiply`], on this thread.
fn serial<T: Field>(
    mut out: MatMut<'_, T>,
    mode: Accum,
    a: MatRef<'_, impl Conjugate<Canonical = T>>,
    b: MatRef<'_, T>,
    alpha: T,
) {
    let (rows, cols) = out.shape();
    let halves = by_halves(rows * cols, b.nrows(), longest(rows, cols), |part, steps| {
        let part = MatMut::from_column_major_slice_mut(part, rows, cols);
        in_one_go(part, Accum::Replace, a.get(.., steps.clone()), b.get(steps, ..), alpha);
    });
    match halves.as_ref().map(|sums| MatRef::from_column_major_slice(sums, rows, cols)) {
        Some(sums) if mode == Accum::Add => out += sums,
        Some(sums) => out.copy_from(sums),
        None => in_one_go(out, mode, a, b, alpha),
    }
}

fn in_one_go<T: Field>(
    mut out: MatMut<'_, T>,
    mode: Accum,
    a: MatRef<'_, impl Conjugate<Canonical = T>>,
    b: MatRef<'_, T>,
    alpha: T,
) {
    // The tiles take only real types, which are their own conjugates.
    if !multiply_by_tiles(out.as_mut(), mode == Accum::Add, [a.canonical(), b], alpha) {
        matmul(out, mode, a, b, alpha, Par::Seq);
    }
}

/// Sets `out` to `alpha * a * b`, or adds that to it.
pub(super) fn multiply<T: Field>(
    mut out: MatMut<'_, T>,
    mode: Accum,
    a: MatRef<'_, impl Conjugate<Canonical = T>>,
    b: MatRef<'_, T>,
    alpha: T,
) {
    let (m, k, n) = (a.nrows(), a.ncols(), b.ncols());
    if k >= 8 * m.max(n)
        && let each = share(k, [m, k, n])
        && each < k
        && let Ok(mut parts) =
            (0..k).step_by(each).map(|first| Ok((first, zeros(m, n)?))).collect::<Result<Vec<_>>>()
    {
        // The result is small, so each thread makes a whole one from its part of the inner axis.
        run(&mut parts, [m, k, n], |(first, part)| {
            let len = each.min(k - *first);
            serial(
                part.as_mut(),
                Accum::Replace,
                a.subcols(*first, len),
                b.subrows(*first, len),
                alpha,
            );
        });
        if mode == Accum::Replace {
            out.fill(T::ZERO);
        }
        parts.iter().for_each(|(_, part)| out += part);
    } else if n >= m {
        for_columns(out, [m, k], |first, out| {
            let b = b.subcols(first, out.ncols());
            serial(out, mode, a, b, alpha);
        });
    } else {
        for_columns(out.transpose_mut(), [n, k], |first, out| {
            let a = a.subrows(first, out.ncols());
            serial(out.transpose_mut(), mode, a, b, alpha);
        });
    }
}

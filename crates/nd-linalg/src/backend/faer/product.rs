//! Products and triangular solves, shared among our own threads.
//!
//! faer's threading puts the caller to sleep and wakes rayon's workers for each call, which suits
//! only the largest products. It also never divides the inner axis.

use faer::linalg::matmul::matmul;
use faer::traits::Conjugate;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::views::multiply_by_tiles;
use super::{Field, parallelism};
use crate::product::shares::{run, share};
use crate::product::tiles::Tiler;

/// Once every length is this, faer's kernels do best on its own threads, which pack an operand together.
const LARGE: usize = 512;

/// Calls `f` with parts of the columns of `matrix`, and the number of each part's first. Each column
/// costs the product of `cost` in multiplications.
pub(super) fn for_columns<T: Field>(
    mut matrix: MatMut<'_, T>,
    cost: [usize; 2],
    f: impl Fn(usize, MatMut<'_, T>) + Sync,
) {
    let (cols, mut parts) = (matrix.ncols(), Vec::new());
    let each = share(cols, [cols, cost[0], cost[1]]);
    if each >= cols {
        return f(0, matrix);
    }
    for first in (0..cols).step_by(each) {
        let (part, rest) = matrix.split_at_col_mut(each.min(cols - first));
        parts.push((first, part));
        matrix = rest;
    }
    run(&mut parts, |(first, part)| f(*first, part.as_mut()));
}

/// Like [`multiply`], on this thread.
fn serial<T: Field>(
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
    if m.min(k).min(n) >= LARGE && Tiler::of::<T>().is_none() {
        matmul(out, mode, a, b, alpha, parallelism([m, k, n], 0));
    } else if k >= 8 * m.max(n)
        && let each = share(k, [m, k, n])
        && each < k
    {
        // The result is small, so each thread makes a whole one from its part of the inner axis.
        let mut parts: Vec<_> =
            (0..k).step_by(each).map(|first| (first, Mat::zeros(m, n))).collect();
        run(&mut parts, |(first, part)| {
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

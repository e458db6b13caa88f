//! Products and triangular solves of faer's matrices, on our own threads.

use super::Field;
use super::views::{into_view, multiply_by_tiles, mutable};
use crate::algebra::product::shares::{run, share};
use crate::algebra::product::threaded::{self, Block};
use faer::linalg::matmul::matmul;
use faer::traits::Conjugate;
use faer::{Accum, MatMut, MatRef, Par};

/// Calls `f` with parts of the columns of `matrix`, and the number of each part's first. Each column
/// costs the product of `cost` in multiplications.
pub(super) fn for_columns<T: Field>(
    mut matrix: MatMut<'_, T>,
    cost: [usize; 2],
    f: impl Fn(usize, MatMut<'_, T>) + Sync,
) {
    let cols = matrix.ncols();
    let mut parts = Vec::new();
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

/// Sets `out` to `alpha * a * b`, or adds that to it.
pub(super) fn multiply<T: Field>(
    out: MatMut<'_, T>,
    mode: Accum,
    a: MatRef<'_, impl Conjugate<Canonical = T>>,
    b: MatRef<'_, T>,
    alpha: T,
) {
    threaded::multiply(
        &mut into_view(out),
        mode == Accum::Add,
        b.nrows(),
        &|out, accumulates, block| {
            let Block { rows, steps, cols } = block.clone();
            let a = a.get(rows, steps.clone());
            let b = b.get(steps, cols);
            // The tiles take only real types, which are their own conjugates.
            if !multiply_by_tiles(mutable(out), accumulates, [a.canonical(), b], alpha) {
                let mode = if accumulates { Accum::Add } else { Accum::Replace };
                matmul(mutable(out), mode, a, b, alpha, Par::Seq);
            }
        },
    );
}

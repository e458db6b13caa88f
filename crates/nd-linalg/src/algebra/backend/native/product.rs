//! Products and triangular solves of faer's matrices, on our own threads.

use std::sync::OnceLock;

use nd_index::Result;

use super::Field;
use super::views::{into_view, multiply_by_tiles, mutable};
use crate::algebra::product::shares::{ALIGN, run, share};
use crate::algebra::product::threaded::{self, Block};
use faer::linalg::matmul::matmul;
use faer::traits::Conjugate;
use faer::{Accum, ColMut, MatMut, MatRef, Par};

/// Copying an element takes about as long as so many multiplications.
const COPY: usize = 16;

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

/// Like [`for_columns`], for an `f` that can fail, and needs no numbers.
pub(super) fn try_for_columns<T: Field>(
    matrix: MatMut<'_, T>,
    cost: [usize; 2],
    f: impl Fn(MatMut<'_, T>) -> Result<()> + Sync,
) -> Result<()> {
    let failure = OnceLock::new();
    for_columns(matrix, cost, |_, part| _ = f(part).map_err(|error| failure.set(error)));
    failure.into_inner().map_or(Ok(()), Err)
}

/// Calls `f` with the number of each column, and the column, to be written at about the speed of a copy.
pub(super) fn write_columns<T: Field>(
    matrix: MatMut<'_, T>,
    f: impl Fn(usize, ColMut<'_, T>) + Sync,
) {
    let cost = [matrix.nrows(), COPY];
    for_columns(matrix, cost, |first, part| {
        (first..).zip(part.col_iter_mut()).for_each(|(number, column)| f(number, column));
    });
}

/// Copies `from` over `to`.
pub(super) fn copy_columns<T: Field>(to: MatMut<'_, T>, from: MatRef<'_, T>) {
    for_columns(to, [from.nrows(), COPY], |first, mut part| {
        part.copy_from(from.subcols(first, part.ncols()));
    });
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
        ALIGN,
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

//! Our matrices as faer's, and faer's as ours.

use std::mem::MaybeUninit;

use faer::{Mat, MatMut, MatRef};
use nd_index::kernel::Grid;
use nd_index::threads::{fill_work, split_mut};
use nd_index::{ArrayRef, ArrayViewMut, Inexact, Layout};

use crate::algebra::product::tiles::{Task, Tiler};

fn dimensions<T>(matrix: &ArrayRef<T>) -> (usize, usize, isize, isize) {
    let (&[rows, cols], &[down, across]) = (matrix.shape(), matrix.strides()) else {
        unreachable!("the back end is given matrices")
    };
    // The stride of a short axis is arbitrary, and faer is fastest when one stride is 1.
    (rows, cols, if rows > 1 { down } else { 1 }, if cols > 1 { across } else { 1 })
}

pub(super) fn shared<T>(matrix: &ArrayRef<T>) -> MatRef<'_, T> {
    let (rows, cols, down, across) = dimensions(matrix);
    // SAFETY: these are the elements of `matrix`, which is borrowed for as long.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, cols, down, across) }
}

pub(super) fn mutable<T>(matrix: &mut ArrayRef<T>) -> MatMut<'_, T> {
    let (rows, cols, down, across) = dimensions(matrix);
    // SAFETY: these are the elements of `matrix`, each reached once, and it is borrowed mutably.
    unsafe { MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, cols, down, across) }
}

pub(super) fn into_view<T>(matrix: MatMut<'_, T>) -> ArrayViewMut<'_, T> {
    let layout =
        Layout::new([matrix.nrows(), matrix.ncols()], [matrix.row_stride(), matrix.col_stride()]);
    let layout = layout.expect("the matrix is in memory");
    // SAFETY: a `MatMut` is the only way to its elements and reaches each once, and its pointer is
    // aligned and not null. The view takes over its borrow.
    unsafe { ArrayViewMut::from_raw_parts(matrix.as_ptr_mut(), layout) }
}

/// Makes `matrix` one of zeros, with so many rows and columns.
pub(super) fn grow_with_zeros<T: super::Field>(matrix: &mut Mat<T>, rows: usize, cols: usize) {
    matrix.reserve(rows, cols);
    let len = matrix.col_stride().unsigned_abs() * cols;
    // SAFETY: it has room for `cols` whole columns, each as long as its stride, and is borrowed mutably.
    let room: &mut [MaybeUninit<T>] =
        unsafe { std::slice::from_raw_parts_mut(matrix.as_ptr_mut().cast(), len) };
    let work = fill_work(room);
    split_mut(room, 1, work, |_, part| part.fill(MaybeUninit::zeroed()));
    // SAFETY: all of that room has been written, and zero bytes are a valid element.
    unsafe { matrix.set_dims(rows, cols) };
}

/// Has our tiles set `out` to `alpha * a * b`, or add that to it, and tells whether they could.
pub(super) fn multiply_by_tiles<T: Inexact>(
    out: MatMut<'_, T>,
    accumulates: bool,
    [a, b]: [MatRef<'_, T>; 2],
    alpha: T,
) -> bool {
    let (out, a, b) = match out.col_stride() {
        1 => (out, a, b),
        _ => (out.transpose_mut(), b.transpose(), a.transpose()),
    };
    let lengths @ [m, k, n] = [a.nrows(), a.ncols(), b.ncols()];
    assert!(out.shape() == (m, n) && b.nrows() == k);
    // A product with a vector would leave most of each tile empty.
    let suits = out.col_stride() == 1 && m > 1 && n > 1 && k > 0;
    let Some(tiler) = Tiler::of::<T>().filter(|_| suits) else { return false };
    let grid = |matrix: MatRef<'_, T>| Grid {
        start: matrix.as_ptr().cast_mut().cast(),
        row_stride: matrix.row_stride(),
        col_stride: matrix.col_stride(),
    };
    // A matrix times its own transpose is symmetric, so only half is computed.
    let is_symmetric = !accumulates
        && m == n
        && a.as_ptr() == b.as_ptr()
        && (a.row_stride(), a.col_stride()) == (b.col_stride(), b.row_stride());
    let task = Task {
        out: Grid { start: out.as_ptr_mut().cast(), ..grid(out.as_ref()) },
        left: grid(a),
        right: grid(b),
        lengths,
        alpha: alpha.cast(),
        accumulates,
        diagonal: is_symmetric.then_some(0),
    };
    // SAFETY: the lengths agree, `out` has contiguous rows and is borrowed mutably, and the tiler
    // is for `T`.
    unsafe { tiler.run(&task) };
    if is_symmetric {
        mirror(out);
    }
    true
}

/// Copies the upper triangle of a square matrix over the lower one, in tiles that stay in cache.
fn mirror<T: Copy>(mut matrix: MatMut<'_, T>) {
    const TILE: usize = 32;
    for first in (0..matrix.nrows()).step_by(TILE) {
        for row in first + 1..matrix.nrows() {
            for col in first..row.min(first + TILE) {
                matrix[(row, col)] = matrix[(col, row)];
            }
        }
    }
}

//! Giving OpenBLAS the stack that it needs.
//!
//! Each of its threaded drivers keeps a table of about half a megabyte on the caller's stack, and that
//! of LU calls itself. A spawned thread has 2 MiB.

/// What one threaded driver needs.
const FRAME: usize = 1 << 20;
/// OpenBLAS starts no threads for fewer multiplications than this.
const UNTHREADED: usize = 1 << 12;

fn with_room<R>(bytes: usize, lengths: [usize; 3], f: impl FnOnce() -> R) -> R {
    match lengths.into_iter().fold(1, usize::saturating_mul) {
        0..UNTHREADED => f(),
        _ => stacker::maybe_grow(bytes, 2 * bytes, f),
    }
}

/// Calls `f`, which calls a routine of BLAS whose work is the product of `lengths`.
pub(super) fn for_blas<R>(lengths: [usize; 3], f: impl FnOnce() -> R) -> R {
    with_room(FRAME, lengths, f)
}

/// Calls `f`, which calls a routine of LAPACK on a matrix of `rows` by `cols`.
pub(super) fn for_lapack<R>(rows: i32, cols: i32, f: impl FnOnce() -> R) -> R {
    let [rows, cols] = [rows, cols].map(|len| len as usize);
    let depth = rows.min(cols).max(1).ilog2() as usize;
    with_room(FRAME + depth * FRAME / 2, [rows, cols, rows.min(cols)], f)
}

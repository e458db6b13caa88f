//! The loops of dot products, for any kind of vector.

use nd_index::simd::prefetch;

use super::Task;
use super::tile::Vector;

/// How many rows are taken at a time.
const ROWS: usize = 4;
/// About how many bytes ahead of its turn a matrix is asked for.
const AHEAD: usize = 4 << 10;

/// The most terms that a running sum of a lone dot product takes, so that it is as accurate as `sum`.
const RUN: usize = 16;

/// A vector whose lanes can be added up.
pub(super) trait Summed: Vector {
    /// Returns the sum of each vector's lanes.
    ///
    /// # Safety
    /// The CPU must have the register.
    unsafe fn sums(vectors: [Self; ROWS]) -> [Self::Lane; ROWS];
}

/// Like [`dots`], for a task of one row.
///
/// # Safety
/// As for [`dots`].
#[inline(always)]
pub(super) unsafe fn dot<V: Summed>(task: &Task) {
    let &Task { out, left, right, lengths: [_, steps, _], .. } = task;
    let block = RUN * 4 * V::LANES;
    // SAFETY: the task has this row, and a result for it. Each block lies within `steps`.
    unsafe {
        let mut total = V::of(0.0);
        let mut first = 0;
        while first < steps {
            let row = left.row::<V::Lane>(0).add(first);
            let vector = right.row::<V::Lane>(0).add(first);
            let [[a, b, c, d]] =
                partial_sums::<V, 1, 4>([row], vector, block.min(steps - first), None);
            total = added(total, added(added(a, b), added(c, d)));
            first += block;
        }
        out.row::<V::Lane>(0).write(V::sums([total; ROWS])[0]);
    }
}

/// Sets the column `out` to `left` times the column `right`. It does not heed `alpha` or `accumulates`.
///
/// # Safety
/// The CPU must have `V`, and the matrices must be valid. `right` and the rows of `left` must be contiguous.
#[inline(always)]
pub(super) unsafe fn dots<V: Summed>(task: &Task) {
    let &Task { out, left, right, lengths: [rows, steps, _], .. } = task;
    let vector = right.row::<V::Lane>(0);
    // SAFETY: each row is within the task, since a short group repeats its last.
    unsafe {
        // The hardware follows long rows by itself, but not short ones that take turns.
        let group = ROWS * steps * size_of::<V::Lane>();
        let ahead =
            (group < 4 * AHEAD).then(|| (ROWS * AHEAD.div_ceil(group)) as isize * left.row_stride);
        let mut first = 0;
        while first < rows {
            let row = |i: usize| left.row::<V::Lane>((first + i).min(rows - 1));
            let [a, b, c, d] =
                partial_sums::<V, ROWS, 2>([row(0), row(1), row(2), row(3)], vector, steps, ahead);
            let sums = V::sums([
                added(a[0], a[1]),
                added(b[0], b[1]),
                added(c[0], c[1]),
                added(d[0], d[1]),
            ]);
            for (i, sum) in sums.into_iter().enumerate() {
                if first + i < rows {
                    out.row::<V::Lane>(first + i).write(sum);
                }
            }
            first += ROWS;
        }
    }
}

/// # Safety
/// The CPU must have `V`.
#[inline(always)]
unsafe fn added<V: Vector>(a: V, b: V) -> V {
    // SAFETY: the caller vouches for the CPU.
    unsafe { a.mul_add(V::of(1.0), b) }
}

/// Returns `C` vectors for each row, whose lanes add up to its product with `vector`. It asks for the
/// memory that lies `ahead` elements on.
///
/// # Safety
/// The CPU must have `V`, and each pointer must be valid for `steps` elements.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "plain counted loops are what LLVM unrolls")]
unsafe fn partial_sums<V: Vector, const R: usize, const C: usize>(
    rows: [*mut V::Lane; R],
    vector: *const V::Lane,
    steps: usize,
    ahead: Option<isize>,
) -> [[V; C]; R] {
    // SAFETY: each load is of whole vectors within `steps`, or is masked to what is left.
    unsafe {
        let mut sums = [[V::of(0.0); C]; R];
        let mut step = 0;
        while step + C * V::LANES <= steps {
            for j in 0..C {
                let factor = V::load(vector.add(step + j * V::LANES), None);
                for i in 0..R {
                    let terms = V::load(rows[i].add(step + j * V::LANES), None);
                    sums[i][j] = terms.mul_add(factor, sums[i][j]);
                }
            }
            if let Some(ahead) = ahead {
                for row in rows {
                    prefetch(row.wrapping_offset(step as isize + ahead).cast(), C * size_of::<V>());
                }
            }
            step += C * V::LANES;
        }
        for j in 0..C {
            if step < steps {
                let mask = Some(V::mask((steps - step).min(V::LANES)));
                let factor = V::load(vector.add(step), mask);
                for i in 0..R {
                    sums[i][j] = V::load(rows[i].add(step), mask).mul_add(factor, sums[i][j]);
                }
                step += V::LANES;
            }
        }
        sums
    }
}

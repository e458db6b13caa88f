//! Products by our own loops: for integers, for small matrices, for a matrix and a vector, and for
//! everything when there is no back end.

use std::hint::black_box;
use std::ops::Range;

use nd_index::kernel::RowSlices;
use nd_index::simd::{vectorized, vectorized_to_avx2};
use nd_index::threads::split_mut;
use nd_index::{ArrayRef, Number, Result, Zip};

use super::pairwise::{by_halves, longest};
use super::shares::{run, share};
use super::tiles::Tiler;

/// The rows and columns of the part of the right operand that is kept in cache at a time.
const PANEL: (usize, usize) = (128, 512);
/// With fewer columns than this, a row of the result is too short to be a vector.
const NARROW: usize = 8;
/// How many rows of the left operand are gathered at a time, where the inner axis is divided.
const BAND: usize = 48;
/// How many rows of the result are built up in registers at a time.
pub(super) const ROWS: usize = 4;
/// How many partial sums each row has, in a product with a vector.
const LANES: usize = 16;

/// Writes the product of two matrices over the zeros of `out`, which is row-major. No length is 0.
pub(super) fn product<T: Number>(
    out: &mut [T],
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Result<()> {
    let (m, k, n) = (left.shape()[0], right.shape()[0], right.shape()[1]);
    if n < NARROW && k > 8 * NARROW {
        return add_dot_products(out, left, right, out.len().saturating_mul(k));
    }
    let left = left.row_major_in("matmul")?;
    let right = right.row_major_in("matmul")?;
    let (left, right) = left.as_slice().zip(right.as_slice()).expect("they are contiguous");
    let band = |out: &mut [T], left: &[T]| {
        let rows = out.len() / n;
        // A part of the inner axis is a matrix of its own only once it is gathered from each row.
        let halves = by_halves(out.len(), k, longest(rows, n), |out, steps| {
            let right = &right[steps.start * n..steps.end * n];
            for (out, rows) in out.chunks_mut(BAND * n).zip(left.chunks(BAND * k)) {
                let left: Vec<T> =
                    rows.chunks(k).flat_map(|row| &row[steps.clone()]).copied().collect();
                products(out, &left, right, [out.len() / n, steps.len(), n]);
            }
        });
        match halves {
            Some(sums) => out.copy_from_slice(&sums),
            None => products(out, left, right, [rows, k, n]),
        }
    };
    let rows = share(m, [m, k, n]);
    if rows >= m {
        band(out, left);
    } else {
        let mut parts: Vec<_> = out.chunks_mut(rows * n).zip(left.chunks(rows * k)).collect();
        run(&mut parts, [m, k, n], |(out, left)| band(out, left));
    }
    Ok(())
}

/// Writes the product of each `m` by `k` matrix of `left` and `k` by `n` matrix of `right` over the
/// zeros of `out`. All are row-major, and lie end to end. No length is 0.
pub(super) fn products<T: Number>(out: &mut [T], left: &[T], right: &[T], [m, k, n]: [usize; 3]) {
    if Tiler::products(out, left, right, [m, k, n]) {
        return;
    }
    vectorized_to_avx2(move || {
        let mut done = 0;
        while done * m * n < out.len() {
            let (out, left) = (&mut out[done * m * n..][..m * n], &left[done * m * k..][..m * k]);
            let right = &right[done * k * n..][..k * n];
            for first_col in (0..n).step_by(PANEL.1) {
                for first_step in (0..k).step_by(PANEL.0) {
                    let (cols, steps) = (
                        [first_col, n.min(first_col + PANEL.1)],
                        [first_step, k.min(first_step + PANEL.0)],
                    );
                    let panel = Panel { left, right, k, n, cols, steps };
                    (0..m / ROWS).for_each(|i| panel.add_rows::<ROWS>(out, i * ROWS));
                    (m - m % ROWS..m).for_each(|row| panel.add_rows::<1>(out, row));
                }
            }
            done += 1;
        }
    });
}

/// A range of the columns of a product, and of the steps along its inner axis.
struct Panel<'a, T> {
    left: &'a [T],
    right: &'a [T],
    k: usize,
    n: usize,
    cols: [usize; 2],
    steps: [usize; 2],
}

impl<T: Number> Panel<'_, T> {
    /// Adds to `R` rows of `out`, in the widest tiles that fit.
    #[inline(always)]
    fn add_rows<const R: usize>(&self, out: &mut [T], row: usize) {
        let [mut col, end] = self.cols;
        while col < end {
            col += match end - col {
                16.. => self.add_tile::<R, 16>(out, row, col),
                4.. => self.add_tile::<R, 4>(out, row, col),
                _ => self.add_tile::<R, 1>(out, row, col),
            };
        }
    }

    /// Adds to `R` by `C` elements of `out`, and returns `C`.
    #[inline(always)]
    fn add_tile<const R: usize, const C: usize>(
        &self,
        out: &mut [T],
        row: usize,
        col: usize,
    ) -> usize {
        let (&Self { k, n, steps: [first, end], .. }, mut tile) = (self, [[T::ZERO; C]; R]);
        let mut scales = [&self.left[..0]; R];
        for (i, scales) in scales.iter_mut().enumerate() {
            *scales = &self.left[(row + i) * k + first..][..end - first];
        }
        #[allow(clippy::needless_range_loop, reason = "it indexes each row of `scales`")]
        for step in 0..end - first {
            let factors = &self.right[(first + step) * n + col..][..C];
            for i in 0..R {
                for j in 0..C {
                    tile[i][j] = tile[i][j].plus(scales[i][step].times(factors[j]));
                }
            }
        }
        for (i, sums) in tile.iter().enumerate() {
            let out = &mut out[(row + i) * n + col..][..C];
            out.iter_mut().zip(sums).for_each(|(out, &sum)| *out = out.plus(sum));
        }
        C
    }
}

/// Sets `out` to the rows of `matrix` from `first` on, times `vector`.
pub(super) fn matrix_vector<T: Number>(
    out: &mut [T],
    matrix: RowSlices<'_, T>,
    first: usize,
    vector: &[T],
) {
    let part = |out: &mut [T], steps: Range<usize>| {
        vectorized(move || {
            for (top, out) in (first..).step_by(ROWS).zip(out.chunks_mut(ROWS)) {
                let row = |i: usize| &matrix.row(top + i)[steps.clone()];
                let sums = dot_rows([row(0), row(1), row(2), row(3)], &vector[steps.clone()]);
                match out.first_chunk_mut() {
                    Some(all) => *all = sums,
                    None => out.copy_from_slice(&sums[..out.len()]),
                }
            }
        });
    };
    match by_halves(out.len(), vector.len(), 256 * LANES, part) {
        Some(sums) => out.copy_from_slice(&sums),
        None => part(out, 0..vector.len()),
    }
}

/// Returns each of `rows` times `vector`. Memory is the limit here, and several rows at a time keep more of it at work.
#[inline(always)]
fn dot_rows<T: Number>(rows: [&[T]; ROWS], vector: &[T]) -> [T; ROWS] {
    let (whole, tail) = vector.as_chunks::<LANES>();
    let [(a, a_tail), (b, b_tail), (c, c_tail), (d, d_tail)] = [
        rows[0].as_chunks::<LANES>(),
        rows[1].as_chunks(),
        rows[2].as_chunks(),
        rows[3].as_chunks(),
    ];
    let mut totals = [T::ZERO; ROWS];
    if !whole.is_empty() {
        let mut sums = [[T::ZERO; LANES]; ROWS];
        for (factors, ((a, b), (c, d))) in whole.iter().zip(a.iter().zip(b).zip(c.iter().zip(d))) {
            let step = |sums: [T; LANES], row: &[T; LANES]| {
                std::array::from_fn(|j| sums[j].plus(row[j].times(factors[j])))
            };
            sums = [step(sums[0], a), step(sums[1], b), step(sums[2], c), step(sums[3], d)];
        }
        // Unless the sums are stored, LLVM may vectorise across the rows.
        for (total, sums) in totals.iter_mut().zip(black_box(&sums)) {
            let [p, q, r, s]: [T; 4] = std::array::from_fn(|j| {
                sums[j].plus(sums[j + 8]).plus(sums[j + 4].plus(sums[j + 12]))
            });
            *total = p.plus(r).plus(q.plus(s));
        }
    }
    let tails = a_tail.iter().zip(b_tail).zip(c_tail.iter().zip(d_tail));
    for (&factor, ((&a, &b), (&c, &d))) in tail.iter().zip(tails) {
        let step = |total: T, x: T| total.plus(x.times(factor));
        totals = [step(totals[0], a), step(totals[1], b), step(totals[2], c), step(totals[3], d)];
    }
    totals
}

/// Writes each row of `matrix` from column `first` on, times its element of `vector`, over the zeros of `out`.
pub(super) fn vector_matrix<T: Number>(
    out: &mut [T],
    vector: &[T],
    matrix: RowSlices<'_, T>,
    first: usize,
) {
    let part = |out: &mut [T], steps: Range<usize>| {
        let (top, len) = (steps.start, out.len());
        let row = move |i: usize| &matrix.row(top + i)[first..][..len];
        let (groups, rest) = vector[steps].as_chunks::<ROWS>();
        vectorized(move || {
            for (top, &scales) in (0..).step_by(ROWS).zip(groups) {
                add_rows(out, scales, [row(top), row(top + 1), row(top + 2), row(top + 3)]);
            }
            for (i, scale) in (ROWS * groups.len()..).zip(rest) {
                out.iter_mut().zip(row(i)).for_each(|(out, &x)| *out = out.plus(scale.times(x)));
            }
        });
    };
    match by_halves(out.len(), vector.len(), 256 * ROWS, part) {
        Some(sums) => out.copy_from_slice(&sums),
        None => part(out, 0..vector.len()),
    }
}

#[inline(always)]
fn add_rows<T: Number>(out: &mut [T], [p, q, r, s]: [T; ROWS], [a, b, c, d]: [&[T]; ROWS]) {
    for (out, ((&a, &b), (&c, &d))) in out.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d))) {
        *out = out.plus(p.times(a).plus(q.times(b)).plus(r.times(c).plus(s.times(d))));
    }
}

fn add_dot_products<T: Number>(
    out: &mut [T],
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
    work: usize,
) -> Result<()> {
    // A copy is repaid only by several rows.
    let transposed = right.t();
    let right = if left.shape()[0] > 1 {
        transposed.row_major_in("matmul")?
    } else {
        transposed.view().into()
    };
    let (rows, columns) = (left.rows(), right.rows());
    let (rows, columns) = rows.ok().zip(columns.ok()).expect("they are matrices");
    split_mut(out, columns.len(), work, |numbers, out| {
        for (out, row) in out.chunks_exact_mut(columns.len()).zip(rows.clone().skip(numbers.start))
        {
            for (out, column) in out.iter_mut().zip(columns.clone()) {
                let pairs = Zip::new((&row, &column)).expect("the inner lengths were checked");
                *out = out.plus(pairs.reduce(T::ZERO, |(a, b)| a.times(b), T::plus));
            }
        }
    });
    Ok(())
}

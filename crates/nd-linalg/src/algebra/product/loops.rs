//! Products by our own loops: for integers, for small matrices, for a matrix and a vector, and for
//! everything when there is no back end.

use std::ops::Range;

use nd_index::kernel::{RowSlices, build_in_chunks};
use nd_index::simd::vectorized_to_avx2;
use nd_index::threads::{self, try_split_mut};
use nd_index::{ArrayRef, Element, Number, Result, scratch};

use super::pairwise::{by_halves, longest};
use super::shares::{run, share};
use super::tiles::{Rows, Tiler};
use super::tiny;
use crate::wide::elements;

/// The rows and columns of the part of the right operand that is kept in cache at a time.
const PANEL: (usize, usize) = (128, 512);
/// With fewer columns than this, a row of the result is too short to be a vector.
const NARROW: usize = 8;
/// How many rows of the result are built up in registers at a time.
pub(super) const ROWS: usize = 4;
/// A row of more bytes than this, times a vector, is a pairwise sum of such parts.
const LONGEST_DOT: usize = 16 << 10;

/// Writes the product of two matrices over the zeros of `out`, which is row-major. No length is 0.
#[inline(never)]
pub(super) fn product<T: Number>(
    out: &mut [T],
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Result<()> {
    let (m, k, n) = (left.shape()[0], right.shape()[0], right.shape()[1]);
    if n < NARROW && k > 8 * NARROW {
        return by_dot_products(out, left, right);
    }
    let left = left.row_major_in("matmul")?;
    let right = right.row_major_in("matmul")?;
    let (left, right) = left.as_slice().zip(right.as_slice()).expect("they are contiguous");
    let band = |out: &mut [T], left: &[T]| {
        let rows = out.len() / n;
        let halves = by_halves(out.len(), k, longest(rows, n), |out, steps| {
            if const { T::DTYPE.is_float() } {
                let out = Rows { elements: out, pitch: n };
                let left = Rows { elements: &left[steps.start..], pitch: k };
                let right = Rows { elements: &right[steps.start * n..], pitch: n };
                Tiler::multiply(out, left, right, [rows, steps.len(), n], false);
            } else if const { T::DTYPE.is_complex() } {
                add_by_panels(out, left, right, [rows, k, n], steps);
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
#[inline(never)]
pub(super) fn products<T: Number>(out: &mut [T], left: &[T], right: &[T], [m, k, n]: [usize; 3]) {
    if const { T::DTYPE.is_float() } && tiny::products(out, left, right, [m, k, n]) {
        return;
    }
    if Tiler::products(out, left, right, [m, k, n]) {
        return;
    }
    let mut multiply = move || {
        let mut done = 0;
        while done * m * n < out.len() {
            let (out, left) = (&mut out[done * m * n..][..m * n], &left[done * m * k..][..m * k]);
            let right = &right[done * k * n..][..k * n];
            add_by_panels(out, left, right, [m, k, n], 0..k);
            done += 1;
        }
    };
    // With AVX2, floats have gone to the tiles.
    if const { T::DTYPE.is_float() } { multiply() } else { vectorized_to_avx2(multiply) }
}

/// Adds to `out` the product of two row-major matrices, over some `steps` of its inner axis.
#[inline(always)]
fn add_by_panels<T: Number>(
    out: &mut [T],
    left: &[T],
    right: &[T],
    [m, k, n]: [usize; 3],
    steps: Range<usize>,
) {
    for first_col in (0..n).step_by(PANEL.1) {
        for first_step in steps.clone().step_by(PANEL.0) {
            let cols = [first_col, n.min(first_col + PANEL.1)];
            let steps = [first_step, steps.end.min(first_step + PANEL.0)];
            let panel = Panel { left, right, k, n, cols, steps };
            (0..m / ROWS).for_each(|i| panel.add_rows::<ROWS>(out, i * ROWS));
            (m - m % ROWS..m).for_each(|row| panel.add_rows::<1>(out, row));
        }
    }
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
#[inline(never)]
pub(super) fn matrix_vector<T: Number>(
    out: &mut [T],
    matrix: RowSlices<'_, T>,
    first: usize,
    vector: &[T],
) {
    if const { T::DTYPE.is_integer() } {
        return vectorized_to_avx2(move || {
            for (row, out) in (first..).zip(out) {
                let terms = matrix.row(row).iter().zip(vector).map(|(&x, &y)| x.times(y));
                *out = terms.fold(T::ZERO, T::plus);
            }
        });
    }
    let part = |out: &mut [T], steps: Range<usize>| {
        Tiler::dots(out, matrix, [first, steps.start], &vector[steps]);
    };
    match by_halves(out.len(), vector.len(), LONGEST_DOT / size_of::<T>(), part) {
        Some(sums) => out.copy_from_slice(&sums),
        None => part(out, 0..vector.len()),
    }
}

/// Returns the dot product of two slices of one length, which is not 0. Threads take parts of a fixed length.
#[inline(never)]
pub(super) fn dot<T: Number>(left: &[T], right: &[T]) -> Result<T> {
    let part_len = LONGEST_DOT / size_of::<T>();
    let part = |number: usize, out: &mut [T]| {
        let steps = number * part_len..left.len().min((number + 1) * part_len);
        matrix_vector(
            out,
            RowSlices::of_slice(&left[steps.clone()], steps.len()),
            0,
            &right[steps],
        );
    };
    if left.len() <= part_len {
        let mut only = [T::ZERO];
        part(0, &mut only);
        return Ok(only[0]);
    }
    let work = threads::work(left.len(), 1, size_of::<T>());
    let parts =
        build_in_chunks("dot", &[left.len().div_ceil(part_len)], (1, work), &|numbers, out| {
            numbers.zip(out.chunks_mut(1)).for_each(|(number, out)| part(number, out));
        })?;
    Ok(crate::ReduceExt::sum(&*parts).cast())
}

/// Writes each row of `matrix` from column `first` on, times its element of `vector`, over the zeros of `out`.
#[inline(never)]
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
        vectorized_to_avx2(move || {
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

/// Writes each row of `left` times each column of `right`, of which there are few.
fn by_dot_products<T: Number>(
    out: &mut [T],
    left: &ArrayRef<T>,
    right: &ArrayRef<T>,
) -> Result<()> {
    let depth = left.shape()[1];
    let transposed = right.t();
    let columns = transposed.row_major_in("matmul")?;
    let columns = elements(&columns);
    if let [only] = out {
        let row = left.row_major_in("matmul")?;
        return dot(elements(&row), columns).map(|total| *only = total);
    }
    let count = columns.len() / depth;
    let columns = RowSlices::of_slice(columns, depth);
    let rows = RowSlices::of(left);
    try_split_mut(out, count, left.len().saturating_mul(count), |numbers, out| {
        let mut gathered = scratch::with_room("matmul", if rows.is_some() { 0 } else { depth })?;
        for (number, out) in numbers.zip(out.chunks_exact_mut(count)) {
            let row = match rows {
                Some(rows) => rows.row(number),
                None => {
                    gathered.clear();
                    gathered.extend(left.row(number).expect("the result has this row").iter());
                    &gathered
                }
            };
            matrix_vector(out, columns, 0, row);
        }
        Ok(())
    })
}

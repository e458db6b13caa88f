//! The Schur form of a complex Hessenberg matrix, by the shifted QR iteration, and its eigenvectors.
//!
//! faer 0.24's rotation puts 1 in place of an element when the bulge below it is exactly zero, as it
//! often is in a matrix of low rank. All matrices here are column-major, and of a size near 1.

use std::ops::Range;

use nd_index::simd::vectorized;
use nd_index::{Complex64, Number};

use crate::algebra::backend::Failure;
use crate::kernels::reduce::norms::scale_for;

/// An element below the diagonal that is under this is dropped.
const FLOOR: f64 = 1e-140;
/// After each so many sweeps with no value found, the shift is an unusual one.
const PATIENCE: usize = 10;
/// Two or three sweeps for each value are usual.
const SWEEPS_EACH: usize = 100;
/// How many columns take the rotations from the left together, so that their steps overlap.
const GROUP: usize = 8;

/// The unitary `[[cos, sin], [-conj(sin), cos]]`.
#[derive(Clone, Copy)]
struct Rotation {
    cos: f64,
    sin: Complex64,
}

impl Rotation {
    /// Returns the rotation that takes `(x, y)` to the first axis.
    fn new(x: Complex64, y: Complex64) -> Self {
        let scale = scale_for(x.l1_norm().max(y.l1_norm()));
        let [x, y] = [x * scale, y * scale];
        if y == Complex64::ZERO {
            return Self { cos: 1.0, sin: y };
        }
        let length = (x.norm_sqr() + y.norm_sqr()).sqrt();
        let size = x.norm_sqr().sqrt();
        let phase = if size < FLOOR { Complex64::ONE } else { x / size };
        Self { cos: size / length, sin: phase * y.conj() / length }
    }

    #[inline(always)]
    fn turn(self, x: Complex64, y: Complex64) -> (Complex64, Complex64) {
        (x * self.cos + self.sin * y, y * self.cos - self.sin.conj() * x)
    }

    /// Multiplies some `rows` of columns `j` and `j + 1` from the right by the adjoint.
    #[inline(always)]
    fn turn_columns(self, matrix: &mut [Complex64], n: usize, j: usize, rows: Range<usize>) {
        let adjoint = Self { sin: self.sin.conj(), ..self };
        let (left, right) = matrix[j * n..].split_at_mut(n);
        for (x, y) in left[rows.clone()].iter_mut().zip(&mut right[rows]) {
            (*x, *y) = adjoint.turn(*x, *y);
        }
    }
}

/// Makes `h` upper triangular, and multiplies `q` by the rotations. If `q` is empty, only the
/// diagonal is kept right.
pub(super) fn triangularise(
    h: &mut [Complex64],
    q: &mut [Complex64],
    n: usize,
) -> Result<(), Failure> {
    let mut rotations = Vec::with_capacity(n);
    let mut budget = 0..SWEEPS_EACH * n;
    let mut end = n;
    let mut tries = 0;
    while end > 1 {
        let first = block_start(h, n, end, tries);
        if first > 0 {
            h[(first - 1) * n + first] = Complex64::ZERO;
        }
        if first + 1 == end {
            end = first;
            tries = 0;
            continue;
        }
        budget.next().ok_or(Failure::NotConverged)?;
        tries += 1;
        let shift = shift(h, n, end - 1, tries);
        let reach = if q.is_empty() { first..end } else { 0..n };
        (first..end).for_each(|i| h[i * n + i] -= shift);
        vectorized(|| {
            factor(h, n, first..end, reach.end, &mut rotations);
            for (j, rotation) in (first..).zip(&rotations) {
                rotation.turn_columns(h, n, j, reach.start..j + 2);
                if !q.is_empty() {
                    rotation.turn_columns(q, n, j, 0..n);
                }
            }
        });
        (first..end).for_each(|i| h[i * n + i] += shift);
    }
    Ok(())
}

/// Returns where the last block before `end` starts: below the last negligible element.
fn block_start(h: &[Complex64], n: usize, end: usize, tries: usize) -> usize {
    let size = |i: usize, j: usize| h[j * n + i].l1_norm();
    // Elements that will not become small beside their neighbours need only be so beside the largest.
    let largest = match tries < 2 * PATIENCE {
        true => 0.0,
        false => {
            (0..end).flat_map(|j| (0..end.min(j + 2)).map(move |i| size(i, j))).fold(0.0, f64::max)
        }
    };
    let is_negligible = |i: usize| {
        let beside = (size(i - 1, i - 1) + size(i, i)).max(largest);
        size(i, i - 1) <= f64::EPSILON / 2.0 * beside + FLOOR
    };
    (1..end).rfind(|&i| is_negligible(i)).unwrap_or(0)
}

/// Returns the eigenvalue of the two rows up to `last` that is nearer to their corner.
fn shift(h: &[Complex64], n: usize, last: usize, tries: usize) -> Complex64 {
    let [a, c] = [last - 1, last].map(|i| h[(last - 1) * n + i]);
    let [b, d] = [last - 1, last].map(|i| h[last * n + i]);
    if tries.is_multiple_of(PATIENCE) {
        return d + Complex64::from_polar(0.75 * c.l1_norm(), tries as f64);
    }
    let gap = (a - d) / 2.0;
    let root = (gap * gap + b * c).sqrt();
    match gap + if (gap.conj() * root).re < 0.0 { -root } else { root } {
        Complex64::ZERO => d,
        far => d - (b * c).divided_by(far),
    }
}

/// Finds the `rotations` that make the `block` triangular, and turns its rows in all columns before `end`.
#[inline(always)]
fn factor(
    h: &mut [Complex64],
    n: usize,
    block: Range<usize>,
    end: usize,
    rotations: &mut Vec<Rotation>,
) {
    let turn_rows = |columns: &mut [Complex64], i: usize, rotation: Rotation| {
        for column in columns.chunks_exact_mut(n) {
            (column[i], column[i + 1]) = rotation.turn(column[i], column[i + 1]);
        }
    };
    rotations.clear();
    for start in (block.start..end).step_by(GROUP) {
        let stop = end.min(start + GROUP);
        let columns = &mut h[start * n..stop * n];
        (block.start..).zip(&*rotations).for_each(|(i, &rotation)| turn_rows(columns, i, rotation));
        for j in start..stop.min(block.end - 1) {
            let columns = &mut columns[(j - start) * n..];
            let rotation = Rotation::new(columns[j], columns[j + 1]);
            turn_rows(columns, j, rotation);
            columns[j + 1] = Complex64::ZERO;
            rotations.push(rotation);
        }
    }
}

/// Overwrites the upper triangular `t` with its eigenvectors.
pub(super) fn into_eigenvectors(t: &mut [Complex64], n: usize) {
    for j in (0..n).rev() {
        let (earlier, x) = t.split_at_mut(j * n);
        let x = &mut x[..=j];
        let value = std::mem::replace(&mut x[j], -Complex64::ONE);
        // As in LAPACK, a repeated value is moved by as much as rounding might have.
        let least = (f64::EPSILON * value.l1_norm()).max(FLOOR);
        vectorized(|| {
            for i in (0..j).rev() {
                let column = &earlier[i * n..][..=i];
                let gap = column[i] - value;
                x[i] = x[i].divided_by(if gap.l1_norm() < least { least.into() } else { gap });
                if let size @ 1e100.. = x[i].l1_norm() {
                    x.iter_mut().for_each(|x| *x /= size);
                }
                let known = x[i];
                x[..i].iter_mut().zip(column).for_each(|(x, t)| *x -= t * known);
            }
        });
    }
}

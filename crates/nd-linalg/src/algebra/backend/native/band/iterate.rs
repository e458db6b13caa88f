//! The implicit QR iteration, for symmetric tridiagonal and upper bidiagonal matrices of a size near 1.

use faer::Mat;
use nd_index::Result;

use super::{Band, Failure};
use crate::algebra::backend::native::zeros;

/// An element beside the diagonal that is below this is dropped. No product of four that are left
/// underflows, so a bulge is never lost on its way.
const FLOOR: f64 = 1e-70;
/// For this many sweeps, an element must become small beside its neighbours, which keeps the digits
/// of small values. After that, it is enough that it is small beside the largest.
const PATIENCE: usize = 10;
/// Between values that are equal but for rounding, no shift gains anything. What counts as small then
/// grows with each sweep, up to this many units of rounding. LAPACK allows about 100 from the start.
const LENIENCE: usize = 64;
/// Two or three sweeps for each value are usual.
const SWEEPS_EACH: usize = 60;

#[derive(Clone, Copy)]
struct Rotation {
    cos: f64,
    sin: f64,
}

impl Rotation {
    /// Returns the rotation that takes `(x, y)` to the first axis, and where it lands.
    #[inline(always)]
    fn new(x: f64, y: f64) -> (Self, f64) {
        let squares = x * x + y * y;
        if squares < f64::MIN_POSITIVE / f64::EPSILON {
            return Self::of_tiny(x, y);
        }
        let length = squares.sqrt();
        (Self { cos: x / length, sin: y / length }, length)
    }

    #[cold]
    fn of_tiny(x: f64, y: f64) -> (Self, f64) {
        const MAGNIFY: f64 = f64::from_bits((1023 + 600) << 52);
        if y == 0.0 {
            return (Self { cos: 1.0, sin: 0.0 }, x);
        }
        let (rotation, length) = Self::new(x * MAGNIFY, y * MAGNIFY);
        (rotation, length / MAGNIFY)
    }

    #[inline(always)]
    fn turn(self, x: f64, y: f64) -> (f64, f64) {
        (self.cos * x + self.sin * y, self.cos * y - self.sin * x)
    }

    /// Turns columns `j` and `j + 1`.
    #[inline(always)]
    fn apply(self, vectors: &mut Vectors, j: usize) {
        let rows = vectors.rows;
        let (left, right) = vectors.elements[j * rows..][..2 * rows].split_at_mut(rows);
        left.iter_mut().zip(right).for_each(|(x, y)| (*x, *y) = self.turn(*x, *y));
    }
}

/// A column-major matrix that rotations build up. If it is not wanted, it has no rows.
struct Vectors {
    elements: Vec<f64>,
    rows: usize,
}

impl Vectors {
    /// Returns the identity, or the matrix that undoes a reversal.
    fn new(n: usize, is_wanted: bool, is_reversed: bool) -> Self {
        let rows = if is_wanted { n } else { 0 };
        let mut elements = vec![0.0; rows * n];
        (0..rows).for_each(|j| elements[j * rows + if is_reversed { n - 1 - j } else { j }] = 1.0);
        Self { elements, rows }
    }

    fn into_matrix(self) -> Result<Mat<f64>> {
        let mut matrix = zeros(self.rows, self.rows)?;
        matrix.copy_from(faer::MatRef::from_column_major_slice(
            &self.elements,
            self.rows,
            self.rows,
        ));
        Ok(matrix)
    }
}

impl Band {
    /// Puts the larger end first, where the sweeps start, and tells whether that reversed it.
    fn orient(&mut self) -> bool {
        let last = self.main.len() - 1;
        let weight = |i: usize, j: usize| self.main[i].abs() + self.beside[j].abs();
        let reverses = last > 0 && weight(0, 0) < weight(last, last - 1);
        if reverses {
            self.main.reverse();
            self.beside[..last].reverse();
        }
        reverses
    }

    /// Calls `sweep` on the last unfinished block, and its first position, until none is left.
    fn diagonalise(
        &mut self,
        mut sweep: impl FnMut(&mut [f64], &mut [f64], usize),
    ) -> Result<(), Failure> {
        let Self { main, beside } = self;
        let norm = largest(main).max(largest(beside));
        let mut budget = 0..SWEEPS_EACH * main.len();
        let mut end = main.len();
        let mut tries = 0_usize;
        while end > 1 {
            let is_negligible = |i: usize| {
                let scale = match tries.saturating_sub(PATIENCE) {
                    0 => (main[i] * main[i + 1]).abs(),
                    overdue => (norm * overdue.min(LENIENCE) as f64).powi(2),
                };
                beside[i].powi(2) <= (f64::EPSILON / 2.0).powi(2) * scale + FLOOR * FLOOR
            };
            let first = (1..end).rfind(|&i| is_negligible(i - 1)).unwrap_or(0);
            if first > 0 {
                beside[first - 1] = 0.0;
            }
            if first + 1 == end {
                end = first;
                tries = 0;
            } else {
                budget.next().ok_or(Failure::NotConverged)?;
                sweep(&mut main[first..end], &mut beside[first..end - 1], first);
                tries += 1;
            }
        }
        Ok(())
    }
}

pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, x| most.max(x.abs()))
}

/// Returns the eigenvalues, in any order, and their vectors if they are wanted.
pub(super) fn tridiagonal(
    mut band: Band,
    wants_vectors: bool,
) -> Result<(Vec<f64>, Mat<f64>), Failure> {
    let mut vectors = Vectors::new(band.main.len(), wants_vectors, band.orient());
    band.diagonalise(|main, beside, first| {
        // Wilkinson's shift is the eigenvalue of the last two rows that is nearer to their corner.
        let last = beside.len();
        let gap = (main[last - 1] - main[last]) / 2.0;
        let coupling = beside[last - 1].powi(2);
        let shift = main[last] - coupling / (gap + (gap * gap + coupling).sqrt().copysign(gap));
        let mut lead = main[0] - shift;
        let mut bulge = beside[0];
        for k in 0..last {
            let (rotation @ Rotation { cos, sin }, length) = Rotation::new(lead, bulge);
            if k > 0 {
                beside[k - 1] = length;
            }
            let moved = sin * (main[k + 1] - main[k]) + 2.0 * cos * beside[k];
            main[k] += sin * moved;
            main[k + 1] -= sin * moved;
            beside[k] = cos * moved - beside[k];
            lead = beside[k];
            if k + 1 < last {
                bulge = sin * beside[k + 1];
                beside[k + 1] *= cos;
            }
            rotation.apply(&mut vectors, first + k);
        }
    })?;
    Ok((band.main, vectors.into_matrix()?))
}

/// Returns the singular values, in any order, and their left and right vectors if they are wanted.
pub(super) fn bidiagonal(
    mut band: Band,
    wants_vectors: bool,
) -> Result<(Vec<f64>, [Mat<f64>; 2]), Failure> {
    let is_reversed = band.orient();
    let mut sides = [(); 2].map(|()| Vectors::new(band.main.len(), wants_vectors, is_reversed));
    band.diagonalise(|main, beside, first| {
        let rotate = |k: usize, left: Rotation, right: Rotation| {
            left.apply(&mut sides[0], first + k);
            right.apply(&mut sides[1], first + k);
        };
        // The shift is the lesser singular value of the last two rows.
        let last = beside.len();
        let [f, g, h] = [main[last - 1], beside[last - 1], main[last]].map(f64::abs);
        let shift =
            2.0 * f * h / (((f + h).powi(2) + g * g).sqrt() + ((f - h).powi(2) + g * g).sqrt());
        let noise = f64::EPSILON * largest(main).max(largest(beside));
        if main.iter().any(|x| x.abs() <= noise)
            || shift * shift <= f64::EPSILON * main[0] * main[0]
        {
            sweep_unshifted(main, beside, rotate);
        } else {
            sweep_shifted(main, beside, shift, rotate);
        }
    })?;
    let [left, mut right] = sides;
    for (value, vector) in band.main.iter().zip(right.elements.chunks_mut(right.rows.max(1))) {
        vector.iter_mut().for_each(|x| *x *= 1_f64.copysign(*value));
    }
    band.main.iter_mut().for_each(|value| *value = value.abs());
    // What was reversed was also transposed.
    let [left, right] = if is_reversed { [right, left] } else { [left, right] };
    Ok((band.main, [left.into_matrix()?, right.into_matrix()?]))
}

/// The sweep of Golub and Kahan.
fn sweep_shifted(
    main: &mut [f64],
    beside: &mut [f64],
    shift: f64,
    mut rotate: impl FnMut(usize, Rotation, Rotation),
) {
    let last = beside.len();
    let mut lead = (main[0].abs() - shift) * (1_f64.copysign(main[0]) + shift / main[0]);
    let mut bulge = beside[0];
    for k in 0..last {
        let (right, length) = Rotation::new(lead, bulge);
        if k > 0 {
            beside[k - 1] = length;
        }
        (lead, beside[k]) = right.turn(main[k], beside[k]);
        let (left, length) = Rotation::new(lead, right.sin * main[k + 1]);
        main[k] = length;
        (lead, main[k + 1]) = left.turn(beside[k], right.cos * main[k + 1]);
        if k + 1 < last {
            bulge = left.sin * beside[k + 1];
            beside[k + 1] *= left.cos;
        }
        rotate(k, left, right);
    }
    beside[last - 1] = lead;
}

/// The sweep of Demmel and Kahan, which subtracts nothing, and moves a zero on the diagonal to the end.
fn sweep_unshifted(
    main: &mut [f64],
    beside: &mut [f64],
    mut rotate: impl FnMut(usize, Rotation, Rotation),
) {
    let last = beside.len();
    let [mut left, mut right] = [Rotation { cos: 1.0, sin: 0.0 }; 2];
    for k in 0..last {
        let length;
        (right, length) = Rotation::new(main[k] * right.cos, beside[k]);
        if k > 0 {
            beside[k - 1] = left.sin * length;
        }
        (left, main[k]) = Rotation::new(left.cos * length, main[k + 1] * right.sin);
        rotate(k, left, right);
    }
    let corner = main[last] * right.cos;
    main[last] = corner * left.cos;
    beside[last - 1] = corner * left.sin;
}

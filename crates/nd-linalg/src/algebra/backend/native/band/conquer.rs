//! Divide and conquer, for symmetric tridiagonal and upper bidiagonal matrices.
//!
//! Each half is decomposed in its own corner of the factors. In their bases the whole is a diagonal
//! matrix and one more vector, which [`secular`] solves. That vector comes from the first and last rows of the halves' factors, so
//! for the values alone, only those two rows are multiplied out.

use faer::{Accum, Mat, MatMut};
use nd_index::simd::vectorized;
use nd_index::threads::{split_mut, thread_count, try_split_mut, unless_few};
use nd_index::{Result, scratch};

use super::secular::{self, Poles};
use super::{Band, ranking};
use crate::algebra::backend::native::product::{multiply, write_columns};
use crate::algebra::backend::native::{identity, zeros};
use crate::kernels::reduce::norms::scale_for;

/// Returns the eigenvalues, in any order, and their vectors if they are wanted.
pub(super) fn tridiagonal(band: Band, wants_vectors: bool) -> Result<(Vec<f64>, Mat<f64>)> {
    let Band { mut main, beside } = band;
    let mut q = right_factor(main.len(), wants_vectors)?;
    let right = q.as_mut();
    solve(&mut [Problem {
        values: &mut main,
        beside: &beside,
        right,
        left: None,
        is_whole: wants_vectors,
    }])?;
    Ok((main, q))
}

/// Returns the singular values, in any order, and their left and right vectors if they are wanted.
pub(super) fn bidiagonal(band: Band, wants_vectors: bool) -> Result<(Vec<f64>, [Mat<f64>; 2])> {
    let Band { mut main, beside } = band;
    let mut u = if wants_vectors { identity(main.len())? } else { zeros(0, main.len())? };
    let mut v = right_factor(main.len(), wants_vectors)?;
    let right = v.as_mut();
    let left = Some(u.as_mut());
    solve(&mut [Problem {
        values: &mut main,
        beside: &beside,
        right,
        left,
        is_whole: wants_vectors,
    }])?;
    Ok((main, [u, v]))
}

/// Returns the factors of `n` problems of order 1: along a diagonal, or else side by side, each as its first row and its last.
fn right_factor(n: usize, is_whole: bool) -> Result<Mat<f64>> {
    if is_whole { identity(n) } else { Ok(Mat::ones(2, n)) }
}

/// Returns the parts of a factor before and after column `k`.
fn parts(factor: MatMut<'_, f64>, k: usize, is_whole: bool) -> (MatMut<'_, f64>, MatMut<'_, f64>) {
    if !is_whole {
        return factor.split_at_col_mut(k);
    }
    let (upper, _, _, lower) = factor.split_at_mut(k, k);
    (upper, lower)
}

/// Returns the last row of the part of `right` before column `k` and the first row of the part after, end to end, and how many
/// rows are the earlier part's. If `right` is not whole, those two are now inner rows, and make way for zeros.
fn meeting_rows(mut right: MatMut<'_, f64>, k: usize, is_whole: bool) -> (Vec<f64>, usize) {
    let columns = 0..right.ncols();
    if is_whole {
        return (columns.map(|j| right[(k - usize::from(j < k), j)]).collect(), k);
    }
    (columns.map(|j| std::mem::take(&mut right[(usize::from(j < k), j)])).collect(), 1)
}

fn gather(matrix: faer::MatRef<'_, f64>, columns: &[usize]) -> Result<Mat<f64>> {
    let mut out = zeros(matrix.nrows(), columns.len())?;
    write_columns(out.as_mut(), |j, mut to| to.copy_from(matrix.col(columns[j])));
    Ok(out)
}

/// A matrix with two diagonals, and its factors.
///
/// Solving it turns `values`, the main diagonal, into the eigenvalues or singular values in any order, and each factor from
/// the identity into the vectors.
struct Problem<'a> {
    values: &'a mut [f64],
    beside: &'a [f64],
    /// If it is larger than `left`, the matrix has one more column than rows, and its last column ends as the null vector.
    right: MatMut<'a, f64>,
    /// For an SVD.
    left: Option<MatMut<'a, f64>>,
    /// If not, `right` has only its first and last rows, and `left` has none.
    is_whole: bool,
}

/// Solves problems of about one size. They are halved until each thread has some.
fn solve(problems: &mut [Problem<'_>]) -> Result<()> {
    /// A problem keeps about one thread busy for each so many of its columns.
    const COLUMNS_EACH: usize = 64;
    let count = problems.len();
    let n = problems[0].values.len();
    let work = 32 * count * n * n;
    if count >= 2 * thread_count() - 2 || n <= COLUMNS_EACH / 2 {
        return try_split_mut(problems, 1, 8 * work, |_, some| {
            some.iter_mut().try_for_each(Problem::solve)
        });
    }
    solve(&mut Vec::from_iter(problems.iter_mut().flat_map(Problem::halves)))?;
    let work = unless_few(count < thread_count().min(n / COLUMNS_EACH), work);
    try_split_mut(problems, 1, work, |_, some| some.iter_mut().try_for_each(Problem::merge))
}

impl Problem<'_> {
    fn solve(&mut self) -> Result<()> {
        if self.values.len() <= usize::from(self.left.is_none()) {
            return Ok(());
        }
        self.halves().iter_mut().try_for_each(Problem::solve)?;
        self.merge()
    }

    /// Parts it into two, which must be solved before it is [merged](Self::merge).
    fn halves(&mut self) -> [Problem<'_>; 2] {
        let Self { beside, is_whole, .. } = *self;
        let k = self.values.len() / 2;
        let (upper, lower) = self.values.split_at_mut(k);
        let Some(u) = &mut self.left else {
            upper[k - 1] -= beside[k - 1].abs();
            lower[0] -= beside[k - 1].abs();
            let (q1, q2) = parts(self.right.as_mut(), k, is_whole);
            return [
                Problem { values: upper, beside, right: q1, left: None, is_whole },
                Problem { values: lower, beside: &beside[k..], right: q2, left: None, is_whole },
            ];
        };
        // Row `k` is left out of both halves.
        let (u1, rest) = parts(u.as_mut(), k, is_whole);
        let (_, u2) = parts(rest, 1, is_whole);
        let (v1, v2) = parts(self.right.as_mut(), k + 1, is_whole);
        [
            Problem { values: upper, beside, right: v1, left: Some(u1), is_whole },
            Problem {
                values: &mut lower[1..],
                beside: &beside[k + 1..],
                right: v2,
                left: Some(u2),
                is_whole,
            },
        ]
    }

    fn merge(&mut self) -> Result<()> {
        if self.left.is_some() { self.merge_singular() } else { self.merge_eigen() }
    }

    fn merge_eigen(&mut self) -> Result<()> {
        let values = &mut *self.values;
        let n = values.len();
        let k = n / 2;
        let link = self.beside[k - 1];
        let scale = scale_for(values.iter().fold(link.abs(), |most, x| most.max(x.abs())));
        let weight = (link.abs() * scale).sqrt();
        let (mut z, split) = meeting_rows(self.right.as_mut(), k, self.is_whole);
        z[..k].iter_mut().for_each(|z| *z *= weight);
        z[k..].iter_mut().for_each(|z| *z *= weight.copysign(link));
        let reach = (0..n).map(|j| if j < k { Reach::Upper } else { Reach::Lower }).collect();
        Merge { values, scale, z, reach, split, right: self.right.as_mut(), left: None }.run()
    }

    fn merge_singular(&mut self) -> Result<()> {
        let values = &mut *self.values;
        let mut v = self.right.as_mut();
        let n = values.len();
        let k = n / 2;
        let alpha = std::mem::take(&mut values[k]);
        let beta = self.beside[k];
        let scale =
            scale_for(values.iter().fold(alpha.abs().max(beta.abs()), |most, &x| most.max(x)));
        let (mut z, split) = meeting_rows(v.as_mut(), k + 1, self.is_whole);
        z[..=k].iter_mut().for_each(|z| *z *= scale * alpha);
        z[k + 1..].iter_mut().for_each(|z| *z *= scale * beta);
        let mut reach: Vec<_> =
            (0..n).map(|j| if j <= k { Reach::Upper } else { Reach::Lower }).collect();
        if v.ncols() > n {
            rotate(&mut z, [k, n], [v.as_mut()]);
            z.pop();
            reach[k] = Reach::Both;
        }
        let left = self.left.as_mut().map(MatMut::as_mut);
        Merge { values, scale, z, reach, split, right: v.subcols_mut(0, n), left }.run()
    }
}

/// Turns two columns of each factor so that all of their `z` lies on the first.
fn rotate<'a>(
    z: &mut [f64],
    [kept, lost]: [usize; 2],
    factors: impl IntoIterator<Item = MatMut<'a, f64>>,
) {
    if z[lost] == 0.0 {
        return;
    }
    let scale = scale_for(z[kept].abs().max(z[lost].abs()));
    let (a, b) = (scale * z[kept], scale * z[lost]);
    let length = (a * a + b * b).sqrt();
    let (cos, sin) = (a / length, b / length);
    (z[kept], z[lost]) = (length / scale, 0.0);
    for factor in factors {
        let (a, b) = factor.two_cols_mut(kept, lost);
        faer::zip!(a, b)
            .for_each(|faer::unzip!(a, b)| (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a));
    }
}

/// Which rows of a column may be other than zero.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Upper,
    Both,
    Lower,
}

/// Two decomposed halves, and the vector that joins them.
struct Merge<'a> {
    values: &'a mut [f64],
    /// A power of two that brings the values near to 1. It is in `z` already.
    scale: f64,
    z: Vec<f64>,
    reach: Vec<Reach>,
    /// The number of upper rows.
    split: usize,
    right: MatMut<'a, f64>,
    /// For an SVD. Then `z` is the middle row, whose value is 0.
    left: Option<MatMut<'a, f64>>,
}

impl Merge<'_> {
    /// Returns the columns that `z` really couples, in order of value. The others are finished.
    fn deflate(&mut self) -> Vec<usize> {
        let Self { values, z, reach, .. } = self;
        let length = z.iter().map(|z| z * z).sum::<f64>().sqrt();
        let joint = self.left.is_some().then_some(values.len() / 2);
        // What dropping an element of `z` changes the matrix by, for each unit of it.
        let leverage = if joint.is_some() { 1.0 } else { length };
        let largest = values.iter().fold(length * leverage, |most, x| most.max(x.abs()));
        let tolerance = (4.0 * f64::EPSILON * largest).max(f64::EPSILON.powi(4));
        let mut kept = Vec::from_iter(joint);
        for j in ranking(values, 1.0) {
            if Some(j) == joint || z[j].abs() * leverage <= tolerance {
                continue;
            }
            match kept.last() {
                Some(&near) if values[j] - values[near] <= tolerance => {
                    let left = self.left.as_mut().filter(|_| Some(near) != joint);
                    rotate(
                        z,
                        [near, j],
                        left.map(MatMut::as_mut).into_iter().chain([self.right.as_mut()]),
                    );
                    if reach[near] != reach[j] {
                        reach[near] = Reach::Both;
                    }
                }
                _ => kept.push(j),
            }
        }
        // Among others, the joint's element must not vanish.
        if let Some(joint) = joint.filter(|&joint| kept.len() > 1 && z[joint].abs() < tolerance) {
            z[joint] = tolerance;
        }
        kept
    }

    fn run(mut self) -> Result<()> {
        self.values.iter_mut().for_each(|value| *value *= self.scale);
        let kept = self.deflate();
        let poles = if self.left.is_some() { Poles::Squared } else { Poles::Plain };
        if let (Poles::Squared, &[only]) = (poles, &kept[..]) {
            let sign = 1_f64.copysign(self.z[only]);
            self.values[only] = self.z[only].abs();
            self.right.as_mut().col_mut(only).iter_mut().for_each(|x| *x *= sign);
        } else if !kept.is_empty() {
            self.couple(poles, &kept)?;
        }
        self.values.iter_mut().for_each(|value| *value /= self.scale);
        Ok(())
    }

    /// Solves for the `kept` columns, and leaves them first.
    fn couple(&mut self, poles: Poles, kept: &[usize]) -> Result<()> {
        let (count, pick) = (kept.len(), |from: &[f64], places: &[usize]| {
            Vec::from_iter(places.iter().map(|&j| from[j]))
        });
        let mut z = pick(&self.z, kept);
        let roots = secular::solve(poles, &pick(self.values, kept), &mut z);
        kept.iter().zip(z).for_each(|(&j, z)| self.z[j] = z);

        // Columns of one reach go together, so that the products can pass over their zeros.
        let mut order = kept.to_vec();
        order.sort_by_key(|&j| self.reach[j]);
        let [uppers, lowers] = [Reach::Both, Reach::Lower]
            .map(|reach| order.partition_point(|&j| self.reach[j] < reach));
        let (values, z) = (pick(self.values, &order), pick(&self.z, &order));
        let joint = order.iter().position(|&j| j == self.values.len() / 2).unwrap_or(0);
        let mut is_kept = vec![false; self.values.len()];
        kept.iter().for_each(|&j| is_kept[j] = true);
        let vacant = (count..is_kept.len()).filter(|&j| is_kept[j]);
        let moves: Vec<_> = (0..count).filter(|&j| !is_kept[j]).zip(vacant).collect();
        moves.iter().for_each(|&(from, to)| self.values[to] = self.values[from]);
        self.values.iter_mut().zip(&roots).for_each(|(value, root)| *value = root.value(poles));

        let mut vectors = scratch::filled("decompose", count * count, 0.0)?;
        let lefts =
            self.left.as_mut().filter(|left| left.nrows() > 0).map(|left| (left.as_mut(), true));
        for (mut factor, is_left) in lefts.into_iter().chain([(self.right.as_mut(), false)]) {
            split_mut(&mut vectors, count, 12 * count * count, |numbers, vectors| {
                for (vector, root) in vectors.chunks_exact_mut(count).zip(&roots[numbers]) {
                    let sources = vector.iter_mut().zip(z.iter().zip(&values));
                    vectorized(|| {
                        for (x, (z, &value)) in sources {
                            // A left vector is the matrix times the right one.
                            *x = z / root.below(poles, value) * if is_left { value } else { 1.0 };
                        }
                    });
                    if is_left {
                        vector[joint] = -1.0;
                    }
                    normalise(vector);
                }
            });
            let (before, vectors) = (
                gather(factor.as_ref(), &order)?,
                faer::MatRef::from_column_major_slice(&vectors, count, count),
            );
            for &(from, to) in &moves {
                let (from, mut to) = factor.as_mut().two_cols_mut(from, to);
                to.copy_from(from);
            }
            let (upper, lower) = factor.subcols_mut(0, count).split_at_row_mut(self.split);
            let (above, below) = before.split_at_row(self.split);
            multiply(
                upper,
                Accum::Replace,
                above.get(.., ..lowers),
                vectors.get(..lowers, ..),
                1.0,
            );
            multiply(
                lower,
                Accum::Replace,
                below.get(.., uppers..),
                vectors.get(uppers.., ..),
                1.0,
            );
        }
        Ok(())
    }
}

fn normalise(vector: &mut [f64]) {
    let scale = super::reduce::dot(vector, vector).sqrt().recip();
    vectorized(|| vector.iter_mut().for_each(|x| *x *= scale));
}

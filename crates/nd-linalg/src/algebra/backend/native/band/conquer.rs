//! Divide and conquer, for symmetric tridiagonal and upper bidiagonal matrices.
//!
//! Each half is decomposed in its own corner of the factors. In their bases the whole is a diagonal
//! matrix and one more vector, which [`secular`] solves.

use faer::{Accum, Mat, MatMut};
use nd_index::simd::vectorized;
use nd_index::threads::{split_mut, thread_count};
use nd_index::{Result, scratch};

use super::secular::{self, Poles};
use super::{Band, ranking};
use crate::algebra::backend::native::product::multiply;
use crate::algebra::backend::native::{identity, zeros};
use crate::kernels::reduce::norms::scale_for;

/// Returns the eigenvalues, in any order, and their vectors.
pub(super) fn tridiagonal(Band { mut main, beside }: Band) -> Result<(Vec<f64>, Mat<f64>)> {
    let mut q = identity(main.len())?;
    eigen(&mut main, &beside, q.as_mut())?;
    Ok((main, q))
}

/// Returns the singular values, in any order, and their left and right vectors.
pub(super) fn bidiagonal(Band { mut main, beside }: Band) -> Result<(Vec<f64>, [Mat<f64>; 2])> {
    let mut u = identity(main.len())?;
    let mut v = identity(main.len())?;
    singular(&mut main, &beside, u.as_mut(), v.as_mut())?;
    Ok((main, [u, v]))
}

fn gather(matrix: faer::MatRef<'_, f64>, columns: &[usize]) -> Result<Mat<f64>> {
    let mut out = zeros(matrix.nrows(), columns.len())?;
    out.col_iter_mut().zip(columns).for_each(|(mut to, &j)| to.copy_from(matrix.col(j)));
    Ok(out)
}

/// Calls `f` on the two halves of a problem of size `n`. Large ones take all the threads in turn.
fn both<P: Send>(n: usize, halves: [P; 2], f: impl Fn(&mut P) -> Result<()> + Sync) -> Result<()> {
    let work = if thread_count() > 2 && n > 512 { 0 } else { 32 * n * n };
    let mut halves = halves.map(|half| (half, Ok(())));
    split_mut(&mut halves, 1, work, |_, halves| {
        halves.iter_mut().for_each(|(half, outcome)| *outcome = f(half))
    });
    halves.into_iter().try_for_each(|(_, outcome)| outcome)
}

/// Turns the diagonal into the eigenvalues, in any order, and `q` from the identity into the vectors.
fn eigen(values: &mut [f64], beside: &[f64], mut q: MatMut<'_, f64>) -> Result<()> {
    let (n, k) = (values.len(), values.len() / 2);
    if k == 0 {
        return Ok(());
    }
    let (link, (upper, lower)) = (beside[k - 1], values.split_at_mut(k));
    upper[k - 1] -= link.abs();
    lower[0] -= link.abs();
    let (q1, _, _, q2) = q.as_mut().split_at_mut(k, k);
    both(n, [(upper, beside, q1), (lower, &beside[k..], q2)], |(values, beside, q)| {
        eigen(values, beside, q.as_mut())
    })?;

    let scale = scale_for(values.iter().fold(link.abs(), |most, x| most.max(x.abs())));
    let weight = (link.abs() * scale).sqrt();
    let z = (0..n)
        .map(|j| if j < k { weight * q[(k - 1, j)] } else { weight.copysign(link) * q[(k, j)] });
    let (z, reach) =
        (z.collect(), (0..n).map(|j| if j < k { Reach::Upper } else { Reach::Lower }).collect());
    Merge { values, scale, z, reach, split: k, right: q, left: None }.run()
}

/// Likewise for singular values. If `v` is larger than `u`, the matrix has one more column than rows,
/// and the last column of `v` ends as its null vector.
fn singular(
    values: &mut [f64],
    beside: &[f64],
    mut u: MatMut<'_, f64>,
    mut v: MatMut<'_, f64>,
) -> Result<()> {
    let (n, k, is_wide) = (values.len(), values.len() / 2, v.ncols() > values.len());
    if n == 0 {
        return Ok(());
    }
    // Row `k` is left out of both halves.
    let (alpha, beta, (upper, lower)) =
        (std::mem::take(&mut values[k]), beside[k], values.split_at_mut(k));
    let ((u1, _, _, u2), (v1, _, _, v2)) =
        (u.as_mut().split_at_mut(k, k), v.as_mut().split_at_mut(k + 1, k + 1));
    let halves =
        [(upper, beside, u1, v1), (&mut lower[1..], &beside[k + 1..], u2.get_mut(1.., 1..), v2)];
    both(n, halves, |(values, beside, u, v)| singular(values, beside, u.as_mut(), v.as_mut()))?;

    let scale = scale_for(values.iter().fold(alpha.abs().max(beta.abs()), |most, &x| most.max(x)));
    let z = (0..v.ncols())
        .map(|j| if j <= k { scale * alpha * v[(k, j)] } else { scale * beta * v[(k + 1, j)] });
    let mut z: Vec<_> = z.collect();
    let mut reach: Vec<_> =
        (0..n).map(|j| if j <= k { Reach::Upper } else { Reach::Lower }).collect();
    if is_wide {
        rotate(&mut z, [k, n], [v.as_mut()]);
        z.pop();
        reach[k] = Reach::Both;
    }
    Merge { values, scale, z, reach, split: k + 1, right: v.subcols_mut(0, n), left: Some(u) }.run()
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
    /// For an SVD. Then `z` is the last upper row, whose value is 0.
    left: Option<MatMut<'a, f64>>,
}

impl Merge<'_> {
    /// Returns the columns that `z` really couples, in order of value. The others are finished.
    fn deflate(&mut self) -> Vec<usize> {
        let Self { values, z, reach, .. } = self;
        let length = z.iter().map(|z| z * z).sum::<f64>().sqrt();
        let joint = self.left.is_some().then_some(self.split - 1);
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
        let joint = order.iter().position(|&j| j == self.split - 1).unwrap_or(0);
        let mut is_kept = vec![false; self.values.len()];
        kept.iter().for_each(|&j| is_kept[j] = true);
        let vacant = (count..is_kept.len()).filter(|&j| is_kept[j]);
        let moves: Vec<_> = (0..count).filter(|&j| !is_kept[j]).zip(vacant).collect();
        moves.iter().for_each(|&(from, to)| self.values[to] = self.values[from]);
        self.values.iter_mut().zip(&roots).for_each(|(value, root)| *value = root.value(poles));

        let mut vectors = scratch::filled("decompose", count * count, 0.0)?;
        split_mut(&mut vectors, count, 8 * count * count, |numbers, vectors| {
            for (vector, root) in vectors.chunks_exact_mut(count).zip(&roots[numbers]) {
                let sources = z.iter().zip(&values);
                vectorized(|| {
                    vector
                        .iter_mut()
                        .zip(sources)
                        .for_each(|(x, (z, &value))| *x = z / root.below(poles, value))
                });
            }
        });
        // A left vector is the matrix times the right one.
        let lefts = self.left.as_mut().map(|left| -> Result<_> {
            let mut lefts = scratch::collect("decompose", vectors.iter().copied())?;
            for vector in lefts.chunks_exact_mut(count) {
                vector.iter_mut().zip(&values).for_each(|(x, value)| *x *= value);
                vector[joint] = -1.0;
            }
            Ok((left.as_mut(), lefts))
        });
        let lefts = lefts.transpose()?;
        for (mut factor, mut vectors) in lefts.into_iter().chain([(self.right.as_mut(), vectors)]) {
            vectors.chunks_exact_mut(count).for_each(normalise);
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

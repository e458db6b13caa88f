//! Checking faer's eigenvectors of a real matrix, and replacing the wrong ones by inverse iteration.
//!
//! Its eigenvalues are sound, but its back substitution overflows on defective matrices, and goes
//! wrong for a real matrix's conjugate pairs below `sqrt(epsilon)` of the norm.

use faer::{Mat, MatMut, MatRef};
use nd_index::{Complex64, Result, scratch};

use super::eigen::hessenberg;
use super::qr::product;
use super::{copy, zeros};

/// A vector is kept if its residual is within this many units of `epsilon * |A| * |v|`.
const TOLERANCE: f64 = 30.0;
/// How many starting vectors are tried.
const STARTS: usize = 3;

fn length(vector: impl Iterator<Item = Complex64>) -> f64 {
    vector.fold(0.0, |length, z| length.hypot(z.norm()))
}

/// Makes each column of `vectors`, packed as the back end gives them, an eigenvector of `a`.
pub(super) fn check(
    a: MatRef<'_, f64>,
    values: &[Complex64],
    mut vectors: MatMut<'_, f64>,
) -> Result<()> {
    let n = a.nrows();
    let images = product(a, vectors.as_ref())?;
    let noise = (f64::EPSILON * a.norm_l2()).max(f64::MIN_POSITIVE);
    // The Hessenberg form is made when it is first needed.
    let [mut h, mut q] = [Mat::new(), Mat::new()];
    let mut columns = 0..n;
    while let Some(j) = columns.next() {
        let partner = (values[j].im != 0.0).then(|| columns.next()).flatten();
        let at = |m: MatRef<'_, f64>, i: usize| {
            Complex64::new(m[(i, j)], partner.map_or(0.0, |k| m[(i, k)]))
        };
        let residual =
            length((0..n).map(|i| at(images.as_ref(), i) - values[j] * at(vectors.as_ref(), i)));
        let found = length((0..n).map(|i| at(vectors.as_ref(), i)));
        if found > 0.0 && found.is_finite() && residual <= TOLERANCE * noise * found {
            continue;
        }
        if h.nrows() == 0 {
            (h, q) = (copy(a)?, zeros(n, n)?);
            hessenberg(h.as_mut(), q.as_mut())?;
        }
        let x = inverse_iteration(h.as_ref(), values[j], noise, j)?;
        for i in 0..n {
            let z: Complex64 = x.iter().enumerate().map(|(k, x)| q[(i, k)] * x).sum();
            vectors[(i, j)] = z.re;
            partner.into_iter().for_each(|k| vectors[(i, k)] = z.im);
        }
    }
    Ok(())
}

/// Returns a vector that `h - value` nearly annihilates, by Wilkinson's one step with the U of its
/// LU. Each `seed` starts elsewhere, so that a repeated value can get independent vectors.
fn inverse_iteration(
    h: MatRef<'_, f64>,
    value: Complex64,
    noise: f64,
    seed: usize,
) -> Result<Vec<Complex64>> {
    let n = h.nrows();
    let shifted = |i: usize, k: usize| h[(i, k)] - if i == k { value } else { Complex64::ZERO };
    let mut elements = scratch::collect("eig", (0..n * n).map(|at| shifted(at / n, at % n)))?;
    let mut u: Vec<_> = elements.chunks_exact_mut(n).collect();
    for i in 0..n {
        if i + 1 < n && u[i + 1][i].norm() > u[i][i].norm() {
            u.swap(i, i + 1);
        }
        if u[i][i].norm() < noise {
            u[i][i] = noise.into();
        }
        if let [row, next, ..] = &mut u[i..] {
            let multiple = next[i].fdiv(row[i]);
            next[i..].iter_mut().zip(&row[i..]).for_each(|(x, above)| *x -= multiple * above);
        }
    }

    // The solution is kept at most 1 by shrinking the right-hand side, so the least `shrunk` grew most.
    let solve = |start: usize| {
        let (mut x, mut shrunk) = (vec![Complex64::ZERO; n], 1.0);
        for i in (0..n).rev() {
            let known: Complex64 = u[i][i + 1..].iter().zip(&x[i + 1..]).map(|(u, x)| u * x).sum();
            x[i] = (shrunk * libm::cos(((i + 1) * (start + 1)) as f64) - known).fdiv(u[i][i]);
            if let size @ 1.0.. = x[i].norm() {
                x[i..].iter_mut().for_each(|x| *x /= size);
                shrunk /= size;
            }
        }
        (shrunk, x)
    };
    let best = (seed * STARTS..(seed + 1) * STARTS).map(solve).min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.expect("there is a start").1)
}

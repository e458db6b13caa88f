//! Checking faer's eigenvectors, and replacing the wrong ones by inverse iteration.
//!
//! Its eigenvalues are sound, but its back substitution overflows on defective matrices, and goes
//! wrong for a real matrix's conjugate pairs below `sqrt(epsilon)` of the norm.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::hessenberg::{hessenberg_in_place, hessenberg_in_place_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_right_in_place_scratch as apply_scratch,
    apply_block_householder_sequence_on_the_right_in_place_with_conj as apply,
};
use faer::{Conj, Mat, MatMut, MatRef, Par};
use nd_index::{Complex64, Element, Float};

use super::Field;
use super::qr::product;

/// A vector is kept if its residual is within this many units of `epsilon * |A| * |v|`.
const TOLERANCE: f64 = 30.0;
/// How many starting vectors are tried.
const STARTS: usize = 3;

fn length(vector: impl Iterator<Item = Complex64>) -> f64 {
    vector.fold(0.0, |length, z| length.hypot(z.norm()))
}

/// Makes each column of `vectors`, packed as the back end gives them, an eigenvector of `a`.
pub(super) fn check<T: Field>(a: MatRef<'_, T>, values: &[Complex64], mut vectors: MatMut<'_, T>) {
    let (n, images, mut reduced) = (a.nrows(), product(a, vectors.as_ref()), None);
    let size = length(a.col_iter().flat_map(|column| column.iter().map(|x| x.cast())));
    let (noise, mut columns) = ((T::Norm::EPSILON.to_f64() * size).max(f64::MIN_POSITIVE), 0..n);
    while let Some(j) = columns.next() {
        let partner =
            (!T::DTYPE.is_complex() && values[j].im != 0.0).then(|| columns.next()).flatten();
        let at = |m: MatRef<'_, T>, i: usize| {
            m[(i, j)].cast::<Complex64>()
                + Complex64::new(0.0, partner.map_or(0.0, |k| m[(i, k)].cast()))
        };
        let residual =
            length((0..n).map(|i| at(images.as_ref(), i) - values[j] * at(vectors.as_ref(), i)));
        let found = length((0..n).map(|i| at(vectors.as_ref(), i)));
        if found > 0.0 && found.is_finite() && residual <= TOLERANCE * noise * found {
            continue;
        }
        let (h, q): &(Mat<T>, Mat<T>) = reduced.get_or_insert_with(|| hessenberg(a));
        let x = inverse_iteration(h.as_ref(), values[j], noise, j);
        for i in 0..n {
            let z: Complex64 =
                x.iter().enumerate().map(|(k, x)| q[(i, k)].cast::<Complex64>() * x).sum();
            vectors[(i, j)] = z.cast();
            partner.into_iter().for_each(|k| vectors[(i, k)] = z.im.cast());
        }
    }
}

/// Returns H and Q with `a = Q H Q^H`. What lies under H's subdiagonal is to be ignored.
fn hessenberg<T: Field>(a: MatRef<'_, T>) -> (Mat<T>, Mat<T>) {
    let n = a.nrows();
    let block = faer::linalg::qr::no_pivoting::factor::recommended_block_size::<T>(n - 1, n - 1);
    let (mut h, mut q, mut factors) = (a.to_owned(), Mat::identity(n, n), Mat::zeros(block, n - 1));
    let room = hessenberg_in_place_scratch::<T>(n, block, Par::Seq, Default::default())
        .or(apply_scratch::<T>(n - 1, block, n - 1));
    let mut scratch = MemBuffer::new(room);
    hessenberg_in_place(
        h.as_mut(),
        factors.as_mut(),
        Par::Seq,
        MemStack::new(&mut scratch),
        Default::default(),
    );
    apply(
        h.get(1.., ..n - 1),
        factors.as_ref(),
        Conj::No,
        q.get_mut(1.., 1..),
        Par::Seq,
        MemStack::new(&mut scratch),
    );
    (h, q)
}

/// Returns a vector that `h - value` nearly annihilates, by Wilkinson's one step with the U of its
/// LU. Each `seed` starts elsewhere, so that a repeated value can get independent vectors.
fn inverse_iteration<T: Field>(
    h: MatRef<'_, T>,
    value: Complex64,
    noise: f64,
    seed: usize,
) -> Vec<Complex64> {
    let n = h.nrows();
    let shifted = |i: usize, k: usize| {
        h[(i, k)].cast::<Complex64>() - if i == k { value } else { Complex64::ZERO }
    };
    let mut u: Vec<Vec<_>> = (0..n).map(|i| (0..n).map(|k| shifted(i, k)).collect()).collect();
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
    (seed * STARTS..(seed + 1) * STARTS)
        .map(solve)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there is a start")
        .1
}

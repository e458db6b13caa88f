//! Reflecting a matrix to tridiagonal, bidiagonal or Hessenberg form.
//!
//! Each step makes one pass over what is left, which applies the last step's update and forms this
//! step's products, as in Howell and others, "Cache efficient bidiagonalization using BLAS 2.5".

#![allow(clippy::needless_range_loop, reason = "plain counted loops are what LLVM unrolls")]

mod padded;
mod sequence;

use faer::{MatMut, MatRef};
use nd_index::simd::vectorized;
use nd_index::{Element, Float, Inexact, Result};

pub(super) use self::padded::{Aligned, LANES, pitch_for};
use self::padded::{Columns, GROUP, Padded};
use self::sequence::Sequence;
use super::Field;
use crate::algebra::decompose::conj;
use crate::kernels::math::{self, fusing};
use crate::kernels::reduce::norms::scale_for;
use crate::wide::larger_part;

/// A matrix with two distinct diagonals. The second has a 0 at its end.
pub(super) struct Band {
    pub(super) main: Vec<f64>,
    pub(super) beside: Vec<f64>,
}

/// Returns `a * b + c`, by fused steps if `FUSED`.
#[inline(always)]
pub(super) fn mul_add<T: Inexact, const FUSED: bool>(a: T, b: T, c: T) -> T {
    let step = math::mul_add::<T::Norm, FUSED>;
    let [(a, ai), (b, bi), (c, ci)] = [a.to_parts(), b.to_parts(), c.to_parts()];
    if const { T::DTYPE.is_complex() } {
        T::from_parts(step(a, b, step(ai, -bi, c)), step(ai, b, step(a, bi, ci)))
    } else {
        T::from_parts(step(a, b, c), ci)
    }
}

#[inline(always)]
fn total<T: Inexact>([a, b, c, d, e, f, g, h]: [T; LANES]) -> T {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Returns `a^H b`.
pub(super) fn dot<T: Inexact>(a: &[T], b: &[T]) -> T {
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let step = |sums: [T; LANES], (a, b): (&[T; LANES], &[T; LANES])| {
        std::array::from_fn(|i| sums[i] + conj(a[i]) * b[i])
    };
    let sums = vectorized(|| a.iter().zip(b).fold([T::ZERO; LANES], step));
    rest_a.iter().zip(rest_b).fold(total(sums), |sum, (&a, &b)| sum + conj(a) * b)
}

/// What turned a column into its reflector, `I - tau v v^H`.
struct Reflector<T> {
    /// Where the reflector's adjoint takes the column to, on its axis.
    image: f64,
    tau: T,
    /// What its later elements were multiplied by.
    scale: T,
}

/// Turns `x` from `first` on into the vector that reflects it onto that axis, with zeros before.
fn reflector<T: Inexact>(x: &mut [T], first: usize) -> Reflector<T> {
    let alpha = std::mem::replace(&mut x[first], T::ONE);
    x[..first].fill(T::ZERO);
    let tail = &mut x[first + 1..];
    let (re, im) = alpha.to_parts();
    let squares = im * im + dot(tail, tail).to_parts().0;
    // The matrix is scaled to near 1, so a tail whose squares underflow is far below rounding.
    let (beta, tau, scale) = if squares < T::Norm::MIN_POSITIVE / T::Norm::EPSILON {
        (re.cast(), T::ZERO, T::ZERO)
    } else {
        let beta: T = (-(re * re + squares).sqrt().copysign(re)).cast();
        (beta, (beta - alpha).divided_by(beta), T::ONE.divided_by(alpha - beta))
    };
    vectorized(|| tail.iter_mut().for_each(|x| *x *= scale));
    Reflector { image: beta.cast(), tau, scale }
}

/// An update that is yet to be made: to take `down[i] * across[i]^H` from the matrix, for both `i`.
#[derive(Clone, Copy)]
struct Update<'a, T> {
    down: [&'a [T]; 2],
    across: [&'a [T]; 2],
}

impl<T: Field> Update<'_, T> {
    /// Sets `out` to the updated column `number`.
    fn column(self, a: &mut Padded<T>, number: usize, out: &mut [T]) {
        let ([p, q], [f, g]) = (self.down, self.across.map(|across| conj(across[number])));
        let sources = a.column(number).iter().zip(p.iter().zip(q));
        vectorized(|| {
            out.iter_mut().zip(sources).for_each(|(y, (&x, (&p, &q)))| *y = x - p * f - q * g)
        });
    }

    /// Updates a group's `blocks` of rows, and returns the `dot` of each column with `u` over them.
    /// If `SPREADS`, it also adds each column to `sums`, times its element of `u`.
    #[inline(always)]
    fn group<const FUSED: bool, const SPREADS: bool>(
        self,
        (columns, first): (&mut Columns<'_, T>, usize),
        blocks: std::ops::Range<usize>,
        u: &[T],
        sums: &mut [T],
    ) -> [T; GROUP] {
        let (mut factors, mut dots) = ([[T::ZERO; 3]; GROUP], [[T::ZERO; LANES]; GROUP]);
        for j in 0..GROUP {
            factors[j] =
                [-conj(self.across[0][first + j]), -conj(self.across[1][first + j]), u[first + j]];
        }
        let [p, q, u] =
            [self.down[0], self.down[1], u].map(|x| &x.as_chunks::<LANES>().0[blocks.clone()]);
        let sums = &mut sums.as_chunks_mut::<LANES>().0[blocks.clone()];
        let columns = columns.each_mut().map(|column| &mut column[blocks.clone()]);
        for block in 0..blocks.len() {
            let (p, q, u, mut sum) = (p[block], q[block], u[block], sums[block]);
            for j in 0..GROUP {
                let ([f, g, h], mut x) = (factors[j], columns[j][block]);
                for i in 0..LANES {
                    x[i] = mul_add::<_, FUSED>(q[i], g, mul_add::<_, FUSED>(p[i], f, x[i]));
                    dots[j][i] = mul_add::<_, FUSED>(conj(x[i]), u[i], dots[j][i]);
                    sum[i] = mul_add::<_, FUSED>(x[i], h, sum[i]);
                }
                columns[j][block] = x;
            }
            if SPREADS {
                sums[block] = sum;
            }
        }
        // Seen here, the totals would have LLVM vectorise the loop across the columns.
        std::hint::black_box(dots).map(total)
    }
}

/// Reads the lower triangle. The reflectors act on all rows but the first.
pub(super) fn to_tridiagonal<T: Field>(
    a: MatRef<'_, T>,
    keeps_reflectors: bool,
) -> Result<(Band, Sequence<T>)> {
    let n = a.nrows();
    let mut work = Padded::new(a)?;
    // The blocks on the diagonal are kept whole.
    for j in 0..n {
        (j / LANES * LANES..j).for_each(|i| work.column(j)[i] = conj(a[(j, i)]));
    }
    let (mut band, blocks) = (Band { main: vec![0.0; n], beside: vec![0.0; n] }, work.rows / LANES);
    let mut reflectors = Sequence::with_room(n - 1, n - 1, keeps_reflectors)?;
    let mut no_notes = vec![(); work.cols / GROUP];
    let [u, v, w] = [work.rows; 3].map(Aligned::zeros);
    let [mut u, mut v, mut w] = [u?, v?, w?];
    for k in 0..n {
        let update = Update { down: [&v, &w], across: [&w, &v] };
        update.column(&mut work, k, &mut u);
        band.main[k] = u[k].cast();
        if k + 1 == n {
            break;
        }
        let Reflector { image, tau, .. } = reflector(&mut u, k + 1);
        band.beside[k] = image;
        reflectors.push(&u[1..], tau);
        let product = work.pass([k + 1; 2], true, &mut no_notes, |mut columns, first, (), sums| {
            let block = first / LANES;
            let dots = fusing!({
                update.group::<FUSED, true>((&mut columns, first), block..block + 1, &u, sums);
                update.group::<FUSED, true>((&mut columns, first), block + 1..blocks, &u, sums)
            });
            sums[first..].iter_mut().zip(dots).for_each(|(sum, dot)| *sum += dot);
        });
        let shift = tau * conj(tau) * dot(product, &u) * 0.5.cast::<T>();
        let sources = product.iter().zip(u.iter());
        vectorized(|| w.iter_mut().zip(sources).for_each(|(w, (&y, &u))| *w = tau * y - shift * u));
        std::mem::swap(&mut u, &mut v);
    }
    Ok((band, reflectors))
}

/// Takes a matrix with no more columns than rows to upper bidiagonal form. The first reflectors act on
/// its rows, and the second on all columns but the first.
pub(super) fn to_bidiagonal<T: Field>(
    a: MatRef<'_, T>,
    keeps_reflectors: bool,
) -> Result<(Band, [Sequence<T>; 2])> {
    let (m, n) = a.shape();
    let mut work = Padded::new(a)?;
    let (rows, cols) = (work.rows, work.cols);
    let mut band = Band { main: vec![0.0; n], beside: vec![0.0; n] };
    let mut left = Sequence::with_room(m, n, keeps_reflectors)?;
    let mut right = Sequence::with_room(n - 1, n - 1, keeps_reflectors)?;
    // For each column, its next elements of `y` and `v`.
    let mut notes = vec![[[T::ZERO; 2]; GROUP]; cols / GROUP];
    let [u, last, x, y, v] = [rows, rows, rows, cols, cols].map(Aligned::zeros);
    let [mut u, mut last, mut x, mut y, mut v] = [u?, last?, x?, y?, v?];
    for k in 0..n {
        let update = Update { down: [&last, &x], across: [&y, &v] };
        update.column(&mut work, k, &mut u);
        let Reflector { image, tau, .. } = reflector(&mut u, k);
        band.main[k] = image;
        left.push(&u, tau);
        if k + 1 == n {
            break;
        }
        // The row's reflector is its conjugate but for its scale and first element, so the product
        // with the rest of the row can be formed before the reflector is known.
        let sums = work.pass([k + 1; 2], false, &mut notes, |mut columns, first, note, sums| {
            let blocks = k / LANES..rows / LANES;
            fusing!({
                let dots =
                    update.group::<FUSED, false>((&mut columns, first), blocks.clone(), &u, sums);
                let mut weights = [T::ZERO; GROUP];
                for j in (k + 1).saturating_sub(first)..GROUP {
                    let element = conj(columns[j][k / LANES][k % LANES]) - tau * dots[j];
                    note[j] = [tau * dots[j], element];
                    weights[j] = if first + j > k + 1 { element } else { T::ZERO };
                }
                let span = blocks.start * LANES..rows;
                let [a, b, c, d] =
                    columns.each_ref().map(|column| &column.as_flattened()[span.clone()]);
                for (sum, ((a, b), (c, d))) in
                    sums[span].iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d)))
                {
                    let terms = [*a, *b, *c, *d].into_iter().zip(weights);
                    *sum = terms.fold(*sum, |sum, (x, weight)| mul_add::<_, FUSED>(x, weight, sum));
                }
            })
        });
        x.copy_from_slice(sums);
        y[k] = T::ZERO;
        let later = y.iter_mut().zip(v.iter_mut()).zip(notes.as_flattened()).skip(k + 1);
        later.for_each(|((y, v), &note)| [*y, *v] = note);
        let Reflector { image, tau, scale } = reflector(&mut v, k + 1);
        band.beside[k] = image;
        right.push(&v[1..], tau);
        let (overlap, sources) = (dot(&y, &v), work.column(k + 1).iter().zip(u.iter()));
        vectorized(|| {
            x.iter_mut()
                .zip(sources)
                .for_each(|(x, (&a, &u))| *x = tau * (a + scale * *x - overlap * u));
        });
        x[..=k].fill(T::ZERO);
        std::mem::swap(&mut u, &mut last);
    }
    Ok((band, [left, right]))
}

/// Writes the upper Hessenberg form of a square matrix over `h`, which is zeros. The reflectors act on all rows but the first.
pub(super) fn to_hessenberg<T: Field>(
    a: MatRef<'_, T>,
    mut h: MatMut<'_, T>,
    keeps_reflectors: bool,
) -> Result<Sequence<T>> {
    let n = a.nrows();
    let mut work = Padded::new(a)?;
    let blocks = work.rows / LANES;
    let mut reflectors = Sequence::with_room(n - 1, n - 1, keeps_reflectors)?;
    // The product of each column's adjoint with the reflector.
    let mut notes = vec![[T::ZERO; GROUP]; work.cols / GROUP];
    let [u, v, y, z] = [work.rows; 4].map(Aligned::zeros);
    let [mut u, mut v, mut y, mut z] = [u?, v?, y?, z?];
    let mut is_pending = false;
    for k in 0..n {
        let update = Update { down: [&v, &y], across: [&z, &v] };
        update.column(&mut work, k, &mut u);
        h.as_mut().get_mut(..k + 1, k).copy_from(faer::ColRef::from_slice(&u[..=k]));
        if k + 1 == n {
            break;
        }
        // Balancing may leave a block that is tiny beside the rest, and has eigenvalues of its own.
        let below = &mut u[k + 1..];
        let scale = scale_for(below.iter().map(|&x| larger_part(x)).fold(0.0, f64::max));
        below.iter_mut().for_each(|x| *x *= scale.cast::<T>());
        let Reflector { image, tau, .. } = reflector(&mut u, k + 1);
        h[(k + 1, k)] = (image / scale).cast();
        reflectors.push(&u[1..], tau);
        // A matrix that has the form already takes no passes.
        if !std::mem::replace(&mut is_pending, tau != T::ZERO) && tau == T::ZERO {
            continue;
        }
        let product = work.pass([0, k + 1], false, &mut notes, |mut columns, first, note, sums| {
            *note =
                fusing!(update.group::<FUSED, true>((&mut columns, first), 0..blocks, &u, sums));
        });
        let shift = tau * conj(tau) * dot(&u, product);
        let sources = product.iter().zip(u.iter());
        vectorized(|| y.iter_mut().zip(sources).for_each(|(y, (&x, &u))| *y = tau * x - shift * u));
        z.iter_mut().zip(notes.as_flattened()).for_each(|(z, &dot)| *z = tau * dot);
        std::mem::swap(&mut u, &mut v);
    }
    Ok(reflectors)
}

//! The matrix exponential, by scaling and squaring a Padé approximant of degree 13. The scaling is that of
//! Al-Mohy and Higham (2009), which goes by the norms of powers, and so squares no more than it must.

use nd_index::{Array, ArrayRef, During, Element, Inexact, Result, Zip};

use super::balance::Balance;
use super::batch::Batch;
use crate::kernels::elementwise::magnitude;
use crate::kernels::groups::row_major;
use crate::wide::{Double, elements, elements_mut};
use crate::{Backend, DecomposeExt, MathExt, ProductExt, ReduceExt};

const NAME: &str = "expm";
/// The degree of the approximant's numerator and denominator.
const DEGREE: usize = 13;
/// Up to this norm, its backward error is below the rounding of `f64`.
const REACH: f64 = 4.25;
/// The size of the first coefficient of that error: `(13!)^2 / (26! 27!)`.
const FIRST_ERROR: f64 = 8.829_961_602_018_678e-36;
/// The sixth power of a matrix with a norm up to 2 to this does not overflow.
const SAFE_EXPONENT: f64 = 160.0;

#[inline(never)]
pub(super) fn expm<T: Inexact>(matrices: &ArrayRef<T>) -> Result<Array<T>> {
    let batch = Batch::<Double<T>>::square(NAME, matrices.shape())?;
    let n = batch.rows;
    if matrices.is_empty() {
        return Array::try_zeros(matrices.shape()).during(NAME);
    }
    let backend = Backend::current();
    let powers = batch.map(matrices, |matrix, _| {
        // The exponential of the transpose is the transpose, so the order in memory does not matter.
        let mut balanced = matrix.into_t();
        let balance = Balance::apply(elements_mut(&mut balanced), n);
        let power = row_major(NAME, backend.scope(|| exponential(&balanced, n))?)?;
        balance.undo_matrix(elements(&power), elements_mut(&mut balanced));
        Ok(balanced.into_t())
    })?;
    batch.stack(&[n, n], powers)
}

/// Returns the greatest sum of a column's magnitudes.
#[inline(never)]
fn norm<T: Inexact>(matrix: &ArrayRef<T>) -> Result<f64> {
    Ok(matrix.norm_l1_axis(0)?.max()?.cast())
}

#[inline(never)]
fn halved<T: Inexact>(matrix: &ArrayRef<T>, times: i32) -> Result<Array<T>> {
    matrix.try_mul(0.5_f64.powi(times).cast::<T>())
}

/// Returns the powers 2, 4 and 6.
fn even_powers<T: Inexact>(matrix: &ArrayRef<T>) -> Result<[Array<T>; 3]> {
    let second = matrix.matmul(matrix)?;
    let fourth = second.matmul(&second)?;
    let sixth = fourth.matmul(&second)?;
    Ok([second, fourth, sixth])
}

/// Returns how many more halvings keep rounding errors from mattering, where terms cancel in the powers.
fn extra_halvings<T: Inexact>(matrix: &ArrayRef<T>, n: usize) -> Result<i32> {
    let sizes = Zip::of(NAME, matrix).seldom().checked_map(magnitude::<T, f64>)?;
    let mut sums = Array::try_full([n], 1.0)?;
    let mut log_error = (2.0 * FIRST_ERROR / f64::EPSILON / norm(matrix)?).log2();
    for _ in 0..=2 * DEGREE {
        sums = sums.matmul(&sizes)?;
        let greatest = sums.max()?;
        if greatest == 0.0 {
            return Ok(0);
        }
        sums /= greatest;
        log_error += greatest.log2();
    }
    Ok((log_error / (2 * DEGREE) as f64).ceil().clamp(0.0, SAFE_EXPONENT) as i32)
}

#[inline(never)]
fn exponential<T: Inexact>(matrix: &ArrayRef<T>, n: usize) -> Result<Array<T>> {
    let is_lower = !matrix.triu(1)?.any();
    let is_upper = !matrix.tril(-1)?.any();
    if is_lower && is_upper {
        return matrix.diagonal(0)?.exp().diag(0);
    }
    let first = (matrix.norm_max().cast::<f64>().log2() + (n as f64).log2() - SAFE_EXPONENT)
        .ceil()
        .max(0.0) as i32;
    let safe = halved(matrix, first)?;
    let [second, fourth, sixth] = even_powers(&safe)?;
    let size = norm(&fourth)?.powf(1.0 / 4.0).max(norm(&sixth)?.powf(1.0 / 6.0));
    let mut more = (size / REACH).log2().ceil().max(0.0) as i32;
    more += extra_halvings(&halved(&safe, more)?, n)?;
    let small = halved(&safe, more)?;
    let [second, fourth, sixth] =
        [halved(&second, 2 * more)?, halved(&fourth, 4 * more)?, halved(&sixth, 6 * more)?];

    let mut coefficients = [1.0; DEGREE + 1];
    for k in 1..=DEGREE {
        coefficients[k] =
            coefficients[k - 1] * (DEGREE + 1 - k) as f64 / (k * (2 * DEGREE + 1 - k)) as f64;
    }
    // This is the sum of every other term from `first` on, over the power `first`.
    let terms = |first: usize| -> Result<Array<T>> {
        let mix = |k: usize| {
            let [a, b, c] = [k, k + 2, k + 4].map(|k| coefficients[first + k].cast::<T>());
            Zip::named(NAME, (&second, &fourth, &sixth))?
                .seldom()
                .checked_map(|(x, y, z)| a * x + b * y + c * z)
        };
        let mut sum = sixth.matmul(&mix(8)?)? + mix(2)?;
        sum.diagonal_mut(0)?.try_add_assign(coefficients[first].cast::<T>())?;
        Ok(sum)
    };
    let even = terms(0)?;
    let odd = small.matmul(&terms(1)?)?;
    let mut power = even.try_sub(&odd)?.solve(&(even + odd))?;

    // The diagonal of a triangular matrix is known exactly, where squaring would magnify its error.

    for left in (0..=first + more).rev() {
        if is_lower || is_upper {
            power.diagonal_mut(0)?.assign(halved(&matrix.diagonal(0)?, left)?.exp())?;
        }
        if left > 0 {
            power = power.matmul(&power)?;
        }
    }
    Ok(power)
}

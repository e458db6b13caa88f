//! Distributions over vectors.

use nd_index::{Array, ArrayRef, AsArray, Dims, During, Error, Float, Keep, Result, Shape, Zip};
use nd_linalg::math;
use nd_linalg::prelude::*;
use rand_distr::{Distribution, Gamma};

use crate::rng::unit;
use crate::{Rng, require};

/// Returns `shape` with a last axis as long as `vector`, which is called `name`.
fn with_last_axis<T>(shape: &[usize], vector: &ArrayRef<T>, name: &str) -> Result<Dims> {
    if vector.rank() != 1 {
        return Err(Error::rank("draw", vector.shape(), format_args!("a vector for {name}")));
    }
    Ok(shape.iter().copied().chain([vector.len()]).collect())
}

#[allow(clippy::missing_errors_doc)]
impl Rng {
    /// Returns Dirichlet draws: shares that add up to 1, along a new last axis. `alpha` is a vector of
    /// positive, finite numbers.
    pub fn dirichlet<T: Float>(
        &mut self,
        shape: impl Shape,
        alpha: impl AsArray<Elem = T>,
    ) -> Result<Array<T>> {
        self.shares(shape.lengths(), alpha.as_array()).during("dirichlet")
    }

    fn shares<T: Float>(&mut self, shape: &[usize], alpha: &ArrayRef<T>) -> Result<Array<T>> {
        let mut shares = Array::<f64>::try_zeros(with_last_axis(shape, alpha, "alpha")?)?;
        for &a in alpha {
            require(
                "dirichlet",
                a.to_f64() >= 1e-300 && a.is_finite(),
                format_args!("a finite alpha of 1e-300 or more, not {a:e}"),
            )?;
        }
        // With these, no gamma draw and no sum of them leaves the range. Others are drawn as logarithms.
        let are_moderate = alpha.iter().all(|a| (0.1..1e100).contains(&a.to_f64()));
        for (a, mut column) in alpha.iter().zip(shares.axis_iter_mut(-1)?) {
            let a = a.to_f64();
            let gamma = Gamma::new(if are_moderate { a } else { a + 1.0 }, 1.0)
                .expect("the shape has been checked");
            column.assign(self.by_elements("dirichlet", shape, |draws| {
                let draw = gamma.sample(draws);
                // A gamma draw is that of the next shape times `u^(1 / a)`.
                if are_moderate {
                    draw
                } else {
                    math::ln(draw) + math::ln(1.0 - unit(draws.next())) / a
                }
            })?)?;
        }
        if are_moderate {
            let totals = shares.sum_axis(Keep(-1))?;
            shares.try_div_assign(totals)?;
        } else {
            shares.softmax_inplace(-1)?;
        }
        shares.try_into_cast()
    }

    /// Returns normal vectors, along a new last axis. `covariance` must be symmetric and positive
    /// semidefinite, up to rounding. As with any product, the last bits may depend on the CPU.
    ///
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let covariance = array![[4.0_f64, -1.0], [-1.0, 1.0]];
    /// let draws = nd_random::Rng::new(0).multivariate_normal(20_000, array![0.0, 9.0], &covariance)?;
    /// assert!(draws.cov(Ddof(1), 0)?.allclose(&covariance, 0.05, 0.0));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    pub fn multivariate_normal<T: Float>(
        &mut self,
        shape: impl Shape,
        mean: impl AsArray<Elem = T>,
        covariance: impl AsArray<Elem = T>,
    ) -> Result<Array<T>> {
        self.correlated(shape.lengths(), mean.as_array(), covariance.as_array())
            .during("multivariate_normal")
    }

    fn correlated<T: Float>(
        &mut self,
        shape: &[usize],
        mean: &ArrayRef<T>,
        covariance: &ArrayRef<T>,
    ) -> Result<Array<T>> {
        let shape = with_last_axis(shape, mean, "the mean")?;
        if covariance.shape() != [mean.len(); 2] {
            let message = format_args!(
                "a mean of {:?} does not fit a covariance of {:?}",
                mean.shape(),
                covariance.shape()
            );
            return Err(Error::shapes("draw", mean.shape(), covariance.shape(), message));
        }
        require(
            "draw",
            mean.iter().chain(covariance).all(|x| x.is_finite()),
            format_args!("a finite mean and covariance"),
        )?;
        let factor = factor(covariance.try_cast()?, T::EPSILON.to_f64())?;
        let draws = self.normal(shape, 0.0, 1.0)?.matmul(&factor)?;
        Zip::new((draws, mean))?
            .seldom()
            .checked_map(|(draw, mean)| T::from_f64(draw + mean.to_f64()))
    }
}

/// Returns `F` with `F.T @ F` equal to `covariance`, by Cholesky's method with pivoting, which also takes a
/// singular matrix. It works on the correlations, so the variables' units do not matter.
fn factor(mut rest: Array<f64>, epsilon: f64) -> Result<Array<f64>> {
    let n = rest.shape()[0];
    // A variable with no variance has no scale of its own.
    let widest = rest.diagonal(0)?.norm_max().max(f64::MIN_POSITIVE);
    let scales =
        rest.diagonal(0)?.map(|variance| if variance > 0.0 { variance } else { widest }.sqrt());
    Zip::new((&mut rest, &scales, scales.expand_dims(1)?))?
        .seldom()
        .for_each(|(x, a, b)| *x = *x / a / b);
    let tolerance = epsilon.sqrt();
    require(
        "draw",
        rest.allclose(rest.t(), 0.0, tolerance),
        format_args!("a symmetric covariance"),
    )?;
    let mut factor = Array::try_zeros([n, n])?;
    for mut row in factor.axis_iter_mut(0)? {
        let pivot = rest.diagonal(0)?.argmax()?;
        let variance = rest[[pivot, pivot]];
        if variance <= n as f64 * f64::EPSILON {
            break;
        }
        // Rounding may leave a covariance that is too large for its variances.
        Zip::new((&mut row, rest.row(pivot)?))?
            .seldom()
            .for_each(|(out, x)| *out = x.clamp(-variance, variance) / variance.sqrt());
        Zip::new((&mut rest, &row, row.expand_dims(1)?))?
            .seldom()
            .for_each(|(x, a, b)| *x -= a * b);
    }
    require(
        "draw",
        rest.norm_max() <= tolerance,
        format_args!("a positive semidefinite covariance"),
    )?;
    Ok(factor * scales)
}

//! Distributions over the floats.

use nd_index::During;
use nd_index::{Array, ArrayRef, DType, Element, Float, Operand, Result, Shape, Zip};
use nd_linalg::math;
use rand_distr::{Beta, ChiSquared, Distribution, Gamma, StudentT};

use crate::rng::{join, unit};
use crate::{Rng, require};

/// Returns the multiple of 2^-24 in `0.0..1.0` that the top bits name.
#[inline(always)]
fn unit_f32(bits: u32) -> f32 {
    (bits >> 8) as i32 as f32 / (1 << 24) as f32
}

/// Returns an exponential draw, which is never 0. The steps are finest where the tail comes from.
#[inline(always)]
fn exponential_f32(bits: u32) -> f32 {
    -math::ln(
        (((bits >> 1) as i32 as f32 + 0.5) / (1_u32 << 31) as f32).min(1.0 - f32::EPSILON / 2.0),
    )
}

#[inline(always)]
fn exponential_f64(bits: u64) -> f64 {
    -math::ln(unit(bits | 1 << 11))
}

/// Returns two normal draws, by the method of Box and Muller.
#[inline(always)]
fn normal_pair<W: Float>(exponential: W, turn: W) -> [W; 2] {
    let (radius, angle) =
        ((exponential + exponential).sqrt(), turn * W::from_f64(std::f64::consts::TAU));
    let [x, y] = math::unit_vector(angle);
    [radius * x, radius * y]
}

#[allow(clippy::missing_errors_doc)]
impl Rng {
    /// Returns `finish` of each draw. A block gives four `f32` draws, or two `f64`.
    #[inline]
    fn floats<T: Float>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        singles: impl Fn([u32; 4]) -> [f32; 4] + Sync,
        doubles: impl Fn([u64; 2]) -> [f64; 2] + Sync,
        finish: impl Fn(T::Wide) -> T + Sync,
    ) -> Result<Array<T>> {
        if const { matches!(T::DTYPE, DType::F64) } {
            self.by_blocks(operation, shape, |[a, b, c, d]| {
                doubles([join(a, b), join(c, d)]).map(|x| finish(x.cast()))
            })
        } else {
            self.by_blocks(operation, shape, |bits| singles(bits).map(|x| finish(x.cast())))
        }
    }

    /// Returns draws from `low..high`, where `low < high` and both are finite.
    #[doc(alias("rand", "random"))]
    pub fn uniform<T: Float>(&mut self, shape: impl Shape, low: T, high: T) -> Result<Array<T>> {
        let holds = low < high && low.is_finite() && high.is_finite();
        require("uniform", holds, format_args!("finite bounds in order, not {low} and {high}"))?;
        // Half of the width cannot overflow.
        let (start, half) =
            (low.cast::<T::Wide>(), T::Wide::from_f64(high.to_f64() / 2.0 - low.to_f64() / 2.0));
        let finish = move |share: T::Wide| {
            let x: T = (start + share * half + share * half).cast();
            // Rounding gives `low` half of its share, and `high` the other half.
            if x < high { x } else { low }
        };
        self.floats(
            "uniform",
            shape.lengths(),
            |bits| bits.map(unit_f32),
            |bits| bits.map(unit),
            finish,
        )
    }

    /// Overwrites `array` with what [`uniform`](Self::uniform) would return for its shape.
    pub fn fill_uniform<T: Float>(
        &mut self,
        array: &mut ArrayRef<T>,
        low: T,
        high: T,
    ) -> Result<()> {
        array.assign(self.uniform(array.shape(), low, high).during("fill_uniform")?)
    }

    /// Returns normal draws. `mean` and `std` are scalars, or arrays that broadcast to `shape`. They
    /// must be finite, and `std` not negative.
    ///
    /// ```
    /// use nd_index::array;
    /// use nd_linalg::prelude::*;
    ///
    /// let means = array![-5.0_f64, 5.0];
    /// let draws = nd_random::Rng::new(0).normal([10_000, 2], &means, 1.0)?;
    /// assert!(draws.mean_axis(0)?.allclose(&means, 0.0, 0.05));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("randn", "nextGaussian", "standard_normal"))]
    pub fn normal<T: Float>(
        &mut self,
        shape: impl Shape,
        mean: impl Operand<T>,
        std: impl Operand<T>,
    ) -> Result<Array<T>> {
        mean.with_array(|mean| {
            std.with_array(|std| self.normals("normal", shape.lengths(), mean, std))
        })
        .and_then(Array::try_into_cast)
        .during("normal")
    }

    /// Overwrites `array` with what [`normal`](Self::normal) would return for its shape.
    pub fn fill_normal<T: Float>(
        &mut self,
        array: &mut ArrayRef<T>,
        mean: impl Operand<T>,
        std: impl Operand<T>,
    ) -> Result<()> {
        array.assign(self.normal(array.shape(), mean, std).during("fill_normal")?)
    }

    /// Returns e to the power of [`normal`](Self::normal) draws.
    #[doc(alias("lognormal", "logNormal"))]
    pub fn log_normal<T: Float>(
        &mut self,
        shape: impl Shape,
        mean: impl Operand<T>,
        std: impl Operand<T>,
    ) -> Result<Array<T>> {
        let mut draws = mean.with_array(|mean| {
            std.with_array(|std| self.normals("log_normal", shape.lengths(), mean, std))
        })?;
        draws.map_inplace(math::exp);
        draws.try_into_cast().during("log_normal")
    }

    fn normals<T: Float>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        mean: &ArrayRef<T>,
        std: &ArrayRef<T>,
    ) -> Result<Array<T::Wide>> {
        mean.layout().check_broadcast(operation, shape)?;
        std.layout().check_broadcast(operation, shape)?;
        if let Some(bad) = mean.iter().find(|mean| !mean.is_finite()) {
            require(operation, false, format_args!("a finite mean, not {bad}"))?;
        }
        if let Some(bad) = std.iter().find(|&&std| !(std >= T::ZERO && std.is_finite())) {
            require(
                operation,
                false,
                format_args!("a finite standard deviation of 0 or more, not {bad}"),
            )?;
        }

        let singles = |[a, b, c, d]: [u32; 4]| {
            let ([w, x], [y, z]) = (
                normal_pair(exponential_f32(a), unit_f32(b)),
                normal_pair(exponential_f32(c), unit_f32(d)),
            );
            [w, x, y, z]
        };
        let doubles = |[a, b]: [u64; 2]| normal_pair(exponential_f64(a), unit(b));
        // Scalars are applied as the draws are made, and arrays in a second pass.
        let scalars = mean.item().and_then(|mean| Ok((mean, std.item()?))).ok();
        let (centre, spread) = scalars.unwrap_or((T::ZERO, T::ONE));
        let place =
            |z: T::Wide, mean: T, std: T| mean.cast::<T::Wide>() + std.cast::<T::Wide>() * z;
        let mut draws = self.floats::<T::Wide>(operation, shape, singles, doubles, move |z| {
            place(z.cast(), centre, spread)
        })?;
        if scalars.is_none() {
            Zip::new((&mut draws, mean, std))?.for_each(|(z, mean, std)| *z = place(*z, mean, std));
        }
        Ok(draws)
    }

    /// Returns exponential draws with the mean `scale`, which is positive and finite. ND4J's
    /// parameter is the rate, `1 / scale`.
    pub fn exponential<T: Float>(&mut self, shape: impl Shape, scale: T) -> Result<Array<T>> {
        require(
            "exponential",
            scale > T::ZERO && scale.is_finite(),
            format_args!("a positive, finite scale, not {scale}"),
        )?;
        let finish = move |x: T::Wide| (x * scale.cast()).cast();
        self.floats(
            "exponential",
            shape.lengths(),
            |bits| bits.map(exponential_f32),
            |bits| bits.map(exponential_f64),
            finish,
        )
    }

    /// Returns gamma draws with the mean `k * scale`. Both are positive and finite.
    pub fn gamma<T: Float>(&mut self, shape: impl Shape, k: T, scale: T) -> Result<Array<T>> {
        self.sampled(
            "gamma",
            shape.lengths(),
            &[("k", k), ("scale", scale)],
            Gamma::new(k.to_f64(), scale.to_f64()).ok(),
        )
    }

    /// Returns beta draws with the mean `a / (a + b)`. Both are positive and finite.
    pub fn beta<T: Float>(&mut self, shape: impl Shape, a: T, b: T) -> Result<Array<T>> {
        self.sampled(
            "beta",
            shape.lengths(),
            &[("a", a), ("b", b)],
            Beta::new(a.to_f64(), b.to_f64())
                .ok()
                .filter(|_| (a.to_f64() + b.to_f64()).is_finite()),
        )
    }

    /// Returns chi-squared draws with `df` degrees of freedom, which is positive and finite.
    #[doc(alias = "chisquare")]
    pub fn chi_squared<T: Float>(&mut self, shape: impl Shape, df: T) -> Result<Array<T>> {
        self.sampled(
            "chi_squared",
            shape.lengths(),
            &[("df", df)],
            ChiSquared::new(df.to_f64()).ok(),
        )
    }

    /// Returns draws from Student's t with `df` degrees of freedom, which is positive and finite.
    #[doc(alias = "standard_t")]
    pub fn student_t<T: Float>(&mut self, shape: impl Shape, df: T) -> Result<Array<T>> {
        self.sampled("student_t", shape.lengths(), &[("df", df)], StudentT::new(df.to_f64()).ok())
    }

    /// Draws from a distribution whose named `parameters` must all be positive and finite.
    fn sampled<T: Float>(
        &mut self,
        operation: &'static str,
        shape: &[usize],
        parameters: &[(&str, T)],
        distribution: Option<impl Distribution<f64> + Sync>,
    ) -> Result<Array<T>> {
        let is_valid = parameters.iter().all(|(_, value)| *value > T::ZERO && value.is_finite());
        let Some(distribution) = distribution.filter(|_| is_valid) else {
            let names = Vec::from_iter(parameters.iter().map(|(name, _)| *name)).join(" and ");
            let values =
                Vec::from_iter(parameters.iter().map(|(_, value)| value.to_string())).join(" and ");
            return Err(nd_index::Error::invalid(
                operation,
                format_args!("needs a positive, finite {names}, not {values}"),
            ));
        };
        self.by_elements(operation, shape, |draws| T::from_f64(distribution.sample(draws)))
    }
}

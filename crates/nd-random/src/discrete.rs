//! Distributions over the integers.

use std::fmt::Debug;
use std::ops::{Bound, RangeBounds};

use nd_index::{Array, Integer, Result, Shape};
use rand_distr::{Binomial, Distribution, Poisson};

use crate::rng::{join, unit};
use crate::{Rng, require};

/// The largest count that a draw may be near, so that it fits an `i64`.
const MAX_COUNT: f64 = 1e18;

fn check_probability(operation: &'static str, p: f64) -> Result<()> {
    require(operation, (0.0..=1.0).contains(&p), format_args!("a probability from 0 to 1, not {p}"))
}

#[allow(clippy::missing_errors_doc)]
impl Rng {
    /// Returns integers from `range`, which must not be empty, each exactly as likely.
    ///
    /// ```
    /// let dice = nd_random::Rng::new(0).integers([100], 1..=6_u8)?;
    /// assert!(dice.iter().all(|die| (1..=6).contains(die)));
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias("randint", "nextInt"))]
    pub fn integers<T: Integer>(
        &mut self,
        shape: impl Shape,
        range: impl RangeBounds<T> + Debug,
    ) -> Result<Array<T>> {
        let inside = |bound: Bound<&T>, limit: T, inwards: i128| match bound {
            Bound::Included(&value) => value.into(),
            Bound::Excluded(&value) => value.into() + inwards,
            Bound::Unbounded => limit.into(),
        };
        let (low, high) =
            (inside(range.start_bound(), T::LOWEST, 1), inside(range.end_bound(), T::HIGHEST, -1));
        require(
            "integers",
            low <= high,
            format_args!("a range with a value in it, not {range:?}"),
        )?;
        let (low, count) = (low as u64, (high - low + 1) as u64);
        self.by_elements("integers", shape.lengths(), |draws| {
            nd_index::Element::cast(low.wrapping_add(draws.below(count)))
        })
    }

    /// Returns flags that are each `true` with the probability `p`.
    ///
    /// ```
    /// use nd_linalg::prelude::*;
    ///
    /// let kept = nd_random::Rng::new(0).bernoulli([100, 100], 0.8)?;
    /// assert!((kept.mean() - 0.8).abs() < 0.02);
    /// # Ok::<(), nd_index::Error>(())
    /// ```
    #[doc(alias = "dropout")]
    pub fn bernoulli(&mut self, shape: impl Shape, p: f64) -> Result<Array<bool>> {
        check_probability("bernoulli", p)?;
        self.by_blocks("bernoulli", shape.lengths(), move |[a, b, c, d]| {
            [unit(join(a, b)) < p, unit(join(c, d)) < p]
        })
    }

    /// Returns the number of successes in `trials`, at most 10^18, each with the probability `p`.
    pub fn binomial(&mut self, shape: impl Shape, trials: u64, p: f64) -> Result<Array<i64>> {
        check_probability("binomial", p)?;
        require(
            "binomial",
            trials as f64 <= MAX_COUNT,
            format_args!("at most {MAX_COUNT:e} trials, not {trials}"),
        )?;
        let binomial = Binomial::new(trials, p).expect("the probability was checked");
        self.by_elements("binomial", shape.lengths(), |draws| binomial.sample(draws) as i64)
    }

    /// Returns Poisson draws with the given mean, from 0 to 10^18.
    pub fn poisson(&mut self, shape: impl Shape, mean: f64) -> Result<Array<i64>> {
        require(
            "poisson",
            (0.0..=MAX_COUNT).contains(&mean),
            format_args!("a mean from 0 to {MAX_COUNT:e}, not {mean}"),
        )?;
        // A mean of 0, which always gives 0, is the only one left that is refused.
        let poisson = Poisson::new(mean).ok();
        self.by_elements("poisson", shape.lengths(), |draws| {
            poisson.map_or(0, |poisson| poisson.sample(draws) as i64)
        })
    }
}

//! Distributions over the integers.

use std::fmt::Debug;
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nd_index::simd::vectorized;
use nd_index::{Array, Element, Integer, Result, Shape};
use rand_distr::{Binomial, Distribution, Poisson, StandardNormal};

use crate::rng::{Draws, join, unit};
use crate::{Rng, require};

/// The largest count that a draw may be near, so that it fits an `i64`.
const MAX_COUNT: f64 = 1e18;

/// From this variance on, a normal draw with the right skew is off by a probability of under 10^-9.
const VAST: f64 = (1_u64 << 32) as f64;
/// Below this chance of success, a Poisson draw is off by a probability of less than the chance.
const RARE: f64 = 1.0 / (1 << 27) as f64;

/// A distribution of counts. The usual methods work in `f64`, which holds neither every large count
/// nor 1 less a tiny chance.
enum Count {
    Zero,
    Poisson(Poisson<f64>),
    Binomial(Binomial),
    /// `lean` is the third central moment over the variance.
    Skewed {
        mean: f64,
        variance: f64,
        lean: f64,
    },
}

impl Count {
    fn poisson(mean: f64) -> Self {
        match mean {
            VAST.. => Self::Skewed { mean, variance: mean, lean: 1.0 },
            // A mean of 0 is the only one left that is refused.
            _ => Poisson::new(mean).map_or(Self::Zero, Self::Poisson),
        }
    }

    /// `p` is at most a half.
    fn binomial(trials: u64, p: f64) -> Self {
        let mean = trials as f64 * p;
        match mean * (1.0 - p) {
            variance @ VAST.. => Self::Skewed { mean, variance, lean: 1.0 - 2.0 * p },
            _ if p < RARE => Self::poisson(mean),
            _ => Self::Binomial(Binomial::new(trials, p).expect("the probability was checked")),
        }
    }

    fn sample(&self, draws: &mut Draws) -> i64 {
        match *self {
            Self::Zero => 0,
            Self::Poisson(poisson) => poisson.sample(draws) as i64,
            Self::Binomial(binomial) => binomial.sample(draws) as i64,
            // This is the expansion of Cornish and Fisher. The mean is added as an integer.
            Self::Skewed { mean, variance, lean } => {
                let z: f64 = StandardNormal.sample(draws);
                let offset = mean.fract() + variance.sqrt() * z + lean * (z * z - 1.0) / 6.0;
                mean as i64 + offset.round() as i64
            }
        }
    }
}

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
        let value = move |offset: u64| low.wrapping_add(offset).cast::<T>();
        if let Ok(count @ 1..) = u32::try_from(count) {
            // This is the first try of `below`. One in 2^32 may need another, and then all are drawn again.
            let start = self.clone();
            let needs_more = AtomicBool::new(false);
            let draws = self.by_batches(
                "integers",
                shape.lengths(),
                [1, 16],
                |_, [low, high, ..], out| {
                    let mut doubts = 0;
                    vectorized(|| {
                        for ((out, &low), &high) in out.iter_mut().zip(low).zip(high) {
                            let [low, high] =
                                [low, high].map(|half| u64::from(half) * u64::from(count));
                            let top = high + (low >> 32);
                            doubts |= u32::from(top as u32 == 0);
                            *out = value(top >> 32);
                        }
                    });
                    if doubts != 0 {
                        needs_more.store(true, Relaxed);
                    }
                },
            )?;
            if !needs_more.into_inner() {
                return Ok(draws);
            }
            *self = start;
        }
        self.by_elements("integers", shape.lengths(), |draws| value(draws.below(count)))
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
        let rarer = Count::binomial(trials, p.min(1.0 - p));
        self.by_elements("binomial", shape.lengths(), |draws| {
            let count = rarer.sample(draws).min(trials as i64);
            if p > 0.5 { trials as i64 - count } else { count }
        })
    }

    /// Returns Poisson draws with the given mean, from 0 to 10^18.
    pub fn poisson(&mut self, shape: impl Shape, mean: f64) -> Result<Array<i64>> {
        require(
            "poisson",
            (0.0..=MAX_COUNT).contains(&mean),
            format_args!("a mean from 0 to {MAX_COUNT:e}, not {mean}"),
        )?;
        let count = Count::poisson(mean);
        self.by_elements("poisson", shape.lengths(), |draws| count.sample(draws))
    }
}

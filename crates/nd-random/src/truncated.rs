//! The normal distribution, cut off at both ends.

use nd_index::{Array, Float, Result, Shape};
use nd_linalg::math;
use rand_distr::{Distribution, Exp1, StandardNormal};

use crate::rng::{Draws, unit};
use crate::{Rng, require};

/// Returns a standard normal draw within `low..=high`, by Robert's choice of proposals. Each is
/// accepted at least a third of the time, however far out the range lies.
fn standard(draws: &mut Draws, low: f64, high: f64) -> f64 {
    if high < 0.0 {
        return -standard(draws, -high, -low);
    }
    let nearest = low.max(0.0);
    let rate = nearest / 2.0 + (nearest / 2.0).hypot(1.0);
    loop {
        // The candidate, and the logarithm of its chance to be accepted.
        let (z, chance): (f64, f64) = if (high - low) * rate <= 1.0 {
            let z = low + (high - low) * unit(draws.next());
            (z, (nearest - z) * (nearest / 2.0 + z / 2.0))
        } else if low > 0.0 {
            let step: f64 = Exp1.sample(draws);
            (low + step / rate, -(low + step / rate - rate).powi(2) / 2.0)
        } else {
            (StandardNormal.sample(draws), 0.0)
        };
        if (low..=high).contains(&z) && unit(draws.next()) < math::exp(chance) {
            return z;
        }
    }
}

impl Rng {
    /// Returns normal draws that lie within `low..=high`. Either bound may be infinite. ND4J's are
    /// two standard deviations from the mean.
    ///
    /// # Errors
    /// Fails unless `mean` is finite, `std` positive and finite, and `low < high`.
    #[doc(alias("truncatedNormal", "truncnorm"))]
    pub fn truncated_normal<T: Float>(
        &mut self,
        shape: impl Shape,
        mean: T,
        std: T,
        low: T,
        high: T,
    ) -> Result<Array<T>> {
        let [a, b] = [low, high].map(|bound| (bound.to_f64() - mean.to_f64()) / std.to_f64());
        let holds = mean.is_finite()
            && std.is_finite()
            && std > T::ZERO
            && low < high
            && a < 1e300
            && b > -1e300;
        let rule = format_args!(
            "a finite mean, a positive std and bounds in order, not {mean}, {std}, {low} and {high}"
        );
        require("truncated_normal", holds, rule)?;
        self.by_elements("truncated_normal", shape.lengths(), |draws| {
            T::from_f64(mean.to_f64() + std.to_f64() * standard(draws, a, b)).max(low).min(high)
        })
    }
}

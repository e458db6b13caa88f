//! The vectorised maths against higher precision.

use nd4rs::math;
use nd4rs::prelude::*;

use crate::support::*;

/// Returns how many units in the last place of a `T` lie between `found` and `wanted`.
fn ulps<T: Float>(found: T, wanted: f64) -> f64 {
    if !T::from_f64(wanted).is_finite() || !found.is_finite() {
        let same = found == T::from_f64(wanted) || (found.is_nan() && wanted.is_nan());
        return if same { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(wanted.to_bits() & f64::INFINITY.to_bits());
    (found.to_f64() - wanted).abs() / binade.max(T::MIN_POSITIVE.to_f64()) / T::EPSILON.to_f64()
}

#[test]
fn exp_is_within_two_ulp() {
    let singles: Array<f32> = (0..=u32::MAX).step_by(9973).map(f32::from_bits).collect();
    let mut rng = Rng::with_seed(40);
    let doubles: Array<f64> =
        (0..200_000).map(|i| 760.0 * fraction::<f64>(&mut rng).powi(1 + i % 3 * 4)).collect();
    at_each_level(|| {
        Model::of(&singles).check_by(&singles.exp(), |y, x| ulps(y, f64::from(x).exp()) <= 2.0);
        // The system's own `exp` is within one more.
        Model::of(&doubles).check_by(&doubles.exp(), |y, x| ulps(y, x.exp()) <= 1.0);
    });
}

#[test]
fn exp_is_right_on_special_values_in_body_and_tail() {
    let inputs = [f32::NAN, f32::NEG_INFINITY, f32::INFINITY, 95.0, -100.0, -0.0, 1e30, -1e30];
    let wanted = [f32::NAN, 0.0, f32::INFINITY, f32::INFINITY, 3.8e-44, 1.0, f32::INFINITY, 0.0];
    at_each_level(|| {
        for len in [8, 71, 200] {
            let a: Array<f32> = inputs.into_iter().cycle().take(len).collect();
            Model::from_fn(&[len], |i| wanted[i[0] % 8]).check(&a.exp());
        }
    });
}

#[test]
fn exp_is_the_same_on_every_layout() {
    cases(41, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, fraction::<f32>);
        laid.model().check_by(&laid.view().exp(), |y, x| {
            ulps(y, f64::from(x).exp()) <= 2.0 && y == math::exp(x)
        });
    });
}

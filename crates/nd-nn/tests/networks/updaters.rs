//! Updaters, schedules, penalties and clipping, against their formulas on one number.

use nd_graph::compile;
use nd_index::{Result, array};
use nd_nn::*;
use nd_tensor::Tensor;

use crate::support::{alone, assert_values, message};

const GRADIENTS: [f64; 4] = [0.5, -2.0, 0.01, 0.3];

fn one(value: f64) -> Parameters {
    [("w".into(), Tensor::from(array![value]))].into()
}

/// `change` gets the gradient, the number of the step from 1, and three numbers to keep.
#[track_caller]
fn check(updater: Updater, start: f64, change: impl Fn(f64, i32, &mut [f64; 3]) -> f64) {
    let step =
        compile(|(w, g, state): &(Parameters, Parameters, UpdaterState)| updater.step(w, g, state));
    let mut found = (one(1.0), UpdaterState::new());
    let mut wanted = 1.0;
    let mut kept = [start; 3];
    for (t, g) in (1..).zip(GRADIENTS) {
        found = step.call(&(found.0, one(g), found.1)).unwrap();
        wanted -= change(g, t, &mut kept);
        assert_values(&found.0["w"], &[wanted]);
    }
}

#[test]
fn each_updater_follows_its_formula() {
    let moments = |g: f64, [m, v, _]: &mut [f64; 3]| {
        (*m, *v) = (0.9 * *m + 0.1 * g, 0.999 * *v + 0.001 * g * g)
    };
    let unbiased = |t| 0.1 / (1.0 - 0.9_f64.powi(t));
    let adam = |t| unbiased(t) * (1.0 - 0.999_f64.powi(t)).sqrt();
    check(Updater::sgd(0.1), 0.0, |g, _, _| 0.1 * g);
    check(Updater::nesterov(0.1).momentum(0.5), 0.0, |g, _, [v, ..]| {
        let old = std::mem::replace(v, 0.5 * *v - 0.1 * g);
        0.5 * old - 1.5 * *v
    });
    check(Updater::adam(0.1), 0.0, |g, t, s| {
        moments(g, s);
        adam(t) * s[0] / (s[1].sqrt() + 1e-8)
    });
    check(Updater::ams_grad(0.1), 0.0, |g, t, s| {
        moments(g, s);
        s[2] = s[2].max(s[1]);
        adam(t) * s[0] / (s[2].sqrt() + 1e-8)
    });
    check(Updater::nadam(0.1), 0.0, |g, t, s| {
        moments(g, s);
        unbiased(t) * (0.9 * s[0] + 0.1 * g) / (s[1].sqrt() + 1e-8)
    });
    check(Updater::ada_max(0.1), 0.0, |g, t, s| {
        moments(g, s);
        s[2] = (0.999 * s[2]).max(g.abs());
        unbiased(t) * s[0] / s[2]
    });
    check(Updater::ada_belief(0.1), 0.0, |g, t, s| {
        moments(g, s);
        s[2] = 0.999 * s[2] + 0.001 * (g - s[0]).powi(2) + 1e-14;
        adam(t) * s[0] / (s[2].sqrt() + 1e-14)
    });
    check(Updater::ada_grad(0.1), 1e-6, |g, _, [h, ..]| {
        *h += g * g;
        0.1 * g / (h.sqrt() + 1e-6)
    });
    check(Updater::rms_prop(0.1).square_decay(0.8).epsilon(0.01), 0.01, |g, _, [r, ..]| {
        *r = 0.8 * *r + 0.2 * g * g;
        0.1 * g / (r.sqrt() + 0.01)
    });
    check(Updater::ada_delta(), 0.0, |g, _, [r, x, _]| {
        *r = 0.95 * *r + 0.05 * g * g;
        let change = g * (*x + 1e-6).sqrt() / (*r + 1e-6).sqrt();
        *x = 0.95 * *x + 0.05 * change * change;
        change
    });
}

#[test]
fn each_schedule_gives_its_rates() {
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    for (schedule, rates) in [
        (Schedule::exponential(1.0, 0.5), [1.0, 0.5, 0.25, 0.125]),
        (Schedule::stepped(1.0, 0.1, 3), [1.0, 1.0, 1.0, 0.1]),
        (Schedule::inverse(1.0, 1.0, 2.0), [1.0, 0.25, 1.0 / 9.0, 0.0625]),
        (Schedule::polynomial(1.0, 2.0, 2), [1.0, 0.25, 0.0, 0.0]),
        (Schedule::sigmoid(1.0, -1.0, 1), [1.0, 0.0, -1.0, -2.0].map(sigmoid)),
        (Schedule::cosine(1.0, 0.2, 2), [1.0, 0.6, 0.2, 0.2]),
        (Schedule::piecewise([(2, 0.1), (0, 0.3)]), [0.3, 0.3, 0.1, 0.1]),
        (Schedule::from(3.0).warm_up(3), [1.0, 2.0, 3.0, 3.0]),
        (Schedule::exponential(1.0, 0.5).per_epoch(), [1.0; 4]),
    ] {
        check(Updater::sgd(schedule), 0.0, |g, t, _| rates[t as usize - 1] * g);
    }
}

#[test]
fn bad_settings_are_refused() {
    let late = Schedule::piecewise([(1, 0.1)]);
    for updater in [
        Updater::sgd(-1.0),
        Updater::sgd(late),
        Updater::sgd(0.1).momentum(0.9),
        Updater::adam(0.1).square_decay(1.0),
        Updater::ada_max(0.1).epsilon(1e-8),
    ] {
        assert!(
            message(updater.step(&one(1.0), &one(1.0), &UpdaterState::new()))
                .starts_with("updater: ")
        );
    }
}

/// The weight is `[2, -1]` and the bias 1. Their gradients are `[3, 4]` and 1.
fn after_a_step(trainer: impl Fn(Trainer) -> Trainer) -> Result<(f64, Tensor)> {
    let mut network = alone([2], Dense::new(1));
    network.set_parameters([("it.weight", array![[2.0], [-1.0]]), ("it.bias", array![1.0])])?;
    let history = trainer(Trainer::new(Loss::Wasserstein, Updater::sgd(0.5)))
        .fit(&mut network, &Dataset::new(array![[3, 4]], array![[1]]))?;
    let parameters = network.parameters();
    Ok((
        history.batches[0],
        nd_tensor::concat([&parameters["it.weight"].ravel()?, &parameters["it.bias"]], 0)?,
    ))
}

#[test]
fn penalties_and_clipping_come_in_their_order() -> Result<()> {
    let (score, parameters) =
        after_a_step(|it| it.l1(0.1).l2(0.2).weight_decay(0.4).clipping(Clipping::Elements(3.5)))?;
    assert!((score - (3.0 + 0.3 + 1.5)).abs() < 1e-14);
    assert_values(
        &parameters,
        &[2.0 - 0.5 * (3.0 + 0.1 + 0.4 + 0.8), -1.0 - 0.5 * (3.5 - 0.1 - 0.2 - 0.4), 0.5],
    );
    let whole = 26_f64.sqrt();
    for (clipping, [of_weight, of_bias]) in [
        (Clipping::NormPerLayer(2.0), [2.0 / whole; 2]),
        (Clipping::NormPerLayer(9.0), [1.0; 2]),
        (Clipping::NormPerParameter(2.0), [0.4, 1.0]),
        (Clipping::UnitNormPerLayer, [1.0 / whole; 2]),
        (Clipping::UnitNormPerParameter, [0.2, 1.0]),
    ] {
        assert_values(
            &after_a_step(|it| it.clipping(clipping))?.1,
            &[2.0 - 1.5 * of_weight, -1.0 - 2.0 * of_weight, 1.0 - 0.5 * of_bias],
        );
    }
    Ok(())
}

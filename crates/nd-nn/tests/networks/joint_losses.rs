//! The losses that take outputs together, against naive loops.

use std::f64::consts::TAU;

use nd_graph::check_gradients;
use nd_index::{Result, array, s};
use nd_nn::{Dense, Loss};
use nd_tensor::Tensor;

use crate::support::{alone, assert_values, drawn, elements, message};

const MIXTURE: Loss = Loss::MixtureDensity { mixtures: 2, label_width: 3 };

/// The outputs and the labels of one step, and its weight.
struct Step {
    p: Vec<f64>,
    y: Vec<f64>,
    share: f64,
}

/// Checks the value and the gradient on 3 examples of 2 steps, without a mask and with one that hides NaNs.
#[track_caller]
fn check(loss: Loss, p: &Tensor, y: &Tensor, naive: impl Fn(&[Step]) -> f64) -> Result<()> {
    let wanted = |shares: [[f64; 2]; 3]| {
        let step = |(example, time): (usize, usize)| {
            let [p, y] = [p, y].map(|x| elements(&x.slice(s![example, .., time]).unwrap()));
            Step { p, y, share: shares[example][time] }
        };
        naive(&[(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)].map(step)) / 3.0
    };
    assert_values(&loss.of(p, y, None)?, &[wanted([[1.0; 2]; 3])]);
    check_gradients(p, |p| loss.of(p, y, None))?;

    let mask = Tensor::from(array![[1.0, 0.5], [0.0, 1.0], [2.0, 1.0]]);
    let hidden = |x: &Tensor| x.clone().put(s![1, .., 0], f64::NAN);
    let masked = |p: &Tensor| loss.of(&hidden(p)?, &hidden(y)?, Some(&mask));
    assert_values(&masked(p)?, &[wanted([[1.0, 0.5], [0.0, 1.0], [2.0, 1.0]])]);
    check_gradients(p, |p| masked(p))?;
    Ok(())
}

#[test]
fn the_f_measure_counts_over_the_batch() -> Result<()> {
    let naive = |steps: &[Step]| {
        let classes = |x: &[f64]| if let [yes] = *x { [1.0 - yes, yes] } else { [x[0], x[1]] };
        let count = |truth: usize, said: usize| -> f64 {
            steps.iter().map(|s| s.share * classes(&s.y)[truth] * classes(&s.p)[said]).sum()
        };
        let precision = count(1, 1) / (count(1, 1) + count(0, 1));
        let recall = count(1, 1) / (count(1, 1) + count(1, 0));
        1.0 - 5.0 * precision * recall / (4.0 * precision + recall)
    };
    let loss = Loss::FMeasure { beta: 2.0 };
    for width in [1, 2] {
        let [p, y] = [1, 2].map(|seed| drawn(seed, [3, width, 2]) * 0.4 + 0.5);
        check(loss, &p, &y, naive)?;
    }
    let p = Tensor::from(array![[0.25, 0.75], [0.5, 0.5]]);
    assert_values(&loss.of(&p, &array![1, 0].into(), None)?, &[1.5 / 5.25 / 2.0]);
    let nothing = Tensor::from(array![[0.0], [0.0]]);
    assert_values(&loss.of(&nothing, &nothing, None)?, &[0.0]);
    Ok(())
}

#[test]
fn the_multi_label_loss_is_a_mean_over_pairs() -> Result<()> {
    let of_step = |Step { p, y, share }: &Step| {
        let mut terms = Vec::new();
        for present in (0..4).filter(|&label| y[label] == 1.0) {
            for absent in (0..4).filter(|&label| y[label] == 0.0) {
                terms.push((p[absent] - p[present]).exp());
            }
        }
        share * terms.iter().sum::<f64>() / terms.len().max(1) as f64
    };
    // The last example has a step with all the labels, and one with none.
    let y = array![
        [[1, 0], [0, 1], [0, 1], [0, 1]],
        [[0, 1], [1, 0], [1, 1], [0, 0]],
        [[1, 0], [1, 0], [1, 0], [1, 0]]
    ];
    let y = Tensor::from(y.cast::<f64>());
    check(Loss::MultiLabel, &drawn(1, [3, 4, 2]), &y, |steps| steps.iter().map(of_step).sum())?;

    // Large outputs do not overflow, and a masked one is in no pair.
    let p = Tensor::from(array![[1001.0, 1000.0, f64::NAN, f64::NAN]]);
    let mask = Tensor::from(array![[1, 1, 0, 0]]);
    let found = Loss::MultiLabel.of(&p, &array![[1, 0, 1, 0]].into(), Some(&mask))?;
    assert_values(&found, &[(-1.0_f64).exp()]);
    Ok(())
}

#[test]
fn the_mixture_density_is_that_of_gaussians() -> Result<()> {
    let of_step = |Step { p, y, share }: &Step| {
        let mut density = 0.0;
        for mixture in 0..2 {
            let deviation = p[2 + mixture].exp();
            let mut part = p[mixture].exp() / (p[0].exp() + p[1].exp());
            for (label, mean) in y.iter().zip(&p[4 + 3 * mixture..]) {
                let z = (label - mean) / deviation;
                part *= (-z * z / 2.0).exp() / (deviation * TAU.sqrt());
            }
            density += part;
        }
        -share * density.ln()
    };
    check(MIXTURE, &drawn(1, [3, 10, 2]), &drawn(2, [3, 3, 2]), |steps| {
        steps.iter().map(of_step).sum()
    })?;

    // The density itself is too small for a float.
    let single = Loss::MixtureDensity { mixtures: 1, label_width: 1 };
    let found = single.of(&array![[0.0, 0.0, 0.0]].into(), &array![100.0].into(), None)?;
    assert_values(&found, &[5000.0 + TAU.ln() / 2.0]);
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() {
    let f1 = Loss::FMeasure { beta: 1.0 };
    let vast = Loss::MixtureDensity { mixtures: usize::MAX, label_width: usize::MAX };
    let rows = [
        (f1, [3, 3, 1], "takes one output or two, not 3"),
        (f1, [2, 2, 2], "a mask of shape [4, 2]"),
        (Loss::FMeasure { beta: f64::NAN }, [1, 1, 1], "beta must be"),
        (MIXTURE, [9, 3, 1], "outputs, not 9"),
        (vast, [9, 3, 1], "outputs, not 9"),
        (MIXTURE, [10, 10, 1], "labels of shape [4, 10]"),
        (MIXTURE, [10, 3, 10], "a mask of shape [4, 10]"),
        (Loss::MixtureDensity { mixtures: 0, label_width: 1 }, [3, 1, 1], "at least 1"),
    ];
    for (loss, widths, wanted) in rows {
        let [p, y, mask] = widths.map(|width| drawn(1, [4, width]));
        let found = message(loss.of(&p, &y, Some(&mask)));
        assert!(found.contains(wanted), "{found}");
    }
    let mut logits = alone([2], Dense::new(1));
    assert!(message(logits.set_loss("it", f1)).contains("takes probabilities"));
    assert!(message(logits.set_loss("it", Loss::FMeasure { beta: 0.0 })).contains("beta must be"));
}

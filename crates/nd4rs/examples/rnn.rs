//! A simple recurrent layer: `h[t] = tanh(x[t] @ w + h[t - 1] @ r + b)`.
//!
//! It shows that one function serves any memory layout, since a permuted array is only a view.

use nd4rs::prelude::*;
use nd4rs::{Result, Rng};

const BATCH: usize = 3;
const FEATURES: usize = 5;
const STEPS: usize = 7;
const UNITS: usize = 6;

struct Layer {
    w: Array<f64>,
    r: Array<f64>,
    b: Array<f64>,
}

impl Layer {
    /// Takes `[batch, features, time]` and the state before it, and returns `[batch, units, time]`.
    fn run(&self, x: &ArrayRef<f64>, state: &ArrayRef<f64>) -> Result<Array<f64>> {
        let mut states: Vec<Array<f64>> = Vec::new();
        for step in x.axis_iter(2)? {
            let h = states.last().map_or(state, |h| h);
            states.push((step.matmul(&self.w)? + h.matmul(&self.r)? + &self.b).tanh());
        }
        nd4rs::stack(states, 2)
    }
}

fn sample() -> Result<(Layer, Array<f64>)> {
    let mut rng = Rng::new(1);
    let mut draw = |shape: &[usize]| rng.normal(shape, 0.0, 0.5);
    let layer =
        Layer { w: draw(&[FEATURES, UNITS])?, r: draw(&[UNITS, UNITS])?, b: draw(&[UNITS])? };
    Ok((layer, draw(&[BATCH, FEATURES, STEPS])?))
}

fn main() -> Result<()> {
    let (layer, x) = sample()?;
    let h = layer.run(&x, &Array::zeros([BATCH, UNITS]))?;
    println!("the last state of each series:\n{:.3}", h.slice(s![..., -1])?);
    Ok(())
}

#[test]
fn the_states_follow_the_formula_in_any_layout_and_in_chunks() -> Result<()> {
    let ((layer, x), zeros) = (sample()?, Array::zeros([BATCH, UNITS]));
    let h = layer.run(&x, &zeros)?;
    let by_hand = Array::from_fn(h.shape(), |i| {
        let inputs = (0..FEATURES).map(|f| x[[i[0], f, i[2]]] * layer.w[[f, i[1]]]);
        let before =
            (0..UNITS).filter(|_| i[2] > 0).map(|u| h[[i[0], u, i[2] - 1]] * layer.r[[u, i[1]]]);
        (inputs.chain(before).sum::<f64>() + layer.b[i[1]]).tanh()
    });
    assert!(h.allclose(by_hand, 0.0, 1e-14));

    let time_before_features = x.swap_axes(1, 2)?.to_order(Order::C);
    assert!(layer.run(&time_before_features.swap_axes(1, 2)?, &zeros)?.allclose(&h, 0.0, 1e-14));

    let (early, late) = x.split_at(3, 2)?;
    let first = layer.run(&early, &zeros)?;
    let second = layer.run(&late, &first.slice(s![..., -1])?)?;
    assert!(nd4rs::concat([first, second], 2)?.allclose(&h, 0.0, 1e-14));
    Ok(())
}

//! The AdaDelta update, with its state in the two halves of one flat buffer, as DL4J keeps it.
//!
//! It shows several mutable views of one array, and a formula fused into one pass by `Zip`.

use nd4rs::Result;
use nd4rs::prelude::*;

const DECAY: f64 = 0.95;
const EPSILON: f64 = 1e-6;

/// Returns the running means of the squared gradients and the squared updates, as views.
fn halves<'a>(
    state: &'a mut ArrayRef<f64>,
    shape: &[usize],
    order: Order,
) -> Result<[ArrayViewMut<'a, f64>; 2]> {
    let (gradients, updates) = state.split_at_mut(state.len() / 2, 1)?;
    Ok([gradients.into_reshape_with(shape, order)?, updates.into_reshape_with(shape, order)?])
}

/// Returns the update for `gradient`. `state` is `[1, 2 * n]`, and each half lies in `order`.
fn step(state: &mut ArrayRef<f64>, gradient: &ArrayRef<f64>, order: Order) -> Result<Array<f64>> {
    let [mut gradients, mut updates] = halves(state, gradient.shape(), order)?;
    Ok(Zip::new((gradient, &mut gradients, &mut updates))?.map(|(g, mean_g, mean_u)| {
        *mean_g = DECAY * *mean_g + (1.0 - DECAY) * g * g;
        let u = g * (*mean_u + EPSILON).sqrt() / (*mean_g + EPSILON).sqrt();
        *mean_u = DECAY * *mean_u + (1.0 - DECAY) * u * u;
        u
    }))
}

fn main() -> Result<()> {
    let target = array![[1.0_f64, -2.0, 3.0], [0.5, 0.0, -1.0]];
    let (mut x, mut state) =
        (Array::<f64>::zeros(target.shape()), Array::zeros([1, 2 * target.len()]));
    for _ in 0..2000 {
        x -= step(&mut state, &(2.0 * (&x - &target)), Order::F)?;
    }
    println!("the point nearest to\n{target}\nis\n{x:.2}");
    Ok(())
}

#[test]
fn the_halves_are_views_of_the_buffer() -> Result<()> {
    let mut state = Array::arange(0.0, 12.0, 1.0)?.into_reshape([1, 12])?;
    assert_eq!(
        halves(&mut state, &[2, 3], Order::F)?[1],
        array![[6.0, 8.0, 10.0], [7.0, 9.0, 11.0]]
    );

    let update = step(&mut state, &array![[0.0, 0.0, 0.0], [3.0, 0.0, 0.0]], Order::F)?;
    let u = 3.0 * (7.000_001_f64 / 1.400_001).sqrt();
    assert!(update.allclose(array![[0.0, 0.0, 0.0], [u, 0.0, 0.0]], 1e-14, 0.0));
    assert!(state.select(s![0, [1, 2, 7]])?.allclose(
        array![1.4, 1.9, 6.65 + 0.05 * u * u],
        1e-14,
        0.0
    ));
    Ok(())
}

//! Random programs give the same results eagerly and compiled.

use fastrand::Rng;
use nd_graph::{compile, value_and_grad_aux};
use nd_index::{DType, Keep, Result, Scatter, s};
use nd_linalg::Ddof;
use nd_tensor::{Tensor, concat, where_};

use crate::support::{assert_close, drawn};

/// Applies one operation to some of `values`. Its results stay near 1 and away from kinks' ties, so that
/// rounding does not grow.
fn step(rng: &mut Rng, values: &[Tensor]) -> Result<Tensor> {
    let mut pick =
        || &values[values.len() - 1 - rng.usize(..values.len()).min(rng.usize(..values.len()))];
    let [a, b, c] = [pick(), pick(), pick()];
    let axis = rng.usize(..2);
    let [rows, cols] = [0, 1].map(|axis| a.shape()[axis]);
    let seed = rng.u64(..3);
    Ok(match rng.u32(..26) {
        0 | 1 => (a + b) * 0.6,
        2 => a - b * 0.3,
        3 | 4 => a.tanh()? * b,
        5 => a / (b.square()? + 1.0),
        6 => a.sin()?,
        7 => (a * 0.1).exp()?,
        8 => a.gelu()?,
        9 => a.maximum(b.cos()? - 0.37)?,
        10 => where_(a.greater(0.123)?, b, c)?,
        11 => a * a.less(0.456)?,
        12 => a.mean_axis(Keep(axis))?,
        13 => a.sum_axis(Keep(axis))? / a.shape()[axis],
        14 => a.logsumexp_axis(Keep(axis))? * 0.1,
        15 => (a.var_axis(Ddof(0), Keep(axis))? + 1.0).rsqrt()?,
        16 => a.softmax(axis)?,
        17 => a.flip(axis)?,
        18 => a.matmul(drawn(seed, &[cols, cols], a.dtype()))? / cols,
        19 => (b
            .broadcast_to(values[0].shape())?
            .matmul(a.broadcast_to(values[0].shape())?.t().matmul(&values[0])?)?
            / values[0].len())
        .tanh()?,
        20 => a.cumsum(axis)? / a.shape()[axis],
        21 => a.clone().put(s![0], b.mean()?)?,
        22 => concat([a.slice(s![rows / 2..])?, a.slice(s![..rows / 2])?], 0)?,
        23 => a.clone().scatter(Scatter::Add, [0, -1, 0], a.take([-1], axis)? * 0.2, axis)?,
        24 => a.t().to_order(nd_index::Order::C)?.t() + drawn(seed, &[cols], a.dtype()),
        _ => a.mean()?.reshape([1, 1])?,
    })
}

fn program(seed: u64, arguments: &[Tensor; 3]) -> Result<(Tensor, Vec<Tensor>)> {
    let mut rng = Rng::with_seed(seed);
    let mut values = arguments.to_vec();
    for _ in 0..rng.usize(1..=50) {
        values.push(step(&mut rng, &values)?);
    }
    let last = &values[values.len() - 1];
    let loss = (last * &values[rng.usize(..values.len())]).sin()?.sum()?;
    Ok((loss, values.into_iter().filter(|_| rng.u32(..6) == 0).collect()))
}

fn check(seeds: std::ops::Range<u64>, [rows, cols]: [usize; 2], dtype: DType, tolerance: f64) {
    for seed in seeds {
        let function = |arguments: &[Tensor; 3]| {
            let ((loss, others), gradients) = value_and_grad_aux(arguments, |x| program(seed, x))?;
            Ok([vec![loss], others, gradients.to_vec()].concat())
        };
        let compiled = compile(function);
        for round in 0..2 {
            let arguments = [
                drawn(round, &[rows, cols], dtype),
                drawn(round + 2, &[cols, rows], dtype).t(),
                drawn(round + 4, &[1, cols], dtype),
            ];
            let found = compiled.call(&arguments).unwrap();
            let wanted = function(&arguments).unwrap();
            assert_eq!(found.len(), wanted.len());
            for (found, wanted) in found.iter().zip(&wanted) {
                assert_close(found, wanted, tolerance, &format!("seed {seed}"));
            }
        }
    }
}

#[test]
fn on_small_tensors() {
    check(0..300, [5, 3], DType::F64, 1e-13);
    check(300..400, [9, 33], DType::F32, 1e-5);
    check(400..450, [1, 1], DType::F16, 0.0);
}

#[test]
fn on_tensors_that_are_cut_into_bands() {
    check(500..525, [3301, 40], DType::F64, 1e-10);
}

//! The cases that go through `compile`.

use nd4rs::graph::value_and_grad;
use nd4rs::prelude::*;
use nd4rs::{Result, Tensor};

use crate::{Trial, compiled};

pub(crate) fn trial(operation: &str, arrays: Vec<AnyArray>) -> Trial {
    match operation {
        "formula" => of(arrays, |[a, b]| Ok([a * b + a.exp()?])),
        "norm_gelu" => of(arrays, |[x, gain, bias]| {
            let centred = x - x.mean_axis(Keep(1))?;
            let variance = centred.square()?.mean_axis(Keep(1))?;
            Ok([(centred * (variance + 1e-5).rsqrt()? * gain + bias).gelu()?])
        }),
        "adam" => of(arrays, |[w, g, m, v]| {
            let m = 0.9 * m + 0.1 * g;
            let v = 0.999 * v + 0.001 * g * g;
            Ok([w - 0.001 * &m / (v.sqrt()? + 1e-8), m, v])
        }),
        _ => of(arrays, |[x, y, w]| {
            let (loss, slope) = value_and_grad(w, |w| {
                let logits = x.matmul(w)?;
                (logits.softplus()? - y * logits).mean()
            })?;
            Ok([loss, slope])
        }),
    }
}

fn of<const A: usize, const R: usize>(
    arrays: Vec<AnyArray>,
    function: fn(&[Tensor; A]) -> Result<[Tensor; R]>,
) -> Trial {
    let arguments =
        <[_; A]>::try_from(arrays).expect("the case has these inputs").map(Tensor::from);
    compiled::pure(function, arguments)
}

//! The gradient of an operation, as `cases/gradients.py` defines it.

use nd4rs::graph::{compile, grad};
use nd4rs::prelude::*;
use nd4rs::{Result, Tensor};

use crate::call::Call;
use crate::table::Arrays;
use crate::tensors::results;

/// Returns the gradient of the loss in each operand of floats, eagerly and then compiled.
pub(crate) fn run(call: &Call) -> Arrays {
    let operands = Vec::from_iter((0..call.count()).map(|number| call.tensor(number)));
    let floats = Vec::from_iter(operands.iter().map(|x| x.dtype().is_float().then(|| x.clone())));
    let gradient = |floats: &Vec<Option<Tensor>>| {
        grad(floats, |floats| {
            let operand =
                |number: usize| floats[number].as_ref().unwrap_or(&operands[number]).clone();
            let mut results = results(call, &operand)?.into_iter().filter(|y| y.dtype().is_float());
            results.try_fold(Tensor::scalar(0, call.dtype())?, |sum, y| sum.try_add(loss(&y)?))
        })
    };
    let both = [gradient(&floats)?, compile(gradient).call(&floats)?];
    both.into_iter().flatten().flatten().map(AnyArray::try_from).collect()
}

/// It is even, so the signs of eigenvectors do not matter.
fn loss(y: &Tensor) -> Result<Tensor> {
    let weights = (Tensor::arange(0, y.len(), 1, DType::F64)? * 2.3 + 1.0).sin()?;
    y.ravel()?.hypot(1)?.try_mul(weights.to_dtype(y.dtype())?)?.sum()
}

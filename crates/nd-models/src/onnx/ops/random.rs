//! Random numbers.
//!
//! A model is a pure function, so a node draws the same numbers on every run. Its key comes from its `seed`, or else its
//! place in the model, and from the iteration of the loops around it.

use std::sync::atomic::Ordering;

use nd_index::{DType, Result};
use nd_tensor::{Tensor, random};

use super::operands::check_size;
use super::{Family, Kernel, Node, Operands, Value, vector};

pub(super) const OPERATORS: Family = &[
    ("Bernoulli", bernoulli),
    ("RandomNormal", |n| normal(n).and_then(|draw| shaped(n, draw))),
    ("RandomNormalLike", |n| normal(n).and_then(|draw| like(n, draw))),
    ("RandomUniform", |n| uniform(n).and_then(|draw| shaped(n, draw))),
    ("RandomUniformLike", |n| uniform(n).and_then(|draw| like(n, draw))),
];

/// Tells whether an operator draws numbers. After its own operands, it then gets the count of iterations.
pub(in crate::onnx) fn draws(name: &str) -> bool {
    OPERATORS.iter().any(|&(known, _)| known == name)
}

/// Draws by a key.
type Draw = Box<dyn Fn(&Tensor, &[usize], DType) -> Result<Tensor> + Send + Sync>;

/// Returns the kernel of a node with `count` operands. The function gets a key too.
fn keyed(
    n: &mut Node,
    count: usize,
    function: impl Fn(&Tensor, &Operands) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Kernel> {
    let key = vector(match n.get::<f64>("seed")? {
        Some(seed) => [(seed as f32).to_bits(), 0, 0],
        None => [n.ordinal, 1, 0],
    });
    let kernel = n.one(count..=count, move |x| function(&x[count], x))?;
    Ok(Kernel::new(move |mut operands| {
        let key = match operands.pop() {
            Some(Value::Iterations(count)) => key.stream(count.load(Ordering::Relaxed))?,
            _ => key.clone(),
        };
        operands.push(key.into());
        kernel.run(operands)
    }))
}

fn normal(n: &mut Node) -> Result<Draw> {
    let mean = n.float("mean", 0.0)?;
    let scale = n.float("scale", 1.0)?;
    Ok(Box::new(move |key, shape, dtype| random::normal(key, shape, mean, scale, dtype)))
}

fn uniform(n: &mut Node) -> Result<Draw> {
    let low = n.float("low", 0.0)?;
    let high = n.float("high", 1.0)?;
    Ok(Box::new(move |key, shape, dtype| random::uniform(key, shape, low, high, dtype)))
}

fn shaped(n: &mut Node, draw: Draw) -> Result<Kernel> {
    let shape: Vec<usize> = n.need("shape")?;
    let dtype = n.dtype("dtype")?.unwrap_or(DType::F32);
    keyed(n, 0, move |key, x| {
        check_size(&shape, dtype, x.limits)?;
        draw(key, &shape, dtype)
    })
}

fn like(n: &mut Node, draw: Draw) -> Result<Kernel> {
    let dtype = n.dtype("dtype")?;
    keyed(n, 1, move |key, x| draw(key, x[0].shape(), dtype.unwrap_or(x[0].dtype())))
}

fn bernoulli(n: &mut Node) -> Result<Kernel> {
    let dtype = n.dtype("dtype")?;
    keyed(n, 1, move |key, x| {
        let p = &x[0];
        random::bernoulli(key, p.shape(), p)?.to_dtype(dtype.unwrap_or(p.dtype()))
    })
}

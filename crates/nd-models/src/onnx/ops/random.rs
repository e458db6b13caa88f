//! Random numbers.
//!
//! A model is a pure function, so a node draws the same numbers on every run. Its key is its `seed`, or else its
//! place in the model.

use nd_index::{DType, Result};
use nd_tensor::{Tensor, random};

use super::operands::check_size;
use super::{Family, Kernel, Node, misfit, vector};

pub(super) const OPERATORS: Family = &[
    ("Bernoulli", bernoulli),
    ("Dropout", dropout),
    ("RandomNormal", |n| normal(n).and_then(|draw| shaped(n, draw))),
    ("RandomNormalLike", |n| normal(n).and_then(|draw| like(n, draw))),
    ("RandomUniform", |n| uniform(n).and_then(|draw| shaped(n, draw))),
    ("RandomUniformLike", |n| uniform(n).and_then(|draw| like(n, draw))),
];

type Draw = Box<dyn Fn(&[usize], DType) -> Result<Tensor> + Send + Sync>;

fn key(n: &mut Node) -> Result<Tensor> {
    Ok(vector(match n.get::<f64>("seed")? {
        Some(seed) => [(seed as f32).to_bits(), 0, 0],
        None => [n.ordinal, 1, 0],
    }))
}

fn normal(n: &mut Node) -> Result<Draw> {
    let key = key(n)?;
    let mean = n.float("mean", 0.0)?;
    let scale = n.float("scale", 1.0)?;
    Ok(Box::new(move |shape, dtype| random::normal(&key, shape, mean, scale, dtype)))
}

fn uniform(n: &mut Node) -> Result<Draw> {
    let key = key(n)?;
    let low = n.float("low", 0.0)?;
    let high = n.float("high", 1.0)?;
    Ok(Box::new(move |shape, dtype| random::uniform(&key, shape, low, high, dtype)))
}

fn shaped(n: &mut Node, draw: Draw) -> Result<Kernel> {
    let shape: Vec<usize> = n.need("shape")?;
    let dtype = n.dtype("dtype")?.unwrap_or(DType::F32);
    n.one(0..=0, move |x| {
        check_size(&shape, dtype, x.limits)?;
        draw(&shape, dtype)
    })
}

fn like(n: &mut Node, draw: Draw) -> Result<Kernel> {
    let dtype = n.dtype("dtype")?;
    n.unary(move |x| draw(x.shape(), dtype.unwrap_or(x.dtype())))
}

fn bernoulli(n: &mut Node) -> Result<Kernel> {
    let key = key(n)?;
    let dtype = n.dtype("dtype")?;
    n.unary(move |p| random::bernoulli(&key, p.shape(), p)?.to_dtype(dtype.unwrap_or(p.dtype())))
}

/// It drops nothing: a fixed key would drop the same elements at every step of training.
fn dropout(n: &mut Node) -> Result<Kernel> {
    let has_operands = n.opset >= 12;
    if has_operands {
        n.get::<i64>("seed")?;
    } else {
        n.get::<f64>("ratio")?;
    }
    let has_typed_mask = n.opset < 10;
    n.many(1..=if has_operands { 3 } else { 1 }, move |x| {
        let trains = x.optional_number(2)?.is_some_and(|mode| mode != 0.0);
        if trains && x.optional_number(1)? != Some(0.0) {
            return Err(misfit("training_mode is not supported"));
        }
        let dtype = if has_typed_mask { x[0].dtype() } else { DType::Bool };
        Ok(vec![x[0].clone(), Tensor::ones([0_usize; 0], dtype)?.broadcast_to(x[0].shape())?])
    })
}

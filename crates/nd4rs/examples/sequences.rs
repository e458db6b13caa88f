//! A bidirectional LSTM tells noisy signals of unequal lengths apart: do they speed up, slow down or stay?
//!
//! Usage: `cargo run --release --features nn --example sequences`.

use nd4rs::metrics::Classification;
use nd4rs::nn::*;
use nd4rs::prelude::*;
use nd4rs::{Result, Rng, Tensor};

const LONGEST: usize = 30;
const EPOCHS: usize = 12;
const CLASSES: [&str; 3] = ["slows down", "stays", "speeds up"];

/// Returns signals as `[count, 1, LONGEST]` with a mask of the steps that each has, and their classes.
fn signals(count: usize, rng: &mut Rng) -> Result<(Inputs, Array<i64>)> {
    let classes = rng.integers([count], 0..3_i64)?;
    let lengths = Tensor::from(rng.integers([count, 1], 20..=LONGEST as i64)?);
    let steps = Tensor::arange(0, LONGEST, 1, DType::F64)?;
    let change = (Tensor::from(classes.clone()).expand_dims(1)? - 1.0) * 0.4 / &lengths;
    let phase =
        (&change * (&steps - &lengths) + 1.0) * &steps + rng.uniform([count, 1], 0.0, 6.3)?;
    let noisy = phase.sin()? + rng.normal([count, LONGEST], 0.0, 0.1)?;
    Ok((Inputs::new(noisy.expand_dims(1)?).mask(steps.less(lengths)?), classes))
}

fn train() -> Result<(Network, Classification)> {
    let mut rng = Rng::new(1);
    let (inputs, classes) = signals(640, &mut rng)?;
    let mut net = Network::sequential([1, INFER])
        .layer(Bidirectional::new(Lstm::new(16)))
        .layer(GlobalPool::average())
        .layer(Dense::new(CLASSES.len()))
        .build(&mut rng)?;
    let rate = Schedule::cosine(0.02, 0.0, EPOCHS).per_epoch();
    Trainer::new(Loss::SoftmaxCrossEntropy, Updater::adam(rate))
        .clipping(Clipping::NormPerLayer(1.0))
        .epochs(EPOCHS)
        .fit(&mut net, &Dataset::new(inputs, classes))?;

    let (unseen, classes) = signals(300, &mut rng)?;
    let evaluation = Classification::new(classes, net.output(unseen)?.into_array::<f32>()?)?;
    Ok((net, evaluation.names(CLASSES)))
}

fn main() -> Result<()> {
    let (net, evaluation) = train()?;
    println!("{net}\n\n{evaluation}");
    Ok(())
}

#[test]
fn it_tells_new_signals_apart() -> Result<()> {
    let (_, evaluation) = train()?;
    assert!(evaluation.accuracy() >= 0.95, "{evaluation}");
    Ok(())
}

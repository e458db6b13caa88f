//! The cases that take a step of Adam. Each network sorts its examples into ten classes.

use std::path::Path;

use nd4rs::graph::value_and_grad;
use nd4rs::nn::{self, *};
use nd4rs::prelude::*;
use nd4rs::{Channels, Result, Rng, Tensor, io};

use crate::{Trial, compiled};

/// It is low, so that the steps of one timing on one batch do not drive the gradients to nothing.
const RATE: f64 = 1e-4;
const CLASSES: usize = 10;

/// Returns the network of `operation`. The peers know its parameters by their names.
pub(crate) fn network(operation: &str) -> Result<Network> {
    let rng = &mut Rng::new(1);
    let relu = Activation::Relu;
    match operation {
        "train_dense" => Network::sequential([784])
            .named_layer("hidden", Dense::new(256).activation(relu))
            .named_layer("logits", Dense::new(CLASSES))
            .build(rng),
        "train_lenet" => Network::sequential([1, 28, 28])
            .named_layer("conv1", Conv::new(20, [5, 5]).activation(relu))
            .layer(Pool::max([2, 2]))
            .named_layer("conv2", Conv::new(50, [5, 5]).activation(relu))
            .layer(Pool::max([2, 2]))
            .named_layer("hidden", Dense::new(500).activation(relu))
            .named_layer("logits", Dense::new(CLASSES))
            .build(rng),
        "train_lstm" => Network::sequential([INFER, 128])
            .channels(Channels::Last)
            .named_layer("lstm", Lstm::new(128))
            .layer(Vertex::LastStep)
            .named_layer("logits", Dense::new(CLASSES))
            .build(rng),
        _ => Network::graph()
            .input("tokens", [INFER])
            .layer("embedding", Embedding::new(1000, 128), ["tokens"])
            .layer("norm1", LayerNorm::new(), ["embedding"])
            .layer("attention", Attention::new(128, 4), ["norm1"])
            .layer("attended", Vertex::Add, ["embedding", "attention"])
            .layer("norm2", LayerNorm::new(), ["attended"])
            .layer("wide", Dense::new(512).activation(Activation::Gelu), ["norm2"])
            .layer("narrow", Dense::new(128), ["wide"])
            .layer("block", Vertex::Add, ["attended", "narrow"])
            .layer("mean", GlobalPool::average(), ["block"])
            .layer("logits", Dense::new(CLASSES), ["mean"])
            .outputs(["logits"])
            .build(rng),
    }
}

type State = (Parameters, UpdaterState);

/// Returns the trial of a step from the last one's state. Its results are the loss, and then the new
/// parameters in the order of their names.
pub(crate) fn trial(operation: &str, weights: &Path, arrays: Vec<AnyArray>) -> Result<Trial> {
    let mut network = network(operation)?;
    network.set_parameters(io::load_all(weights)?)?;
    let batch =
        <[_; 2]>::try_from(arrays).expect("the case has examples and labels").map(Tensor::from);
    let state = (network.parameters().clone(), UpdaterState::new());
    let mode = Mode::Training(Rng::new(1).key());
    let updater = Updater::adam(RATE);
    let step = move |((parameters, moments), [examples, labels]): &(State, [Tensor; 2])| {
        let (loss, gradients) = value_and_grad(parameters, |parameters| {
            let applied = network.apply(parameters, &nn::Inputs::new(examples), &mode)?;
            Loss::SoftmaxCrossEntropy.of(&applied.outputs[0], labels, None)
        })?;
        Ok((loss, updater.step(parameters, &gradients, moments)?))
    };
    let mut trial = compiled::trial(
        step,
        (state, batch),
        |(state, _), (_, next)| std::mem::swap(state, next),
        |((parameters, _), _), (loss, _)| {
            [loss].into_iter().chain(parameters.values().cloned()).collect()
        },
    );
    // The updater's state gains its moments in the first step, so the second is traced anew.
    trial.first_calls = 2;
    Ok(trial)
}

//! A small convolutional network learns to read handwritten digits.
//!
//! Usage: `cargo run --release --features models --example convnet [-- MODEL.zip]`. With a file, it saves the
//! network there, for DL4J or for `nd run MODEL.zip --input crates/nd4rs/examples/data/digits.npy`.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressStyle};
use nd4rs::metrics::Classification;
use nd4rs::models::dl4j;
use nd4rs::nn::*;
use nd4rs::{Result, Rng, Tensor, io};

/// See `data/README.md` for the source and licence.
const DIGITS: &[u8] = include_bytes!("data/digits.npy");
const LABELS: &[u8] = include_bytes!("data/labels.npy");
/// How many images are kept from training, to test on.
const HELD_OUT: usize = 400;
const EPOCHS: usize = 12;

fn train(bar: &ProgressBar) -> Result<(Network, Classification)> {
    let mut rng = Rng::new(1);
    let images = Tensor::from(io::npy::read(DIGITS)?);
    let labels = Tensor::from(io::npy::read(LABELS)?);
    let (held_out, kept) = Tensor::from(rng.permutation(labels.len())?).split_at(HELD_OUT, 0)?;
    let training = Dataset::new(images.take(&kept, 0)?, labels.take(&kept, 0)?);

    let mut net = Network::sequential(&images.shape()[1..])
        .layer(Vertex::Reshape(vec![1, 8, 8]))
        .layer(Vertex::Scale(1.0 / 16.0))
        .layer(Conv::new(16, [3, 3]).same_padding().activation(Activation::Relu))
        .layer(Conv::new(32, [3, 3]).bias(false))
        .layer(BatchNorm::new().activation(Activation::Relu))
        .layer(Pool::max([2, 2]))
        .layer(Dropout::new(0.2))
        .layer(Dense::new(10))
        .build(&mut rng)?;
    let rate = Schedule::cosine(0.01, 0.0, EPOCHS).per_epoch();
    Trainer::new(Loss::SoftmaxCrossEntropy, Updater::adam(rate)).epochs(EPOCHS).fit_with(
        &mut net,
        &training,
        |progress| {
            bar.set_length(progress.total_batches as u64);
            bar.set_position(progress.batches_done as u64);
            bar.set_message(format!("epoch {}, loss {:.4}", progress.epoch + 1, progress.score));
            ControlFlow::Continue(())
        },
    )?;
    bar.finish_and_clear();

    let predictions = net.output(images.take(&held_out, 0)?)?.into_array::<f32>()?;
    let evaluation = Classification::new(labels.take(&held_out, 0)?.cast::<i64>()?, predictions)?;
    Ok((net, evaluation))
}

fn main() -> Result<()> {
    let style = ProgressStyle::with_template("{bar:40} {msg}").expect("the template is sound");
    let (net, evaluation) = train(&ProgressBar::no_length().with_style(style))?;
    println!("{net}\n\n{evaluation}");
    std::env::args_os().nth(1).map_or(Ok(()), |path| dl4j::save(path, &net).map(drop))
}

#[test]
fn it_reads_digits_that_it_has_not_seen() -> Result<()> {
    let (_, evaluation) = train(&ProgressBar::hidden())?;
    assert!(evaluation.accuracy() >= 0.98, "{evaluation}");
    Ok(())
}

//! A small network that learns to read handwritten digits, inside a `Workspace`.

use nd4rs::prelude::*;
use nd4rs::{Result, Rng, Workspace, io};

/// See `data/README.md` for the source and licence.
const DIGITS: &[u8] = include_bytes!("data/digits.npy");
const LABELS: &[u8] = include_bytes!("data/labels.npy");

const HIDDEN: usize = 64;
const CLASSES: usize = 10;
const HELD_OUT: usize = 397;
const EPOCHS: usize = 30;
const BATCHES: usize = 40;
const RATE: f32 = 0.3;

struct Dense {
    weights: Array<f32>,
    bias: Array<f32>,
}

impl Dense {
    fn new(rng: &mut Rng, inputs: usize, outputs: usize) -> Result<Self> {
        let weights = rng.normal([inputs, outputs], 0.0, (2.0 / inputs as f32).sqrt())?;
        Ok(Self { weights, bias: Array::zeros(outputs) })
    }

    fn forward(&self, x: &ArrayRef<f32>) -> Result<Array<f32>> {
        Ok(x.matmul(&self.weights)? + &self.bias)
    }

    /// Takes a step down the gradient of the outputs, and returns the gradient of the inputs.
    fn backward(&mut self, x: &ArrayRef<f32>, gradient: &ArrayRef<f32>) -> Result<Array<f32>> {
        let upstream = gradient.matmul(&self.weights.t())?;
        self.weights.gemm(-RATE, &x.t(), gradient, 1.0)?;
        self.bias -= RATE * gradient.sum_axis(0)?;
        Ok(upstream)
    }
}

/// Returns the share of the held-out rows that are read correctly.
fn train() -> Result<f64> {
    let x = io::npy::read(DIGITS)?.cast::<f32>() / 16.0;
    let labels = io::npy::read(LABELS)?.cast::<i64>();
    let mut rng = Rng::new(1);
    let mut rows = rng.permutation(labels.len())?;
    let (held_out, mut training) = rows.split_at_mut(HELD_OUT, 0)?;
    let mut first = Dense::new(&mut rng, x.shape()[1], HIDDEN)?;
    let mut second = Dense::new(&mut rng, HIDDEN, CLASSES)?;

    for _ in 0..EPOCHS {
        rng.shuffle(&mut training, 0)?;
        for batch in training.split(BATCHES, 0)? {
            let inputs = x.take(&batch, 0)?;
            let wanted = Array::one_hot(labels.take(&batch, 0)?, CLASSES, 1)?;
            let hidden = first.forward(&inputs)?.relu();
            let error = (second.forward(&hidden)?.softmax(1)? - wanted) / batch.len() as f32;
            let gradient = second.backward(&hidden, &error)?;
            first.backward(&inputs, &nd4rs::where_(&hidden.greater(0.0)?, gradient, 0.0)?)?;
        }
    }
    let scores = second.forward(&first.forward(&x.take(&held_out, 0)?)?.relu())?;
    Ok(scores.argmax_axis(1)?.equal(labels.take(&held_out, 0)?)?.mean())
}

fn main() -> Result<()> {
    let workspace = Workspace::new();
    let (accuracy, stats) = (workspace.scope(train)?, workspace.stats());
    println!("{:.1}% of {HELD_OUT} held-out digits are read correctly", 100.0 * accuracy);
    println!("{} buffers were allocated, and reused {} times", stats.allocated, stats.reused);
    Ok(())
}

#[test]
fn it_reads_95_percent_and_reuses_its_buffers() -> Result<()> {
    let workspace = Workspace::new();
    assert!(workspace.scope(train)? >= 0.95);
    assert!(workspace.stats().reused > 100 * workspace.stats().allocated);
    Ok(())
}

//! Making the inputs of a case.
//!
//! An input is written `f32[1M,3]`, where M is 2^20, and `8*` before it makes eight. Floats are
//! uniform from -1 to 1. After a colon may come:
//!
//! - for integers, the bound that they stay below, or `is=` and their one value;
//! - `positive`, `small` (within 0.1), `large` (within 10^9), `symmetric` or `definite`;
//! - `zeros`, which are positive but for one in a hundred;
//! - `npy` or `bin`, for an input that is given as a file.
//!
//! Two more inputs are files: `NAME.onnx` is a model that `xtask/onnx/benchmarks.py` writes, and
//! `weights` is an npz of those with which the operation's network starts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nd4rs::prelude::*;
use nd4rs::{Rng, io};

use crate::Case;

/// Where `cargo xtask bench` keeps the models.
pub const MODELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/xtask/models");

/// The inputs of one case, which are the same on every run.
#[derive(Debug)]
pub struct Inputs {
    pub(crate) arrays: Vec<AnyArray>,
    /// The file, if an input is one.
    pub(crate) file: PathBuf,
}

impl Inputs {
    /// Makes them. One that is a file is saved in `folder`, unless it is there. A model is taken from `models`.
    ///
    /// # Errors
    /// Fails when the case is miswritten, its model is missing, or the file cannot be saved.
    pub fn new(case: &Case, folder: &Path, models: &Path) -> Result<Self> {
        let (mut inputs, mut rng) = (Self { arrays: vec![], file: PathBuf::new() }, Rng::new(1));
        for text in case.inputs.split(' ') {
            if Some(text) == case.model() {
                inputs.file = models.join(text);
                let advice = format!("`cargo xtask bench --alone --filter {}` makes it", case.id);
                ensure!(inputs.file.exists(), "there is no {text}; {advice}");
                continue;
            }
            if text == "weights" {
                inputs.file = folder.join(format!("{}.npz", case.id));
                #[cfg(feature = "faer")]
                if !inputs.file.exists() {
                    io::save_all(
                        &inputs.file,
                        crate::training::network(case.operation)?.parameters(),
                    )?;
                }
                continue;
            }
            let (count, text) = text.split_once('*').unwrap_or(("1", text));
            let (text, kind) = text.split_once(':').unwrap_or((text, ""));
            if let "npy" | "bin" = kind {
                inputs.file = folder.join(format!("{}.{kind}", case.id));
                if !inputs.file.exists() {
                    io::save(&inputs.file, draw(&mut rng, text, "")?)?;
                }
                continue;
            }
            for _ in 0..count.parse()? {
                inputs.arrays.push(draw(&mut rng, text, kind)?);
            }
        }
        Ok(inputs)
    }

    /// Returns the arrays.
    pub fn arrays(&self) -> &[AnyArray] {
        &self.arrays
    }

    /// Returns the path of the input that is a file, which is empty if none is.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Returns the dtype and rank of the first array, and the rank of the last.
    pub(crate) fn form(&self) -> (DType, usize, usize) {
        let ends = self.arrays.first().zip(self.arrays.last());
        ends.map_or((DType::F32, 0, 0), |(a, b)| (a.dtype(), a.rank(), b.rank()))
    }
}

fn number(text: &str) -> Result<usize> {
    Ok(match text.strip_suffix('M') {
        Some(count) => count.parse::<usize>()? << 20,
        None => text.parse()?,
    })
}

fn draw(rng: &mut Rng, text: &str, kind: &str) -> Result<AnyArray> {
    let (dtype, shape) = text.trim_end_matches(']').split_once('[').context("no shape")?;
    let shape = shape.split(',').map(number).collect::<Result<Vec<_>>>()?;
    let (low, high) = match kind {
        "positive" => (0.01, 2.0),
        "small" => (-0.1, 0.1),
        "large" => (-1e9, 1e9),
        "zeros" => (-0.02, 1.98),
        _ => (-1.0, 1.0),
    };
    Ok(match (dtype, kind.strip_prefix("is=")) {
        ("i64", Some(value)) => Array::full(shape, number(value)? as i64).into(),
        ("i64", None) => rng.integers(shape, 0..number(kind)? as i64)?.into(),
        ("u8", _) => rng.integers(shape, 0..number(kind)? as i64)?.cast::<u8>().into(),
        ("bool", _) => rng.uniform(shape, low, high)?.greater(0.0_f64)?.into(),
        ("f16", _) => rng.uniform(shape, low, high)?.cast::<f16>().into(),
        ("Complex64", _) => {
            Zip::new((rng.uniform(&shape, low, high)?, rng.uniform(&shape, low, high)?))?
                .map(|(re, im)| Complex64::new(re, im))
                .into()
        }
        ("f32", _) => rng.uniform(shape, low as f32, high as f32)?.into(),
        _ => {
            let a = rng.uniform(&shape, low, high)?;
            let shift = if kind == "definite" { 2.0 * shape[0] as f64 } else { 0.0 };
            match kind {
                "symmetric" | "definite" => &a + a.t() + Array::eye(shape[0]) * shift,
                "zeros" => a.map(|x: f64| x.max(0.0)),
                _ => a,
            }
            .into()
        }
    })
}

//! The cases that run a model from a file.

use std::path::{Path, PathBuf};

use nd4rs::graph::compile;
use nd4rs::models::Model;
use nd4rs::prelude::*;
use nd4rs::{Result, Tensor};

use crate::{Trial, compiled};

/// Returns the model as a function of its inputs, in the file's order.
fn load(path: &Path) -> Result<impl Fn(&Vec<Tensor>) -> Result<Vec<Tensor>> + use<>> {
    let model = Model::load(path)?;
    Ok(move |inputs: &Vec<Tensor>| {
        model.run(model.inputs().into_iter().map(|input| input.name).zip(inputs.clone()))
    })
}

/// Returns the trial of a model that is loaded beforehand.
pub(crate) fn loaded(path: &Path, arrays: Vec<AnyArray>) -> Result<Trial> {
    Ok(compiled::pure(load(path)?, arrays.into_iter().map(Tensor::from).collect()))
}

/// Returns the trial of loading a model, and running it on each row of `arrays` in turn. The rows are
/// cut to lengths that rise in equal steps.
pub(crate) fn loading(path: PathBuf, arrays: Vec<AnyArray>) -> Result<Trial> {
    let tensors: Vec<_> = arrays.into_iter().map(Tensor::from).collect();
    let count = tensors[0].shape()[0];
    let step = tensors[0].shape()[1] / count;
    let text = |row: usize| {
        let cut = |tensor: &Tensor| tensor.slice(s![row..row + 1, ..(row + 1) * step]);
        tensors.iter().map(cut).collect::<Result<Vec<_>>>()
    };
    let texts = (0..count).map(text).collect::<Result<Vec<_>>>()?;
    Ok(Trial::new(Box::new(move |count, mut kept| {
        for _ in 0..count {
            let model = compile(load(&path)?);
            let results = texts.iter().map(|text| model.call(text)).collect::<Result<Vec<_>>>()?;
            if let Some(kept) = &mut kept {
                compiled::keep(kept, results.concat())?;
            }
        }
        Ok(())
    })))
}

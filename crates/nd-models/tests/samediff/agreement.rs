//! Our outputs and gradients against SameDiff's own.

use std::path::Path;

use nd_graph::{compile, grad};
use nd_index::{DType, Result};
use nd_models::{Named, Options};
use nd_tensor::Tensor;

use crate::case::{Case, fixtures};

/// Describes how a result differs from SameDiff's, if it does.
fn difference(ours: Result<Tensor>, theirs: &Tensor) -> Option<String> {
    let ours = match ours {
        Ok(ours) => ours,
        Err(error) => return Some(error.to_string()),
    };
    let tolerance = if theirs.dtype() == DType::F32 { 2e-5 } else { 1e-11 };
    let values = |x: &Tensor| Vec::from_iter(x.cast::<f64>().unwrap().iter().copied());
    let is_close = |(x, y): (f64, f64)| x == y || (x - y).abs() <= tolerance * (1.0 + y.abs());
    let agrees = ours.dtype() == theirs.dtype()
        && ours.shape() == theirs.shape()
        && values(&ours).into_iter().zip(values(theirs)).all(is_close);
    let show = |x: &Tensor| format!("{} {:?} {:?}", x.dtype(), x.shape(), values(x));
    (!agrees).then(|| format!("\n  ours   {}\n  theirs {}", show(&ours), show(theirs)))
}

/// Lists the disagreements on one graph: when it is run, compiled and differentiated.
fn disagreements(case: &Case) -> Vec<String> {
    let model = match Options::new().read(&case.graph) {
        Ok(model) => model,
        Err(error) => return vec![error.to_string()],
    };
    let parameters = model.parameters();
    let mut found = Vec::new();
    for (name, theirs) in &case.outputs {
        let output = |(parameters, inputs): &(Named, Named)| {
            Ok(model.apply(parameters, inputs, &[name])?.remove(0))
        };
        let arguments = (parameters.clone(), case.inputs.clone());
        let compiled = || {
            difference(compile(output).call(&arguments), theirs)
                .map(|text| format!("compiled: {text}"))
        };
        found.extend(
            difference(output(&arguments), theirs)
                .or_else(compiled)
                .map(|text| format!("{name}: {text}")),
        );
    }
    if !case.gradients.is_empty() {
        let loss =
            |parameters: &Named| Ok(model.apply(parameters, &case.inputs, &["loss"])?.remove(0));
        let gradients = grad(parameters, loss).unwrap();
        assert!(gradients.keys().eq(case.gradients.keys()));
        for ((name, ours), theirs) in gradients.into_iter().zip(case.gradients.values()) {
            found.extend(
                difference(Ok(ours), theirs).map(|text| format!("gradient of {name}: {text}")),
            );
        }
    }
    found
}

fn check_folder(folder: &Path) {
    let mut found = Vec::new();
    let mut count = 0;
    for entry in folder.read_dir().unwrap() {
        let entry = entry.unwrap();
        let case = Case::read(&entry.path());
        if !case.outputs.is_empty() {
            count += case.outputs.len() + case.gradients.len();
            found.extend(
                disagreements(&case)
                    .iter()
                    .map(|text| format!("{}: {text}", entry.file_name().display())),
            );
        }
    }
    found.sort();
    assert!(found.is_empty(), "{} of {count} results differ:\n{}", found.len(), found.join("\n"));
    assert!(count > 400, "{folder:?} has only {count} results");
    println!("{count} results agree with SameDiff");
}

#[test]
fn agrees_with_the_fixtures() {
    check_folder(&fixtures());
}

#[test]
#[ignore = "needs the files that `cargo xtask interop` has Java write"]
fn agrees_with_samediff() {
    let exchange = std::env::var_os("ND4RS_EXCHANGE").expect("ND4RS_EXCHANGE names a folder");
    check_folder(&Path::new(&exchange).join("samediff"));
}

//! Our outputs and gradients against TensorFlow's own.

use nd_graph::{compile, grad};
use nd_index::{DType, Result};
use nd_models::Named;
use nd_tensor::Tensor;

use crate::case::Case;

fn agree(ours: &Tensor, theirs: &Tensor) -> bool {
    let tolerance = match theirs.dtype() {
        DType::F32 => 1e-5,
        DType::F64 => 1e-12,
        _ => 0.0,
    };
    let is_close = |(&x, &y): (&f64, &f64)| {
        x == y || x.is_nan() && y.is_nan() || (x - y).abs() / (1.0 + y.abs()) <= tolerance
    };
    let values = [ours, theirs].map(|x| x.cast::<f64>().unwrap());
    ours.dtype() == theirs.dtype()
        && ours.shape() == theirs.shape()
        && values[0].iter().zip(values[1].iter()).all(is_close)
}

/// Checks every case, and lists all that disagree.
#[track_caller]
fn check(cases: &[Case], run: impl Fn(&Case) -> Result<Vec<Tensor>>) {
    let mut differences = Vec::new();
    for case in cases {
        let ours = run(case).unwrap_or_else(|error| {
            differences.push(format!("{}: {error}", case.title));
            Vec::new()
        });
        for (ours, (name, theirs)) in ours.iter().zip(&case.outputs) {
            if !agree(ours, theirs) {
                differences.push(format!("{}, {name}: {ours:?} is not {theirs:?}", case.title));
            }
        }
    }
    assert!(cases.len() > 400);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn forward_cases() -> Vec<Case> {
    Case::all().into_iter().filter(|case| case.title != "gradients").collect()
}

#[test]
fn outputs_are_tensorflows() {
    check(&forward_cases(), |case| {
        let model = case.model();
        model.apply(model.parameters(), &case.inputs, &case.output_names())
    });
}

#[test]
fn compiled_outputs_are_too() {
    let mut cases = forward_cases();
    // Its result's length depends on the values.
    cases.retain(|case| case.title != "Unique");
    check(&cases, |case| {
        let model = case.model();
        let apply = |(parameters, inputs): &(Named, Named)| {
            model.apply(parameters, inputs, &case.output_names())
        };
        compile(apply).call(&(model.parameters().clone(), case.inputs.clone()))
    });
}

#[test]
fn gradients_are_tensorflows() {
    let case = Case::titled("gradients");
    let model = case.model();
    let loss = |parameters: &Named| Ok(model.apply(parameters, &case.inputs, &["loss"])?.remove(0));
    let gradients = grad(model.parameters(), loss).unwrap();
    assert!(gradients.keys().eq(["dense", "depthwise", "filter", "scale"]));
    for (name, ours) in gradients {
        let theirs = &case.outputs[&format!("{name}:0")];
        assert!(agree(&ours, theirs), "{name}: {ours} is not {theirs}");
    }
}

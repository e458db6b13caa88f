//! Inputs, outputs, parameters and limits.

use nd_graph::{compile, grad};
use nd_index::{DType, Result, array};
use nd_models::{Model, Named, Options};
use nd_tensor::Tensor;

use crate::case::Case;
use crate::forge::Forge;
use crate::forge::Setting::{Flag, Integer, Integers, Shape, Text, Type};

fn named(name: &str, value: impl Into<Tensor>) -> Named {
    Named::from([(name.into(), value.into())])
}

fn value(model: &Model, inputs: &Named, name: &str) -> Result<Tensor> {
    Ok(model.apply(model.parameters(), inputs, &[name])?.remove(0))
}

#[track_caller]
pub(crate) fn check_fails<T>(result: Result<T>, text: &str) {
    let error = result.map(drop).unwrap_err();
    assert!(error.to_string().contains(text), "{error}");
}

#[test]
fn a_model_describes_itself() {
    let model = Case::titled("network").model();
    assert_eq!(model.format(), "TensorFlow");
    assert_eq!(model.inputs()[0].to_string(), "x0: f32 [2, 5, 5, 2]");
    assert_eq!(model.output_names(), ["loss"]);
    assert!(model.to_string().ends_with("\n117 parameters"));
    assert_eq!(Case::titled("Unpack").model().output_names(), ["Unpack", "Unpack:1", "Unpack:2"]);
}

#[test]
fn a_wrong_input_is_named() {
    let model = Forge::with_input(&[-1, 2]).node("y", "Neg", &["x"], &[]).load().unwrap();
    check_fails(model.run([("x", array![1.0, 2.0])]), "input x: f32 [?, 2] cannot take f64 [2]");
    check_fails(model.run(Named::new()), "input x: f32 [?, 2] is missing");
    check_fails(value(&model, &Named::new(), "y:1"), "there is no variable \"y:1\"");
}

#[test]
fn an_input_must_be_within_its_dtypes_range() {
    let forge = Forge::default().node("x", "Placeholder", &[], &[("dtype", Type(19))]);
    let model = forge.node("y", "Neg", &["x"], &[]).load().unwrap();
    check_fails(model.run([("x", array![70_000.0])]), "beyond the range of f16");
    check_fails(model.run([("x", array![70_000])]), "beyond the range of f16");
    model.run([("x", array![60_000.0, f64::INFINITY])]).unwrap();
}

#[test]
fn a_default_keeps_its_declared_shape() {
    let settings = [("dtype", Type(1)), ("shape", Shape(&[2]))];
    let forge = Forge::default().floats("three", &[3], &[1.0]);
    let model = forge.node("x", "PlaceholderWithDefault", &["three"], &settings).load().unwrap();
    check_fails(model.run(Named::new()), "[3] is not the shape");
    check_fails(model.run([("x", array![1.0])]), "input x: f32 [2] cannot take f64 [1]");
    model.run([("x", array![1.0, 2.0])]).unwrap();
}

#[test]
fn a_constant_is_an_output_if_nothing_else_is() {
    let forge = Forge::default().floats("w", &[2], &[3.0]);
    let outputs = forge.load().unwrap().run(Named::new()).unwrap();
    assert_eq!(outputs, [Tensor::from(array![3.0_f32, 3.0])]);
    let forge = forge.floats("v", &[], &[1.0]).node("y", "Neg", &["v"], &[]);
    assert_eq!(forge.load().unwrap().output_names(), ["y"]);
}

#[test]
fn floats_that_decide_a_shape_are_no_parameters() {
    assert!(Case::titled("float shape").model().parameters().is_empty());
    assert!(Case::titled("float scales").model().parameters().keys().eq(["weights"]));
}

#[test]
fn a_constant_waits_on_its_control_inputs() {
    let forge = Forge::default().node("x", "Placeholder", &[], &[("dtype", Type(10))]);
    let forge = forge.node("check", "Assert", &["x"], &[]).waiting_floats("w", "^check", &[3.0]);
    let model = forge.node("y", "Neg", &["w"], &[]).load().unwrap();
    assert!(model.parameters().keys().eq(["w"]));
    assert_eq!(model.run([("x", array![true])]).unwrap(), [Tensor::from(array![-3.0_f32])]);
    check_fails(model.run([("x", array![false])]), "the assertion fails");
    check_fails(value(&model, &named("x", array![false]), "w"), "the assertion fails");
}

#[test]
fn gradients_at_corners_are_tensorflows() {
    let cases: [(_, &[&str], _); _] = [
        ("Relu6", &["x"], array![0.0_f32, 1.0, 0.0]),
        ("Maximum", &["x", "three"], array![0.0, 1.0, 1.0]),
        ("Maximum", &["three", "x"], array![0.0, 0.0, 1.0]),
        ("Minimum", &["x", "three"], array![1.0, 1.0, 0.0]),
        ("ClipByValue", &["x", "three", "three"], array![0.0, 1.0, 0.0]),
    ];
    let inputs = named("x", array![0.0_f32, 3.0, 6.0]);
    for (kind, operands, slopes) in cases {
        let forge = Forge::with_input(&[3]).floats("three", &[], &[3.0]);
        let model = forge.node("y", kind, operands, &[]).load().unwrap();
        let gradients = grad(&inputs, |inputs| value(&model, inputs, "y")?.sum()).unwrap();
        assert_eq!(gradients, named("x", slopes), "{kind} of {operands:?}");
    }
}

#[test]
fn an_old_scalar_placeholder_has_any_shape() {
    assert_eq!(Forge::with_input(&[]).load().unwrap().inputs()[0].shape, None);
    assert_eq!(Case::titled("Fill").model().inputs()[0].shape, Some(Vec::new()));
}

#[test]
fn any_node_can_be_fed() {
    let case = Case::titled("network");
    let model = case.model();
    let hidden = value(&model, &case.inputs, "hidden").unwrap();
    let loss = value(&model, &case.inputs, "loss").unwrap();
    let wide = hidden.to_dtype(DType::F64).unwrap();
    assert_eq!(model.run([("hidden:0", wide)]).unwrap(), std::slice::from_ref(&loss));
    assert_ne!(model.run([("hidden", hidden.sqrt().unwrap())]).unwrap(), [loss]);

    let model = Case::titled("default").model();
    assert!(model.inputs().is_empty());
    let rate = Tensor::scalar(4, DType::I64).unwrap();
    assert_eq!(model.run([("rate", rate)]).unwrap(), [Tensor::scalar(8, DType::F32).unwrap()]);
}

#[test]
fn control_inputs_are_run() {
    let model = Case::titled("checks").model();
    check_fails(model.run([("x0", array![1.0, 2.0, 10.0])]), "the assertion fails");
    check_fails(model.run([("x0", array![1.0, 2.0, f64::NEG_INFINITY])]), "x is wild");
}

#[test]
fn a_stopped_gradient_is_zero() {
    let forge = Forge::with_input(&[2]).node("fixed", "StopGradient", &["x"], &[]);
    let model = forge.node("y", "Mul", &["x", "fixed"], &[]).load().unwrap();
    let inputs = named("x", array![3.0_f32, 5.0]);
    assert_eq!(grad(&inputs, |inputs| value(&model, inputs, "y")?.sum()).unwrap(), inputs);
}

#[test]
fn training_normalises_by_the_biased_variance_and_gives_the_other() {
    let forge =
        Forge::with_input(&[2, 1, 1, 1]).floats("one", &[1], &[1.0]).floats("none", &[0], &[]);
    let operands = ["x", "one", "one", "none", "none"];
    let model = forge.node("y", "FusedBatchNormV3", &operands, &[("is_training", Flag(true))]);
    let model = model.load().unwrap();
    let inputs = named("x", Tensor::from(array![0.0, 200.0]).reshape([2, 1, 1, 1]).unwrap());
    let flat = |name| value(&model, &inputs, name).unwrap().ravel().unwrap();
    assert!(flat("y").allclose(Tensor::from(array![0.0_f32, 2.0]), 0.0, 1e-6).unwrap());
    assert_eq!(flat("y:2"), Tensor::from(array![20_000.0_f32]));
    assert_eq!(model.output_names(), ["y"]);
}

#[test]
fn a_negative_position_is_an_error() {
    let forge = Forge::with_input(&[2]).integers("at", &[1], &[0]);
    let model = forge.node("y", "Gather", &["x", "at"], &[]).load().unwrap();
    let mut inputs = named("x", array![3.0_f32, 5.0]);
    inputs.extend(named("at", array![-1_i64]));
    check_fails(value(&model, &inputs, "y"), "the position -1 is negative");
    check_fails(compile(|inputs| value(&model, inputs, "y")).call(&inputs), "out of");
}

#[test]
fn omitted_values_take_no_memory_at_load() {
    let forge = Forge::default().floats("same", &[1 << 15, 1 << 15], &[2.5]);
    let model = forge.floats("trailing", &[1 << 23], &[1.0, 2.0]).load().unwrap();
    assert!(model.parameters().keys().eq(["same"]));
    assert_eq!(model.parameters()["same"].layout().strides(), [0, 0]);
    let trailing = value(&model, &Named::new(), "trailing").unwrap();
    assert_eq!(trailing.sum().unwrap().item::<f64>().unwrap(), f64::from((1 << 24) - 1));
}

#[test]
fn declared_sizes_keep_to_the_limit() {
    let window = [("strides", Integers(&[1, 40, 40, 1])), ("padding", Text("SAME"))];
    let cases: [(_, &[&str], &[_]); _] = [
        ("Fill", &["square", "one"], &[]),
        ("BroadcastTo", &["one", "square"], &[]),
        ("Tile", &["matrix", "square"], &[]),
        ("Range", &["zero", "many", "step"], &[("Tidx", Type(9))]),
        ("LinSpace", &["one", "one", "many"], &[]),
        ("OneHot", &["zero", "many", "one", "one"], &[]),
        ("Pad", &["matrix", "margins"], &[]),
        ("ScatterNd", &["point", "one", "square"], &[]),
        ("UnsortedSegmentSum", &["one", "zero", "many"], &[]),
        ("ResizeBilinear", &["image", "square"], &[]),
        ("Conv2DBackpropInput", &["square", "image", "image"], &window),
        ("Add", &["column", "row"], &[]),
        ("MatMul", &["column", "row"], &[]),
        ("Pack", &["row"; 40], &[("N", Integer(40))]),
        ("Einsum", &["column", "row"], &[("N", Integer(2)), ("equation", Text("ij,jk->ik"))]),
    ];
    for (kind, operands, settings) in cases {
        let forge = Forge::default()
            .integers("square", &[2], &[40])
            .integers("margins", &[2, 2], &[20])
            .integers("point", &[2], &[0])
            .integers("zero", &[], &[0])
            .integers("step", &[], &[1])
            .integers("many", &[], &[1600])
            .floats("one", &[], &[1.0])
            .floats("matrix", &[1, 1], &[1.0])
            .floats("column", &[40, 1], &[1.0])
            .floats("row", &[1, 40], &[1.0])
            .floats("image", &[1, 1, 1, 1], &[1.0])
            .node("y", kind, operands, settings);
        assert!(value(&forge.load().unwrap(), &Named::new(), "y").unwrap().len() >= 1600, "{kind}");
        let model = Options::new().size_limit(6000).read(&forge.0).unwrap();
        check_fails(value(&model, &Named::new(), "y"), "over the size limit of 6000 bytes");
    }
}

#[test]
fn empty_results_and_temporaries_keep_to_the_limit() {
    let cases: [(_, &[&str], &[_], _); _] = [
        ("ConcatV2", &["empty", "empty", "unit"], &[("N", Integer(2))], "[0, 2000] of f32"),
        ("Pack", &["empty", "empty"], &[("N", Integer(2))], "[2, 0, 1000] of f32"),
        ("SpaceToDepth", &["no image"], &[("block_size", Integer(50))], "[1, 0, 0, 2500] of f32"),
        ("Where", &["ones"], &[], "[1000, 1] of i64"),
        ("OneHot", &["unit", "many", "one", "one"], &[], "[1000] of i64"),
        ("Range", &["one", "far", "one"], &[("Tidx", Type(1))], "[1000] of i64"),
        ("ResizeBicubic", &["image", "wide"], &[], "[4, 500] of f32"),
    ];
    for (kind, operands, settings, text) in cases {
        let forge = Forge::default()
            .integers("unit", &[], &[1])
            .integers("many", &[], &[1000])
            .integers("wide", &[2], &[1, 500])
            .floats("one", &[], &[1.0])
            .floats("far", &[], &[1001.0])
            .floats("ones", &[1000], &[1.0])
            .floats("empty", &[0, 1000], &[])
            .floats("no image", &[1, 0, 0, 1], &[])
            .floats("image", &[1, 1, 1, 1], &[1.0])
            .node("y", kind, operands, settings);
        value(&forge.load().unwrap(), &Named::new(), "y").unwrap();
        let model = Options::new().size_limit(6000).read(&forge.0).unwrap();
        check_fails(value(&model, &Named::new(), "y"), &format!("{text} is over the size limit"));
    }
}

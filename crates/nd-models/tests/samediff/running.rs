//! Inputs, outputs, parameters and gradients.

use nd_graph::check_gradients;
use nd_index::{DType, Result, array, s};
use nd_models::Named;
use nd_tensor::Tensor;

use crate::case::Case;
use crate::forge::Forge;

#[track_caller]
fn check_fails(result: Result<Vec<Tensor>>, text: &str) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(text), "{error}");
}

#[test]
fn a_graph_without_its_labels_ends_at_its_prediction() {
    let case = Case::fixture("perceptron");
    let model = case.model();
    assert_eq!(model.output_names(), ["loss"]);
    assert_eq!(model.output_names_given(&["in0"]), ["prediction"]);
    let first_row = case.inputs["in0"].slice(s![..1]).unwrap();
    let prediction = model.run([("in0", first_row)]).unwrap().remove(0);
    assert!(
        prediction
            .allclose(case.outputs["prediction"].slice(s![..1]).unwrap(), 1e-12, 0.0)
            .unwrap()
    );
}

#[test]
fn only_what_is_needed_is_asked_for() {
    let case = Case::fixture("perceptron");
    let model = case.model();
    let mut parameters = model.parameters().clone();
    parameters.remove("w2").unwrap();
    let outputs = model.apply(&parameters, &case.inputs, &["hidden", "w0", "hidden"]).unwrap();
    assert_eq!(outputs[0], outputs[2]);
    assert_eq!(outputs[1], parameters["w0"]);
    let logits = |parameters: &_| model.apply(parameters, &case.inputs, &["logits"]);
    assert_eq!(logits(&parameters).unwrap(), logits(model.parameters()).unwrap());
    parameters.insert("w9".into(), outputs[1].clone());
    check_fails(logits(&parameters), "there is no parameter \"w9\"");
}

#[test]
fn errors_name_the_input() {
    let model = Case::fixture("perceptron").model();
    let zeros = |shape: &[usize]| Tensor::zeros(shape, DType::F64).unwrap();
    check_fails(model.run(Named::new()), "input in0: f64 [?, 4] is missing");
    check_fails(
        model.run([("in0", zeros(&[2, 5]))]),
        "input in0: f64 [?, 4] cannot take f64 [2, 5]",
    );
    check_fails(model.run([("in0", zeros(&[4]))]), "cannot take f64 [4]");
    check_fails(
        model.run([("x", zeros(&[2, 4]))]),
        "no input \"x\" among (in0: f64 [?, 4]; labels: f64 [?, 3])",
    );
    check_fails(
        model.apply(model.parameters(), &Named::new(), &["y"]),
        "there is no variable \"y\"",
    );
    let uneven = [("in0", zeros(&[2, 4])), ("labels", zeros(&[1, 3]))];
    check_fails(
        model.run(uneven),
        "variable \"loss\" (log_loss): predictions [2, 3] and labels [1, 3] differ",
    );
}

#[test]
fn inputs_are_cast_where_nothing_is_lost() {
    let model = Case::fixture("indexing").model();
    let take = |name: &str, x: Tensor| {
        model.apply(model.parameters(), &[(name.into(), x)].into(), &[name])
    };
    for rows in [array![1_u8, 2].into(), array![1_i64, 2].into(), array![1.0, 2.0].into()] {
        assert_eq!(take("rows", rows).unwrap()[0].view::<i32>().unwrap(), array![1, 2]);
    }
    check_fails(take("rows", array![1.5].into()), "input rows: i32 [?] cannot take f64 [1]");
    check_fails(take("rows", array![1_i64 << 40].into()), "cannot take i64 [1]");
    assert_eq!(take("in1", array![[1, 2]].into()).unwrap()[0].dtype(), DType::F64);
}

#[test]
fn a_slice_may_step_backwards() {
    let case = Case::fixture("indexing");
    let backwards = case.model().apply(&Named::new(), &case.inputs, &["backwards"]).unwrap();
    assert_eq!(backwards[0], case.inputs["in1"].take([3, 1], 0).unwrap());
}

#[test]
fn dropout_gives_the_mean_of_its_draws() {
    let case = Case::fixture("dropout");
    let x = &case.inputs["in0"];
    let outputs = case.model().apply(&Named::new(), &case.inputs, &["plain", "inverted"]).unwrap();
    assert_eq!(outputs, [x * 0.75, x.clone()]);
}

#[test]
fn gradients_match_finite_differences() {
    for family in ["layers", "convolutions", "products"] {
        let case = Case::fixture(family);
        let model = case.model();
        let names = Vec::from_iter(case.outputs.keys().map(String::as_str));
        let total = |parameters: &Named| {
            let outputs = model.apply(parameters, &case.inputs, &names)?;
            outputs.iter().try_fold(Tensor::scalar(0, DType::F64)?, |total, y| {
                total.try_add(y.sin()?.mean()?)
            })
        };
        check_gradients(model.parameters(), total).unwrap();
    }
}

#[test]
fn a_long_chain_runs_whatever_its_order() {
    let mut forge = Forge::with_input("x");
    let array = forge.array(&[1, 2, 1, 0, 1, 99], &[1.0, -2.0]);
    forge.parameter(-1, array);
    (1..=50_000).rev().for_each(|id| forge.operation(id, Some("add"), &[id - 1, -1], &[]));
    let outputs = forge.load().unwrap().run([("x", array![0.5_f32, 0.5])]).unwrap();
    assert_eq!(outputs, [Tensor::from(array![50_000.5_f32, -99_999.5])]);
}

#[test]
fn it_prints_as_a_table() {
    let expected = "\
Input   in0: f64 [?, 4]
Input   labels: f64 [?, 3]
Output  loss

Name        Operation  Parameters  Takes
matmul      matmul             20  in0, w0
add         add                 5  matmul, w1
hidden      tanh                0  add
logits      xw_plus_b          18  hidden, w2, w3
prediction  softmax             0  logits
loss        log_loss            0  prediction, sd_var, labels
43 parameters";
    assert_eq!(Case::fixture("perceptron").model().to_string(), expected);

    let mut forge = Forge::with_input("\x1b[2J");
    forge.operation(1, Some("neg"), &[0], &[]);
    assert!(forge.load().unwrap().to_string().contains("neg                 0  \\u{1b}[2J"));
}

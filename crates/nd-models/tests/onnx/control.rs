//! Branches, loops, sequences and functions.

use nd_graph::{compile, grad};
use nd_index::{DType, array};
use nd_models::Named;
use nd_tensor::Tensor;

use crate::write::{Message, assert_fails, floats, function, graph, integers, new, node, scalar};

/// Multiplies `x` by `w`, `trips` times, and keeps each product.
pub(crate) fn powers(trips: i64) -> Message {
    let body = graph("i go s", [node("Mul", "s w", "t")], "go t t");
    let nodes = [node("Loop", "n _ x", "y all").body("body", body)];
    graph("x", nodes, "y all").with("n", scalar(trips)).with("w", floats(&[2.0, 3.0])).model(18)
}

/// Doubles the even elements of `x`, and negates the others, by way of a sequence.
pub(crate) fn alternating() -> Message {
    let even = graph("", [node("Mul", "item two", "doubled")], "doubled");
    let odd = graph("", [node("Neg", "item", "negated")], "negated");
    let steps = [
        node("Gather", "x i", "item"),
        node("Mod", "item two", "is_odd"),
        node("If", "is_odd", "new").body("then_branch", odd).body("else_branch", even),
        node("SequenceInsert", "list new", "longer"),
    ];
    let nodes = [
        node("Size", "x", "n"),
        node("SequenceEmpty", "", "none").int("dtype", 7),
        node("Loop", "n _ none", "all").body("body", graph("i go list", steps, "go longer")),
        node("ConcatFromSequence", "all", "y").int("axis", 0).int("new_axis", 1),
    ];
    graph("x", nodes, "y").with("two", scalar(2)).model(18)
}

/// Calls a function that joins `x` to itself, along its default axis and then along another.
pub(crate) fn doubling() -> Message {
    let join = node("Concat", "x x", "y").attribute("axis", 2, new().bytes(21, "along"));
    let default = new().bytes(1, "along").number(3, 0).number(20, 2);
    let nodes = [node("Twice", "x", "a").local(), node("Twice", "a", "y").local().int("along", 1)];
    graph("x", nodes, "y").model(18).bytes(25, function("Twice", [join]).bytes(11, default))
}

#[test]
fn a_loop_carries_a_state_and_stacks_rows() {
    let outputs = powers(3).load().unwrap().run([("x", floats(&[1.0, 1.0]))]).unwrap();
    assert_eq!(
        outputs,
        [floats(&[8.0, 27.0]), array![[2_f32, 3.0], [4.0, 9.0], [8.0, 27.0]].into()]
    );
    let outputs = powers(0).load().unwrap().run([("x", floats(&[1.0, 5.0]))]).unwrap();
    assert_eq!(outputs, [floats(&[1.0, 5.0]), floats(&[])]);
}

#[test]
fn a_counted_loop_compiles_with_its_gradient() {
    let model = powers(3).load().unwrap();
    let inputs = Named::from([("x".into(), floats(&[1.0, 10.0]))]);
    let loss = |parameters: &Named| model.apply(parameters, &inputs, &["y"])?[0].sum();
    let gradient = compile(|parameters: &Named| grad(parameters, loss));
    assert_eq!(gradient.call(model.parameters()).unwrap()["w"], floats(&[12.0, 270.0]));
}

#[test]
fn a_loop_stops_when_its_condition_fails() {
    let steps = [node("Add", "s s", "t"), node("Less", "t most", "on")];
    let nodes = [
        node("Less", "x most", "start"),
        node("Loop", "_ start x", "y").body("body", graph("i go s", steps, "on t")),
    ];
    let model = graph("x", nodes, "y").with("most", scalar(100)).model(18).load().unwrap();
    for (x, y) in [(3, 192), (500, 500)] {
        assert_eq!(model.run([("x", scalar(x))]).unwrap(), [scalar(y)]);
    }
}

#[test]
fn a_branch_within_a_loop_sees_both_graphs_around_it() {
    let model = alternating().load().unwrap();
    assert_eq!(model.run([("x", integers(&[1, 2, 4, 7]))]).unwrap(), [integers(&[-1, 4, 8, -7])]);
}

#[test]
fn sequences_are_cut_mapped_and_edited() {
    let nodes = [
        node("SplitToSequence", "x two", "parts"),
        node("SequenceMap", "parts two", "scaled")
            .body("body", graph("part by", [node("Mul", "part by", "z")], "z")),
        node("SequenceErase", "scaled zero", "rest"),
        node("SequenceLength", "rest", "count"),
        node("SequenceAt", "rest zero", "first"),
    ];
    let model = graph("x", nodes, "count first").with("two", scalar(2)).with("zero", scalar(0));
    let outputs = model.model(18).load().unwrap().run([("x", integers(&[1, 2, 3, 4, 5]))]);
    assert_eq!(outputs.unwrap(), [scalar(2), integers(&[6, 8])]);
}

#[test]
fn a_scan_follows_its_axes_and_directions() {
    let scan = node("Scan", "zeros x", "total all")
        .body("body", graph("s item", [node("Add", "s item", "t")], "t t"))
        .int("num_scan_inputs", 1)
        .ints("scan_input_axes", &[1])
        .ints("scan_input_directions", &[1])
        .ints("scan_output_axes", &[-1])
        .ints("scan_output_directions", &[1]);
    let model =
        graph("x", [scan], "all").with("zeros", integers(&[0, 0])).model(18).load().unwrap();
    let outputs = model.run([("x", array![[1_i64, 2, 3], [10, 20, 30]])]).unwrap();
    assert_eq!(outputs, [array![[6_i64, 5, 3], [60, 50, 30]].into()]);
}

#[test]
fn a_function_takes_attributes_from_its_call_or_its_defaults() {
    let x = Tensor::zeros([1, 3], DType::F32).unwrap();
    let outputs = doubling().load().unwrap().run([("x", x)]).unwrap();
    assert_eq!(outputs[0].shape(), [2, 6]);
    let call = graph("x", [node("Same", "x", "y").local().int("along", 1)], "y");
    let same = function("Same", [node("Identity", "x", "y")]);
    assert_fails(call.model(18).bytes(25, same).load(), "no attribute \"along\"");
}

#[test]
fn shapes_that_depend_on_data_run_and_differentiate_but_do_not_compile() {
    let nodes = [
        node("Mul", "x w", "scaled"),
        node("Relu", "scaled", "positive"),
        node("NonZero", "positive", "places"),
        node("Gather", "scaled places", "y"),
    ];
    let model = graph("x", nodes, "y").with("w", floats(&[1.0; 3])).model(18).load().unwrap();
    let inputs = Named::from([("x".into(), floats(&[2.0, -1.0, 5.0]))]);
    let loss = |parameters: &Named| model.apply(parameters, &inputs, &["y"])?[0].sum();
    assert_eq!(grad(model.parameters(), loss).unwrap()["w"], floats(&[2.0, 0.0, 5.0]));
    assert_fails(compile(loss).call(model.parameters()), "NonZero");
}

//! Mistakes that other importers have made. The values are ONNX Runtime's, or exact.

use nd_index::{DType, array};
use nd_tensor::Tensor;

use crate::write::{Message, floats, graph, integers, node, scalar};

/// The operands are `a`, `b` and so on, and the result is `y`.
#[track_caller]
fn result<const N: usize>(opset: i64, node: Message, operands: [Tensor; N]) -> Tensor {
    let add = |graph: Message, (name, value)| graph.with(name, value);
    let graph = ["a", "b", "c", "d"].into_iter().zip(operands).fold(graph("", [node], "y"), add);
    graph.model(opset).evaluate().unwrap()
}

#[test]
fn reflection_leaves_out_the_edge() {
    let pad = node("Pad", "a b", "y").text("mode", "reflect");
    let y = result(18, pad, [floats(&[1.0, 2.0, 3.0, 4.0]), integers(&[2, 0])]);
    assert_eq!(y, floats(&[3.0, 2.0, 1.0, 2.0, 3.0, 4.0]));
}

#[test]
fn negative_indices_count_from_the_end() {
    let y = result(18, node("Gather", "a b", "y"), [integers(&[10, 20, 30]), scalar(-1)]);
    assert_eq!(y, scalar(30));
    let operands = [array![[1, 2], [3, 4]].into(), array![[-1, 0]].into()];
    assert_eq!(result(18, node("GatherND", "a b", "y"), operands), integers(&[3]));
}

#[test]
fn one_hot_has_off_before_on() {
    let y =
        result(18, node("OneHot", "a b c", "y"), [integers(&[1]), scalar(3), integers(&[2, 5])]);
    assert_eq!(y, array![[2_i64, 5, 2]].into());
}

#[test]
fn a_slice_takes_a_negative_axis() {
    let x = array![[1, 2, 3], [4, 5, 6]].into();
    let operands = [x, integers(&[1]), integers(&[3]), integers(&[-1])];
    let y = result(18, node("Slice", "a b c d", "y"), operands);
    assert_eq!(y, array![[2_i64, 3], [5, 6]].into());
}

#[test]
fn flatten_always_gives_a_matrix() {
    for (axis, shape) in [(0, [1, 6]), (2, [2, 3]), (3, [6, 1])] {
        let x = Tensor::zeros([2, 1, 3], DType::F32).unwrap();
        assert_eq!(result(18, node("Flatten", "a", "y").int("axis", axis), [x]).shape(), shape);
    }
}

#[test]
fn einsum_sums_beside_an_axis_of_one() {
    let einsum = node("Einsum", "a", "y").text("equation", "ba->a");
    assert_eq!(result(18, einsum, [array![[1.0], [2.0]].into()]), floats(&[3.0]));
}

#[test]
fn a_small_sigmoid_keeps_its_sign_and_size() {
    let exact = 1.0 / (1.0 + 20_f64.exp());
    for (output, exact) in [("s", exact), ("y", -20.0 * exact)] {
        let nodes = [node("Sigmoid", "x", "s"), node("Mul", "x s", "y")];
        let model = graph("", nodes, output).with("x", floats(&[-20.0; 67])).model(18);
        let y = model.evaluate().unwrap().cast::<f64>().unwrap();
        assert!(y.iter().all(|y| (y / exact - 1.0).abs() < 1e-6), "{y}");
    }
}

#[test]
fn softmax_flattens_before_opset_13() {
    for (opset, share) in [(11, 0.25), (13, 0.5)] {
        let x = Tensor::zeros([1, 2, 2], DType::F32).unwrap();
        let y = result(opset, node("Softmax", "a", "y").int("axis", 1), [x]);
        assert_eq!(y, Tensor::full([1, 2, 2], share, DType::F32).unwrap());
    }
}

#[test]
fn random_nodes_differ_from_each_other_and_not_between_runs() {
    let draw = |output| node("RandomNormal", "", output).ints("shape", &[4000]);
    let model = graph("", [draw("a"), draw("b")], "a b").model(18).load().unwrap();
    let run = || model.run(nd_models::Named::new()).unwrap();
    let drawn = run();
    assert_eq!(drawn, run());
    assert_ne!(drawn[0], drawn[1]);
    let power: f64 = drawn[0].square().unwrap().mean().unwrap().item().unwrap();
    assert!((power - 1.0).abs() < 0.1, "{power}");
}

#[test]
fn a_random_node_draws_anew_in_each_iteration() {
    let draw = node("RandomUniform", "", "row").ints("shape", &[4]);
    let nodes = [node("Loop", "n _", "rows").body("body", graph("i go", [draw], "go row"))];
    let model = graph("", nodes, "rows").with("n", crate::write::scalar(3)).model(18);
    let rows = model.evaluate().unwrap();
    assert_eq!(rows, model.evaluate().unwrap());
    let row = |number| rows.index_axis(number, 0).unwrap();
    assert!(row(0) != row(1) && row(1) != row(2) && row(0) != row(2), "{rows}");
}

#[test]
fn a_short_attention_mask_broadcasts_until_opset_24_pads_it() {
    let attend = |opset| {
        let queries = Tensor::zeros([1, 1, 1, 1], DType::F32).unwrap();
        let keys = Tensor::zeros([1, 1, 2, 1], DType::F32).unwrap();
        let values = floats(&[2.0, 4.0]).reshape([1, 1, 2, 1]).unwrap();
        let mask = floats(&[0.0]).reshape([1, 1]).unwrap();
        let nodes = [node("Attention", "q k v m", "y")];
        let given = graph("", nodes, "y").with("q", queries).with("k", keys);
        given.with("v", values).with("m", mask).model(opset).evaluate().unwrap().item::<f64>()
    };
    assert_eq!([attend(23).unwrap(), attend(24).unwrap()], [3.0, 2.0]);
}

#[test]
fn the_highest_import_of_the_standard_operators_counts() {
    // Before opset 13, `Softmax` would flatten the last two axes into one.
    let x = Tensor::zeros([1, 2, 2], DType::F32).unwrap();
    let older = graph("", [node("Softmax", "x", "y")], "y").with("x", x).model(11);
    let y = older.bytes(8, crate::write::new().number(2, 13)).evaluate().unwrap();
    assert_eq!(y.reshape([4]).unwrap(), floats(&[0.5; 4]));
}

#[test]
fn with_ceil_mode_the_only_window_may_hang_over() {
    for (operator, wanted) in [("MaxPool", 6.0_f32), ("AveragePool", 3.0)] {
        let pool = node(operator, "a", "y")
            .ints("kernel_shape", &[3, 3])
            .ints("strides", &[2, 2])
            .int("ceil_mode", 1);
        let y = result(18, pool, [array![[[[1.0_f32, 2.0], [3.0, 6.0]]]].into()]);
        assert_eq!(y, array![[[[wanted]]]].into());
    }
}

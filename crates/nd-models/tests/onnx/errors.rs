//! What is refused, and in what words.

use nd_index::DType;
use nd_models::Options;
use nd_tensor::Tensor;

use crate::write::{FLOAT, Message, assert_fails, function, graph, header, new, node};

fn single(node: Message, opset: i64) -> Message {
    graph("x", [node], "y").model(opset)
}

#[test]
fn all_missing_operators_are_listed() {
    let branch = || graph("", [node("Whirl", "x", "w")], "w");
    let nodes = [
        node("Twirl", "x", "a"),
        node("Gelu", "a", "b").bytes(7, "com.example"),
        node("If", "b", "c").body("then_branch", branch()).body("else_branch", branch()),
        node("Used", "c", "y").local(),
    ];
    let functions =
        [function("Used", [node("Swirl", "x", "y")]), function("Unused", [node("Curl", "x", "y")])];
    let error = graph("x", nodes, "y").model(18).each(25, functions).load().unwrap_err();
    assert_eq!(
        error.to_string(),
        "load: these operators are not supported: Swirl, Twirl, Whirl, com.example.Gelu"
    );
}

#[test]
fn nodes_that_are_not_understood_are_refused() {
    let rows = [
        (node("Relu", "x", "y").int("leak", 1), "node \"y\" (Relu): attribute \"leak\""),
        (node("Squeeze", "x", "y").ints("axes", &[0]), "\"axes\" is not supported in opset 18"),
        (node("Pad", "x x", "y").text("mode", "mirror"), "mode \"mirror\" is not supported"),
        (node("ArgMax", "x", "y").int("keepdims", 2), "\"keepdims\" must be 0 or 1"),
        (node("Flatten", "x", "y").text("axis", "1"), "\"axis\" must be an integer"),
        (node("Flatten", "x", "y").int("axis", 1).int("axis", 0), "is given twice"),
        (node("Concat", "x x", "y"), "\"axis\" is missing"),
        (node("Cast", "x", "y").int("to", 17), "element type float8e4m3fn"),
        (node("Add", "_ x", "y"), "input 0 is missing"),
        (node("Relu", "x x", "y"), "takes at most 1"),
        (node("Relu", "z", "y"), "\"z\" is not defined"),
        (node("Relu", "y", "y"), "cycle"),
        (node("Relu", "x", "x"), "\"x\" is defined twice"),
    ];
    for (node, wanted) in rows {
        assert_fails(single(node, 18).load(), wanted);
    }
}

#[test]
fn unknown_opsets_are_refused() {
    for opset in [6, 30] {
        let wanted = format!("opset {opset} is not supported");
        assert_fails(single(node("Relu", "x", "y"), opset).load(), &wanted);
    }
}

#[test]
fn tensors_that_we_cannot_hold_are_refused() {
    let rows = [
        (header("w", 8, &[1]), "tensor \"w\": the element type string"),
        (header("w", 22, &[2]).bytes(9, [0]), "element type int4"),
        (header("w", FLOAT, &[1 << 20]).bytes(9, [0; 4]), "needs 4194304 bytes, and has 4"),
        (header("w", FLOAT, &[3]), "needs 12 bytes, and has 0"),
        (header("w", FLOAT, &[-1]), "no shape"),
        (header("w", FLOAT, &[1 << 40, 1 << 40]), "no shape"),
    ];
    for (tensor, wanted) in rows {
        assert_fails(graph("", [], "w").bytes(5, tensor).model(18).load(), wanted);
    }
    assert_fails(graph("", [], "w").bytes(15, new()).model(18).load(), "sparse");
}

#[test]
fn a_wrong_input_is_named_with_what_it_should_be() {
    let relu = graph("", [node("Relu", "x", "y")], "y").input("x", FLOAT, &[-1, 3]);
    let model = relu.model(18).load().unwrap();
    let run = |shape| model.run([("x", Tensor::zeros(shape, DType::F32).unwrap())]);
    assert_eq!(run([5, 3]).unwrap()[0].shape(), [5, 3]);
    assert_fails(run([5, 4]), "input x: f32 [?, 3] cannot take f32 [5, 4]");
}

#[test]
fn other_files_are_not_taken_for_onnx() {
    let is_onnx = |bytes: &[u8]| match Options::new().read(bytes) {
        Ok(model) => model.format() == "ONNX",
        Err(error) => error.to_string().contains("ONNX"),
    };
    let model = single(node("Relu", "x", "y"), 18).0;
    assert!(is_onnx(&model));
    assert!(is_onnx(&model[..model.len() / 2]));
    let tensorflow = new().bytes(1, new().bytes(1, "x").bytes(2, "Placeholder"));
    for other in [&tensorflow.0[..], b"", b"\x08\x07", b"\x93NUMPY\x01\x00", b"a,b\n1,2\n"] {
        assert!(!is_onnx(other), "{other:?}");
    }
}

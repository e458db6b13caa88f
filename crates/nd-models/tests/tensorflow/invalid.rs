//! Graphs that load, and whose operands do not fit.

use nd_models::{Named, Options};

use crate::forge::Forge;
use crate::forge::Setting::{self, Integer, Integers, Text, Type};
use crate::running::check_fails;

/// An operation, its operands, its attributes and a part of its error.
type Row<'a> = (&'a str, &'a [&'a str], &'a [(&'a str, Setting<'a>)], &'a str);

#[track_caller]
fn check(rows: &[Row<'_>]) {
    for (kind, operands, settings, text) in rows {
        let forge = Forge::default()
            .floats("single", &[1], &[1.0])
            .floats("pair", &[2], &[1.0])
            .floats("row", &[1, 2], &[1.0])
            .floats("column", &[2, 1], &[1.0])
            .floats("square", &[2, 2], &[1.0])
            .floats("slab", &[1, 2, 2], &[1.0])
            .floats("cube", &[2, 2, 2], &[1.0])
            .floats("pixel", &[1, 1, 1, 1], &[1.0])
            .floats("deep", &[1, 1, 3, 1], &[1.0])
            .floats("wide", &[3, 3, 1, 1], &[1.0])
            .floats("vast", &[1 << 31], &[1.0])
            .integers("two", &[], &[2])
            .integers("ids", &[2], &[2, -1])
            .integers("points", &[2, 1], &[0, 1])
            .integers("margins", &[1, 2], &[2, 0])
            .integers("whole pixel", &[1, 1, 1, 1], &[1])
            .node("mask", "IsNan", &["row"], &[])
            .node("y", kind, operands, settings);
        let model = Options::new().size_limit(1 << 33).read(&forge.0).unwrap();
        check_fails(model.apply(model.parameters(), &Named::new(), &["y"]), text);
    }
}

#[test]
fn dtypes_are_not_promoted() {
    check(&[
        ("AddV2", &["two", "pair"], &[], "operand 1 is f32, not i64"),
        ("Neg", &["pair"], &[("T", Type(2))], "operand 0 is f32, not f64"),
        ("Cast", &["pair"], &[("SrcT", Type(3)), ("DstT", Type(2))], "operand 0 is f32, not i32"),
        ("Reshape", &["single", "single"], &[], "operand 1 is f32, not an integer"),
        ("SelectV2", &["pair", "pair", "pair"], &[], "operand 0 is f32, not bool"),
    ]);
}

#[test]
fn shapes_broadcast_only_where_tensorflows_do() {
    let product = [("N", Integer(2)), ("equation", Text("ij,jk->ik"))];
    check(&[
        ("AddN", &["column", "pair"], &[("N", Integer(2))], "the shapes [2, 1] and [2] differ"),
        ("Select", &["mask", "square", "square"], &[], "the shapes [1, 2] and [2, 2] differ"),
        ("Select", &["mask", "row", "pair"], &[], "the shapes [1, 2] and [2] differ"),
        ("ClipByValue", &["square", "pair", "pair"], &[], "the shapes [2, 2] and [2] differ"),
        ("MatMul", &["cube", "square"], &[], "are not both matrices"),
        ("BatchMatMul", &["cube", "slab"], &[], "differ in their batches"),
        ("BiasAdd", &["square", "row"], &[], "a bias of shape [1, 2] does not fit"),
        ("BiasAdd", &["pair", "pair"], &[], "a bias of shape [2] does not fit [2]"),
        ("Einsum", &["column", "square"], &product, "the label j has the lengths 1 and 2"),
        ("ScatterNd", &["points", "single", "two"], &[], "updates of shape [1] do not fit"),
        ("TensorScatterAdd", &["square", "points", "pair"], &[], "updates of shape [2] do not fit"),
    ]);
}

#[test]
fn values_out_of_range_are_errors() {
    check(&[
        ("InvertPermutation", &["ids"], &[], "no permutation of 0..2"),
        ("Pow", &["two", "ids"], &[], "an integer cannot be raised to the power -1"),
        ("MirrorPad", &["pair", "margins"], &[("mode", Text("REFLECT"))], "too long to mirror"),
        ("MirrorPad", &["single", "margins"], &[("mode", Text("SYMMETRIC"))], "too long to mirror"),
        ("UnsortedSegmentSum", &["pair", "ids", "two"], &[], "the id 2 is not among 2 segments"),
        ("Shape", &["vast"], &[], "2147483648 is too large for i32"),
        ("Size", &["vast"], &[], "2147483648 is too large for i32"),
    ]);
}

#[test]
fn filters_must_fit_their_images() {
    let window = [("strides", Integers(&[1; 4])), ("padding", Text("VALID"))];
    check(&[
        (
            "DepthwiseConv2dNative",
            &["pixel", "deep"],
            &window,
            "takes 3 channels, and the image has 1",
        ),
        ("Conv2D", &["pixel", "wide"], &window, "a window of [3, 3] is larger than the image"),
        ("Conv2D", &["whole pixel"; 2], &window, "a convolution of i64 is not supported"),
    ]);
}

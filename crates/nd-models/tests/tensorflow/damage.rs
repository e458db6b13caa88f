//! Files that are refused, or damaged.

use nd_index::{ErrorKind, Result};
use nd_models::{Model, Options};
use nd_random::Rng;

use crate::case::Case;
use crate::forge::Forge;
use crate::forge::Setting::{Flag, Integer, Integers, Text, Type};

#[track_caller]
fn check_refused(result: Result<Model>, text: &str) {
    let error = result.map(drop).unwrap_err();
    assert!(error.to_string().contains(text), "{error}");
    assert_eq!(error.kind(), &ErrorKind::Format);
}

#[test]
fn all_missing_operations_are_listed() {
    let forge = Forge::with_input(&[1]).node("a", "Svd", &["x"], &[]).node("b", "Neg", &[], &[]);
    let forge = forge.node("c", "DecodeJpeg", &[], &[]).node("d", "Svd", &["x"], &[]);
    check_refused(forge.load(), "these operations are not supported: DecodeJpeg, Svd");
    check_refused(
        forge.node("e", "Switch", &["x", "x"], &[]).node("f", "Merge", &["e:1"], &[]).load(),
        "with control flow among them, are not supported: DecodeJpeg, Merge, Svd, Switch",
    );
}

#[test]
fn other_files_are_not_taken_for_graphs() {
    let files: [&[u8]; _] = [
        b"",
        b"\n",
        b"\n1,2,3\n4,5,6\n",
        &[b'\n'; 300],
        &b"\n#\n\ta comment".repeat(20),
        b"\n\x03\n\x01x",
    ];
    for bytes in files {
        check_refused(Options::new().read(bytes), "no model");
    }
}

#[test]
fn tensorflows_other_files_are_to_be_frozen() {
    let files: [&[u8]; _] = [
        b"\x08\x01\x12\x04\x0a\x02\x22\x00",
        b"node {\n  name: \"x\"\n}\n",
        b"# A comment.\n\nsaved_model_schema_version: 1\n",
    ];
    for bytes in files {
        check_refused(Options::new().read(bytes), "freeze it, and save it as a binary GraphDef");
    }
}

#[test]
fn strings_can_only_be_messages() {
    let forge = || Forge::with_input(&[1]).text("s");
    check_refused(forge().node("y", "Neg", &["s"], &[]).load(), "\"s\" holds strings");
    check_refused(forge().node("y", "Assert", &["s", "s"], &[]).load(), "\"s\" holds strings");
    forge().node("y", "Assert", &["x", "s"], &[]).load().unwrap();
}

#[test]
fn a_small_file_cannot_list_millions_of_inputs() {
    let waiting = |forge: Forge, count| forge.node("y", "NoOp", &vec![""; count], &[]);
    check_refused(waiting(Forge::default(), 200_000).load(), "has more than 131072 fields");
    let forge = [100_000; 7].into_iter().fold(Forge::default(), waiting);
    check_refused(forge.load(), "too many nodes and inputs for its size");
}

#[test]
fn bad_nodes_are_refused() {
    let strides = |list| [("strides", Integers(list)), ("padding", Text("VALID"))];
    let dilated = [("ksize", Integers(&[1; 4])), ("dilations", Integers(&[1, 2, 2, 1]))];
    let dilated = Vec::from_iter(strides(&[1; 4]).into_iter().chain(dilated));
    let cases: [(_, &[&str], &[_], _); _] = [
        ("Neg", &["y"], &[], "variable \"y\" depends on a cycle"),
        ("Neg", &["x", "^y"], &[], "depends on a cycle"),
        ("Neg", &["x:1"], &[], "node \"y\" (Neg): there is no \"x:1\""),
        ("Neg", &["x", "^z"], &[], "there is no \"^z\""),
        ("Neg", &["x", "x"], &[], "it cannot take 2 operands"),
        ("Neg", &["x"], &[("twice", Flag(true))], "the attribute \"twice\" is not understood"),
        ("Neg", &["x"], &[("T", Type(7))], "strings are not supported"),
        ("LeakyRelu", &["x"], &[("alpha", Integer(1))], "\"alpha\" is not understood"),
        ("Cast", &["x"], &[], "the attribute \"DstT\" is missing"),
        ("Cast", &["x"], &[("DstT", Type(19)), ("Truncate", Flag(true))], "truncates"),
        ("BiasAdd", &["x", "x"], &[("data_format", Text("HWNC"))], "data_format \"HWNC\""),
        ("Conv2D", &["x", "x"], &strides(&[2, 1, 1, 1]), "strides [2, 1, 1, 1] are not supported"),
        ("Conv2D", &["x", "x"], &strides(&[1, 0, 1, 1]), "strides [1, 0, 1, 1] are not supported"),
        ("Conv2D", &["x", "x"], &[("padding", Text("EXPLICIT"))], "explicit_paddings []"),
        ("MaxPool", &["x"], &strides(&[1, 1, 1, 2]), "not across the batch or the channels"),
        ("MaxPool", &["x"], &[], "the attribute \"padding\" is missing"),
        ("MirrorPad", &["x", "x"], &[], "the attribute \"mode\" is missing"),
        ("AvgPool", &["x"], &dilated, "\"dilations\" is not understood"),
        ("AvgPool", &["x"], &[("padding", Text("EXPLICIT"))], "\"EXPLICIT\" is not understood"),
        ("Einsum", &["x"], &[("equation", Text("i->ii"))], "a label twice in the result"),
        ("AddN", &["x"], &[("N", Integer(2))], "it cannot take 1 operands"),
        ("Unpack", &["x"], &[("num", Integer(-1))], "-1 is no length"),
        ("Unpack", &["x"], &[("num", Integer(1 << 30))], "1073741824 results are more than"),
    ];
    for (kind, operands, settings, text) in cases {
        check_refused(Forge::with_input(&[1]).node("y", kind, operands, settings).load(), text);
    }
    check_refused(Forge::with_input(&[1]).floats("x", &[], &[]).load(), "\"x\" is used twice");
    Forge::with_input(&[1]).node("y", "Neg", &["x"], &[("_note", Flag(true))]).load().unwrap();
}

#[test]
fn shapes_are_checked_against_the_values() {
    let cases = [
        (Forge::default().float_bytes("w", &[5], &[0; 16]), "[5] of f32 does not fit its 16 bytes"),
        (Forge::default().float_bytes("w", &[1 << 40; 2], &[0; 4]), "does not fit its 4 bytes"),
        (Forge::default().floats("w", &[1], &[1.0, 2.0]), "cannot hold its 2 values"),
        (Forge::default().floats("w", &[-2], &[1.0]), "-2 is no length"),
        (Forge::default().floats("w", &[1 << 40], &[1.0]), "over the size limit"),
        (Forge::default().floats("w", &[1; 65], &[1.0]), "above 64"),
    ];
    for (forge, text) in cases {
        check_refused(forge.load(), text);
    }
}

#[test]
fn a_small_file_cannot_declare_millions_of_results() {
    let unpack = |forge: Forge, k| {
        forge.node(&format!("y{k}"), "Unpack", &["x"], &[("num", Integer(60_000))])
    };
    check_refused((0..100).fold(Forge::with_input(&[1]), unpack).load(), "too many results");
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let negate =
        |forge: Forge, k: u32| forge.node(&format!("n{k}"), "Neg", &[&format!("n{}", k + 1)], &[]);
    let forge = (0..50_001).fold(Forge::default(), negate).floats("n50001", &[], &[2.0]);
    let outputs = forge.load().unwrap().run(nd_models::Named::new()).unwrap();
    assert_eq!(outputs[0].item::<f32>().unwrap(), -2.0);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let graph = Forge::default().floats("w", &[100], &[1.0; 100]).0;
    for len in 20..graph.len() {
        check_refused(Options::new().read(&graph[..len]), "cut short");
    }
}

#[test]
fn changed_bytes_cause_no_panic() {
    let mut rng = Rng::new(1);
    let options = Options::new().size_limit(1 << 20);
    let mut ran = 0;
    for case in Case::all() {
        for &draw in rng.integers(100, 0..8 * case.graph.len() as u64).unwrap().iter() {
            let mut graph = case.graph.clone();
            graph[draw as usize / 8] ^= 1 << (draw % 8);
            let Ok(model) = options.read(&graph) else { continue };
            assert!(model.to_string().ends_with("parameters"));
            ran += usize::from(model.run(case.inputs.clone()).is_ok());
        }
    }
    assert!((1000..20_000).contains(&ran), "{ran} were run");
}

//! Files that are refused, or damaged.

use nd_index::{ErrorKind, Result};
use nd_models::{Model, Options};
use nd_random::Rng;

use crate::case::Case;
use crate::forge::Forge;

#[track_caller]
fn check_refused(result: Result<Model>, text: &str) {
    let error = result.map(drop).unwrap_err();
    assert!(error.to_string().contains(text), "{error}");
    assert_eq!(error.kind(), &ErrorKind::Format);
}

#[test]
fn all_missing_operations_are_listed() {
    let graph = Case::fixture("refused").graph;
    check_refused(
        Options::new().read(&graph),
        "not supported: distribution_gaussian, listdiff, merge, switch",
    );
}

#[test]
fn other_files_are_not_taken_for_graphs() {
    let npy = b"\x93NUMPY\x01\x00\x76\x00{'descr': '<f4', 'fortran_order': False, 'shape': (0,), }";
    let files: [&[u8]; _] =
        [b"", b"\x04\0\0\0", b"1,2,3\n4,5,6\n", npy, &[0; 512], &[4, 0, 0, 0].repeat(64)];
    for bytes in files {
        check_refused(Options::new().read(bytes), "no model");
    }
}

#[test]
fn bad_operations_are_refused() {
    let cases: [(_, &[i32], &[i64], _); _] = [
        (None, &[0], &[], "schema of 2018"),
        (Some("neg"), &[1], &[], "variable \"v1\" depends on a cycle"),
        (Some("neg"), &[9], &[], "no variable has the id (9, 0)"),
        (
            Some("neg"),
            &[0, 0],
            &[],
            "operation \"n1\" (neg): its form with 2 operands is not supported",
        ),
        (Some("softmax"), &[0], &[1, 7], "the integer attribute 7 is not understood"),
        (Some("hinge_loss"), &[0, 0, 0], &[4], "the reduction 4 is not understood"),
        (Some("conv1d"), &[0, 0], &[1, 1, 0, 1, 0, 0, 3], "the weights format 3 is not understood"),
        (Some("conv2d"), &[0, 0], &[1, 1], "an integer attribute is missing"),
        (Some("split"), &[0], &[1 << 30], "makes 1073741824 parts, but has 1 results"),
        (Some("a\nb"), &[0], &[], "not supported: a\\nb"),
    ];
    for (kind, operands, integers, text) in cases {
        let mut forge = Forge::with_input("x");
        forge.operation(1, kind, operands, integers);
        check_refused(forge.load(), text);
    }
}

#[test]
fn shapes_are_checked_against_the_bytes() {
    let cases: [(&[i64], &str); _] = [
        (&[1, 5, 1, 0, 1, 99], "variable \"v1\": shape [5] of f32 needs more than its 16 bytes"),
        (&[2, 1 << 15, 1 << 15, 1 << 15, 1, 0, 1, 99], "needs more than its 16 bytes"),
        (&[2, 1 << 40, 1 << 40, 1 << 40, 1, 0, 1, 99], "shape is damaged"),
        (&[2, 2, 2, 0, 1, 0, 1, 99], "strides leave gaps"),
        (&[1, -4, 1, 0, 1, 99], "shape is damaged"),
        (&[9, 4], "shape is damaged"),
    ];
    for (shape_info, text) in cases {
        let mut forge = Forge::default();
        let array = forge.array(shape_info, &[0.0; 4]);
        forge.parameter(1, array);
        check_refused(forge.load(), text);
    }
}

#[test]
fn one_buffer_does_not_fill_many_variables() {
    let mut forge = Forge::default();
    let array = forge.array(&[1, 50_000, 1, 0, 1, 99], &[0.0; 50_000]);
    (0..100).for_each(|id| forge.parameter(id, array));
    check_refused(forge.load(), "far more than its size");
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let graph = Case::fixture("convnet").graph;
    // The last bytes end a string, and are not read.
    for len in 0..graph.len() - 8 {
        assert!(Options::new().read(&graph[..len]).is_err(), "{len} bytes");
    }
}

#[test]
fn changed_bytes_cause_no_panic() {
    let mut rng = Rng::new(1);
    let mut loaded = 0;
    for family in ["convnet", "transformer", "layers", "images", "indexing", "shapes", "products"] {
        let case = Case::fixture(family);
        for _ in 0..150 {
            let mut graph = case.graph.clone();
            for &position in rng.integers(3, 0..graph.len() as u64).unwrap().iter() {
                graph[position as usize] ^= 1 << (position % 3);
            }
            let Ok(model) = Options::new().read(&graph) else { continue };
            loaded += 1;
            assert!(model.to_string().ends_with("parameters"));
            drop(model.run(case.inputs.clone()));
        }
    }
    assert!((100..1000).contains(&loaded), "{loaded} were loaded");
}

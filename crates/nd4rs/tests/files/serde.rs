//! Arrays within other documents.

use nd4rs::io::nd4j;
use nd4rs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{from_str, from_value, to_string, to_value};

use crate::fixture;
use crate::samples::{LAYOUTS, bits, sample};

#[test]
fn json_keeps_every_sample_whatever_the_order_of_keys() {
    let samples = DType::ALL.iter().flat_map(|&dtype| LAYOUTS.map(|layout| sample(dtype, layout)));
    for array in samples.flatten() {
        let in_order: AnyArray = from_str(&to_string(&array).unwrap()).unwrap();
        let sorted: AnyArray = from_value(to_value(&array).unwrap()).unwrap();
        assert_eq!([bits(&in_order), bits(&sorted)], [bits(&array), bits(&array)]);
    }
    // Rounded first to f64, the shortest digits of this f32 would give its neighbour.
    let awkward = array![7.038531e-26_f32];
    assert_eq!(from_str::<Array<f32>>(&to_string(&awkward).unwrap()).unwrap(), awkward);
}

#[test]
fn version_1_keeps_opening() {
    let stored: Array<f32> = serde_json::from_slice(&fixture("nd4rs_serde_v1.json")).unwrap();
    assert_eq!(stored, array![[1.5, -2.0], [f32::INFINITY, 0.1]]);
    let positions =
        "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64".split(' ');
    for (position, name) in positions.enumerate() {
        let words = [1 + ((position as u64) << 32), 1, 0, 0].map(u64::to_le_bytes).concat();
        assert_eq!(crate::load(&words).unwrap().dtype().name(), name);
    }
}

#[test]
fn what_comes_in_is_validated() {
    for (version, dtype, shape, data, wanted) in [
        (2, "u8", "[1]", "[1]", "array version 2 is unknown"),
        (1, "u9", "[1]", "[1]", "expected one of bool, i8"),
        (1, "i8", "[1]", "[1]", "the elements are i8, not u8"),
        (1, "u8", "[2, 2]", "[1]", "shape [2, 2] needs 4 elements, found 1"),
        (1, "u8", "[]", "[1, 2]", "needs 1 elements, found more"),
        (1, "u8", "[4294967296, 4294967296]", "[]", "too large"),
        (1, "u8", "[1]", "[256]", "256 does not fit u8"),
        (1, "u8", "[1]", "[1.5]", "1.5 does not fit u8"),
        (1, "f16", "[1]", "[1e6]", "1000000.0 does not fit f16"),
        (1, "u8", "[1]", "[1], \"shape\": [1]", "duplicate field `shape`"),
    ] {
        let json = format!(
            r#"{{"version": {version}, "dtype": "{dtype}", "shape": {shape}, "data": {data}}}"#
        );
        let error = from_str::<Array<u8>>(&json).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
    assert!(from_str::<AnyArray>(r#"{"dtype": "u8", "shape": [], "data": [1]}"#).is_err());
}

#[derive(Debug, Serialize, Deserialize)]
struct Layer {
    #[serde(with = "nd4j::json")]
    weights: Option<Array<f32>>,
}

#[test]
fn the_adapters_read_each_of_nd4j_s_forms() {
    let read = |form: &str| {
        from_str::<Layer>(&format!(r#"{{"weights": {form}}}"#)).map(|layer| layer.weights)
    };
    let matrix = array![[1.0_f32, 3.0], [2.0, 4.0]];
    let encoded = nd4j::base64::encode(&matrix).unwrap();
    for form in [
        r#"{"data": [1, 3.0, 2, 4], "dataType": "FLOAT", "shape": [2, 2]}"#,
        r#"{"dataBuffer": [0.0, 1.0, 2.0, 3.0, 4.0], "shapeField": [2, 2], "strideField": [1, 2],
            "offsetField": 1, "rankField": 2, "numElements": 4, "orderingField": "f", "typeField": "real"}"#,
        &format!(r#"{{"array": "{}\r\n{}\r\n"}}"#, &encoded[..76], &encoded[76..]),
        &format!(r#""{encoded}""#),
    ] {
        assert_eq!(read(form).unwrap().unwrap(), matrix, "{form}");
    }
    assert_eq!(read("[1.0, 2.5]").unwrap(), Some(array![1.0, 2.5]));
    assert_eq!(read("null").unwrap(), None);
    assert_eq!(to_string(&Layer { weights: None }).unwrap(), r#"{"weights":null}"#);
    for (form, wanted) in [
        (r#"{"dataType": "INT", "shape": [], "data": [1]}"#, "the elements are i32, not f32"),
        (r#"{"dataBuffer": [1.0], "shapeField": [2], "strideField": [1]}"#, "does not fit"),
        (r#"{"array": "*"}"#, "base64"),
    ] {
        assert!(read(form).unwrap_err().to_string().contains(wanted), "{form}");
    }
}

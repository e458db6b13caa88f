//! What the tests share.

use std::fmt::Debug;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use nd_index::{Array, Result};
use nd_models::dl4j;
use nd_nn::Network;
use nd_tensor::Tensor;
use serde_json::{Value, json};

#[track_caller]
pub(crate) fn message<T: Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

pub(crate) fn round_trip(network: &Network) -> Result<Network> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.zip");
    dl4j::save(&path, network)?;
    dl4j::load(path)
}

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dl4j/fixtures")
}

pub(crate) fn zipped(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub(crate) fn row(values: &[f64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    nd_io::nd4j::write(&mut bytes, Array::from_vec([1, values.len()], values.to_vec()).unwrap())
        .unwrap();
    bytes
}

/// Returns the zip of a configuration and its parameters.
pub(crate) fn model(configuration: &Value, coefficients: &[f64]) -> Vec<u8> {
    zipped(&[
        ("configuration.json", configuration.to_string().into()),
        ("coefficients.bin", row(coefficients)),
    ])
}

/// Returns a layer in the form of M2.1, with no activation.
pub(crate) fn layer(class: &str, mut fields: Value) -> Value {
    fields["@class"] = if class.contains('.') {
        class.into()
    } else {
        format!("org.deeplearning4j.nn.conf.layers.{class}")
    }
    .into();
    fields["activationFn"] =
        json!({ "@class": "org.nd4j.linalg.activations.impl.ActivationIdentity" });
    fields
}

pub(crate) fn sequence(layers: impl IntoIterator<Item = Value>) -> Value {
    json!({ "confs": layers.into_iter().map(|layer| json!({ "layer": layer })).collect::<Value>() })
}

pub(crate) fn read(bytes: &[u8]) -> Result<Network> {
    dl4j::Options::new().read(bytes)
}

#[track_caller]
pub(crate) fn assert_values(found: &Tensor, wanted: &[f64]) {
    let wanted = Tensor::from(Array::from_vec([wanted.len()], wanted.to_vec()).unwrap());
    assert!(
        found.len() == wanted.len()
            && found.ravel().unwrap().allclose(&wanted, 0.0, 1e-12).unwrap(),
        "{found} is not {wanted}"
    );
}

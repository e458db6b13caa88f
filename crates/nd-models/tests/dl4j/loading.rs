//! The choices that loading offers, and a zip as a model.

use nd_index::{Result, array};
use nd_models::dl4j::{Config, KernelLayout, Options};
use nd_models::{Model, Named};
use nd_nn::{Activation, Context, Init, Layer, Parameter};
use nd_tensor::Tensor;
use serde_json::json;

use crate::support::*;

#[test]
fn a_1d_kernel_needs_its_layout() -> Result<()> {
    let conv = layer(
        "Convolution1DLayer",
        json!({ "nin": 2, "nout": 1, "kernelSize": [2, 1], "stride": [1, 1], "padding": [0, 0] }),
    );
    let bytes = model(&sequence([conv]), &[0.0, 1.0, 2.0, 3.0, 4.0]);
    assert!(message(read(&bytes)).contains("`kernel_layout`"));
    // Only the second step of the first channel counts.
    let x = array![[[0.0, 1.0], [0.0, 0.0]]];
    for (layout, wanted) in [(KernelLayout::Beta, 2.0), (KernelLayout::Milestone, 3.0)] {
        let network = Options::new().kernel_layout(layout).read(&bytes)?;
        assert_values(&network.output(x.clone())?, &[wanted]);
        assert_values(&round_trip(&network)?.output(x.clone())?, &[wanted]);
    }
    Ok(())
}

#[derive(Debug)]
struct Doubling {
    units: usize,
    activation: Activation,
}

impl Layer for Doubling {
    fn parameters(&self, input: &[usize]) -> Result<Vec<Parameter>> {
        Ok(vec![Parameter::weight("w", [input[0], self.units], Init::Xavier)])
    }

    fn forward(&self, x: &Tensor, cx: &mut Context) -> Result<Tensor> {
        self.activation.apply(&x.matmul(cx.parameter("w")?)?)?.try_mul(2)
    }
}

#[test]
fn a_custom_layer_is_refused_by_its_class_unless_it_is_registered() -> Result<()> {
    let custom =
        layer("com.example.DenseLayer", json!({ "nin": 2, "nout": 2, "second": { "ReLU": {} } }));
    let both =
        message(read(&model(&sequence([custom.clone(), layer("CapsuleLayer", json!({}))]), &[])));
    assert!(
        both.contains("\"com.example.DenseLayer\" is not supported")
            && both.contains("CapsuleLayer"),
        "{both}"
    );

    let make = |config: Config<'_>| {
        Ok(Doubling { units: config.count("nout")?, activation: config.activation("second")? })
    };
    let options = Options::new().layer("com.example.DenseLayer", make);
    let network = options.read(&model(&sequence([custom]), &[1.0, 2.0, -3.0, -4.0]))?;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.zip");
    nd_models::dl4j::save(&path, &network)?;
    for network in [network, options.load(path)?] {
        assert_values(&network.output(array![[1.0, 10.0]])?, &[42.0, 0.0]);
    }
    Ok(())
}

fn two_layers() -> serde_json::Value {
    let dense = |name: &str, inputs: usize| {
        layer("DenseLayer", json!({ "layerName": name, "nin": inputs, "nout": 1 }))
    };
    sequence([dense("hidden", 2), dense("out", 1)])
}

const WEIGHTS: [f64; 5] = [1.0, 2.0, 0.5, 10.0, 1.0];

#[test]
fn a_model_gives_any_layer_and_has_gradients() -> Result<()> {
    let mut model = nd_models::Options::new().read(&model(&two_layers(), &WEIGHTS))?;
    assert_eq!(
        (model.inputs()[0].to_string(), model.output_names()),
        ("input: f64 [?, 2]".into(), vec!["out".into()])
    );
    let inputs = Named::from([("input".into(), array![[1.0, 1.0]].into())]);
    assert_values(&model.apply(model.parameters(), &inputs, &["hidden"])?[0], &[3.5]);
    let gradient = nd_graph::compile(|parameters: &Named| {
        nd_graph::grad(parameters, |parameters| {
            model.apply(parameters, &inputs, &["out"])?[0].sum()
        })
    });
    assert_values(&gradient.call(model.parameters())?["hidden.weight"], &[10.0, 10.0]);
    drop(gradient);

    model.set_parameters([("out.bias", array![0])])?;
    assert_values(&model.run(inputs)?[0], &[35.0]);
    assert_values(&model.to_network().unwrap().output(array![[1, 1]])?, &[35.0]);
    assert!(
        message(model.run([("x", array![[1.0]])])).contains("no input \"x\", only [\"input\"]")
    );
    assert!(
        message(model.run([("input", array![[1.0]])]))
            .contains("examples of [2], but the shape is [1, 1]")
    );
    assert!(message(Model::load("missing.zip")).contains("missing.zip"));
    Ok(())
}

#[test]
fn a_zip_that_was_edited_and_packed_again_opens_and_keeps_its_other_members() -> Result<()> {
    let text = format!("\u{feff}{:#}", two_layers()).replace('\n', "\r\n");
    let network = read(&zipped(&[
        ("model/configuration.json", text.into()),
        ("model/coefficients.bin", row(&WEIGHTS)),
        ("model/objects/labels", b"cat, dog".into()),
        ("__MACOSX/model/._configuration.json", vec![0]),
    ]))?;
    assert_values(&network.output(array![[1.0, 1.0]])?, &[36.0]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.zip");
    nd_models::dl4j::save(&path, &network)?;
    let mut zip = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
    assert_eq!(
        std::io::read_to_string(zip.by_name("objects/labels").unwrap()).unwrap(),
        "cat, dog"
    );
    Ok(())
}

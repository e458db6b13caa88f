//! Files that are damaged, or that claim too much.

use std::io::Read;

use nd_index::Result;
use nd_models::dl4j::{self, KernelLayout, Options};
use nd_nn::Inputs;
use nd_random::Rng;
use nd_tensor::Tensor;
use serde_json::{Value, json};

use crate::case::cases;
use crate::support::*;

#[test]
fn each_fault_is_named() {
    let dense = |size: Value| sequence([layer("DenseLayer", json!({ "nin": size, "nout": size }))]);
    let nested =
        (0..200).fold(json!({}), |inner, _| layer("misc.FrozenLayer", json!({ "layer": inner })));
    let scale =
        json!({ "@class": "org.deeplearning4j.nn.conf.graph.ScaleVertex", "scaleFactor": 1 });
    let circle = json!({ "networkInputs": ["in"], "networkOutputs": ["a"], "vertices": { "a": scale }, "vertexInputs": { "a": ["a"] } });
    let with_settings = |depth: usize, settings: Value| {
        let inner = layer("DenseLayer", json!({ "nin": 1, "nout": 1 }));
        let wrap = |inner, _| layer("FrozenLayer", json!({ "layer": inner }));
        let mut configuration = sequence([(0..depth).fold(inner, wrap)]);
        configuration["nd4rs"] = json!({ "layers": { "layer0": { "settings": settings } } });
        configuration
    };
    let rows = [
        (with_settings(0, json!({ "fwd": {} })), "its settings hold a layer"),
        (with_settings(16, json!({})), "over 16 nested layers"),
        (
            dense(json!(2_000_000_000)),
            "the layers need 4000000002000000000 numbers, and coefficients.bin has 2",
        ),
        (dense(json!(-1)), "\"nout\" must be a size"),
        (sequence([nested]), "recursion limit"),
        (circle, "\"a\" cannot be reached"),
        (json!({}), "neither \"confs\" nor \"vertices\""),
    ];
    for (configuration, wanted) in rows {
        let found = message(read(&model(&configuration, &[1.0, 2.0])));
        assert!(found.contains(wanted), "{found}");
    }
    assert!(message(read(&zipped(&[("a.npy", vec![])]))).contains("one configuration.json"));
    assert!(
        message(read(&zipped(&[("configuration.json", vec![b' '; 33 << 20])])))
            .contains("over the limit")
    );
    let sound = model(&dense(json!(1)), &[1.0, 2.0]);
    assert!(
        message(Options::new().decompression_limit(100).read(&sound))
            .contains("decompression limit")
    );
    assert!((0..sound.len()).all(|len| read(&sound[..len]).is_err()));
}

/// Lists the pointer to each value within `value`.
fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    value
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, inner)| pointers(inner, format!("{own}/{key}"), all));
    value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .for_each(|(index, inner)| pointers(inner, format!("{own}/{index}"), all));
    all.push(own);
}

#[test]
fn a_changed_setting_causes_no_panic_in_loading_running_or_saving() -> Result<()> {
    let odd = [
        json!(null),
        json!(0),
        json!(1),
        json!(3),
        json!(-1),
        json!(0.5),
        json!("NaN"),
        json!([]),
        json!([0, 0]),
        json!({}),
        json!(true),
    ];
    let folder = tempfile::tempdir().unwrap();
    let mut rng = Rng::new(1);
    let mut loaded = 0;
    for case in ["theirs", "ours"].iter().flat_map(|side| cases(&fixtures().join(side))) {
        let mut zip =
            zip::ZipArchive::new(std::fs::File::open(case.0.join("model.zip")).unwrap()).unwrap();
        let [text, coefficients] = ["configuration.json", "coefficients.bin"].map(|name| {
            let mut bytes = Vec::new();
            zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
            bytes
        });
        let configuration: Value = serde_json::from_slice(&text).unwrap();
        let mut all = Vec::new();
        pointers(&configuration, String::new(), &mut all);
        let inputs: Inputs = case.inputs();
        for _ in 0..40 {
            let mut pick = |count: usize| {
                Tensor::from(rng.integers([], 0..count as u64)?)
                    .item::<u64>()
                    .map(|pick| pick as usize)
            };
            let mut changed = configuration.clone();
            *changed.pointer_mut(&all[pick(all.len())?]).unwrap() = odd[pick(odd.len())?].clone();
            let bytes = zipped(&[
                ("configuration.json", changed.to_string().into()),
                ("coefficients.bin", coefficients.clone()),
            ]);
            let Ok(network) = Options::new().kernel_layout(KernelLayout::Milestone).read(&bytes)
            else {
                continue;
            };
            loaded += usize::from(network.outputs(&inputs).is_ok());
            drop(dl4j::save(folder.path().join("model.zip"), &network));
        }
    }
    assert!(loaded > 100, "most settings do not bear on the outputs");
    Ok(())
}

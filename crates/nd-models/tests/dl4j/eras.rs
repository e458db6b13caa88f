//! The forms and the ways of old releases. The expected values are worked out by hand.

use nd_index::{Result, array};
use nd_nn::{Dataset, Loss, Trainer};
use serde_json::{Value, json};

use crate::support::*;

/// An output layer of 2 inputs and 1 unit as 0.6 wrote it, with these settings changed.
fn old_output(changes: Value) -> Value {
    let mut fields = json!({
        "nin": 2, "nout": 1, "activationFunction": "identity", "lossFunction": "MSE", "lossFn": { "MSE": {} }, "dropOut": 0.0, "updater": "SGD",
        "learningRate": 0.1, "biasLearningRate": 0.1, "momentum": "NaN", "l1": 0.0, "l2": 0.0, "biasL1": 0.0, "biasL2": 0.0,
    });
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "output": fields })
}

/// With weights of 1 and 2 and a bias of 0.5 the errors are 1.5 and 2.5, so the summed gradient is 3, 5 and 8.
fn data() -> Dataset {
    Dataset::new(array![[1.0, 0.0], [0.0, 1.0]], array![[0.0], [0.0]])
}

#[test]
fn each_form_of_an_activation_is_read() -> Result<()> {
    let forms = [
        json!({ "activationFunction": "leakyrelu" }),
        json!({ "activationFunction": null, "activationFn": { "LReLU": { "alpha": 0.01 } }, "lossFn": { "MSE": {} } }),
    ];
    for form in forms {
        let network = read(&model(&sequence([old_output(form)]), &[1.0, 2.0, 0.5]))?;
        for network in [round_trip(&network)?, network] {
            assert_values(&network.output(array![[1.0, -2.0], [1.0, 1.0]])?, &[-0.025, 3.5]);
        }
    }
    Ok(())
}

#[test]
fn a_wrapped_loss_keeps_its_settings() -> Result<()> {
    let rows = [
        (json!({ "FMeasure": { "beta": 0.5 } }), Loss::FMeasure { beta: 0.5 }),
        (json!({ "MultiLabel": {} }), Loss::MultiLabel),
        (
            json!({ "LossMixtureDensity": { "mixtures": 2, "labelWidth": 3 } }),
            Loss::MixtureDensity { mixtures: 2, label_width: 3 },
        ),
    ];
    for (written, wanted) in rows {
        let layer = old_output(json!({ "lossFn": written }));
        let network = read(&model(&sequence([layer]), &[1.0, 2.0, 0.5]))?;
        for network in [round_trip(&network)?, network] {
            assert_eq!(network.outputs[0].loss, Some(wanted));
        }
    }
    Ok(())
}

#[test]
fn each_release_trains_in_its_own_order() -> Result<()> {
    let layer = old_output(json!({ "l1": 0.02, "l2": 0.1, "biasLearningRate": 0.2 }));
    let rows = [
        // The updater gets the sum, and its result and the penalties are then halved.
        (json!(null), true, [1.0 - (0.3 + 0.02 + 0.1) / 2.0, 2.0 - (0.5 + 0.02 + 0.2) / 2.0]),
        (json!(null), false, [1.0 - 0.15, 2.0 - 0.25]),
        (json!(false), true, [1.0 - 0.15 - 0.02 - 0.1, 2.0 - 0.25 - 0.02 - 0.2]),
    ];
    for (scales_l2, is_penalised, wanted) in rows {
        let configuration = json!({ "legacyBatchScaledL2": scales_l2, "confs": [{ "layer": layer, "useRegularization": is_penalised }] });
        let network = read(&model(&configuration, &[1.0, 2.0, 0.5]))?;
        for mut network in [round_trip(&network)?, network] {
            Trainer::resume().fit(&mut network, &data())?;
            assert_values(&network.parameters()["layer0.weight"], &wanted);
            assert_values(&network.parameters()["layer0.bias"], &[0.5 - 0.8]);
        }
    }
    Ok(())
}

#[test]
fn the_updaters_state_has_blocks_from_0_9_on() -> Result<()> {
    let adam = json!({ "@class": "org.nd4j.linalg.learning.config.Adam" });
    for (own, weight, bias) in [(None, [3.0, 4.0], 6.0), (Some(adam), [4.0, 5.0], 6.0)] {
        let mut layer = old_output(json!({ "updater": "ADAM" }));
        own.into_iter().for_each(|own| layer["output"]["iupdater"] = own);
        let network = read(&zipped(&[
            ("configuration.json", sequence([layer]).to_string().into()),
            ("coefficients.bin", row(&[0.0; 3])),
            ("updaterState.bin", row(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])),
        ]))?;
        for network in [round_trip(&network)?, network] {
            assert_values(&network.updater_state.moments["layer0.weight"].tensors[1], &weight);
            assert_values(&network.updater_state.moments["layer0.bias"].tensors[1], &[bias]);
        }
    }
    Ok(())
}

#[test]
fn an_old_graph_has_its_parameters_breadth_first_in_the_order_of_its_text() -> Result<()> {
    let vertex =
        json!({ "LayerVertex": { "layerConf": { "layer": old_output(json!({ "nin": 1 })) } } });
    let text = format!(
        r#"{{"networkInputs": ["in"], "networkOutputs": ["deep", "a"],
            "vertexInputs": {{"z": ["in"], "deep": ["z"], "a": ["in"]}},
            "vertices": {{"z": {vertex}, "deep": {vertex}, "a": {vertex}}}}}"#
    );
    let network = read(&zipped(&[
        ("configuration.json", text.into()),
        ("coefficients.bin", row(&[1.0, 0.0, 2.0, 0.0, 3.0, 0.0])),
    ]))?;
    for network in [round_trip(&network)?, network] {
        for (name, wanted) in [("z", 1.0), ("a", 2.0), ("deep", 3.0)] {
            assert_values(&network.parameters()[&format!("{name}.weight")], &[wanted]);
        }
    }
    Ok(())
}

#[test]
fn training_that_we_cannot_follow_is_not_resumed_and_stays_in_the_file() -> Result<()> {
    let configuration =
        json!({ "confs": [{ "layer": old_output(json!({})), "optimizationAlgo": "LBFGS" }] });
    let mut network = round_trip(&read(&model(&configuration, &[1.0, 2.0, 0.5]))?)?;
    assert_values(&network.output(array![[1.0, 1.0]])?, &[3.5]);
    assert!(message(Trainer::resume().fit(&mut network, &data())).contains("optimizationAlgo"));
    Trainer::new(Loss::L2, nd_nn::Updater::sgd(0.1)).fit(&mut network, &data())?;
    assert_values(&network.parameters()["layer0.weight"], &[0.85, 1.75]);
    Trainer::resume().fit(&mut round_trip(&network)?, &data()).map(drop)
}

/// The expected outputs are those of DL4J 0.5.0.
#[test]
fn a_leaky_relu_of_0_5_has_the_slope_that_stands_outside_it_and_its_mse_is_not_resumed()
-> Result<()> {
    let fields = old_output(json!({ "nin": 1, "activationFunction": "leakyrelu", "lossFn": null }))
        ["output"]
        .take();
    let of = |wrapper: &str| json!({ "confs": [{ "layer": { wrapper: fields }, "leakyreluAlpha": 0.0 }] });
    assert_values(
        &read(&model(&of("dense"), &[1.0, 0.0]))?.output(array![[-100.0], [100.0]])?,
        &[0.0, 100.0],
    );
    let mut network = read(&model(&of("output"), &[1.0, 0.0]))?;
    assert!(message(Trainer::resume().fit(&mut network, &data())).contains("lossFunction"));
    Ok(())
}

#[test]
fn depthwise_kernels_changed_their_layout_in_beta3() -> Result<()> {
    let fields = json!({ "nin": 2, "nout": 2, "depthMultiplier": 1, "kernelSize": 2, "stride": 1, "padding": 0, "hasBias": false, "l1": 0.0 });
    let mut configuration = sequence([layer("DepthwiseConvolution2D", fields)]);
    for (marker, wanted) in [(json!(null), [10.0, 26.0]), (json!(false), [16.0, 20.0])] {
        configuration["legacyBatchScaledL2"] = marker;
        let network = read(&model(&configuration, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]))?;
        for network in [round_trip(&network)?, network] {
            assert_values(&network.output(nd_index::Array::<f64>::ones([1, 2, 2, 2]))?, &wanted);
        }
    }
    Ok(())
}

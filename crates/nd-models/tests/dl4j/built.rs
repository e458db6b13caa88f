//! Saving networks that were built here.

use nd_index::{INFER, Result};
use nd_linalg::Channels;
use nd_models::dl4j;
use nd_nn::*;
use nd_random::Rng;

use crate::samples::{doubles, drawn, samples};
use crate::support::{message, round_trip};

#[test]
fn training_saving_loading_and_training_on_equals_training_straight_through() -> Result<()> {
    for sample in samples()? {
        let mut straight = sample.network.clone();
        let mut loaded = round_trip(&round_trip(&straight)?)?;
        assert_eq!(loaded.parameters(), straight.parameters(), "{}", sample.name);
        let trainer = Trainer::resume().batch_size(4).epochs(2);
        let histories = [
            trainer.fit(&mut straight, &sample.data())?,
            trainer.fit(&mut loaded, &sample.data())?,
        ];
        assert!(
            histories[0]
                .batches
                .iter()
                .zip(&histories[1].batches)
                .all(|(a, b)| (a - b).abs() < 1e-12),
            "{}",
            sample.name
        );
        for (name, wanted) in straight.parameters() {
            assert!(
                loaded.parameters()[name].allclose(wanted, 0.0, 1e-13)?,
                "{name} of {}",
                sample.name
            );
        }
    }
    Ok(())
}

#[test]
fn what_dl4j_has_no_word_for_is_kept_and_reported() -> Result<()> {
    let layers = doubles(&[INFER, 3])
        .channels(Channels::Last)
        .layer(Lstm::new(4))
        .layer(Dense::new(4))
        .layer(Dense::new(2));
    let mut network = layers.build(&mut Rng::new(1))?;
    let inputs =
        Inputs::new(drawn(1, &[2, 4, 3])).mask(nd_index::array![[1, 0, 1, 1], [1, 1, 0, 0]]);
    let data = Dataset::new(&inputs, drawn(2, &[2, 4, 2]));
    Trainer::new(Loss::L2, Updater::sgd(0.1)).fit(&mut network, &data)?;
    let updater = Updater::adam(Schedule::cosine(0.1, 0.01, 9).warm_up(4));
    Trainer::new(Loss::L2, updater)
        .l1(0.01)
        .weight_decay(0.1)
        .clipping(Clipping::NormPerLayer(0.5))
        .fit(&mut network, &data)?;
    network.learning_mut("layer1")?.is_frozen = true;
    network.learning_mut("layer2")?.updater = Some(Updater::nadam(0.01));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.zip");
    let saved = dl4j::save(&path, &network)?;
    let reported = saved.differences.join("\n");
    assert!(
        !saved.is_graph
            && ["masks", "axis 1", "schedule", "count the steps"]
                .iter()
                .all(|part| reported.contains(part)),
        "{reported}"
    );
    let mut loaded = dl4j::load(&path)?;
    assert_eq!(loaded.to_string(), network.to_string());
    assert_eq!(loaded.learning_mut("layer1")?, network.learning_mut("layer1")?);
    for network in [&mut network, &mut loaded] {
        Trainer::resume().epochs(3).fit(network, &data)?;
    }
    assert!(loaded.output(&inputs)?.allclose(network.output(&inputs)?, 0.0, 1e-13)?);
    Ok(())
}

#[test]
fn an_autoencoder_learns_on_without_labels() -> Result<()> {
    let mut network = doubles(&[4]).layer(Vae::new([5], 2, [3])).build(&mut Rng::new(1))?;
    let data = Dataset::unlabelled(drawn(1, &[8, 4]));
    Trainer::new(Loss::Unsupervised, Updater::rms_prop(0.01)).fit(&mut network, &data)?;
    let mut loaded = round_trip(&network)?;
    let codes = drawn(2, &[3, 2]);
    for network in [&mut network, &mut loaded] {
        Trainer::resume().fit(network, &data)?;
    }
    assert!(Vae::decode(&loaded, "layer0", &codes)?.allclose(
        Vae::decode(&network, "layer0", &codes)?,
        0.0,
        1e-13
    )?);
    Ok(())
}

pub(crate) fn normalizers() -> Result<[Normalizer; 3]> {
    let x = drawn(3, &[9, 4]);
    Ok([
        Normalizer::standardize(&x, None, 1)?,
        Normalizer::min_max(&x, None, -1.0, 2.0, 1)?,
        Normalizer::pixels(-1.0, 1.0)?,
    ])
}

#[test]
fn normalizers_are_saved_with_their_network() -> Result<()> {
    let mut network = doubles(&[4]).layer(Dense::new(4)).build(&mut Rng::new(1))?;
    let x = drawn(1, &[2, 4]);
    for normalizer in normalizers()? {
        network.set_normalizer("input", normalizer.clone())?;
        assert!(round_trip(&network)?.normalizers()["input"].apply(&x)?.allclose(
            normalizer.apply(&x)?,
            0.0,
            1e-14
        )?);
    }
    network.set_normalizer("layer0", Normalizer::standardize(&x, None, 1)?)?;
    assert!(message(round_trip(&network)).contains("normalizers of one kind"));
    Ok(())
}

#[test]
fn a_layer_that_dl4j_lacks_is_refused_and_the_old_file_stays() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.zip");
    std::fs::write(&path, "old").unwrap();
    let sequences = || doubles(&[4, INFER]);
    let rows = [
        (sequences().layer(Gru::new(2)), "(Gru): DL4J has no such layer"),
        (sequences().layer(LayerNorm::new()), "(LayerNorm): DL4J has no such layer"),
        (sequences().layer(Conv::grouped(2, 3, 2)), "DL4J has no grouped convolution"),
        (
            sequences().layer(Attention::new(4, 2).causal(true)),
            "(Attention): DL4J has no such layer",
        ),
        (sequences().layer(Activation::Gelu), "DL4J has no activation Gelu"),
    ];
    for (layers, wanted) in rows {
        let found = message(dl4j::save(&path, &layers.build(&mut Rng::new(1))?));
        assert!(found.contains(wanted), "{found}");
    }
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    Ok(())
}

//! Runs of training.

use std::ops::ControlFlow;

use nd_graph::{compile, value_and_grad_aux};
use nd_index::{DType, Result, array, s};
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor};

use crate::support::{assert_close, built, doubles, drawn, message};

fn network() -> Network {
    let layers =
        doubles([2]).layer(Dense::new(16)).layer(BatchNorm::new().activation(Activation::Tanh));
    layers.layer(Dropout::new(0.1)).layer(Dense::new(2)).build(&mut Rng::new(4)).unwrap()
}

/// Points, and whether each is in the first or the third quadrant.
fn points(seed: u64, count: usize) -> (Tensor, Tensor) {
    let x = drawn(seed, [count, 2]);
    let classes = x.prod_axis(1).and_then(|product| product.greater(0)).unwrap();
    (x, classes)
}

fn data(count: usize) -> Dataset {
    let (x, classes) = points(1, count);
    Dataset::new(x, classes)
}

fn trainer() -> Trainer {
    Trainer::new(
        Loss::SoftmaxCrossEntropy,
        Updater::adam(Schedule::exponential(0.05, 0.97).per_epoch()),
    )
}

#[test]
fn it_learns_and_then_gives_probabilities() -> Result<()> {
    let mut network = network();
    // The statistics of small batches are too noisy for classes that meet at the mean.
    let history = trainer().batch_size(150).epochs(100).fit(&mut network, &data(300))?;
    assert_eq!((history.batches.len(), history.epochs.len(), network.steps()), (200, 100, 200));
    let (x, classes) = points(2, 500);
    let output = network.output(x)?;
    assert!(output.sum_axis(1)?.allclose(1, 1e-12, 0.0)?);
    let accuracy = output.argmax_axis(1)?.equal(classes)?.mean()?.item::<f64>()?;
    assert!(accuracy > 0.93, "{accuracy} after {:?}", history.epochs);
    Ok(())
}

#[test]
fn resuming_equals_training_straight_through() -> Result<()> {
    let [mut straight, mut resumed] = [network(), network()];
    let whole = trainer().l2(0.01).epochs(4).fit(&mut straight, &data(70))?;
    trainer().l2(0.01).fit(&mut resumed, &data(70))?;
    let rest = Trainer::resume().epochs(3).fit(&mut resumed, &data(70))?;
    assert_eq!(
        (resumed.parameters(), &rest.epochs[..]),
        (straight.parameters(), &whole.epochs[1..])
    );
    assert!(message(Trainer::resume().fit(&mut network(), &data(70))).contains("no loss"));
    Ok(())
}

#[test]
fn a_callback_sees_each_batch_and_can_stop() -> Result<()> {
    let mut network = network();
    let mut seen = Vec::new();
    let history = trainer().epochs(9).fit_with(&mut network, &data(70), |progress| {
        seen.push((progress.epoch, progress.batches_done, progress.total_batches));
        if seen.len() < 4 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    assert_eq!(seen, [(0, 1, 27), (0, 2, 27), (0, 3, 27), (1, 4, 27)]);
    assert_eq!((history.epochs.len(), network.steps()), (1, 4));
    Ok(())
}

#[test]
fn stopping_early_returns_to_the_best() -> Result<()> {
    // The better it learns, the worse it does on the opposite labels.
    let (x, classes) = points(2, 100);
    let opposite = Dataset::new(x, !classes);
    let mut network = network();
    let history = trainer()
        .epochs(50)
        .validation(opposite.clone())
        .stop_early(3)
        .fit(&mut network, &data(300))?;
    let best = history.validation.len() - 4;
    assert!(
        history.validation.len() < 50
            && history.validation.iter().all(|&score| score >= history.validation[best])
    );
    assert_eq!(
        (network.score(&opposite)?, network.steps()),
        (history.validation[best], 10 * (best + 1))
    );
    Ok(())
}

#[test]
fn a_score_that_is_not_finite_leaves_the_last_good_weights() -> Result<()> {
    let start = built(doubles([1]).layer(Dense::new(1)));
    let line = Dataset::new(array![[1e3]], array![[0.0]]);
    let diverging = Trainer::new(Loss::L2, Updater::sgd(1.0));
    let mut network = start.clone();
    assert!(
        message(diverging.clone().epochs(99).fit(&mut network, &line)).contains("the score is inf")
    );
    assert!(network.steps() > 5 && network.score(&line)?.is_finite());

    // The very last step may be the one that spoils them.
    let mut network = start.clone();
    assert!(
        message(Trainer::new(Loss::L2, Updater::sgd(1e308)).fit(&mut network, &line))
            .contains("is not finite")
    );
    assert!(
        message(diverging.fit(&mut network, &Dataset::new(array![[f64::NAN]], array![[0.0]])))
            .contains("NaN")
    );
    assert_eq!((network.parameters(), network.steps()), (start.parameters(), 0));
    Ok(())
}

#[test]
fn layers_can_be_frozen_or_have_their_own_updaters() -> Result<()> {
    let start = network();
    let mut network = start.clone();
    network.set_loss("layer3", Loss::SoftmaxCrossEntropy)?;
    network.learning_mut("layer1")?.is_frozen = true;
    network.learning_mut("layer0")?.updater = Some(Updater::sgd(0.1));
    assert!(
        message(Trainer::resume().fit(&mut network, &data(9)))
            .contains("\"layer3\" (Dense): it has no updater")
    );
    let last = network.learning_mut("layer3")?;
    last.updater = Some(Updater::adam(0.1));
    last.bias_updater = Some(Updater::sgd(0.0));
    Trainer::resume().fit(&mut network, &data(9))?;
    let changed =
        network.parameters().iter().filter(|(name, value)| start.parameters()[*name] != **value);
    assert_eq!(
        Vec::from_iter(changed.map(|(name, _)| name)),
        ["layer0.bias", "layer0.weight", "layer3.weight"]
    );
    Ok(())
}

#[test]
fn a_graph_adds_its_outputs_losses() -> Result<()> {
    let graph =
        Network::graph().input("a", [2]).input("b", [1]).layer("both", Vertex::Concat, ["a", "b"]);
    let graph =
        graph.layer("class", Dense::new(3), ["both"]).layer("size", Dense::new(1), ["both"]);
    let mut network = graph.outputs(["class", "size"]).dtype(DType::F64).build(&mut Rng::new(0))?;
    network.set_loss("class", Loss::SoftmaxCrossEntropy)?;
    network.set_loss("size", Loss::L1)?;
    let inputs = Inputs::new(array![[1, 2]]).and(array![[3]]);
    let outputs = network.outputs(&inputs)?;
    let wanted =
        -outputs[0].slice(s![0, 2])?.item::<f64>()?.ln() + (outputs[1].item::<f64>()? - 7.0).abs();
    assert!(
        (network.score(&Dataset::new(&inputs, Inputs::new(array![2]).and(array![7])))? - wanted)
            .abs()
            < 1e-13
    );
    assert!(
        message(network.score(&Dataset::new(&inputs, array![2])))
            .contains("\"size\" (Dense): it has no labels")
    );
    assert!(message(network.output(&inputs)).contains("call `outputs`"));
    Ok(())
}

#[test]
fn a_loop_of_one_s_own_equals_the_trainer() -> Result<()> {
    let mut network = built(doubles([2]).layer(BatchNorm::new()).layer(Dense::new(2)));
    let (x, classes) = points(1, 10);
    let updater = Updater::adam(0.1);
    let mode = Mode::Training(Rng::new(0).key());
    let step = compile(|(parameters, state): &(Parameters, UpdaterState)| {
        let ((_, statistics), gradients) = value_and_grad_aux(parameters, |parameters| {
            let applied = network.apply(parameters, &Inputs::new(&x), &mode)?;
            Ok((
                Loss::SoftmaxCrossEntropy.of(&applied.logits[0], &classes, None)?,
                applied.statistics,
            ))
        })?;
        let (mut parameters, state) = updater.step(parameters, &gradients, state)?;
        parameters.extend(statistics);
        Ok((parameters, state))
    });
    let (own, _) = (0..3)
        .try_fold((network.parameters().clone(), UpdaterState::new()), |both, _| {
            step.call(&both)
        })?;
    Trainer::new(Loss::SoftmaxCrossEntropy, updater.clone())
        .epochs(3)
        .shuffle(false)
        .fit(&mut network, &Dataset::new(&x, &classes))?;
    own.values()
        .zip(network.parameters().values())
        .for_each(|(own, trained)| assert_close(own, trained));
    Ok(())
}

#[test]
fn an_autoencoder_learns_without_labels() -> Result<()> {
    let patterns =
        Tensor::from(array![[1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1]]).tile([16, 1])?;
    for reconstruction in [Reconstruction::Bernoulli, Reconstruction::Gaussian] {
        let mut network = doubles([8])
            .named_layer("vae", Vae::new([8], 2, [8]).reconstruction(reconstruction))
            .build(&mut Rng::new(0))?;
        Trainer::new(Loss::Unsupervised, Updater::adam(0.01))
            .epochs(300)
            .fit(&mut network, &Dataset::unlabelled(&patterns))?;
        assert!(
            Vae::decode(&network, "vae", &network.output(&patterns)?)?
                .allclose(&patterns, 0.0, 0.25)?
        );
    }
    let idle = Trainer::new(Loss::Unsupervised, Updater::adam(0.01))
        .fit(&mut network(), &Dataset::unlabelled(drawn(0, [4, 2])));
    assert!(message(idle).contains("no layer adds a loss"));
    Ok(())
}

#[test]
fn halves_stay_halves_and_learn() -> Result<()> {
    for dtype in [DType::F16, DType::BF16] {
        let layers = Network::sequential([2])
            .dtype(dtype)
            .layer(Dense::new(4))
            .layer(LayerNorm::new())
            .layer(Dense::new(1));
        let mut network = layers.build(&mut Rng::new(0))?;
        let (x, _) = points(1, 64);
        let history = Trainer::new(Loss::L2, Updater::adam(0.02))
            .epochs(30)
            .fit(&mut network, &Dataset::new(&x, x.column(0)?))?;
        assert!(history.epochs[29] < history.epochs[0] / 5.0);
        assert!(
            network
                .parameters()
                .values()
                .chain([&network.output(&x)?])
                .all(|tensor| tensor.dtype() == dtype)
        );
    }
    Ok(())
}

#[test]
fn batches_cover_the_data_once() -> Result<()> {
    let data = Dataset::unlabelled(Tensor::arange(0, 7, 1, DType::I64)?.expand_dims(1)?);
    let copy = built(doubles([1]).layer(Activation::Identity));
    let seen = data
        .batches(3, Some(&mut Rng::new(0)))?
        .map(|batch| copy.output(batch?.inputs()))
        .collect::<Result<Vec<_>>>()?;
    let seen = nd_tensor::concat(seen, 0)?.ravel()?;
    assert!(seen != seen.sorted(0)? && seen.sorted(0)? == Tensor::arange(0, 7, 1, DType::F64)?);
    assert!(message(Dataset::new(array![[1], [2]], array![1]).count()).contains("[[2, 1], [1]]"));
    assert!(data.batches(0, None).is_err());
    Ok(())
}

/// One weight of 1 whose gradient is always 1.
fn slope() -> Result<(Network, Dataset)> {
    let one = || Dense::new(1).bias(false).init(Init::Constant(1.0));
    let network = doubles([1]).layer(one()).build(&mut Rng::new(0))?;
    Ok((network, Dataset::new(array![[1.0]], array![[1.0]])))
}

fn weight(network: &Network) -> Result<f64> {
    network.parameters()["layer0.weight"].item()
}

#[test]
fn a_new_updater_starts_its_schedule_afresh_and_without_the_old_penalties() -> Result<()> {
    let (mut network, data) = slope()?;
    Trainer::new(Loss::Wasserstein, Updater::sgd(0.0))
        .l2(4.0)
        .epochs(5)
        .fit(&mut network, &data)?;
    let halving = Trainer::new(Loss::Wasserstein, Updater::sgd(Schedule::exponential(0.5, 0.5)));
    for wanted in [0.5, 0.25] {
        halving.fit(&mut network, &data)?;
        assert_eq!(weight(&network)?, wanted);
    }
    network.learning_mut("layer0")?.updater = Some(Updater::sgd(2.0));
    Trainer::new(Loss::Wasserstein, Updater::adam(0.1)).fit(&mut network, &data)?;
    assert_eq!(weight(&network)?, -1.75);
    Ok(())
}

#[test]
fn the_best_weights_outlast_a_divergence_and_validation_has_no_penalties() -> Result<()> {
    let (mut network, _) = slope()?;
    let data = Dataset::new(array![[1.0]], array![[0.0]]);
    let updater = Updater::sgd(Schedule::piecewise([(0, 0.125), (1, 1e200)]));
    let trainer = Trainer::new(Loss::L2, updater).l2(2.0).validation(data.clone()).stop_early(9);
    assert_eq!(trainer.fit(&mut network.clone(), &data)?.validation, [0.25]);
    assert!(trainer.epochs(9).fit(&mut network, &data).is_err());
    assert_eq!(weight(&network)?, 0.5);
    Ok(())
}

#[test]
fn a_run_that_is_stopped_and_resumed_meets_other_batches() -> Result<()> {
    let mut network = built(doubles([2]).layer(Dense::new(2)));
    let still = Trainer::new(Loss::SoftmaxCrossEntropy, Updater::sgd(0.0));
    let mut first_score = || still.fit_with(&mut network, &data(300), |_| ControlFlow::Break(()));
    assert_ne!(first_score()?.batches, first_score()?.batches);
    Ok(())
}

#[test]
fn a_batch_of_one_example_leaves_the_running_statistics() -> Result<()> {
    let mut network = built(doubles([2]).layer(BatchNorm::new()).layer(Dense::new(2)));
    let before = network.parameters()["layer0.variance"].clone();
    trainer().fit(&mut network, &data(1))?;
    assert_eq!(network.parameters()["layer0.variance"], before);
    Ok(())
}

#[test]
fn a_loss_that_cannot_suit_its_layer_or_its_labels_is_refused() {
    let fit = |loss, units, label: f64| {
        let data = Dataset::new(array![[1.0]], array![label]);
        message(
            Trainer::new(loss, Updater::sgd(0.1))
                .fit(&mut built(doubles([1]).layer(Dense::new(units))), &data),
        )
    };
    assert!(fit(Loss::CrossEntropy, 2, 0.0).contains("use `SoftmaxCrossEntropy`"));
    assert!(fit(Loss::SoftmaxCrossEntropy, 1, 0.0).contains("use `SigmoidCrossEntropy`"));
    assert!(fit(Loss::SoftmaxCrossEntropy, 3, 1.5).contains("1.5 is out of range"));
}

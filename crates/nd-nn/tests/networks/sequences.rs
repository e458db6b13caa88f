//! Masks, streams and truncation.

use nd_index::{INFER, Result, array, s};
use nd_linalg::Channels;
use nd_nn::*;
use nd_tensor::{Tensor, concat};

use crate::support::{alone, assert_close, built, doubles, drawn, message};

fn stacked() -> Network {
    built(
        doubles([3, INFER])
            .layer(Lstm::graves(4))
            .layer(Gru::new(3))
            .layer(SimpleRnn::new(3))
            .layer(Lstm::new(2))
            .layer(Dense::new(2)),
    )
}

#[test]
fn feeding_in_steps_equals_one_pass() -> Result<()> {
    let network = stacked();
    let x = drawn(1, [2, 3, 12]);
    for steps in [1, 2, 3, 4, 6] {
        let mut stream = network.stream();
        let parts = x.chunks(steps, 2)?.into_iter().map(|part| stream.output(part));
        assert_close(&concat(parts.collect::<Result<Vec<_>>>()?, 2)?, &network.output(&x)?);
    }
    Ok(())
}

#[test]
fn a_stream_refuses_what_it_cannot_carry() -> Result<()> {
    let network = stacked();
    let x = drawn(1, [2, 3, 2]);
    let mut stream = network.stream();
    stream.output(x.slice(s![..., ..1])?)?;
    assert!(message(stream.output(drawn(2, [1, 3, 1]))).contains("it carries 2 sequences"));
    assert_close(
        &stream.output(x.slice(s![..., 1..])?)?,
        &network.output(&x)?.slice(s![..., 1..])?,
    );
    for whole in [
        alone([3, 2], Bidirectional::new(Gru::new(1))),
        alone([3, 2], GlobalPool::max()),
        alone([3, 2], Conv::new(1, 2)),
    ] {
        assert!(message(whole.stream().output(&x)).contains("needs whole sequences"));
    }
    Ok(())
}

/// Checks that a sequence gives the same with masked padding after it as alone.
#[track_caller]
fn check_padding(layer: impl Layer) {
    let network = built(
        doubles([3, INFER])
            .layer(Dense::new(2))
            .layer(layer)
            .layer(Gru::new(2))
            .layer(Vertex::LastStep),
    );
    for len in 5..=8 {
        let x = drawn(1, [2, 3, len]);
        let mask = Tensor::arange(0, 11, 1, nd_index::DType::I64)
            .and_then(|steps| steps.less(len)?.tile([2, 1]))
            .unwrap();
        let padded =
            Inputs::new(x.pad_with([(0, 0), (0, 0), (0, 11 - len)], f64::NAN).unwrap()).mask(mask);
        assert_close(&network.output(padded).unwrap(), &network.output(x).unwrap());
    }
}

#[test]
fn padding_changes_nothing() {
    check_padding(Bidirectional::new(Lstm::new(2)));
    check_padding(Attention::new(4, 2));
    check_padding(Vertex::Reverse);
    check_padding(Conv::new(2, 3));
    check_padding(Conv::new(2, 3).padding(1).stride(2));
    check_padding(Conv::new(2, 2).padding(2));
    check_padding(Conv::new(2, 2).same_padding().dilation(3));
    check_padding(Conv::new(2, 3).causal_padding().stride(2));
    check_padding(SeparableConv::new(2, 2).stride(2));
    check_padding(Pool::max(2));
    check_padding(Pool::average(3).stride(1).same_padding());
    check_padding(Upsample::new(2));
    check_padding(Crop::new(1, 2));
    check_padding(ZeroPad::new(1, 2));
}

#[test]
fn a_gap_is_skipped() -> Result<()> {
    let x = drawn(1, [1, 3, 5]);
    let gapped = Inputs::new(&x).mask(array![[0, 1, 0, 1, 1]]);
    for pool in [GlobalPool::max(), GlobalPool::average(), GlobalPool::norm(2.0)] {
        let network = built(
            doubles([3, INFER])
                .layer(Bidirectional::new(Lstm::new(2)))
                .layer(Attention::new(2, 1))
                .layer(pool),
        );
        assert_close(&network.output(&gapped)?, &network.output(x.take([1, 3, 4], 2)?)?);
    }
    Ok(())
}

#[test]
fn padding_changes_no_step_of_training() -> Result<()> {
    let start =
        built(doubles([3, INFER]).layer(BatchNorm::new()).layer(Lstm::new(2)).layer(Dense::new(3)));
    let trained = |data: Dataset| {
        let mut network = start.clone();
        Trainer::new(Loss::SoftmaxCrossEntropy, Updater::sgd(0.1))
            .epochs(2)
            .fit(&mut network, &data)
            .map(|_| network)
    };
    let x = drawn(1, [2, 3, 2]);
    let padded = Inputs::new(x.pad_with([(0, 0), (0, 0), (0, 1)], f64::NAN)?)
        .mask(array![[1, 1, 0], [1, 1, 0]]);
    let short = trained(Dataset::new(x, array![[0, 2], [1, 1]]))?;
    let long = trained(Dataset::new(padded, array![[0, 2, -1], [1, 1, 99]]))?;
    short
        .parameters()
        .values()
        .zip(long.parameters().values())
        .for_each(|(short, long)| assert_close(long, short));
    Ok(())
}

#[test]
fn truncation_carries_the_state_and_cuts_the_gradient() -> Result<()> {
    let mut network = alone([1, INFER], SimpleRnn::new(1).activation(Activation::Identity));
    network.set_parameters([("it.weight", array![[1.0]]), ("it.recurrent", array![[0.5]])])?;
    network.set_parameters([("it.bias", array![0.0])])?;
    let data = Dataset::new(array![[[2.0, 0.0]]], array![[[0.0, 1.0]]]);
    // Only the second output counts, and it is `recurrent` times the first, which is 2.
    let trainer = Trainer::new(Loss::Wasserstein, Updater::sgd(0.1));
    let mut whole = network.clone();
    trainer.fit(&mut whole, &data)?;
    assert_eq!(trainer.clone().truncate(1).fit(&mut network, &data)?.batches, [1.0]);
    let learnt = |network: &Network| {
        ["it.weight", "it.recurrent"].map(|name| network.parameters()[name].item::<f64>().unwrap())
    };
    assert_eq!((learnt(&whole), learnt(&network), network.steps()), ([0.9, 0.3], [1.0, 0.3], 2));
    assert!(
        message(
            trainer
                .truncate(1)
                .fit(&mut network, &Dataset::new(array![[[2.0, 0.0]]], array![[1.0]]))
        )
        .contains("each step")
    );
    Ok(())
}

#[test]
fn features_may_come_last() -> Result<()> {
    let layers = |start: Sequential| {
        built(start.layer(Conv::new(2, 2)).layer(Lstm::new(3)).layer(Dense::new(2)))
    };
    let mut first = layers(doubles([3, 5]));
    let mut last = layers(doubles([5, 3]).channels(Channels::Last));
    let [x, y] = [drawn(1, [2, 3, 5]), drawn(2, [2, 2, 4])];
    let trainer = Trainer::new(Loss::L2, Updater::adam(0.1));
    trainer.fit(&mut first, &Dataset::new(&x, &y))?;
    trainer.fit(&mut last, &Dataset::new(x.swap_axes(1, 2)?, y.swap_axes(1, 2)?))?;
    assert_close(&last.output(x.swap_axes(1, 2)?)?, &first.output(&x)?.swap_axes(1, 2)?);
    Ok(())
}

#[test]
fn padding_on_either_side_changes_nothing() -> Result<()> {
    let start = || doubles([2, INFER]).layer(Dense::new(2).activation(Activation::Sigmoid));
    let rows = [
        start().layer(Conv::new(2, 3)),
        start().layer(Conv::new(2, 2).padding(2)),
        start().layer(Vertex::Reverse).layer(Conv::new(2, 3)),
        start().layer(ZeroPad::new(1, 2)).layer(Conv::new(2, 3)),
        start().layer(Crop::new(1, 2)),
        start().layer(Vertex::L2Normalize),
    ];
    let x = drawn(1, [1, 2, 6]);
    for layers in rows {
        let network = built(layers.layer(GlobalPool::average()));
        for margins in [(3, 0), (0, 3), (1, 1)] {
            let mask =
                Tensor::ones([1, 6], nd_index::DType::Bool)?.pad_with([(0, 0), margins], false)?;
            let padded = Inputs::new(x.pad_with([(0, 0), (0, 0), margins], 9)?).mask(mask);
            assert!(
                network.output(padded)?.allclose(network.output(&x)?, 0.0, 1e-12)?,
                "{network}"
            );
        }
    }
    Ok(())
}

#[test]
fn each_direction_ends_at_its_own_last_step() -> Result<()> {
    let network = |last_step| {
        built(doubles([2, INFER]).layer(Bidirectional::new(Gru::new(1)).last_step(last_step)))
    };
    let inputs = Inputs::new(drawn(1, [1, 2, 5])).mask(array![[0, 1, 1, 1, 0]]);
    let steps = network(false).output(&inputs)?;
    assert_eq!(
        network(true).output(&inputs)?,
        nd_tensor::stack([steps.slice(s![.., 0, 3])?, steps.slice(s![.., 1, 1])?], 1)?
    );
    Ok(())
}

#[test]
fn a_mask_of_labels_weighs_the_steps_that_count() -> Result<()> {
    let mut network = built(doubles([1, 3]).layer(Activation::Identity));
    network.set_loss("layer0", Loss::L1)?;
    let inputs = Inputs::new(array![[[1.0, 2.0, 4.0]]]).mask(array![[1, 1, 0]]);
    let labels = Inputs::new(array![[[0.0, 0.0, 99.0]]]).mask(array![[0.5, 3.0, 1.0]]);
    assert_eq!(network.score(&Dataset::new(inputs, labels))?, 6.5);
    assert_eq!(network.stream().output(array![[[7.0]]])?, array![[[7.0]]].into());
    Ok(())
}

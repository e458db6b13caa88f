//! Saving networks that were built here.

use nd_index::{DType, INFER, Result};
use nd_linalg::Channels;
use nd_models::dl4j;
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::Tensor;

use crate::support::{drawn, message, round_trip};

const BATCH: usize = 6;

/// A network with its updaters, and a batch for it.
pub(crate) struct Sample {
    pub(crate) name: &'static str,
    pub(crate) network: Network,
    pub(crate) inputs: Vec<Tensor>,
    pub(crate) labels: Vec<Tensor>,
    /// Whether DL4J's gradients are right for it, and its training is free of chance.
    pub(crate) trains_alike: bool,
}

impl Sample {
    fn new(
        name: &'static str,
        network: Result<Network>,
        loss: Loss,
        trains_alike: bool,
    ) -> Result<Self> {
        let mut network = network?;
        let input = |(seed, input): (u64, &anatomy::Input)| {
            let lengths = input.shapes[0].iter().map(|&len| if len == INFER { 7 } else { len });
            let x = drawn(seed, &Vec::from_iter([BATCH].into_iter().chain(lengths)));
            if network.nodes[0].layer.takes_positions() {
                x.abs()?.try_mul(2)?.floor()?.minimum(4)
            } else {
                Ok(x)
            }
        };
        let inputs = (1..).zip(&network.inputs).map(input).collect::<Result<Vec<_>>>()?;
        let outputs =
            network.outputs(Inputs(inputs.iter().map(|x| (x.clone(), None)).collect()))?;
        let labels = outputs
            .iter()
            .map(|output| drawn(9, output.shape()).softmax(1))
            .collect::<Result<_>>()?;
        let mut sample = Self { name, network: network.clone(), inputs, labels, trains_alike };
        Trainer::new(loss, Updater::adam(0.01).epsilon(1e-4))
            .batch_size(4)
            .fit(&mut network, &sample.data())?;
        sample.network = network;
        Ok(sample)
    }

    fn data(&self) -> Dataset {
        let side = |tensors: &[Tensor]| Inputs(tensors.iter().map(|x| (x.clone(), None)).collect());
        Dataset::new(side(&self.inputs), side(&self.labels))
    }
}

fn doubles(shape: &[usize]) -> Sequential {
    Network::sequential(shape).dtype(DType::F64)
}

/// Between them they have each layer and vertex that DL4J can express.
pub(crate) fn samples() -> Result<Vec<Sample>> {
    use Activation::*;
    use Loss::*;
    let rng = &mut Rng::new(5);
    let images = || doubles(&[2, 7, 6]);
    let volumes = || doubles(&[2, 4, 5, 4]);
    let sequences = || doubles(&[3, INFER]);
    let dense = |units| Dense::new(units).activation(Tanh);
    let graph = Network::graph()
        .dtype(DType::F64)
        .input("v", [4])
        .input("s", [3, INFER])
        .layer("a", dense(4), ["v"])
        .layer("repeated", Vertex::RepeatOverTime, ["a", "s"])
        .layer("merged", Vertex::Merge, ["repeated", "s"])
        .layer("reversed", Vertex::Reverse, ["merged"])
        .layer("rnn", SimpleRnn::new(4), ["reversed"])
        .layer("b", Vertex::LastStep, ["rnn"])
        .layer("sum", Vertex::Add, ["a", "b"])
        .layer("less", Vertex::Subtract, ["a", "b"])
        .layer("times", Vertex::Multiply, ["sum", "less"])
        .layer("mean", Vertex::Average, ["times", "a"])
        .layer("most", Vertex::Max, ["mean", "b"])
        .layer("stacked", Vertex::Stack, ["most", "b"])
        .layer("shared", dense(6), ["stacked"])
        .layer("first", Vertex::Unstack { index: 0, count: 2 }, ["shared"])
        .layer("second", Vertex::Unstack { index: 1, count: 2 }, ["shared"])
        .layer("distance", Vertex::Distance, ["first", "second"])
        .layer("image", Vertex::Reshape(vec![1, 2, 3]), ["first"])
        .layer("flat", Vertex::Flatten, ["image"])
        .layer("some", Vertex::Subset(1..4), ["flat"])
        .layer("scaled", Vertex::Scale(1.5), ["some"])
        .layer("shifted", Vertex::Shift(0.5), ["scaled"])
        .layer("unit", Vertex::L2Normalize, ["shifted"])
        .outputs(["unit", "distance"]);
    let rows = [
        (
            "dense",
            doubles(&[4]).layer(dense(5)).layer(PRelu::new()).layer(Dense::new(3).bias(false)),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "norm",
            doubles(&[4])
                .layer(dense(5))
                .layer(BatchNorm::new().activation(Swish))
                .layer(Dense::new(3))
                .layer(Softmax),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "last-norm",
            doubles(&[4]).layer(dense(3)).layer(BatchNorm::new()),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "dropout",
            images()
                .layer(Conv::new(2, 2))
                .layer(PRelu::new())
                .layer(Dropout::spatial(0.3))
                .layer(dense(5))
                .layer(Dropout::new(0.1))
                .layer(dense(2)),
            L2,
            false,
        ),
        (
            "vae",
            doubles(&[4]).layer(Vae::new([5, 4], 2, [3])).layer(Dense::new(2)),
            MeanSquaredError,
            true,
        ),
        (
            "position",
            doubles(&[]).layer(Embedding::new(5, 3).bias(true)).layer(Dense::new(2)),
            SigmoidCrossEntropy,
            true,
        ),
        (
            "conv",
            images()
                .layer(Conv::new(3, [3, 2]).stride([2, 1]).same_padding().activation(Tanh))
                .layer(BatchNorm::new().activation(Tanh))
                .layer(Pool::max(2))
                .layer(Dense::new(3)),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "depthwise",
            images()
                .layer(Conv::depthwise(2, 2).dilation([2, 1]))
                .layer(SeparableConv::new(3, 2).multiplier(2).padding(1))
                .layer(Pool::average(2).padding(1))
                .layer(GlobalPool::average())
                .layer(dense(2)),
            L2,
            true,
        ),
        (
            "pixels",
            images()
                .layer(Conv::transposed(3, [2, 3]).stride(2))
                .layer(Crop::new([1, 2], [3, 0]))
                .layer(ZeroPad::new(1, [0, 2]))
                .layer(Pool::norm(3, 2.0))
                .layer(Upsample::new([1, 2]))
                .layer(Conv::new(3, 1)),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "response",
            images().layer(LocalResponseNorm::new(3).alpha(0.2)).layer(dense(2)),
            L2,
            false,
        ),
        (
            "volume",
            volumes()
                .layer(Conv::new(3, 2).activation(Tanh))
                .layer(ZeroPad::new(1, [0, 1, 2]))
                .layer(Pool::average(2))
                .layer(Upsample::new(2))
                .layer(Crop::new([1, 0, 1], 0))
                .layer(dense(2)),
            L2,
            true,
        ),
        ("voxels", volumes().layer(Conv::transposed(2, [2, 1, 3])), L2, true),
        (
            "windows",
            sequences()
                .layer(Conv::new(4, 3).causal_padding())
                .layer(ZeroPad::new(1, 2))
                .layer(Conv::new(3, 2).stride(2).padding(1))
                .layer(Upsample::new(2))
                .layer(Crop::new(1, 0))
                .layer(Pool::max(2))
                .layer(GlobalPool::max())
                .layer(dense(2)),
            L2,
            true,
        ),
        (
            "recurrent",
            sequences()
                .layer(Lstm::graves(3))
                .layer(dense(4))
                .layer(BatchNorm::new())
                .layer(Bidirectional::new(Lstm::new(2)))
                .layer(Dense::new(3)),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "words",
            doubles(&[INFER])
                .layer(Embedding::new(5, 3))
                .layer(Bidirectional::new(SimpleRnn::new(2)).directions(Directions::Average))
                .layer(Vertex::LastStep)
                .layer(Dense::new(2)),
            SoftmaxCrossEntropy,
            true,
        ),
        (
            "attention",
            sequences().layer(Attention::new(4, 2)).layer(Dense::new(2).bias(false)),
            SoftmaxCrossEntropy,
            false,
        ),
    ];
    let graph = Sample::new("graph", graph.build(rng), L2, true);
    let rows = rows.into_iter().map(|(name, layers, loss, trains_alike)| {
        Sample::new(name, layers.build(rng), loss, trains_alike)
    });
    rows.chain([graph]).collect()
}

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
        .clipping(Clipping::LayerNorm(0.5))
        .fit(&mut network, &data)?;
    network.learning_mut("layer1")?.is_frozen = true;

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
        Normalizer::standardize(&x, None)?,
        Normalizer::min_max(&x, None, -1.0, 2.0)?,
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
    network.set_normalizer("layer0", Normalizer::standardize(&x, None)?)?;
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

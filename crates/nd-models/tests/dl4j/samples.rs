//! Small networks that are built here.

use nd_index::{DType, INFER, Result};
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::Tensor;

const BATCH: usize = 6;

pub(crate) fn drawn(seed: u64, shape: &[usize]) -> Tensor {
    Rng::new(seed).normal(shape, 0.0_f64, 1.0).unwrap().into()
}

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
        let label = |output: &Tensor| match loss {
            Loss::MixtureDensity { label_width, .. } => Ok(drawn(9, &[BATCH, label_width])),
            Loss::MultiLabel => drawn(9, output.shape()).greater(0)?.to_dtype(DType::F64),
            _ => drawn(9, output.shape()).softmax(1),
        };
        let labels = outputs.iter().map(label).collect::<Result<_>>()?;
        let mut sample = Self { name, network: network.clone(), inputs, labels, trains_alike };
        Trainer::new(loss, Updater::adam(0.01).epsilon(1e-4))
            .batch_size(4)
            .fit(&mut network, &sample.data())?;
        sample.network = network;
        Ok(sample)
    }

    pub(crate) fn data(&self) -> Dataset {
        let side = |tensors: &[Tensor]| Inputs(tensors.iter().map(|x| (x.clone(), None)).collect());
        Dataset::new(side(&self.inputs), side(&self.labels))
    }
}

pub(crate) fn doubles(shape: &[usize]) -> Sequential {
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
        .layer("merged", Vertex::Concat, ["repeated", "s"])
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
                .layer(
                    Bidirectional::new(SimpleRnn::new(2))
                        .directions(Directions::Average)
                        .last_step(true),
                )
                .layer(Dense::new(2)),
            SoftmaxCrossEntropy,
            false,
        ),
        (
            "attention",
            sequences().layer(Attention::new(4, 2)).layer(Dense::new(2).bias(false)),
            SoftmaxCrossEntropy,
            false,
        ),
        (
            "f-measure",
            doubles(&[4]).layer(Dense::new(2).activation(Softmax)),
            FMeasure { beta: 0.5 },
            true,
        ),
        ("multi-label", doubles(&[4]).layer(dense(5)).layer(Dense::new(4)), MultiLabel, true),
        (
            "mixture",
            doubles(&[4]).layer(dense(5)).layer(dense(8)),
            MixtureDensity { mixtures: 2, label_width: 2 },
            true,
        ),
    ];
    let graph = Sample::new("graph", graph.build(rng), L2, true);
    let rows = rows.into_iter().map(|(name, layers, loss, trains_alike)| {
        Sample::new(name, layers.build(rng), loss, trains_alike)
    });
    rows.chain([graph]).collect()
}

//! Each layer, activation and loss passes `check_gradients`.

use nd_graph::{GradientCheck, check_gradients};
use nd_index::{DType, Result, array};
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor};

use crate::support::{alone, drawn, stirred};

fn check(network: &Network, x: Vec<Tensor>, mask: Option<&Tensor>) {
    for mode in [Mode::Inference, Mode::Training(Rng::new(1).key())] {
        let loss = |(parameters, x): &(Parameters, Vec<Tensor>)| {
            let masked = |inputs: Inputs, x: &Tensor| {
                mask.filter(|_| x.rank() == 3).map_or(inputs.clone(), |mask| inputs.mask(mask))
            };
            let inputs = x[1..]
                .iter()
                .fold(masked(Inputs::new(&x[0]), &x[0]), |inputs, x| masked(inputs.and(x), x));
            let y = network.apply(parameters, &inputs, &mode)?.outputs.remove(0);
            y.try_mul(drawn(9, y.shape()))?.sin()?.sum()
        };
        let outcome = GradientCheck::new()
            .step(1e-6)
            .subset(12, 0)
            .run(&(network.parameters().clone(), x.clone()), loss);
        assert!(outcome.is_ok(), "{network}\n{outcome:?}");
    }
}

fn check_layer(input: &[usize], layer: impl Layer) {
    let network = alone(input, layer);
    let x = drawn(1, [&[3], input].concat());
    check(&network, vec![x.clone()], None);
    if let [_, 5] = input {
        check(
            &network,
            vec![x],
            Some(&array![[1, 1, 1, 1, 1], [1, 0, 1, 1, 0], [0, 0, 0, 0, 0]].into()),
        );
    }
}

#[test]
fn of_layers_on_any_shape() {
    for input in [&[4][..], &[4, 5], &[2, 3, 4]] {
        check_layer(input, Dense::new(3).activation(Activation::Softmax));
        check_layer(input, BatchNorm::new());
        check_layer(input, LayerNorm::new());
        check_layer(input, LocalResponseNorm::new(3).alpha(0.3));
        check_layer(input, Dropout::new(0.3));
        check_layer(input, Dropout::spatial(0.3));
        check_layer(input, PRelu::new());
        for vertex in [
            Vertex::Subset(1..2),
            Vertex::Scale(2.0),
            Vertex::Shift(1.0),
            Vertex::L2Normalize,
            Vertex::Flatten,
        ] {
            check_layer(input, vertex);
        }
    }
    check_layer(&[6], Vertex::Reshape(vec![2, 3]));
    check_layer(&[4], Vae::new([3, 3], 2, [3]));
}

#[test]
fn of_layers_that_slide() {
    for input in [&[2, 5][..], &[2, 5, 4], &[2, 3, 4, 3]] {
        check_layer(input, Conv::new(3, 2).stride(2).padding(1));
        check_layer(input, Conv::grouped(4, 2, 2).dilation(2).same_padding());
        check_layer(input, Conv::depthwise(2, 3).causal_padding());
        check_layer(input, SeparableConv::new(3, 2).multiplier(2));
        for pool in
            [Pool::max(2), Pool::average(3).stride(2).same_padding(), Pool::norm(2, 3.0).stride(1)]
        {
            check_layer(input, pool);
        }
        for pool in
            [GlobalPool::max(), GlobalPool::average(), GlobalPool::sum(), GlobalPool::norm(2.0)]
        {
            check_layer(input, pool);
        }
        check_layer(input, ZeroPad::new(1, 2));
        check_layer(input, Crop::new(1, 0));
        check_layer(input, Upsample::new(2));
    }
    for input in [&[2, 4][..], &[2, 3, 2], &[1, 2, 2, 2]] {
        check_layer(input, Conv::transposed(3, 3).stride(2).same_padding());
    }
}

#[test]
fn of_layers_on_sequences() {
    let input = &[3, 5];
    check_layer(input, SimpleRnn::new(4));
    check_layer(input, Lstm::new(2));
    check_layer(input, Lstm::graves(2).activation(Activation::Softsign));
    check_layer(input, Gru::new(2));
    for directions in
        [Directions::Concat, Directions::Add, Directions::Multiply, Directions::Average]
    {
        check_layer(input, Bidirectional::new(Gru::new(2)).directions(directions));
    }
    check_layer(input, Attention::new(4, 2));
    check_layer(input, Attention::new(3, 1).causal(true));
    check_layer(input, Vertex::LastStep);
    check_layer(input, Vertex::Reverse);
}

#[test]
fn of_embeddings() -> Result<()> {
    let network = alone([3], Embedding::new(4, 2).bias(true));
    let words = Inputs::new(array![[3, 0, 3], [1, -1, -1]]).mask(array![[1, 1, 1], [1, 0, 0]]);
    check_gradients(network.parameters(), |it| {
        network.apply(it, &words, &Mode::Inference)?.outputs[0].sin()?.sum()
    })
    .map(drop)
}

#[test]
fn of_vertices_that_join() -> Result<()> {
    use Vertex::*;
    for vertex in [Concat, Add, Subtract, Multiply, Average, Max, Distance, Stack, RepeatOverTime] {
        let first = if vertex == RepeatOverTime { &[2][..] } else { &[2, 3] };
        let graph = Network::graph().input("a", first).input("b", [2, 3]).layer(
            "both",
            vertex.clone(),
            ["a", "b"],
        );
        let last = if vertex == Stack { Unstack { index: 1, count: 2 } } else { Scale(1.0) };
        let network = graph
            .layer("out", last, ["both"])
            .outputs(["out"])
            .dtype(DType::F64)
            .build(&mut Rng::new(0))?;
        let x = vec![drawn(1, [&[2], first].concat()), drawn(2, [2, 2, 3])];
        check(&stirred(network.clone()), x.clone(), None);
        if vertex != Max {
            check(&network, x, Some(&array![[1, 1, 0], [1, 1, 1]].into()));
        }
    }
    Ok(())
}

#[test]
fn of_activations() {
    use Activation::*;
    let all = [
        Identity,
        Relu,
        Relu6,
        LeakyRelu(0.1),
        ThresholdedRelu(1.0),
        Elu(0.5),
        Selu,
        Gelu,
        GeluTanh,
        GeluSigmoid,
        Swish,
        Mish,
        Sigmoid,
        HardSigmoid,
        Tanh,
        HardTanh,
        RectifiedTanh,
        RationalTanh,
        Softplus,
        Softsign,
        Cube,
        Softmax,
    ];
    for activation in all {
        check(&alone([4], activation), vec![drawn(3, [3, 4]) * 8.0], None);
    }
}

#[test]
fn of_losses() -> Result<()> {
    use Loss::*;
    let all = [
        SoftmaxCrossEntropy,
        SigmoidCrossEntropy,
        CrossEntropy,
        KlDivergence,
        MeanSquaredError,
        MeanAbsoluteError,
        MeanSquaredLogError,
        MeanAbsolutePercentageError,
        L2,
        L1,
        Hinge,
        SquaredHinge,
        Poisson,
        CosineProximity,
        Wasserstein,
    ];
    let labels = drawn(1, [2, 3, 2]) * 0.4 + 0.5;
    for loss in all {
        for mask in [None, Some(&array![[1, 0], [1, 1]].into())] {
            check_gradients(&(drawn(2, [2, 3, 2]) * 0.4 + 0.5), |p| loss.of(p, &labels, mask))?;
        }
    }
    Ok(())
}

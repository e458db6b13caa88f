//! What layers and losses give, against loops over numbers and values worked by hand.

use nd_index::{Result, array};
use nd_nn::*;
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor};

use crate::support::{alone, assert_close, assert_values, drawn, elements};

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Returns `x @ matrix`, for a row-major matrix.
fn times(x: &[f64], matrix: &[f64]) -> Vec<f64> {
    let cols = matrix.len() / x.len();
    (0..cols)
        .map(|col| x.iter().enumerate().map(|(row, x)| x * matrix[row * cols + col]).sum())
        .collect()
}

fn parameter(network: &Network, name: &str) -> Vec<f64> {
    elements(&network.parameters()[&format!("it.{name}")])
}

/// Checks a layer of 2 units on one sequence. `cell` takes the input's and the state's shares of each gate.
fn check_recurrent(
    layer: impl Layer,
    mut cell: impl FnMut(&Network, &[f64], &[f64], &[f64]) -> [f64; 2],
) {
    let network = alone([3, 4], layer);
    let x = drawn(1, [1, 3, 4]);
    let found = network.output(&x).unwrap();
    let mut h = [0.0; 2];
    for step in 0..4 {
        let product =
            times(&elements(&x.index_axis(step, 2).unwrap()), &parameter(&network, "weight"));
        let input =
            Vec::from_iter(product.iter().zip(parameter(&network, "bias")).map(|(a, b)| a + b));
        h = cell(&network, &input, &times(&h, &parameter(&network, "recurrent")), &h);
        assert_values(&found.index_axis(step, 2).unwrap(), &h);
    }
}

#[test]
fn recurrent_cells() {
    check_recurrent(SimpleRnn::new(2), |_, x, r, _| [0, 1].map(|i| (x[i] + r[i]).tanh()));
    for is_graves in [false, true] {
        let mut c = [0.0; 2];
        check_recurrent(
            if is_graves { Lstm::graves(2) } else { Lstm::new(2) },
            |network, x, r, _| {
                let peep = if is_graves { parameter(network, "peepholes") } else { vec![0.0; 6] };
                [0, 1].map(|i| {
                    let z = |gate: usize| x[2 * gate + i] + r[2 * gate + i];
                    c[i] = sigmoid(z(1) + peep[3 * i] * c[i]) * c[i]
                        + sigmoid(z(3) + peep[3 * i + 2] * c[i]) * z(0).tanh();
                    sigmoid(z(2) + peep[3 * i + 1] * c[i]) * c[i].tanh()
                })
            },
        );
    }
    check_recurrent(Gru::new(2), |network, x, r, h| {
        [0, 1].map(|i| {
            let update = sigmoid(x[2 + i] + r[2 + i]);
            let candidate = (x[4 + i]
                + sigmoid(x[i] + r[i]) * (r[4 + i] + parameter(network, "recurrent_bias")[i]))
                .tanh();
            (1.0 - update) * candidate + update * h[i]
        })
    });
}

#[test]
fn attention() -> Result<()> {
    for causal in [false, true] {
        let network = alone([3, 4], Attention::new(4, 2).causal(causal));
        let x = drawn(1, [1, 3, 4]);
        let of = |name, step: usize| {
            times(&elements(&x.index_axis(step, 2).unwrap()), &parameter(&network, name))
        };
        for step in 0..4 {
            let seen = if causal { 0..step + 1 } else { 0..4 };
            let mixed = [0, 1, 2, 3].map(|unit| {
                let head = unit / 2 * 2..unit / 2 * 2 + 2;
                let weight = |other| {
                    (head.clone().map(|i| of("query", step)[i] * of("key", other)[i]).sum::<f64>()
                        / 2_f64.sqrt())
                    .exp()
                };
                seen.clone().map(|other| weight(other) * of("value", other)[unit]).sum::<f64>()
                    / seen.clone().map(weight).sum::<f64>()
            });
            assert_values(
                &network.output(&x)?.index_axis(step, 2)?,
                &times(&mixed, &parameter(&network, "output")),
            );
        }
    }
    Ok(())
}

#[test]
fn dense_takes_vectors_steps_and_images() -> Result<()> {
    let weight = array![[1.0, 0.0], [10.0, 0.0], [100.0, 0.0], [1000.0, 1.0]];
    for (shape, wanted) in [
        (&[4][..], &[4321.5, 4.0][..]),
        (&[1, 2, 2], &[4321.5, 4.0]),
        (&[4, 2], &[7531.5, 8642.5, 7.0, 8.0]),
    ] {
        let mut network = alone(shape, Dense::new(2));
        network.set_parameters([("it.weight", weight.clone()), ("it.bias", array![0.5, 0.0])])?;
        let x = Tensor::arange(1, shape.iter().product::<usize>() + 1, 1, nd_index::DType::U8)?;
        assert_values(&network.output(x.reshape([&[1], shape].concat())?)?, wanted);
    }
    Ok(())
}

#[test]
fn convolutions_and_pools() -> Result<()> {
    let x = Tensor::from(array![[[1.0, 2.0, 3.0, 4.0]]]);
    let through = |conv: Conv| {
        let mut network = alone([1, 4], conv.bias(false));
        network.set_parameters([("it.weight", array![[[1.0, 10.0]]])])?;
        network.output(&x)
    };
    assert_values(&through(Conv::new(1, 2))?, &[21.0, 32.0, 43.0]);
    assert_values(&through(Conv::new(1, 2).same_padding())?, &[21.0, 32.0, 43.0, 4.0]);
    assert_values(
        &through(Conv::depthwise(1, 2).causal_padding().dilation(2))?,
        &[10.0, 20.0, 31.0, 42.0],
    );
    assert_values(&through(Conv::transposed(1, 2))?, &[1.0, 12.0, 23.0, 34.0, 40.0]);
    assert_values(&alone([1, 4], Pool::max(2)).output(&x)?, &[2.0, 4.0]);
    assert_values(&alone([1, 4], Pool::average(3).same_padding()).output(&x)?, &[1.5, 3.5]);
    assert_values(&alone([1, 4], Pool::norm(2, 2.0)).output(&x)?, &[5_f64.sqrt(), 5.0]);
    assert_values(&alone([1, 4], Crop::new(1, 2)).output(&x)?, &[2.0]);
    assert_values(&alone([1, 4], ZeroPad::new(1, 0)).output(&x)?, &[0.0, 1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[test]
fn normalising_layers() -> Result<()> {
    let x = Tensor::from(array![[1.0, 10.0], [3.0, 30.0]]);
    let network = crate::support::doubles([2])
        .named_layer("it", BatchNorm::new().epsilon(0.0))
        .build(&mut Rng::new(0))?;
    let trained = network.apply(
        network.parameters(),
        &x.clone().into(),
        &Mode::Training(Rng::new(0).key()),
    )?;
    assert_values(&trained.outputs[0], &[-1.0, -1.0, 1.0, 1.0]);
    assert_values(&trained.statistics["it.mean"], &[0.2, 2.0]);
    assert_values(&trained.statistics["it.variance"], &[1.0, 10.9]);
    assert_close(&network.output(&x)?, &x);

    let network = alone([2], LayerNorm::new().epsilon(0.0));
    let [gain, shift] = ["gain", "shift"].map(|name| parameter(&network, name));
    assert_values(&network.output(&x)?.row(1)?, &[shift[0] - gain[0], shift[1] + gain[1]]);
    let local = alone([3], LocalResponseNorm::new(3).k(1.0).alpha(1.0).beta(1.0));
    assert_values(&local.output(array![[1.0, 2.0, 3.0]])?, &[1.0 / 6.0, 2.0 / 15.0, 3.0 / 14.0]);
    Ok(())
}

#[test]
fn dropout_keeps_the_mean_and_follows_its_key() -> Result<()> {
    let network = alone([50, 40], Dropout::spatial(0.25));
    let x = Tensor::ones([100, 50, 40], nd_index::DType::F64)?;
    let dropped = |seed| {
        network
            .apply(network.parameters(), &x.clone().into(), &Mode::Training(Rng::new(seed).key()))
            .map(|it| it.outputs)
    };
    let y = &dropped(1)?[0];
    assert!((y.mean()?.item::<f64>()? - 1.0).abs() < 0.03 && y.min_axis(2)? == y.max_axis(2)?);
    assert!(dropped(1)? == dropped(1)? && dropped(1)? != dropped(2)? && network.output(&x)? == x);
    Ok(())
}

#[test]
fn activations_that_tensors_lack() -> Result<()> {
    let at = |activation: Activation, x: f64| activation.apply(&array![x].into());
    let y = 2.0_f64 * 1.5 / 3.0;
    assert_values(
        &at(Activation::RationalTanh, -1.5)?,
        &[-1.7159 * (1.0 - 1.0 / (1.0 + y + y * y + 1.41645 * y.powi(4)))],
    );
    assert_values(&at(Activation::Mish, 1.0)?, &[1_f64.exp().ln_1p().tanh()]);
    assert_values(&at(Activation::GeluSigmoid, 2.0)?, &[2.0 * sigmoid(3.404)]);
    assert_values(&at(Activation::Selu, -50.0)?, &[-1.758_099_340_847_376_6]);
    assert_values(&at(Activation::HardSigmoid, 1.0)?, &[0.7]);
    assert_values(&at(Activation::Relu6, 7.0)?, &[6.0]);
    assert_values(&at(Activation::ThresholdedRelu(1.0), 1.0)?, &[0.0]);
    Ok(())
}

#[test]
fn losses() -> Result<()> {
    let [p, y] = [[0.5_f64, 0.25], [0.2, 0.8]];
    let sum = |term: fn(f64, f64) -> f64| term(p[0], y[0]) + term(p[1], y[1]);
    for (loss, wanted) in [
        (Loss::SoftmaxCrossEntropy, (p[0].exp() + p[1].exp()).ln() - sum(|p, y| p * y)),
        (
            Loss::SigmoidCrossEntropy,
            sum(|p, y| -y * sigmoid(p).ln() - (1.0 - y) * sigmoid(-p).ln()),
        ),
        (Loss::CrossEntropy, sum(|p, y| -y * p.ln())),
        (Loss::KlDivergence, sum(|p, y| y * (y / p).ln())),
        (Loss::MeanSquaredError, 0.19625),
        (Loss::MeanAbsoluteError, 0.425),
        (Loss::MeanSquaredLogError, sum(|p, y| ((1.0 + p) / (1.0 + y)).ln().powi(2)) / 2.0),
        (Loss::MeanAbsolutePercentageError, 109.375),
        (Loss::L2, 0.3925),
        (Loss::L1, 0.85),
        (Loss::Hinge, 1.7),
        (Loss::SquaredHinge, 1.45),
        (Loss::Poisson, sum(|p, y| p - y * p.ln())),
        (Loss::CosineProximity, -0.3 / p[0].hypot(p[1]) / y[0].hypot(y[1])),
        (Loss::Wasserstein, 0.15),
    ] {
        // Two examples of two steps, of which three count. The label of the fourth is missing.
        let steps = |row: [f64; 2]| Tensor::from(array![[[row[0]], [row[1]]]]).tile([2, 1, 2]);
        let labels = steps(y)?.put(nd_index::s![1, .., 0], f64::NAN)?;
        assert_values(
            &loss.of(&steps(p)?, &labels, Some(&array![[1, 1], [0, 1]].into()))?,
            &[1.5 * wanted],
        );
    }
    let logits = Tensor::from(array![[1000.0, 0.0, f64::NEG_INFINITY]]);
    assert_values(&Loss::SoftmaxCrossEntropy.of(&logits, &array![1].into(), None)?, &[1000.0]);
    for class in [-1.0, 0.5, 3.0] {
        assert!(Loss::SoftmaxCrossEntropy.of(&logits, &array![class].into(), None).is_err());
    }
    Ok(())
}

#[test]
fn first_weights_have_their_spread() -> Result<()> {
    let weight = |init| {
        Ok::<_, nd_index::Error>(
            crate::support::doubles([300])
                .layer(Dense::new(100).init(init))
                .build(&mut Rng::new(0))?
                .parameters()["layer0.weight"]
                .clone(),
        )
    };
    for (init, variance) in [
        (Init::Xavier, 1.0 / 200.0),
        (Init::XavierUniform, 1.0 / 200.0),
        (Init::SigmoidUniform, 16.0 / 200.0),
        (Init::He, 1.0 / 150.0),
        (Init::HeUniform, 1.0 / 150.0),
        (Init::Lecun, 1.0 / 300.0),
        (Init::LecunUniform, 1.0 / 300.0),
        (Init::FanInUniform, 1.0 / 900.0),
        (Init::TruncatedNormal(0.0, 2.0), 4.0 * 0.7737),
    ] {
        assert!(
            (weight(init)?.square()?.mean()?.item::<f64>()? / variance - 1.0).abs() < 0.03,
            "{init:?}"
        );
    }
    let columns = weight(Init::Orthogonal)?;
    assert_close(&columns.t().matmul(&columns)?, &Tensor::eye(100, columns.dtype())?);
    assert!(weight(Init::Identity).is_err());
    Ok(())
}

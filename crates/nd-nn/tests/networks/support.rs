use nd_index::{DType, Result, Shape};
use nd_nn::{Layer, Network, Sequential};
use nd_random::Rng;
use nd_tensor::Tensor;

pub(crate) fn drawn(seed: u64, shape: impl Shape) -> Tensor {
    Rng::new(seed).uniform(shape, -1.0_f64, 1.0).unwrap().into()
}

pub(crate) fn doubles(input: impl Shape) -> Sequential {
    Network::sequential(input).dtype(DType::F64)
}

/// Gives each parameter values of its own, so that no 0 or 1 hides a fault. Variances stay positive.
pub(crate) fn stirred(mut network: Network) -> Network {
    let stir = |((name, old), seed): ((&String, &Tensor), u64)| {
        let shift = if name.ends_with("variance") { 1.0 } else { 0.0 };
        (name.clone(), drawn(seed, old.shape()) * 0.7 + shift)
    };
    let parameters = Vec::from_iter(network.parameters().iter().zip(100..).map(stir));
    network.set_parameters(parameters).unwrap();
    network
}

pub(crate) fn built(layers: Sequential) -> Network {
    stirred(layers.build(&mut Rng::new(0)).unwrap())
}

pub(crate) fn alone(input: impl Shape, layer: impl Layer) -> Network {
    built(doubles(input).named_layer("it", layer))
}

pub(crate) fn elements(tensor: &Tensor) -> Vec<f64> {
    tensor.cast::<f64>().unwrap().iter().copied().collect()
}

pub(crate) fn message<T>(result: Result<T>) -> String {
    result.map(drop).expect_err("it must fail").to_string()
}

#[track_caller]
pub(crate) fn assert_close(found: &Tensor, wanted: &Tensor) {
    assert!(
        found.shape() == wanted.shape() && found.allclose(wanted, 1e-12, 1e-13).unwrap(),
        "{found:?}\nis not\n{wanted:?}"
    );
}

#[track_caller]
pub(crate) fn assert_values(found: &Tensor, wanted: &[f64]) {
    assert_close(&found.ravel().unwrap(), &nd_index::Array::from(wanted.to_vec()).into());
}

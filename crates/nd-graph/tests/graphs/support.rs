use nd_index::{Array, DType, Result};
use nd_random::Rng;
use nd_tensor::Tensor;

pub(crate) fn vector(values: &[f64]) -> Tensor {
    Array::from(values.to_vec()).into()
}

pub(crate) fn number(value: f64) -> Tensor {
    Array::scalar(value).into()
}

pub(crate) fn drawn(seed: u64, shape: &[usize], dtype: DType) -> Tensor {
    Tensor::from(Rng::new(seed).uniform(shape, -1.0, 1.0).unwrap()).to_dtype(dtype).unwrap()
}

pub(crate) fn elements(tensor: &Tensor) -> Vec<f64> {
    tensor.cast::<f64>().unwrap().iter().copied().collect()
}

pub(crate) fn message<T>(result: Result<T>) -> String {
    result.map(drop).expect_err("it must fail").to_string()
}

/// Checks that two tensors differ by at most `tolerance` times their greatest magnitude, or times 1.
#[track_caller]
pub(crate) fn assert_close(found: &Tensor, wanted: &Tensor, tolerance: f64, subject: &str) {
    assert_eq!((found.dtype(), found.shape()), (wanted.dtype(), wanted.shape()), "{subject}");
    let scale = elements(wanted).iter().fold(1.0, |scale: f64, x| scale.max(x.abs()));
    let mut pairs = elements(found).into_iter().zip(elements(wanted));
    let is_close = |(a, b): (f64, f64)| a == b || (a - b).abs() <= tolerance * scale;
    assert!(pairs.all(is_close), "{subject}: {found} is not {wanted}");
}

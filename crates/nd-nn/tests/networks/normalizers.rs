//! Normalizers.

use nd_index::{DType, Result, array};
use nd_nn::Normalizer;
use nd_tensor::Tensor;

use crate::support::{assert_close, assert_values, message};

#[test]
fn they_fit_apply_and_revert() -> Result<()> {
    let x = Tensor::from(array![[[1e9 + 1.0, 1e9 + 3.0, 77.0], [5.0, 5.0, f64::INFINITY]]]);
    let mask = Tensor::from(array![[1, 1, 0]]);
    let counted = x.slice_axis(..2, 2)?;
    for (normalizer, wanted) in [
        (Normalizer::standardize(&x, Some(&mask), 1)?, [-1.0, 1.0, 0.0, 0.0]),
        (Normalizer::min_max(&x, Some(&mask), -2.0, 4.0, 1)?, [-2.0, 4.0, -2.0, -2.0]),
    ] {
        assert_values(&normalizer.apply(&counted)?, &wanted);
        assert_close(&normalizer.revert(&normalizer.apply(&counted)?)?, &counted);
        assert!(message(normalizer.apply(&array![[1.0]].into())).contains("fitted to 2 features"));
    }
    assert!(message(Normalizer::standardize(&x, None, 1)).contains("feature 1 has an infinity"));
    let pixels = Normalizer::pixels(-1.0, 1.0)?.apply(&array![0_u8, 255].into())?;
    assert_eq!(pixels, Tensor::from(array![-1, 1]).to_dtype(DType::F32)?);
    Ok(())
}

#[test]
fn the_features_may_come_last() -> Result<()> {
    let x = Tensor::from(array![[[0.0, 10.0], [2.0, 30.0], [1.0, 20.0]]]);
    let found = Normalizer::min_max(&x, None, 0.0, 1.0, -1)?.apply(&x)?;
    assert_eq!(found, array![[[0.0, 0.0], [1.0, 1.0], [0.5, 0.5]]].into());
    Ok(())
}

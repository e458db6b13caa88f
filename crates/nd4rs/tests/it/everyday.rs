//! The short ways to write common things, and the draws that are not in `random`.

use nd4rs::prelude::*;
use nd4rs::{Result, Rng};
use rayon::prelude::*;

use crate::support::message;

#[test]
fn generic_code_has_constants_and_reversed_operators() -> Result<()> {
    fn curve<T: Float>(x: &ArrayRef<T>) -> Result<Array<T>> {
        x.rsub(T::ONE)?.rdiv(T::PI)
    }
    assert_eq!(curve(&array![0.5_f64])?, array![std::f64::consts::TAU]);
    assert_eq!(curve(&array![f16::ZERO])?, array![f16::from_f32(3.140_625)]);
    Ok(())
}

#[test]
fn masks_select_and_lists_are_operands() -> Result<()> {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    let odd = array![true, false, true];
    assert_eq!(a.select(s![1, &odd])?, array![4, 6]);
    assert_eq!(
        message(a.select(s![&odd])),
        "select: a mask of length 3 does not fit axis 0 of [2, 3]"
    );
    a.put(s![.., &odd], [0, 9])?;
    assert_eq!(&a + [10, 20, 30] - vec![1; 3], array![[9, 21, 38], [9, 24, 38]]);
    Ok(())
}

/// Were `matmul` generic, so that it took `a.t()` by value, `weights` would be moved and not borrowed anew.
#[test]
fn a_product_leaves_a_mutable_reference_usable() -> Result<()> {
    let weights = &mut array![[1, 2], [3, 4]];
    let product = array![1, 1].matmul(weights)?;
    *weights -= product;
    assert_eq!(*weights, array![[-3, -4], [-1, -2]]);
    Ok(())
}

#[test]
fn chunks_run_in_parallel_and_backwards() -> Result<()> {
    let mut a = Array::zeros([2, 7]);
    a.chunks_mut(3, 1)?
        .into_par_iter()
        .enumerate()
        .for_each(|(number, mut chunk)| chunk.fill(number as u8));
    assert_eq!(a.row(1)?, array![0, 0, 0, 1, 1, 1, 2]);
    assert_eq!(Vec::from_iter(a.chunks(3, 1)?.rev().map(|chunk| chunk.len())), [2, 6, 6]);
    Ok(())
}

#[test]
fn more_distributions_have_their_moments() -> Result<()> {
    const DRAWS: usize = 40_000;
    let mut rng = Rng::new(8);
    let check = |draws: Array<f64>, mean: f64, variance: f64| {
        assert!((draws.mean() - mean).abs() < 4.0 * (variance / DRAWS as f64).sqrt());
        assert!((draws.var(Ddof(1)) / variance - 1.0).abs() < 0.04);
    };
    check(rng.beta(DRAWS, 2.0, 6.0)?, 0.25, 1.0 / 48.0);
    check(rng.chi_squared(DRAWS, 5.0)?, 5.0, 10.0);
    check(rng.student_t(DRAWS, 10.0)?, 0.0, 1.25);
    let shares = rng.dirichlet(DRAWS, array![2.0, 1.0, 5.0])?;
    check(shares.column(0)?.to_owned(), 0.25, 1.0 / 48.0);
    assert!(rng.dirichlet(100, array![1e-5_f64, 1e-5])?.sum_axis(1)?.allclose(1.0, 1e-15, 0.0));

    // The second variable is the first in other units, so the covariance is singular.
    let covariance = array![[4.0, -4e-9, 1.0], [-4e-9, 4e-18, -1e-9], [1.0, -1e-9, 1.0]];
    let draws = rng.multivariate_normal(DRAWS, array![3.0_f64, 0.0, 0.0], &covariance)?;
    assert!(draws.cov(Ddof(1), 0)?.allclose(&covariance, 0.05, 0.0));
    check(draws.column(0)?.to_owned(), 3.0, 4.0);
    assert!(
        message(rng.multivariate_normal(1, array![0.0, 0.0], array![[1.0, 2.0], [2.0, 1.0]]))
            .ends_with("positive semidefinite covariance")
    );
    assert_eq!(
        message(rng.beta(1, 1.0, 0.0)),
        "beta: needs a positive, finite a and b, not 1 and 0"
    );
    Ok(())
}

#[test]
fn extreme_input_keeps_its_digits() -> Result<()> {
    let shapes = array![1e4_f64, 1e7, 1e10, 1e300];
    assert!(shapes.betainc(&shapes, 0.5)?.allclose(0.5, 1e-12, 0.0));
    assert_eq!(array![0.0, 1.0].betainc([1.0, 0.0], 0.5)?, array![1.0, 0.0]);
    let pairs = array![[1e200_f64, -1e200], [1e-200, -1e-200]];
    assert!(pairs.rolling_std(Ddof(0), 2, 1)?.allclose(array![[1e200], [1e-200]], 1e-15, 0.0));
    assert_eq!(array![i64::MAX, 2 - i64::MAX].rolling_mean(2, 0)?, array![1.0]);
    assert!(array![-1e308_f64, 0.0, 1e308].gradient(10.0, 0)?.allclose(1e307, 1e-15, 0.0));
    assert_eq!(
        Array::full(441_000, 30_000_i16).resize(2, nd4rs::Interpolation::Area, 0)?,
        array![30_000, 30_000]
    );
    Ok(())
}

#[cfg(feature = "faer")]
#[test]
fn the_units_do_not_matter_to_a_matrix_exponential() -> Result<()> {
    let [even, odd] = [1_f64.cosh(), 1_f64.sinh()].map(|x| x * f64::E);
    let expected = array![[even, odd * 1e80], [odd / 1e80, even]];
    assert!(array![[1.0, 1e80], [1e-80, 1.0]].expm()?.allclose(expected, 1e-14, 0.0));
    assert_eq!(array![[2000.0, 0.0], [0.0, 0.0]].expm()?, array![[f64::INFINITY, 0.0], [0.0, 1.0]]);
    Ok(())
}

#[cfg(feature = "tensor")]
#[test]
fn integer_tensors_stay_exact() -> Result<()> {
    let long = nd4rs::Tensor::from(array![(1_i64 << 60) + 1, 3]);
    assert_eq!(long.segment_nanmax([0, 0], 1, 0)?.item::<i64>()?, (1 << 60) + 1);
    assert_eq!(long.round_to(2)?.view::<i64>()?, long.view::<i64>()?);
    Ok(())
}

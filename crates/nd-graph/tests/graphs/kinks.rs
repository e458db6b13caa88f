//! Where differences cannot tell: kinks, ties, zeros and extremes. The manual lists these values.

use nd_graph::{grad, jacobian};
use nd_index::{DType, Result};
use nd_linalg::Triangle::Lower;
use nd_linalg::{Ddof, Sliding};
use nd_tensor::Tensor;

use crate::support::{assert_close, elements, vector};

const INF: f64 = f64::INFINITY;

#[track_caller]
fn check(at: &[f64], wanted: &[f64], function: impl Fn(&Tensor) -> Result<Tensor>) {
    assert_close(&grad(&vector(at), |x| function(x)?.sum()).unwrap(), &vector(wanted), 1e-14, "");
}

#[test]
fn kinks_and_ties() {
    check(&[0.0], &[0.0], Tensor::relu);
    check(&[0.0], &[1.0], |x| x.leaky_relu(0.1));
    check(&[0.0, 1.0], &[0.5, 0.5], |x| x.clamp(0, 1));
    check(&[2.0, 1.0, 2.0], &[0.5, 0.0, 0.5], Tensor::max);
    check(&[-2.0, 1.0, 2.0], &[-0.5, 0.0, 0.5], Tensor::norm_max);
    check(&[0.0, 0.0], &[0.0, 0.0], Tensor::norm_l2);
    check(&[0.0], &[0.0], |x| x.hypot(0));
    check(&[3.0, 3.0], &[0.0, 0.0], |x| x.std(Ddof(0)));
    check(&[5.0, 5.0], &[1.0, 0.0], |x| x.reshape([1, 1, 2])?.max_pool(2, &Sliding::new()));
    check(&[f64::NEG_INFINITY; 2], &[1.0, 1.0], |x| {
        x.reshape([1, 1, 2])?.max_pool(2, &Sliding::new().stride(2).padding(1))
    });
    check(&[1.0, 7.0, 7.0, 2.0], &[0.0, 4.0, 0.0, 0.0], |x| {
        x.reshape([1, 1, 2, 2])?.max_pool(100_001, &Sliding::new().stride(1).padding(50_000))
    });
    check(&[5.0, 5.0, 1.0], &[1.0, 2.0, 0.0], |x| x.cummax(0));
    check(&[5.0, 5.0], &[1.0, 10.0], |x| x.sorted(0)?.try_mul([1, 10]));
}

#[test]
fn zeros_in_products() -> Result<()> {
    check(&[2.0, 0.0, 3.0], &[0.0, 6.0, 0.0], Tensor::prod);
    check(&[2.0, 0.0, 3.0], &[1.0, 8.0, 0.0], |x| x.cumprod(0));
    check(&[2.0, 0.0, 3.0], &[1.0, 3.0, 0.0], |x| x.segment_prod([0, 1, 1], 2, 0));
    check(&[0.0], &[0.0], |x| x.powf(0));
    check(&[2.0], &[0.0], |x| vector(&[0.0]).powf(x));
    let hessian = jacobian(&vector(&[0.0, 0.0, 3.0]), |x| grad(x, Tensor::prod))?;
    assert_eq!(elements(&hessian), [0.0, 3.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn singular_matrices_and_equal_values() {
    check(&[1.0, 2.0, 2.0, 4.0], &[4.0, -2.0, -2.0, 1.0], |a| a.reshape([2, 2])?.det());
    check(&[0.0; 4], &[0.0; 4], |a| a.reshape([2, 2])?.det());
    let identity = [1.0, 0.0, 0.0, 1.0];
    check(&identity, &identity, |a| Ok(a.reshape([2, 2])?.eigh(Lower)?.values));
    check(&identity, &identity, |a| Ok(a.reshape([2, 2])?.svd()?.s));
}

#[test]
fn extremes_give_no_nan() {
    check(&[1e300, 1e300], &[0.5, 0.5], Tensor::logsumexp);
    check(&[-INF, 0.0], &[0.0, 1.0], Tensor::logsumexp);
    check(&[-INF], &[0.5], |x| x.logaddexp(-INF));
    for activation in
        [Tensor::softplus, Tensor::swish, Tensor::gelu, Tensor::gelu_tanh, |x: &Tensor| x.elu(1.0)]
    {
        check(&[-1e200, 1e200], &[0.0, 1.0], activation);
    }
    check(&[1e200, 1e200], &[0.5_f64.sqrt(); 2], Tensor::norm_l2);
    check(&[f64::NAN, 1.0, 3.0], &[0.0, 0.5, 0.5], Tensor::nanmean);
}

#[test]
fn the_gradient_of_halves_is_summed_in_single_precision() -> Result<()> {
    let x = Tensor::ones([], DType::F16)?;
    let often = grad(&x, |x| (0..4096).try_fold(x.try_mul(0)?, |sum, _| sum.try_add(x)))?;
    assert_eq!((often.dtype(), often.item::<f64>()?), (DType::F16, 4096.0));
    let of_mean = grad(&x, |x| x.broadcast_to([1 << 17])?.mean())?;
    assert_eq!(of_mean.item::<f64>()?, 1.0);
    Ok(())
}

#[test]
fn what_has_no_limit_at_equal_values_is_not_finite() -> Result<()> {
    let identity = Tensor::eye(2, DType::F64)?;
    let rebuilt = |a: &Tensor| {
        let eigh = a.eigh(Lower)?;
        ((&eigh.vectors * eigh.values).matmul(eigh.vectors.t())? * [1, 10]).sum()
    };
    assert!(grad(&identity, rebuilt)?.is_nan()?.any()?.item::<bool>()?);
    let cut = |a: &Tensor| (a + 1.0).lstsq_rtol(&vector(&[1.0, 2.0]), 0.5)?.x.sum();
    assert!(grad(&identity, cut)?.is_nan()?.any()?.item::<bool>()?);
    // Equal values that the loss leaves out do no harm.
    check(&[2.0, 0.0, 0.0], &[1.0, 0.0, 0.0], |d| {
        let svd = d.diag(0)?.svd()?;
        Ok(svd.u.column(0)?.outer(&svd.vt.row(0)?)? * svd.s.index_axis(0, 0)?)
    });
    Ok(())
}

#[test]
fn what_is_unused_or_badly_scaled_does_no_harm() -> Result<()> {
    check(&[1.0, 3.0, 5.0], &[-2.0, 2.0, 0.0], |x| {
        x.segment_var(Ddof(1), [0, 0, 1], 2, 0)?.index_axis(0, 0)
    });
    check(&[1.0, 1.0, 5.0], &[0.0; 3], |x| {
        x.segment_std(Ddof(1), [0, 0, 1], 2, 0)?.index_axis(0, 0)
    });
    check(&[2.0, 3.0, 1e300, 1e300, 1.0], &[3.0, 2.0, 0.0, 0.0, 0.0], |x| {
        x.cumprod(0)?.index_axis(1, 0)
    });
    check(&[4.0; 3], &[0.0; 3], |x| x.rolling_std(Ddof(0), 2, 0));
    let design = vector(&[1.0, 1e16, 1.0, 2e16, 1.0, 3e16, 1.0, 4e16]).reshape([4, 2])?;
    check(&[1.0, 2.0, 2.0, 5.0], &[1.0, 0.5, 0.0, -0.5], |b| design.lstsq(b)?.x.index_axis(0, 0));
    let tiny = Tensor::eye(2, DType::F64)? * 1e-200;
    assert_close(&(grad(&tiny, Tensor::det)? * 1e200), &Tensor::eye(2, DType::F64)?, 1e-14, "");
    let slope = grad(&Tensor::scalar(7, DType::BF16)?, Tensor::sigmoid)?.item::<f64>()?;
    assert!((slope / 9.102e-4 - 1.0).abs() < 0.01);
    Ok(())
}

#[test]
fn polygamma_keeps_its_range() -> Result<()> {
    // Each is the sum of `n! / (x + k)^(n + 1)`, taken to 50 digits.
    for (n, x, wanted) in
        [(171, 100.0, 1.5158124172677882e-35), (100, 1e4, -9.379363201543512e-245)]
    {
        assert!((vector(&[x]).polygamma(n)?.item::<f64>()? / wanted - 1.0).abs() < 1e-12);
    }
    Ok(())
}

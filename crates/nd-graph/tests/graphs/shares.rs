//! Gradients that are put together from many shares. The values are whole, so that each sum is exact.

use nd_graph::{compile, grad};
use nd_index::{Array, DType, Result, Selector, s};
use nd_linalg::Sliding;
use nd_tensor::Tensor;

use crate::support::drawn;

fn whole(seed: u64, shape: &[usize]) -> Result<Tensor> {
    (drawn(seed, shape, DType::F64) * 4.0).round()
}

#[test]
fn slices_add_up_however_they_lie() -> Result<()> {
    let slices: [&[Selector]; 9] = [
        s![.., 1..3],
        s![.., 5],
        s![.., 2..4],
        s![.., -1..],
        s![1],
        s![.., ..;2],
        s![..., 1..1],
        s![2.., 0],
        s![.., 4..2;-1],
    ];
    let x = whole(0, &[4, 9, 2])?;
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let mut chosen = Vec::from_iter(slices.into_iter().filter(|_| rng.bool()));
        rng.shuffle(&mut chosen);
        let is_used_whole = rng.bool();
        let mut wanted = Array::full(x.shape(), f64::from(is_used_whole));
        let mut factors = Vec::new();
        for &slice in &chosen {
            let factor = whole(rng.u64(..), x.slice(slice)?.shape())?;
            wanted.slice_mut(slice)?.try_add_assign(factor.view::<f64>()?)?;
            factors.push(factor);
        }
        let found = grad(&x, |x| {
            let start = (x * f64::from(is_used_whole)).sum()?;
            let start = if is_used_whole { start } else { start.detach() };
            let mut terms = chosen.iter().zip(&factors);
            terms.try_fold(start, |sum, (&slice, factor)| {
                Ok(sum + (x.slice(slice)? * factor).sum()?)
            })
        })?;
        assert_eq!(found, Tensor::from(wanted), "{chosen:?}");
    }
    Ok(())
}

#[test]
fn products_by_one_matrix_add_up_in_any_number() -> Result<()> {
    let weights = whole(0, &[40, 50])?;
    for count in [1, 2, 150] {
        let pair = |step: u64| Ok([whole(2 * step, &[7, 40])?, whole(2 * step + 1, &[7, 50])?]);
        let pairs = (0..count).map(pair).collect::<Result<Vec<_>>>()?;
        let mut wanted = Tensor::ones(weights.shape(), DType::F64)?;
        for [x, factor] in &pairs {
            wanted += (x.expand_dims(2)? * factor.expand_dims(1)?).sum_axis(0)?;
        }
        let slope = |weights: &Tensor| {
            grad(weights, |weights| {
                let mut terms = pairs.iter();
                terms.try_fold(weights.sum()?, |sum, [x, factor]| {
                    Ok(sum + (x.matmul(weights)? * factor).sum()?)
                })
            })
        };
        assert_eq!(slope(&weights)?, wanted);
        assert_eq!(compile(slope).call(&weights)?, wanted);
    }
    Ok(())
}

#[test]
fn an_element_that_wins_many_windows_loses_no_digit() -> Result<()> {
    let window = 3000;
    let x = Tensor::zeros([1, 1, 2 * window - 1], DType::F32)?.put(s![0, 0, window - 1], 1)?;
    let slope = grad(&x, |x| (x.max_pool(window, &Sliding::new().stride(1))? * 0.1).sum())?;
    let total = (f64::from(0.1_f32) * window as f64) as f32;
    assert_eq!(slope, x * total);
    Ok(())
}

//! The cache of plans: none is stale, and threads share it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use nd_graph::{Compiled, Tensors, Visitor, compile, grad};
use nd_index::{DType, Result, s};
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor, random};

use crate::support::{assert_close, drawn, elements, number, vector};

#[test]
fn each_shape_and_dtype_is_traced_once_and_the_cache_is_bounded() -> Result<()> {
    let traces = AtomicUsize::new(0);
    let scaled = compile(|x: &Tensor| {
        traces.fetch_add(1, Relaxed);
        x.try_mul(x.shape()[0])
    });
    let call = |len, dtype| scaled.call(&Tensor::ones([len], dtype)?)?.sum()?.item::<i64>();
    assert_eq!(
        [call(2, DType::F32)?, call(3, DType::F32)?, call(2, DType::I32)?, call(2, DType::F32)?],
        [4, 9, 4, 4]
    );
    assert_eq!(traces.swap(0, Relaxed), 3);
    for len in 4..104 {
        call(len, DType::F32)?;
        call(2, DType::F32)?;
    }
    assert_eq!(traces.swap(0, Relaxed), 100);
    call(3, DType::F32)?;
    assert_eq!(traces.swap(0, Relaxed), 1);
    Ok(())
}

#[test]
fn names_lengths_and_settings_tell_plans_apart() -> Result<()> {
    let pick =
        compile(|named: &BTreeMap<&str, Tensor>| Ok(named.get("a").map_or(number(0.0), |a| a * 2)));
    assert_eq!(pick.call(&[("a", number(4.0))].into())?, number(8.0));
    assert_eq!(pick.call(&[("b", number(4.0))].into())?, number(0.0));

    let count = compile(|(left, _): &(Vec<Tensor>, Vec<Tensor>)| Ok(number(left.len() as f64)));
    assert_eq!(count.call(&(vec![number(1.0)], vec![]))?, number(1.0));
    assert_eq!(count.call(&(vec![], vec![number(1.0)]))?, number(0.0));

    struct Power(Tensor, i32);
    impl Tensors for Power {
        fn map_tensors(&self, visitor: &mut Visitor<'_>) -> Result<Self> {
            Ok(Self(self.0.map_tensors(visitor)?, visitor.setting(&self.1)))
        }
    }
    let power: Compiled<Power, Tensor> = compile(Box::new(|Power(base, n)| base.powi(*n)));
    assert_eq!(
        [power.call(&Power(number(2.0), 2))?, power.call(&Power(number(2.0), 3))?],
        [number(4.0), number(8.0)]
    );
    Ok(())
}

#[test]
fn arguments_may_lie_anyhow_alias_and_change() -> Result<()> {
    let function =
        |[a, b]: &[Tensor; 2]| Ok([((a - b * 2.0).exp()? * a).ravel()?, a.clone(), a.matmul(b)?]);
    let compiled = compile(function);
    let big = drawn(1, &[80, 80], DType::F32);
    let plain = drawn(2, &[40, 40], DType::F32);
    let layouts = [
        plain.clone(),
        plain.t(),
        big.slice(s![..;-2, ..;2])?,
        plain.row(0)?.broadcast_to([40, 40])?,
    ];
    for a in &layouts {
        for b in &layouts {
            let arguments = [a.clone(), b.clone()];
            assert_eq!(compiled.call(&arguments)?, function(&arguments)?);
        }
    }
    // The same address may come back with other values, and no argument is written.
    for seed in 0..4 {
        let arguments = [seed, seed + 9].map(|seed| drawn(seed, &[40, 40], DType::F32));
        assert_eq!(compiled.call(&arguments)?, function(&arguments)?);
        assert_eq!(arguments[0], drawn(seed, &[40, 40], DType::F32));
    }
    Ok(())
}

#[test]
fn constants_are_never_confused_or_written() -> Result<()> {
    // Each trace makes and frees constants of one size, whose addresses come back.
    let function = |x: &Tensor| {
        let mut sum = x.clone();
        for seed in 0..3 {
            sum = sum.matmul(drawn(seed + x.len() as u64, &[32, 32], DType::F64))?;
        }
        Ok([
            vector(&[0.0, 0.0]).put(s![0], sum.sum()?)?,
            x.try_mul(0.0)?.recip()? - x.try_mul(-0.0)?.recip()?,
        ])
    };
    let compiled = compile(function);
    for rows in (4..80).chain(4..8) {
        let x = drawn(7, &[rows, 32], DType::F64);
        let [sum, infinities] = compiled.call(&x)?;
        assert_close(&sum, &function(&x)?[0], 1e-11, "");
        assert!(elements(&infinities).iter().all(|x| x.is_infinite()));
    }
    Ok(())
}

#[test]
fn a_draw_follows_its_key() -> Result<()> {
    let draw = |key: &Tensor| random::normal(&key.stream(1)?, [4], 0, 1, DType::F32);
    let compiled = compile(draw);
    let mut rng = Rng::new(5);
    let [first, second] = [rng.key(), rng.key()];
    assert_eq!(compiled.call(&first)?, draw(&first)?);
    assert_eq!(compiled.call(&second)?, draw(&second)?);
    assert_ne!(draw(&first)?, draw(&second)?);
    Ok(())
}

#[test]
fn many_threads_share_one_function() {
    let weights = drawn(0, &[64, 64], DType::F64);
    let function = |x: &Tensor| grad(x, |x| x.matmul(&weights)?.tanh()?.square()?.mean());
    let compiled = compile(function);
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let compiled = &compiled;
            scope.spawn(move || {
                for round in 0..10 {
                    let x = drawn(
                        10 * thread + round,
                        &[[5, 300, 2100][round as usize % 3], 64],
                        DType::F64,
                    );
                    assert_close(
                        &(compiled.call(&x).unwrap() * x.len()),
                        &(function(&x).unwrap() * x.len()),
                        1e-12,
                        "",
                    );
                }
            });
        }
    });
}

#[test]
fn a_result_may_outlive_its_function_and_its_thread_s_workspace() {
    thread_local!(static KEPT: std::cell::OnceCell<Tensor> = const { std::cell::OnceCell::new() });
    let compiled = std::sync::Arc::new(compile(|x: &Tensor| x.try_add(1)));
    let x = Tensor::zeros([100_000], DType::F32).unwrap();
    let result = compiled.call(&x).unwrap();
    let shared = compiled.clone();
    std::thread::spawn(move || KEPT.with(|kept| drop(kept.set(shared.call(&x).unwrap()))))
        .join()
        .unwrap();
    drop(compiled);
    assert_eq!(result.into_array::<f32>().unwrap()[99_999], 1.0);
}

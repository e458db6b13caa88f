//! The engine's main loops on `f32`, beside ndarray with static rank.

#![allow(missing_docs, reason = "criterion's macros make undocumented public functions")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use nd4rs::math;
use nd4rs::prelude::*;

/// Returns the same values, in -1 to 1, as a vector of each library.
fn vectors(len: usize) -> (Array<f32>, ndarray::Array1<f32>) {
    let values: Vec<f32> = (0..len).map(|i| (i % 2001) as f32 / 1000.0 - 1.0).collect();
    (Array::from(values.clone()).clone(), values.into())
}

fn compare<A, B>(c: &mut Criterion, name: &str, ours: impl Fn() -> A, theirs: impl Fn() -> B) {
    let mut group = c.benchmark_group(name);
    group.bench_function("nd4rs", |b| b.iter(&ours));
    group.bench_function("ndarray", |b| b.iter(&theirs));
}

fn add(c: &mut Criterion) {
    for len in [16, 1 << 24] {
        let ((a, x), (b, y)) = (vectors(len), vectors(len));
        let (ours, theirs) = (|| black_box(&a) + black_box(&b), || black_box(&x) + black_box(&y));
        compare(c, &format!("add_{len}"), ours, theirs);
    }
}

fn exp(c: &mut Criterion) {
    let (a, x) = vectors(1_000_000);
    compare(c, "exp", || black_box(&a).exp(), || black_box(&x).exp());
    c.bench_function("exp/nd4rs_closure", |b| {
        b.iter(|| Zip::new(black_box(&a)).unwrap().map(|x| math::exp(x) + 0.0));
    });
}

/// A closure too large for ordinary inlining. It should take about six times as long as one `exp`.
fn six_exps(c: &mut Criterion) {
    let ((a, _), e) = (vectors(1_000_000), math::exp::<f32>);
    c.bench_function("six_exps/nd4rs", |b| {
        b.iter(|| {
            black_box(&a).map(|x| e(x) + e(-x) + e(2.0 * x) + e(x * x) + e(x - 1.0) + e(0.5 * x))
        });
    });
}

fn transpose(c: &mut Criterion) {
    let (a, x) = vectors(4096 * 4096);
    let a = a.into_reshape([4096, 4096]).unwrap();
    let x = x.into_shape_with_order((4096, 4096)).unwrap();
    compare(c, "transposed_copy", || a.t().to_owned(), || x.t().as_standard_layout().into_owned());
}

fn sum(c: &mut Criterion) {
    let (a, x) = vectors(1 << 24);
    compare(c, "sum", || black_box(&a).sum(), || black_box(&x).sum());
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = add, exp, six_exps, transpose, sum
}
criterion_main!(benches);

//! A function that returns `Result` survives the failure of any large allocation.

use nd4rs::prelude::*;
use nd4rs::{Metric, Pad, Rng, Scatter, Side};

use crate::allocator::{LARGE, survives};

#[test]
fn each_failed_allocation_is_an_error() {
    let len = LARGE / 2;
    let x = Array::from_fn([len], |i| (i[0] * 7919 % 1000) as f32);
    let wide = x.cast::<f64>();
    let halves = x.cast::<f16>();
    let ids = x.cast::<i64>();
    let pairs = wide.reshape([INFER, 2]).unwrap();
    let column = x.expand_dims(1).unwrap();
    let rising = Array::linspace(0.0_f32, 1.0, len);
    let any = AnyArray::from(ids.clone());
    let twos = Array::<u8>::full([len], 2);

    survives("sorted", || wide.sorted(0));
    survives("sorted across", || pairs.sorted(0));
    survives("argsort", || x.argsort(0));
    survives("top_k", || wide.top_k(len / 2, 0));
    survives("median", || wide.median());
    survives("histogram", || x.histogram(len));
    survives("searchsorted", || rising.flip(0)?.searchsorted(0.5, Side::Left));
    survives("interp", || x.interp(&rising, &x));
    survives("sum_axis", || halves.expand_dims(1)?.sum_axis(1));
    survives("prod_axis", || column.prod_axis(1));
    survives("std_axis", || column.std_axis(Ddof(0), 1));
    survives("nanmean_axis", || column.nanmean_axis(1));
    survives("norm_l2_axis", || column.norm_l2_axis(1));
    survives("logsumexp_axis", || column.logsumexp_axis(1));
    survives("softmax", || halves.softmax(0));
    survives("cumsum", || pairs.t().cumsum(0));
    survives("segment_mean", || x.segment_mean(&ids, len, 0));
    survives("cov", || pairs.cov(Ddof(1), 0));
    survives("cdist", || column.cdist(&array![[0.0], [1.0]], Metric::Euclidean));
    survives("integer matmul", || ids.reshape([8, INFER])?.t().matmul(&Array::ones([8, 8])));
    survives("half matmul", || halves.expand_dims(1)?.matmul(&Array::ones([1, 2])));
    survives("scatter", || Array::<f32>::try_zeros([2 * len])?.scatter(Scatter::Add, &ids, &x, 0));
    survives("pad", || x.pad([(len, 0)], Pad::Reflect));
    survives("repeat_each", || x.repeat_each(&twos, 0));
    survives("triu", || twos.broadcast_to([2, len])?.triu(0));
    survives("from_rows", || Array::from_rows([x.as_slice().unwrap(); 3]));
    survives("promoted add", || any.try_add(&array![0.5].into()));
    survives("bitmap_encode", || Array::<f16>::try_zeros([8 * len])?.bitmap_encode(1.0));
    survives("normal", || Rng::new(0).normal([len], f16::ZERO, f16::ONE));
    survives("choice_weighted", || Rng::new(0).choice_weighted(&x, &x, 1, 0));
    survives("choice_distinct", || Rng::new(0).choice_distinct(&x, len / 4, 0));
}

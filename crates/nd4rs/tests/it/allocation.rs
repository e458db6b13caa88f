//! What operations allocate.

use std::hint::black_box;

use nd4rs::Result;
use nd4rs::prelude::*;

use crate::allocator::taken;

#[test]
fn making_a_view_allocates_nothing() {
    let mut a = Array::<f32>::zeros([2, 3, 4, 5, 6, 7]);
    let views = taken(|| -> Result<()> {
        black_box(a.slice(s![1, NewAxis, ..;-1, ..., 2..5])?.t().permute([5, 0, 1, 2, 4, 3])?);
        black_box(a.reshape([6, INFER, 7])?.broadcast_to([2, 6, 120, 7])?.view());
        black_box(a.slice_mut(s![.., 1])?.into_reshape([2, 20, 42])?.iter_mut().next());
        black_box(ArrayView::from_slice([2, 2], &[1, 2, 3, 4])?);
        Ok(())
    });
    assert_eq!(views.count, 0);
}

#[test]
fn a_chain_of_operators_allocates_once() {
    let (mut a, b) = (Array::<f64>::ones([50, 60]), Array::<f64>::ones([60]));
    assert_eq!(taken(|| 2.0 * &a + &b - 1.0).count, 1);
    assert_eq!(taken(|| &b / -(1.0 - &a)).count, 1);
    assert_eq!(taken(|| a += &b).count, 0);
}

#[test]
fn reducing_a_strided_view_does_not_copy_it() -> Result<()> {
    let a = Array::<f64>::ones([2000, 1000]);
    let view = a.slice(s![..;-1, ..;2])?;
    let all = taken(|| {
        (
            view.sum(),
            view.max(),
            view.sum_axis(0),
            view.var_axis(Ddof(0), 1),
            view.t().mean_axis(1),
            view.norm_l2(),
            view.logsumexp(),
            view.argmax(),
            view.median_axis(0),
            view.nanmean(),
        )
    });
    assert!(all.bytes < view.len() * size_of::<f64>() / 20, "{all:?}");
    Ok(())
}

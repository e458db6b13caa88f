//! Conversions to and from ndarray.

use nd4rs::prelude::*;
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD};

use crate::support::*;

#[test]
fn views_cross_over_without_a_copy() {
    small_cases(140, |rng, shape, family| {
        let laid = Laid::new(rng, shape, family, |rng| rng.i32(..));
        let theirs = ArrayViewD::from(laid.view());
        assert_eq!((theirs.shape(), theirs.as_ptr()), (shape, laid.view().as_ptr()));
        assert!(theirs.iter().eq(&laid.model().data));
        laid.model().check(&ArrayView::try_from(theirs).unwrap());
        if family == Family::Broadcast {
            return;
        }
        laid.check_write(&laid.model().map(|x| !x ^ 5), |view| {
            let mut theirs = ArrayViewMutD::from(view);
            theirs.mapv_inplace(|x| !x);
            *ArrayViewMut::try_from(theirs).unwrap() ^= 5;
        });
        laid.model().check(&Array::try_from(ArrayD::from(laid.owned())).unwrap());
    });
}

#[test]
fn owned_arrays_keep_their_offset_and_strides() {
    let theirs = ndarray::array![[1, 2, 3], [4, 5, 6]].slice_move(ndarray::s![..;-1, 1..]);
    assert_eq!(Array::try_from(theirs).unwrap(), array![[5, 6], [2, 3]]);
}

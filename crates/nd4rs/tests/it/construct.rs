//! Constructors.

use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result, match_dtype};

use crate::support::*;

#[test]
fn filled_arrays_of_every_dtype() {
    for &dtype in DType::ALL {
        match_dtype!(dtype, T => for shape in [&[][..], &[0, 3], &[2, 3], &[700, 300]] {
            Model::from_fn(shape, |_| 0.0).check(&Array::<T>::zeros(shape).cast());
            Model::from_fn(shape, |_| 1.0).check(&Array::<T>::ones(shape).cast());
        });
    }
}

#[test]
fn literals_have_any_rank() {
    let a = array![[[[1, 2], [3, 4], [5, 6]]], [[[7, 8], [9, 10], [11, 12]]],];
    assert_eq!((a.shape(), a.to_vec()), (&[2, 1, 3, 2][..], (1..=12).collect()));
    let (empty, no_columns): (Array<u8>, Array<u8>) = (array![], array![[], []]);
    assert_eq!((empty.shape(), no_columns.shape()), (&[0][..], &[2, 0][..]));
    assert_eq!(array![[0.5; 3]; 2], Array::full([2, 3], 0.5));
}

#[test]
fn vectors_are_taken_over_without_a_copy() -> Result<()> {
    let elements = vec![1, 2, 3, 4, 5, 6];
    let address = elements.as_ptr();
    let back = Array::from_vec([INFER, 2], elements)?.into_reshape([2, 3])?.into_vec();
    assert_eq!(back.as_ptr(), address);
    assert_eq!(Array::from_vec_with([2, 3], back, Order::F)?, array![[1, 3, 5], [2, 4, 6]]);
    assert_eq!(
        message(Array::from_vec([2, 2], vec![1])),
        "from_vec: cannot arrange 1 elements as [2, 2]"
    );
    Ok(())
}

#[test]
fn impossible_sizes_are_errors() -> Result<()> {
    let stepped = Array::arange(0, 24, 1)?.into_slice(s![..;2])?;
    // The product wraps to 12.
    assert_eq!(failure(stepped.reshape([(1 << 62) + 3, 4])).kind(), &ErrorKind::TooLarge);
    assert_eq!(
        message(Array::<f64>::try_zeros([1 << 32, 1 << 32])),
        "zeros: shape [4294967296, 4294967296] is too large"
    );
    assert!(Array::<u8>::try_zeros([0, 1 << 32, 1 << 32]).is_err());
    assert!(Array::<f64>::try_zeros([1 << 61]).is_err());
    assert!(Array::try_full([1 << 60], 1_u8).is_err());
    assert!(Array::<f64>::zeros([0]).reshape([0, INFER]).is_err());
    assert!(Array::<u8>::try_zeros([1; 65]).is_err());
    assert!(panic_message(|| Array::<f32>::ones([1 << 40, 1 << 40])).starts_with("ones: "));

    let one = Array::scalar(1.0);
    let (column, row) = (one.broadcast_to([1 << 30, 1])?, one.broadcast_to([1 << 30])?);
    assert_eq!(failure(column.try_add(row)).kind(), &ErrorKind::TooLarge);
    Ok(())
}

#[test]
fn arange_counts_exactly() -> Result<()> {
    assert_eq!(Array::arange(-128_i8, 127, 100)?, array![-128, -28, 72]);
    assert_eq!(Array::arange(u64::MAX - 2, u64::MAX, 1)?, array![u64::MAX - 2, u64::MAX - 1]);
    assert_eq!(Array::arange(i64::MAX, i64::MIN, i64::MIN)?, array![i64::MAX, -1]);
    assert_eq!(Array::arange(3, 3, 1)?.shape(), [0]);
    assert_eq!(Array::arange(0.0, 1.0, 0.3)?, array![0.0, 0.3, 0.6, 0.8999999999999999]);
    assert_eq!(Array::arange(-1e308, 1.5e308, 1e308)?, array![-1e308, 0.0, 1e308]);
    for tenths in 1..=100_u8 {
        assert_eq!(Array::arange(0.0, f32::from(tenths) / 10.0, 0.1)?.len(), usize::from(tenths));
    }
    assert!(Array::arange(0, 300_000, 1)?.iter().copied().eq(0..300_000));
    // Adding the step again and again would never get past 4096.
    let [start, stop, step] = [4096.0, 4104.0, 1.0].map(f16::from_f32);
    let rounded = array![4096, 4096, 4096, 4100, 4100, 4100, 4104, 4104];
    assert_eq!(Array::arange(start, stop, step)?.cast::<i32>(), rounded);
    let from_wider = Array::arange(4097, 4105, 1)?.cast::<f16>();
    assert_eq!(from_wider.cast::<i32>(), array![4096, 4096, 4100, 4100, 4100, 4104, 4104, 4104]);

    assert_eq!(message(Array::arange(0, 5, 0)), "arange: cannot count from 0 to 5 in steps of 0");
    assert!(Array::arange(0.0, f64::NAN, 1.0).is_err());
    assert_eq!(failure(Array::arange(0.0, 1e300, 1.0)).kind(), &ErrorKind::TooLarge);
    Ok(())
}

#[test]
fn linspace_hits_both_ends() {
    assert_eq!(Array::linspace(0.0, 0.9, 4)[[-1]], 0.9);
    assert_eq!(Array::linspace(0.0, 1.0, 50)[[-1]], 1.0);
    assert_eq!(Array::linspace(2.0, 5.0, 1), array![2.0]);
    assert_eq!(Array::linspace(2.0, 5.0, 0).shape(), [0]);
    assert_eq!(Array::linspace(-f64::MAX, f64::MAX, 3), array![-f64::MAX, 0.0, f64::MAX]);
}

#[test]
fn fills_and_zeros_reach_every_element_of_reused_memory() {
    for len in [2047, 2049, 100_003] {
        assert!(Array::full([len], 7_u8).iter().all(|&x| x == 7));
        assert!(Array::full([len], 7.0).iter().all(|&x| x == 7.0));
        assert!(Array::<f64>::zeros([len]).iter().all(|&x| x == 0.0));
    }
}

//! Which dtype a result has. The expected ones are NumPy's.

use nd_index::DType::*;
use nd_index::{DType, Result, array};
use nd_tensor::{Tensor, concat, where_};

fn of(dtype: DType) -> Tensor {
    Tensor::ones([2, 2], dtype).unwrap()
}

#[test]
fn a_number_takes_the_tensor_s_dtype() -> Result<()> {
    let i = nd_index::Complex64::I;
    for (found, wanted) in [
        (of(U8) + 1, U8),
        (of(I8) * 2_usize, I8),
        (of(Bool) + 1, I64),
        (of(Bool) & true, Bool),
        (of(U8) + 0.5, F64),
        (2.0 * of(F16), F16),
        (of(F32) * i, Complex32),
        (of(I16) * i, Complex64),
        (of(U8) + of(I8), I16),
        (of(F16) + of(BF16), F32),
        (of(I32).put(nd_index::s![0], 0.5)?, F64),
        (concat([of(U8), of(F32)], 0)?, F32),
        (concat([of(I8), of(U8), of(F16)], 0)?, F16),
        (concat([of(U64), of(I8), of(F64)], 0)?, F64),
        (where_(of(Bool), 0, u64::MAX)?, U64),
        (where_(of(Bool), 1, 2)?, I64),
        (where_(of(Bool), of(F32), 0.0)?, F32),
    ] {
        assert_eq!(found.dtype(), wanted);
    }
    assert_eq!((Tensor::from(array![7, -7]) / 2).view::<i32>()?, array![3, -3]);
    Ok(())
}

#[test]
fn maths_turns_integers_into_floats() -> Result<()> {
    for (dtype, float) in [(Bool, F16), (U8, F16), (I16, F32), (U32, F64), (I64, F64), (BF16, BF16)]
    {
        assert_eq!(
            [of(dtype).exp()?, of(dtype).softmax(0)?, of(dtype).logsumexp()?].map(|x| x.dtype()),
            [float; 3]
        );
    }
    assert_eq!(of(I8).svdvals()?.dtype(), F64);
    assert_eq!(Tensor::from(array![41_u8]).powf(3)?.view::<f64>()?, array![68_921.0]);
    assert_eq!(of(U8).hypot(300)?.dtype(), F16);
    assert_eq!(of(U64).hypot(of(I8))?.dtype(), F64);
    assert!(of(U64).greater(-of(I8))?.all()?.item::<bool>()?);
    Ok(())
}

#[test]
fn what_cannot_change_an_integer_leaves_it_whole() -> Result<()> {
    let long = Tensor::from(array![i64::MAX - 2]);
    for same in [
        long.floor()?,
        long.round()?,
        long.conj()?,
        long.nan_to_num(0.0)?,
        long.fmax(0)?,
        long.nanmax_axis(nd_index::Keep(0))?,
    ] {
        assert_eq!(same, long);
    }
    Ok(())
}

#[test]
fn a_comparison_rounds_no_integer() -> Result<()> {
    let edge = 1_i64 << 53;
    let long = Tensor::from(array![edge - 1, edge, edge + 1, i64::MAX, -1]);
    assert_eq!(long.greater(edge as f64)?.view::<bool>()?, array![false, false, true, true, false]);
    assert!(long.less(2_f64.powi(63))?.all()?.item::<bool>()?);
    assert!(long.greater(-1.0 - f64::EPSILON)?.all()?.item::<bool>()?);
    assert!(!long.equal(f64::NAN)?.any()?.item::<bool>()?);
    assert!(long.less(u64::MAX)?.all()?.item::<bool>()?);
    assert!(
        of(U8).less(300)?.all()?.item::<bool>()? && of(U64).greater(-1)?.all()?.item::<bool>()?
    );
    assert!(!Tensor::scalar(16_777_216, F32)?.equal(16_777_217)?.item::<bool>()?);
    Ok(())
}

#[test]
fn an_item_converts_unless_that_loses_it() -> Result<()> {
    assert_eq!(Tensor::scalar(3, F32)?.item::<u8>()?, 3);
    assert_eq!(Tensor::scalar(0.1, F64)?.item::<f32>()?, 0.1);
    for value in [2.5, -1.0, 256.0, f64::NAN] {
        assert!(Tensor::scalar(value, F64)?.item::<u8>().is_err(), "{value}");
    }
    assert!(Tensor::scalar(nd_index::Complex64::I, Complex64)?.item::<f64>().is_err());
    assert!(Tensor::scalar(2_f64.powi(63), I64).is_err());
    assert!(
        Tensor::scalar(1e300, F64)?.item::<f32>().is_err()
            && Tensor::full([1], 70_000, F16).is_err()
    );
    assert_eq!(Tensor::arange(256, 0, -128, I16)?.view::<i16>()?, array![256, 128]);
    assert_eq!(Tensor::arange(254, 256, 1, U8)?.view::<u8>()?, array![254, 255]);
    assert!(Tensor::arange(254, 257, 1, U8).is_err());
    Ok(())
}

#[test]
fn a_list_takes_the_tensor_s_dtype() -> Result<()> {
    let means = vec![0.5, 0.25];
    assert_eq!((of(F32) - &means).row(0)?.view::<f32>()?, array![0.5, 0.75]);
    assert_eq!((of(U8) * [2, 3]).row(1)?.view::<u8>()?, array![2, 3]);
    assert_eq!((of(U8) + &means[..]).dtype(), F64);
    assert_eq!(of(I32).matmul([3, 4])?.view::<i32>()?, array![7, 7]);
    assert_eq!(of(U8).less([1, 300])?.row(0)?.view::<bool>()?, array![false, true]);
    assert_eq!(of(U8).try_add([1, 300]).unwrap_err().to_string(), "add: 300 does not fit u8");
    assert!(of(F32).try_add([1.0, 2.0, 3.0]).is_err());
    Ok(())
}

#[test]
fn the_worst_mismatch_keeps_the_common_dtype() -> Result<()> {
    let table = Tensor::from(array![[1_i16, 3], [9, 2]]);
    let worst = table.worst_mismatch([1, 2], 0.0, 0.5)?.unwrap();
    assert_eq!(worst.to_string(), "9 is not close to 1 at [1, 0], the worst of 2");
    assert_eq!(worst.right.dtype(), DType::I16);
    assert_eq!(table.worst_mismatch([1.0, 2.5], 0.0, 8.0)?, None);
    let error = table.worst_mismatch([1, 2, 3], 0.0, 0.0).unwrap_err();
    assert!(error.to_string().starts_with("worst_mismatch: "), "{error}");
    Ok(())
}

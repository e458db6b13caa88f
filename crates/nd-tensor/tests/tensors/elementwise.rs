//! Each way that a kernel meets its operands, against a loop over the elements.

use nd_index::{Array, DType, Element, Result, array, f16, match_dtype, s};
use nd_tensor::{Tensor, where_};

fn values(tensor: &Tensor) -> Vec<f64> {
    tensor.cast::<f64>().unwrap().into_vec()
}

/// Returns small whole numbers above 0, which every type holds.
fn sample(rng: &mut fastrand::Rng, shape: &[usize], dtype: DType) -> Result<Tensor> {
    let elements = (0..shape.iter().product()).map(|_| rng.i64(1..50)).collect();
    Tensor::from(Array::from_vec(shape, elements)?).to_dtype(dtype)
}

#[test]
fn constants_rows_and_lenders_on_either_side() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let shapes: &[[usize; 2]] =
        if cfg!(miri) { &[[3, 5]] } else { &[[1, 1], [3, 5], [7, 2100], [300, 301]] };
    for dtype in [DType::F32, DType::I64, DType::I16, DType::F16, DType::BF16, DType::Complex64] {
        for &[rows, cols] in shapes {
            for other in [&[][..], &[1, 1], &[rows, 1], &[cols], &[rows, cols]] {
                let a = sample(&mut rng, &[rows, cols], dtype)?;
                let b = sample(&mut rng, other, dtype)?;
                let pairs = values(&a).into_iter().zip(values(&b.broadcast_to([rows, cols])?));
                let wanted = Vec::from_iter(pairs.map(|(a, b)| a - b));
                let spare = |order| a.to_order(order).unwrap();
                let transposed = a.to_order(nd_index::Order::F)?;
                for found in [
                    &a - &b,
                    spare(nd_index::Order::C) - &b,
                    spare(nd_index::Order::F) - &b,
                    &transposed - &b,
                ] {
                    assert_eq!(values(&found), wanted, "{dtype} {rows} by {cols}, less {other:?}");
                }
                for found in
                    [&b - &a, &b - spare(nd_index::Order::C), &b - spare(nd_index::Order::F)]
                {
                    assert_eq!(values(&-found), wanted, "{dtype} {other:?}, less {rows} by {cols}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn three_operands_in_any_mix() -> Result<()> {
    let len = if cfg!(miri) { 9 } else { 5000 };
    for dtype in [DType::F64, DType::U16, DType::F16] {
        let x = sample(&mut fastrand::Rng::with_seed(2), &[len], dtype)?;
        let naive = |f: fn(f64) -> f64| Vec::from_iter(values(&x).into_iter().map(f));
        assert_eq!(values(&x.clamp(10, 20)?), naive(|x| x.clamp(10.0, 20.0)));
        assert_eq!(values(&x.clamp(10, &x + 1)?), naive(|x| x.max(10.0).min(x + 1.0)));
        assert_eq!(
            values(&where_(x.greater(7)?, 0, &x + 1)?),
            naive(|x| if x > 7.0 { 0.0 } else { x + 1.0 })
        );
    }
    Ok(())
}

#[test]
fn every_cast_is_the_element_s_own() -> Result<()> {
    let floats = array![0.0, -1.5, 300.7, 65_519.9, 1.000_488_281_3, 3e9, -1e19, 1e300, f64::NAN];
    let integers = array![i64::MIN, -129, 1, 2049, 16_777_217, (1 << 53) + 1, i64::MAX];
    for &from in DType::ALL {
        for &to in DType::ALL.iter().filter(|_| !cfg!(miri) || from.size() == 2) {
            match_dtype!(from, S => match_dtype!(to, T => {
                let sources = Vec::from_iter(floats.iter().map(|x| x.cast::<S>()).chain(integers.iter().map(|x| x.cast())));
                let wanted = Vec::from_iter(sources.iter().map(|x| x.cast::<T>()));
                let found = Tensor::from(Array::from(sources)).cast::<T>()?.into_vec();
                assert_eq!(format!("{found:?}"), format!("{wanted:?}"), "{from} to {to}");
            }));
        }
    }
    Ok(())
}

#[test]
fn a_broadcast_is_cast_once() -> Result<()> {
    let vast = Tensor::from(array![1_u8, 2]).broadcast_to([1 << 30, 1 << 20, 2])?;
    assert_eq!(vast.to_dtype(DType::F64)?.slice(s![-1, -1])?.view::<f64>()?, array![1.0, 2.0]);
    Ok(())
}

#[test]
fn settings_reach_their_kernels() -> Result<()> {
    let x = Tensor::from(array![-2.0, f64::INFINITY, f64::NAN]).to_dtype(DType::F16)?;
    assert_eq!(values(&x.nan_to_num(7)?), [-2.0, f16::MAX.cast(), 7.0]);
    assert_eq!(values(&x.slice(s![..1])?.leaky_relu(0.25)?), [-0.5]);
    assert_eq!(Tensor::from(array![0b1000_0001_u8]).rotate_right(1)?.item::<u8>()?, 0b1100_0000);
    Ok(())
}

#[test]
fn large_operands_of_two_dtypes_meet_as_their_casts_do() -> Result<()> {
    use DType::*;
    let count = |shape: [usize; 2], period: usize| {
        Array::from_fn(shape, |i| ((i[0] + 3 * i[1]) % period) as f64)
    };
    let x = count([130, 70], 11);
    for (left, right) in [(F32, F64), (U8, I8), (I16, F16), (U32, I32), (F16, Complex32)] {
        for y in [count([130, 70], 7), count([70, 130], 7).into_t(), count([130, 1], 7)] {
            let a = Tensor::from(x.clone()).to_dtype(left)?;
            let b = || Tensor::from(y.clone()).to_dtype(right);
            assert_eq!(values(&a.try_sub(&b()?)?), (&x - &y).to_vec(), "{left} - {right}");
            assert_eq!(values(&b()?.to_dtype(F64)?.try_sub(&a)?), (&y - &x).to_vec());
            assert_eq!(values(&a.try_sub(b()?)?), (&x - &y).to_vec(), "{left} - an owned {right}");
            assert_eq!(values(&a.equal(b()?)?), x.equal(&y)?.cast::<f64>().to_vec());
        }
    }
    Ok(())
}

//! The arrays that the programs in `xtask/interop` also know.

use nd4rs::prelude::*;
use nd4rs::{Ordered, Result, match_dtype};

pub(crate) const LAYOUTS: [&str; 10] =
    ["c", "f", "view", "permuted", "vector", "row", "column", "scalar", "empty", "special"];

fn six_values(dtype: DType) -> AnyArray {
    let floats = |largest: f64, smallest: f64| {
        AnyArray::from(array![-1.5, 0.1, largest, smallest, -0.0, 3.0])
    };
    match dtype {
        DType::Bool => array![true, false, false, true, true, true].into(),
        DType::F16 => floats(65504.0, 0.5_f64.powi(24)),
        DType::BF16 => floats(255.0 * 2_f64.powi(120), 0.5_f64.powi(133)),
        DType::F32 => floats(f32::MAX.into(), 0.5_f64.powi(149)),
        DType::F64 => floats(f64::MAX, 5e-324),
        _ => match_dtype!(dtype, T: Integer => match dtype.is_signed_integer() {
            true => array![T::LOWEST, T::HIGHEST, (-1).cast(), 0, 1, 100].into(),
            false => array![7, T::HIGHEST, 2, 0, 1, 100].into(),
        }, _ => (0..6).map(|n| Complex64::new(n.into(), -f64::from(n) - 0.5)).collect::<Array<_>>().into()),
    }
    .to_dtype(dtype)
}

/// Returns the sample, which lies in memory as its name says. Only floats have special values.
pub(crate) fn sample(dtype: DType, layout: &str) -> Option<AnyArray> {
    fn lay_out<T: Element>(values: Array<T>, layout: &str) -> Result<Array<T>> {
        match layout {
            "c" => values.into_reshape([2, 3]),
            "f" => Ok(values.reshape([2, 3])?.to_order(Order::F)),
            "view" => values.reshape([2, 3])?.repeat(2, 1)?.into_slice(s![.., 1..;2]),
            "permuted" => values
                .reshape([3, 1, 2])?
                .permute([1, 2, 0])?
                .to_order(Order::C)
                .into_permute([2, 0, 1]),
            "row" => values.into_reshape([1, 6]),
            "column" => values.into_reshape([6, 1]),
            "scalar" => values.into_slice(s![0]),
            "empty" => Ok(Array::zeros([0, 3])),
            _ => Ok(values),
        }
    }
    let special = AnyArray::from(array![f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    match layout {
        "special" => dtype.is_float().then(|| special.to_dtype(dtype)),
        _ => match_dtype!(dtype, T => {
            Some(lay_out::<T>(six_values(dtype).into_array().unwrap(), layout).unwrap().into())
        }),
    }
}

/// Returns the dtype, the shape, and the bits of the elements in row-major order.
pub(crate) fn bits(array: &AnyArray) -> (DType, Vec<usize>, Vec<u8>) {
    let bytes = match_dtype!(array.dtype(), T => bytemuck::cast_slice(&array.view::<T>().unwrap().to_vec()).to_vec());
    (array.dtype(), array.shape().to_vec(), bytes)
}

//! Quantization.
//!
//! Products of integers are taken in `f64`, where they are exact.

use nd_index::{DType, Error, Result};
use nd_tensor::{Tensor, where_};

use super::convolution::{Convolution, add_bias};
use super::product::product;
use super::{Family, Kernel, Node, Operands, along, count_to, resolve_axis, widened};

pub(super) const OPERATORS: Family = &[
    ("ConvInteger", integer_convolution),
    ("DequantizeLinear", dequantize),
    ("DynamicQuantizeLinear", |n| n.many(1..=1, quantize_to_fit)),
    ("MatMulInteger", |n| n.one(2..=4, integer_product)),
    ("QLinearConv", scaled_convolution),
    ("QLinearMatMul", |n| n.one(8..=8, scaled_product)),
    ("QuantizeLinear", quantize),
];

/// Shapes a scale or a zero point, which is for all of `x`, for each position along an axis, or for each block there.
fn spread(setting: &Tensor, x: &Tensor, axis: i64, block: usize) -> Result<Tensor> {
    if setting.len() == 1 {
        return Ok(setting.squeeze());
    }
    if block == 0 {
        return along(setting, x, axis);
    }
    let blocks = count_to(x.shape()[resolve_axis(axis, x)?], DType::I64)?.try_div(block)?;
    setting.take(blocks, axis)?.broadcast_to(x.shape())
}

/// Rounds steps of the scale, counts them from the zero point, and saturates.
fn levels(steps: &Tensor, zero: &Tensor) -> Result<Tensor> {
    if !zero.dtype().is_integer() {
        return Err(Error::dtype("run", zero.dtype()));
    }
    widened(steps)?.round_ties_even()?.try_add(zero)?.to_dtype(zero.dtype())
}

fn quantize(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(1)?;
    let block = n.or("block_size", 0)?;
    let dtype = n.dtype("output_dtype")?.unwrap_or(DType::U8);
    let precision = n.dtype("precision")?;
    // It matters only to 8-bit floats.
    n.get::<bool>("saturate")?;
    n.one(2..=3, move |x| {
        let precision = precision.unwrap_or(x[1].dtype());
        let scale = spread(&x[1], &x[0], axis, block)?.to_dtype(precision)?;
        let zero = match x.get(2) {
            Some(zero) => spread(zero, &x[0], axis, block)?,
            None => Tensor::zeros([0_usize; 0], dtype)?,
        };
        levels(&x[0].to_dtype(precision)?.try_div(scale)?, &zero)
    })
}

fn dequantize(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(1)?;
    let block = n.or("block_size", 0)?;
    let dtype = n.dtype("output_dtype")?;
    n.one(2..=3, move |x| {
        let mut steps = x[0].to_dtype(DType::F32)?;
        if let Some(zero) = x.get(2) {
            steps = steps.try_sub(spread(zero, &x[0], axis, block)?.to_dtype(DType::F32)?)?;
        }
        steps.try_mul(spread(&x[1], &x[0], axis, block)?)?.to_dtype(dtype.unwrap_or(x[1].dtype()))
    })
}

/// The levels of a `u8` cover the elements and 0.
fn quantize_to_fit(x: &Operands) -> Result<Vec<Tensor>> {
    // The range takes in 0, which is all of it for an empty cache.
    let values = if x[0].is_empty() { Tensor::scalar(0, x[0].dtype())? } else { x[0].clone() };
    let low = values.min()?.minimum(0)?;
    let span = values.max()?.maximum(0)?.try_sub(&low)?;
    let scale = where_(span.equal(0)?, 1, span.try_div(u8::MAX)?)?;
    let zero = low.try_neg()?.try_div(&scale)?.round_ties_even()?.to_dtype(DType::U8)?;
    Ok(vec![levels(&x[0].try_div(&scale)?, &zero)?, scale, zero])
}

/// As [`spread`] for a vector. Any other setting already broadcasts.
fn per_lane(setting: &Tensor, x: &Tensor, axis: i64) -> Result<Tensor> {
    if setting.rank() <= 1 { spread(setting, x, axis, 0) } else { setting.broadcast_to(x.shape()) }
}

fn centred(x: &Tensor, zero: Option<&Tensor>, axis: i64) -> Result<Tensor> {
    let wide = x.to_dtype(DType::F64)?;
    zero.map_or_else(|| Ok(wide.clone()), |zero| wide.try_sub(per_lane(zero, x, axis)?))
}

fn integer_product(x: &Operands) -> Result<Tensor> {
    let left = centred(&x[0], x.get(2), -2)?;
    let right = centred(&x[1], x.get(3), -1)?;
    product(x, &left, &right)?.to_dtype(DType::I32)
}

fn integer_convolution(n: &mut Node) -> Result<Kernel> {
    let convolution = Convolution::read(n)?;
    n.one(2..=4, move |x| {
        let images = centred(&x[0], x.get(2), 1)?;
        let weights = centred(&x[1], x.get(3), 0)?;
        convolution.apply(x, &images, &weights)?.to_dtype(DType::I32)
    })
}

/// Brings sums to the result's levels. The operands are two factors and the result, each with a scale and a zero
/// point, and the factors' scales may vary along these `axes` of the sums.
fn requantized(x: &Operands, sums: &Tensor, axes: [i64; 2]) -> Result<Tensor> {
    let left = per_lane(&widened(&x[1])?, sums, axes[0])?;
    let right = per_lane(&widened(&x[4])?, sums, axes[1])?;
    let factor = left.try_mul(right)?.try_div(per_lane(&x[6], sums, axes[0])?)?;
    levels(&sums.try_mul(factor)?, &per_lane(&x[7], sums, axes[0])?)
}

fn scaled_product(x: &Operands) -> Result<Tensor> {
    let left = centred(&x[0], x.get(2), -2)?;
    let right = centred(&x[3], x.get(5), -1)?;
    requantized(x, &product(x, &left, &right)?, [-2, -1])
}

fn scaled_convolution(n: &mut Node) -> Result<Kernel> {
    let convolution = Convolution::read(n)?;
    n.one(8..=9, move |x| {
        let images = centred(&x[0], x.get(2), 1)?;
        let weights = centred(&x[3], x.get(5), 0)?;
        requantized(x, &add_bias(convolution.apply(x, &images, &weights)?, x.get(8))?, [1, 1])
    })
}

//! Arithmetic, comparisons, maths functions and activations.

use std::f64::consts::FRAC_2_PI;

use nd_index::{DType, Result};
use nd_tensor::{Tensor, concat, where_};

use super::{Attributes, Family, Kernel, number};
use crate::samediff::{array, refusal};

pub(super) const OPERATIONS: Family = &[
    ("identity", |a| a.unary(|x| Ok(x.clone()))),
    ("cast", cast),
    ("abs", |a| a.unary(Tensor::abs)),
    ("neg", |a| a.unary(Tensor::try_neg)),
    ("sign", |a| a.unary(Tensor::sign)),
    ("ceil", |a| a.unary(Tensor::ceil)),
    ("floor", |a| a.unary(Tensor::floor)),
    ("round", |a| a.unary(Tensor::round)),
    ("square", |a| a.unary(Tensor::square)),
    ("cube", |a| a.unary(|x| x.pow(3))),
    ("Reciprocal", |a| a.unary(Tensor::recip)),
    ("sqrt", |a| a.unary(Tensor::sqrt)),
    ("rsqrt", |a| a.unary(Tensor::rsqrt)),
    ("exp", |a| a.unary(Tensor::exp)),
    ("expm1", |a| a.unary(Tensor::exp_m1)),
    ("log", |a| a.unary(Tensor::ln)),
    ("log1p", |a| a.unary(Tensor::ln_1p)),
    ("erf", |a| a.unary(Tensor::erf)),
    ("erfc", |a| a.unary(Tensor::erfc)),
    ("sin", |a| a.unary(Tensor::sin)),
    ("cos", |a| a.unary(Tensor::cos)),
    ("tan", |a| a.unary(Tensor::tan)),
    ("asin", |a| a.unary(Tensor::asin)),
    ("acos", |a| a.unary(Tensor::acos)),
    ("atan", |a| a.unary(Tensor::atan)),
    ("sinh", |a| a.unary(Tensor::sinh)),
    ("cosh", |a| a.unary(Tensor::cosh)),
    ("tanh", |a| a.unary(Tensor::tanh)),
    ("asinh", |a| a.unary(Tensor::asinh)),
    ("acosh", |a| a.unary(Tensor::acosh)),
    ("atanh", |a| a.unary(Tensor::atanh)),
    ("isnan", |a| a.unary(Tensor::is_nan)),
    ("isinf", |a| a.unary(Tensor::is_infinite)),
    ("isfinite", |a| a.unary(Tensor::is_finite)),
    ("ClipByValue", clip),
    // Activations.
    ("sigmoid", |a| a.unary(Tensor::sigmoid)),
    ("logsigmoid", |a| a.unary(Tensor::log_sigmoid)),
    ("softplus", |a| a.unary(Tensor::softplus)),
    ("softsign", |a| a.unary(Tensor::softsign)),
    ("swish", |a| a.unary(Tensor::swish)),
    ("hardtanh", |a| a.unary(|x| x.clamp(-1, 1))),
    ("hard_sigmoid", |a| a.unary(|x| x.try_mul(single(0.2))?.try_add(0.5)?.clamp(0, 1))),
    ("rational_tanh", |a| a.unary(rational_tanh)),
    ("rectified_tanh", |a| a.unary(|x| x.tanh()?.relu())),
    ("gelu", |a| a.unary(|x| x.try_mul(single(1.702))?.sigmoid()?.try_mul(x))),
    ("precise_gelu", |a| a.unary(precise_gelu)),
    ("elu", elu),
    ("selu", |a| a.unary(|x| x.elu(1.673_263_242_354_377_2)?.try_mul(1.050_700_987_355_480_5))),
    ("crelu", |a| a.unary(|x| concat([x.relu()?, x.try_neg()?.relu()?], -1))),
    ("relu", |a| with_scalar(a, relu)),
    ("relu6", |a| with_scalar(a, |x, cutoff| relu(x, cutoff)?.minimum(6))),
    ("leakyrelu", |a| with_scalar(a, |x, slope| x.leaky_relu(number(slope)?))),
    ("step", |a| with_scalar(a, |x, cutoff| x.greater(cutoff))),
    // Two operands.
    ("add", |a| a.binary(|x, y| x.try_add(y))),
    ("subtract", |a| a.binary(|x, y| x.try_sub(y))),
    ("multiply", |a| a.binary(|x, y| x.try_mul(y))),
    ("divide", |a| a.binary(|x, y| x.try_div(y))),
    ("reversesubtract", |a| a.binary(|x, y| y.try_sub(x))),
    ("reversedivide", |a| a.binary(|x, y| y.try_div(x))),
    ("squaredsubtract", |a| a.binary(|x, y| x.try_sub(y)?.square())),
    ("floordiv", |a| {
        a.binary(|x, y| if truncates(x, y) { x.try_div(y) } else { x.try_div(y)?.floor() })
    }),
    ("floormod", |a| a.binary(|x, y| x.floor_mod(y))),
    ("mod", |a| a.binary(|x, y| if truncates(x, y) { x.try_rem(y) } else { x.floor_mod(y) })),
    ("Pow", |a| a.binary(|x, y| x.powf(y))),
    ("tf_atan2", |a| a.binary(|y, x| y.atan2(x))),
    ("maximum", |a| a.binary(|x, y| x.maximum(y))),
    ("minimum", |a| a.binary(|x, y| x.minimum(y))),
    ("equals", |a| a.binary(|x, y| x.equal(y))),
    ("not_equals", |a| a.binary(|x, y| x.not_equal(y))),
    ("less", |a| a.binary(|x, y| x.less(y))),
    ("less_equal", |a| a.binary(|x, y| x.less_equal(y))),
    ("greater", |a| a.binary(|x, y| x.greater(y))),
    ("greater_equal", |a| a.binary(|x, y| x.greater_equal(y))),
    ("and", |a| logical(a, |p, q| p.try_bitand(q))),
    ("or", |a| logical(a, |p, q| p.try_bitor(q))),
    ("xor", |a| logical(a, |p, q| p.try_bitxor(q))),
    // An operand and a number.
    ("add_scalar", |a| with_scalar(a, |x, y| x.try_add(y))),
    ("sub_scalar", |a| with_scalar(a, |x, y| x.try_sub(y))),
    ("mul_scalar", |a| with_scalar(a, |x, y| x.try_mul(y))),
    ("div_scalar", |a| with_scalar(a, |x, y| x.try_div(y))),
    ("rsub_scalar", |a| with_scalar(a, |x, y| y.try_sub(x))),
    ("rdiv_scalar", |a| with_scalar(a, |x, y| y.try_div(x))),
    ("fmod_scalar", |a| with_scalar(a, |x, y| x.try_rem(y))),
    ("max_scalar", |a| with_scalar(a, |x, y| x.maximum(y))),
    ("scalar_min", |a| with_scalar(a, |x, y| x.minimum(y))),
    ("set_scalar", |a| with_scalar(a, |x, y| y.broadcast_to(x.shape()))),
    ("pow", |a| with_scalar(a, |x, y| x.powf(y))),
    ("log_x", |a| with_scalar(a, |x, base| x.ln()?.try_div(base.ln()?))),
    ("equals_scalar", |a| with_scalar(a, |x, y| x.equal(y))),
    ("notequals_scalar", |a| with_scalar(a, |x, y| x.not_equal(y))),
    ("lessthan_scalar", |a| with_scalar(a, |x, y| x.less(y))),
    ("lessthanorequal_scalar", |a| with_scalar(a, |x, y| x.less_equal(y))),
    ("greaterthan_scalar", |a| with_scalar(a, |x, y| x.greater(y))),
    ("greaterthanorequal_scalar", |a| with_scalar(a, |x, y| x.greater_equal(y))),
    // More operands.
    ("Where", |a| a.ternary(|mask, x, y| where_(mask.to_dtype(DType::Bool)?, x, y))),
    ("mergeadd", |a| a.one(1.., |all| merge(all, |x, y| x.try_add(y)))),
    ("mergeavg", |a| {
        a.one(1.., |all| merge(all, |x, y| x.try_add(y))?.try_mul(single(1.0 / all.len() as f32)))
    }),
    ("mergemax", |a| a.one(1.., |all| merge(all, |x, y| x.maximum(y)))),
];

type Binary = fn(&Tensor, &Tensor) -> Result<Tensor>;

/// Returns a constant that ND4J rounds to `f32`, whatever the dtype.
fn single(constant: f32) -> f64 {
    constant.into()
}

/// ND4J divides integers before it rounds down, so `floordiv` and `mod` round them towards zero.
fn truncates(x: &Tensor, y: &Tensor) -> bool {
    x.dtype().is_integer() && y.dtype().is_integer()
}

fn with_scalar(a: &mut Attributes, function: Binary) -> Result<Kernel> {
    let scalar = a.scalar()?;
    a.unary(move |x| function(x, &scalar.to_dtype(x.dtype())?))
}

/// The attribute is the number that stands for false.
fn logical(a: &mut Attributes, function: Binary) -> Result<Kernel> {
    a.skip_floats(&[0.0]);
    a.binary(move |p, q| function(&p.to_dtype(DType::Bool)?, &q.to_dtype(DType::Bool)?))
}

fn merge(operands: &[Tensor], function: Binary) -> Result<Tensor> {
    operands[1..].iter().try_fold(operands[0].clone(), |merged, x| function(&merged, x))
}

fn cast(a: &mut Attributes) -> Result<Kernel> {
    let dtype = array::dtype(a.integer()?)?;
    if dtype != a.dtype {
        return Err(refusal(format_args!("it casts to {dtype}, but its result is {}", a.dtype)));
    }
    a.unary(move |x| x.to_dtype(dtype))
}

fn clip(a: &mut Attributes) -> Result<Kernel> {
    if a.operands == 3 {
        return a.ternary(|x, min, max| x.maximum(min)?.minimum(max));
    }
    let min = a.float()?;
    let max = a.float()?;
    a.unary(move |x| x.clamp(min, max))
}

fn relu(x: &Tensor, cutoff: &Tensor) -> Result<Tensor> {
    if number(cutoff)? == 0.0 { x.relu() } else { x.maximum(cutoff) }
}

fn elu(a: &mut Attributes) -> Result<Kernel> {
    let alpha = a.float_or(1.0);
    a.unary(move |x| x.elu(alpha))
}

/// An approximation of `1.7159 tanh(2x / 3)`.
fn rational_tanh(x: &Tensor) -> Result<Tensor> {
    let y = x.try_mul(2.0 / 3.0)?;
    let quartic = y.pow(4)?.try_mul(single(1.41645))?;
    let growth = y.abs()?.try_add(1)?.try_add(y.square()?)?.try_add(quartic)?;
    growth.recip()?.rsub(1)?.try_mul(y.sign()?)?.try_mul(single(1.7159))
}

/// ND4J cubes the coefficient along with `x`, so this is not the usual approximation.
fn precise_gelu(x: &Tensor) -> Result<Tensor> {
    let inner = x.try_mul(0.044715)?.pow(3)?.try_add(x)?.try_mul(FRAC_2_PI.sqrt())?;
    inner.tanh()?.try_add(1)?.try_mul(x)?.try_mul(0.5)
}

//! Arithmetic, logic and casts.

use nd_index::{DType, Result};
use nd_tensor::{Tensor, where_};

use super::{ANY, Family, Kernel, Node, Operands, refusal, widened};

pub(super) const OPERATORS: Family = &[
    ("Abs", |n| n.unary(Tensor::abs)),
    ("Acos", |n| n.unary(Tensor::acos)),
    ("Acosh", |n| n.unary(Tensor::acosh)),
    ("Add", |n| n.binary(|a, b| a.try_add(b))),
    ("And", |n| n.binary(|a, b| a.try_bitand(b))),
    ("Asin", |n| n.unary(Tensor::asin)),
    ("Asinh", |n| n.unary(Tensor::asinh)),
    ("Atan", |n| n.unary(Tensor::atan)),
    ("Atanh", |n| n.unary(Tensor::atanh)),
    ("BitShift", shift),
    ("BitwiseAnd", |n| n.binary(|a, b| a.try_bitand(b))),
    ("BitwiseNot", |n| n.unary(Tensor::try_not)),
    ("BitwiseOr", |n| n.binary(|a, b| a.try_bitor(b))),
    ("BitwiseXor", |n| n.binary(|a, b| a.try_bitxor(b))),
    ("Cast", cast),
    ("CastLike", cast_like),
    ("Ceil", |n| n.unary(Tensor::ceil)),
    ("Clip", clip),
    ("Cos", |n| n.unary(Tensor::cos)),
    ("Cosh", |n| n.unary(Tensor::cosh)),
    ("Div", |n| n.binary(|a, b| a.try_div(b))),
    ("Equal", |n| n.binary(|a, b| a.equal(b))),
    ("Erf", |n| n.unary(|x| x.erf()?.to_dtype(x.dtype()))),
    ("Exp", |n| n.unary(Tensor::exp)),
    ("Expm1", |n| n.unary(Tensor::exp_m1)),
    ("Floor", |n| n.unary(Tensor::floor)),
    ("Greater", |n| n.binary(|a, b| a.greater(b))),
    ("GreaterOrEqual", |n| n.binary(|a, b| a.greater_equal(b))),
    ("IsInf", is_infinite),
    ("IsNaN", |n| n.unary(Tensor::is_nan)),
    ("Less", |n| n.binary(|a, b| a.less(b))),
    ("LessOrEqual", |n| n.binary(|a, b| a.less_equal(b))),
    ("Log", |n| n.unary(Tensor::ln)),
    ("Log1p", |n| n.unary(Tensor::ln_1p)),
    ("Max", |n| n.one(1..=ANY, |x| fold(x, |a, b| a.maximum(b)))),
    ("Mean", |n| n.one(1..=ANY, |x| sum(x)?.try_div(x.iter().count()))),
    ("Min", |n| n.one(1..=ANY, |x| fold(x, |a, b| a.minimum(b)))),
    ("Mod", remainder),
    ("Mul", |n| n.binary(|a, b| a.try_mul(b))),
    ("Neg", |n| n.unary(Tensor::try_neg)),
    ("Not", |n| n.unary(Tensor::try_not)),
    ("Or", |n| n.binary(|a, b| a.try_bitor(b))),
    ("Pow", |n| n.binary(power)),
    ("Reciprocal", |n| n.unary(Tensor::recip)),
    ("Round", |n| n.unary(Tensor::round_ties_even)),
    ("Sign", |n| n.unary(Tensor::sign)),
    ("Sin", |n| n.unary(Tensor::sin)),
    ("Sinh", |n| n.unary(Tensor::sinh)),
    ("Sqrt", |n| n.unary(Tensor::sqrt)),
    ("Sub", |n| n.binary(|a, b| a.try_sub(b))),
    ("Sum", |n| n.one(1..=ANY, sum)),
    ("Tan", |n| n.unary(Tensor::tan)),
    ("Where", choose),
    ("Xor", |n| n.binary(|a, b| a.try_bitxor(b))),
];

fn fold(x: &Operands, function: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Tensor> {
    x.check_broadcast()?;
    x.iter().skip(1).try_fold(x[0].clone(), |total, next| function(&total, next))
}

fn sum(x: &Operands) -> Result<Tensor> {
    fold(x, |a, b| a.try_add(b))
}

fn choose(n: &mut Node) -> Result<Kernel> {
    n.one(3..=3, |x| {
        x.check_broadcast()?;
        where_(&x[0], &x[1], &x[2])
    })
}

fn shift(n: &mut Node) -> Result<Kernel> {
    match n.need::<String>("direction")?.as_str() {
        "LEFT" => n.binary(|a, b| a.try_shl(b)),
        "RIGHT" => n.binary(|a, b| a.try_shr(b)),
        other => Err(refusal(format_args!("direction {other:?} is not supported"))),
    }
}

fn remainder(n: &mut Node) -> Result<Kernel> {
    let truncates = n.or("fmod", false)?;
    n.binary(move |a, b| if truncates { a.try_rem(b) } else { a.floor_mod(b) })
}

/// The result has the base's dtype, whatever the exponent's is.
fn power(base: &Tensor, exponent: &Tensor) -> Result<Tensor> {
    let is_known = exponent.rank() == 0 && !exponent.is_recording();
    if is_known && exponent.to_dtype(DType::F64)?.item::<f64>()? == 2.0 {
        return base.square();
    }
    let result = match (base.dtype().is_integer(), exponent.dtype().is_integer()) {
        (true, true) => base.pow_each(exponent.to_dtype(base.dtype())?)?,
        (true, false) => base.to_dtype(DType::F64)?.powf(exponent)?,
        (false, _) => base.powf(exponent)?,
    };
    result.to_dtype(base.dtype())
}

fn is_infinite(n: &mut Node) -> Result<Kernel> {
    let negative = n.or("detect_negative", true)?;
    let positive = n.or("detect_positive", true)?;
    n.unary(move |x| {
        let negative = Tensor::scalar(negative, DType::Bool)?;
        let positive = Tensor::scalar(positive, DType::Bool)?;
        x.is_infinite()?.try_bitand(where_(x.less(0)?, negative, positive)?)
    })
}

/// If the bounds cross, the upper one wins.
fn clip(n: &mut Node) -> Result<Kernel> {
    if n.opset < 11 {
        let min = n.float("min", f32::MIN)?;
        let max = n.float("max", f32::MAX)?;
        return n.unary(move |x| widened(x)?.maximum(min)?.minimum(max)?.to_dtype(x.dtype()));
    }
    n.one(1..=3, |x| {
        x.check_broadcast()?;
        let raised = x.get(1).map_or_else(|| Ok(x[0].clone()), |min| x[0].maximum(min))?;
        x.get(2).map_or_else(|| Ok(raised.clone()), |max| raised.minimum(max))
    })
}

/// Takes the attributes that matter only to 8-bit floats.
fn skip_float8_rules(n: &mut Node) -> Result<()> {
    n.get::<bool>("saturate")?;
    n.choice("round_mode", &[("up", ()), ("down", ()), ("nearest", ())])
}

/// A float becomes a narrow integer by way of a wide one, and so wraps, as in ONNX Runtime and PyTorch.
fn converted(x: &Tensor, dtype: DType) -> Result<Tensor> {
    if x.dtype().is_float() && dtype.is_integer() && dtype.size() < 4 {
        return x.to_dtype(DType::I32)?.to_dtype(dtype);
    }
    x.to_dtype(dtype)
}

fn cast(n: &mut Node) -> Result<Kernel> {
    skip_float8_rules(n)?;
    let dtype = crate::onnx::tensor::dtype(n.need("to")?)?;
    n.unary(move |x| converted(x, dtype))
}

fn cast_like(n: &mut Node) -> Result<Kernel> {
    skip_float8_rules(n)?;
    n.one(2..=2, |x| converted(&x[0], x[1].dtype()))
}

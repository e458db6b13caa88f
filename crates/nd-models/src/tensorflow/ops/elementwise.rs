//! Elementwise.

use nd_index::resolve::broadcast_shapes;
use nd_index::{DType, Result};
use nd_tensor::{Tensor, where_};

use super::{Attributes, Built, Family, along, check_same_shape, fails, misfit, refusal};

pub(super) const OPERATIONS: Family = &[
    ("Cast", cast),
    ("Abs", |a| a.unary(Tensor::abs)),
    ("Neg", |a| a.unary(Tensor::try_neg)),
    ("Sign", |a| a.unary(Tensor::sign)),
    ("Ceil", |a| a.unary(Tensor::ceil)),
    ("Floor", |a| a.unary(Tensor::floor)),
    ("Rint", |a| a.unary(Tensor::round_ties_even)),
    ("Round", |a| a.unary(Tensor::round_ties_even)),
    ("Square", |a| a.unary(Tensor::square)),
    ("Reciprocal", |a| a.unary(Tensor::recip)),
    ("Inv", |a| a.unary(Tensor::recip)),
    ("Sqrt", |a| a.unary(Tensor::sqrt)),
    ("Rsqrt", |a| a.unary(Tensor::rsqrt)),
    ("Exp", |a| a.unary(Tensor::exp)),
    ("Expm1", |a| a.unary(Tensor::exp_m1)),
    ("Log", |a| a.unary(Tensor::ln)),
    ("Log1p", |a| a.unary(Tensor::ln_1p)),
    ("Erf", |a| a.unary(Tensor::erf)),
    ("Erfc", |a| a.unary(Tensor::erfc)),
    ("Lgamma", |a| a.unary(Tensor::ln_gamma)),
    ("Digamma", |a| a.unary(Tensor::digamma)),
    ("Sin", |a| a.unary(Tensor::sin)),
    ("Cos", |a| a.unary(Tensor::cos)),
    ("Tan", |a| a.unary(Tensor::tan)),
    ("Asin", |a| a.unary(Tensor::asin)),
    ("Acos", |a| a.unary(Tensor::acos)),
    ("Atan", |a| a.unary(Tensor::atan)),
    ("Sinh", |a| a.unary(Tensor::sinh)),
    ("Cosh", |a| a.unary(Tensor::cosh)),
    ("Tanh", |a| a.unary(Tensor::tanh)),
    ("Asinh", |a| a.unary(Tensor::asinh)),
    ("Acosh", |a| a.unary(Tensor::acosh)),
    ("Atanh", |a| a.unary(Tensor::atanh)),
    ("IsNan", |a| a.giving(DType::Bool).unary(Tensor::is_nan)),
    ("IsInf", |a| a.giving(DType::Bool).unary(Tensor::is_infinite)),
    ("IsFinite", |a| a.giving(DType::Bool).unary(Tensor::is_finite)),
    ("LogicalNot", |a| a.giving(DType::Bool).unary(Tensor::try_not)),
    ("Invert", |a| a.unary(Tensor::try_not)),
    // Two operands.
    ("Add", |a| pair(a, |x, y| x.try_add(y))),
    ("AddV2", |a| pair(a, |x, y| x.try_add(y))),
    ("Sub", |a| pair(a, |x, y| x.try_sub(y))),
    ("Mul", |a| pair(a, |x, y| x.try_mul(y))),
    ("Div", |a| pair(a, |x, y| x.try_div(y))),
    ("RealDiv", |a| pair(a, |x, y| x.try_div(y))),
    ("TruncateDiv", |a| pair(a, truncate_div)),
    ("FloorDiv", |a| pair(a, floor_div)),
    ("Mod", |a| pair(a, |x, y| x.try_rem(y))),
    ("TruncateMod", |a| pair(a, |x, y| x.try_rem(y))),
    ("FloorMod", |a| pair(a, |x, y| x.floor_mod(y))),
    ("DivNoNan", |a| pair(a, |x, y| zero_where(&y.equal(0)?, y, |y| x.try_div(y)))),
    ("MulNoNan", |a| pair(a, |x, y| zero_where(&y.equal(0)?, x, |x| x.try_mul(y)))),
    ("Xdivy", |a| pair(a, |x, y| zero_where(&x.equal(0)?, y, |y| x.try_div(y)))),
    ("Xlogy", |a| pair(a, |x, y| zero_where(&x.equal(0)?, y, |y| x.try_mul(y.ln()?)))),
    ("SquaredDifference", |a| pair(a, |x, y| x.try_sub(y)?.square())),
    ("Pow", |a| pair(a, power)),
    ("Atan2", |a| pair(a, |y, x| y.atan2(x))),
    ("Maximum", |a| pair(a, |x, y| favouring_first(x, y, x.maximum(y)?))),
    ("Minimum", |a| pair(a, |x, y| favouring_first(x, y, x.minimum(y)?))),
    ("BitwiseAnd", |a| pair(a, |x, y| x.try_bitand(y))),
    ("BitwiseOr", |a| pair(a, |x, y| x.try_bitor(y))),
    ("BitwiseXor", |a| pair(a, |x, y| x.try_bitxor(y))),
    ("Equal", |a| equality(a, true)),
    ("NotEqual", |a| equality(a, false)),
    ("Less", |a| pair(a.giving(DType::Bool), |x, y| x.less(y))),
    ("LessEqual", |a| pair(a.giving(DType::Bool), |x, y| x.less_equal(y))),
    ("Greater", |a| pair(a.giving(DType::Bool), |x, y| x.greater(y))),
    ("GreaterEqual", |a| pair(a.giving(DType::Bool), |x, y| x.greater_equal(y))),
    ("LogicalAnd", |a| pair(a.giving(DType::Bool), |p, q| p.try_bitand(q))),
    ("LogicalOr", |a| pair(a.giving(DType::Bool), |p, q| p.try_bitor(q))),
    // More operands.
    ("Select", |a| a.one(3..=3, |x| select(&x[0], &x[1], &x[2]))),
    ("SelectV2", |a| broadcasting(a, 3, |x| where_(&x[0], &x[1], &x[2]))),
    ("ClipByValue", |a| a.one(3..=3, |x| clip(&x[0], &x[1], &x[2]))),
    ("AddN", add_all),
];

/// Makes a kernel of `count` operands that broadcast.
fn broadcasting(
    a: &Attributes,
    count: usize,
    function: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Built> {
    let limit = a.limit;
    a.one(count..=count, move |x| limit.check_broadcast(x).and_then(|()| function(x)))
}

fn pair(a: &Attributes, function: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Built> {
    broadcasting(a, 2, move |x| function(&x[0], &x[1]))
}

fn cast(a: &mut Attributes) -> Result<Built> {
    let dtype: DType = a.required("DstT")?;
    if a.flag("Truncate")? && dtype.is_float() {
        return Err(refusal("a cast that truncates a float's digits is not supported"));
    }
    a.giving(dtype).unary(move |x| convert(x, dtype))
}

/// A float beyond the range of a narrow or unsigned integer wraps around, as in TensorFlow on x86.
fn convert(x: &Tensor, dtype: DType) -> Result<Tensor> {
    let wrapped = || x.to_dtype(DType::I64)?.to_dtype(dtype);
    match dtype {
        _ if !x.dtype().is_float() => x.to_dtype(dtype),
        DType::I8 | DType::I16 | DType::U8 | DType::U16 | DType::U32 => wrapped(),
        DType::U64 => where_(x.less(0)?, wrapped()?, x.to_dtype(dtype)?),
        _ => x.to_dtype(dtype),
    }
}

fn power(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    if x.dtype().is_float() {
        return x.powf(y);
    }
    if fails(&y.greater_equal(0)?)? {
        return Err(misfit(format_args!("an integer cannot be raised to the power {}", y.min()?)));
    }
    x.pow_each(y)
}

/// Returns the `extreme` of `x` and `y`, with all of a tie's gradient going to `x`.
fn favouring_first(x: &Tensor, y: &Tensor, extreme: Tensor) -> Result<Tensor> {
    if extreme.is_recording() { where_(x.equal(y)?, x, extreme) } else { Ok(extreme) }
}

/// Each bound is a scalar, or has the shape of `x`.
fn clip(x: &Tensor, min: &Tensor, max: &Tensor) -> Result<Tensor> {
    for bound in [min, max].into_iter().filter(|bound| bound.rank() > 0) {
        check_same_shape(x, bound)?;
    }
    let capped = favouring_first(x, max, x.minimum(max)?)?;
    favouring_first(&capped, min, capped.maximum(min)?)
}

/// Floats are divided before they are rounded, so that 1 by 0.1 is 10, and not Python's 9.
fn floor_div(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    if x.dtype().is_float() { x.try_div(y)?.floor() } else { x.floor_div(y) }
}

fn truncate_div(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    if x.dtype().is_float() { x.try_div(y)?.trunc() } else { x.try_div(y) }
}

/// Returns `function` of `x`, or 0 under the mask. It is not given those elements, so no NaN reaches a gradient.
fn zero_where(
    mask: &Tensor,
    x: &Tensor,
    function: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    where_(mask, 0, function(&where_(mask, 1, x)?)?)
}

/// Shapes that do not broadcast may count as unequal, and be no error.
fn equality(a: &mut Attributes, is_equal: bool) -> Result<Built> {
    let is_strict = a.get_or("incompatible_shape_error", true)?;
    let limit = a.limit;
    a.giving(DType::Bool).one(2..=2, move |x| {
        if !is_strict && broadcast_shapes(x[0].shape(), x[1].shape()).is_err() {
            return Tensor::scalar(!is_equal, DType::Bool);
        }
        limit.check_broadcast(x)?;
        if is_equal { x[0].equal(&x[1]) } else { x[0].not_equal(&x[1]) }
    })
}

/// A condition that is a vector chooses whole rows.
fn select(condition: &Tensor, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    check_same_shape(x, y)?;
    match condition.rank() {
        0 => where_(condition, x, y),
        1 => where_(along(condition, x, 0)?, x, y),
        _ => check_same_shape(condition, x).and_then(|()| where_(condition, x, y)),
    }
}

fn add_all(a: &mut Attributes) -> Result<Built> {
    let add = |sum: Tensor, x: &Tensor| check_same_shape(&sum, x).and_then(|()| sum.try_add(x));
    a.list_of_operands(0)?.one(1.., move |x| x[1..].iter().try_fold(x[0].clone(), add))
}

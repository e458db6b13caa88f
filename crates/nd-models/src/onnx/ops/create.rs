//! Constants and fills.

use nd_index::{DType, Result};
use nd_tensor::{Tensor, where_};

use super::operands::check_size;
use super::{Attribute, Family, Kernel, Node, Operands};
use super::{count_to, length, misfit, refusal, shape_of, vector, widened};
use crate::graph::operands::number;

pub(super) const OPERATORS: Family = &[
    ("Constant", constant),
    ("ConstantOfShape", fill),
    ("EyeLike", eye),
    ("OneHot", one_hot),
    ("Range", range),
];

fn constant(n: &mut Node) -> Result<Kernel> {
    let (name, value) = n.attributes.pop_first().ok_or_else(|| refusal("it has no value"))?;
    let value = match (name.as_str(), value) {
        ("value", Attribute::Tensor(value)) => value,
        ("value_float", Attribute::Float(value)) => Tensor::scalar(value, DType::F32)?,
        ("value_floats", Attribute::Floats(values)) => vector(values),
        ("value_int", Attribute::Int(value)) => Tensor::scalar(value, DType::I64)?,
        ("value_ints", Attribute::Ints(values)) => vector(values),
        _ => return Err(refusal(format_args!("attribute {name:?} is not supported"))),
    };
    n.one(0..=0, move |_| Ok(value.clone()))
}

fn fill(n: &mut Node) -> Result<Kernel> {
    let value = n.or("value", vector([0.0_f32]))?.reshape([0_usize; 0])?;
    n.one(1..=1, move |x| {
        let shape = x.lengths(0)?;
        check_size(&shape, value.dtype(), x.limits)?;
        value.broadcast_to(shape)
    })
}

fn eye(n: &mut Node) -> Result<Kernel> {
    let dtype = n.dtype("dtype")?;
    let diagonal: i64 = n.or("k", 0)?;
    n.one(1..=1, move |x| {
        let [rows, columns] = shape_of(&x[0])?;
        check_size(&[rows, columns], DType::I64, x.limits)?;
        let rows = count_to(rows, DType::I64)?.expand_dims(1)?;
        let offsets = count_to(columns, DType::I64)?.try_sub(rows)?;
        offsets.equal(diagonal)?.to_dtype(dtype.unwrap_or(x[0].dtype()))
    })
}

/// A negative class counts from the end, and one that is out of range is off everywhere.
fn one_hot(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(-1)?;
    let wraps = n.opset >= 11;
    n.one(3..=3, move |x| {
        let depth = length(number(&x[1])? as i64)?;
        check_size(&[depth], DType::I64, x.limits)?;
        check_size(&[x[0].shape(), &[depth]].concat(), x[2].dtype(), x.limits)?;
        let mut classes = x[0].to_dtype(DType::I64)?;
        if wraps {
            classes = where_(classes.less(0)?, classes.try_add(depth)?, &classes)?;
        }
        let is_on = classes.expand_dims(-1)?.equal(count_to(depth, DType::I64)?)?;
        let values = x[2].reshape([2])?;
        where_(is_on, values.index_axis(1, 0)?, values.index_axis(0, 0)?)?.move_axis(-1, axis)
    })
}

/// Returns how many steps of a range stay short of its end.
fn steps(x: &Operands) -> Result<usize> {
    let no_step = || misfit("the step of a range cannot be 0");
    if x[0].dtype().is_integer() {
        let span = i128::from(x[1].item::<i64>()?) - i128::from(x[0].item::<i64>()?);
        let step = i128::from(x[2].item::<i64>()?);
        let count = (span + step - step.signum()).checked_div(step).ok_or_else(no_step)?;
        return Ok(count.max(0).try_into().unwrap_or(usize::MAX));
    }
    let step = Some(number(&x[2])?).filter(|&step| step != 0.0).ok_or_else(no_step)?;
    let span = number(&widened(&x[1])?.try_sub(&x[0])?)?;
    Ok((span / step).ceil() as usize)
}

fn range(n: &mut Node) -> Result<Kernel> {
    n.dtype("stash_type")?;
    n.one(3..=3, |x| {
        let count = steps(x)?;
        x.check(&[count])?;
        let wide = if x[0].dtype().is_integer() { DType::I64 } else { DType::F64 };
        let offsets = count_to(count, wide)?.try_mul(x[2].squeeze())?;
        offsets.try_add(x[0].squeeze())?.to_dtype(x[0].dtype())
    })
}

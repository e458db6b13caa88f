//! Sequences and optional values.

use nd_index::resolve::resolve_index;
use nd_index::{DType, Result};
use nd_tensor::{Tensor, concat, stack};

use super::join::{check_total, parts};
use super::{ANY, Body, Family, Kernel, Node, Operands, Value, length, misfit, resolve_axis};
use crate::options::Limits;

pub(super) const OPERATORS: Family = &[
    ("ConcatFromSequence", join),
    ("Optional", optional),
    ("OptionalGetElement", |n| n.takes(1..=1).map(|()| Kernel::new(Ok))),
    ("OptionalHasElement", has_element),
    ("SequenceAt", |n| on_sequence(n, 1, 1, item)),
    ("SequenceConstruct", |n| making(n, 1, ANY, |x| Ok(x.iter().cloned().collect()))),
    ("SequenceEmpty", |n| n.dtype("dtype").and_then(|_| making(n, 0, 0, |_| Ok(Vec::new())))),
    ("SequenceErase", |n| on_sequence(n, 0, 1, erase)),
    ("SequenceInsert", |n| on_sequence(n, 1, 2, insert)),
    ("SequenceLength", |n| on_sequence(n, 0, 0, count)),
    ("SequenceMap", map),
    ("SplitToSequence", split),
];

fn into_sequence(value: Value) -> Result<Vec<Tensor>> {
    match value {
        Value::Sequence(items) => Ok(items),
        _ => Err(misfit("a sequence is needed")),
    }
}

/// Makes a kernel of a sequence and from `least` to `most` tensors.
fn on_sequence(
    n: &Node,
    least: usize,
    most: usize,
    function: impl Fn(Vec<Tensor>, &Operands) -> Result<Value> + Send + Sync + 'static,
) -> Result<Kernel> {
    n.takes(1 + least..=1 + most)?;
    let limits = n.limits;
    Ok(Kernel::new(move |mut values| {
        let items = into_sequence(values.remove(0))?;
        Ok(vec![function(items, &Operands::new(values, least, limits)?)?])
    }))
}

/// Makes a kernel from tensors to a sequence.
fn making(
    n: &Node,
    least: usize,
    most: usize,
    function: impl Fn(&Operands) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<Kernel> {
    n.takes(least..=most)?;
    let limits = n.limits;
    Ok(Kernel::new(move |values| {
        Ok(vec![Value::Sequence(function(&Operands::new(values, least, limits)?)?)])
    }))
}

fn count(items: Vec<Tensor>, _: &Operands) -> Result<Value> {
    Ok(Tensor::scalar(items.len(), DType::I64)?.into())
}

fn place(position: i64, items: &[Tensor]) -> Result<usize> {
    resolve_index("run", position.into(), 0, items.len())
}

fn item(items: Vec<Tensor>, x: &Operands) -> Result<Value> {
    Ok(items[place(x[0].item()?, &items)?].clone().into())
}

fn erase(mut items: Vec<Tensor>, x: &Operands) -> Result<Value> {
    items.remove(place(x.optional_integer(0)?.unwrap_or(-1), &items)?);
    Ok(Value::Sequence(items))
}

fn insert(mut items: Vec<Tensor>, x: &Operands) -> Result<Value> {
    let position = match x.optional_integer(1)? {
        Some(position) if position != items.len() as i64 => place(position, &items)?,
        _ => items.len(),
    };
    items.insert(position, x[0].clone());
    Ok(Value::Sequence(items))
}

fn join(n: &mut Node) -> Result<Kernel> {
    let axis: i64 = n.need("axis")?;
    let stacks = n.or("new_axis", false)?;
    on_sequence(n, 0, 0, move |items, x| {
        check_total(&items, x.limits)?;
        Ok(if stacks { stack(items, axis)? } else { concat(items, axis)? }.into())
    })
}

fn check_count(count: usize, limits: Limits) -> Result<()> {
    if count as u64 > limits.iterations {
        return Err(misfit(format_args!("{count} items are over the limit of iterations")));
    }
    Ok(())
}

/// A scalar is the size of every part, and a vector has the size of each.
fn split(n: &mut Node) -> Result<Kernel> {
    let axis = n.axis(0)?;
    let keeps = n.or("keepdims", true)?;
    making(n, 1, 2, move |x| {
        let axis = resolve_axis(axis, &x[0])?;
        if x.get(1).is_some_and(|sizes| sizes.rank() > 0) {
            return parts(&x[0], &x.lengths(1)?, axis);
        }
        let size = x.optional_integer(1)?.map(length).transpose()?;
        check_count(x[0].shape()[axis] / size.unwrap_or(1).max(1), x.limits)?;
        if size.is_none() && !keeps {
            x[0].unstack(axis)
        } else {
            x[0].chunks(size.unwrap_or(1), axis)
        }
    })
}

/// The body gets an item of each sequence, and each tensor whole.
fn map(n: &mut Node) -> Result<Kernel> {
    n.takes(1..=ANY)?;
    let body: Body = n.need("body")?;
    body.check(n.operands.len(), n.results)?;
    Ok(n.nested(move |operands, around| {
        let count = into_sequence(operands[0].clone())?.len();
        let mut results = vec![Vec::new(); body.outputs.len()];
        for k in 0..count {
            let own = |operand: &Value| match operand {
                Value::Sequence(items) if items.len() == count => Ok(items[k].clone().into()),
                Value::Sequence(_) => Err(misfit("its sequences differ in length")),
                whole => Ok(whole.clone()),
            };
            let outputs =
                around.iterate(&body, operands.iter().map(own).collect::<Result<_>>()?)?;
            for (items, output) in results.iter_mut().zip(outputs) {
                items.push(output.into_tensor()?);
            }
        }
        Ok(results.into_iter().map(Value::Sequence).collect())
    }))
}

/// An optional value is its element, or else is absent.
fn optional(n: &mut Node) -> Result<Kernel> {
    n.takes(0..=1)?;
    n.attributes.remove("type");
    Ok(Kernel::new(|mut values| Ok(vec![values.pop().unwrap_or(Value::Absent)])))
}

fn has_element(n: &mut Node) -> Result<Kernel> {
    n.takes(0..=1)?;
    Ok(Kernel::new(|values| {
        let is_there = !matches!(values.first(), None | Some(Value::Absent));
        Ok(vec![Tensor::scalar(is_there, DType::Bool)?.into()])
    }))
}

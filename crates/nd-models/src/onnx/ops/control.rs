//! Branches and loops.

use nd_index::{DType, INFER, Result};
use nd_tensor::{Tensor, stack};

use super::body::Surroundings;
use super::operands::check_size;
use super::{ANY, Body, Declared, Family, Kernel, Node, Value};
use super::{check_len, misfit, refusal, resolve_axis};
use crate::options::Limits;

pub(super) const OPERATORS: Family = &[("If", branch), ("Loop", repeat), ("Scan", scan)];

fn is_true(value: Value) -> Result<bool> {
    value.into_tensor()?.to_dtype(DType::Bool)?.item()
}

fn branch(n: &mut Node) -> Result<Kernel> {
    n.takes(1..=1)?;
    let bodies: [Body; 2] = [n.need("else_branch")?, n.need("then_branch")?];
    bodies.iter().try_for_each(|body| body.check(0, n.results))?;
    Ok(n.nested(move |mut operands, around| {
        around.run(&bodies[usize::from(is_true(operands.remove(0))?)], Vec::new())
    }))
}

/// What each iteration gave for the outputs that are stacked.
struct Rows<'b> {
    outputs: Vec<Vec<Tensor>>,
    declared: &'b [Declared],
    limits: Limits,
}

impl<'b> Rows<'b> {
    /// They are the body's outputs from `first` on.
    fn new(body: &'b Body, first: usize, limits: Limits) -> Self {
        let declared = &body.declared[first..];
        Self { outputs: vec![Vec::new(); declared.len()], declared, limits }
    }

    fn push(&mut self, values: Vec<Value>) -> Result<()> {
        for (rows, value) in self.outputs.iter_mut().zip(values) {
            let row = value.into_tensor()?;
            if let Some(first) = rows.first().filter(|first| first.shape() != row.shape()) {
                let shapes = [first.shape(), row.shape()];
                return Err(misfit(format_args!("a stacked output changes shape: {shapes:?}")));
            }
            check_size(&[rows.len() + 1, row.len()], row.dtype(), self.limits)?;
            rows.push(row);
        }
        Ok(())
    }

    /// With no iteration, a row has the shape that the file declares.
    fn stacked(self) -> Result<Vec<Tensor>> {
        let join = |(rows, (dtype, shape)): (Vec<Tensor>, &Declared)| {
            if !rows.is_empty() {
                return stack(rows, 0);
            }
            let lengths = shape.iter().flatten().map(|&len| if len == INFER { 0 } else { len });
            let shape = Vec::from_iter([0].into_iter().chain(lengths));
            let dtype = dtype.unwrap_or(DType::F32);
            check_size(&shape, dtype, self.limits)?;
            Tensor::zeros(shape, dtype)
        };
        self.outputs.into_iter().zip(self.declared).map(join).collect()
    }
}

/// The operands are a count, a condition and the states. The body takes the same, and gives a condition, the states
/// and the rows.
fn repeat(n: &mut Node) -> Result<Kernel> {
    let body: Body = n.need("body")?;
    let count = n.operands.len().saturating_sub(2);
    body.check(2 + count, 1 + count.max(n.results))?;
    Ok(n.nested(move |operands, around| {
        let mut operands = operands.into_iter();
        let mut optional = || operands.next().filter(|value| !matches!(value, Value::Absent));
        let trips = optional().map(|trips| trips.into_tensor()?.item()).transpose()?;
        let condition = optional();
        let mut goes_on = condition.clone().map_or(Ok(true), is_true)?;
        let mut carried = condition.unwrap_or(Tensor::scalar(true, DType::Bool)?.into());
        let mut states = Vec::from_iter(operands);
        let mut rows = Rows::new(&body, 1 + count, around.limits);
        let mut trip = 0_i64;
        while goes_on && trip < trips.unwrap_or(i64::MAX) {
            states.splice(..0, [Tensor::scalar(trip, DType::I64)?.into(), carried]);
            states = around.iterate(&body, states)?;
            carried = states.remove(0);
            goes_on = is_true(carried.clone())?;
            rows.push(states.split_off(count))?;
            trip += 1;
        }
        states.extend(rows.stacked()?.into_iter().map(Value::from));
        Ok(states)
    }))
}

/// The axis that a tensor is scanned along, and whether that is from its end.
#[derive(Clone, Copy)]
struct Course {
    axis: i64,
    is_reversed: bool,
}

fn courses(n: &mut Node, axes: &str, directions: &str, count: usize) -> Result<Vec<Course>> {
    let axes: Vec<i64> = n.or(axes, vec![0; count])?;
    let directions: Vec<i64> = n.or(directions, vec![0; count])?;
    check_len("axes to scan", &axes, count)?;
    check_len("directions", &directions, count)?;
    let course = |(axis, direction)| match direction {
        0 | 1 => Ok(Course { axis, is_reversed: direction == 1 }),
        _ => Err(refusal(format_args!("direction {direction} is not supported"))),
    };
    axes.into_iter().zip(directions).map(course).collect()
}

struct Scan {
    body: Body,
    states: usize,
    inputs: Vec<Course>,
    outputs: Vec<Course>,
}

impl Scan {
    fn run(&self, mut states: Vec<Value>, around: &Surroundings) -> Result<Vec<Value>> {
        let mut inputs = Vec::new();
        for (value, course) in states.split_off(self.states).into_iter().zip(&self.inputs) {
            let x = value.into_tensor()?.move_axis(course.axis, 0)?;
            inputs.push(if course.is_reversed { x.flip(0)? } else { x });
        }
        let steps = common_len(&inputs)?;
        let mut rows = Rows::new(&self.body, self.states, around.limits);
        for step in 0..steps {
            for input in &inputs {
                states.push(input.index_axis(step, 0)?.into());
            }
            states = around.iterate(&self.body, states)?;
            rows.push(states.split_off(self.states))?;
        }
        for (y, course) in rows.stacked()?.into_iter().zip(&self.outputs) {
            let y = if course.is_reversed { y.flip(0)? } else { y };
            states.push(y.move_axis(0, course.axis)?.into());
        }
        Ok(states)
    }

    /// In opset 8, every operand and result has a batch as its first axis.
    fn run_batch(&self, operands: Vec<Value>, around: &Surroundings) -> Result<Vec<Value>> {
        let operands = operands.into_iter().map(Value::into_tensor).collect::<Result<Vec<_>>>()?;
        let mut rows = Rows::new(&self.body, 0, around.limits);
        for item in 0..common_len(&operands)? {
            around.count_iteration()?;
            let own = operands.iter().map(|x| x.index_axis(item, 0).map(Value::from));
            rows.push(self.run(own.collect::<Result<_>>()?, around)?)?;
        }
        Ok(rows.stacked()?.into_iter().map(Value::from).collect())
    }
}

/// Returns the length that the first axes of some tensors have in common.
fn common_len(tensors: &[Tensor]) -> Result<usize> {
    let first = |x: &Tensor| Ok(x.shape()[resolve_axis(0, x)?]);
    let lengths = tensors.iter().map(first).collect::<Result<Vec<_>>>()?;
    match lengths.split_first() {
        Some((len, rest)) if rest.iter().all(|other| other == len) => Ok(*len),
        _ => Err(misfit(format_args!("the scanned lengths {lengths:?} do not agree"))),
    }
}

fn scan(n: &mut Node) -> Result<Kernel> {
    let is_batched = n.opset < 9;
    if !is_batched {
        n.takes(1..=ANY)?;
    } else if n.operands.first() != Some(&false) {
        return Err(refusal("sequence_lens is not supported"));
    }
    let body: Body = n.need("body")?;
    let scanned: usize = n.need("num_scan_inputs")?;
    let operands = n.operands.len() - usize::from(is_batched);
    let states = operands.checked_sub(scanned);
    let states =
        states.ok_or_else(|| refusal(format_args!("it has no {scanned} inputs to scan")))?;
    body.check(operands, states.max(n.results))?;
    let directions = if is_batched { "directions" } else { "scan_input_directions" };
    let stacked = body.outputs.len() - states;
    let scan = Scan {
        inputs: courses(n, "scan_input_axes", directions, scanned)?,
        outputs: courses(n, "scan_output_axes", "scan_output_directions", stacked)?,
        body,
        states,
    };
    Ok(n.nested(move |mut operands, around| {
        if is_batched {
            scan.run_batch(operands.split_off(1), around)
        } else {
            scan.run(operands, around)
        }
    }))
}

//! Running a graph.

use nd_index::{DType, Error, INFER, Result};
use nd_tensor::Tensor;

use super::{Graph, Operation, Source, Value, Variable};
use crate::{Input, Named};

impl Variable {
    /// Returns what is given for it, in its dtype.
    pub(super) fn admit(&self, role: &str, value: Option<&Tensor>) -> Result<Tensor> {
        let shape = match &self.source {
            Source::Parameter(shape) | Source::Input(Some(shape)) | Source::Default(shape) => {
                Some(shape)
            }
            _ => None,
        };
        let wanted = || Input { name: self.name.clone(), dtype: self.dtype, shape: shape.cloned() };
        let Some(value) = value else {
            return Err(Error::invalid("run", format_args!("{role} {} is missing", wanted())));
        };
        let fits = shape.is_none_or(|shape| {
            let agree = |(&wanted, &len): (&usize, &usize)| wanted == len || wanted == INFER;
            shape.len() == value.rank() && shape.iter().zip(value.shape()).all(agree)
        });
        let dtype = self.dtype.unwrap_or(value.dtype());
        if !fits || !converts(value, dtype)? {
            let message = format_args!(
                "{role} {} cannot take {} {:?}",
                wanted(),
                value.dtype(),
                value.shape()
            );
            return Err(Error::invalid("run", message));
        }
        let cast = value.to_dtype(dtype)?;
        if overflows(value, &cast)? {
            let message =
                format_args!("{role} {} cannot take a value beyond the range of {dtype}", wanted());
            return Err(Error::invalid("run", message));
        }
        Ok(cast)
    }
}

/// Tells whether a `cast` is known to have made a finite value infinite.
fn overflows(value: &Tensor, cast: &Tensor) -> Result<bool> {
    let dtype = cast.dtype();
    if !dtype.is_float() || dtype == value.dtype() || value.is_recording() {
        return Ok(false);
    }
    let is_infinite = cast.is_infinite()?;
    let is_new = if value.dtype().is_float() {
        is_infinite.try_bitand(value.is_finite()?)?
    } else {
        is_infinite
    };
    is_new.any()?.item()
}

/// Tells whether a cast loses no more than a float's rounding. Where that depends on the values, they must be known.
fn converts(value: &Tensor, dtype: DType) -> Result<bool> {
    if value.dtype().is_complex() || dtype.is_complex() {
        return Ok(dtype.is_complex());
    }
    if dtype.is_float() || value.dtype().promote(dtype) == Some(dtype) {
        return Ok(true);
    }
    Ok(!value.is_recording() && value.to_dtype(dtype)?.equal(value)?.all()?.item()?)
}

/// The values that are still to be used.
struct Live {
    values: Vec<Option<Value>>,
    uses: Vec<usize>,
}

impl Live {
    /// A value that was given stays.
    fn put(&mut self, index: usize, value: Value) {
        if self.uses[index] > 0 {
            self.values[index].get_or_insert(value);
        }
    }

    fn take(&mut self, index: usize) -> Value {
        self.uses[index] -= 1;
        let value = if self.uses[index] == 0 {
            self.values[index].take()
        } else {
            self.values[index].clone()
        };
        value.expect("operations are in order, and each use is counted")
    }
}

impl Graph {
    /// Returns the `wanted` variables, with the `given` ones as they are. It computes only what they need, and frees
    /// each value at its last use.
    pub(crate) fn evaluate(
        &self,
        parameters: &Named,
        given: Vec<(usize, Value)>,
        wanted: &[usize],
    ) -> Result<Vec<Value>> {
        let mut live =
            Live { values: vec![None; self.variables.len()], uses: vec![0; self.variables.len()] };
        given.into_iter().for_each(|(index, value)| live.values[index] = Some(value));
        wanted.iter().for_each(|&index| live.uses[index] += 1);
        let mut needed = Vec::new();
        for operation in self.operations.iter().rev() {
            if operation
                .results
                .iter()
                .any(|&result| live.uses[result] > 0 && live.values[result].is_none())
            {
                operation.operands.iter().for_each(|&operand| live.uses[operand] += 1);
                needed.push(operation);
            }
        }
        for (index, variable) in self.variables.iter().enumerate() {
            if live.uses[index] == 0 || live.values[index].is_some() {
                continue;
            }
            live.values[index] = match &variable.source {
                Source::Result | Source::Default(_) => None,
                Source::Constant(value) => Some(value.clone()),
                Source::Parameter(_) => {
                    Some(variable.admit("parameter", parameters.get(&variable.name))?.into())
                }
                Source::Input(_) => Some(variable.admit("input", None)?.into()),
            };
        }
        for operation in needed.into_iter().rev() {
            let operands = operation.operands.iter().map(|&operand| live.take(operand)).collect();
            let results =
                operation.compute(operands).map_err(|error| self.blame(operation, error))?;
            operation
                .results
                .iter()
                .zip(results)
                .for_each(|(&result, value)| live.put(result, value));
        }
        Ok(wanted.iter().map(|&index| live.take(index)).collect())
    }

    fn blame(&self, operation: &Operation, error: Error) -> Error {
        let name = &self.variables[operation.results[0]].name;
        error.context(format_args!("variable {name:?} ({})", operation.kind))
    }
}

impl Operation {
    fn compute(&self, operands: Vec<Value>) -> Result<Vec<Value>> {
        let results = self.kernel.run(operands)?;
        if results.len() < self.results.len() {
            return Err(Error::invalid(
                "run",
                format_args!("it gives {} results, not {}", results.len(), self.results.len()),
            ));
        }
        Ok(results)
    }
}

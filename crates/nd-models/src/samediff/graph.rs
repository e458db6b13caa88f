//! A graph, and running it.

use std::collections::BTreeMap;

use nd_index::{DType, Error, INFER, Result};
use nd_tensor::Tensor;

use super::ops::Kernel;
use crate::program::Program;
use crate::{Input, Named};

#[derive(Debug)]
pub(super) enum Source {
    /// A placeholder, with its shape if that was declared.
    Input(Option<Vec<usize>>),
    Parameter(Vec<usize>),
    Constant(Tensor),
    Result,
}

#[derive(Debug)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) dtype: DType,
    pub(super) source: Source,
}

/// Operands and results are positions among the graph's variables. There is at least one result.
#[derive(Debug)]
pub(super) struct Operation {
    pub(super) kind: String,
    pub(super) kernel: Kernel,
    /// Whether it is of the kinds that ND4J had before its "custom" operations.
    pub(super) is_legacy: bool,
    pub(super) operands: Vec<usize>,
    pub(super) results: Vec<usize>,
}

/// Each result comes from one operation, which stands before all that use it.
#[derive(Debug)]
pub(super) struct Graph {
    pub(super) variables: Vec<Variable>,
    pub(super) names: BTreeMap<String, usize>,
    pub(super) operations: Vec<Operation>,
}

impl Variable {
    fn as_input(&self) -> Option<Input> {
        let Source::Input(shape) = &self.source else { return None };
        Some(Input { name: self.name.clone(), dtype: Some(self.dtype), shape: shape.clone() })
    }

    /// Returns its value, unless an operation gives that.
    fn fetch(&self, parameters: &Named, inputs: &Named) -> Result<Option<Tensor>> {
        let (role, given, shape) = match &self.source {
            Source::Result => return Ok(None),
            Source::Constant(value) => return Ok(Some(value.clone())),
            Source::Parameter(shape) => ("parameter", parameters, Some(shape)),
            Source::Input(shape) => ("input", inputs, shape.as_ref()),
        };
        let wanted =
            || Input { name: self.name.clone(), dtype: Some(self.dtype), shape: shape.cloned() };
        let Some(value) = given.get(&self.name) else {
            return Err(Error::invalid("run", format_args!("{role} {} is missing", wanted())));
        };
        let fits = shape.is_none_or(|shape| {
            let agree = |(&wanted, &len): (&usize, &usize)| wanted == len || wanted == INFER;
            shape.len() == value.rank() && shape.iter().zip(value.shape()).all(agree)
        });
        if !fits || !converts(value, self.dtype)? {
            let message = format_args!(
                "{role} {} cannot take {} {:?}",
                wanted(),
                value.dtype(),
                value.shape()
            );
            return Err(Error::invalid("run", message));
        }
        value.to_dtype(self.dtype).map(Some)
    }
}

/// Tells whether a cast loses no more than a float's rounding. Where that depends on the values, they must be known.
fn converts(value: &Tensor, dtype: DType) -> Result<bool> {
    if value.dtype().is_complex() {
        return Ok(false);
    }
    if dtype.is_float() || value.dtype().promote(dtype) == Some(dtype) {
        return Ok(true);
    }
    Ok(!value.is_recording() && value.to_dtype(dtype)?.equal(value)?.all()?.item()?)
}

impl Graph {
    /// Lists the results that follow from the `given` inputs, and that lead to no other such result.
    fn ends(&self, given: &[&str]) -> Vec<String> {
        let is_input = Vec::from_iter(
            self.variables.iter().map(|variable| matches!(variable.source, Source::Input(_))),
        );
        let mut is_lacking = is_input.clone();
        // In a graph with no inputs, every result counts.
        let mut follows = vec![!is_input.contains(&true); self.variables.len()];
        for &index in
            given.iter().filter_map(|&name| self.names.get(name)).filter(|&&index| is_input[index])
        {
            is_lacking[index] = false;
            follows[index] = true;
        }
        let mut is_end = vec![false; self.variables.len()];
        for Operation { operands, results, .. } in &self.operations {
            if operands.iter().any(|&operand| is_lacking[operand]) {
                results.iter().for_each(|&result| is_lacking[result] = true);
            } else if operands.iter().chain(results).any(|&index| follows[index]) {
                operands.iter().for_each(|&operand| is_end[operand] = false);
                for &result in results {
                    follows[result] = true;
                    is_end[result] = true;
                }
            }
        }
        let ends = self.variables.iter().zip(is_end).filter(|&(_, is_end)| is_end);
        ends.map(|(variable, _)| variable.name.clone()).collect()
    }

    /// Returns the operations that the `wanted` variables need, and how often each variable is then used.
    fn plan(&self, wanted: &[usize]) -> (Vec<&Operation>, Vec<usize>) {
        let mut uses = vec![0; self.variables.len()];
        wanted.iter().for_each(|&index| uses[index] += 1);
        let mut needed = Vec::new();
        for operation in self.operations.iter().rev() {
            if operation.results.iter().any(|&result| uses[result] > 0) {
                operation.operands.iter().for_each(|&operand| uses[operand] += 1);
                needed.push(operation);
            }
        }
        needed.reverse();
        (needed, uses)
    }

    /// Returns an operation's results, each in the dtype that the file declares.
    fn compute(&self, operation: &Operation, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let results = operation.kernel.run(operands)?;
        if results.len() != operation.results.len() {
            let message =
                format_args!("it gives {} results, not {}", results.len(), operation.results.len());
            return Err(Error::invalid("run", message));
        }
        // A legacy operation keeps its operand's float, though after dropout the file always declares `f32`.
        let kept = operands
            .first()
            .map(Tensor::dtype)
            .filter(|dtype| operation.is_legacy && dtype.is_float());
        let declared = operation.results.iter().map(|&result| self.variables[result].dtype);
        let dtypes = declared.map(|dtype| kept.filter(|_| dtype.is_float()).unwrap_or(dtype));
        results.iter().zip(dtypes).map(|(result, dtype)| result.to_dtype(dtype)).collect()
    }

    fn blame(&self, operation: &Operation, error: Error) -> Error {
        let name = &self.variables[operation.results[0]].name;
        error.context(format_args!("variable {name:?} ({})", operation.kind))
    }
}

/// The values that are still to be used.
struct Live {
    values: Vec<Option<Tensor>>,
    uses: Vec<usize>,
}

impl Live {
    fn put(&mut self, index: usize, value: Tensor) {
        self.values[index] = Some(value).filter(|_| self.uses[index] > 0);
    }

    fn take(&mut self, index: usize) -> Tensor {
        self.uses[index] -= 1;
        let value = if self.uses[index] == 0 {
            self.values[index].take()
        } else {
            self.values[index].clone()
        };
        value.expect("operations are in order, and each use is counted")
    }
}

impl Program for Graph {
    fn format(&self) -> &'static str {
        "SameDiff"
    }

    fn inputs(&self) -> Vec<Input> {
        self.variables.iter().filter_map(Variable::as_input).collect()
    }

    /// If nothing follows from `given`, these are the whole graph's outputs, so that running names what is missing.
    fn outputs(&self, given: &[&str]) -> Vec<String> {
        let ends = self.ends(given);
        if !ends.is_empty() {
            return ends;
        }
        self.ends(&Vec::from_iter(self.names.keys().map(String::as_str)))
    }

    fn apply(&self, parameters: &Named, inputs: &Named, outputs: &[&str]) -> Result<Vec<Tensor>> {
        let is_input = |name: &String| {
            self.names
                .get(name)
                .is_some_and(|&index| matches!(self.variables[index].source, Source::Input(_)))
        };
        if let Some(name) = inputs.keys().find(|name| !is_input(name)) {
            let known = Vec::from_iter(self.inputs().iter().map(Input::to_string)).join("; ");
            return Err(Error::invalid(
                "run",
                format_args!("there is no input {name:?} among ({known})"),
            ));
        }
        let find = |&name: &&str| {
            let unknown = || Error::invalid("run", format_args!("there is no variable {name:?}"));
            self.names.get(name).copied().ok_or_else(unknown)
        };
        let wanted = outputs.iter().map(find).collect::<Result<Vec<_>>>()?;
        let (needed, uses) = self.plan(&wanted);
        let mut live = Live { values: vec![None; uses.len()], uses };
        for (index, variable) in self.variables.iter().enumerate() {
            if live.uses[index] > 0 {
                live.values[index] = variable.fetch(parameters, inputs)?;
            }
        }
        for operation in needed {
            let operands =
                Vec::from_iter(operation.operands.iter().map(|&operand| live.take(operand)));
            let results =
                self.compute(operation, &operands).map_err(|error| self.blame(operation, error))?;
            operation
                .results
                .iter()
                .zip(results)
                .for_each(|(&result, value)| live.put(result, value));
        }
        Ok(wanted.iter().map(|&index| live.take(index)).collect())
    }
}

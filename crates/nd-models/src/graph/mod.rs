//! A graph of named operations, as SameDiff, ONNX and TensorFlow all have one, and its interpreter.

pub(crate) mod images;
pub(crate) mod indexing;
pub(crate) mod operands;
mod order;
mod run;
pub(crate) mod scan;
pub(crate) mod settings;
mod summary;
mod value;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use nd_index::{DType, Error, ErrorKind, Result};
use nd_tensor::Tensor;

pub(crate) use self::value::{Kernel, Value};
use crate::program::Program;
use crate::{Input, Model, Named};

/// Returns the error for a file that we cannot take.
#[cold]
pub(crate) fn refusal(message: impl Display) -> Error {
    Error::new("load", ErrorKind::Format, message)
}

#[derive(Debug)]
pub(crate) enum Source {
    /// It is given, with this shape if one is declared.
    Input(Option<Vec<usize>>),
    Parameter(Vec<usize>),
    Constant(Value),
    Result,
    /// A result that is meant to be overridden, by a value of this shape.
    Default(Vec<usize>),
}

impl Source {
    fn is_computed(&self) -> bool {
        matches!(self, Self::Result | Self::Default(_))
    }
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// What is given for it is cast to this.
    pub(crate) dtype: Option<DType>,
    pub(crate) source: Source,
}

/// Operands and results are positions among the graph's variables. There is at least one result.
#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) kind: String,
    pub(crate) kernel: Kernel,
    pub(crate) operands: Vec<usize>,
    pub(crate) results: Vec<usize>,
}

/// Each result comes from one operation, which stands before all that use it.
#[derive(Debug)]
pub(crate) struct Graph {
    format: &'static str,
    variables: Vec<Variable>,
    /// A variable may have several.
    names: BTreeMap<String, usize>,
    operations: Vec<Operation>,
    /// The variables that the file names as its outputs. If there are none, the graph's ends are.
    outputs: Vec<usize>,
}

impl Variable {
    fn as_input(&self) -> Option<Input> {
        let Source::Input(shape) = &self.source else { return None };
        Some(Input { name: self.name.clone(), dtype: self.dtype, shape: shape.clone() })
    }
}

impl Graph {
    /// The operations may come in any order, but no two may have a result in common.
    pub(crate) fn new(
        format: &'static str,
        variables: Vec<Variable>,
        names: BTreeMap<String, usize>,
        operations: Vec<Operation>,
        outputs: Vec<usize>,
    ) -> Result<Self> {
        let operations = order::in_order(operations, &variables)?;
        Ok(Self { format, variables, names, operations, outputs })
    }

    pub(crate) fn into_model(self, parameters: Named) -> Model {
        Model { program: Arc::new(self), parameters }
    }

    /// Lists the results that follow from the `given` inputs, and that lead to no other such result.
    fn ends(&self, given: &[&str]) -> Vec<String> {
        let is_input = Vec::from_iter(
            self.variables.iter().map(|variable| matches!(variable.source, Source::Input(_))),
        );
        let mut is_lacking = is_input.clone();
        // In a graph with no inputs, every result counts.
        let mut follows = vec![!is_input.contains(&true); self.variables.len()];
        for &index in given.iter().filter_map(|&name| self.names.get(name)) {
            is_lacking[index] = false;
            follows[index] = true;
        }
        let mut is_end = vec![false; self.variables.len()];
        for Operation { operands, results, .. } in &self.operations {
            if operands.iter().any(|&operand| is_lacking[operand]) {
                results.iter().for_each(|&result| is_lacking[result] = !follows[result]);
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
}

impl Program for Graph {
    fn format(&self) -> &'static str {
        self.format
    }

    fn inputs(&self) -> Vec<Input> {
        self.variables.iter().filter_map(Variable::as_input).collect()
    }

    /// If nothing follows from `given`, these are the whole graph's outputs, so that running names what is missing.
    fn outputs(&self, given: &[&str]) -> Vec<String> {
        if !self.outputs.is_empty() {
            return self.outputs.iter().map(|&index| self.variables[index].name.clone()).collect();
        }
        let ends = self.ends(given);
        if !ends.is_empty() {
            return ends;
        }
        self.ends(&Vec::from_iter(self.inputs().iter().map(|input| &*input.name)))
    }

    /// Any variable can be given, and any asked for.
    fn apply(&self, parameters: &Named, inputs: &Named, outputs: &[&str]) -> Result<Vec<Tensor>> {
        let mut given = Vec::new();
        for (name, value) in inputs {
            let Some(&index) = self.names.get(name) else {
                let known = Vec::from_iter(self.inputs().iter().map(Input::to_string)).join("; ");
                return Err(Error::invalid(
                    "run",
                    format_args!("there is no input {name:?} among ({known})"),
                ));
            };
            given.push((index, self.variables[index].admit("input", Some(value))?.into()));
        }
        let find = |&name: &&str| {
            let unknown = || Error::invalid("run", format_args!("there is no variable {name:?}"));
            self.names.get(name).copied().ok_or_else(unknown)
        };
        let wanted = outputs.iter().map(find).collect::<Result<Vec<_>>>()?;
        let tensor = |(value, name): (Value, &&str)| {
            value.into_tensor().map_err(|error| error.context(format_args!("output {name:?}")))
        };
        self.evaluate(parameters, given, &wanted)?.into_iter().zip(outputs).map(tensor).collect()
    }
}

//! A graph while it is built, and the names of its variables.

use std::collections::BTreeMap;

use nd_index::{DType, Result};

use crate::graph::{Graph, Operation, Source, Value, Variable, refusal, settings};
use crate::onnx::settings::flow;

/// The variable of every operand that is left out.
pub(super) const ABSENT: usize = 0;

/// The names of a graph, or of one call of a function.
pub(super) struct Names {
    known: BTreeMap<String, usize>,
    /// In a body, the variables that stand for those of the graphs around it.
    captures: Option<Vec<usize>>,
}

impl Names {
    pub(super) fn closed() -> Self {
        Self { known: BTreeMap::new(), captures: None }
    }

    /// Returns names that leave any unknown one to the graph around them.
    pub(super) fn open() -> Self {
        Self { known: BTreeMap::new(), captures: Some(Vec::new()) }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.known.contains_key(name)
    }

    pub(super) fn bind(&mut self, name: &str, index: usize) -> Result<()> {
        if !name.is_empty() && self.known.insert(name.into(), index).is_some() {
            return Err(refusal(format_args!("{name:?} is defined twice")));
        }
        Ok(())
    }

    pub(super) fn take_captures(&mut self) -> Vec<usize> {
        self.captures.take().unwrap_or_default()
    }
}

pub(super) struct Draft {
    pub(super) variables: Vec<Variable>,
    pub(super) operations: Vec<Operation>,
    /// The variables whose numbers an operation reads.
    pub(super) read: Vec<usize>,
    /// The variable that counts the iterations of the loops around the graph.
    pub(super) iterations: usize,
}

impl Draft {
    pub(super) fn new() -> Self {
        let source = Source::Constant(Value::Absent);
        let absent = Variable { name: String::new(), dtype: None, source };
        Self {
            variables: vec![absent],
            operations: Vec::new(),
            read: Vec::new(),
            iterations: ABSENT,
        }
    }

    pub(super) fn add(&mut self, name: &str, dtype: Option<DType>, source: Source) -> usize {
        self.variables.push(Variable { name: name.into(), dtype, source });
        self.variables.len() - 1
    }

    pub(super) fn define(
        &mut self,
        names: &mut Names,
        name: &str,
        dtype: Option<DType>,
        source: Source,
    ) -> Result<usize> {
        let index = self.add(name, dtype, source);
        names.bind(name, index)?;
        Ok(index)
    }

    pub(super) fn find(&mut self, names: &mut Names, name: &str) -> Result<usize> {
        if name.is_empty() {
            return Ok(ABSENT);
        }
        if let Some(&index) = names.known.get(name) {
            return Ok(index);
        }
        let Some(captures) = &mut names.captures else {
            return Err(refusal(format_args!("{name:?} is not defined")));
        };
        captures.push(self.variables.len());
        self.define(names, name, None, Source::Input(None))
    }

    pub(super) fn find_all<'n>(
        &mut self,
        names: &mut Names,
        wanted: impl IntoIterator<Item = &'n String>,
    ) -> Result<Vec<usize>> {
        wanted.into_iter().map(|name| self.find(names, name)).collect()
    }

    /// Tells of each variable whether it is a setting.
    pub(super) fn settings(&self, inputs: &[usize]) -> Vec<bool> {
        let flows = Vec::from_iter(self.operations.iter().map(flow));
        settings::find(self.variables.len(), &flows, inputs, &self.read)
    }

    pub(super) fn finish(self, names: Names, outputs: Vec<usize>) -> Result<Graph> {
        Graph::new("ONNX", self.variables, names.known, self.operations, outputs)
    }
}

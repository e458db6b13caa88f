//! From a file's tables to a checked graph.

use std::collections::{BTreeMap, BTreeSet};

use nd_index::{DType, INFER, Result};
use nd_tensor::Tensor;

use super::array;
use super::flat::{Table, with_root};
use super::ops::{self, Attributes};
use crate::graph::{Graph, Kernel, Operation, Source, Variable, refusal};
use crate::{Model, Named};

/// The slots of the schema's tables.
mod slot {
    pub(super) const GRAPH_VARIABLES: usize = 1;
    pub(super) const GRAPH_NODES: usize = 2;

    pub(super) const VARIABLE_ID: usize = 0;
    pub(super) const VARIABLE_NAME: usize = 1;
    pub(super) const VARIABLE_DTYPE: usize = 2;
    pub(super) const VARIABLE_SHAPE: usize = 3;
    pub(super) const VARIABLE_ARRAY: usize = 4;
    pub(super) const VARIABLE_KIND: usize = 6;

    pub(super) const NODE_ID: usize = 0;
    pub(super) const NODE_NAME: usize = 1;
    pub(super) const NODE_CLASS: usize = 2;
    pub(super) const NODE_PROPERTIES: usize = 4;
    pub(super) const NODE_OPERANDS: usize = 6;
    pub(super) const NODE_FLOATS: usize = 8;
    pub(super) const NODE_INTEGERS: usize = 9;
    pub(super) const NODE_FLAGS: usize = 10;
    pub(super) const NODE_AXES: usize = 11;
    pub(super) const NODE_OPERATION: usize = 16;
    pub(super) const NODE_SCALAR: usize = 18;
    pub(super) const NODE_STRINGS: usize = 23;

    pub(super) const PROPERTY_NAME: usize = 0;
    pub(super) const PROPERTY_FLAGS: usize = 5;
}

/// The class of ND4J's "custom" operations.
const CUSTOM: u8 = 21;

/// A node's number, and which of its results is meant.
type Id = (i32, i32);

/// The format has no signature. But its root table is written last, so that it stands near the start, and it lists
/// variables and nodes.
pub(crate) fn recognises(bytes: &[u8]) -> bool {
    let starts_early = bytes.first_chunk().is_some_and(|&root| u32::from_le_bytes(root) < 256);
    let has_lists = |root: Table<'_, '_>| {
        Ok(root.tables(slot::GRAPH_VARIABLES)?.len() > 0 && root.has(slot::GRAPH_NODES))
    };
    starts_early && with_root(bytes, has_lists).unwrap_or(false)
}

pub(crate) fn read(bytes: &[u8]) -> Result<Model> {
    with_root(bytes, |root| check_operations(&root))?;
    with_root(bytes, |root| {
        let mut reader = Reader::default();
        for table in root.tables(slot::GRAPH_VARIABLES)? {
            let table = table?;
            let name = table.text(slot::VARIABLE_NAME)?;
            reader
                .variable(name, &table)
                .map_err(|error| error.context(format_args!("variable {name:?}")))?;
        }
        let mut operations = Vec::new();
        for table in root.tables(slot::GRAPH_NODES)? {
            let table = table?;
            let name = table.text(slot::NODE_NAME)?;
            let kind = table.text(slot::NODE_OPERATION)?;
            let operation = reader.operation(kind, &table);
            operations.push(
                operation
                    .map_err(|error| error.context(format_args!("operation {name:?} ({kind})")))?,
            );
        }
        let graph = Graph::new("samediff", reader.variables, reader.names, operations, Vec::new())?;
        Ok(graph.into_model(reader.parameters))
    })
}

/// Refuses the old schema, and then every operation that we lack at once.
fn check_operations(root: &Table<'_, '_>) -> Result<()> {
    let mut missing = BTreeSet::new();
    for table in root.tables(slot::GRAPH_NODES)? {
        let table = table?;
        if !table.has(slot::NODE_OPERATION) {
            return Err(refusal(
                "this SameDiff file has the schema of 2018, which does not name its operations; \
                 ND4J itself no longer reads it",
            ));
        }
        let kind = table.text(slot::NODE_OPERATION)?;
        if ops::find(kind).is_none() {
            missing.insert(kind);
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(missing.iter().map(|name| name.escape_debug().to_string()));
    Err(refusal(format_args!("these SameDiff operations are not supported: {}", names.join(", "))))
}

fn id(pair: &Table<'_, '_>) -> Result<Id> {
    Ok((pair.number(0, i32::from_le_bytes)?, pair.number(1, i32::from_le_bytes)?))
}

#[derive(Default)]
struct Reader {
    variables: Vec<Variable>,
    names: BTreeMap<String, usize>,
    ids: BTreeMap<Id, usize>,
    nodes: BTreeSet<i32>,
    parameters: Named,
}

impl Reader {
    fn variable(&mut self, name: &str, table: &Table<'_, '_>) -> Result<()> {
        let value = || {
            array::read(
                &table.table(slot::VARIABLE_ARRAY)?.ok_or_else(|| refusal("it has no value"))?,
            )
        };
        let mut dtype = array::dtype(table.byte(slot::VARIABLE_DTYPE)?.into())?;
        let source = match table.byte(slot::VARIABLE_KIND)? {
            0 => {
                let value = value()?;
                let shape = value.shape().to_vec();
                dtype = value.dtype();
                self.parameters.insert(name.into(), value);
                Source::Parameter(shape)
            }
            1 => Source::Constant(value()?.into()),
            2 => Source::Result,
            3 => {
                let lengths = table.numbers(slot::VARIABLE_SHAPE, i64::from_le_bytes)?;
                let shape = lengths.iter().map(|&len| len.try_into().unwrap_or(INFER));
                // A placeholder that was declared with no shape is saved as a scalar.
                Source::Input((!lengths.is_empty()).then(|| shape.collect()))
            }
            4 => return Err(refusal("sequences of arrays are not supported")),
            other => return Err(refusal(format_args!("there is no kind of variable {other}"))),
        };
        let id = id(&table.table(slot::VARIABLE_ID)?.ok_or_else(|| refusal("it has no id"))?)?;
        let index = self.variables.len();
        if self.ids.insert(id, index).is_some() || self.names.insert(name.into(), index).is_some() {
            return Err(refusal("another has the same name or id"));
        }
        self.variables.push(Variable { name: name.into(), dtype: Some(dtype), source });
        Ok(())
    }

    fn operation(&mut self, kind: &str, table: &Table<'_, '_>) -> Result<Operation> {
        let node = table.number(slot::NODE_ID, i32::from_le_bytes)?;
        let results = Vec::from_iter((0..).map_while(|k| self.ids.get(&(node, k)).copied()));
        let is_result = |&index: &usize| matches!(self.variables[index].source, Source::Result);
        if !self.nodes.insert(node) || results.is_empty() || !results.iter().all(is_result) {
            return Err(refusal("it has no results of its own"));
        }
        let mut operands = Vec::new();
        for pair in table.tables(slot::NODE_OPERANDS)? {
            let id = id(&pair?)?;
            operands.push(
                *self
                    .ids
                    .get(&id)
                    .ok_or_else(|| refusal(format_args!("no variable has the id {id:?}")))?,
            );
        }
        if table.tables(slot::NODE_STRINGS)?.len() > 0 {
            return Err(refusal("its string attributes are not understood"));
        }
        let mut properties = BTreeMap::new();
        for property in table.tables(slot::NODE_PROPERTIES)? {
            let property = property?;
            if let &[flag] = property.bytes(slot::PROPERTY_FLAGS)? {
                properties.insert(property.text(slot::PROPERTY_NAME)?.into(), flag != 0);
            }
        }
        let dtypes =
            Vec::from_iter(results.iter().filter_map(|&result| self.variables[result].dtype));
        let attributes = Attributes {
            operands: operands.len(),
            results: results.len(),
            dtype: dtypes[0],
            integers: table.numbers(slot::NODE_INTEGERS, i64::from_le_bytes)?.into(),
            floats: table.numbers(slot::NODE_FLOATS, f64::from_le_bytes)?.into(),
            flags: table.numbers(slot::NODE_FLAGS, |[flag]| flag != 0)?.into(),
            axes: table.numbers(slot::NODE_AXES, |axis| i32::from_le_bytes(axis).into())?,
            scalar: table.table(slot::NODE_SCALAR)?.as_ref().map(array::read).transpose()?,
            properties,
        };
        let kernel = ops::build(kind, attributes)?;
        let is_legacy = table.byte(slot::NODE_CLASS)? != CUSTOM;
        Ok(Operation {
            kind: kind.into(),
            kernel: as_declared(kernel, dtypes, is_legacy),
            operands,
            results,
        })
    }
}

/// Has `kernel` give its results in the `dtypes` that the file declares. An operation from before ND4J's "custom" ones
/// keeps its operand's float, though after dropout the file always declares `f32`.
fn as_declared(kernel: ops::Kernel, dtypes: Vec<DType>, is_legacy: bool) -> Kernel {
    Kernel::on_tensors(move |operands| {
        let kept =
            operands.first().map(Tensor::dtype).filter(|dtype| is_legacy && dtype.is_float());
        let cast = |(result, &dtype): (&Tensor, &DType)| {
            result.to_dtype(kept.filter(|_| dtype.is_float()).unwrap_or(dtype))
        };
        kernel.run(operands)?.iter().zip(&dtypes).map(cast).collect()
    })
}

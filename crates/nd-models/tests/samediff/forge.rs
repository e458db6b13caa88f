//! Files that SameDiff would not write.

use flatbuffers::{
    FlatBufferBuilder, TableFinishedWIPOffset, WIPOffset, field_index_to_field_offset as slot,
};
use nd_index::Result;
use nd_models::{Model, Options};

pub(crate) type Table = WIPOffset<TableFinishedWIPOffset>;

const F32: u8 = 5;
const PARAMETER: u8 = 0;
const RESULT: u8 = 2;
const INPUT: u8 = 3;

/// A graph of `f32`, in which the variable with the id 7 is named `v7`.
#[derive(Default)]
pub(crate) struct Forge {
    builder: FlatBufferBuilder<'static>,
    variables: Vec<Table>,
    nodes: Vec<Table>,
}

impl Forge {
    fn pair(&mut self, id: i32) -> Table {
        let start = self.builder.start_table();
        self.builder.push_slot_always(slot(0), id);
        self.builder.end_table(start)
    }

    /// Writes a little-endian array.
    pub(crate) fn array(&mut self, shape_info: &[i64], values: &[f32]) -> Table {
        let shape_info = self.builder.create_vector(shape_info);
        let bytes = self
            .builder
            .create_vector(&Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes())));
        let start = self.builder.start_table();
        self.builder.push_slot_always(slot(0), shape_info);
        self.builder.push_slot_always(slot(1), bytes);
        self.builder.push_slot_always(slot(2), F32);
        self.builder.end_table(start)
    }

    fn variable(&mut self, id: i32, name: &str, kind: u8, array: Option<Table>) {
        let pair = self.pair(id);
        let name = self.builder.create_string(name);
        let start = self.builder.start_table();
        self.builder.push_slot_always(slot(0), pair);
        self.builder.push_slot_always(slot(1), name);
        self.builder.push_slot_always(slot(2), F32);
        array.into_iter().for_each(|array| self.builder.push_slot_always(slot(4), array));
        self.builder.push_slot_always(slot(6), kind);
        self.variables.push(self.builder.end_table(start));
    }

    pub(crate) fn with_input(name: &str) -> Self {
        let mut forge = Self::default();
        forge.variable(0, name, INPUT, None);
        forge
    }

    pub(crate) fn parameter(&mut self, id: i32, array: Table) {
        self.variable(id, &format!("v{id}"), PARAMETER, Some(array));
    }

    /// Adds a node and its result. With no `kind`, it is as in the schema of 2018.
    pub(crate) fn operation(
        &mut self,
        id: i32,
        kind: Option<&str>,
        operands: &[i32],
        integers: &[i64],
    ) {
        self.variable(id, &format!("v{id}"), RESULT, None);
        let name = self.builder.create_string(&format!("n{id}"));
        let kind = kind.map(|kind| self.builder.create_string(kind));
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.pair(operand)));
        let operands = self.builder.create_vector(&operands);
        let integers = self.builder.create_vector(integers);
        let start = self.builder.start_table();
        self.builder.push_slot_always(slot(0), id);
        self.builder.push_slot_always(slot(1), name);
        self.builder.push_slot_always(slot(6), operands);
        self.builder.push_slot_always(slot(9), integers);
        kind.into_iter().for_each(|kind| self.builder.push_slot_always(slot(16), kind));
        self.nodes.push(self.builder.end_table(start));
    }

    pub(crate) fn load(mut self) -> Result<Model> {
        let variables = self.builder.create_vector(&self.variables);
        let nodes = self.builder.create_vector(&self.nodes);
        let start = self.builder.start_table();
        self.builder.push_slot_always(slot(1), variables);
        self.builder.push_slot_always(slot(2), nodes);
        let root = self.builder.end_table(start);
        self.builder.finish_minimal(root);
        Options::new().read(self.builder.finished_data())
    }
}

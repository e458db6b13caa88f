//! A graph as text.

use std::fmt;

use super::{Graph, Source};

/// A longer cell pushes the rest of its own row along, and no other.
const MAX_WIDTH: usize = 48;

/// A row for each operation, in the order of running. A parameter counts where it is first used.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |indices: &[usize]| {
            let escaped =
                indices.iter().map(|&index| self.variables[index].name.escape_debug().to_string());
            Vec::from_iter(escaped).join(", ")
        };
        let mut counts =
            Vec::from_iter(self.variables.iter().map(|variable| match &variable.source {
                Source::Parameter(shape) => shape.iter().product(),
                _ => 0_usize,
            }));
        let total: usize = counts.iter().sum();
        let mut rows = vec![["Name", "Operation", "Parameters", "Takes"].map(String::from)];
        for operation in &self.operations {
            let count: usize = operation
                .operands
                .iter()
                .map(|&operand| std::mem::take(&mut counts[operand]))
                .sum();
            rows.push([
                names(&operation.results),
                operation.kind.clone(),
                count.to_string(),
                names(&operation.operands),
            ]);
        }
        let width = |column: usize| {
            rows.iter().fold(0, |width, row| row[column].chars().count().clamp(width, MAX_WIDTH))
        };
        let [a, b, c] = [0, 1, 2].map(width);
        for [name, kind, count, operands] in &rows {
            writeln!(f, "{}", format!("{name:a$}  {kind:b$}  {count:>c$}  {operands}").trim_end())?;
        }
        write!(f, "{total} parameters")
    }
}

//! The tables in reports.

use std::fmt;

use crate::counts::{Average, Counts};
use crate::rows::Columns;

/// A name is cut to this many characters.
const LONGEST_NAME: usize = 40;

impl Columns {
    /// Returns a column's name, in a form that a terminal shows as text.
    pub(crate) fn name(&self, column: usize) -> String {
        let shown = |c: char| {
            if matches!(c, '\'' | '"' | '\\') {
                c.to_string()
            } else {
                c.escape_debug().to_string()
            }
        };
        self.names.get(column).map_or_else(
            || column.to_string(),
            |name| name.chars().take(LONGEST_NAME).map(shown).collect(),
        )
    }
}

pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub(crate) fn new(heads: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(vec![heads.into_iter().map(Into::into).collect()])
    }

    pub(crate) fn row(&mut self, name: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.0.push([name.into()].into_iter().chain(cells).collect());
    }

    /// Returns the table of precision, recall and F1.
    pub(crate) fn of_counts(
        columns: &Columns,
        classes: &[Counts],
        takes_part: fn(&Counts) -> bool,
    ) -> Self {
        let mut table = Self::new(["", "precision", "recall", "F1", "support"]);
        let mut row = |name: String, average: Average, support: u64| {
            let scores = [Counts::precision, Counts::recall, Counts::f1]
                .map(|score| fixed(average.of(classes, takes_part, score)));
            table.row(name, scores.into_iter().chain([support.to_string()]));
        };
        for (class, counts) in classes.iter().enumerate().filter(|(_, counts)| takes_part(counts)) {
            row(columns.name(class), Average::Class(class), counts.support());
        }
        let total = classes.iter().map(|counts| counts.support()).sum();
        row("macro".into(), Average::Macro, total);
        row("weighted".into(), Average::Weighted, total);
        table
    }
}

/// Spells a share.
pub(crate) fn fixed(x: f64) -> String {
    format!("{x:.4}")
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width =
            |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths = Vec::from_iter((0..self.0[0].len()).map(width));
        for row in &self.0 {
            write!(f, "{:1$}", row[0], widths[0])?;
            row.iter()
                .zip(&widths)
                .skip(1)
                .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

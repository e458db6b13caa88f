//! Telling the decimal mark from the content.

use nd_index::{Error, Result};

use super::cell::{Marks, is_number_with};
use super::rows::Row;

/// What the cells so far show.
pub(super) struct Evidence {
    delimiter: char,
    /// What the first cell with only one reading shows.
    marks: Option<Marks>,
    /// The error for the first cell with two readings, such as `1,234`.
    doubt: Option<Error>,
    /// Whether such a cell has a point.
    has_point: bool,
}

impl Evidence {
    pub(super) fn new(delimiter: char, decimal: Option<char>) -> Self {
        let marks = decimal.map(|decimal| Marks { decimal, is_grouped: true });
        Self { delimiter, marks, doubt: None, has_point: false }
    }

    pub(super) fn weigh(&mut self, row: &Row, column: usize) {
        let cell = row.cell(column);
        let other = |decimal| if decimal == '.' { ',' } else { '.' };
        let has_news = match self.marks {
            Some(marks) => !marks.is_grouped && cell.contains(other(marks.decimal)),
            None => cell.contains(['.', ',']),
        };
        if !has_news {
            return;
        }
        let reads = |decimal| is_number_with(cell, Marks { decimal, is_grouped: true });
        let decimal = match (reads('.'), reads(',')) {
            (true, false) => '.',
            (false, true) => ',',
            (false, false) => return,
            (true, true) => {
                self.has_point |= cell.contains('.');
                // Semicolons come with decimal commas, where a point separates thousands.
                if self.doubt.is_none() && (cell.contains(',') || self.delimiter == ';') {
                    let complaint =
                        "may have a decimal mark or a thousands separator; set `decimal`";
                    self.doubt = Some(row.refuse_cell(column, complaint));
                }
                return;
            }
        };
        if self.marks.is_none_or(|marks| marks.decimal == decimal) {
            // A spreadsheet quotes `1,234` beside `2.5` in a comma-separated file.
            let is_usual = (self.delimiter, decimal) == (',', '.');
            self.marks =
                Some(Marks { decimal, is_grouped: is_usual || cell.contains(other(decimal)) });
        }
    }

    /// Returns the marks that the cells so far are read with. Once a point has been read as decimal
    /// for want of evidence, it stays so.
    pub(super) fn verdict(&mut self) -> Result<Marks> {
        match (self.marks, self.doubt.take()) {
            (Some(marks), _) => Ok(marks),
            (None, Some(doubt)) => Err(doubt),
            (None, None) => {
                let usual = Marks { decimal: '.', is_grouped: false };
                self.marks = self.has_point.then_some(usual);
                Ok(usual)
            }
        }
    }

    /// Tells whether a cell that Rust can parse needs no weighing, and means what Rust takes it for.
    #[inline]
    pub(super) fn takes_as_it_is(&self, cell: &str) -> bool {
        self.marks.is_some_and(|marks| marks.decimal == '.')
            || !cell.bytes().any(|byte| byte == b'.')
    }
}

//! Telling, from the first rows of data, which columns a table has and which of them are text.

use std::collections::HashSet;

use nd_index::{Error, Result, scratch};

use super::head::{Head, SET_HEADER};
use super::options::Options;
use super::rows::Row;
use super::{NAME, cell, refuse};

pub(super) struct Layout {
    /// The header, or else the first row. The others are held to its length.
    pub(super) first: Row,
    /// Every row has at least this many cells, and any others are empty.
    pub(super) width: usize,
    /// How many columns at the left edge are empty and left out.
    pub(super) margin: usize,
    /// The position and the kind of each column that is read.
    pub(super) columns: Vec<(usize, Kind)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Numbers,
    Text,
    /// It has had only missing values so far.
    Unknown,
}

pub(super) fn no_column(row: &Row, column: usize) -> Error {
    let (line, len) = (row.line, row.len());
    refuse(format_args!(
        "line {line} has no column at position {column}, counted from 0: its length is {len}"
    ))
}

/// Tells whether `cell` is neither a number, nor stands where one might have.
pub(super) fn is_text(cell: &str, options: &Options) -> bool {
    !(cell::is_number(cell) || is_blank(cell, options))
}

fn is_blank(cell: &str, options: &Options) -> bool {
    cell::is_missing(cell)
        || cell::is_error_value(cell)
        || cell::is_too_narrow(cell)
        || cell == "-"
        || options.missing.iter().any(|mark| mark == cell)
}

/// A column is text if most of it is, or a good part that is not all alike, as with the numbers of
/// tickets. Otherwise its text is a slip, or a total, and an error.
fn kind_of(rows: &[&Row], column: usize, options: &Options) -> Kind {
    let mut all = 0;
    let mut texts = 0;
    let mut distinct = HashSet::new();
    for cell in rows.iter().map(|row| row.cell(column)).filter(|cell| !is_blank(cell, options)) {
        all += 1;
        if !cell::is_number(cell) {
            texts += 1;
            distinct.extend((distinct.len() < 3).then_some(cell));
        }
    }
    let is_text = 2 * texts > all || 10 * texts >= all && distinct.len() >= 3;
    match all {
        _ if is_text || options.text_columns.contains(&column) => Kind::Text,
        0 => Kind::Unknown,
        _ => Kind::Numbers,
    }
}

impl Layout {
    /// `rows` are the first that follow the head, without spacers unless those are kept.
    pub(super) fn new(head: &Head, rows: &[&Row], options: &Options) -> Result<Self> {
        let first = head
            .header
            .as_ref()
            .or(rows.first().copied())
            .ok_or_else(|| refuse("there are no rows"))?;
        let spans = head.header.iter().chain(rows.iter().copied()).filter_map(Row::filled);
        let span = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..1);
        let span = match options.keep_empty {
            Some(true) => 0..first.len(),
            _ => span.start..span.end.min(first.len()),
        };
        if let Some(&column) = head
            .columns
            .iter()
            .flatten()
            .chain(&options.text_columns)
            .find(|&&column| column >= first.len())
        {
            return Err(no_column(first, column));
        }
        if span.start > 0
            && head.header.is_none()
            && head.columns.is_none()
            && options.keep_empty.is_none()
        {
            let complaint = "starts an empty column, which may be missing values or a margin; \
                             set `keep_empty` to say whether it is NaN or left out";
            return Err(first.refuse_cell(0, complaint));
        }
        let positions =
            head.columns.clone().map_or_else(|| scratch::collect(NAME, span.clone()), Ok)?;
        let kinds = positions.iter().map(|&column| (column, kind_of(rows, column, options)));
        let layout = Self {
            first: first.try_clone()?,
            width: positions.iter().fold(span.end, |width, column| width.max(column + 1)),
            margin: if head.columns.is_some() { 0 } else { span.start },
            columns: scratch::collect(NAME, kinds)?,
        };
        if head.header.is_none() && options.header.is_none() {
            layout.check_first_row(rows)?;
        }
        Ok(layout)
    }

    /// Refuses a first row that starts as a header's corner does, and goes on as names that are numbers
    /// do: with years, or counting, or with the 0 that pandas calls a lone column.
    fn check_first_row(&self, rows: &[&Row]) -> Result<()> {
        let [(column, kind), others @ ..] = &self.columns[..] else { return Ok(()) };
        let word = self.first.cell(*column);
        let is_corner = word.is_empty() && rows.len() > 1;
        if *kind != Kind::Text && !is_corner
            || cell::is_like_data(word)
            || rows[1..].iter().any(|row| row.cell(*column) == word)
        {
            return Ok(());
        }
        // So many cells tell as much as all would.
        let others = &others[..others.len().min(1000)];
        let cells: Vec<_> = others
            .iter()
            .filter(|(_, kind)| *kind != Kind::Text)
            .map(|&(at, _)| self.first.cell(at))
            .collect();
        let values: Vec<f64> =
            cells.iter().map(|cell| cell.replace(',', ".").parse().unwrap_or(f64::NAN)).collect();
        let is_ordered = values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b);
        let least = if cells.iter().all(|cell| cell::is_integer(cell)) { 2 } else { 4 };
        let has_year = cells
            .iter()
            .zip(&values)
            .any(|(cell, value)| cell::is_integer(cell) && (1800.0..2200.0).contains(value));
        let is_fractional = |at: usize| !rows[1..].iter().any(|row| cell::is_integer(row.cell(at)));
        let is_series =
            cells == ["0"] && rows.len() > 1 && others.iter().all(|&(at, _)| is_fractional(at));
        let heads_labels = is_corner && *kind == Kind::Text && !cells.contains(&"");
        if is_ordered && values.len() >= least || has_year || is_series || heads_labels {
            return Err(self.first.refuse_cell(
                *column,
                format_args!("may start a row of names that are numbers; {SET_HEADER}"),
            ));
        }
        Ok(())
    }

    /// Checks that `row` has the table's columns, and nothing outside them.
    #[inline]
    pub(super) fn check(&self, row: &Row) -> Result<()> {
        let mut outside = (0..self.margin).chain(self.width..row.len());
        match outside.find(|&column| !row.cell(column).is_empty()) {
            _ if row.len() < self.width => Err(row.refuse_length(&self.first)),
            Some(column) if column >= self.first.len() => Err(row.refuse_length(&self.first)),
            Some(column) => Err(
                row.refuse_cell(column, "is in a column that was empty for long; set `keep_empty`")
            ),
            None => Ok(()),
        }
    }
}

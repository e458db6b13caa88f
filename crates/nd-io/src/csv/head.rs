//! Finding where the titles end, which row is the header, and where the data starts.
//!
//! A row is passed over only if it cannot well be data. Any other is left to fail as data.

use nd_index::{Error, Result};

use super::options::{Columns, Options};
use super::rows::{Row, Sheet};
use super::{NAME, cell, names, refuse};
use crate::some_names;

/// How many rows may come before the first row of numbers.
const MAX_ROWS: usize = 200;

pub(super) struct Head {
    pub(super) header: Option<Row>,
    /// The chosen columns, unless all are.
    pub(super) columns: Option<Vec<usize>>,
    /// The lines of the titles.
    pub(super) titles: Vec<u64>,
    /// The data starts after this line.
    pub(super) end: u64,
    /// Whether a row of one cell stands right above the data.
    pub(super) has_lone_name: bool,
}

struct Finder<'a> {
    options: &'a Options,
    columns: Option<Vec<usize>>,
}

pub(super) fn find(sheet: &Sheet, options: &Options) -> Result<Head> {
    let columns = match &options.columns {
        Columns::At(positions) => Some(positions.clone()),
        _ => None,
    };
    let finder = Finder { options, columns };
    let (mut reader, mut rows) = (sheet.rows(), Vec::<Row>::new());
    let is_named = matches!(options.columns, Columns::Named(_));
    let mut has_gap = false;
    while let Some(row) = reader.next_row()?.filter(|_| rows.len() < MAX_ROWS) {
        if row.filled().is_none() {
            has_gap = true;
            continue;
        }
        let mut row = row.clone();
        row.blanks_before += u64::from(std::mem::take(&mut has_gap));
        let is_last = !is_named && finder.is_data(&row);
        rows.push(row);
        if is_last {
            break;
        }
    }
    match &options.columns {
        Columns::Named(wanted) => finder.by_names(&rows, wanted),
        _ => finder.by_content(&rows, sheet.delimiter),
    }
}

impl Finder<'_> {
    /// Returns the chosen cells that are not empty, with their columns.
    fn cells<'r>(&self, row: &'r Row) -> Vec<(usize, &'r str)> {
        let columns = self.columns.clone().unwrap_or_else(|| (0..row.len()).collect());
        let cells = columns.into_iter().map(|column| (column, row.cell(column)));
        cells.filter(|(_, cell)| !cell.is_empty()).collect()
    }

    fn is_missing(&self, cell: &str) -> bool {
        self.options.missing.iter().any(|text| text == cell)
    }

    fn is_value(&self, cell: &str) -> bool {
        cell::is_number(cell) || self.is_missing(cell)
    }

    fn is_like_data(&self, cell: &str) -> bool {
        names::guarded(cell).is_none() && cell::is_like_data(cell) || self.is_missing(cell)
    }

    fn is_data(&self, row: &Row) -> bool {
        let cells = self.cells(row);
        !cells.is_empty() && cells.iter().all(|(_, cell)| self.is_value(cell))
    }

    fn has_data(&self, row: &Row) -> bool {
        self.cells(row).iter().any(|(_, cell)| self.is_like_data(cell))
    }

    fn starts_like_data(&self, row: &Row) -> bool {
        self.cells(row).first().is_some_and(|(_, cell)| self.is_like_data(cell))
    }

    /// Returns the error for a row at the top that is neither numbers nor names.
    fn refuse_mixed(&self, row: &Row) -> Error {
        let cells = self.cells(row);
        let column = cells.iter().find(|(_, cell)| !self.is_value(cell)).map_or(0, |cell| cell.0);
        row.refuse_cell(
            column,
            "is not a number, yet the row looks like data; set `header` if it holds names, \
             `skip_lines` if it is a title, or else `columns` or `missing`",
        )
    }

    fn head(self, titles: &[Row], header: Option<&Row>) -> Result<Head> {
        if let Some(row) = titles.iter().find(|row| self.starts_like_data(row)) {
            return Err(self.refuse_mixed(row));
        }
        Ok(Head {
            end: header.or(titles.last()).map_or(0, |row| row.line),
            header: header.cloned(),
            columns: self.columns,
            titles: titles.iter().map(|row| row.line).collect(),
            has_lone_name: false,
        })
    }

    fn by_names(mut self, rows: &[Row], wanted: &[String]) -> Result<Head> {
        let places = |row: &Row, name: &str| -> Vec<usize> {
            (0..row.len()).filter(|&column| names::unguard(row.cell(column)) == name).collect()
        };
        let found = |row: &Row| wanted.iter().filter(|name| !places(row, name).is_empty()).count();
        let best = rows.iter().enumerate().rev().max_by_key(|(_, row)| (found(row), row.len() > 1));
        let Some((at, header)) = best else { return Err(refuse("there are no rows")) };
        let column = |name: &String| match places(header, name)[..] {
            [column] => Ok(column),
            ref columns => {
                let how_many =
                    if columns.is_empty() { "no column is" } else { "several columns are" };
                let known = some_names((0..header.len()).map(|column| header.cell(column)));
                let line = header.line;
                Err(Error::invalid(
                    NAME,
                    format_args!("{how_many} named {name:?}; line {line} has {known}"),
                ))
            }
        };
        self.columns = Some(wanted.iter().map(column).collect::<Result<_>>()?);
        self.head(&rows[..at], Some(header))
    }

    fn by_content(self, rows: &[Row], delimiter: char) -> Result<Head> {
        let has_header = self.options.header;
        // If no row is all numbers, one that has some shows the width, and will fail as data.
        let Some(first) = rows.iter().rposition(|row| self.has_data(row)) else {
            return self.without_data(rows);
        };
        let (above, data) = (&rows[..first], &rows[first]);
        let span = data.filled().unwrap_or_default();
        let fits = |row: &Row| {
            row.len() >= span.end && row.filled().is_some_and(|own| own.end <= data.len())
        };
        // pandas leaves its index column unnamed.
        let named = span.start + usize::from(span.len() > 1)..span.end;
        let is_whole =
            |row: &Row| fits(row) && named.clone().all(|column| !row.cell(column).is_empty());
        let is_set_off =
            |at: usize| rows[at + 1].blanks_before > 0 && above[at + 1..].iter().any(is_whole);
        let filled_cells = |row: &Row| (0..row.len()).filter(|&c| !row.cell(c).is_empty()).count();

        let at = (0..first).find(|&at| is_whole(&above[at]) && !is_set_off(at));
        let at = at.or_else(|| {
            first.checked_sub(1).filter(|&at| fits(&above[at]) && filled_cells(&above[at]) > 1)
        });
        match (at, has_header) {
            (Some(at), Some(false)) => return self.head(&above[..at], None),
            (Some(at), None) if self.has_data(&above[at]) => {
                return Err(self.refuse_mixed(&above[at]));
            }
            (Some(at), _) => return self.head(&above[..at], Some(&above[at])),
            (None, _) => {}
        }
        if let Some(row) =
            above.iter().find(|row| fits(row) && self.has_data(row) && has_header != Some(true))
        {
            return Err(self.refuse_mixed(row));
        }
        let nearest = above.last().filter(|_| data.blanks_before == 0);
        if let Some(row) = nearest.filter(|row| delimiter != ' ' && filled_cells(row) > 1) {
            return Err(data.refuse_length(row));
        }
        if has_header == Some(true) {
            return self.head(above, Some(data));
        }
        let counts = |column: usize| data.cell(column).parse() == Ok(column - 1);
        if has_header.is_none() && span.start == 1 && span.len() > 1 && span.clone().all(counts) {
            return Err(data
                .refuse_cell(0, "and then 0, 1, ... is how pandas starts a header; set `header`"));
        }
        if has_header.is_none() && !self.is_data(data) {
            return Err(self.refuse_mixed(data));
        }
        let has_lone_name = nearest.is_some_and(|row| row.len() == 1);
        Ok(Head { has_lone_name, ..self.head(above, None)? })
    }

    fn without_data(self, rows: &[Row]) -> Result<Head> {
        let widest = rows.iter().max_by_key(|row| row.len());
        let last_chosen = self.columns.iter().flatten().max();
        match (rows, widest) {
            (_, Some(row)) if last_chosen.is_some_and(|&column| column >= row.len()) => {
                Err(super::body::no_column(row, *last_chosen.unwrap_or(&0)))
            }
            ([header], _) if self.options.header == Some(true) => self.head(&[], Some(header)),
            ([], _) => Err(refuse("there are no rows")),
            ([only], _) => Err(refuse(format_args!(
                "line {} is the only row, and has no numbers; set `header` to read an empty table",
                only.line
            ))),
            ([_, row, ..], _) => {
                let column = self.cells(row).first().map_or(0, |cell| cell.0);
                let count = rows.len();
                let rest =
                    format_args!("is not a number, nor is any cell in the first {count} rows");
                Err(row.refuse_cell(column, rest))
            }
        }
    }
}

//! Finding, in the first rows, where the titles end, which row is the header, and where the data starts.
//!
//! A row is passed over only if it cannot well be data. Any other is data, or an error.

use nd_index::{Error, Result};

use super::options::{Columns, Options};
use super::rows::Row;
use super::{NAME, cell, names, refuse};
use crate::some_names;

/// How many rows may come before the names that are asked for.
const MAX_ROWS: usize = 200;

pub(super) struct Head {
    pub(super) header: Option<Row>,
    /// The chosen columns, unless all are.
    pub(super) columns: Option<Vec<usize>>,
    /// The lines of the titles.
    pub(super) titles: Vec<u64>,
    /// The data starts after this line.
    pub(super) end: u64,
}

struct Finder<'a> {
    delimiter: char,
    options: &'a Options,
    columns: Option<Vec<usize>>,
    /// The rows that have something in them.
    rows: Vec<&'a Row>,
}

pub(super) fn find(sample: &[Row], delimiter: char, options: &Options) -> Result<Head> {
    let rows: Vec<_> = sample.iter().filter(|row| row.filled().is_some()).collect();
    if rows.is_empty() {
        return Err(refuse("there are no rows"));
    }
    match &options.columns {
        Columns::All => Finder { options, columns: None, rows, delimiter }.by_content(),
        Columns::At(positions) => {
            Finder { options, columns: Some(positions.clone()), rows, delimiter }.by_content()
        }
        Columns::Named(wanted) => {
            Finder { options, columns: None, rows, delimiter }.by_names(wanted)
        }
    }
}

/// The advice for a first row that may be names or data.
pub(super) const SET_HEADER: &str = "set `header` to say whether the row holds names";

impl Finder<'_> {
    /// Returns the chosen cells that are not empty, with their columns.
    fn cells<'r>(&self, row: &'r Row) -> impl Iterator<Item = (usize, &'r str)> {
        let all = 0..if self.columns.is_some() { 0 } else { row.len() };
        self.columns
            .iter()
            .flatten()
            .copied()
            .chain(all)
            .map(|column| (column, row.cell(column)))
            .filter(|(_, cell)| !cell.is_empty())
    }

    fn is_like_data(&self, cell: &str) -> bool {
        names::guarded(cell).is_none() && cell::is_like_data(cell)
            || self.options.missing.iter().any(|mark| mark == cell)
    }

    fn has_data(&self, row: &Row) -> bool {
        let is_all_missing =
            row.len() > 1 && self.cells(row).all(|(_, cell)| cell::is_missing(cell));
        is_all_missing && self.cells(row).next().is_some()
            || self.cells(row).any(|(_, cell)| self.is_like_data(cell))
    }

    fn starts_like_data(&self, row: &Row) -> bool {
        self.cells(row).next().is_some_and(|(_, cell)| self.is_like_data(cell))
    }

    /// Tells whether `row` could be one like `next`, just below it, whose numbers are all missing.
    fn lacks_numbers(&self, row: &Row, next: &Row) -> bool {
        let is_gap = |cell: &str| cell::is_missing(cell) && cell != "missing";
        // pandas leaves its index column unnamed.
        let is_index = row.cell(0).is_empty() && next.cell(0) == "0";
        let values = || self.cells(next).filter(|(_, cell)| self.is_like_data(cell));
        row.len() == next.len()
            && !is_index
            && self.cells(row).next().is_some()
            && self.cells(row).all(|(column, _)| {
                column == 0 || !next.cell(column).is_empty() || is_gap(row.cell(column))
            })
            && values().all(|(column, _)| is_gap(row.cell(column)))
    }

    /// Returns the head in which the first `titles` rows are passed over.
    fn head(self, titles: usize, header: Option<Row>) -> Result<Head> {
        let titles = &self.rows[..titles];
        if let Some(row) = titles.iter().find(|row| self.starts_like_data(row)) {
            let column = self.cells(row).next().map_or(0, |(column, _)| column);
            return Err(row.refuse_cell(
                column,
                "looks like data, yet stands above the header; set `skip_lines`",
            ));
        }
        let end = header.as_ref().or(titles.last().copied()).map_or(0, |row| row.line);
        Ok(Head {
            end,
            header,
            columns: self.columns,
            titles: titles.iter().map(|row| row.line).collect(),
        })
    }

    fn by_names(mut self, wanted: &[String]) -> Result<Head> {
        let places = |row: &Row, name: &str| -> Vec<usize> {
            (0..row.len()).filter(|&column| names::unguard(row.cell(column)) == name).collect()
        };
        let found = |row: &Row| wanted.iter().filter(|name| !places(row, name).is_empty()).count();
        let rows = self.rows.iter().take(MAX_ROWS).enumerate();
        let candidates = rows.flat_map(|(at, &row)| {
            [Some(row.clone()), row.comment_above(self.delimiter)].map(|row| Some((at, row?)))
        });
        let best = candidates
            .flatten()
            .min_by_key(|(_, row)| std::cmp::Reverse((found(row), row.len() > 1)));
        let (at, header) = best.expect("there is a row");
        let column = |name: &String| match places(&header, name)[..] {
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
        self.head(at, Some(header))
    }

    fn by_content(self) -> Result<Head> {
        let has_header = self.options.header;
        let rows = &self.rows;
        // The widest row with a value in it shows which columns the table has.
        let with_data = rows.iter().filter(|row| self.has_data(row));
        let Some(span) = with_data.filter_map(|row| row.filled()).max_by_key(|span| span.len())
        else {
            return self.without_data();
        };
        // pandas leaves its index column unnamed.
        let named = span.start + usize::from(span.len() > 1)..span.end;
        let is_full = |row: &Row| named.clone().all(|column| !row.cell(column).is_empty());
        let is_wider =
            |row: &Row, other: &Row| row.filled().is_some_and(|own| own.end > other.len());

        // A title may hold a date. A row that is full, or starts with a value, is no title.
        let first_value = rows.iter().position(|row| self.has_data(row)).expect("a row has data");
        let is_no_title =
            |row: &&Row| self.has_data(row) && (is_full(row) || self.starts_like_data(row));
        let limit = rows.iter().position(is_no_title).unwrap_or(first_value);
        // Rows just above that may be data with no numbers.
        let joins = |&at: &usize| {
            limit == first_value
                && rows[at].line + 1 == rows[at + 1].line
                && self.lacks_numbers(rows[at], rows[limit])
        };
        let leading = (0..first_value).rev().take_while(joins).count();
        let first_value = first_value - leading;
        let limit = limit - leading;
        let names_all = |at: usize| is_full(rows[at]) && !is_wider(rows[at], rows[limit]);
        // So may a sentence fill a row, if a gap sets it off from a header below.
        let is_set_off =
            |at: usize| rows[at + 1].line > rows[at].line + 1 && (at + 1..limit).any(names_all);
        let first = rows[first_value];
        let above = first_value
            .checked_sub(1)
            .filter(|&at| rows[at].filled().is_some_and(|own| own.len() > 1));
        let names_some =
            above.filter(|&at| rows[at].len() >= span.end && !is_wider(rows[at], first));
        if let Some(at) = (0..limit).find(|&at| names_all(at) && !is_set_off(at)).or(names_some) {
            let header = (has_header != Some(false)).then(|| rows[at].clone());
            return self.head(at, header);
        }

        if let Some(at) = above.filter(|_| first.blanks_before == 0 && self.delimiter != ' ') {
            return Err(first.refuse_length(rows[at]));
        }
        let header = match has_header {
            Some(true) => {
                let is_all_values = self.cells(first).all(|(_, cell)| self.is_like_data(cell));
                let comment = first
                    .comment_above(self.delimiter)
                    .filter(|names| is_all_values && names.len() == first.len());
                let at = if comment.is_some() { first_value } else { limit };
                let header = comment.unwrap_or_else(|| rows[at].clone());
                return self.head(at, Some(header));
            }
            Some(false) => None,
            None if leading > 0 => {
                return Err(first.refuse_cell(
                    0,
                    format_args!(
                        "starts a row of names, a title, or data with no numbers; {SET_HEADER}"
                    ),
                ));
            }
            None => numbered_header(&rows[first_value..])?,
        };
        self.head(first_value, header)
    }

    fn without_data(self) -> Result<Head> {
        let widest = self
            .rows
            .iter()
            .min_by_key(|row| std::cmp::Reverse(row.len()))
            .expect("there is a row");
        if let Some(&column) = self.columns.iter().flatten().find(|&&column| column >= widest.len())
        {
            return Err(super::layout::no_column(widest, column));
        }
        let first = self.rows[0];
        match self.options.header {
            Some(has_header) => self.head(0, has_header.then(|| first.clone())),
            None if self.rows.len() == 1 => Err(refuse(format_args!(
                "line {} is the only row, and has no numbers; set `header` to read an empty table",
                first.line
            ))),
            None => {
                let second = self.rows[1];
                let column = self.cells(second).next().map_or(0, |(column, _)| column);
                let count = self.rows.len();
                let rest = format_args!(
                    "is not a number, nor is any cell in the first {count} rows; set `header` to read text alone"
                );
                Err(second.refuse_cell(column, rest))
            }
        }
    }
}

/// Returns the first of `rows` if it is how pandas names columns that have no names: 0, 1, 2.
fn numbered_header(rows: &[&Row]) -> Result<Option<Row>> {
    let [first, rest @ ..] = rows else { return Ok(None) };
    let has_index = first.len() > 1 && first.cell(0).is_empty();
    let start = usize::from(has_index);
    if !(start..first.len()).all(|column| first.cell(column) == (column - start).to_string()) {
        return Ok(None);
    }
    if has_index
        && rest.len() > 1
        && rest.iter().enumerate().all(|(i, row)| row.cell(0) == i.to_string())
    {
        return Ok(Some((*first).clone()));
    }
    // Above a column of integers, 0, 1, 2 is just a row.
    let differs =
        |column| !rest.is_empty() && !rest.iter().any(|row| cell::is_integer(row.cell(column)));
    if has_index || (0..first.len()).any(differs) {
        return Err(first.refuse_cell(
            0,
            format_args!("starts a row as pandas numbers its columns; {SET_HEADER}"),
        ));
    }
    Ok(None)
}

//! Reading the data rows: once for the shape and the decimal mark, and once for the numbers.

use std::ops::Range;

use nd_index::{Error, Result};

use super::cell::{self, Marks};
use super::head::Head;
use super::marks::Evidence;
use super::options::Options;
use super::rows::{Row, Sheet};
use super::{NAME, Table, names, refuse};
use crate::text::number::{Fault, Push, read_numbers};

struct Body<'a> {
    sheet: &'a Sheet,
    head: &'a Head,
    options: &'a Options,
}

/// What the first pass finds.
struct Survey {
    rows: usize,
    columns: Vec<usize>,
    marks: Marks,
    empty_lines: Vec<u64>,
    /// Whether each blank line between rows is an empty cell.
    keeps_blanks: bool,
}

pub(super) fn read(sheet: &Sheet, head: Head, options: &Options) -> Result<Table> {
    let body = Body { sheet, head: &head, options };
    let survey = body.survey()?;
    let shape = [survey.rows, survey.columns.len()];
    let array = read_numbers(NAME, options.dtype, &shape, &|push| body.feed(&survey, push))?;
    let name = |row: &Row, column: usize| names::unguard(row.cell(column)).to_owned();
    let names = head.header.map(|row| survey.columns.iter().map(|&at| name(&row, at)).collect());
    let mut skipped_lines = [head.titles, survey.empty_lines].concat();
    skipped_lines.sort_unstable();
    Ok(Table { array, names, skipped_lines })
}

pub(super) fn no_column(row: &Row, column: usize) -> Error {
    let (line, len) = (row.line, row.len());
    refuse(format_args!(
        "line {line} has no column at position {column}, counted from 0: its length is {len}"
    ))
}

/// Tells whether a row of a comma-separated file is also one number with a decimal comma.
fn is_split_number(row: &Row) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    row.len() == 2 && is_digits(row.cell(0).trim_start_matches('-')) && is_digits(row.cell(1))
}

impl Body<'_> {
    fn each_row(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut rows = self.sheet.rows();
        while let Some(row) = rows.next_row()? {
            if row.line > self.head.end {
                visit(row)?;
            }
        }
        Ok(())
    }

    fn is_skipped(&self, row: &Row) -> bool {
        // A lone `""` is how a table of one column spells an empty cell.
        !self.options.keep_empty && row.filled().is_none() && !row.is_quoted_nothing()
    }

    fn survey(&self) -> Result<Survey> {
        let (head, options) = (self.head, self.options);
        let mut evidence = Evidence::new(self.sheet.delimiter, options.decimal);
        let mut widths = Widths::default();
        head.header.iter().for_each(|row| widths.add(row, options.keep_empty));
        let (mut rows, mut blanks, mut empty_lines) = (0, 0, Vec::new());
        let mut may_be_split = self.sheet.is_guessed
            && self.sheet.delimiter == ','
            && options.decimal.is_none()
            && head.header.is_none();
        let mut split = None;
        self.each_row(|row| {
            if self.is_skipped(row) {
                empty_lines.push(row.line);
                return Ok(());
            }
            blanks +=
                if rows > 0 || head.header.is_some() { self.sheet.blanks_above(row) } else { 0 };
            rows += 1;
            widths.add(row, options.keep_empty);
            match &head.columns {
                Some(columns) => columns.iter().for_each(|&column| evidence.weigh(row, column)),
                None => (0..row.len()).for_each(|column| evidence.weigh(row, column)),
            }
            may_be_split = may_be_split && is_split_number(row);
            let has_leading_zero = || row.cell(1).len() > 1 && row.cell(1).starts_with('0');
            if may_be_split && split.is_none() && (head.has_lone_name || has_leading_zero()) {
                split = Some(row.clone());
            }
            Ok(())
        })?;
        if let Some(row) = split.filter(|_| may_be_split) {
            let complaint =
                "may be a column, or the decimals of the cell before; set `delimiter` or `decimal`";
            return Err(row.refuse_cell(1, complaint));
        }
        let columns = widths.columns(head.columns.as_deref())?;
        let keeps_blanks =
            options.keep_empty && widths.span.as_ref().is_some_and(|span| span.end == 1);
        let rows = rows + if keeps_blanks { blanks } else { 0 };
        Ok(Survey { rows, columns, marks: evidence.verdict()?, empty_lines, keeps_blanks })
    }

    fn feed(&self, survey: &Survey, push: &mut Push<'_>) -> Result<()> {
        let (mut buffer, mut has_started) = (String::new(), self.head.header.is_some());
        self.each_row(|row| {
            if self.is_skipped(row) {
                return Ok(());
            }
            if std::mem::replace(&mut has_started, true) && survey.keeps_blanks {
                let blank =
                    |why| refuse(format_args!("the blank line above line {} {why}", row.line));
                let count = self.sheet.blanks_above(row) * survey.columns.len();
                (0..count).try_for_each(|_| push("NaN")).map_err(blank)?;
            }
            survey.columns.iter().try_for_each(|&column| {
                let text = row.cell(column);
                let is_missing = text.is_empty() || self.options.missing.iter().any(|m| m == text);
                let plain = if is_missing {
                    Some("NaN")
                } else {
                    cell::plain(text, survey.marks, &mut buffer)
                };
                let pushed = plain.map_or(Err(Fault::NotANumber), &mut *push);
                pushed.map_err(|why| {
                    let advice = match why {
                        Fault::NotANumber if cell::is_number(text) => {
                            " with the decimal mark that other cells have; set `decimal`"
                        }
                        Fault::NotANumber => {
                            "; mend it, or set `columns`, `missing` or `skip_lines`"
                        }
                        Fault::Inexact => "; set `dtype` or `columns`",
                        Fault::DoesNotFit(_) => "",
                    };
                    row.refuse_cell(column, format_args!("{why}{advice}"))
                })
            })
        })
    }
}

/// How far the rows reach. They may differ only in empty cells past the last column.
#[derive(Default)]
struct Widths {
    first: Option<Row>,
    /// The columns in use.
    span: Option<Range<usize>>,
    /// The first row that reaches the last column in use, and the first with the fewest cells.
    widest: Row,
    shortest: Option<Row>,
}

impl Widths {
    fn add(&mut self, row: &Row, keeps_empty: bool) {
        self.first.get_or_insert_with(|| row.clone());
        if self.shortest.as_ref().is_none_or(|shortest| row.len() < shortest.len()) {
            self.shortest = Some(row.clone());
        }
        let Some(own) = (if keeps_empty { Some(0..row.len()) } else { row.filled() }) else {
            return;
        };
        let span = self.span.get_or_insert(own.start..0);
        if own.end > span.end {
            self.widest = row.clone();
        }
        *span = span.start.min(own.start)..span.end.max(own.end);
    }

    /// Returns the columns to read, if every row has them.
    fn columns(&self, chosen: Option<&[usize]>) -> Result<Vec<usize>> {
        let (span, widest) = (self.span.clone().unwrap_or(0..1), &self.widest);
        let (Some(first), Some(shortest)) = (&self.first, &self.shortest) else {
            return Err(refuse("there are no rows"));
        };
        if first.len() < span.end {
            return Err(widest.refuse_length(first));
        }
        if shortest.len() < span.end {
            return Err(shortest.refuse_length(first));
        }
        match chosen.and_then(|columns| columns.iter().find(|&&column| column >= shortest.len())) {
            Some(&column) => Err(no_column(shortest, column)),
            None => Ok(chosen.map_or_else(|| span.collect(), Vec::from)),
        }
    }
}

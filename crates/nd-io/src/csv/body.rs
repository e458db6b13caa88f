//! Reading the rows of data, in one pass.

use nd_index::{Error, Result, scratch};

use super::cell::{self, Marks};
use super::head::Head;
use super::labels::Coder;
use super::layout::{Kind, Layout, is_text};
use super::marks::Evidence;
use super::options::Options;
use super::rows::Row;
use super::{NAME, Table, names, refuse};
use crate::text::number::{Fault, Numbers, numbers, parse_float};

struct Column {
    /// Its position in the file.
    position: usize,
    kind: Kind,
    /// Its place among the numbers, if it has one. One that turns out to be text loses it at the end.
    place: Option<usize>,
    /// Its cells, unless they are known to be numbers.
    texts: Option<Box<Coder>>,
}

pub(super) struct Body<'a> {
    options: &'a Options,
    head: Head,
    layout: Layout,
    columns: Vec<Column>,
    cells: Cells<'a>,
    rows: usize,
    /// The lines of empty cells since the last row of data.
    spacers: Vec<u64>,
    skipped_lines: Vec<u64>,
}

impl<'a> Body<'a> {
    /// `sample` is the first rows of data, which are yet to be added.
    pub(super) fn new(
        head: Head,
        sample: &[&Row],
        delimiter: char,
        options: &'a Options,
    ) -> Result<Self> {
        let layout = Layout::new(&head, sample, options)?;
        let mut evidence = Evidence::new(delimiter, options.decimal);
        for row in sample {
            let numeric = layout.columns.iter().filter(|(_, kind)| *kind != Kind::Text);
            numeric.for_each(|&(position, _)| evidence.weigh(row, position));
        }
        evidence.verdict()?;
        let mut places = 0..;
        let column = |&(position, kind)| Column {
            position,
            kind,
            place: if kind == Kind::Text { None } else { places.next() },
            texts: (kind != Kind::Numbers).then(Box::default),
        };
        let columns = scratch::collect(NAME, layout.columns.iter().map(column))?;
        Ok(Self {
            options,
            columns,
            cells: Cells::new(evidence, places.start, options),
            rows: 0,
            spacers: Vec::new(),
            skipped_lines: head.titles.clone(),
            head,
            layout,
        })
    }

    pub(super) fn add(&mut self, row: &Row) -> Result<()> {
        let keep_empty = self.options.keep_empty;
        if keep_empty != Some(true) && row.is_spacer() {
            self.spacers.push(row.line);
            return Ok(());
        }
        let has_started = self.rows > 0 || self.head.header.is_some();
        if let Some(line) = self.spacers.first().filter(|_| has_started && keep_empty.is_none()) {
            return Err(refuse(format_args!(
                "line {line} has only empty cells, which may be missing values or a gap; \
                 set `keep_empty` to say whether they are NaN or left out"
            )));
        }
        self.skipped_lines.append(&mut self.spacers);
        if keep_empty == Some(true) && has_started && self.layout.width == 1 {
            let mut blank = Row::default();
            blank.line = row.line - 1;
            (0..row.blanks_before).try_for_each(|_| self.add_cells(&blank))?;
        }
        self.layout.check(row)?;
        self.add_cells(row)
    }

    fn add_cells(&mut self, row: &Row) -> Result<()> {
        for column in &mut self.columns {
            if let Some(texts) = &mut column.texts {
                let cell = row.cell(column.position);
                texts.push(cell).map_err(|why| {
                    why.refuse(NAME, format_args!("{} {why}", row.name_cell(column.position)))
                })?;
                if column.kind == Kind::Unknown && is_text(cell, self.options) {
                    column.kind = Kind::Text;
                } else if column.kind == Kind::Unknown && cell::is_number(cell) {
                    column.kind = Kind::Numbers;
                    column.texts = None;
                    self.cells.set_missing(column)?;
                }
            }
            match column.kind {
                // A NaN would rule out integers, and the column may yet be text.
                Kind::Unknown if self.cells.is_missing(row.cell(column.position)) => {
                    self.cells.push_unused(row, column.position)?
                }
                Kind::Text if column.place.is_some() => {
                    self.cells.push_unused(row, column.position)?
                }
                Kind::Text => {}
                _ => self
                    .cells
                    .push(row, column.position)
                    .map_err(|why| why.explain(row, column.position, self.rows))?,
            }
        }
        self.rows += 1;
        Ok(())
    }

    /// `comments` are more lines to list as skipped.
    pub(super) fn finish(mut self, comments: Vec<u64>) -> Result<Table> {
        let mut unknown = self.columns.iter().filter(|column| column.kind == Kind::Unknown);
        unknown.try_for_each(|column| self.cells.set_missing(column))?;
        let name = |column: &Column| {
            self.head
                .header
                .as_ref()
                .map(|row| names::unguard(row.cell(column.position)).to_owned())
        };
        let numeric = || self.columns.iter().filter(|column| column.kind != Kind::Text);
        let names = self.head.header.as_ref().map(|_| numeric().filter_map(name).collect());
        let shape = [self.rows, numeric().count()];
        if shape[1] == 0 && self.options.header.is_none() && self.head.header.is_none() {
            let complaint = "is not a number, nor is the most of any column; set `delimiter`, or `header` to read text alone";
            return Err(self.layout.first.refuse_cell(self.layout.margin, complaint));
        }
        let kept: Vec<_> = self
            .columns
            .iter()
            .filter(|column| column.place.is_some())
            .map(|column| column.kind != Kind::Text)
            .collect();
        let array = self.cells.numbers.finish(&shape, kept.contains(&false).then_some(&kept))?;

        let texts =
            self.columns.into_iter().enumerate().filter(|(_, column)| column.kind == Kind::Text);
        let labels = texts.map(|(place, column)| {
            let name = name(&column);
            column.texts.unwrap_or_default().finish(name, place)
        });
        self.skipped_lines.append(&mut self.spacers);
        self.skipped_lines.extend(comments);
        self.skipped_lines.sort_unstable();
        self.skipped_lines.dedup();
        Ok(Table { array, names, labels: labels.collect(), skipped_lines: self.skipped_lines })
    }
}

/// Turns cells into numbers.
struct Cells<'a> {
    numbers: Box<dyn Numbers>,
    /// How many of them each row has.
    width: usize,
    evidence: Evidence,
    missing: &'a [String],
    /// The values of those of `missing` that are numbers, which match however they are spelt.
    missing_values: Vec<f64>,
    buffer: String,
}

enum Refusal {
    Cell(Fault),
    Marks(Error),
}

impl<'a> Cells<'a> {
    fn new(evidence: Evidence, width: usize, options: &'a Options) -> Self {
        let value = |mark: &String| mark.replace(',', ".").parse().ok();
        let missing_values = options.missing.iter().filter_map(value).collect();
        Self {
            numbers: numbers(options.dtype),
            width,
            evidence,
            missing: &options.missing,
            missing_values,
            buffer: String::new(),
        }
    }

    #[inline]
    fn push(&mut self, row: &Row, column: usize) -> Result<(), Refusal> {
        let text = row.cell(column);
        if self.missing.is_empty() && self.evidence.takes_as_it_is(text) {
            match self.numbers.push(text) {
                Err(Fault::NotANumber) => {}
                pushed => return pushed.map_err(Refusal::Cell),
            }
        }
        if self.is_missing(text) {
            return self.numbers.push("NaN").map_err(Refusal::Cell);
        }
        self.evidence.weigh(row, column);
        let marks: Marks = self.evidence.verdict().map_err(Refusal::Marks)?;
        let plain =
            cell::plain(text, marks, &mut self.buffer).ok_or(Refusal::Cell(Fault::NotANumber))?;
        let is_missing = self.missing_values.iter().any(|&value| parse_float(plain) == Some(value));
        self.numbers.push(if is_missing { "NaN" } else { plain }).map_err(Refusal::Cell)
    }

    fn is_missing(&self, text: &str) -> bool {
        cell::is_missing(text) || self.missing.iter().any(|mark| mark == text)
    }

    /// Turns the places that `column` has filled so far into NaN.
    fn set_missing(&mut self, column: &Column) -> Result<()> {
        let first = column.place.expect("only text has no place");
        self.numbers.set_missing(first, self.width).map_err(|why| {
            why.refuse(NAME, format_args!("column {}: a missing value {why}", column.position + 1))
        })
    }

    /// Fills a place that will be taken out, or become NaN.
    fn push_unused(&mut self, row: &Row, column: usize) -> Result<()> {
        self.numbers.push("0").map_err(|why| Refusal::Cell(why).explain(row, column, 1))
    }
}

impl Refusal {
    /// Returns the error for a cell with `above` rows of data above it.
    #[cold]
    fn explain(self, row: &Row, column: usize, above: usize) -> Error {
        let why = match self {
            Self::Marks(error) => return error,
            Self::Cell(why) => why,
        };
        let advice = match why {
            Fault::NotANumber if cell::is_number(row.cell(column)) => {
                " with the decimal mark that other cells have; set `decimal`"
            }
            Fault::NotANumber if above == 0 => {
                "; set `header` if the row holds names, `skip_lines` if it is a title, or else `missing` or `text_columns`"
            }
            Fault::NotANumber => "; mend it, or set `missing`, `text_columns` or `columns`",
            Fault::Inexact | Fault::NotWhole => "; set `dtype`, `text_columns` or `columns`",
            Fault::DoesNotFit(_) | Fault::NoMemory => "",
        };
        why.refuse(NAME, format_args!("{} {why}{advice}", row.name_cell(column)))
    }
}

//! Writing a table.

use std::fmt::Write as _;
use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};
use nd_index::erased::AnyView;
use nd_index::{Error, ErrorKind, Result};

use super::{Labels, NAME, Options, names};
use crate::io_error;
use crate::output::lacks;
use crate::text::number::{Value, each_value};

pub(super) fn write(out: &mut dyn Write, array: AnyView<'_>, options: &Options) -> Result<()> {
    options.check()?;
    if array.dtype().is_complex() {
        return Err(lacks(NAME, "a table", array.dtype()));
    }
    let shape = array.layout().shape();
    let width = match *shape {
        [] | [_] => 1,
        [_, width] => width,
        _ => return Err(Error::rank(NAME, shape, "at most 2 axes")),
    };
    let rows = shape.first().copied().unwrap_or(1);
    let fits = |labels: &Labels| {
        labels.codes.shape() == [rows]
            && labels.codes.iter().all(|&code| (0..labels.values.len() as i64).contains(&code))
    };
    if let Some(labels) = options.labels.iter().find(|labels| !fits(labels)) {
        let message = format_args!(
            "the labels at position {} do not have a value for each of {rows} rows",
            labels.position
        );
        return Err(Error::invalid(NAME, message));
    }
    match &options.names {
        Some(names) if names.len() != width => {
            let message = format_args!("there are {} names for {width} columns", names.len());
            Err(Error::invalid(NAME, message))
        }
        names if width + options.labels.len() == 0 || rows == 0 && names.is_none() => {
            let message =
                format_args!("a table with no cells and no header would lose the shape {shape:?}");
            Err(Error::new(NAME, ErrorKind::Empty, message))
        }
        _ => write_rows(out, array, [rows, width], options).map_err(|cause| io_error(NAME, cause)),
    }
}

/// Returns each column of the table: some labels, or `None` for the array's next.
fn arrange(width: usize, labels: &[Labels]) -> Vec<Option<&Labels>> {
    let mut labels = Vec::from_iter(labels);
    labels.sort_by_key(|labels| labels.position);
    let mut columns = vec![None; width];
    labels
        .into_iter()
        .for_each(|labels| columns.insert(labels.position.min(columns.len()), Some(labels)));
    columns
}

/// Tells whether a spreadsheet that splits at another delimiter could find a formula inside `text`.
fn is_risky(text: &str) -> bool {
    text.contains([',', ';', '\t', '|']) || text.contains(" =")
}

fn write_rows(
    out: &mut dyn Write,
    array: AnyView<'_>,
    [rows, width]: [usize; 2],
    options: &Options,
) -> io::Result<()> {
    let has_comma = options.decimal == Some(',');
    let columns = arrange(width, &options.labels);
    let mut builder = WriterBuilder::new();
    builder.delimiter(options.delimiter.unwrap_or(if has_comma { ';' } else { ',' }) as u8);
    if let Some(names) = &options.names {
        let mut names = names.iter();
        let name = |column: &Option<&Labels>| match column {
            Some(labels) => names::guard(labels.name.as_deref().unwrap_or_default()),
            None => names::guard(names.next().expect("each column has a name")),
        };
        let names: Vec<_> = columns.iter().map(name).collect();
        let style = if names.iter().any(|name| is_risky(name)) {
            QuoteStyle::Always
        } else {
            QuoteStyle::Necessary
        };
        let mut header = builder.quote_style(style).from_writer(&mut *out);
        header.write_record(names)?;
        header.flush()?;
    }
    // With one column, no delimiter shows that the commas are decimal.
    let style = match options
        .labels
        .iter()
        .flat_map(|labels| &labels.values)
        .any(|label| is_risky(label))
    {
        _ if has_comma && columns.len() == 1 => QuoteStyle::Always,
        true => QuoteStyle::NonNumeric,
        false => QuoteStyle::Necessary,
    };
    let mut table = Cursor {
        writer: builder.quote_style(style).from_writer(out),
        columns: &columns,
        rows,
        at: [0; 2],
    };
    let mut text = String::new();
    table.write_labels()?;
    each_value(array, &mut |value| {
        text.clear();
        let _infallible = match value {
            Value::Integer(x) => write!(text, "{x}"),
            Value::Float(x) => write!(text, "{x:?}"),
        };
        if let Some(point) = text.find('.').filter(|_| has_comma) {
            text.replace_range(point..=point, ",");
        }
        table.write_cell(&text)?;
        table.write_labels()
    })?;
    table.writer.flush()
}

/// A table that is written cell by cell.
struct Cursor<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    columns: &'a [Option<&'a Labels>],
    rows: usize,
    /// The row and the column of the next cell.
    at: [usize; 2],
}

impl Cursor<'_> {
    fn write_cell(&mut self, text: &str) -> io::Result<()> {
        self.writer.write_field(text)?;
        self.at[1] += 1;
        if self.at[1] == self.columns.len() {
            self.writer.write_record(None::<&[u8]>)?;
            self.at = [self.at[0] + 1, 0];
        }
        Ok(())
    }

    /// Writes the labels that come before the next number.
    fn write_labels(&mut self) -> io::Result<()> {
        while let Some(labels) = self.columns[self.at[1]].filter(|_| self.at[0] < self.rows) {
            self.write_cell(&names::guard_label(
                &labels.values[labels.codes[self.at[0]] as usize],
            ))?;
        }
        Ok(())
    }
}

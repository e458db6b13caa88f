//! Writing a table.

use std::fmt::Write as _;
use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};
use nd_index::internal::AnyView;
use nd_index::{Error, ErrorKind, Result};

use super::{NAME, Options, names};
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
    match &options.names {
        Some(names) if names.len() != width => {
            let message = format_args!("there are {} names for {width} columns", names.len());
            Err(Error::invalid(NAME, message))
        }
        names if width == 0 || array.layout().is_empty() && names.is_none() => {
            let message =
                format_args!("a table with no cells and no header would lose the shape {shape:?}");
            Err(Error::new(NAME, ErrorKind::Empty, message))
        }
        _ => write_rows(out, array, width, options).map_err(|cause| io_error(NAME, cause)),
    }
}

fn write_rows(
    out: &mut dyn Write,
    array: AnyView<'_>,
    width: usize,
    options: &Options,
) -> io::Result<()> {
    let has_comma = options.decimal == Some(',');
    let mut builder = WriterBuilder::new();
    builder.delimiter(options.delimiter.unwrap_or(if has_comma { ';' } else { ',' }) as u8);
    if let Some(names) = &options.names {
        // A spreadsheet that splits at another delimiter must not find a formula inside a name.
        let is_risky = |name: &String| name.contains([',', ';', '\t', '|']) || name.contains(" =");
        let style =
            if names.iter().any(is_risky) { QuoteStyle::Always } else { QuoteStyle::Necessary };
        let mut header = builder.quote_style(style).from_writer(&mut *out);
        header.write_record(names.iter().map(|name| names::guard(name)))?;
        header.flush()?;
    }
    // With one column, no delimiter shows that the commas are decimal.
    let style = if has_comma && width == 1 { QuoteStyle::Always } else { QuoteStyle::Necessary };
    let mut table = builder.quote_style(style).from_writer(out);
    let (mut text, mut column) = (String::new(), 0);
    each_value(array, &mut |value| {
        text.clear();
        let _infallible = match value {
            Value::Integer(x) => write!(text, "{x}"),
            Value::Float(x) => write!(text, "{x:?}"),
        };
        if let Some(point) = text.find('.').filter(|_| has_comma) {
            text.replace_range(point..=point, ",");
        }
        table.write_field(&text)?;
        column = (column + 1) % width;
        if column == 0 {
            table.write_record(None::<&[u8]>)?;
        }
        Ok(())
    })?;
    table.flush()
}

//! The flags for reading a file, which every command shares.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nd4rs::io::{Archive, Format, Options, csv};
use nd4rs::{AnyArray, DType};

use crate::terminal::{tell, with_bar};

#[derive(Args)]
pub(crate) struct Input {
    /// Take only this array from an archive
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Cast the elements to this type, as Rust's `as` does
    #[arg(long, value_parser = dtype_parser())]
    dtype: Option<DType>,
    /// Read this format, whatever the content
    #[arg(long, value_name = "FORMAT", value_parser = format_parser(|_| true))]
    from: Option<Format>,
    /// Refuse a file that unpacks to more than this, such as 500M or 8G
    #[arg(long, value_name = "BYTES", default_value = "2G", value_parser = parse_size)]
    decompression_limit: u64,
    #[command(flatten)]
    table: Table,
}

#[derive(Args)]
#[command(next_help_heading = "Reading tables (told from the content unless given)")]
struct Table {
    /// What separates cells: a character, `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<char>,
    /// The decimal mark: `.` or `,`
    #[arg(long, value_name = "CHAR")]
    decimal: Option<char>,
    /// The table has a header row
    #[arg(long)]
    header: bool,
    /// The table has no header row
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
    /// Ignore this many lines at the top
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    skip_lines: usize,
    /// What starts a comment line
    #[arg(long, value_name = "CHAR", default_value_t = '#')]
    comment: char,
    /// Take only these columns: names, or positions counted from 0
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Read cells with these texts as NaN
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Read empty rows, and empty columns at the edges, as NaN
    #[arg(long)]
    keep_empty: bool,
}

fn dtype_parser() -> impl TypedValueParser<Value = DType> {
    let names = PossibleValuesParser::new(DType::ALL.iter().map(|dtype| dtype.name()));
    names.try_map(|name| DType::from_name(&name).ok_or("no such dtype"))
}

pub(crate) fn format_parser(test: fn(&&Format) -> bool) -> impl TypedValueParser<Value = Format> {
    let names =
        PossibleValuesParser::new(Format::ALL.iter().filter(test).map(|format| format.name()));
    names.try_map(|name| Format::from_name(&name).ok_or("no such format"))
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let mut units = ['K', 'M', 'G', 'T'].into_iter().zip(1..);
    let scaled =
        units.find_map(|(unit, power)| Some((text.strip_suffix(unit)?, 1024_u64.pow(power))));
    let (count, unit) = scaled.unwrap_or((text, 1));
    let size = count.parse::<u64>().ok().and_then(|count| count.checked_mul(unit));
    size.ok_or("it must be a whole number, perhaps with K, M, G or T")
}

fn parse_delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().or(Err("it must be one character, `tab` or `space`")),
    }
}

impl Table {
    fn options(&self) -> csv::Options {
        let mut options = csv::Options::new()
            .skip_lines(self.skip_lines)
            .comment(Some(self.comment))
            .missing(&self.missing)
            .keep_empty(self.keep_empty);
        if let Some(delimiter) = self.delimiter {
            options = options.delimiter(delimiter);
        }
        if let Some(mark) = self.decimal {
            options = options.decimal(mark);
        }
        if self.header || self.no_header {
            options = options.header(self.header);
        }
        let positions: Result<Vec<usize>, _> =
            self.columns.iter().map(|text| text.trim().parse()).collect();
        match positions {
            _ if self.columns.is_empty() => options,
            Ok(positions) => options.columns(positions),
            Err(_) => options.named_columns(self.columns.iter().map(|name| name.trim())),
        }
    }
}

/// What a file holds.
pub(crate) struct Contents {
    pub(crate) format: Format,
    pub(crate) arrays: Vec<(String, AnyArray)>,
    /// The entries that are not numeric, each with the reason.
    pub(crate) refused: Vec<(String, String)>,
    pub(crate) column_names: Option<Vec<String>>,
}

impl Contents {
    /// Tells whether the arrays need their names.
    pub(crate) fn is_named(&self) -> bool {
        self.format.is_archive() || self.arrays.len() != 1
    }

    /// Warns of the refused entries, or fails if there is nothing else.
    pub(crate) fn pass_over_refused(&self, path: &Path) -> Result<()> {
        if let ([], [(_, reason), ..]) = (&self.arrays[..], &self.refused[..]) {
            bail!("{path:?}: {reason}");
        }
        for (_, reason) in &self.refused {
            tell("warning", format_args!("{path:?}: left out: {reason}"));
        }
        Ok(())
    }
}

impl Input {
    fn archive(&self, path: &Path, picks_entry: bool) -> nd4rs::Result<Archive> {
        let mut table = self.table.options();
        // Text is rounded to a float once. Integers are read as they come, and then cast.
        if let Some(dtype) = self.dtype.filter(|dtype| dtype.is_float()) {
            table = table.dtype(dtype);
        }
        let mut options = Options::new().decompression_limit(self.decompression_limit).csv(table);
        if let Some(format) = self.from {
            options = options.format(format);
        }
        if let Some(name) = self.entry.as_ref().filter(|_| picks_entry) {
            options = options.entry(name);
        }
        let len = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        with_bar(options, "reading", len).load_all(path)
    }

    pub(crate) fn load(&self, path: &Path) -> Result<Contents> {
        Ok(self.contents(path, self.archive(path, true)?))
    }

    /// Like [`load`](Self::load), but `--entry` does not apply to a file of one unnamed array.
    pub(crate) fn load_to_compare(&self, path: &Path) -> Result<Contents> {
        let archive = self.archive(path, true).or_else(|error| {
            let may_be_plain =
                self.entry.is_some() && error.kind() == &nd4rs::ErrorKind::InvalidArgument;
            let whole = may_be_plain.then(|| self.archive(path, false).ok()).flatten();
            whole
                .filter(|archive| !archive.format().is_archive() && archive.len() == 1)
                .ok_or(error)
        })?;
        Ok(self.contents(path, archive))
    }

    fn contents(&self, path: &Path, archive: Archive) -> Contents {
        archive.notes().iter().for_each(|note| tell("note", format_args!("{path:?}: {note}")));
        let cast = |(name, array): (String, AnyArray)| match self.dtype {
            Some(dtype) if dtype != array.dtype() => (name, array.to_dtype(dtype)),
            _ => (name, array),
        };
        Contents {
            format: archive.format(),
            refused: archive.refused().map(|(name, why)| (name.into(), why.to_string())).collect(),
            column_names: archive.column_names().map(Vec::from),
            arrays: archive.into_iter().map(cast).collect(),
        }
    }
}

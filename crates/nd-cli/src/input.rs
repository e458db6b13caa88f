//! The flags for reading a file, which every command shares.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use nd4rs::DType;
use nd4rs::io::{Archive, Format, Options, csv, image};

use crate::cast::cast;
use crate::contents::Contents;

use crate::terminal::{tell, with_bar};

#[derive(Args)]
pub(crate) struct Input {
    /// Take only this array from an archive
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Cast the elements to this type, which may also have NumPy's name, such as float32. A float type leaves an archive's integers alone
    #[arg(long, value_parser = dtype_parser())]
    pub(crate) dtype: Option<DType>,
    /// Let `--dtype` wrap, overflow or lose NaN, as Rust's `as` does
    #[arg(long, requires = "dtype")]
    lossy: bool,
    /// Read this format, whatever the content
    #[arg(long, value_name = "FORMAT", value_parser = format_parser(|_| true))]
    from: Option<Format>,
    /// A picture is [channels, height, width], and not [height, width, channels]
    #[arg(long)]
    channels_first: bool,
    /// Refuse a file that unpacks to more than this, such as 500M or 8G
    #[arg(long, value_name = "BYTES", default_value = "2G", value_parser = parse_size)]
    pub(crate) decompression_limit: u64,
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
    /// What starts a comment
    #[arg(long, value_name = "CHAR", default_value_t = '#')]
    comment: char,
    /// Take only these columns: names, or positions counted from 0
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Read the columns at these positions, counted from 0, as text
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    text_columns: Vec<usize>,
    /// Read cells with these texts as NaN, as well as NA and its kin
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Read empty rows, and empty columns at the edges, as NaN
    #[arg(long)]
    keep_empty: bool,
    /// Leave those out
    #[arg(long, conflicts_with = "keep_empty")]
    skip_empty: bool,
}

fn numpy_name(dtype: DType) -> String {
    let kind = match dtype {
        DType::Bool => return "bool_".into(),
        DType::BF16 => "bfloat",
        _ if dtype.is_complex() => "complex",
        _ if dtype.is_float() => "float",
        _ if dtype.is_signed_integer() => "int",
        _ => "uint",
    };
    format!("{kind}{}", 8 * dtype.size())
}

fn dtype_parser() -> impl TypedValueParser<Value = DType> {
    let names =
        DType::ALL.iter().map(|&dtype| PossibleValue::new(dtype.name()).alias(numpy_name(dtype)));
    PossibleValuesParser::new(names).try_map(|name| {
        DType::ALL
            .iter()
            .copied()
            .find(|&dtype| name == dtype.name() || name == numpy_name(dtype))
            .ok_or("no such dtype")
    })
}

pub(crate) fn format_parser(test: fn(&&Format) -> bool) -> impl TypedValueParser<Value = Format> {
    let names =
        PossibleValuesParser::new(Format::ALL.iter().filter(test).map(|format| format.name()));
    names.try_map(|name| Format::from_name(&name).ok_or("no such format"))
}

pub(crate) fn parse_size(text: &str) -> Result<u64, &'static str> {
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
            .text_columns(self.text_columns.iter().copied());
        if self.keep_empty || self.skip_empty {
            options = options.keep_empty(self.keep_empty);
        }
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

pub(crate) fn is_picture(format: Format) -> bool {
    matches!(format, Format::Png | Format::Jpeg)
}

/// Tells whether `path` stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

impl Input {
    /// Returns the options for reading or writing a picture.
    pub(crate) fn picture(&self) -> image::Options {
        let options = image::Options::new();
        if self.channels_first { options.axes(image::AxisOrder::Nchw) } else { options }
    }

    /// Tells whether `path` can be read again as a model, and nothing asks for it as arrays.
    pub(crate) fn may_be_model(&self, path: &Path) -> bool {
        self.from.is_none() && self.entry.is_none() && !is_standard(path) && path.is_file()
    }

    fn archive(&self, path: &Path, picks_entry: bool) -> nd4rs::Result<Archive> {
        let mut table = self.table.options();
        // Text is rounded to a float once. Integers are read as they come, and then cast.
        if let Some(dtype) = self.dtype.filter(|dtype| dtype.is_float()) {
            table = table.dtype(if self.lossy { DType::F64 } else { dtype });
        }
        let mut options = Options::new()
            .decompression_limit(self.decompression_limit)
            .csv(table)
            .image(self.picture());
        if let Some(format) = self.from {
            options = options.format(format);
        }
        if let Some(name) = self.entry.as_ref().filter(|_| picks_entry) {
            options = options.entry(name);
        }
        if is_standard(path) {
            return with_bar(options, "reading", None).read_all(std::io::stdin().lock());
        }
        let len = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        with_bar(options, "reading", len).load_all(path)
    }

    pub(crate) fn load(&self, path: &Path) -> Result<Contents> {
        self.cast(path, self.load_as_stored(path)?)
    }

    /// Like [`load`](Self::load), but `--dtype` is left to [`cast`](Self::cast).
    pub(crate) fn load_as_stored(&self, path: &Path) -> Result<Contents> {
        self.contents(path, self.archive(path, true)?)
    }

    fn contents(&self, path: &Path, archive: Archive) -> Result<Contents> {
        let mut contents = Contents::new(path, archive);
        if self.channels_first && is_picture(contents.format) {
            // The library reads it as a batch of one.
            contents.slice(path, nd4rs::s![0])?;
        }
        Ok(contents)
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
        self.cast(path, self.contents(path, archive)?)
    }

    pub(crate) fn cast(&self, path: &Path, mut contents: Contents) -> Result<Contents> {
        let Some(dtype) = self.dtype else { return Ok(contents) };
        // The integers beside a model's weights are positions and counts.
        let keeps_integers =
            dtype.is_float() && contents.format.is_archive() && self.entry.is_none();
        let is_named = contents.is_named();
        let mut kept = 0;
        for (name, array) in std::mem::take(&mut contents.arrays) {
            let is_kept =
                keeps_integers && !array.dtype().is_float() && !array.dtype().is_complex();
            let subject =
                if is_named { format!("{path:?}: entry {name:?}") } else { format!("{path:?}") };
            kept += usize::from(is_kept);
            contents.arrays.push((
                name,
                if is_kept { array } else { cast(array, dtype, self.lossy, &subject)? },
            ));
        }
        if kept > 0 {
            tell(
                "note",
                format_args!(
                    "{path:?}: the entries of integers or bool keep their types; `--entry` casts one"
                ),
            );
        }
        Ok(contents)
    }
}

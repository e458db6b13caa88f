//! CSV and other text tables, as spreadsheets and people save them.
//!
//! A table is a matrix of `f64`, or of `i64` or `u64` if it holds only integers and `f64` would
//! round some, and any columns of text. It is read in one pass. Its form is told from its first rows,
//! about a megabyte of them. What is ambiguous, or does not fit that form, is an error that gives its
//! line and column, and names the one of the [`Options`] that settles it.
//!
//! | In the file | Result |
//! |---|---|
//! | commas, semicolons, tabs, `\|` or runs of spaces; Excel's `sep=` line | cells |
//! | UTF-8, UTF-16 with a byte-order mark, or a legacy encoding; any line ends | text |
//! | `1.5`, `1,5`, `1,234.5`, `1.234,5`, `1 234,5`, `1e-3`, `25%`, `NaN`, `inf`, `TRUE` | numbers; one file has one decimal mark |
//! | an empty cell, `NA`, `N/A`, `#N/A`, `null`, `None`, `?` and their kin | NaN |
//! | a column that is mostly text or dates, or has several texts in a tenth of its cells | [`Table::labels`] |
//! | other text among numbers, or a failed formula such as `#DIV/0!` | an error |
//! | a row of text above the numbers | [`Table::names`] |
//! | shorter rows of text above that; rows of empty cells above or below the table | skipped, and listed in [`Table::skipped_lines`] |
//! | a row of empty cells within the table; an empty first column with no header | an error: see [`Options::keep_empty`] |
//! | other empty, unnamed columns at the edges | skipped |
//! | blank lines; `#` and what follows it, at the start of a line or after its numbers | skipped |
//! | a whole row that starts with `#` and a word, below the first | data if the first column is text or the word may be a failed formula; else skipped and listed |
//!
//! ```
//! use nd_index::array;
//! use nd_io::csv;
//!
//! let table = csv::read("Rainfall\n\nday;mm\n1;2,5\n2;0,25\n".as_bytes())?;
//! assert_eq!(table.names.unwrap(), ["day", "mm"]);
//! assert_eq!(table.array.view::<f64>()?, array![[1.0, 2.5], [2.0, 0.25]]);
//!
//! let mut text = Vec::new();
//! csv::Options::new().names(["day", "mm"]).write(&mut text, &table.array)?;
//! assert_eq!(text, b"day,mm\n1.0,2.5\n2.0,0.25\n");
//! # Ok::<(), nd_index::Error>(())
//! ```

mod body;
mod cell;
mod comment;
mod delimiter;
mod head;
mod labels;
mod layout;
mod lines;
mod marks;
mod names;
mod options;
mod read;
mod rows;
mod write;

use std::fmt::Display;
use std::io::{Read, Write};

use nd_index::{AnyArray, Error, ErrorKind, Result};

pub use self::labels::Labels;
pub use self::options::Options;
use crate::codec::{Codec, Writer};
use crate::collector::Collector;
use crate::input::{Input, Source};
use crate::output::{Savable, buffered};
use crate::{Format, some_names, text};

const NAME: &str = Format::Csv.name();

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| text::decode(start).chars().all(|c| c >= ' ' || c.is_whitespace()),
    read: collect,
    write: Writer::One(|out, array, options| write::write(out, array, &options.csv)),
};

/// What a table holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// The numbers, with a row for each data row.
    pub array: AnyArray,
    /// The name of each of the array's columns, if there was a header row.
    pub names: Option<Vec<String>>,
    /// The columns of text or dates, which are not in the array.
    pub labels: Vec<Labels>,
    /// The lines, counted from 1, that were taken for titles, had only empty cells, or were comments in the
    /// form of a row.
    pub skipped_lines: Vec<u64>,
}

/// Reads a table, to the end of the stream.
///
/// # Errors
/// Fails when reading does, a cell is ambiguous or does not fit its column, or the rows differ in length.
#[doc(alias("loadtxt", "genfromtxt", "readNumpy", "read_csv"))]
pub fn read(reader: impl Read) -> Result<Table> {
    Options::new().read(reader)
}

/// Writes a matrix, or a vector as one column, and flushes.
///
/// A float gets the shortest digits that read back as exactly its value in `f64`, and `bool` is
/// written as 0 or 1.
///
/// # Errors
/// Fails when writing does, the elements are complex, the rank is over 2, or there is nothing to
/// write.
#[doc(alias("savetxt", "writeNumpy", "to_csv"))]
pub fn write(writer: impl Write, array: impl Savable) -> Result<()> {
    Options::new().write(writer, array)
}

impl Options {
    /// As [`read`], with these settings.
    ///
    /// # Errors
    /// Fails as that does, and when a setting is impossible or a chosen column is not there.
    pub fn read(&self, mut reader: impl Read) -> Result<Table> {
        Input::scope(NAME, Source::Stream(&mut reader), |input| read::read(input, self))
    }

    /// As [`write()`], with these settings.
    ///
    /// # Errors
    /// Fails as that does, and when a setting is impossible or the names or labels do not fit the array.
    pub fn write(&self, writer: impl Write, array: impl Savable) -> Result<()> {
        buffered(NAME, writer, |out| write::write(out, array.any_view()?, self))
    }
}

fn collect(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    let Table { array, names, labels, skipped_lines } = read::read(input, &collector.options.csv)?;
    if !labels.is_empty() && !collector.wants_all() {
        let name = |labels: &Labels| {
            labels.name.clone().unwrap_or_else(|| format!("column {}", labels.position + 1))
        };
        let listed = some_names(Vec::from_iter(labels.iter().map(name)).iter().map(String::as_str));
        return Err(refuse(format_args!(
            "the table has text, which an array cannot hold: {listed}; use `csv::read`, or set `columns`"
        )));
    }
    collector.archive.labels = labels;
    collector.archive.column_names = names;
    let lines: Vec<_> = skipped_lines.iter().take(8).map(u64::to_string).collect();
    let note = match (skipped_lines.len(), lines.join(", ")) {
        (0, _) => None,
        (1, line) => {
            Some(format!("line {line} was skipped, as a title, a comment or a row of empty cells"))
        }
        (count, lines) => Some(format!(
            "{count} lines were skipped, as titles, comments or rows of empty cells: {lines}{}",
            if count > 8 { ", ..." } else { "" }
        )),
    };
    collector.archive.notes.extend(note);
    collector.unnamed(array)
}

fn refuse(message: impl Display) -> Error {
    Error::new(NAME, ErrorKind::Format, message)
}

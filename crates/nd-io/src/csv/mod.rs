//! CSV and other text tables, as spreadsheets and people save them.
//!
//! A table is a matrix of `f64`, or of `i64` or `u64` if it holds only integers and `f64` would
//! round some. The delimiter, the decimal mark and the header are told from the content. What is
//! ambiguous or not a number is an error that gives its line and column, and names the one of the
//! [`Options`] that settles it.
//!
//! | In the file | Result |
//! |---|---|
//! | commas, semicolons, tabs, `\|` or runs of spaces; Excel's `sep=` line | cells |
//! | UTF-8, or UTF-16 with a byte-order mark; any line ends | text; in a name, other encodings' letters become U+FFFD |
//! | `1.5`, `1,5`, `1,234.5`, `1.234,5`, `1 234,5`, `1e-3`, `NaN`, `inf`, `TRUE` | numbers; one file has one decimal mark |
//! | an empty cell | NaN |
//! | a row of text above the numbers | [`Table::names`] |
//! | shorter rows of text above that, and rows of only empty cells | skipped, and listed in [`Table::skipped_lines`] |
//! | blank lines, and lines that start with `#` | skipped |
//! | empty, unnamed columns at the left or right edge | skipped |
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
mod delimiter;
mod head;
mod marks;
mod names;
mod options;
mod rows;
mod write;

use std::fmt::Display;
use std::io::{Read, Write};

use nd_index::{AnyArray, Error, ErrorKind, Result};

pub use self::options::Options;
use crate::collector::Collector;
use crate::format::{Codec, Writer};
use crate::input::{Input, Source};
use crate::output::{Savable, buffered};
use crate::{Format, text};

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
    /// The lines, counted from 1, that were taken for titles or had only empty cells.
    pub skipped_lines: Vec<u64>,
}

/// Reads a table, to the end of the stream.
///
/// # Errors
/// Fails when reading does, a cell is ambiguous or not a number, or the rows differ in length.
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
        Input::scope(NAME, Source::Stream(&mut reader), |input| self.read_input(input))
    }

    /// As [`write()`], with these settings.
    ///
    /// # Errors
    /// Fails as that does, and when a setting is impossible or the names do not match the columns.
    pub fn write(&self, writer: impl Write, array: impl Savable) -> Result<()> {
        buffered(NAME, writer, |out| write::write(out, array.any_view(), self))
    }

    fn read_input(&self, input: &mut Input<'_>) -> Result<Table> {
        self.check()?;
        let sheet = rows::Sheet::new(&text::decode(&input.rest()?), self);
        body::read(&sheet, head::find(&sheet, self)?, self)
    }
}

fn collect(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    let Table { array, names, skipped_lines } = collector.options.csv.read_input(input)?;
    collector.archive.column_names = names;
    let lines: Vec<_> = skipped_lines.iter().take(8).map(u64::to_string).collect();
    let note = match (skipped_lines.len(), lines.join(", ")) {
        (0, _) => None,
        (1, line) => Some(format!("line {line} was skipped, as a title or a row of empty cells")),
        (count, lines) => Some(format!(
            "{count} lines were skipped, as titles or rows of empty cells: {lines}{}",
            if count > 8 { ", ..." } else { "" }
        )),
    };
    collector.archive.notes.extend(note);
    collector.unnamed(array)
}

fn refuse(message: impl Display) -> Error {
    Error::new(NAME, ErrorKind::Format, message)
}

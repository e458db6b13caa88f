//! The settings of a table.

use std::path::Path;
use std::sync::Arc;

use nd_index::{DType, Error, Result};

use super::{Labels, NAME};

/// How to read or write a table. Whatever is not set is told from the content when reading.
///
/// ```
/// use nd_index::array;
/// use nd_io::csv;
///
/// let text = "species,length,width\nsetosa,5.1,-999\n".as_bytes();
/// let options = csv::Options::new().named_columns(["width", "length"]).missing(["-999"]);
/// let row = options.read(text)?.array.into_array::<f64>()?;
/// assert!(row[[0, 0]].is_nan() && row[[0, 1]] == 5.1);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) delimiter: Option<char>,
    pub(super) decimal: Option<char>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: usize,
    pub(super) comment: Option<char>,
    pub(super) columns: Columns,
    pub(super) missing: Vec<String>,
    pub(super) text_columns: Vec<usize>,
    pub(super) keep_empty: Option<bool>,
    pub(super) dtype: Option<DType>,
    pub(super) names: Option<Vec<String>>,
    pub(super) labels: Arc<[Labels]>,
}

#[derive(Clone, Debug)]
pub(super) enum Columns {
    All,
    At(Vec<usize>),
    Named(Vec<String>),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            delimiter: None,
            decimal: None,
            header: None,
            skip_lines: 0,
            comment: Some('#'),
            columns: Columns::All,
            missing: Vec::new(),
            text_columns: Vec::new(),
            keep_empty: None,
            dtype: None,
            names: None,
            labels: Arc::default(),
        }
    }
}

fn strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    texts.into_iter().map(|text| text.as_ref().into()).collect()
}

impl Options {
    /// Returns the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what separates cells: a tab, a space, or ASCII punctuation that no number holds. When
    /// reading, a space stands for any run of spaces and tabs. Tables are written with commas
    /// unless this is set, or semicolons if the decimal mark is a comma.
    #[doc(alias("sep", "separator"))]
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Sets the decimal mark, `.` or `,`. The other is then read as a thousands separator.
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// Sets whether the table that is read has a header row. With `true`, names may be numbers, and
    /// may stand in a comment just above the data, as NumPy's `savetxt` writes them.
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }

    /// Ignores the first `count` lines.
    #[doc(alias = "skiprows")]
    pub fn skip_lines(self, count: usize) -> Self {
        Self { skip_lines: count, ..self }
    }

    /// Sets what starts a comment, which is `#` by default. A spreadsheet's error value, such as
    /// `#N/A`, never does.
    pub fn comment(self, start: Option<char>) -> Self {
        Self { comment: start, ..self }
    }

    /// Reads only the columns at these positions, counted from 0, in this order.
    #[doc(alias = "usecols")]
    pub fn columns(self, positions: impl IntoIterator<Item = usize>) -> Self {
        Self { columns: Columns::At(positions.into_iter().collect()), ..self }
    }

    /// Reads only the columns with these names, in this order.
    pub fn named_columns(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { columns: Columns::Named(strings(names)), ..self }
    }

    /// Reads the columns at these positions, counted from 0, as [`Labels`], even if they hold numbers.
    pub fn text_columns(self, positions: impl IntoIterator<Item = usize>) -> Self {
        Self { text_columns: positions.into_iter().collect(), ..self }
    }

    /// Reads cells with these texts as NaN, as well as `NA` and its kin. A number, such as `-999`,
    /// matches however it is spelt.
    #[doc(alias = "na_values")]
    pub fn missing(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { missing: strings(texts), ..self }
    }

    /// Sets whether rows of only empty cells, and empty columns at the edges, are read as NaN
    /// or left out. Unless it is set, they are an error where the choice would move any data. With
    /// `true`, a blank line in a table of one column is NaN too.
    pub fn keep_empty(self, keep: bool) -> Self {
        Self { keep_empty: Some(keep), ..self }
    }

    /// Reads the cells as `dtype`. Floats are rounded once; a cell that does not fit is an error.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Writes a header row of these names.
    ///
    /// A name that a spreadsheet would take for a formula or a number gets a `'` in front, which
    /// [`read`](super::read) takes off again.
    pub fn names(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { names: Some(strings(names)), ..self }
    }

    /// Writes these columns of text among the numbers, each at its position. A label that a spreadsheet
    /// would take for a formula gets a `'` in front, as a name does.
    pub fn labels(self, labels: impl IntoIterator<Item = Labels>) -> Self {
        Self { labels: labels.into_iter().collect(), ..self }
    }

    /// Returns the settings for saving to `path`.
    pub(crate) fn for_path(&self, path: &Path) -> Self {
        let is_tsv =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tsv"));
        Self { delimiter: self.delimiter.or(is_tsv.then_some('\t')), ..self.clone() }
    }

    pub(super) fn check(&self) -> Result<()> {
        let message = match (self.delimiter, self.decimal, &self.columns) {
            (Some(c), ..) if !is_delimiter(c) => format!("{c:?} cannot be the delimiter"),
            (_, Some(c), _) if !matches!(c, '.' | ',') => {
                format!("{c:?} cannot be the decimal mark")
            }
            (.., Columns::At(all)) if all.is_empty() => "no column is chosen".into(),
            (.., Columns::Named(all)) if all.is_empty() => "no column is chosen".into(),
            (.., Columns::Named(_)) if self.header == Some(false) => {
                "columns cannot be chosen by name without a header".into()
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(NAME, format_args!("{message}")))
    }
}

pub(super) fn is_delimiter(c: char) -> bool {
    matches!(c, ' ' | '\t') || c.is_ascii_punctuation() && !matches!(c, '"' | '.' | '+' | '-' | '#')
}

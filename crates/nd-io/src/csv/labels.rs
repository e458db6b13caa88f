//! Columns of text.

use indexmap::IndexSet;
use nd_index::Array;

use super::names;
use crate::text::number::{Fault, append};

/// A column of text or dates, as its distinct values and a code for each row.
///
/// ```
/// use nd_index::array;
///
/// let table = nd_io::csv::read("city,rain\nOslo,2.5\nLima,0\nOslo,4\n".as_bytes())?;
/// let cities = &table.labels[0];
/// assert_eq!(cities.values, ["Oslo", "Lima"]);
/// assert_eq!(cities.codes, array![0, 1, 0]);
/// assert_eq!(cities.texts().last(), Some("Oslo"));
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("Categorical", "factorize"))]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Labels {
    /// Its name, if there was a header row.
    pub name: Option<String>,
    /// Its place among all the columns that were read, counted from 0.
    pub position: usize,
    /// The distinct texts, in the order that they first occur. An empty cell, or `NA`, is a text too.
    pub values: Vec<String>,
    /// For each row, the position of its text in `values`. They are the ids that `segment_mean` takes.
    pub codes: Array<i64>,
}

impl Labels {
    /// Returns the column of these texts, one for each row. It is written at `position` among all the columns.
    ///
    /// ```
    /// let months = nd_io::csv::Labels::new("month", 0, ["2024-01", "2024-02", "2024-01"]);
    /// assert_eq!(months.codes, nd_index::array![0, 1, 0]);
    /// ```
    pub fn new(
        name: impl Into<String>,
        position: usize,
        texts: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let mut values = IndexSet::<String>::default();
        let codes =
            texts.into_iter().map(|text| values.insert_full(text.into()).0 as i64).collect();
        Self { name: Some(name.into()), position, values: values.into_iter().collect(), codes }
    }

    /// Returns the text of each row.
    ///
    /// # Panics
    /// The iterator panics at a code that has been changed to one out of range.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.codes.iter().map(|&code| self.values[code as usize].as_str())
    }
}

/// A column of text as it is read.
#[derive(Default)]
pub(super) struct Coder {
    values: IndexSet<String>,
    codes: Vec<i64>,
}

impl Coder {
    pub(super) fn push(&mut self, cell: &str) -> Result<(), Fault> {
        let text = names::unguard_label(cell);
        let code = match self.values.get_index_of(text) {
            Some(code) => code,
            None => {
                let mut owned = String::new();
                self.values.try_reserve(1).map_err(|_| Fault::NoMemory)?;
                owned.try_reserve_exact(text.len()).map_err(|_| Fault::NoMemory)?;
                self.values.insert_full(owned + text).0
            }
        };
        append(&mut self.codes, code as i64)
    }

    pub(super) fn finish(mut self, name: Option<String>, position: usize) -> Labels {
        self.codes.shrink_to_fit();
        Labels {
            name,
            position,
            values: self.values.into_iter().collect(),
            codes: self.codes.into(),
        }
    }
}

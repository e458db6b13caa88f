//! Loading and saving arrays.

use std::path::PathBuf;

use nd4rs::Error;
use nd4rs::io::{Format, Options, csv};
use pyo3::prelude::*;

use crate::access::{UNBOUNDED, read};
use crate::add_functions;
use crate::array::Array;
use crate::dtype::Type;
use crate::error::Result;
use crate::operand::ArrayLike;

fn options(format: Option<&str>) -> Result<Options> {
    let Some(name) = format else { return Ok(Options::new()) };
    let format = Format::from_name(name).ok_or_else(|| {
        let known = Vec::from_iter(Format::ALL.iter().map(|format| format.name()));
        Error::invalid("format", format_args!("{name:?} is none of {known:?}"))
    })?;
    Ok(Options::new().format(format))
}

#[pyfunction]
fn load(
    py: Python<'_>,
    path: PathBuf,
    entry: Option<String>,
    format: Option<&str>,
    limit: u64,
) -> Result<Array> {
    let options =
        entry.into_iter().fold(options(format)?, Options::entry).decompression_limit(limit);
    read(py, &[], UNBOUNDED, |_| Ok(Array::new(options.load(path)?.into())))
}

type Named = Vec<(String, Array)>;

/// Returns the arrays, and a line for each thing in the file that is not among them.
#[pyfunction]
fn load_all(
    py: Python<'_>,
    path: PathBuf,
    format: Option<&str>,
    limit: u64,
) -> Result<(Named, Vec<String>)> {
    let options = options(format)?.decompression_limit(limit);
    read(py, &[], UNBOUNDED, |_| {
        let archive = options.load_all(path)?;
        let refused =
            archive.refused().map(|(name, error)| format!("{name:?} is left out: {error}"));
        let text_columns = archive.labels().len();
        let texts = (text_columns > 0).then(|| {
            format!(
                "{text_columns} of its columns are text, and are left out; `read_csv` gives them"
            )
        });
        let notes = refused.chain(texts).chain(archive.notes().iter().cloned()).collect();
        let arrays = archive.into_iter().map(|(name, array)| (name, Array::new(array.into())));
        Ok((arrays.collect(), notes))
    })
}

/// The settings of reading a table, by their names in a `dict`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Reading {
    delimiter: Option<char>,
    decimal: Option<char>,
    header: Option<bool>,
    skip_lines: usize,
    comment: Option<char>,
    columns: Option<Vec<usize>>,
    named_columns: Option<Vec<String>>,
    text_columns: Vec<usize>,
    missing: Vec<String>,
    keep_empty: Option<bool>,
    dtype: Option<Type>,
}

impl From<Reading> for csv::Options {
    fn from(reading: Reading) -> Self {
        let mut options = Self::new()
            .skip_lines(reading.skip_lines)
            .comment(reading.comment)
            .text_columns(reading.text_columns)
            .missing(reading.missing);
        options = reading.delimiter.into_iter().fold(options, Self::delimiter);
        options = reading.decimal.into_iter().fold(options, Self::decimal);
        options = reading.header.into_iter().fold(options, Self::header);
        options = reading.columns.into_iter().fold(options, Self::columns);
        options = reading.named_columns.into_iter().fold(options, Self::named_columns);
        options = reading.keep_empty.into_iter().fold(options, Self::keep_empty);
        reading.dtype.into_iter().fold(options, |options, dtype| options.dtype(dtype.0))
    }
}

/// A column of text: its name, its position, its distinct values and its codes.
type Labels = (Option<String>, usize, Vec<String>, Array);
/// The numbers, the names of their columns, the columns of text, and a line for each thing that was skipped.
type Table = (Array, Option<Vec<String>>, Vec<Labels>, Vec<String>);

#[pyfunction]
fn read_csv(py: Python<'_>, path: PathBuf, reading: Reading) -> Result<Table> {
    let options = Options::new().format(Format::Csv).csv(reading.into());
    read(py, &[], UNBOUNDED, |_| {
        let mut archive = options.load_all(path)?;
        let parts = |column: csv::Labels| {
            (column.name, column.position, column.values, Array::new(column.codes.into()))
        };
        let labels = archive.take_labels().into_iter().map(parts).collect();
        let names = archive.column_names().map(<[String]>::to_vec);
        let notes = archive.notes().to_vec();
        let (_, numbers) = archive.into_iter().next().expect("a table has one array");
        Ok((Array::new(numbers.into()), names, labels, notes))
    })
}

#[pyfunction]
fn save_all(
    py: Python<'_>,
    path: PathBuf,
    named: Vec<(String, ArrayLike)>,
    format: Option<&str>,
    compress: bool,
) -> Result<()> {
    let options = options(format)?.compress(compress);
    let arrays = Vec::from_iter(named.iter().map(|(_, array)| &array.0));
    read(py, &arrays, UNBOUNDED, |tensors| {
        Ok(options.save_all(path, named.iter().map(|(name, _)| name).zip(&tensors))?)
    })
}

pub(crate) fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DECOMPRESSION_LIMIT", Options::DEFAULT_DECOMPRESSION_LIMIT)?;
    add_functions!(module, load, load_all, read_csv, save_all)
}

//! Loading and saving arrays.

use std::path::PathBuf;

use nd4rs::Error;
use nd4rs::io::{Format, Options};
use pyo3::prelude::*;

use crate::access::{UNBOUNDED, read};
use crate::add_functions;
use crate::array::Array;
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
        let texts = (text_columns > 0)
            .then(|| format!("{text_columns} of its columns are text, and are left out"));
        let notes = refused.chain(texts).chain(archive.notes().iter().cloned()).collect();
        let arrays = archive.into_iter().map(|(name, array)| (name, Array::new(array.into())));
        Ok((arrays.collect(), notes))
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
    add_functions!(module, load, load_all, save_all)
}

//! `nd info`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use nd4rs::io::Format;
use nd4rs::models::Model;
use nd4rs::prelude::*;
use nd4rs::{Integer, match_dtype};
use serde_json::{Value, json};

use crate::contents::{Contents, name_of};
use crate::input::Input;
use crate::model::{self, ModelFlags};
use crate::terminal::{is_control, printable};

/// Print a file's format, and each array's dtype, shape, range, mean and NaN count, and a model's layers
#[derive(Args)]
pub(crate) struct Info {
    /// The files to describe
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Describe each column of a table or a matrix
    #[arg(long)]
    by_column: bool,
    /// Print JSON: an object, or for several files a list of them
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: Input,
}

/// The statistics of the elements that are not NaN. Those that do not exist are null.
struct Summary {
    min: Value,
    max: Value,
    mean: Value,
    nan_count: u64,
}

fn float(x: f64) -> Value {
    match x {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => x.into(),
    }
}

/// Returns the mean of `part` over the elements that are not NaN, and the number of the others.
fn mean<T: Element>(
    array: &ArrayRef<T>,
    part: impl Fn(T) -> f64 + Sync,
) -> nd4rs::Result<(f64, u64)> {
    #[allow(clippy::eq_op)]
    let is_nan = |x: T| x != x;
    let nan_count = Zip::new(array)?.sum(is_nan).unsigned_abs();
    let count = (array.len() as u64 - nan_count) as f64;
    // Scaling by a power of two is exact, and keeps the sum of huge values finite.
    let sum = |scale: f64| {
        Zip::new(array).map(|all| all.sum(|x| if is_nan(x) { 0.0 } else { part(x) * scale }))
    };
    let (plain, small) = (sum(1.0)?, 0.5_f64.powi(64));
    Ok((if plain.is_finite() { plain / count } else { sum(small)? / count / small }, nan_count))
}

impl Summary {
    fn of(any: &AnyArray) -> nd4rs::Result<Self> {
        fn whole<T: Integer>(x: T) -> Value {
            let x: i128 = x.into();
            json!(x)
        }
        let dtype = any.dtype();
        if dtype.is_complex() {
            let [re, im] = match any.view::<Complex32>() {
                Ok(array) => [mean(&array, |z| z.re.into())?, mean(&array, |z| z.im.into())?],
                Err(_) => {
                    let array = any.view::<Complex64>()?;
                    [mean(&array, |z| z.re)?, mean(&array, |z| z.im)?]
                }
            };
            let ((re, nan_count), (im, _)) = (re, im);
            let mean = if re.is_nan() { Value::Null } else { json!([float(re), float(im)]) };
            return Ok(Self { min: Value::Null, max: Value::Null, mean, nan_count });
        }
        let range = match_dtype!(dtype, T: Float => {
            let array = any.view::<T>()?;
            [array.nanmin(), array.nanmax()].map(|end| end.map(|x| float(x.cast())))
        }, _ => match_dtype!(dtype, T: Integer => {
            let array = any.view::<T>()?;
            [array.min(), array.max()].map(|end| end.map(whole))
        }, _ => {
            let array = any.view::<bool>()?;
            [array.min(), array.max()].map(|end| end.map(|x| u8::from(x).into()))
        }));
        let [min, max] = range.map(Result::unwrap_or_default);
        let (mean, nan_count) = match_dtype!(dtype, T: Ordered => mean(&any.view::<T>()?, T::cast)?, _ => unreachable!());
        Ok(Self { min, max, mean: float(mean), nan_count })
    }
}

/// Spells a statistic for people, to six significant digits.
fn brief(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Null, _) => "-".into(),
        (Value::String(text), _) => text.clone(),
        (Value::Array(parts), _) => {
            format!("{}+{}i", brief(&parts[0]), brief(&parts[1])).replace("+-", "-")
        }
        (_, Some(x)) if value.is_f64() => format!("{:?}", format!("{x:.5e}").parse().unwrap_or(x)),
        _ => value.to_string(),
    }
}

impl Info {
    /// Returns a file's arrays, and the model that it is. A DL4J zip has both.
    fn load(&self, file: &Path) -> Result<(Option<Contents>, Option<Model>)> {
        let mut contents = match self.input.load(file) {
            Ok(contents) => contents,
            Err(_) if self.input.may_be_model(file) && model::is_graph(file) => {
                return Ok((None, Some(self.model.load(file, &self.input)?)));
            }
            Err(error) => return Err(error),
        };
        if self.by_column {
            contents.arrays = columns(file, &contents)?;
        }
        let is_model = contents.format == Format::Dl4jModel && self.input.may_be_model(file);
        Ok((Some(contents), is_model.then(|| self.model.outline(file, &self.input)).flatten()))
    }

    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let mut documents = Vec::new();
        for (number, file) in self.files.iter().enumerate() {
            let (contents, model) = self.load(file)?;
            let summaries = contents
                .iter()
                .flat_map(|contents| &contents.arrays)
                .map(|(_, array)| Summary::of(array));
            let summaries = summaries.collect::<nd4rs::Result<Vec<_>>>()?;
            if self.json {
                let of_model = || json!({ "format": model.as_ref().map(Model::format) });
                documents.push(
                    contents.map_or_else(of_model, |contents| document(&contents, summaries)),
                );
                model.iter().for_each(|model| documents[number]["model"] = model::document(model));
                if self.files.len() > 1 {
                    documents[number]["file"] = file.to_string_lossy().into();
                }
                continue;
            }
            if self.files.len() > 1 {
                writeln!(
                    out,
                    "{}file: {}",
                    if number > 0 { "\n" } else { "" },
                    printable(file.display())
                )?;
            }
            match (&contents, &model) {
                (Some(contents), _) => write_table(out, contents, &summaries)?,
                (None, model) => model
                    .iter()
                    .try_for_each(|model| writeln!(out, "format: {}", model.format()))?,
            }
            model.iter().try_for_each(|model| writeln!(out, "\n{model}"))?;
        }
        match documents.len() {
            0 => Ok(()),
            1 => write_json(out, &documents[0]),
            _ => write_json(out, &documents.into()),
        }
    }
}

/// Returns each column of a file's one matrix, with its name.
fn columns(file: &Path, contents: &Contents) -> Result<Vec<(String, AnyArray)>> {
    let [(_, matrix)] = &contents.arrays[..] else {
        bail!("{file:?}: `--by-column` needs one array; `--entry` picks it");
    };
    let &[_, count] = matrix.shape() else {
        bail!("{file:?}: `--by-column` needs a matrix, but the shape is {:?}", matrix.shape());
    };
    let name = |column: usize| {
        contents
            .column_names
            .as_ref()
            .and_then(|names| names.get(column).cloned())
            .unwrap_or_else(|| column.to_string())
    };
    (0..count).map(|column| Ok((name(column), matrix.select(s![.., column])?))).collect()
}

fn document(contents: &Contents, summaries: Vec<Summary>) -> Value {
    let arrays = contents.arrays.iter().zip(summaries).map(|((name, array), summary)| {
        let Summary { min, max, mean, nan_count } = summary;
        json!({
            "name": name, "dtype": array.dtype().name(), "shape": array.shape(),
            "min": min, "max": max, "mean": mean, "nan_count": nan_count,
        })
    });
    let refused =
        contents.refused.iter().map(|(name, reason)| json!({ "name": name, "reason": reason }));
    let labels = contents.labels.iter().map(|labels| {
        json!({ "name": labels.name, "position": labels.position, "distinct": labels.values.len() })
    });
    json!({
        "format": contents.format.name(),
        "arrays": arrays.collect::<Value>(),
        "refused": refused.collect::<Value>(),
        "columns": contents.column_names,
        "labels": labels.collect::<Value>(),
        "metadata": contents.metadata.iter().cloned().collect::<Value>(),
    })
}

fn write_json(out: &mut dyn Write, document: &Value) -> Result<()> {
    // JSON itself escapes only the ASCII controls.
    let escape = |c: char| {
        if c != '\n' && is_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
    };
    Ok(writeln!(out, "{}", format!("{document:#}").chars().map(escape).collect::<String>())?)
}

fn write_table(out: &mut dyn Write, contents: &Contents, summaries: &[Summary]) -> Result<()> {
    writeln!(out, "format: {}", contents.format)?;
    if let Some(names) = &contents.column_names {
        writeln!(out, "columns: {}", printable(names.join(", ")))?;
    }
    for labels in &contents.labels {
        let count = labels.values.len();
        let first: Vec<_> =
            labels.values.iter().take(3).map(|value| format!("{value:.40}")).collect();
        let more = if count > first.len() { ", ..." } else { "" };
        writeln!(
            out,
            "{}",
            printable(format_args!(
                "text: {} ({count} distinct: {}{more})",
                name_of(labels),
                first.join(", ")
            ))
        )?;
    }
    for (key, value) in &contents.metadata {
        writeln!(out, "{}", printable(format_args!("metadata: {key} = {value:.200}")))?;
    }
    let mut rows = vec![["name", "dtype", "shape", "min", "max", "mean", "NaN"].map(String::from)];
    rows.extend(contents.arrays.iter().zip(summaries).map(|((name, array), summary)| {
        let [min, max, mean] = [&summary.min, &summary.max, &summary.mean].map(brief);
        let (dtype, shape) = (array.dtype().to_string(), format!("{:?}", array.shape()));
        [printable(name), dtype, shape, min, max, mean, summary.nan_count.to_string()]
    }));
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count().min(80)).max().unwrap_or(0)
    };
    let widths: [usize; 7] = std::array::from_fn(width);
    for row in &rows {
        let cells = row.iter().zip(widths).skip(usize::from(!contents.is_named()));
        let cells: Vec<_> = cells.map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    for (_, reason) in &contents.refused {
        writeln!(out, "refused: {}", printable(reason))?;
    }
    Ok(())
}

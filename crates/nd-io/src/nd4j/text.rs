//! ND4J's `writeTxt` and `readTxt`.
//!
//! The text stores no dtype, so it is read as `f64`: or as `bool` if it spells `true` and `false`,
//! or as `i64` or `u64` if it holds only integers and `f64` would round some. The form of 0.9 and
//! before is read too.
//!
//! Values are written exactly, and `bool` as 0 and 1, because ND4J reads `true` as 0. ND4J cannot
//! read NaN, an infinity or an empty array from this format, whoever wrote it.
//!
//! ```
//! use nd_index::array;
//! use nd_io::nd4j::text;
//!
//! let mut bytes = Vec::new();
//! text::write(&mut bytes, array![[0.1, -750.0]])?;
//! assert_eq!(text::read(bytes.as_slice())?, array![[0.1, -750.0]].into());
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::io::{self, Read, Write};

use nd_index::erased::AnyView;
use nd_index::{AnyArray, DType, Layout, Order, Result};

use super::types::Type;
use crate::codec::{Codec, Writer};
use crate::input::{Input, Source};
use crate::output::{Savable, buffered, storage_order};
use crate::text::decode;
use crate::text::number::{Value, each_value, numbers};
use crate::{Format, excerpt, io_error};

const NAME: &str = Format::Nd4jText.name();

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| {
        let text = decode(start);
        text.trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with("\"filefrom"))
    },
    read: |input, collector| collector.unnamed(read_input(input)?),
    write: Writer::One(|out, array, _| write_view(out, array)),
};

/// Reads one array, to the end of the stream.
///
/// # Errors
/// Fails when reading does, a value is not a number, or the values do not fill the shape.
#[doc(alias("readTxt", "readTxtString"))]
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    Input::scope(NAME, Source::Stream(&mut reader), read_input)
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails as [`nd4j::write`](super::write()) does.
#[doc(alias("writeTxt", "writeTxtString"))]
pub fn write(writer: impl Write, array: impl Savable) -> Result<()> {
    buffered(NAME, writer, |out| write_view(out, array.any_view()?))
}

/// Returns what follows `"key":`.
fn after_key<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(&format!("\"{key}\""))?.1.trim_start().strip_prefix(':')
}

fn parse_shape(text: &str) -> Option<Vec<usize>> {
    let list = after_key(text, "shape")?.trim_start().strip_prefix('[')?.split_once(']')?.0;
    list.trim().split_terminator(',').map(|len| len.trim().parse().ok()).collect()
}

/// Returns the values in `data`. If `is_grouped`, a comma within a value separates thousands.
fn values(data: &str, is_grouped: bool) -> impl Iterator<Item = &str> {
    let separates =
        move |c: char| c.is_whitespace() || matches!(c, '[' | ']') || c == ',' && !is_grouped;
    data.split(separates).map(|value| value.trim_matches(',')).filter(|value| !value.is_empty())
}

fn read_input(input: &mut Input<'_>) -> Result<AnyArray> {
    let bytes = input.rest()?;
    let text = decode(&bytes);
    let shape = parse_shape(&text)
        .ok_or_else(|| input.refuse("there is no \"shape\" that lists lengths"))?;
    let len = Layout::contiguous(&shape, Order::C).map_err(|why| input.refuse(why))?.len();
    let data = after_key(&text, "data").ok_or_else(|| input.refuse("there is no \"data\""))?;
    let data = data.trim_end().strip_suffix('}');
    let data = data.ok_or_else(|| input.refuse("the text ends before its closing brace"))?;

    // Up to 0.9, a space stands before each separator, and large values have grouping commas.
    let is_grouped = data.contains(" ,");
    let found = values(data, is_grouped).count();
    // `Nd4j.empty` has rank 0 and no elements.
    let shape = if shape.is_empty() && data.trim() == "[]" { vec![0] } else { shape };
    if found != len && shape != [0] || shape == [0] && found != 0 {
        return Err(input.refuse(format_args!("shape {shape:?} needs {len} values, found {found}")));
    }
    let is_bool = matches!(values(data, is_grouped).next(), Some("true" | "false"));
    let mut numbers = numbers(is_bool.then_some(DType::Bool));
    for value in values(data, is_grouped) {
        let pushed =
            if value.contains(',') { numbers.push(&ungrouped(value)) } else { numbers.push(value) };
        pushed.map_err(|why| {
            let line =
                1 + text[..value.as_ptr().addr() - text.as_ptr().addr()].matches('\n').count();
            why.refuse(NAME, format_args!("line {line}: {:?} {why}", excerpt(value)))
        })?;
    }
    numbers.finish(&shape, None)
}

/// Takes the grouping commas out of `value`. A locale with a decimal comma has them the other way.
fn ungrouped(value: &str) -> String {
    let is_decimal_comma = value.rfind(',') > value.rfind('.');
    let decimals = value.rsplit(',').next().unwrap_or_default();
    match is_decimal_comma {
        // With three digits after it, the comma could be either.
        true if decimals.len() == 3 => value.into(),
        true => value.replace('.', "").replace(',', "."),
        false => value.replace(',', ""),
    }
}

/// Spells a value as Java's `DecimalFormat` does with ND4J's pattern.
fn spell(value: Value) -> String {
    match value {
        Value::Integer(x) => x.to_string(),
        Value::Float(x) if x.is_nan() => "NaN".into(),
        Value::Float(x) if x.is_infinite() => if x > 0.0 { "∞" } else { "-∞" }.into(),
        Value::Float(x) if x.to_bits() == 0 => "0".into(),
        Value::Float(x) => {
            let shortest = format!("{x:e}");
            let (digits, exponent) = shortest.split_once('e').unwrap_or((&shortest, "0"));
            let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
            format!("{whole}.{decimals:0<18}E{exponent}")
        }
    }
}

fn write_view(out: &mut dyn Write, array: AnyView<'_>) -> Result<()> {
    Type::of(NAME, array)?;
    write_text(out, array).map_err(|cause| io_error(NAME, cause))
}

/// ND4J reads by lines, so each innermost row has one.
fn write_text(out: &mut dyn Write, array: AnyView<'_>) -> io::Result<()> {
    let (shape, len) = (array.layout().shape(), array.layout().len());
    let order = if storage_order(array.layout()) == Order::F { 'f' } else { 'c' };
    write!(
        out,
        "{{\n\"filefrom\": \"dl4j\",\n\"ordering\": \"{order}\",\n\"shape\":\t{shape:?},\n\"data\":\n"
    )?;
    let (rank, width) = (
        if len == 0 { 1 } else { shape.len() },
        if shape.last().is_some_and(|&row| row > 1) { 25 } else { 0 },
    );
    write!(out, "{:[<rank$}", "")?;
    let mut done = 0;
    each_value(array, &mut |value| {
        let sizes = shape.iter().rev().scan(1, |size, &len| {
            *size *= len;
            Some(*size)
        });
        match sizes.take_while(|size| done % size == 0).count() {
            _ if done == 0 => {}
            0 => write!(out, ",")?,
            ended => {
                write!(out, "{0:]<ended$}, {0:\n<ended$}{0:1$}{0:[<ended$}", "", rank - ended)?
            }
        }
        done += 1;
        write!(out, "{:>width$}", spell(value))
    })?;
    write!(out, "{:]<rank$}\n}}\n", "")
}

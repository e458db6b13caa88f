//! ND4J's `DataSet.save` and `MultiDataSet.save`.
//!
//! A data set's arrays are named `features`, `labels`, `features_mask` and `labels_mask`, and any
//! may be absent. Those of a multi data set are numbered: `features_0`, `labels_mask_1` and so on.
//! Label names and example metadata are Java objects, and are not read.
//!
//! ```
//! use nd_index::array;
//! use nd_io::nd4j::dataset;
//!
//! let mut bytes = Vec::new();
//! dataset::write(&mut bytes, [("features", array![[5.1, 3.5]]), ("labels", array![[1.0]])])?;
//! assert_eq!(dataset::read(bytes.as_slice())?.get("labels")?.shape(), [1, 1]);
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::io::{Read, Write};

use nd_index::{AnyArray, Error, Result};

use super::types::Type;
use super::{buffer, stream};
use crate::codec::{Codec, Writer};
use crate::collector::Collector;
use crate::input::{Input, Source};
use crate::load::read_archive;
use crate::output::{Named, Savable, buffered, with_named};
use crate::{Archive, Format, excerpt, io_error};

const NAME: &str = Format::DataSet.name();

/// The arrays in the order that they are stored, each with its flag.
const PARTS: [(&str, u8); 4] =
    [("features", 0x01), ("labels", 0x02), ("features_mask", 0x08), ("labels_mask", 0x10)];
const LABELS_ARE_FEATURES: u8 = 0x04;
/// The flags of example metadata and of label names.
const JAVA_OBJECTS: u8 = 0x20 | 0x40;

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| matches!(start, [1..0x80, rest @ ..] if buffer::recognises(rest)),
    read: collect,
    write: Writer::Many(|out, arrays, _| write_named(out, arrays)),
};

pub(crate) const MULTI_CODEC: Codec = Codec {
    recognises: |start| {
        start.starts_with(&[0, 0]) && start.get(16..).is_some_and(buffer::recognises)
    },
    read: collect_multi,
    write: Writer::None,
};

/// Reads a `DataSet`.
///
/// # Errors
/// Fails as [`nd4j::read`](super::read) does.
pub fn read(mut reader: impl Read) -> Result<Archive> {
    read_archive(Format::DataSet, Source::Stream(&mut reader))
}

/// Reads a `MultiDataSet`, to the end of the stream.
///
/// # Errors
/// Fails as [`nd4j::read`](super::read) does.
pub fn read_multi(mut reader: impl Read) -> Result<Archive> {
    read_archive(Format::MultiDataSet, Source::Stream(&mut reader))
}

/// Writes a `DataSet`, and flushes.
///
/// # Errors
/// Fails as [`nd4j::write`](super::write()) does, and when there is no array, or a name is repeated
/// or not one of the four.
pub fn write(
    writer: impl Write,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<()> {
    with_named(NAME, arrays, |arrays| buffered(NAME, writer, |out| write_named(out, arrays)))
}

fn skip_java_objects(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    if input.field("the metadata")? != [0xac, 0xed] {
        return Err(input.refuse("the metadata is not a Java object"));
    }
    collector
        .archive
        .notes
        .push("label names and example metadata are Java objects, and were not read".into());
    input.skip_rest()
}

fn collect(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    let [flags] = input.first_field("the flags")?;
    let is_shared = flags & LABELS_ARE_FEATURES != 0;
    for (name, _) in PARTS.into_iter().filter(|(_, flag)| flags & flag != 0) {
        let array = stream::read_part(input, name)?;
        let labels = (is_shared && name == "features").then(|| array.clone());
        collector.part(name, array)?;
        labels.map(|labels| collector.part("labels", labels)).transpose()?;
    }
    if flags & JAVA_OBJECTS == 0 { Ok(()) } else { skip_java_objects(input, collector) }
}

/// Tells whether `array` is what ND4J writes in place of an absent mask.
fn is_no_mask(array: &AnyArray) -> bool {
    array.len() == 1 && array.view::<f32>().and_then(|mask| mask.item()).is_ok_and(|x| x == -1.0)
}

fn collect_multi(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    let counts: [u8; 16] = input.first_field("the counts")?;
    for ((part, _), &count) in PARTS.into_iter().zip(counts.as_chunks().0) {
        for number in 0..u32::from_be_bytes(count) {
            let name = format!("{part}_{number}");
            let array = stream::read_part(input, &name)?;
            if !(part.ends_with("mask") && is_no_mask(&array)) {
                collector.part(&name, array)?;
            }
        }
    }
    if input.at_end()? {
        return Ok(());
    }
    let _count: [u8; 4] = input.field("the metadata")?;
    skip_java_objects(input, collector)
}

fn write_named(out: &mut dyn Write, arrays: &[Named<'_>]) -> Result<()> {
    let mut parts = Vec::new();
    for &(name, array) in arrays {
        let Some(&(_, flag)) = PARTS.iter().find(|(part, _)| *part == name) else {
            let name = excerpt(name);
            let message = format_args!(
                "a data set has features, labels, features_mask and labels_mask, but no {name:?}"
            );
            return Err(Error::invalid(NAME, message));
        };
        Type::of(NAME, array).map_err(|error| error.context(name))?;
        parts.push((flag, array));
    }
    if parts.is_empty() {
        return Err(Error::invalid(NAME, format_args!("a data set needs at least one array")));
    }
    parts.sort_by_key(|&(flag, _)| flag);
    let flags = parts.iter().fold(0, |flags, (flag, _)| flags | flag);
    out.write_all(&[flags]).map_err(|cause| io_error(NAME, cause))?;
    parts.into_iter().try_for_each(|(_, array)| stream::write_view(out, array))
}

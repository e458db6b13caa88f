//! ND4J's `BinarySerde`: `writeArrayToDisk` and `toByteBuffer`.
//!
//! The form of every release is read, compressed or not, and that of 1.0.0-beta4 and later is
//! written. ND4J uses its machine's byte order and does not say which; this is little-endian.
//!
//! ```
//! use nd_index::array;
//! use nd_io::nd4j::binary_serde;
//!
//! let mut bytes = Vec::new();
//! binary_serde::write(&mut bytes, array![1.5_f32, 2.5])?;
//! assert_eq!(binary_serde::read(bytes.as_slice())?, array![1.5_f32, 2.5].into());
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::io::{Read, Write};

use nd_index::erased::AnyView;
use nd_index::{AnyArray, DType, Result};

use super::compressed::Descriptor;
use super::shape_info::{self, MAX_RANK, ShapeInfo};
use super::types::Type;
use crate::codec::{Codec, Writer};
use crate::endian::Endian;
use crate::input::{Input, Source};
use crate::output::{Savable, buffered, storage_order, write_elements};
use crate::{Format, io_error};

const NAME: &str = Format::BinarySerde.name();

/// The codecs, by ordinal.
const CODECS: [&str; 8] = ["FLOAT8", "FLOAT16", "GZIP", "INT8", "INT16", "NOOP", "UINT8", "CUSTOM"];

pub(crate) const CODEC: Codec = Codec {
    recognises: |mut start| Input::scope(NAME, Source::Stream(&mut start), read_header).is_ok(),
    read: |input, collector| collector.sequence(input, read_input),
    write: Writer::One(|out, array, _| write_view(out, array)),
};

/// Reads one array, and nothing after it.
///
/// # Errors
/// Fails as [`nd4j::read`](super::read) does.
#[doc(alias("readFromDisk", "toArray"))]
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    Input::scope(NAME, Source::Stream(&mut reader), read_input)
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails as [`nd4j::write`](super::write()) does.
#[doc(alias("writeArrayToDisk", "toByteBuffer"))]
pub fn write(writer: impl Write, array: impl Savable) -> Result<()> {
    buffered(NAME, writer, |out| write_view(out, array.any_view()?))
}

fn int(input: &mut Input<'_>, what: &str) -> Result<i32> {
    input.field(what).map(i32::from_le_bytes)
}

fn long(input: &mut Input<'_>, what: &str) -> Result<i64> {
    input.field(what).map(i64::from_le_bytes)
}

/// Reads the type's ordinal and the shape info.
fn read_header(input: &mut Input<'_>) -> Result<(i32, ShapeInfo)> {
    let rank = i32::from_le_bytes(input.first_field("the rank")?);
    let Some(rank) = usize::try_from(rank).ok().filter(|&rank| rank <= MAX_RANK) else {
        return Err(
            input.refuse(format_args!("rank {rank} is not within ND4J's limit of {MAX_RANK}"))
        );
    };
    let ordinal = int(input, "the type")?;

    // Nothing says how wide the words are. If they have 64 bits, the rank's upper half is zero,
    // and at rank 0 the fourth 32 bits are not yet the order flag.
    let first: [u8; 16] = input.field("the shape")?;
    let halves = first.as_chunks().0.iter().map(|&half| i64::from(i32::from_le_bytes(half)));
    let mut words: Vec<i64> = halves.collect();
    let is_long = if rank == 0 { !shape_info::is_order_flag(words[3]) } else { words[1] == 0 };
    if is_long {
        words = first.as_chunks().0.iter().map(|&word| i64::from_le_bytes(word)).collect();
    }
    let is_whole = |words: &[i64]| match (rank, words) {
        // Later releases pad the shape info of rank 0 to six words.
        (0, &[_, _, _, last]) => shape_info::is_order_flag(last),
        (0, _) => words.len() == 6,
        _ => words.len() == 2 * rank + 4,
    };
    while !is_whole(&words) {
        words.push(if is_long {
            long(input, "the shape")?
        } else {
            int(input, "the shape")?.into()
        });
    }
    if words[0] != rank as i64 || !words.last().is_some_and(|&last| shape_info::is_order_flag(last))
    {
        return Err(input.refuse(format_args!("{words:?} is not the shape info of rank {rank}")));
    }
    Ok((ordinal, ShapeInfo::parse(input, &words, is_long)?))
}

fn read_input(input: &mut Input<'_>) -> Result<AnyArray> {
    let (ordinal, info) = read_header(input)?;
    // The ordinals changed in 1.0.0-beta4, which also put the type into the shape info.
    let is_current = info.is_current;
    let dtype = match (is_current, ordinal) {
        (true, 10) | (false, 4) => return read_compressed(input, info),
        (true, 9) => return Err(input.refuse_elements("strings")),
        (true, _) => Type::at(ordinal).map(|row| row.dtype),
        (false, 0) => Some(DType::F64),
        (false, 1) => Some(DType::F32),
        (false, 2) => Some(DType::I32),
        (false, 3) => Some(DType::F16),
        (false, 5) => Some(DType::I64),
        (false, _) => None,
    };
    let dtype =
        dtype.ok_or_else(|| input.refuse(format_args!("{ordinal} is not an element type")))?;
    let count = info.layout.len();
    info.read_data(input, (dtype, Endian::Little, count))
}

fn read_compressed(input: &mut Input<'_>, info: ShapeInfo) -> Result<AnyArray> {
    let what = "the compression's description";
    let (_is_lossy, codec) = (int(input, what)?, int(input, what)?);
    let codec = usize::try_from(codec).ok().and_then(|codec| CODECS.get(codec));
    let [original_bytes, payload_bytes, count, _element_bytes] =
        [long(input, what)?, long(input, what)?, long(input, what)?, long(input, what)?];
    let ordinal = info.is_current.then(|| int(input, what)).transpose()?;
    let codec = codec.copied().unwrap_or("an unknown codec");
    if codec == "NOOP" && count == 0 {
        // ND4J allocates one byte for no elements, and writes it.
        input.skip(1, "the empty payload")?;
    }
    Descriptor { codec: codec.into(), payload_bytes, original_bytes, count, ordinal }
        .read(input, info)
}

fn write_view(out: &mut dyn Write, array: AnyView<'_>) -> Result<()> {
    let (element, layout) = (Type::of(NAME, array)?, array.layout());
    let order = storage_order(layout);
    let mut bytes = [layout.rank() as i32, element.ordinal].map(i32::to_le_bytes).concat();
    bytes.extend(
        shape_info::words(layout, order, element).iter().flat_map(|word| word.to_le_bytes()),
    );
    out.write_all(&bytes)
        .and_then(|()| write_elements(out, array, order, Endian::Little))
        .map_err(|cause| io_error(NAME, cause))
}

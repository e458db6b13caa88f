//! The binary stream: a buffer of shape info, and then a buffer of data.

use std::io::{Read, Write};

use nd_index::erased::AnyView;
use nd_index::{AnyArray, Array, DType, ErrorKind, Result, match_dtype};

use super::buffer::{self, BufferHeader, read_text};
use super::compressed::Descriptor;
use super::shape_info::{self, MAX_RANK, ShapeInfo};
use super::types::{LONG, Type};
use crate::codec::{Codec, Writer};
use crate::endian::Endian;
use crate::input::{Input, Source};
use crate::output::{Savable, buffered, storage_order, write_elements};
use crate::{Format, io_error};

const NAME: &str = Format::Nd4j.name();

pub(crate) const CODEC: Codec = Codec {
    recognises,
    read: |input, collector| collector.sequence(input, read_input),
    write: Writer::One(|out, array, _| write_view(out, array)),
};

fn recognises(start: &[u8]) -> bool {
    match start {
        // The oldest form names its float type after the shape and strides.
        [0, 0, 0, rank, rest @ ..] => {
            matches!(rest.get(8 * usize::from(*rank)..), Some([0, 5, b'f', ..] | [0, 6, b'd', ..]))
        }
        _ => buffer::recognises(start),
    }
}

/// Reads one array, and nothing after it.
///
/// `Nd4j.empty`, which has rank 0 and no elements, is given the shape `[0]`.
///
/// # Errors
/// Fails when reading does, or the data is damaged or made of strings, or is compressed and
/// over the default [decompression limit](crate::Options::decompression_limit).
/// A stream that has already ended gives [`ErrorKind::Empty`].
#[doc(alias = "fromByteArray")]
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    Input::scope(NAME, Source::Stream(&mut reader), read_input)
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails when writing does, the elements are complex, or the rank is over ND4J's limit of 32.
#[doc(alias = "toByteArray")]
pub fn write(writer: impl Write, array: impl Savable) -> Result<()> {
    buffered(NAME, writer, |out| write_view(out, array.any_view()?))
}

/// Reads the array called `name` within a data set or the like, where the stream must not end.
pub(super) fn read_part(input: &mut Input<'_>, name: &str) -> Result<AnyArray> {
    read_input(input).map_err(|error| match error.kind() {
        ErrorKind::Empty => input.refuse(format_args!("the data ends before {name}")),
        _ => error.context(name),
    })
}

fn read_input(input: &mut Input<'_>) -> Result<AnyArray> {
    let info = match input.first_field("the shape's header")? {
        [0, 0] => read_oldest_shape(input)?,
        mode_len => {
            let header = BufferHeader::read(input, mode_len)?;
            ShapeInfo::read(input, &header)?
        }
    };

    // An empty array may have no data buffer: always so at rank 0, and else at the stream's end.
    let mut mode_len = [0; 2];
    let found = if info.is_shapeless { 0 } else { input.fill(&mut mode_len)? };
    match (found, info.dtype) {
        (0, Some(dtype)) if info.layout.is_empty() => {
            return match_dtype!(dtype, T => Ok(Array::<T>::try_zeros(info.layout.shape())?.into()));
        }
        (0 | 1, _) => return Err(input.refuse("the data ends after the shape")),
        _ => {}
    }
    match BufferHeader::read(input, mode_len)? {
        BufferHeader::Plain { dtype, count } => info.read_data(input, (dtype, Endian::Big, count)),
        BufferHeader::Compressed { is_current } => {
            read_descriptor(input, is_current)?.read(input, info)
        }
    }
}

fn read_descriptor(input: &mut Input<'_>, is_current: bool) -> Result<Descriptor> {
    let (codec, what) = (read_text(input)?, "the compression's description");
    let mut long = || input.field(what).map(i64::from_be_bytes);
    let (payload_bytes, original_bytes, count) = (long()?, long()?, long()?);
    let ordinal = is_current.then(|| input.field(what).map(i32::from_be_bytes)).transpose()?;
    Ok(Descriptor { codec, payload_bytes, original_bytes, count, ordinal })
}

/// Reads the shape as releases up to 0.4-rc3.8 wrote it, after the first two bytes.
fn read_oldest_shape(input: &mut Input<'_>) -> Result<ShapeInfo> {
    let rank = usize::from(u16::from_be_bytes(input.field("the rank")?));
    if rank > MAX_RANK {
        return Err(input.refuse(format_args!("rank {rank} is over ND4J's limit of {MAX_RANK}")));
    }
    let words = shape_info::read_words(input, DType::I32, 2 * rank)?;
    // This names a global setting, which the data buffer's own type overrides.
    read_text(input)?;
    if read_text(input)? != "real" {
        return Err(input.refuse("the array is not marked as real"));
    }
    let layout = shape_info::layout(&words).map_err(|why| input.refuse(why))?;
    Ok(ShapeInfo { layout, start: 0, dtype: None, is_current: false, is_shapeless: false })
}

pub(super) fn write_view(out: &mut dyn Write, array: AnyView<'_>) -> Result<()> {
    let (element, layout) = (Type::of(NAME, array)?, array.layout());
    let order = storage_order(layout);
    let words = shape_info::words(layout, order, element);
    let mut bytes = buffer::header(LONG, words.len());
    bytes.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    bytes.extend(buffer::header(element, layout.len()));
    out.write_all(&bytes)
        .and_then(|()| write_elements(out, array, order, Endian::Big))
        .map_err(|cause| io_error(NAME, cause))
}

//! ND4J's binary stream, as in `Nd4j.write` and `Nd4j.saveBinary`.
//!
//! Streams from every release since 0.4 are read, unless they are compressed. What is written is
//! the form of 1.0.0-beta4 and later.
//!
//! ```
//! use nd_index::array;
//! use nd_io::nd4j;
//!
//! let mut bytes = Vec::new();
//! nd4j::write(&mut bytes, array![[1_i64, 2]])?;
//! assert_eq!(nd4j::read(bytes.as_slice())?.into_array::<i64>()?, array![[1, 2]]);
//! # Ok::<(), nd_index::Error>(())
//! ```

mod buffer;
mod shape_info;

use std::io::{Read, Write};

use nd_index::{AnyArray, Array, DType, Error, ErrorKind, Result, match_dtype};

use self::buffer::{BufferHeader, MODES, Type, read_text};
use self::shape_info::{MAX_RANK, ShapeInfo};
use crate::endian::Endian;
use crate::file::Format;
use crate::input::Input;
use crate::io_error;
use crate::output::{Savable, Stored, storage_order};

const NAME: &str = "nd4j";

pub(crate) const FORMAT: Format =
    Format { name: NAME, extension: "bin", recognises, read: read_input, write: write_stored };

fn recognises(start: &[u8]) -> bool {
    match start {
        [0, 0, 0, rank, ..] => (1..=MAX_RANK).contains(&usize::from(*rank)),
        [0, len, rest @ ..] => {
            MODES.iter().any(|(mode, _)| rest.get(..usize::from(*len)) == Some(mode.as_bytes()))
        }
        _ => false,
    }
}

/// Reads one array, and nothing after it.
///
/// `Nd4j.empty`, which has rank 0 and no elements, is given the shape `[0]`.
///
/// # Errors
/// Fails when reading does, or the data is damaged, compressed or made of strings.
/// A stream that has already ended gives [`ErrorKind::Empty`].
#[doc(alias = "fromByteArray")]
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    read_input(&mut Input::new(NAME, &mut reader, None))
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails when writing does, the elements are complex, or the rank is over ND4J's limit of 32.
#[doc(alias = "toByteArray")]
pub fn write(mut writer: impl Write, array: impl Savable) -> Result<()> {
    write_stored(&mut writer, &array)?;
    writer.flush().map_err(|cause| io_error(NAME, cause))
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
    let BufferHeader { dtype, count } = BufferHeader::read(input, mode_len)?;
    if let Some(declared) = info.dtype.filter(|&declared| declared != dtype) {
        return Err(
            input.refuse(format_args!("the shape says {declared}, but the data says {dtype}"))
        );
    }
    input.array((dtype, Endian::Big, count), info.layout, info.start)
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
    Ok(ShapeInfo { layout, start: 0, dtype: None, is_shapeless: false })
}

fn write_stored(out: &mut dyn Write, array: &dyn Stored) -> Result<()> {
    let (dtype, layout) = array.header();
    let (Some(element), Some(word)) = (Type::of(dtype), Type::of(DType::I64)) else {
        return Err(Error::new(NAME, ErrorKind::DType, format_args!("ND4J has no {dtype}")));
    };
    if layout.rank() > MAX_RANK {
        return Err(Error::rank(NAME, layout.shape(), format_args!("at most {MAX_RANK} axes")));
    }
    let order = storage_order(layout);
    let words = shape_info::words(layout, order, element);
    let mut bytes = word.header(words.len());
    bytes.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    bytes.extend(element.header(layout.len()));
    out.write_all(&bytes)
        .and_then(|()| array.write_elements(order, Endian::Big, out))
        .map_err(|cause| io_error(NAME, cause))
}

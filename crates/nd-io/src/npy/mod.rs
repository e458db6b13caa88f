//! NumPy's `.npy` format.
//!
//! Versions 1 to 3 are read, in either byte order and memory order, as are headers from Python 2.
//! Version 1 is written, little-endian. Pickled, structured, string and date arrays are refused.
//!
//! ```
//! use nd_index::array;
//! use nd_io::npy;
//!
//! let mut bytes = Vec::new();
//! npy::write(&mut bytes, array![1.5_f32, 2.5])?;
//! assert_eq!(npy::read(bytes.as_slice())?.into_array::<f32>()?, array![1.5, 2.5]);
//! # Ok::<(), nd_index::Error>(())
//! ```

mod header;
mod literal;
mod mapped;

use std::io::{Read, Write};

use nd_index::erased::AnyView;
use nd_index::{AnyArray, DType, Layout, Result};

use self::header::Header;
pub use self::mapped::{Mapped, map};
use crate::codec::{Codec, Writer};
use crate::endian::Endian;
use crate::input::{Input, Source};
use crate::output::{Savable, buffered, lacks, storage_order, write_elements};
use crate::{Format, io_error};

const NAME: &str = Format::Npy.name();
const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The data starts at a multiple of this.
const ALIGN: usize = 64;
/// The longest header that is read. That of a numeric array needs under 2 KiB.
const MAX_HEADER: u64 = 1 << 20;

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| start.starts_with(MAGIC),
    read: |input, collector| collector.sequence(input, read_input),
    write: Writer::One(|out, array, _| write_view(out, array)),
};

/// Reads one array, and nothing after it.
///
/// # Errors
/// Fails when reading does, or the data is damaged or not a numeric array.
/// A stream that has already ended gives [`ErrorKind::Empty`](nd_index::ErrorKind::Empty).
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    Input::scope(NAME, Source::Stream(&mut reader), read_input)
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails when writing does, or the elements are `bf16`, which NumPy lacks.
pub fn write(writer: impl Write, array: impl Savable) -> Result<()> {
    buffered(NAME, writer, |out| write_view(out, array.any_view()?))
}

fn read_input(input: &mut Input<'_>) -> Result<AnyArray> {
    let (dtype, endian, layout) = read_header(input)?;
    input.array((dtype, endian, layout.len()), layout, 0)
}

fn read_header(input: &mut Input<'_>) -> Result<(DType, Endian, Layout)> {
    if input.first_field("the signature")? != *MAGIC {
        return Err(input.refuse("the data does not start with NumPy's signature"));
    }
    let len = match input.field("the version")? {
        [1, 0] => u16::from_le_bytes(input.field("the header's length")?).into(),
        [2 | 3, 0] => u32::from_le_bytes(input.field("the header's length")?).into(),
        [major, minor] => {
            return Err(input.refuse(format_args!("version {major}.{minor} is unknown")));
        }
    };
    if len > MAX_HEADER {
        return Err(
            input.refuse(format_args!("a header of {len} bytes is over the limit of {MAX_HEADER}"))
        );
    }
    let text = input.bytes(len, "the header")?;
    let header = Header::parse(input, &String::from_utf8_lossy(&text))?;
    let layout =
        Layout::contiguous(&header.shape, header.order).map_err(|why| input.refuse(why))?;
    Ok((header.dtype, header.endian, layout))
}

/// Returns all that comes before the elements.
pub(crate) fn header_of(array: AnyView<'_>) -> Result<Vec<u8>> {
    let (dtype, layout) = (array.dtype(), array.layout());
    let header = Header {
        dtype,
        endian: Endian::Little,
        order: storage_order(layout),
        shape: layout.shape().into(),
    };
    let text = header.to_text().ok_or_else(|| lacks(NAME, "NumPy", dtype))?;
    let before = MAGIC.len() + 4;
    let len = (before + text.len() + 1).next_multiple_of(ALIGN) - before;
    let text = format!("{text:0$}\n", len - 1);
    Ok([MAGIC, &[1, 0][..], &(len as u16).to_le_bytes(), text.as_bytes()].concat())
}

pub(crate) fn write_view(out: &mut dyn Write, array: AnyView<'_>) -> Result<()> {
    out.write_all(&header_of(array)?)
        .and_then(|()| write_elements(out, array, storage_order(array.layout()), Endian::Little))
        .map_err(|cause| io_error(NAME, cause))
}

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

use std::io::{Read, Write};

use nd_index::{AnyArray, Error, ErrorKind, Layout, Result};

use self::header::Header;
use crate::endian::Endian;
use crate::file::Format;
use crate::input::Input;
use crate::io_error;
use crate::output::{Savable, Stored, storage_order};

const NAME: &str = "npy";
const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The data starts at a multiple of this.
const ALIGN: usize = 64;
/// The longest header that is read. That of a numeric array needs under 2 KiB.
const MAX_HEADER: usize = 1 << 20;

pub(crate) const FORMAT: Format = Format {
    name: NAME,
    extension: "npy",
    recognises: |start| start.starts_with(MAGIC),
    read: read_input,
    write: write_stored,
};

/// Reads one array, and nothing after it.
///
/// # Errors
/// Fails when reading does, or the data is damaged or not a numeric array.
/// A stream that has already ended gives [`ErrorKind::Empty`].
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    read_input(&mut Input::new(NAME, &mut reader, None))
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails when writing does, or the elements are `bf16`, which NumPy lacks.
pub fn write(mut writer: impl Write, array: impl Savable) -> Result<()> {
    write_stored(&mut writer, &array)?;
    writer.flush().map_err(|cause| io_error(NAME, cause))
}

fn read_input(input: &mut Input<'_>) -> Result<AnyArray> {
    if input.first_field("the signature")? != *MAGIC {
        return Err(input.refuse("the data does not start with NumPy's signature"));
    }
    let len = match input.field("the version")? {
        [1, 0] => u16::from_le_bytes(input.field("the header's length")?).into(),
        [2 | 3, 0] => u32::from_le_bytes(input.field("the header's length")?) as usize,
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
    let header = Header::parse(&String::from_utf8_lossy(&text)).map_err(|why| input.refuse(why))?;
    let layout =
        Layout::contiguous(&header.shape, header.order).map_err(|why| input.refuse(why))?;
    input.array((header.dtype, header.endian, layout.len()), layout, 0)
}

fn write_stored(out: &mut dyn Write, array: &dyn Stored) -> Result<()> {
    let (dtype, layout) = array.header();
    let (order, endian) = (storage_order(layout), Endian::Little);
    let Some(text) = Header { dtype, endian, order, shape: layout.shape().into() }.to_text() else {
        let message = format_args!("NumPy has no {dtype}; cast the array to f32 first");
        return Err(Error::new(NAME, ErrorKind::DType, message));
    };
    let before = MAGIC.len() + 4;
    let len = (before + text.len() + 1).next_multiple_of(ALIGN) - before;
    let text = format!("{text:0$}\n", len - 1);
    out.write_all(&[MAGIC, &[1, 0][..], &(len as u16).to_le_bytes(), text.as_bytes()].concat())
        .and_then(|()| array.write_elements(order, endian, out))
        .map_err(|cause| io_error(NAME, cause))
}

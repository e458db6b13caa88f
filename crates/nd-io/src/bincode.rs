//! An array's serde layout, stored by bincode 2 with fixed-width, little-endian integers.
//!
//! The bytes are a version (`u32`, now 1), the dtype (`u32`), the rank and each length (`u64`), the
//! number of elements (`u64`), and the row-major elements. It holds every dtype.
//!
//! ```
//! use nd_index::array;
//! use nd_io::bincode;
//!
//! let mut bytes = Vec::new();
//! bincode::write(&mut bytes, array![[1_u8, 2]])?;
//! assert_eq!(bincode::read(bytes.as_slice())?, array![[1_u8, 2]].into());
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::io::{Read, Write};

use ::bincode::config::legacy;
use ::bincode::error::{DecodeError, EncodeError};
use nd_index::erased::AnyView;
use nd_index::{AnyArray, DType, Error, ErrorKind, Result};

use crate::codec::{Codec, Writer};
use crate::input::{Input, Source};
use crate::output::{Savable, buffered};
use crate::{Format, io_error};

const NAME: &str = Format::Bincode.name();

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| declared_len(start).is_some_and(|len| len >= start.len() as u64),
    read: |input, collector| collector.unnamed(read_input(input)?),
    write: Writer::One(|out, array, _| write_view(out, array)),
};

/// Returns the file's length, if `start` is a header that agrees with itself. There is no
/// signature, and ND4J's BinarySerde of one element starts alike but is longer.
fn declared_len(start: &[u8]) -> Option<u64> {
    let [[1, 0, 0, 0, tag, 0, 0, 0], rank, words @ ..] = start.as_chunks().0 else { return None };
    let dtype = DType::ALL.iter().find(|&&dtype| dtype as u8 == *tag)?;
    let rank = usize::try_from(u64::from_le_bytes(*rank)).ok()?;
    let count = u64::from_le_bytes(*words.get(rank)?);
    let mut shape = words[..rank].iter().map(|&len| u64::from_le_bytes(len));
    shape.try_fold(1, u64::checked_mul).filter(|&len| len == count)?;
    count.checked_mul(dtype.size() as u64)?.checked_add(8 * (rank as u64 + 3))
}

/// Reads one array, and nothing after it. Elements are read one by one, so buffer a file.
///
/// # Errors
/// Fails when reading does, or the data is damaged or of an unknown version.
/// A stream that has already ended gives [`ErrorKind::Empty`].
pub fn read(mut reader: impl Read) -> Result<AnyArray> {
    Input::scope(NAME, Source::Stream(&mut reader), read_input)
}

/// Writes one array, and flushes.
///
/// # Errors
/// Fails when writing does.
pub fn write(writer: impl Write, array: impl Savable) -> Result<()> {
    buffered(NAME, writer, |out| write_view(out, array.any_view()?))
}

fn read_input(input: &mut Input<'_>) -> Result<AnyArray> {
    let [] = input.first_field("the version")?;
    ::bincode::serde::decode_from_std_read(input, legacy()).map_err(|error| match error {
        DecodeError::Io { inner, .. } => input.failed(inner),
        DecodeError::OtherString(message) => input.refuse(message),
        other => input.refuse(format_args!("the data is damaged: {other}")),
    })
}

fn write_view(mut out: &mut dyn Write, array: AnyView<'_>) -> Result<()> {
    let written = ::bincode::serde::encode_into_std_write(array, &mut out, legacy());
    written.map(drop).map_err(|error| match error {
        EncodeError::Io { inner, .. } => io_error(NAME, inner),
        other => Error::new(NAME, ErrorKind::Format, other),
    })
}

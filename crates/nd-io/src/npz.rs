//! NumPy's `.npz` archive: a zip of `.npy` files.
//!
//! Stored and deflated members are read, of any size.
//!
//! ```
//! use std::io::Cursor;
//!
//! use nd_index::array;
//! use nd_io::npz;
//!
//! let mut bytes = Cursor::new(Vec::new());
//! npz::write_compressed(&mut bytes, [("x", array![1, 2]), ("y", array![3])])?;
//! assert_eq!(npz::read(bytes)?.get("y")?.view::<i32>()?, array![3]);
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::io::{Read, Seek, Write};
use std::mem::ManuallyDrop;

use ::zip::result::ZipError;
use ::zip::write::SimpleFileOptions;
use ::zip::{CompressionMethod, ZipWriter};
use nd_index::{Error, Result};

use crate::codec::{Codec, Writer};
use crate::input::Source;
use crate::load::read_archive;
use crate::output::{Named, Savable, WriteSeek, buffered, with_named};
use crate::{Archive, Format, excerpt, io_error, npy, zip};

const NAME: &str = Format::Npz.name();

pub(crate) const CODEC: Codec = Codec {
    recognises: zip::recognises,
    read: zip::read,
    write: Writer::Seeking(|out, arrays, options| write_named(out, arrays, options.compress)),
};

/// Reads every array, within the default
/// [decompression limit](crate::Options::decompression_limit).
///
/// # Errors
/// Fails when reading does, or the data is damaged or over the limit.
pub fn read(mut reader: impl Read + Seek) -> Result<Archive> {
    read_archive(Format::Npz, Source::Seekable(&mut reader))
}

/// Writes the arrays uncompressed, as `numpy.savez` does, and flushes.
///
/// # Errors
/// Fails when writing does, an array is `bf16`, or a name is repeated or would lead out of the
/// folder that the zip is unpacked in.
pub fn write(
    writer: impl Write + Seek,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<()> {
    with_named(NAME, arrays, |arrays| buffered(NAME, writer, |out| write_named(out, arrays, false)))
}

/// Writes the arrays deflated, as `numpy.savez_compressed` does, and flushes.
///
/// # Errors
/// Fails as [`write()`] does.
pub fn write_compressed(
    writer: impl Write + Seek,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<()> {
    with_named(NAME, arrays, |arrays| buffered(NAME, writer, |out| write_named(out, arrays, true)))
}

fn member_name(name: &str) -> Result<String> {
    let member = format!("{name}.npy");
    let why = if member.len() > usize::from(u16::MAX) {
        "is too long for a zip"
    } else if member.contains('\0') {
        "holds a NUL, where Python would cut it"
    } else if member.split(['/', '\\']).any(|part| matches!(part, "" | "..")) {
        "is not a path within the archive"
    } else {
        return Ok(member);
    };
    Err(Error::invalid(NAME, format_args!("the name {:?} {why}", excerpt(name))))
}

fn write_named(out: &mut dyn WriteSeek, arrays: &[Named<'_>], compress: bool) -> Result<()> {
    let method = if compress { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    let about = |name: &str, error: Error| error.context(format_args!("entry {:?}", excerpt(name)));
    let member = |&(name, array): &Named<'_>| {
        npy::header_of(array).map_err(|error| about(name, error)).and_then(|_| member_name(name))
    };
    let members: Vec<_> = arrays.iter().map(member).collect::<Result<_>>()?;

    let failed = |cause: ZipError| io_error(NAME, cause.into());
    // If it were dropped after a failure, it would finish a partial zip or print to stderr.
    let mut zip = ManuallyDrop::new(ZipWriter::new(out));
    for (&(name, array), member) in arrays.iter().zip(members) {
        // Half of the 32-bit range leaves room for the header, and for deflate's worst case.
        let is_large = array.layout().len() >= (1 << 31) / array.dtype().size();
        let options = SimpleFileOptions::default().compression_method(method).large_file(is_large);
        zip.start_file(member, options).map_err(failed)?;
        npy::write_view(&mut *zip, array).map_err(|error| about(name, error))?;
    }
    ManuallyDrop::into_inner(zip).finish().map(drop).map_err(failed)
}

//! The arrays in the zip that DL4J's `ModelSerializer` writes.
//!
//! They are `coefficients`, which is all the parameters in one row, and if the model has them,
//! `updaterState` and the [normalizer](super::normalizer)'s, such as `normalizer.mean`. The
//! network's description is not read.

use std::io::{Read, Seek};

use nd_index::Result;

use crate::codec::{Codec, Writer};
use crate::input::Source;
use crate::load::read_archive;
use crate::{Archive, Format, zip};

/// Only its members tell a model from an npz, so any zip starts as an npz if those are read.
pub(crate) const CODEC: Codec = Codec {
    recognises: |start| !cfg!(feature = "npz") && zip::recognises(start),
    read: zip::read,
    write: Writer::None,
};

/// Reads every array, within the default
/// [decompression limit](crate::Options::decompression_limit).
///
/// # Errors
/// Fails when reading does, or the data is damaged or over the limit.
pub fn read(mut reader: impl Read + Seek) -> Result<Archive> {
    read_archive(Format::Dl4jModel, Source::Seekable(&mut reader))
}

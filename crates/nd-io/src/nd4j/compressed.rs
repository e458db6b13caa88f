//! A compressed buffer, in the binary stream or in BinarySerde.

use std::io::Read;

use flate2::read::GzDecoder;
use nd_index::{AnyArray, DType, Result};

use super::buffer::BufferHeader;
use super::shape_info::ShapeInfo;
use super::types::Type;
use crate::endian::Endian;
use crate::excerpt;
use crate::input::{Input, Source};

/// No buffer's header is longer than this.
const MAX_HEADER: u64 = 64;

/// What precedes the payload.
pub(super) struct Descriptor {
    pub(super) codec: String,
    pub(super) payload_bytes: i64,
    pub(super) original_bytes: i64,
    pub(super) count: i64,
    /// That of the original type. Releases before 1.0.0-beta4 do not give it.
    pub(super) ordinal: Option<i32>,
}

impl Descriptor {
    /// Reads the payload, as the array that `info` describes.
    pub(super) fn read(self, input: &mut Input<'_>, info: ShapeInfo) -> Result<AnyArray> {
        let sizes =
            (self.payload_bytes.try_into(), self.original_bytes.try_into(), self.count.try_into());
        let (Ok(packed), Ok(original), Ok(count)): (
            Result<u64, _>,
            Result<u64, _>,
            Result<usize, _>,
        ) = sizes
        else {
            return Err(input.refuse("a compressed buffer has a negative size"));
        };
        match self.codec.as_str() {
            "GZIP" => read_gzip(input, packed, original, info),
            // Its payload's size is given as 0.
            "NOOP" => {
                let has_size = |dtype: &DType| {
                    (count as u64).checked_mul(dtype.size() as u64) == Some(original)
                };
                let dtype = match self.ordinal {
                    Some(ordinal) => Type::at(ordinal).map(|row| row.dtype),
                    None => [DType::F64, DType::F32, DType::F16].into_iter().find(has_size),
                };
                let dtype =
                    dtype.ok_or_else(|| input.refuse("a compressed buffer has no known type"))?;
                info.read_data(input, (dtype, Endian::Little, count))
            }
            codec => Err(input.refuse(format_args!(
                "the array is compressed by {:?}; only GZIP and NOOP can be read",
                excerpt(codec)
            ))),
        }
    }
}

/// The payload is a whole buffer of the binary stream, with its header.
fn read_gzip(
    input: &mut Input<'_>,
    packed: u64,
    original: u64,
    info: ShapeInfo,
) -> Result<AnyArray> {
    let (format, allowance) = (input.format, input.allowance);
    input.check_room(packed, "the compressed data")?;
    allowance.claim_deflated(format, packed, original)?;
    let most = original.saturating_add(MAX_HEADER);
    let known = input.remaining().map(|_| most);
    let mut payload = input.by_ref().take(packed);
    let mut unpacked = GzDecoder::new(&mut payload).take(most);
    let mut inner = Input::new(format, Source::Stream(&mut unpacked), known, allowance);

    let mode_len = inner.field("the compressed buffer's header")?;
    let BufferHeader::Plain { dtype, count } = BufferHeader::read(&mut inner, mode_len)? else {
        return Err(inner.refuse("the buffer is compressed twice"));
    };
    let array = info.read_data(&mut inner, (dtype, Endian::Big, count))?;
    inner.expect_end()?;
    drop(unpacked);
    let left = payload.limit();
    input.skip(left, "the compressed data").map(|()| array)
}

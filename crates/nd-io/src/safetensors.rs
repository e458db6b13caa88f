//! Hugging Face's safetensors.
//!
//! It holds every dtype but `Complex64`. Floats of 8 bits or fewer are refused, and do not block
//! the other entries. Arrays are written row-major, the widest elements first so that each is
//! aligned.
//!
//! ```
//! use nd_index::{array, bf16};
//! use nd_io::safetensors;
//!
//! let (weight, mut bytes) = (array![[1.0, 2.0]].cast::<bf16>(), Vec::new());
//! safetensors::write(&mut bytes, [("weight", &weight)])?;
//! assert_eq!(safetensors::read(bytes.as_slice())?.get("weight")?.view::<bf16>()?, weight);
//! # Ok::<(), nd_index::Error>(())
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Read, Write};

use ::safetensors::Dtype;
use ::safetensors::tensor::{Metadata, TensorInfo};
use nd_index::{DType, Error, ErrorKind, Layout, Order, Result};

use crate::codec::{Codec, Writer};
use crate::collector::Collector;
use crate::endian::Endian;
use crate::input::{Input, Source};
use crate::load::read_archive;
use crate::output::{Named, Savable, buffered, lacks, with_named, write_elements};
use crate::{Archive, Format, io_error};

const NAME: &str = Format::Safetensors.name();
/// The format's own limit on the header, in bytes.
const MAX_HEADER: u64 = 100_000_000;

const TYPES: [(DType, Dtype); 14] = [
    (DType::Bool, Dtype::BOOL),
    (DType::I8, Dtype::I8),
    (DType::I16, Dtype::I16),
    (DType::I32, Dtype::I32),
    (DType::I64, Dtype::I64),
    (DType::U8, Dtype::U8),
    (DType::U16, Dtype::U16),
    (DType::U32, Dtype::U32),
    (DType::U64, Dtype::U64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::Complex32, Dtype::C64),
];

pub(crate) const CODEC: Codec = Codec {
    recognises: |start| match start {
        [_, _, _, _, 0, 0, 0, 0, header @ ..] => header.trim_ascii_start().starts_with(b"{"),
        _ => false,
    },
    read: collect,
    write: Writer::Many(|out, arrays, options| write_named(out, arrays, &options.metadata)),
};

/// Reads every array, and nothing after them.
///
/// # Errors
/// Fails when reading does, or the data is damaged.
pub fn read(mut reader: impl Read) -> Result<Archive> {
    read_archive(Format::Safetensors, Source::Stream(&mut reader))
}

/// Writes the arrays, and flushes.
///
/// # Errors
/// Fails when writing does, an array is `Complex64`, or a name is repeated or `__metadata__`.
pub fn write(
    writer: impl Write,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
) -> Result<()> {
    with_named(NAME, arrays, |arrays| {
        buffered(NAME, writer, |out| write_named(out, arrays, &BTreeMap::new()))
    })
}

fn check_header_len(len: u64) -> Result<()> {
    let message = format_args!("a header of {len} bytes is over the limit of {MAX_HEADER}");
    if len > MAX_HEADER { Err(Error::new(NAME, ErrorKind::Format, message)) } else { Ok(()) }
}

fn collect(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    let len = u64::from_le_bytes(input.first_field("the header's length")?);
    check_header_len(len)?;
    // This also checks that the tensors follow one another, each of the size that its shape gives.
    let metadata: Metadata = serde_json::from_slice(&input.bytes(len, "the header")?)
        .map_err(|cause| input.refuse(format_args!("the header is invalid: {cause}")))?;
    input.check_room(metadata.data_len() as u64, "the tensors")?;

    collector.archive.metadata = metadata.metadata().clone().into_iter().flatten().collect();
    let mut tensors = Vec::from_iter(metadata.tensors());
    tensors.sort_by(|a, b| (a.1.data_offsets, &a.0).cmp(&(b.1.data_offsets, &b.0)));
    for (name, TensorInfo { dtype, shape, data_offsets: (start, end) }) in tensors {
        match TYPES.iter().find(|(_, theirs)| theirs == dtype) {
            Some(&(dtype, _)) if collector.wants(&name) => {
                let layout =
                    Layout::contiguous(shape, Order::C).map_err(|why| input.refuse(why))?;
                collector
                    .put(&name, input.array((dtype, Endian::Little, layout.len()), layout, 0))?;
                continue;
            }
            Some(_) => collector.pass(&name)?,
            None => {
                collector.put(&name, Err(input.refuse_elements(format_args!("{dtype} floats"))))?
            }
        }
        input.skip((end - start) as u64, "the tensors")?;
    }
    Ok(())
}

fn write_named(
    out: &mut dyn Write,
    arrays: &[Named<'_>],
    texts: &BTreeMap<String, String>,
) -> Result<()> {
    let mut arrays = arrays.to_vec();
    arrays.sort_by_key(|(_, array)| Reverse(array.dtype().size()));
    let (mut tensors, mut end) = (Vec::new(), 0_usize);
    for &(name, array) in &arrays {
        if name == "__metadata__" {
            return Err(Error::invalid(NAME, format_args!("the name {name:?} is reserved")));
        }
        let Some(&(ours, dtype)) = TYPES.iter().find(|(ours, _)| *ours == array.dtype()) else {
            return Err(lacks(NAME, NAME, array.dtype()).context(format_args!("entry {name:?}")));
        };
        let (start, shape) = (end, array.layout().shape().to_vec());
        end = start.saturating_add(array.layout().len().saturating_mul(ours.size()));
        tensors.push((name.into(), TensorInfo { dtype, shape, data_offsets: (start, end) }));
    }
    let too_large = |cause: &dyn std::fmt::Display| Error::new(NAME, ErrorKind::TooLarge, cause);
    let metadata = Metadata::new(None, tensors).map_err(|cause| too_large(&cause))?;
    let mut header = serde_json::to_vec(&metadata).map_err(|cause| too_large(&cause))?;
    if !texts.is_empty() {
        // The library would write them in an order that changes from run to run.
        let texts = serde_json::to_string(texts).map_err(|cause| too_large(&cause))?;
        let comma = if arrays.is_empty() { "" } else { "," };
        header.splice(1..1, format!("\"__metadata__\":{texts}{comma}").into_bytes());
    }
    header.resize(header.len().next_multiple_of(8), b' ');
    check_header_len(header.len() as u64)?;

    let mut write = || {
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        arrays
            .iter()
            .try_for_each(|&(_, array)| write_elements(out, array, Order::C, Endian::Little))
    };
    write().map_err(|cause| io_error(NAME, cause))
}

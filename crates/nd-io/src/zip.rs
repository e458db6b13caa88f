//! Reading the arrays in a zip, be it NumPy's or DL4J's.

use std::io::{Cursor, Read, SeekFrom};

use ::zip::result::ZipError;
use ::zip::{CompressionMethod, ZipArchive};
use nd_index::{Error, ErrorKind, Result};

use crate::archive::stem;
use crate::codec::{Codec, signature};
use crate::collector::Collector;
use crate::input::{Allowance, Input, ReadSeek, Source};
use crate::{Format, excerpt, io_error, read_error, some_names};

/// The formats that a member may be in.
const MEMBERS: &[(Format, &Codec)] = &[
    #[cfg(feature = "npy")]
    (Format::Npy, &crate::npy::CODEC),
    #[cfg(feature = "nd4j")]
    (Format::Normalizer, &crate::nd4j::normalizer::CODEC),
    #[cfg(feature = "nd4j")]
    (Format::MultiDataSet, &crate::nd4j::dataset::MULTI_CODEC),
    #[cfg(feature = "nd4j")]
    (Format::DataSet, &crate::nd4j::dataset::CODEC),
    #[cfg(feature = "nd4j")]
    (Format::Nd4j, &crate::nd4j::CODEC),
];

/// The members of a DL4J model that hold arrays.
pub(crate) const MODEL_MEMBERS: [&str; 3] =
    ["coefficients.bin", "updaterState.bin", "normalizer.bin"];

pub(crate) fn recognises(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

pub(crate) fn failed(format: &'static str, cause: ZipError) -> Error {
    match cause {
        ZipError::Io(cause) if cause.raw_os_error().is_some() => io_error(format, cause),
        cause => Error::new(format, ErrorKind::Format, &cause).with_source(cause),
    }
}

pub(crate) fn read(input: &mut Input<'_>, collector: &mut Collector<'_>) -> Result<()> {
    let (format, allowance) = (input.format, input.allowance);
    let mut reader = Reader { format, allowance, collector };
    match input.seekable() {
        Some(source) => reader.read(source)?,
        None => reader.read(&mut Cursor::new(input.rest()?))?,
    }
    input.skip_rest()
}

struct Reader<'a, 'c> {
    format: &'static str,
    allowance: &'a Allowance,
    collector: &'a mut Collector<'c>,
}

impl Reader<'_, '_> {
    fn refuse(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.format, ErrorKind::Format, message)
    }

    fn read(&mut self, source: &mut dyn ReadSeek) -> Result<()> {
        let format = self.format;
        let failed = |cause| failed(format, cause);
        let mut room = source.seek(SeekFrom::End(0)).map_err(|cause| io_error(format, cause))?;
        let mut zip = ZipArchive::new(source).map_err(failed)?;
        if zip.has_duplicate_names() {
            return Err(self.refuse("two members of the zip have one name"));
        }
        let names = zip.file_names().map(|name| name.map(String::from));
        let names: Vec<_> = names.collect::<Result<_, _>>().map_err(failed)?;
        let mut others = Vec::new();
        for (index, name) in names.iter().enumerate() {
            if MODEL_MEMBERS.contains(&name.as_str()) {
                self.collector.archive.format = Format::Dl4jModel;
            }
            let mut member = zip.by_index(index).map_err(failed)?;
            let (packed, len) = (member.compressed_size(), member.size());
            // Members that overlap could make a small file stand for any amount of data.
            let left = room.checked_sub(packed);
            room = left.ok_or_else(|| self.refuse("the members are larger than the zip"))?;
            let is_stored = member.compression() == CompressionMethod::Stored;
            let sizes =
                if is_stored { Sizes::Stored(packed) } else { Sizes::Deflated { packed, len } };
            let is_filler = member.is_dir() || name.starts_with("__MACOSX/");
            let is_array = !is_filler && self.member(name, &mut member, sizes)?;
            others.extend((!is_filler && !is_array).then_some(name.as_str()));
        }
        if others.is_empty() {
            return Ok(());
        }
        let listed = some_names(others.iter().copied());
        if self.collector.is_empty() && self.collector.archive.format != Format::Dl4jModel {
            return Err(self.refuse(format_args!("the zip holds no arrays, only {listed}")));
        }
        self.collector
            .archive
            .notes
            .push(format!("these members are not arrays, and are left out: {listed}"));
        Ok(())
    }

    /// Reads a member's arrays, and tells whether it is in a format that has some.
    fn member(&mut self, name: &str, member: &mut dyn Read, sizes: Sizes) -> Result<bool> {
        let about = |error: Error| error.context(format_args!("entry {:?}", excerpt(stem(name))));
        let start = signature(member);
        let start = start.map_err(|cause| about(read_error(self.format, cause)))?;
        let is_promised =
            name.ends_with(".npy") || MODEL_MEMBERS.contains(&name) && !start.is_empty();
        let (format, codec) = match MEMBERS.iter().find(|(_, codec)| (codec.recognises)(&start)) {
            Some(&member) => member,
            // DL4J 0.7 kept its normalizer as a Java object.
            None if is_promised && !start.starts_with(b"\xac\xed") => {
                return Err(about(self.refuse("the content is not an array")));
            }
            None => return Ok(false),
        };
        if !format.is_archive() && !self.collector.wants(stem(name)) {
            return self.collector.pass(stem(name)).map(|()| true);
        }
        let len = match sizes {
            Sizes::Stored(len) => len,
            Sizes::Deflated { packed, len } => {
                self.allowance.claim_deflated(self.format, packed, len).map_err(about)?;
                len
            }
        };
        // One more byte shows a member that is longer than it says.
        let mut stream = start.chain(member).take(len.saturating_add(1));
        let mut input =
            Input::new(self.format, Source::Stream(&mut stream), Some(len), self.allowance);
        self.collector.member = Some(stem(name).into());
        match (codec.read)(&mut input, self.collector) {
            Err(error) if error.kind() == &ErrorKind::DType => {
                self.collector.put(stem(name), Err(error))?
            }
            result => result.and_then(|()| input.expect_end()).map_err(about)?,
        }
        Ok(true)
    }
}

#[derive(Clone, Copy)]
enum Sizes {
    Stored(u64),
    Deflated { packed: u64, len: u64 },
}

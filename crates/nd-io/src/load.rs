//! Loading a file in whatever format it is.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use nd_index::During;
use nd_index::{AnyArray, Result};

use crate::codec::signature;
use crate::collector::{Collector, Want};
use crate::input::{Allowance, Input, Origin, Source};
use crate::{Archive, Format, Options, io_error};

/// Reads the array in a file, whose format, dtype and byte order are told from its content.
///
/// The elements stay in the order that they were stored in, so a column-major file gives a
/// column-major array.
///
/// # Errors
/// Fails when the file cannot be read, is in no known format, is damaged, or does not hold exactly
/// one array. A table with columns of text, or an animated picture, holds more.
#[doc(alias("readBinary", "readNpy", "createFromNpyFile", "loadtxt", "imread"))]
pub fn load(path: impl AsRef<Path>) -> Result<AnyArray> {
    Options::new().load(path)
}

/// Reads every array in a file, with its name.
///
/// # Errors
/// Fails when the file cannot be read, is in no known format, or is damaged. An entry that is not
/// numeric is no error: see [`Archive::refused`].
#[doc(alias("createFromNpzFile", "load_file"))]
pub fn load_all(path: impl AsRef<Path>) -> Result<Archive> {
    Options::new().load_all(path)
}

/// Reads the array with this name. The others in a zip or a safetensors file are not read.
///
/// # Errors
/// Fails as [`load_all`] does, and when there is no such array or it is not numeric.
pub fn load_entry(path: impl AsRef<Path>, name: &str) -> Result<AnyArray> {
    Options::new().entry(name).load(path)
}

impl Options {
    /// As [`load`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<AnyArray> {
        self.open(path.as_ref(), Want::Only).map(only)
    }

    /// As [`load_all`], with these settings.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn load_all(&self, path: impl AsRef<Path>) -> Result<Archive> {
        self.open(path.as_ref(), Want::All)
    }

    /// As [`load`], from the rest of a stream. A zip is first read whole into memory.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn read(&self, mut reader: impl Read) -> Result<AnyArray> {
        self.read_stream(&mut self.progress.watch(&mut reader), Want::Only).map(only)
    }

    /// As [`load_all`], from the rest of a stream. A zip is first read whole into memory.
    ///
    /// # Errors
    /// Fails as that does.
    pub fn read_all(&self, mut reader: impl Read) -> Result<Archive> {
        self.read_stream(&mut self.progress.watch(&mut reader), Want::All)
    }

    fn open(&self, path: &Path, want: Want<'_>) -> Result<Archive> {
        let read = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let mut reader = BufReader::new(self.progress.watch(&file));
            if !metadata.is_file() {
                return Ok(self.read_stream(&mut reader, want));
            }
            let start = signature(&mut &file)?;
            (&file).rewind()?;
            let origin = Origin { file: &file, len: metadata.len(), progress: &self.progress };
            Ok(self.read_source(&start, Source::Seekable(&mut reader), Some(origin), want))
        };
        let archive = read().unwrap_or_else(|cause| Err(io_error("load", cause)));
        archive.map_err(|error| error.context(format_args!("{path:?}"))).during("load")
    }

    fn read_stream(&self, reader: &mut dyn Read, want: Want<'_>) -> Result<Archive> {
        let start = signature(reader).map_err(|cause| io_error("read", cause))?;
        self.read_source(&start, Source::Stream(&mut start.chain(reader)), None, want)
    }

    fn read_source(
        &self,
        start: &[u8],
        source: Source<'_>,
        origin: Option<Origin<'_>>,
        want: Want<'_>,
    ) -> Result<Archive> {
        let format = self.format.map_or_else(|| Format::detect(start), Ok)?;
        let allowance = Allowance::new(self.decompression_limit);
        let mut input =
            Input::new(format.name(), source, origin.map(|origin| origin.len), &allowance);
        input.origin = origin;
        let archive = self.collect(format, &mut input, want)?;
        input.expect_end().map(|()| archive)
    }

    /// Reads what `input` holds in `format`, and nothing after it.
    pub(crate) fn collect(
        &self,
        format: Format,
        input: &mut Input<'_>,
        want: Want<'_>,
    ) -> Result<Archive> {
        let mut collector =
            Collector::new(format, self, self.entry.as_deref().map_or(want, Want::Named));
        (format.codec()?.read)(input, &mut collector)?;
        collector.finish()
    }
}

/// Reads an archive in `format`, with the default settings.
pub(crate) fn read_archive(format: Format, source: Source<'_>) -> Result<Archive> {
    Input::scope(format.name(), source, |input| Options::new().collect(format, input, Want::All))
}

fn only(archive: Archive) -> AnyArray {
    archive.into_iter().next().expect("the collector found exactly one array").1
}

//! Reading from a stream without trusting the sizes that it declares.

mod allowance;
mod elements;
mod file;

use std::fmt::Display;
use std::io::{self, Read, Seek};

use nd_index::{Error, ErrorKind, Result};

pub(crate) use self::allowance::Allowance;
pub(crate) use self::file::Origin;
use crate::{Options, read_error};

pub(crate) trait ReadSeek: Read + Seek {}

impl<R: Read + Seek> ReadSeek for R {}

pub(crate) enum Source<'a> {
    Stream(&'a mut dyn Read),
    Seekable(&'a mut dyn ReadSeek),
}

/// A stream in some format. It never reads more than it is asked for.
pub(crate) struct Input<'a> {
    pub(crate) format: &'static str,
    source: Source<'a>,
    /// The byte that `at_end` found.
    peeked: Option<u8>,
    /// The number of bytes left, if that is known.
    remaining: Option<u64>,
    pub(crate) allowance: &'a Allowance,
    /// The file that the source reads from its start, if it is one.
    pub(crate) origin: Option<Origin<'a>>,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match (buffer.first_mut(), self.peeked, &mut self.source) {
            (None, ..) => 0,
            (Some(first), Some(byte), _) => {
                (*first, self.peeked) = (byte, None);
                1
            }
            (_, _, Source::Stream(reader)) => reader.read(buffer)?,
            (_, _, Source::Seekable(reader)) => reader.read(buffer)?,
        };
        self.remaining = self.remaining.map(|left| left.saturating_sub(count as u64));
        Ok(count)
    }
}

impl<'a> Input<'a> {
    pub(crate) fn new<'s: 'a>(
        format: &'static str,
        source: Source<'s>,
        len: Option<u64>,
        allowance: &'a Allowance,
    ) -> Self {
        #[allow(clippy::needless_match, reason = "wrapping it again shortens the lifetime")]
        let source = match source {
            Source::Stream(reader) => Source::Stream(reader),
            Source::Seekable(reader) => Source::Seekable(reader),
        };
        Self { format, source, peeked: None, remaining: len, allowance, origin: None }
    }

    /// Has `read` take from a source of unknown length, with the default decompression limit.
    pub(crate) fn scope<T>(
        format: &'static str,
        source: Source<'_>,
        read: impl FnOnce(&mut Input<'_>) -> Result<T>,
    ) -> Result<T> {
        let allowance = Allowance::new(Options::DEFAULT_DECOMPRESSION_LIMIT);
        read(&mut Input::new(format, source, None, &allowance))
    }

    pub(crate) fn remaining(&self) -> Option<u64> {
        self.remaining
    }

    /// Returns the source, if it can seek. Nothing may have been read.
    pub(crate) fn seekable(&mut self) -> Option<&mut dyn ReadSeek> {
        match &mut self.source {
            Source::Stream(_) => None,
            Source::Seekable(reader) => Some(*reader),
        }
    }

    /// Returns the error for content that cannot be read.
    pub(crate) fn refuse(&self, message: impl Display) -> Error {
        Error::new(self.format, ErrorKind::Format, message)
    }

    /// Returns the error for an array that holds `what`, such as strings.
    pub(crate) fn refuse_elements(&self, what: impl Display) -> Error {
        let message = format_args!("the array holds {what}, which cannot be read");
        Error::new(self.format, ErrorKind::DType, message)
    }

    /// Returns the error for a failed read.
    pub(crate) fn failed(&self, cause: io::Error) -> Error {
        read_error(self.format, cause)
    }

    /// Fills as much of `buffer` as the stream allows, and returns how much that was.
    pub(crate) fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(self.failed(error)),
            }
        }
        Ok(filled)
    }

    pub(crate) fn at_end(&mut self) -> Result<bool> {
        let (mut byte, remaining) = ([0], self.remaining);
        let is_end = self.fill(&mut byte)? == 0;
        (self.peeked, self.remaining) = ((!is_end).then_some(byte[0]), remaining);
        Ok(is_end)
    }

    /// Fails unless the stream has ended. That is also when a decompressor checks its sum.
    pub(crate) fn expect_end(&mut self) -> Result<()> {
        if self.at_end()? { Ok(()) } else { Err(self.refuse("more data follows the last array")) }
    }

    fn ends_within(&self, what: &str) -> Error {
        self.refuse(format_args!("the data ends within {what}"))
    }

    /// Fails if fewer than `len` bytes are known to be left. `what` names them, for errors.
    pub(crate) fn check_room(&self, len: u64, what: &str) -> Result<()> {
        if self.remaining.is_some_and(|left| left < len) {
            Err(self.ends_within(what))
        } else {
            Ok(())
        }
    }

    /// Reads a field of fixed size.
    pub(crate) fn field<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        if self.fill(&mut bytes)? == N { Ok(bytes) } else { Err(self.ends_within(what)) }
    }

    /// Like [`field`](Self::field), where the stream may rightly have ended.
    pub(crate) fn first_field<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        if self.at_end()? {
            return Err(Error::new(self.format, ErrorKind::Empty, "the stream has no more arrays"));
        }
        self.field(what)
    }

    /// Reads a field of `len` bytes. Memory is taken only as they arrive.
    pub(crate) fn bytes(&mut self, len: u64, what: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let count = self.take(len).read_to_end(&mut bytes).map_err(|cause| self.failed(cause))?;
        if count as u64 == len { Ok(bytes) } else { Err(self.ends_within(what)) }
    }

    /// Reads all that is left.
    pub(crate) fn rest(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let reserved = bytes.try_reserve_exact(self.remaining.unwrap_or(0) as usize);
        reserved.map_err(|cause| Error::new(self.format, ErrorKind::TooLarge, cause))?;
        self.read_to_end(&mut bytes).map(|_| bytes).map_err(|cause| self.failed(cause))
    }

    /// Passes over `len` bytes.
    pub(crate) fn skip(&mut self, len: u64, what: &str) -> Result<()> {
        self.check_room(len, what)?;
        let skipped = match (&mut self.source, &mut self.remaining, self.peeked) {
            (Source::Seekable(reader), Some(left), None) => {
                *left -= len;
                reader.seek_relative(len as i64).map(|()| len)
            }
            _ => io::copy(&mut self.take(len), &mut io::sink()),
        };
        if skipped.map_err(|cause| self.failed(cause))? == len {
            Ok(())
        } else {
            Err(self.ends_within(what))
        }
    }

    /// Passes over all that is left.
    pub(crate) fn skip_rest(&mut self) -> Result<()> {
        let skipped = match &mut self.source {
            Source::Seekable(reader) => reader.seek(io::SeekFrom::End(0)),
            Source::Stream(reader) => io::copy(reader, &mut io::sink()),
        };
        (self.peeked, self.remaining) = (None, Some(0));
        skipped.map(drop).map_err(|cause| self.failed(cause))
    }
}

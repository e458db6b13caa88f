//! Reading a large array from a file on several threads, which share its copying and page faults.

use std::fs::File;
use std::io::{self, Seek};
use std::sync::OnceLock;

use nd_index::DType;
use nd_index::threads::split_mut;

use super::elements::CHUNK;
use crate::endian::Endian;
use crate::progress::Progress;

/// The regular file that an input is.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub(crate) file: &'a File,
    pub(crate) len: u64,
    pub(crate) progress: &'a Progress,
}

impl Origin<'_> {
    /// Tells whether this many bytes are better read by [`read`](Self::read) than from the stream.
    pub(super) fn suits(bytes: u128) -> bool {
        cfg!(unix) && bytes >= 4 * CHUNK as u128
    }

    /// Fills `bytes` with elements, from `remaining` bytes before the end. The stream does not move.
    pub(super) fn read(
        &self,
        remaining: u64,
        (dtype, endian): (DType, Endian),
        bytes: &mut [u8],
    ) -> io::Result<()> {
        let (failure, work) = (OnceLock::new(), bytes.len());
        // What the stream has buffered is counted already.
        let counted = { self.file }.stream_position()?;
        let mut chunks: Vec<_> =
            (self.len - remaining..).step_by(CHUNK).zip(bytes.chunks_mut(CHUNK)).collect();
        split_mut(&mut chunks, 1, work, |_, chunks| {
            for (offset, chunk) in chunks {
                if let Err(cause) = read_at(self.file, chunk, *offset) {
                    return drop(failure.set(cause));
                }
                endian.convert(dtype, chunk);
                let ahead = counted.saturating_sub(*offset) as usize;
                self.progress.report(chunk.len().saturating_sub(ahead));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

//! What each format provides.

use std::io::{self, Read};

use nd_index::Result;
use nd_index::erased::AnyView;

use crate::Options;
use crate::collector::Collector;
use crate::input::Input;
use crate::output::{Named, WriteSeek};

/// How many leading bytes are enough to tell the formats apart.
const SIGNATURE: u64 = 1024;

/// How a format is recognised, read and written.
pub(crate) struct Codec {
    /// Tells whether a file that starts with these bytes is in this format.
    pub(crate) recognises: fn(&[u8]) -> bool,
    pub(crate) read: fn(&mut Input<'_>, &mut Collector<'_>) -> Result<()>,
    pub(crate) write: Writer,
}

pub(crate) enum Writer {
    None,
    One(fn(&mut dyn std::io::Write, AnyView<'_>, &Options) -> Result<()>),
    Many(fn(&mut dyn std::io::Write, &[Named<'_>], &Options) -> Result<()>),
    /// It takes many arrays, and goes back over what it has written.
    Seeking(fn(&mut dyn WriteSeek, &[Named<'_>], &Options) -> Result<()>),
}

/// Reads the bytes that a format is told from.
pub(crate) fn signature(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(SIGNATURE as usize);
    reader.take(SIGNATURE).read_to_end(&mut start).map(|_| start)
}

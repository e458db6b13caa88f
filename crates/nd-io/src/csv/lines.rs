//! From bytes to lines of text, a block at a time.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding};
use nd_index::{Error, ErrorKind, Result};

use super::{NAME, refuse};
use crate::input::Input;

/// How many bytes are decoded at a time.
const BLOCK: usize = 256 << 10;
/// The longest line end, `\r\r\n`, comes of translating `\n` twice.
const LINE_END: usize = 3;

pub(super) struct Lines<'a, 'i> {
    input: &'a mut Input<'i>,
    block: Vec<u8>,
    /// There is none while the text is ASCII, which is the same in all encodings.
    decoder: Option<Decoder>,
    text: String,
    /// Where the next line starts in `text`.
    start: usize,
    has_ended: bool,
    /// The number of the last line given, counted from 1.
    number: u64,
}

/// Returns the encoding of a block that is not all ASCII.
fn encoding_of(block: &[u8], is_last: bool) -> &'static Encoding {
    Encoding::for_bom(block).map(|(encoding, _)| encoding).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(block, is_last);
        detector.guess(None, Utf8Detection::Allow)
    })
}

impl<'a, 'i> Lines<'a, 'i> {
    pub(super) fn new(input: &'a mut Input<'i>) -> Self {
        let block = Vec::new();
        Self {
            input,
            block,
            decoder: None,
            text: String::new(),
            start: 0,
            has_ended: false,
            number: 0,
        }
    }

    /// Returns the next line, without its end, and its number.
    pub(super) fn next_line(&mut self) -> Result<Option<(u64, &str)>> {
        let mut len = 0;
        loop {
            let rest = &self.text.as_bytes()[self.start + len..];
            let found = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            len += found;
            if self.has_ended || found + LINE_END <= rest.len() {
                break;
            }
            self.read_block()?;
        }
        let (line, rest) = self.text[self.start..].split_at(len);
        self.start += len
            + match rest.as_bytes() {
                [] if line.is_empty() => return Ok(None),
                [] => 0,
                [b'\r', b'\r', b'\n', ..] => 3,
                [b'\r', b'\n', ..] => 2,
                _ => 1,
            };
        self.number += 1;
        Ok(Some((self.number, line)))
    }

    /// Reads up to `len` more bytes into the block.
    fn extend_block(&mut self, len: usize) -> Result<()> {
        use std::io::Read;
        let count = self.input.take(len as u64).read_to_end(&mut self.block);
        self.has_ended = count.map_err(|cause| self.input.failed(cause))? < len;
        Ok(())
    }

    fn read_block(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.start));
        self.block.clear();
        self.extend_block(BLOCK)?;
        if self.decoder.is_none() && !self.block.is_ascii() {
            // The first letter that tells anything may be the block's last.
            if !self.has_ended {
                self.extend_block(BLOCK / 4)?;
            }
            self.decoder =
                Some(encoding_of(&self.block, self.has_ended).new_decoder_with_bom_removal());
        }
        // No encoding takes under a third of the bytes that UTF-8 does.
        let reserved = self.text.try_reserve(3 * self.block.len() + 16);
        reserved.map_err(|cause| Error::new(NAME, ErrorKind::TooLarge, cause))?;
        let Some(decoder) = &mut self.decoder else {
            self.text.push_str(str::from_utf8(&self.block).expect("it is ASCII"));
            return Ok(());
        };
        let (outcome, _) = decoder.decode_to_string_without_replacement(
            &self.block,
            &mut self.text,
            self.has_ended,
        );
        if outcome == DecoderResult::InputEmpty {
            return Ok(());
        }
        let line = self.number + 1 + self.text.matches('\n').count() as u64;
        let name = decoder.encoding().name();
        Err(refuse(format_args!(
            "line {line} is not {name}, as the lines above it are; save the file as UTF-8"
        )))
    }
}

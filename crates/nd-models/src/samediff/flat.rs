//! FlatBuffers tables, checked as they are read.

use std::cell::RefCell;

use flatbuffers::{InvalidFlatbuffer, Verifier, VerifierOptions, field_index_to_field_offset};
use nd_index::{Error, Result};

use super::refusal;

/// Tables may share their contents, so reading stops after this many times the file's size.
const MAX_EXPANSION: usize = 8;
/// The longest name, in bytes.
const MAX_TEXT: usize = 1024;

/// Returns what `read` makes of a file's root table.
pub(super) fn with_root<T>(
    bytes: &[u8],
    read: impl FnOnce(Table<'_, '_>) -> Result<T>,
) -> Result<T> {
    let options = VerifierOptions {
        max_tables: usize::MAX,
        max_apparent_size: bytes.len().saturating_mul(MAX_EXPANSION),
        ..VerifierOptions::default()
    };
    let file = File { bytes, verifier: RefCell::new(Verifier::new(&options, bytes)) };
    read(file.table(0)?)
}

fn damaged(cause: InvalidFlatbuffer) -> Error {
    let reason = match cause {
        InvalidFlatbuffer::ApparentSizeTooLarge => "its parts add up to far more than its size",
        InvalidFlatbuffer::Unaligned { .. } => "an offset is not aligned",
        _ => "an offset leads outside it",
    };
    refusal(format_args!("the SameDiff file is damaged or cut short: {reason}")).with_source(cause)
}

struct File<'b> {
    bytes: &'b [u8],
    verifier: RefCell<Verifier<'b, 'b>>,
}

impl<'b> File<'b> {
    fn bytes(&self, start: usize, len: usize) -> Result<&'b [u8]> {
        self.verifier.borrow_mut().range_in_buffer(start, len).map_err(damaged)?;
        Ok(&self.bytes[start..][..len])
    }

    fn word(&self, position: usize) -> Result<usize> {
        Ok(self.verifier.borrow_mut().get_uoffset(position).map_err(damaged)? as usize)
    }

    /// Returns where the offset at `position` leads.
    fn follow(&self, position: usize) -> Result<usize> {
        Ok(position.saturating_add(self.word(position)?))
    }

    fn table(&self, position: usize) -> Result<Table<'_, 'b>> {
        let start = self.follow(position)?;
        let mut verifier = self.verifier.borrow_mut();
        let mut table = verifier.visit_table(start).map_err(damaged)?;
        let mut fields = [None; _];
        for (slot, field) in (0..).zip(&mut fields) {
            *field = table.deref(field_index_to_field_offset(slot)).map_err(damaged)?;
        }
        table.finish();
        Ok(Table { file: self, fields })
    }
}

/// A table's fields, by their slots. One that is absent reads as zero or as empty.
pub(super) struct Table<'f, 'b> {
    file: &'f File<'b>,
    fields: [Option<usize>; 24],
}

impl<'f, 'b> Table<'f, 'b> {
    pub(super) fn has(&self, slot: usize) -> bool {
        self.fields[slot].is_some()
    }

    pub(super) fn number<T, const N: usize>(
        &self,
        slot: usize,
        decode: fn([u8; N]) -> T,
    ) -> Result<T> {
        let mut bytes = [0; N];
        if let Some(position) = self.fields[slot] {
            bytes.copy_from_slice(self.file.bytes(position, N)?);
        }
        Ok(decode(bytes))
    }

    pub(super) fn byte(&self, slot: usize) -> Result<u8> {
        self.number(slot, u8::from_le_bytes)
    }

    /// Returns where a vector's items start, and their bytes.
    fn vector(&self, slot: usize, width: usize) -> Result<(usize, &'b [u8])> {
        let Some(position) = self.fields[slot] else { return Ok((0, &[])) };
        let head = self.file.follow(position)?;
        let len = self.file.word(head)?;
        let start = head + size_of::<u32>();
        Ok((start, self.file.bytes(start, len.saturating_mul(width))?))
    }

    pub(super) fn bytes(&self, slot: usize) -> Result<&'b [u8]> {
        Ok(self.vector(slot, 1)?.1)
    }

    pub(super) fn numbers<T, const N: usize>(
        &self,
        slot: usize,
        decode: fn([u8; N]) -> T,
    ) -> Result<Vec<T>> {
        let (_, bytes) = self.vector(slot, N)?;
        Ok(bytes.as_chunks().0.iter().copied().map(decode).collect())
    }

    pub(super) fn text(&self, slot: usize) -> Result<&'b str> {
        let bytes = self.bytes(slot)?;
        if bytes.len() > MAX_TEXT {
            return Err(refusal(format_args!(
                "a name has {} bytes, and the limit is {MAX_TEXT}",
                bytes.len()
            )));
        }
        str::from_utf8(bytes).map_err(|_| refusal("a name is not UTF-8"))
    }

    pub(super) fn table(&self, slot: usize) -> Result<Option<Self>> {
        self.fields[slot].map(|position| self.file.table(position)).transpose()
    }

    pub(super) fn tables(
        &self,
        slot: usize,
    ) -> Result<impl ExactSizeIterator<Item = Result<Self>> + use<'f, 'b>> {
        let (start, offsets) = self.vector(slot, size_of::<u32>())?;
        let file = self.file;
        Ok((start..start + offsets.len())
            .step_by(size_of::<u32>())
            .map(move |position| file.table(position)))
    }
}

//! The limit on decompression.

use std::cell::Cell;

use nd_index::{Error, ErrorKind, Result};

/// Deflate cannot shrink data by more than this: a match of 258 bytes takes at least two bits.
const BEST_RATIO: u64 = 1032;

/// How many bytes one file may still unpack to.
pub(crate) struct Allowance {
    limit: u64,
    used: Cell<u64>,
}

impl Allowance {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, used: Cell::new(0) }
    }

    /// Counts `bytes` that are about to be unpacked.
    pub(crate) fn claim(&self, format: &'static str, bytes: u64) -> Result<()> {
        let (total, limit) = (self.used.get().saturating_add(bytes), self.limit);
        if total > limit {
            let message = format_args!(
                "the data unpacks to at least {total} bytes, over the decompression limit of {limit}; \
                 raise that if you trust the file"
            );
            return Err(Error::new(format, ErrorKind::TooLarge, message));
        }
        self.used.set(total);
        Ok(())
    }

    /// Like [`claim`](Self::claim), for `packed` bytes of deflated data, which must be enough.
    pub(crate) fn claim_deflated(
        &self,
        format: &'static str,
        packed: u64,
        bytes: u64,
    ) -> Result<()> {
        if bytes / BEST_RATIO > packed {
            let message = format_args!("{packed} compressed bytes cannot hold {bytes}");
            return Err(Error::new(format, ErrorKind::Format, message));
        }
        self.claim(format, bytes)
    }
}

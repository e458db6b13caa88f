//! The members of a model's zip, for `nd-models`. It is no part of the API.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use nd_index::{Error, ErrorKind, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::input::Allowance;
use crate::zip::failed;
use crate::{excerpt, io_error, read_error};

const FORMAT: &str = "dl4j";

/// A zip whose members are read one at a time, within a limit on what they unpack to.
pub struct Members<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    allowance: Allowance,
}

impl std::fmt::Debug for Members<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Members").finish_non_exhaustive()
    }
}

impl<'a> Members<'a> {
    pub fn open(bytes: &'a [u8], decompression_limit: u64) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|cause| failed(FORMAT, cause))?;
        let mut packed = 0_u64;
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).map_err(|cause| failed(FORMAT, cause))?;
            packed = packed.saturating_add(member.compressed_size());
        }
        // Members that overlap could make a small file stand for any amount of data.
        if zip.has_duplicate_names() || packed > bytes.len() as u64 {
            return Err(Error::new(
                FORMAT,
                ErrorKind::Format,
                "members of the zip share a name, or their bytes",
            ));
        }
        Ok(Self { zip, allowance: Allowance::new(decompression_limit) })
    }

    pub fn names(&self) -> Result<Vec<String>> {
        self.zip
            .file_names()
            .map(|name| name.map(String::from).map_err(|cause| failed(FORMAT, cause)))
            .collect()
    }

    /// Returns the bytes of a member, and refuses more than `most`.
    pub fn read(&mut self, name: &str, most: u64) -> Result<Vec<u8>> {
        let mut read = || {
            let member = self.zip.by_name(name).map_err(|cause| failed(FORMAT, cause))?;
            let len = member.size();
            if len > most {
                let message = format_args!("it has {len} bytes, over the limit of {most}");
                return Err(Error::new(FORMAT, ErrorKind::TooLarge, message));
            }
            if member.compression() != CompressionMethod::Stored {
                self.allowance.claim_deflated(FORMAT, member.compressed_size(), len)?;
            }
            let mut bytes = Vec::new();
            // Asking for one more byte reaches the end, where the checksum is compared.
            member
                .take(len.saturating_add(1))
                .read_to_end(&mut bytes)
                .map_err(|cause| read_error(FORMAT, cause))?;
            if bytes.len() as u64 != len {
                return Err(Error::new(
                    FORMAT,
                    ErrorKind::Format,
                    format_args!("it does not have its {len} bytes"),
                ));
            }
            Ok(bytes)
        };
        read().map_err(|error| error.context(format_args!("entry {:?}", excerpt(name))))
    }
}

/// Writes a zip, as safely as [`save`](crate::save) does. Only text is deflated, since weights hardly shrink.
pub fn save(path: &Path, members: Vec<(String, Vec<u8>)>) -> Result<()> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let method = if name.ends_with(".json") {
            CompressionMethod::Deflated
        } else {
            CompressionMethod::Stored
        };
        let options = SimpleFileOptions::default()
            .compression_method(method)
            .large_file(bytes.len() >= u32::MAX as usize);
        zip.start_file(name, options).map_err(|cause| failed("save", cause))?;
        zip.write_all(&bytes).map_err(|cause| io_error("save", cause))?;
    }
    crate::save::save_bytes(path, zip.finish().map_err(|cause| failed("save", cause))?.get_ref())
}

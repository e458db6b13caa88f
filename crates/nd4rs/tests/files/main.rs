//! Tests of the file formats.

#[path = "../support/allocator.rs"]
#[allow(dead_code)]
mod allocator;
mod archives;
mod csv;
mod damage;
mod exchange;
mod images;
mod nd4j;
mod npy;
mod round_trips;
mod samples;
mod saving;
mod serde;
#[path = "../support/mod.rs"]
#[allow(dead_code, unused_imports)]
mod support;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use nd4rs::{AnyArray, Result, io};
use tempfile::NamedTempFile;

fn fixtures() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(fixtures().join(name)).unwrap()
}

/// Puts `bytes` in a file with no telling extension.
fn stored(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

fn load(bytes: &[u8]) -> Result<AnyArray> {
    io::load(stored(bytes))
}

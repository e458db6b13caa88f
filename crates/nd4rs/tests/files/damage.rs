//! Damaged files give an error or a valid array, and never take much memory.

use nd4rs::io::nd4j::json;
use nd4rs::io::{self, Format, Options};
use nd4rs::{AnyArray, ErrorKind, Result};

use crate::allocator::taken;
use crate::samples::bits;
use crate::support::*;
use crate::{fixture, fixtures, load, stored};

/// A sample of each format and era.
const SAMPLES: [&str; 22] = [
    "numpy_f32.npy",
    "numpy_v3_big_endian_c64.npy",
    "numpy/f32_f.npz",
    "numpy/i16_c.deflated.npz",
    "numpy/bf16_c.safetensors",
    "nd4j/f32_permuted.bin",
    "nd4j/f32_scalar.bin",
    "nd4j/f32_f.gzip.bin",
    "nd4j/f32_f.noop.bin",
    "nd4j/bool_c.binaryserde",
    "nd4j/f32_f.gzip.binaryserde",
    "nd4j/f32_f.noop.binaryserde",
    "nd4j/f32_f.txt",
    "nd4j/f32_f.dataset",
    "nd4j/masked.multidataset",
    "nd4j/hybrid.normalizer",
    "nd4j/multi_min_max.normalizer",
    "nd4rs/f32_c.bincode",
    "nd4rs/f32_c.csv",
    "nd4rs_table.csv",
    "nd4rs_picture.png",
    "nd4rs_picture.jpg",
];

/// Reads `bytes` from a file and from a stream, which must agree, and touches every element.
fn read_both_ways(options: &Options, bytes: &[u8]) -> Result<()> {
    let arrays =
        |archive: io::Archive| archive.iter().map(|(_, array)| bits(array)).collect::<Vec<_>>();
    let (from_file, from_stream) =
        (options.load_all(stored(bytes)).map(arrays), options.read_all(bytes).map(arrays));
    assert_eq!(from_file.as_ref().ok(), from_stream.as_ref().ok());
    from_file.map(drop)
}

#[test]
fn a_file_cut_short_is_an_error() -> Result<()> {
    for name in SAMPLES {
        let (whole, format) = (fixture(name), io::load_all(fixtures().join(name))?.format());
        let options = Options::new().format(format);
        // A table has no end mark. Only the last line end or checksum may be missing from these.
        let spare = match format {
            Format::Csv => whole.len(),
            Format::Nd4jText => 1,
            Format::Png => 12,
            _ => 0,
        };
        for len in 0..whole.len() {
            let results =
                [&options, &Options::new()].map(|options| read_both_ways(options, &whole[..len]));
            assert!(
                len + spare >= whole.len() || results.iter().all(Result::is_err),
                "{name} cut to {len}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_corrupt_field_is_an_error_or_another_array() -> Result<()> {
    let fields: [&[u8]; 8] = [&[0], &[1], b"9", &[0x7f], &[0x80], &[0xff], &[0x7f; 4], &[0xff; 8]];
    for name in SAMPLES {
        let (whole, format) = (fixture(name), io::load_all(fixtures().join(name))?.format());
        let options = Options::new().format(format).decompression_limit(1 << 20);
        for (at, field) in (0..whole.len().min(400)).flat_map(|at| fields.map(|field| (at, field)))
        {
            let mut bytes = whole.clone();
            bytes[at..].iter_mut().zip(field).for_each(|(byte, new)| *byte = *new);
            let memory = taken(|| read_both_ways(&options, &bytes));
            assert!(memory.bytes < 16 << 20, "{name} with {field:?} at {at}");
        }
    }
    Ok(())
}

#[test]
fn damaged_json_is_an_error_or_another_array() {
    let read = |bytes: &[u8]| {
        let theirs = json::deserialize(&mut serde_json::Deserializer::from_slice(bytes));
        theirs.or_else(|_| serde_json::from_slice::<AnyArray>(bytes)).map(|array| bits(&array))
    };
    for name in ["nd4j/f32_f.json", "nd4j/f32_f.base64.json", "nd4rs_serde_v1.json"] {
        let whole = fixture(name).trim_ascii_end().to_vec();
        assert!(read(&whole).is_ok());
        for at in 0..whole.len() {
            assert!(read(&whole[..at]).is_err(), "{name} cut to {at}");
            for text in ["9", "/", "-1", "99999999999", "1e999"] {
                let bytes = [&whole[..at], text.as_bytes(), &whole[at + 1..]].concat();
                assert!(taken(|| read(&bytes)).bytes < 1 << 20, "{name} with {text} at {at}");
            }
        }
    }
}

#[test]
fn a_checksum_catches_damaged_elements() {
    for (name, from_end) in [("numpy/f32_f.npz", 80), ("nd4j/f32_f.gzip.bin", 6)] {
        let mut bytes = fixture(name);
        let at = bytes.len() - from_end;
        bytes[at] ^= 1;
        assert!(message(load(&bytes)).contains("the data is damaged"), "{name}");
    }
}

#[test]
fn decompression_stops_at_its_limit() -> Result<()> {
    for (name, bytes) in
        [("numpy/i16_c.deflated.npz", 140), ("nd4j/f32_f.gzip.bin", 24), ("nd4rs_picture.png", 18)]
    {
        let limited = |limit| Options::new().decompression_limit(limit).load(fixtures().join(name));
        limited(bytes)?;
        assert_eq!(failure(limited(bytes - 1)).kind(), &ErrorKind::TooLarge);
    }
    Options::new().decompression_limit(0).load(fixtures().join("numpy/f32_f.npz")).map(drop)
}

#[test]
fn other_files_are_named() {
    for (bytes, wanted) in [
        (&b""[..], "the file is empty"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"{\"a\": [1, 2]}", "JSON"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x01\x02\x03", "none of the known formats"),
        (b"Dear reader,\nthese are words.\n", "is not a number"),
    ] {
        assert!(message(load(bytes)).contains(wanted), "{wanted}");
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(failure(io::load(&folder)).kind(), &ErrorKind::Io);
}

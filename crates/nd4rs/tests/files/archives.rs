//! Zips and safetensors files of several arrays.

use std::io::{Cursor, Write};

use nd4rs::io::{self, Format, Savable, nd4j, npz, safetensors};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::npy::npy_file;
use crate::support::*;
use crate::{fixture, load, stored};

/// Returns a deflated zip, with 64-bit sizes.
fn zip_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, SimpleFileOptions::default().large_file(true)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_refused_entry_does_not_block_the_others() -> Result<()> {
    let pickled =
        npy_file(1, "{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", b"\x80\x03");
    let scalar = fixture("numpy_i64_scalar.npy");
    let file =
        stored(&zip_of(&[("words.npy", &pickled), ("a/n.npy", &scalar), ("notes.md", b"# Notes")]));
    let archive = io::load_all(&file)?;
    assert_eq!(archive.iter().collect::<Vec<_>>(), [("a/n", &Array::scalar(-7_i64).into())]);
    assert_eq!(archive.refused().map(|(name, _)| name).collect::<Vec<_>>(), ["words"]);
    assert_eq!(archive.notes(), [r#"these members are not arrays, and are left out: "notes.md""#]);
    for error in [failure(archive.get("words")), failure(io::load_entry(&file, "words"))] {
        assert_eq!(error.kind(), &ErrorKind::DType);
        assert!(
            error.to_string().contains(r#"entry "words": the array holds pickled Python objects"#)
        );
    }
    assert_eq!(&io::load_entry(&file, "a/n.npy")?, archive.get("a/n.npy")?);
    assert!(
        message(io::load_entry(&file, "b"))
            .ends_with(r#"no array is named "b"; there are "words", "a/n""#)
    );
    assert!(message(io::load(&file)).contains("holds 2 arrays"));
    Ok(())
}

#[test]
fn a_zip_must_say_one_thing() -> Result<()> {
    let scalar = fixture("numpy_i64_scalar.npy");
    for (members, wanted) in [
        (&[("a.npy", &scalar[..]), ("a", &scalar)][..], r#"two arrays are named "a""#),
        (&[("a.npy", b"text")], r#"entry "a": the content is not an array"#),
        (&[("a.npy", &[&scalar[..], b"x"].concat())], "more data follows"),
        (&[("xl/workbook.xml", b"<xml/>")], r#"holds no arrays, only "xl/workbook.xml""#),
    ] {
        assert!(message(io::load_all(stored(&zip_of(members)))).contains(wanted), "{wanted}");
    }
    assert!(npz::read(Cursor::new(zip_of(&[])))?.is_empty());
    assert_eq!(load(&zip_of(&[("a.npy", &scalar), ("__MACOSX/._a.npy", b"\0\x05")]))?.rank(), 0);
    Ok(())
}

#[test]
fn a_model_gives_its_parameters_and_normalizer() -> Result<()> {
    let (row, normalizer) = (fixture("nd4j/f32_row.bin"), fixture("nd4j/standardize.normalizer"));
    let model = zip_of(&[
        ("configuration.json", b"{}"),
        ("coefficients.bin", &row),
        ("updaterState.bin", b""),
        ("updater.bin", b"\xac\xed\0\x05"),
        ("normalizer.bin", &normalizer),
    ]);
    let archive = io::load_all(stored(&model))?;
    assert_eq!(
        (archive.format(), archive.get("coefficients.bin")?.shape()),
        (Format::Dl4jModel, &[1, 6][..])
    );
    assert!(archive.notes().concat().contains("configuration.json"));
    assert_eq!(archive.get("normalizer.label_std")?, &array![[2.0_f32]].into());
    assert_eq!(io::load_entry(stored(&model), "normalizer.mean")?, array![[2.0_f32, 20.0]].into());
    assert_eq!(nd4j::model::read(Cursor::new(model))?.len(), 5);
    Ok(())
}

#[test]
fn safetensors_are_aligned_and_small_floats_are_refused() -> Result<()> {
    let (flags, doubles, mut bytes) = (array![true], array![0.5], Vec::new());
    safetensors::write(&mut bytes, [("f\"lags", &flags as &dyn Savable), ("x", &doubles)])?;
    assert_eq!(bytes.len() % 8, 1);
    assert!(bytes.ends_with(&[&0.5_f64.to_le_bytes()[..], &[1]].concat()));
    assert_eq!(io::load_entry(stored(&bytes), "f\"lags")?, flags.into());

    let header = r#"{"__metadata__":{"format":"pt"},"b":{"dtype":"U8","shape":[],"data_offsets":[2,3]},
        "a":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[0,2]}}"#;
    let bytes = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[1, 2, 3]].concat();
    for archive in [safetensors::read(&bytes[..])?, io::load_all(stored(&bytes))?] {
        assert_eq!(archive.get("b")?, &Array::scalar(3_u8).into());
        assert!(message(archive.get("a")).contains("F8_E4M3"));
    }
    Ok(())
}

#[test]
fn entries_keep_their_order_as_others_are_removed() -> Result<()> {
    let mut bytes = Vec::new();
    npz::write(Cursor::new(&mut bytes), (0..1000).map(|i| (format!("n{i}"), array![i])))?;
    let mut archive = io::load_all(stored(&bytes))?;
    for i in (0..1000).step_by(2) {
        assert_eq!(archive.remove(&format!("n{i}"))?, array![i].into());
    }
    let wanted = (1..1000).step_by(2).map(|i| (format!("n{i}"), array![i].into()));
    assert!(archive.into_iter().eq(wanted));
    Ok(())
}

#[test]
fn a_safetensors_header_may_be_padded_and_keeps_its_metadata() -> Result<()> {
    let options = io::Options::new().format(Format::Safetensors).metadata([("format", "pt")]);
    let mut bytes = Vec::new();
    options.write_all(&mut bytes, [("a", array![7_u8])])?;
    let (len, rest) = bytes.split_first_chunk().unwrap();
    let padded = [&(u64::from_le_bytes(*len) + 8).to_le_bytes()[..], b"  \n \t   ", rest].concat();
    for file in [&bytes, &padded] {
        let archive = io::load_all(stored(file))?;
        assert_eq!(archive.get("a")?, &array![7_u8].into());
        assert!(archive.metadata().eq([("format", "pt")]));
    }
    Ok(())
}

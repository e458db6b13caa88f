//! Reading and writing npy files and ND4J's binary stream.

use std::fs;

use nd4rs::io::{self, nd4j, npy};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result, match_dtype};

use crate::allocation::taken;
use crate::support::*;

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Loads `bytes` from a file with no telling extension.
pub(crate) fn load(bytes: &[u8]) -> Result<AnyArray> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    io::load(&file)
}

fn npy_file(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let len = (header.len() as u32).to_le_bytes();
    [
        b"\x93NUMPY",
        &[version, 0][..],
        &len[..if version == 1 { 2 } else { 4 }],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn java_text(text: &str) -> Vec<u8> {
    [&[0, text.len() as u8], text.as_bytes()].concat()
}

/// Returns a buffer of whole numbers, with the count and each number cut to the given widths.
fn nd4j_buffer(
    mode: &str,
    count_width: usize,
    dtype: &str,
    width: usize,
    values: &[i64],
) -> Vec<u8> {
    let cut = |value: i64, width: usize| value.to_be_bytes()[8 - width..].to_vec();
    let data = values.iter().flat_map(|&value| cut(value, width)).collect();
    [java_text(mode), cut(values.len() as i64, count_width), java_text(dtype), data].concat()
}

fn modern(dtype: &str, width: usize, values: &[i64]) -> Vec<u8> {
    nd4j_buffer("MIXED_DATA_TYPES", 8, dtype, width, values)
}

fn nd4j_file(shape_info: &[i64], ints: &[i64]) -> Vec<u8> {
    [modern("LONG", 8, shape_info), modern("INT", 4, ints)].concat()
}

fn nd4j_bytes(array: impl io::Savable) -> Vec<u8> {
    let mut bytes = Vec::new();
    nd4j::write(&mut bytes, array).unwrap();
    bytes
}

#[test]
fn every_dtype_and_layout_round_trips() {
    fn check<T: Element>(rng: &mut Rng, shape: &[usize], family: Family) {
        let laid =
            Laid::new(rng, shape, family, |rng| (fraction::<Complex64>(rng) * 2e4).cast::<T>());
        let mut bytes = Vec::new();
        match npy::write(&mut bytes, laid.view()) {
            Ok(()) => laid.model().check(&npy::read(&bytes[..]).unwrap().view().unwrap()),
            Err(error) => assert_eq!(
                (T::DTYPE, error.kind(), bytes.len()),
                (DType::BF16, &ErrorKind::DType, 0)
            ),
        }
        bytes.clear();
        match nd4j::write(&mut bytes, laid.view()) {
            Ok(()) => laid.model().check(&load(&bytes).unwrap().view().unwrap()),
            Err(error) => assert!(T::DTYPE.is_complex() && error.kind() == &ErrorKind::DType),
        }
    }
    let mut dtypes = DType::ALL.iter().cycle().step_by(2);
    cases(
        70,
        |rng, shape, family| match_dtype!(*dtypes.next().unwrap(), T => check::<T>(rng, shape, family)),
    );
}

#[test]
fn npy_files_are_byte_for_byte_numpy_s() -> Result<()> {
    let a = array![[1, 2, 3], [4, 5, 6]];
    let complex = a.cast::<Complex64>() * Complex64::new(1.0, -2.0);
    for (name, array) in [
        ("numpy_f32.npy", AnyArray::from(a.cast::<f32>())),
        ("numpy_bool_vector.npy", a.reshape([6])?.map(|x| x % 2 == 0).into()),
        ("numpy_c128_fortran.npy", complex.to_order(Order::F).into()),
        ("numpy_i64_scalar.npy", Array::scalar(-7_i64).into()),
    ] {
        let mut bytes = Vec::new();
        npy::write(&mut bytes, &array)?;
        assert!(bytes == fixture(name), "{name}");
        assert_eq!(load(&bytes)?, array);
    }
    assert_eq!(load(&fixture("numpy_v3_big_endian_c64.npy"))?, complex.cast::<Complex32>().into());
    Ok(())
}

#[test]
fn npy_headers_of_every_kind_load() -> Result<()> {
    let shorts = [0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6];
    let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }";
    let expected = AnyArray::from(array![[1_i16, 3, 5], [2, 4, 6]]);
    for (version, header) in [
        (1, header),
        (2, &format!("{header:450}\n")),
        (1, "{u'shape':(2L,3L),\"fortran_order\" : True,'descr':u'>i2'}"),
    ] {
        assert_eq!(load(&npy_file(version, header, &shorts))?, expected);
    }
    let with = |descr, shape, data| {
        npy_file(
            1,
            &format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"),
            data,
        )
    };
    let half = 2.5_f64.to_le_bytes();
    assert_eq!(load(&with("'<f8'", "()", &half))?, Array::scalar(2.5).into());
    assert_eq!(load(&with("'<f8'", "(0, 3)", &[]))?.shape(), [0, 3]);
    assert_eq!(load(&with("'|b1'", "(3,)", &[0, 1, 7]))?, array![false, true, true].into());

    for (file, wanted) in [
        (
            with("'<f8'", "(100, 3)", &[0; 1024]),
            "shape [100, 3] of f64 needs 2400 bytes of data, found 1024",
        ),
        (with("'|O'", "(1,)", &[]), "pickled Python objects"),
        (with("'<U3'", "(1,)", &[]), "strings"),
        (with("[('a', '<i4'), ('b\\'', '<f4', (2,))]", "(1,)", &[]), "structured records"),
        (with("'<f8'", "(-1,)", &[]), "not a tuple of lengths"),
        (with(&"[".repeat(50_000), "()", &[]), "not a Python dictionary"),
        (with("'|u1'", "(1,)", &[1, 2]), "more data follows"),
    ] {
        let found = message(load(&file));
        assert!(found.starts_with("load: ") && found.contains(wanted), "{found}");
    }
    Ok(())
}

#[test]
fn nd4j_streams_are_written_as_nd4j_does() -> Result<()> {
    const INT: i64 = 0x2_0000;
    let a = array![[1, 2, 3], [4, 5, 6]];
    let floats = [
        modern("LONG", 8, &[1, 2, 1, 8192, 1, 99]),
        modern("FLOAT", 4, &[0x3f80_0000, 0xc000_0000]),
    ]
    .concat();
    assert_eq!((floats.len(), nd4j_bytes(array![1.0_f32, -2.0])), (121, floats));
    assert_eq!(nd4j_bytes(&a), nd4j_file(&[2, 2, 3, 3, 1, INT, 1, 99], &[1, 2, 3, 4, 5, 6]));
    assert_eq!(nd4j_bytes(a.t()), nd4j_file(&[2, 3, 2, 1, 3, INT, 1, 102], &[1, 2, 3, 4, 5, 6]));
    assert_eq!(
        nd4j_bytes(a.slice(s![1.., ..;-1])?),
        nd4j_file(&[2, 1, 3, 1, 1, INT, 1, 99], &[6, 5, 4])
    );
    assert_eq!(nd4j_bytes(Array::scalar(9)), nd4j_file(&[0, INT, 1, 99], &[9]));
    assert_eq!(nd4j_bytes(a.slice(s![..0])?), nd4j_file(&[2, 0, 3, 0, 0, INT + 8, 1, 99], &[]));
    assert_eq!(load(&fixture("nd4rs_stream.bin"))?, a.into());
    Ok(())
}

#[test]
fn nd4j_streams_of_every_era_load() -> Result<()> {
    let (values, expected) = ([1, 2, 3, 4, 5, 6], AnyArray::from(array![[1, 3, 5], [2, 4, 6]]));
    let old = |mode, values: &[i64]| nd4j_buffer(mode, 4, "INT", 4, values);
    let long = |dtype, width, values: &[i64]| nd4j_buffer("LONG_SHAPE", 8, dtype, width, values);
    let oldest_shape = [2_i32, 2, 3, 1, 2].map(i32::to_be_bytes).concat();
    for parts in [
        // The order flag says `c`, but the strides rule.
        vec![nd4j_file(&[2, 2, 3, 1, 2, 0x2_0000, 0, 99], &values)],
        vec![long("LONG", 8, &[2, 2, 3, 1, 2, 0, 1, 102]), long("INT", 4, &values)],
        vec![old("JAVACPP", &[2, 2, 3, 1, 2, 1, 1, 102]), old("DIRECT", &[0, 1, 2, 3, 4, 5, 6])],
        vec![oldest_shape, java_text("double"), java_text("real"), old("HEAP", &values)],
    ] {
        assert_eq!(load(&parts.concat())?, expected);
    }
    assert_eq!(load(&nd4j_file(&[0, 0, 0, 0x2_0000, 1, 99], &[7]))?, Array::scalar(7).into());
    assert_eq!(load(&modern("LONG", 8, &[0, 0x2008, 1, 99]))?, Array::<f32>::zeros([0]).into());
    assert_eq!(load(&modern("LONG", 8, &[2, 2, 0, 0, 0, 0x2008, 1, 99]))?.shape(), [2, 0]);

    let mut two = &[nd4j_bytes(array![1]), nd4j_bytes(array![true])].concat()[..];
    assert_eq!(
        (nd4j::read(&mut two)?, nd4j::read(&mut two)?),
        (array![1].into(), array![true].into())
    );
    assert_eq!(failure(nd4j::read(&mut two)).kind(), &ErrorKind::Empty);
    assert_eq!(failure(nd4j::read(&[0][..])).kind(), &ErrorKind::Format);

    for (file, wanted) in [
        (nd4j_file(&[1, 3, 2, 0, 1, 99], &[1, 2, 3]), "does not fit in 3 elements"),
        (nd4j_file(&[1, 1 << 40, 0, 0, 1, 99], &[1]), "may reach an element twice"),
        (nd4j_file(&[1, 1, 1, 0x2000, 1, 99], &[1]), "the shape says f32, but the data says i32"),
        (
            [old("HEAP", &[1, 1, 1, 0, 1, 99]), nd4j_buffer("HEAP", 4, "LONG", 4, &[0])].concat(),
            "wrote LONG buffers wrongly",
        ),
        (vec![0xac, 0xed, 0, 5], "serialised Java object"),
    ] {
        let found = message(load(&file));
        assert!(found.contains(wanted), "{found}");
    }
    Ok(())
}

#[test]
fn damaged_files_give_an_error_or_an_array() {
    type Reader = fn(&[u8]) -> Result<AnyArray>;
    let readers: [(_, Reader); 2] =
        [("numpy_f32.npy", |b| npy::read(b)), ("nd4rs_stream.bin", |b| nd4j::read(b))];
    for (name, read) in readers {
        let whole = fixture(name);
        for len in 0..whole.len() {
            assert!(
                read(&whole[..len]).is_err() && load(&whole[..len]).is_err(),
                "{name} cut to {len}"
            );
        }
        for (at, byte) in
            (0..whole.len()).flat_map(|at| [0, 1, b'9', 0x7f, 0x80, 0xff].map(|byte| (at, byte)))
        {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            let memory = taken(|| read(&bytes).inspect(|array| assert!(array.len() <= 24)));
            assert!(memory.bytes < 1 << 20, "{name} with {byte} at {at}");
        }
    }
}

#[test]
fn a_failed_save_leaves_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.NPY");
    io::save(&path, array![1, 2])?;
    assert!(
        message(io::save(&path, Array::<bf16>::zeros([2])))
            .ends_with("NumPy has no bf16; cast the array to f32 first")
    );
    assert!(
        message(io::save(folder.path().join("a.xyz"), array![1]))
            .contains("the extension must be one of")
    );
    assert_eq!(
        failure(io::save(folder.path().join("none/a.npy"), array![1])).kind(),
        &ErrorKind::Io
    );
    assert_eq!(io::load(&path)?, array![1, 2].into());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target.npy"), folder.path().join("link.npy"));
    symlink("target.npy", &link).unwrap();
    io::save(&link, array![1])?;
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    io::save(&link, array![2])?;
    assert_eq!(io::load(&target)?, array![2].into());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
    Ok(())
}

#[test]
fn a_buffered_writer_s_failure_is_reported() {
    let full = || std::io::BufWriter::new(std::io::Cursor::new([0; 8]));
    assert_eq!(failure(npy::write(full(), array![1])).kind(), &ErrorKind::Io);
    assert_eq!(failure(nd4j::write(full(), array![1])).kind(), &ErrorKind::Io);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe.npy");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || io::load(pipe)
    });
    io::save(&pipe, array![1, 2])?;
    assert!(!pipe.is_file());
    assert_eq!(reader.join().unwrap()?, array![1, 2].into());
    Ok(())
}

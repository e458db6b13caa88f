//! ND4J's binary stream, BinarySerde and text, in the forms that only old releases write.

use nd4rs::io::nd4j::{self, text};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};

use crate::support::*;
use crate::{fixture, load};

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

fn nd4j_bytes(array: impl nd4rs::io::Savable) -> Vec<u8> {
    let mut bytes = Vec::new();
    nd4j::write(&mut bytes, array).unwrap();
    bytes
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
    assert_eq!(nd4j_bytes(a.slice(s![..0])?), nd4j_file(&[2, 0, 3, 0, 0, INT + 8, 0, 99], &[]));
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
fn nd4j_s_own_serialisation_examples_hold() -> Result<()> {
    let singles = array![1.0_f32, 2.0, 3.0, 4.0];
    assert_eq!(load(&nd4j_bytes(&singles))?, singles.into());
    let doubles =
        load(&nd4j_bytes(array![[1.0, 2.0], [3.0, 4.0]] - 50.0123456))?.into_array::<f64>()?;
    assert!(doubles.allclose(
        array![[-49.0123456, -48.0123456], [-47.0123456, -46.0123456]],
        1e-15,
        0.0
    ));
    assert!(doubles.allclose(
        (array![[1.0_f32, 2.0], [3.0, 4.0]] - 50.012_344).cast::<f64>(),
        1e-7,
        0.0
    ));
    Ok(())
}

#[test]
fn binary_serde_of_every_era_loads() -> Result<()> {
    let ints = |words: &[i32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let longs =
        |words: &[i64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let (data, expected) = (ints(&[1, 2, 3, 4, 5, 6]), array![[1, 3, 5], [2, 4, 6]]);
    // Before 1.0.0-beta4, the ordinal of INT was 2.
    for info in [ints(&[2, 2, 3, 1, 2, 0, 1, 102]), longs(&[2, 2, 3, 1, 2, 0, 1, 102])] {
        assert_eq!(load(&[ints(&[2, 2]), info, data.clone()].concat())?, expected.clone().into());
    }
    for (ordinal, info) in [(2, ints(&[0, 0, 1, 99])), (4, longs(&[0, 0, 0, 0x2_0000, 1, 99]))] {
        assert_eq!(
            load(&[ints(&[0, ordinal]), info, ints(&[7])].concat())?,
            Array::scalar(7).into()
        );
    }
    Ok(())
}

#[test]
fn old_compressed_buffers_load_or_name_their_codec() -> Result<()> {
    let file = |codec| {
        let mut header = nd4j_buffer("JAVACPP", 4, "COMPRESSED", 1, &[]);
        header.extend([java_text(codec), [0_i64, 8, 2].map(i64::to_be_bytes).concat()].concat());
        let shape = nd4j_buffer("JAVACPP", 4, "INT", 4, &[1, 2, 1, 0, 1, 99]);
        load(&[shape, header, [1.5_f32, -2.0].map(f32::to_le_bytes).concat()].concat())
    };
    assert_eq!(file("NOOP")?, array![1.5_f32, -2.0].into());
    assert!(message(file("FLOAT8")).contains(r#"compressed by "FLOAT8""#));
    Ok(())
}

#[test]
fn text_of_old_releases_loads() -> Result<()> {
    let old = |data: &str| {
        let header = "{\r\n\"filefrom:\" \"dl4j\",\r\n\"ordering:\" \"f\",\r\n\"shape\":\t[2, 2],\r\n\"data\":\r\n";
        load(format!("\u{feff}{header}{data}\r\n}}\r\n").as_bytes())
    };
    let expected = AnyArray::from(array![[0.5, -1234.25], [3.0, 4.0]]);
    assert_eq!(old("[[0.50 ,   -1,234.25] ,   \r\n [3.00 ,   4.00]]")?, expected);
    assert_eq!(old("[[0,50 ,   -1.234,25] ,   \r\n [3,00 ,   4,00]]")?, expected);
    assert_eq!(old("[[0.50,-1234.25],[3.00,4.00]]")?, expected);
    assert!(message(old("[[1 , 2] ,\n [3 , x]]")).ends_with(r#"line 7: "x" is not a number"#));
    assert!(message(old("[[1 , 2] , [3]]")).ends_with("shape [2, 2] needs 4 values, found 3"));
    let shapeless = "{\"filefrom\": \"dl4j\", \"shape\":\t[],\n\"data\":\n[]\n}\n";
    assert_eq!(text::read(shapeless.as_bytes())?.shape(), [0]);
    Ok(())
}

//! NumPy's array files.

use nd4rs::io::{self, npy};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};

use crate::support::*;
use crate::{fixture, load, stored};

pub(crate) fn npy_file(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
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
fn arrays_that_follow_one_another_load_together() -> Result<()> {
    let file = stored(&[fixture("numpy_f32.npy"), fixture("numpy_i64_scalar.npy")].concat());
    assert!(message(io::load(&file)).contains(r#"holds 2 arrays ("arr_0", "arr_1")"#));
    assert_eq!(io::load_entry(&file, "arr_1")?, Array::scalar(-7_i64).into());
    Ok(())
}

#[test]
fn a_mapped_file_is_viewed_in_place() -> Result<()> {
    let map = |bytes: &[u8]| {
        let file = stored(bytes);
        // SAFETY: nothing else knows of the file.
        unsafe { npy::map(&file) }
    };
    let mapped = map(&fixture("numpy_c128_fortran.npy"))?;
    let expected = array![[1, 2, 3], [4, 5, 6]].cast::<Complex64>() * Complex64::new(1.0, -2.0);
    assert_eq!((mapped.dtype(), mapped.shape()), (DType::Complex64, &[2, 3][..]));
    assert_eq!(mapped.view::<Complex64>()?, expected);
    assert_eq!(failure(mapped.view::<f32>()).kind(), &ErrorKind::DType);

    let header = |descr, pad| {
        format!("{:pad$}", format!("{{'descr':'{descr}','fortran_order':False,'shape':(2,)}}"))
    };
    assert!(message(map(&fixture("numpy_v3_big_endian_c64.npy"))).contains("byte order"));
    assert!(message(map(&npy_file(1, &header("=i4", 54), &[0; 7]))).contains("needs 8 bytes"));
    assert!(
        message(map(&npy_file(1, &header("=i4", 55), &[0; 8]))?.view::<i32>())
            .contains("not aligned")
    );
    assert!(
        message(map(&npy_file(1, &header("|b1", 54), &[1, 2]))?.view::<bool>())
            .contains("neither 0 nor 1")
    );
    Ok(())
}

#[test]
fn a_dtype_may_be_spelt_as_numpy_s_parser_allows() -> Result<()> {
    for descr in ["<d", "=f8", "f8", "d", "float64", "double"] {
        let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': (1,), }}");
        assert_eq!(load(&npy_file(1, &header, &1.5_f64.to_le_bytes()))?, array![1.5].into());
    }
    Ok(())
}

#[cfg(feature = "tensor")]
#[test]
fn a_tensor_is_saved_and_mapped() -> nd4rs::Result<()> {
    use nd4rs::Tensor;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    let tensor = Tensor::from(array![[1_i16, 2], [3, 4]]).flip(1)?;
    nd4rs::io::save(&path, &tensor)?;
    // SAFETY: nothing else knows of the file.
    let mapped = Tensor::try_from(unsafe { nd4rs::io::npy::map(&path) }?)?;
    assert_eq!((mapped + 1).view::<i16>()?, array![[3, 2], [5, 4]]);
    assert_eq!(Tensor::from(nd4rs::io::load(&path)?), tensor);
    Ok(())
}

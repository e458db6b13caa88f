//! Every dtype and layout comes back as it went.

use std::io::Cursor;

use nd4rs::io::{self, Format, Options, Savable, nd4j};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result, match_dtype};

use crate::allocator::taken;
use crate::samples::bits;
use crate::support::*;

type Write = fn(&mut Cursor<Vec<u8>>, &dyn Savable) -> Result<()>;

const COMPLEX: &[DType] = &[DType::Complex32, DType::Complex64];

/// Each binary format's writer, and the dtypes that it lacks.
const BINARY: [(Format, Write, &[DType]); 8] = [
    (Format::Npy, |out, a| io::npy::write(out, a), &[DType::BF16]),
    (Format::Npz, |out, a| io::npz::write(out, [("a", a)]), &[DType::BF16]),
    (Format::Npz, |out, a| io::npz::write_compressed(out, [("a", a)]), &[DType::BF16]),
    (Format::Nd4j, |out, a| nd4j::write(out, a), COMPLEX),
    (Format::BinarySerde, |out, a| nd4j::binary_serde::write(out, a), COMPLEX),
    (Format::DataSet, |out, a| nd4j::dataset::write(out, [("labels", a)]), COMPLEX),
    (Format::Safetensors, |out, a| io::safetensors::write(out, [("a", a)]), &[DType::Complex64]),
    (Format::Bincode, |out, a| io::bincode::write(out, a), &[]),
];

/// Returns any bits that are a `T`: subnormals, and NaNs of every kind, too.
fn any_bits<T: Element + bytemuck::CheckedBitPattern>(rng: &mut Rng) -> T {
    let mask = if T::DTYPE == DType::Bool { 1 } else { u128::MAX };
    let exponents = if rng.u8(..4) == 0 { 0x7ff0_0000_7f80_7c00_7ff0_0000_7f80_7f80 } else { 0 };
    let bytes = ((rng.u128(..) | exponents) & mask).to_le_bytes();
    bytemuck::checked::pod_read_unaligned(&bytes[..size_of::<T>()])
}

fn check_binary(array: &dyn Savable, expected: &AnyArray) {
    for (format, write, lacking) in BINARY {
        let mut out = Cursor::new(Vec::new());
        if let Err(error) = write(&mut out, array) {
            assert!(lacking.contains(&expected.dtype()), "{error}");
            assert_eq!((error.kind(), out.get_ref().len()), (&ErrorKind::DType, 0));
            continue;
        }
        let from_file = io::load_all(crate::stored(out.get_ref())).unwrap();
        let from_stream = Options::new().read(out.get_ref().as_slice()).unwrap();
        assert_eq!(from_file.format(), format);
        for found in [from_file.into_iter().next().unwrap().1, from_stream] {
            assert!(bits(&found) == bits(expected), "{format}: {expected:?}");
        }
    }
}

#[test]
fn binary_formats_keep_every_bit() {
    let mut rng = Rng::with_seed(70);
    for (&dtype, family) in
        DType::ALL.iter().flat_map(|dtype| FAMILIES.map(|family| (dtype, family)))
    {
        // The last is longer than the pieces that are read and written.
        let long = if matches!(family, Family::Stepped) {
            vec![3, 100_000 / dtype.size()]
        } else {
            vec![1]
        };
        for shape in [vec![], vec![2, 0, 3], vec![5, 4, 3], small_shape(&mut rng), long] {
            match_dtype!(dtype, T => {
                let laid = Laid::new(&mut rng, &shape, family, any_bits::<T>);
                let expected = Array::from_vec(&shape, laid.view().iter().copied().collect()).unwrap();
                check_binary(&laid.view(), &expected.into());
            });
        }
    }
}

#[test]
fn text_formats_keep_every_value() -> Result<()> {
    let mut rng = Rng::with_seed(71);
    for &dtype in DType::ALL.iter().filter(|dtype| !dtype.is_complex()) {
        let array: AnyArray = match_dtype!(dtype, T => Laid::any(&mut rng, &[40, 25], any_bits::<T>).view().to_owned().into());
        let (mut table, mut text) = (Vec::new(), Vec::new());
        io::csv::write(&mut table, &array)?;
        nd4j::text::write(&mut text, &array)?;
        for found in [crate::load(&table)?, crate::load(&text)?] {
            // The shortest digits tell every two floats apart, except NaNs.
            let spell =
                |a: &AnyArray| a.cast::<f64>().iter().map(|x| format!("{x:?}")).collect::<Vec<_>>();
            assert_eq!((found.shape(), spell(&found)), (array.shape(), spell(&array)));
            assert!(dtype.is_float() || found.to_dtype(dtype) == array);
        }
    }
    Ok(())
}

#[test]
fn a_stepped_transpose_and_a_broadcast_survive_every_format() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (grid, seven) = (Array::arange(0_u8, 12, 1)?.into_reshape([3, 4])?, Array::scalar(7_u8));
    let (stepped, broadcast) = (grid.slice(s![1.., ..;2])?.t(), seven.broadcast_to([2, 2])?);
    let lossless = Format::ALL.iter().filter(|&&format| format != Format::Jpeg);
    for extension in lossless.flat_map(|format| format.extensions()) {
        let path = folder.path().join(format!("a.{extension}"));
        for (view, expected) in
            [(&stepped, array![[4, 8], [6, 10]]), (&broadcast, array![[7, 7], [7, 7]])]
        {
            io::save_all(&path, [("features", view)])?;
            assert_eq!(io::load(&path)?.cast::<i32>(), expected, "{extension}");
        }
    }
    let mut bytes = Vec::new();
    io::safetensors::write(&mut bytes, [("a", stepped)])?;
    assert!(bytes.ends_with(&[4, 8, 6, 10]));
    Ok(())
}

#[test]
fn a_view_is_saved_in_pieces_and_loaded_in_one() -> Result<()> {
    let (folder, wide) = (tempfile::tempdir().unwrap(), Array::<f64>::zeros([1000, 2000]));
    let (view, size) = (wide.slice(s![.., ..;2])?, 8_000_000);
    for file in
        ["a.npy", "a.npz", "deflated.npz", "a.bin", "a.binaryserde", "a.dataset", "a.safetensors"]
    {
        let (path, options) =
            (folder.path().join(file), Options::new().compress(file == "deflated.npz"));
        assert!(
            taken(|| options.save_all(&path, [("features", &view)]).unwrap()).bytes < size / 5,
            "{file}"
        );
        assert!(taken(|| io::load(&path).unwrap()).bytes < size + size / 20, "{file}");
    }
    Ok(())
}

#[test]
fn large_arrays_in_a_row_are_read_from_their_places() -> Result<()> {
    let arrays = [0, 7].map(|first| Array::arange(first, first + 300_001_i32, 1).unwrap());
    let (mut little, mut big) = (Vec::new(), Vec::new());
    for array in &arrays {
        io::npy::write(&mut little, array)?;
        io::nd4j::write(&mut big, array)?;
    }
    for bytes in [little, big] {
        let archive = io::load_all(crate::stored(&bytes))?;
        assert!(
            archive
                .iter()
                .map(|(_, array)| bits(array))
                .eq(arrays.clone().map(|a| bits(&a.into())))
        );
        assert!(
            message(io::load_all(crate::stored(&bytes[..bytes.len() - 1])))
                .contains("found 1200003")
        );
    }
    Ok(())
}

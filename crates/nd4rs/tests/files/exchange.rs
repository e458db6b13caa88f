//! Files that ND4J, NumPy and safetensors wrote, and files for them to read.
//!
//! A sample's file is named `DTYPE_LAYOUT.FORM`. `cargo xtask interop` runs the ignored tests.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use nd4rs::io::nd4j::{base64, json};
use nd4rs::io::{self, Format, Options};
use nd4rs::prelude::*;
use nd4rs::{ErrorKind, Result};
use serde_json::{Deserializer, Serializer};

use crate::fixtures;
use crate::samples::{LAYOUTS, bits, sample};

/// The forms that we write.
const FORMS: [&str; 12] = [
    "bin",
    "binaryserde",
    "txt",
    "dataset",
    "json",
    "base64.json",
    "npy",
    "npz",
    "deflated.npz",
    "safetensors",
    "csv",
    "bincode",
];

fn write(path: &Path, form: &str, array: &AnyArray) -> Result<()> {
    let out = || Serializer::new(File::create(path).unwrap());
    let refused = |cause| nd4rs::Error::new("json", ErrorKind::DType, cause);
    match form {
        "json" => json::serialize(array, &mut out()).map_err(refused),
        "base64.json" => base64::serialize(array, &mut out()).map_err(refused),
        "dataset" => io::save_all(path, [("features", array), ("labels", array)]),
        _ => Options::new().compress(form == "deflated.npz").save(path, array),
    }
}

fn read(path: &Path, form: &str) -> Result<AnyArray> {
    match form {
        "json" | "base64.json" => {
            json::deserialize(&mut Deserializer::from_reader(File::open(path).unwrap()))
                .map_err(|cause| nd4rs::Error::new("json", ErrorKind::Format, cause))
        }
        "dataset" => {
            let mut archive = io::load_all(path)?;
            assert_eq!(bits(archive.get("labels")?), bits(archive.get("features")?));
            archive.remove("features")
        }
        _ => io::load(path),
    }
}

fn check_sample(path: &Path, (dtype, layout, form): (DType, &str, &str)) {
    let (expected, found) = (sample(dtype, layout).unwrap(), read(path, form));
    if form == "json"
        && found.as_ref().is_err_and(|why| why.to_string().contains("ND4J writes none"))
    {
        return assert!(matches!(dtype, DType::BF16 | DType::U16 | DType::U32 | DType::U64));
    }
    let found = found.unwrap_or_else(|error| panic!("{path:?}: {error}"));
    if matches!(form, "txt" | "csv") {
        // Text has no dtype. ND4J's has no negative zero, and spells a `u64` as if it were signed.
        let is_signed = dtype == DType::U64 && found.dtype() == DType::F64;
        let found = if is_signed { found.to_dtype(DType::I64) } else { found }.to_dtype(dtype);
        assert!(found == expected || bits(&found) == bits(&expected), "{path:?}: {found}");
    } else if layout == "special" && dtype.size() == 2 {
        // ND4J gives the NaN of a half a payload of its own.
        assert_eq!((found.dtype(), found.to_string()), (dtype, expected.to_string()), "{path:?}");
    } else {
        assert_eq!(bits(&found), bits(&expected), "{path:?}");
    }
}

fn container(name: &str) -> (Format, Vec<(&'static str, AnyArray)>) {
    let row = |values: &[f32]| {
        AnyArray::from(Array::from_vec([1, values.len()], values.to_vec()).unwrap())
    };
    let column = |a: f32, b: f32| AnyArray::from(array![[a], [b]]);
    let number = |value: f64| AnyArray::from(Array::scalar(value));
    let (x, y) = (AnyArray::from(array![[1.0_f32, 10.0], [3.0, 30.0]]), column(4.0, 8.0));
    let (mean, std, min, max) =
        (row(&[2.0, 20.0]), row(&[1.0, 10.0]), row(&[1.0, 10.0]), row(&[3.0, 30.0]));
    let (y_mean, y_std, y_min, y_max) = (row(&[6.0]), row(&[2.0]), row(&[4.0]), row(&[8.0]));
    let (low, high) = (("target_min", number(-1.0)), ("target_max", number(2.0)));
    let parts = match name {
        "masked.dataset" => {
            let masks = [("features_mask", column(1.0, 0.0)), ("labels_mask", column(0.0, 1.0))];
            return (Format::DataSet, [[("features", x), ("labels", y)], masks].concat());
        }
        "masked.multidataset" => {
            let parts = [
                ("features_0", x),
                ("features_1", y.clone()),
                ("labels_0", y),
                ("features_mask_1", column(1.0, 0.0)),
            ];
            return (Format::MultiDataSet, parts.into());
        }
        "standardize.normalizer" => {
            vec![("mean", mean), ("std", std), ("label_mean", y_mean), ("label_std", y_std)]
        }
        "min_max.normalizer" => vec![low, high, ("min", min), ("max", max)],
        "image.normalizer" => vec![low, high, ("max_pixel", number(255.0))],
        "multi_standardize.normalizer" => {
            vec![("mean_0", mean), ("std_0", std), ("mean_1", y_mean), ("std_1", y_std)]
        }
        "multi_min_max.normalizer" => vec![
            low,
            high,
            ("min_0", min),
            ("max_0", max),
            ("min_1", y_min.clone()),
            ("max_1", y_max.clone()),
            ("label_min_0", y_min),
            ("label_max_0", y_max),
        ],
        "hybrid.normalizer" => vec![
            ("mean_0", mean),
            ("std_0", std),
            ("mean_1", y_mean),
            ("std_1", y_std),
            ("label_min_0", y_min),
            ("label_max_0", y_max),
            ("label_target_min_0", low.1),
            ("label_target_max_0", high.1),
        ],
        _ => panic!("{name} is neither a sample nor a container"),
    };
    (Format::Normalizer, parts)
}

/// Checks every file in `folder`, and returns how many there are.
fn check_folder(folder: &Path) -> usize {
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    for path in &paths {
        let name = path.file_name().unwrap().to_str().unwrap();
        let (stem, form) = name.split_once('.').unwrap();
        match stem
            .split_once('_')
            .and_then(|(dtype, layout)| Some((DType::from_name(dtype)?, layout)))
        {
            Some((dtype, layout)) => check_sample(path, (dtype, layout, form)),
            None => {
                let archive = io::load_all(path).unwrap();
                let arrays = archive.iter().map(|(name, array)| (name, array.clone()));
                assert_eq!((archive.format(), arrays.collect()), container(name), "{name}");
            }
        }
    }
    paths.len()
}

#[test]
fn stored_files_keep_opening() {
    for (writer, count) in [("nd4j", 50), ("numpy", 3), ("nd4rs", 12)] {
        assert!(check_folder(&fixtures().join(writer)) >= count);
    }
}

#[test]
fn we_write_the_bytes_that_nd4j_does() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let all_dtypes = DType::ALL.iter().filter(|dtype| !dtype.is_complex());
    let mut cases: Vec<_> =
        all_dtypes.flat_map(|&dtype| [(dtype, "c", "bin"), (dtype, "c", "binaryserde")]).collect();
    cases.extend(
        ["f", "view", "vector", "row", "column", "scalar", "empty"]
            .map(|layout| (DType::F32, layout, "bin")),
    );
    cases.extend([
        (DType::I64, "c", "txt"),
        (DType::F64, "special", "txt"),
        (DType::F64, "special", "json"),
    ]);
    for (dtype, layout, form) in cases {
        let name = format!("{dtype}_{layout}.{form}");
        let path = folder.path().join(&name);
        write(&path, form, &sample(dtype, layout).unwrap())?;
        let ours = fs::read(path).unwrap();
        assert!(ours == crate::fixture(&format!("nd4j/{name}")), "{name}: {}", ours.escape_ascii());
    }
    Ok(())
}

fn exchange_folder(writer: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ND4RS_EXCHANGE").expect("xtask names the folder")).join(writer)
}

#[test]
#[ignore = "a step of `cargo xtask interop`"]
fn write_for_the_peers() -> Result<()> {
    let folder = exchange_folder("nd4rs");
    for (&dtype, layout) in
        DType::ALL.iter().flat_map(|dtype| LAYOUTS.map(|layout| (dtype, layout)))
    {
        let Some(array) = sample(dtype, layout) else { continue };
        for form in FORMS.into_iter().filter(|&form| form != "csv" || layout == "c") {
            let path = folder.join(format!("{dtype}_{layout}.{form}"));
            match write(&path, form, &array) {
                Err(error) if error.kind() == &ErrorKind::DType => drop(fs::remove_file(path)),
                result => result?,
            }
        }
    }
    io::save_all(folder.join("masked.dataset"), container("masked.dataset").1)?;
    println!("nd4rs wrote {} files", check_folder(&folder));
    Ok(())
}

#[test]
#[ignore = "a step of `cargo xtask interop`"]
fn read_from_the_peers() {
    for writer in ["nd4j", "numpy"] {
        let count = check_folder(&exchange_folder(writer));
        assert!(count > 500, "{writer} wrote only {count} files");
        println!("nd4rs read {count} files from {writer}");
    }
}

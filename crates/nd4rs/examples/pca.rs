//! Principal component analysis of a matrix whose rows are samples.
//!
//! Usage: `cargo run --release --example pca [-- FILE]`. With no file it uses images of digits.

use std::path::PathBuf;
use std::process::ExitCode;

use nd4rs::prelude::*;
use nd4rs::{Error, ErrorKind, Result, io};

/// How many components are reported and kept.
const COMPONENTS: usize = 10;
/// See `data/README.md` for the source and licence.
const DIGITS: &[u8] = include_bytes!("data/digits.npy");

struct Pca {
    /// The share of the variance that each component explains.
    ratios: Array<f64>,
    /// The samples, in the coordinates of the components.
    projection: Array<f64>,
}

fn pca(samples: &AnyArray) -> Result<Pca> {
    let refuse = |why: String| Err(Error::new("pca", ErrorKind::InvalidArgument, why));
    if samples.rank() != 2 || samples.dtype().is_complex() {
        let (shape, dtype) = (samples.shape(), samples.dtype());
        return refuse(format!("needs a real matrix, but got {shape:?} of {dtype}"));
    }
    let mut x = samples.cast::<f64>();
    x -= x.mean_axis(Keep(0))?;
    let svd = x.svd()?;
    let Some(&largest) = svd.s.get([0]).filter(|&&s| s > 0.0) else {
        return refuse("the samples do not vary".into());
    };

    let variance = svd.s.map(|s| (s / largest).powi(2));
    let ratios = variance.slice(s![..COMPONENTS])? / variance.sum();
    let projection = x.matmul(&svd.vt.slice(s![..COMPONENTS])?.t())?;
    Ok(Pca { ratios, projection })
}

fn run(file: Option<PathBuf>) -> Result<()> {
    let samples = file.map_or_else(|| io::npy::read(DIGITS), io::load)?;
    println!("samples: {:?} of {}", samples.shape(), samples.dtype());

    let Pca { ratios, projection } = pca(&samples)?;
    let ratios: Vec<_> = ratios.iter().map(|ratio| format!("{ratio:.4}")).collect();
    println!("explained variance: {}", ratios.join(", "));

    let path = std::env::temp_dir().join("pca-projection.npy");
    io::save(&path, &projection)?;
    println!("projection: {:?}, saved to {}", projection.shape(), path.display());
    Ok(())
}

fn main() -> ExitCode {
    match run(std::env::args_os().nth(1).map(PathBuf::from)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn digits_match_scikit_learn() -> Result<()> {
    let Pca { ratios, projection } = pca(&io::npy::read(DIGITS)?)?;
    assert!(ratios.slice(s![..3])?.allclose(array![0.14890594, 0.13618771, 0.11794594], 1e-7, 0.0));
    let variances = projection.var_axis(Ddof(1), 0)?;
    assert!(variances.slice(s![..2])?.allclose(array![179.0069301, 163.71774688], 1e-9, 0.0));
    Ok(())
}

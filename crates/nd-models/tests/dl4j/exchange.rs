//! Networks that the real DL4J has built, run and trained.

use std::fs;
use std::path::{Path, PathBuf};

use nd_index::Result;
use nd_models::dl4j;

use crate::built;
use crate::case::{Case, cases};
use crate::samples::{Sample, samples};
use crate::support::fixtures;

/// Checks each case as it was loaded, and again once we have saved and loaded it. Returns how many there were.
#[track_caller]
fn check_all(folder: &Path) -> usize {
    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("copy.zip");
    let check = |case: &Case| {
        let network = case.network("model.zip")?;
        case.check(network.clone())?;
        dl4j::save(&copy, &network)?;
        case.check(dl4j::load(&copy)?).map_err(|error| error.context("once it is saved"))
    };
    let cases = cases(folder);
    let failures = Vec::from_iter(
        cases.iter().filter_map(|case| Some(format!("{}: {}", case.name(), check(case).err()?))),
    );
    assert!(failures.is_empty(), "{} of {}:\n{}", failures.len(), cases.len(), failures.join("\n"));
    cases.len()
}

#[test]
fn the_recorded_networks_run_and_train_as_in_dl4j() {
    assert!(check_all(&fixtures().join("theirs")) > 10);
}

/// DL4J has opened each of these, and agreed with what is recorded.
#[test]
fn the_zips_that_we_have_written_still_open() {
    assert!(check_all(&fixtures().join("ours")) > 2);
}

fn exchange() -> PathBuf {
    std::env::var_os("ND4RS_EXCHANGE").expect("`cargo xtask interop` sets it").into()
}

#[test]
#[ignore = "`cargo xtask interop` runs it"]
fn agrees_with_dl4j() {
    let count = check_all(&exchange().join("dl4j"));
    assert!(count >= 100);
    println!("{count} networks agree with DL4J");
}

#[test]
#[ignore = "`cargo xtask interop` runs it"]
fn write_for_dl4j() -> Result<()> {
    let folder = exchange().join("dl4j-saved");
    for theirs in cases(&exchange().join("dl4j")) {
        let ours = Case(folder.join(theirs.name()));
        fs::create_dir_all(&ours.0).unwrap();
        for entry in fs::read_dir(&theirs.0).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if ["input", "mask", "label", "normalized"].iter().any(|stem| name.starts_with(stem)) {
                fs::copy(entry.path(), ours.0.join(name)).unwrap();
            }
        }
        ours.record(theirs.network("model.zip")?, theirs.0.join("scores.npy").exists())?;
    }
    let mut normalizers = built::normalizers()?.into_iter();
    for Sample { name, mut network, inputs, labels, trains_alike } in samples()? {
        let ours = Case(folder.join(format!("built-{name}")));
        fs::create_dir_all(&ours.0).unwrap();
        for (stem, arrays) in [("input", &inputs), ("labels", &labels)] {
            (0..).zip(arrays).try_for_each(|(number, array)| {
                nd_io::save(ours.0.join(format!("{stem}{number}.npy")), array)
            })?;
        }
        if let Some(normalizer) = (inputs.len() == 1 && inputs[0].shape()[1..] == [4])
            .then(|| normalizers.next())
            .flatten()
        {
            nd_io::save(ours.0.join("normalized0.npy"), normalizer.apply(&inputs[0])?)?;
            network.set_normalizer("input", normalizer)?;
        }
        ours.record(network, trains_alike)?;
        if inputs[0].rank() == 1 {
            nd_io::save(ours.0.join("input0.npy"), inputs[0].expand_dims(1)?)?;
        }
    }
    Ok(())
}

//! Agreement with the `onnx` package and with ONNX Runtime, on the cases that `xtask/onnx` writes.

use std::fmt;
use std::path::{Path, PathBuf};

use nd_graph::compile;
use nd_index::{DType, Error};
use nd_models::{Model, Named};
use nd_tensor::Tensor;
use serde_json::Value;

enum Failure {
    Refused(String),
    Wrong(String),
}

/// An error counts as a refusal only if it says what we lack.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let text = error.to_string();
        if text.contains("not supported") { Self::Refused(text) } else { Self::Wrong(text) }
    }
}

struct Case {
    folder: PathBuf,
    settings: Value,
}

impl Case {
    fn open(folder: PathBuf) -> Self {
        let text = std::fs::read(folder.join("case.json")).unwrap();
        Self { folder, settings: serde_json::from_slice(&text).unwrap() }
    }

    /// NumPy's files have no `bf16`, so those are stored as `f32`.
    fn array(&self, entry: &Value) -> Tensor {
        let bytes = std::fs::read(self.folder.join(entry["file"].as_str().unwrap())).unwrap();
        let stored = Tensor::from(nd_io::npy::read(&bytes[..]).unwrap());
        if entry["dtype"] == "bfloat16" { stored.to_dtype(DType::BF16).unwrap() } else { stored }
    }

    /// Returns the greatest difference, as a share of the largest element.
    fn compare(&self, ours: &Tensor, theirs: &Tensor) -> Result<f64, Failure> {
        let describe = |x: &Tensor| format!("{} {:?}", x.dtype(), x.shape());
        if describe(ours) != describe(theirs) {
            return Err(Failure::Wrong(format!("{}, not {}", describe(ours), describe(theirs))));
        }
        if !theirs.dtype().is_float() {
            let wrong = || Failure::Wrong(format!("{ours}, not {theirs}"));
            return (ours == theirs).then_some(0.0).ok_or_else(wrong);
        }
        let setting = |name: &str| self.settings[name].as_f64().unwrap();
        // The package's own runner allows a `bf16` two units in the last place.
        let least_rtol = if theirs.dtype() == DType::BF16 { 1.0 / 64.0 } else { 0.0 };
        let rtol = setting("rtol").max(least_rtol);
        let ours = ours.cast::<f64>()?;
        let theirs = theirs.cast::<f64>()?;
        let sizes = theirs.iter().filter(|y| y.is_finite()).map(|y| y.abs());
        let largest = sizes.fold(f64::MIN_POSITIVE, f64::max);
        let atol = setting("atol") + setting("of_largest") * largest;
        let mut worst = 0.0_f64;
        for (k, (&x, &y)) in ours.iter().zip(theirs.iter()).enumerate() {
            let is_close = y.is_finite() && (x - y).abs() <= atol + rtol * y.abs();
            if !(is_close || x == y || x.is_nan() && y.is_nan()) {
                return Err(Failure::Wrong(format!("element {k} is {x}, not {y}")));
            }
            worst = worst.max((x - y).abs() / largest);
        }
        Ok(worst)
    }

    /// Returns the greatest difference of any output.
    fn check(&self) -> Result<f64, Failure> {
        let model = Model::load(self.folder.join("model.onnx"))?;
        let runs = self.settings["runs"].as_array().unwrap();
        if runs.is_empty() {
            return Err(Failure::Wrong("it should be refused".into()));
        }
        let compiled = compile(|inputs: &Named| model.run(inputs.clone()));
        let mut worst = 0.0_f64;
        for run in runs {
            let entries = run["inputs"].as_object().unwrap().iter();
            let inputs = Named::from_iter(entries.map(|(name, x)| (name.clone(), self.array(x))));
            let expected = run["outputs"].as_array().unwrap();
            let mut ways = vec![model.run(inputs.clone())?];
            if self.settings["compiles"] == true {
                ways.push(compiled.call(&inputs)?);
            }
            for outputs in ways {
                assert_eq!(outputs.len(), expected.len(), "{:?}", self.folder);
                for (ours, theirs) in outputs.iter().zip(expected) {
                    worst = worst.max(self.compare(ours, &self.array(theirs))?);
                }
            }
        }
        Ok(worst)
    }
}

#[derive(Default)]
struct Tally {
    passed: usize,
    refused: usize,
    wrong: usize,
}

impl Tally {
    /// Runs every case in a folder, and prints those that do not pass.
    fn of(group: &Path) -> Self {
        let mut tally = Self::default();
        for case in cases(group) {
            let name = case.folder.file_name().unwrap().display();
            match case.check() {
                Ok(_) => tally.passed += 1,
                Err(Failure::Refused(why)) => {
                    println!("refused {name}: {}", why.rsplit(": ").next().unwrap());
                    tally.refused += 1;
                }
                Err(Failure::Wrong(how)) => {
                    println!("WRONG {name}: {how}");
                    tally.wrong += 1;
                }
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} refused, {} wrong", self.passed, self.refused, self.wrong)
    }
}

fn cases(group: &Path) -> impl Iterator<Item = Case> {
    let entries = std::fs::read_dir(group).unwrap();
    let mut folders = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    assert!(!folders.is_empty(), "{group:?} has no cases");
    folders.sort();
    folders.into_iter().map(Case::open)
}

fn exchange() -> PathBuf {
    std::env::var_os("ND4RS_EXCHANGE").expect("ND4RS_EXCHANGE names a folder").into()
}

#[test]
#[ignore = "it needs the cases of xtask/onnx/cases.py"]
fn agrees_with_onnx() {
    let folder = exchange().join("onnx");
    let groups = ["node", "disputed", "random", "versions"];
    let tallies = groups.map(|group| Tally::of(&folder.join(group)));
    groups.iter().zip(&tallies).for_each(|(group, tally)| println!("{group}: {tally}"));
    let [node, others @ ..] = tallies;
    assert!(node.wrong == 0 && node.passed >= 1600, "{node}");
    others.iter().for_each(|tally| assert_eq!(tally.wrong + tally.refused, 0, "{tally}"));
}

#[test]
#[ignore = "it needs the cases of xtask/onnx/models.py"]
fn real_models_agree() {
    let mut failures = Vec::new();
    for case in cases(&exchange().join("onnx-models")) {
        let name = case.folder.file_name().unwrap().display();
        match case.check() {
            Ok(worst) => println!("{name}: within {worst:.1e} of the largest output"),
            Err(Failure::Refused(why) | Failure::Wrong(why)) => {
                failures.push(format!("{name}: {why}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

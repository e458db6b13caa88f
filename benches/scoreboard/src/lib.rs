//! The cases of the scoreboard, and how nd4rs and its peers in Rust run them.

#[cfg(feature = "faer")]
mod compiled;
#[cfg(feature = "peers")]
mod faer_trials;
#[cfg(feature = "faer")]
mod fused;
#[cfg(feature = "faer")]
mod inference;
mod inputs;
mod nd4rs_trials;
#[cfg(feature = "peers")]
mod ndarray_rayon_trials;
#[cfg(feature = "peers")]
mod ndarray_trials;
#[cfg(feature = "faer")]
mod training;
mod trial;

#[cfg(feature = "peers")]
pub use faer_trials::faer;
pub use inputs::{Inputs, MODELS};
pub use nd4rs_trials::nd4rs;
#[cfg(feature = "peers")]
pub use ndarray_rayon_trials::ndarray_rayon;
#[cfg(feature = "peers")]
pub use ndarray_trials::ndarray;
pub use trial::Trial;

/// A row of `cases.txt`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Case {
    pub id: &'static str,
    pub operation: &'static str,
    /// Whether each call comes after a pause.
    pub is_paused: bool,
    pub inputs: &'static str,
    pub limit: &'static str,
    pub check: &'static str,
    pub title: &'static str,
}

impl Case {
    /// Lists every case.
    pub fn all() -> impl Iterator<Item = Self> {
        let rows = include_str!("../cases.txt").lines();
        rows.filter(|row| !row.is_empty() && !row.starts_with('#')).map(|row| {
            let cells: Vec<_> = row.split('|').map(str::trim).collect();
            let [id, operation, inputs, limit, check, title] = cells[..] else {
                panic!("{row:?} does not have six cells")
            };
            let is_paused = operation.ends_with(" paused");
            let operation = operation.trim_end_matches(" paused");
            Self { id, operation, is_paused, inputs, limit, check, title }
        })
    }

    /// Lists the cases that `names` pick, or all if there are none. A name is an id, a group, or a group's letter.
    ///
    /// # Errors
    /// Fails when a name picks nothing.
    pub fn named(names: &[&str]) -> anyhow::Result<Vec<Self>> {
        let has_name =
            |case: &Self, name: &str| [case.id, case.group(), &case.id[..1]].contains(&name);
        for name in names {
            anyhow::ensure!(
                Self::all().any(|case| has_name(&case, name)),
                "there is no case or group {name:?}; benches/scoreboard/cases.txt lists them"
            );
        }
        let is_picked =
            |case: &Self| names.is_empty() || names.iter().any(|name| has_name(case, name));
        Ok(Self::all().filter(is_picked).collect())
    }

    /// Returns the name of the model's file, if it runs one.
    pub fn model(&self) -> Option<&'static str> {
        self.inputs.split(' ').find(|input| input.ends_with(".onnx"))
    }

    /// Returns the group that the id's letter stands for.
    pub fn group(&self) -> &'static str {
        match &self.id[..1] {
            "S" => "small",
            "E" => "elementwise",
            "R" => "reduce",
            "M" => "move",
            "L" => "linalg",
            "P" => "programs",
            "F" => "search and FFT",
            "C" => "convolution",
            "G" => "fused",
            "N" => "inference",
            "T" => "training",
            "Y" => "python",
            _ => "extra",
        }
    }
}

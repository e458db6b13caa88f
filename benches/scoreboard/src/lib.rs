//! The cases of the scoreboard, and how nd4rs and ndarray run them.

#[cfg(feature = "faer")]
mod fused;
mod inputs;
mod nd4rs_trials;
mod ndarray_trials;
mod trial;

pub use inputs::Inputs;
pub use nd4rs_trials::nd4rs;
pub use ndarray_trials::ndarray;
pub use trial::Trial;

/// A row of `cases.txt`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Case {
    pub id: &'static str,
    pub operation: &'static str,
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
            Self { id, operation, inputs, limit, check, title }
        })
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
            "Y" => "python",
            _ => "extra",
        }
    }
}

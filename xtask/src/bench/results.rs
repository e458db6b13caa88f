//! What a run measured, as it is kept in JSON.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xshell::{Shell, cmd};

use super::libraries::{Library, Role};

/// A case is clearly slower when it takes this many times as long. Noise reaches about 1.3.
const SLOWDOWN: f64 = 1.5;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Results {
    pub(super) cpu: String,
    pub(super) threads: usize,
    pub(super) rounds: u8,
    pub(super) versions: BTreeMap<String, String>,
    /// The libraries that did not run.
    pub(super) absent: Vec<String>,
    pub(super) cases: Vec<Case>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Case {
    pub(super) id: String,
    pub(super) group: String,
    pub(super) title: String,
    pub(super) operation: String,
    pub(super) is_paused: bool,
    /// The name of the file of the model that it runs.
    pub(super) model: Option<String>,
    pub(super) limit: String,
    pub(super) check: String,
    pub(super) ours_ns: f64,
    pub(super) peers_ns: BTreeMap<String, f64>,
    /// Ours in a `Workspace`, and on OpenBLAS.
    pub(super) variants_ns: BTreeMap<String, f64>,
    /// The peers whose result was not the reference's, and whose time does not count.
    pub(super) wrong: Vec<String>,
    pub(super) peak_bytes: Option<f64>,
    /// The memory of each library's process.
    pub(super) resident: BTreeMap<String, Resident>,
}

/// The resident memory of a process that loads a model and runs it.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Resident {
    /// What it has once it has started, with any interpreter and all its imports.
    pub(super) idle_bytes: f64,
    pub(super) peak_bytes: f64,
}

impl Case {
    pub(super) fn is_extra(&self) -> bool {
        self.group == "extra"
    }

    /// Names the library whose results the others must have.
    pub(super) fn reference(&self) -> &'static str {
        match &*self.group {
            "inference" => "onnxruntime",
            "training" => "pytorch",
            _ => "numpy",
        }
    }

    pub(super) fn is_wrong_in(&self, library: &Library) -> bool {
        self.wrong.iter().any(|name| name == library.name)
    }

    /// Tells whether `library` is to be timed on it.
    pub(super) fn counts(&self, library: &Library) -> bool {
        library.takes(self) && !self.is_wrong_in(library)
    }

    pub(super) fn record(&mut self, library: &Library, nanoseconds: f64) {
        match library.role {
            Role::Ours => self.ours_ns = nanoseconds,
            Role::Peer => drop(self.peers_ns.insert(library.name.into(), nanoseconds)),
            Role::Variant => drop(self.variants_ns.insert(library.name.into(), nanoseconds)),
        }
    }

    pub(super) fn time_in(&self, library: &Library) -> Option<f64> {
        match library.role {
            Role::Ours => Some(self.ours_ns),
            Role::Peer => self.peers_ns.get(library.name).copied(),
            Role::Variant => self.variants_ns.get(library.name).copied(),
        }
    }

    /// Tells whether its ratio goes into its group's mean. A lead over ND4J alone says too little.
    pub(super) fn is_in_mean(&self) -> bool {
        self.peers_ns.keys().any(|peer| peer != "nd4j")
    }

    /// Returns the fastest peer's time over ours.
    pub(super) fn ratio(&self) -> Option<f64> {
        self.peers_ns.values().copied().reduce(f64::min).map(|best| best / self.ours_ns)
    }

    /// Returns the limit's amount for each nanosecond, if it is in `unit`.
    pub(super) fn rate(&self, unit: &str) -> Option<f64> {
        Some(self.limit.strip_suffix(unit)?.trim().parse::<f64>().ok()? / self.ours_ns)
    }
}

impl Results {
    /// Describes this machine.
    pub(super) fn new(shell: &Shell) -> Result<Self> {
        let info = shell.read_file("/proc/cpuinfo").unwrap_or_default();
        let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let wide = if info.contains("avx512f") { " with AVX-512" } else { "" };
        let rust = cmd!(shell, "rustc --version").read()?;
        let ndarray = cmd!(shell, "cargo pkgid ndarray").read()?;
        let faer = cmd!(shell, "cargo pkgid faer").read()?;
        let versions = [
            ("rust", rust.split(' ').nth(1)),
            ("ndarray", ndarray.rsplit('@').next()),
            ("faer", faer.rsplit('@').next()),
        ];
        Ok(Self {
            cpu: format!("{}{wide}", name.map_or(std::env::consts::ARCH, |name| name.1)),
            threads: std::thread::available_parallelism()?.get(),
            versions: versions
                .map(|(name, version)| (name.into(), version.unwrap_or("?").into()))
                .into(),
            ..Self::default()
        })
    }

    pub(super) fn load(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
        read().with_context(|| format!("cannot read the baseline {path:?}"))
    }

    pub(super) fn case(&self, id: &str) -> Option<&Case> {
        self.cases.iter().find(|case| case.id == id)
    }

    /// Fails if a case is clearly slower than it was in `baseline`.
    pub(super) fn check_against(&self, baseline: &Self) -> Result<()> {
        let change =
            |case: &Case| Some((case.id.clone(), case.ours_ns / baseline.case(&case.id)?.ours_ns));
        let changes: Vec<_> =
            self.cases.iter().filter(|case| case.id != super::COPY).filter_map(change).collect();
        ensure!(!changes.is_empty(), "the baseline has none of these cases");
        let slower = changes.iter().filter(|(_, factor)| *factor >= SLOWDOWN);
        let slower: Vec<_> = slower.map(|(id, factor)| format!("{id} ({factor:.1}x)")).collect();
        ensure!(slower.is_empty(), "slower than the baseline: {}", slower.join(", "));
        Ok(())
    }
}

#[test]
fn only_a_clear_slowdown_fails_against_a_baseline() {
    let parse = |id: &str, time: f64| {
        let json = format!(r#"{{"cases": [{{"id": "{id}", "ours_ns": {time}}}]}}"#);
        serde_json::from_str::<Results>(&json).unwrap()
    };
    let failure =
        |id, time| parse(id, time).check_against(&parse("E1", 100.0)).err().map(|e| e.to_string());
    assert_eq!(failure("E1", 130.0), None);
    assert_eq!(failure("E1", 200.0).unwrap(), "slower than the baseline: E1 (2.0x)");
    assert_eq!(failure("E2", 100.0).unwrap(), "the baseline has none of these cases");
}

//! Checking nd4rs against NumPy on random cases.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// Run random cases on NumPy and on nd4rs, and print each mismatch.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The same seed gives the same cases.
    #[arg(long, default_value_t = Self::CI.seed)]
    seed: u64,
    /// The least number of cases, were all operations run.
    #[arg(long, default_value_t = Self::CI.cases)]
    cases: u32,
    /// Optimise the code under test, which takes much longer to build.
    #[arg(long)]
    release: bool,
    /// The operations to run, if not all. `hard` stands for all the hard families, and `grad` for the gradients.
    operations: Vec<String>,
}

impl Options {
    pub(crate) const CI: Self =
        Self { seed: 0, cases: 34_000, release: false, operations: Vec::new() };
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let (python, release) = (tools::python(shell)?, options.release.then_some("--release"));
    let (seed, cases) = (options.seed.to_string(), options.cases.to_string());
    Ok(cmd!(shell, "cargo test --quiet --workspace {release...} --test oracle -- {python} -B cases/oracle.py {seed} {cases}")
        .args(&options.operations)
        .env("OPENBLAS_NUM_THREADS", "1")
        .run()?)
}

//! Development tasks.

mod bench;
mod ci;
mod codegen;
mod compile_time;
mod fuzz;
mod interop;
mod onnx;
mod oracle;
mod portability;
mod python;
mod release;
mod sweep;
mod tools;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

/// Development tasks for nd4rs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Options),
    /// Run the checks that a change must pass.
    Ci {
        /// Also check each crate and format alone, both back ends, and optimised code.
        #[arg(long)]
        full: bool,
    },
    /// Write the element-wise methods from their table.
    Codegen {
        /// Only check that the committed file is up to date.
        #[arg(long)]
        check: bool,
    },
    /// Time the builds of some programs on nd4rs, and of one on faer alone.
    CompileTime,
    /// Fuzz the file parsers, under a 2 GiB cap.
    Fuzz {
        /// How long to run each target.
        #[arg(long, default_value_t = 300)]
        seconds: u32,
        /// The targets to run, if not all.
        targets: Vec<String>,
    },
    /// Exchange files with ND4J, DL4J, NumPy and safetensors, both ways.
    Interop,
    /// Run ONNX's node tests, and random windows and resizings beside ONNX Runtime.
    Onnx {
        /// Run real models from Hugging Face instead.
        #[arg(long)]
        models: bool,
    },
    Oracle(oracle::Options),
    /// Build the Python package, and run mypy and its tests. It needs Python 3.12 or micromamba.
    Python {
        /// Install a release build with pip, and test that.
        #[arg(long)]
        release: bool,
        /// What to pass on to pytest.
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// Run the tests of the crates that have `unsafe` under AddressSanitizer. It needs nightly Rust.
    Sanitize,
    /// Run the tests of the scheduler, the views and tensor ownership under Miri. It needs nightly Rust with `miri`.
    Miri,
    Sweep(sweep::Options),
    /// Time operations on tensors beside the typed ones.
    TensorCost,
    /// Run the core crates' tests for 64-bit Arm, under qemu. It needs micromamba, qemu-user and gcc-aarch64-linux-gnu.
    Aarch64,
    /// Measure the error of the vectorised maths: on every f32, and a wide sample of f64.
    Ulp {
        /// Take a small sample instead, at every instruction level.
        #[arg(long)]
        quick: bool,
        /// Measure only these functions.
        names: Vec<String>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match task {
        Task::Bench(options) => bench::run(&shell, &options),
        Task::Ci { full } => ci::run(&shell, full),
        Task::Codegen { check } => codegen::run(&shell, check),
        Task::CompileTime => compile_time::run(&shell),
        Task::Fuzz { seconds, targets } => fuzz::run(&shell, seconds, targets),
        Task::Interop => interop::run(&shell),
        Task::Onnx { models } => onnx::run(&shell, models),
        Task::Oracle(options) => oracle::run(&shell, &options),
        Task::Python { release, arguments } => python::run(&shell, release, &arguments),
        Task::Sanitize => portability::sanitize(&shell),
        Task::Miri => portability::miri(&shell),
        Task::Sweep(options) => sweep::run(&shell, &options),
        Task::TensorCost => Ok(cmd!(shell, "cargo run --release --package tensor-cost").run()?),
        Task::Aarch64 => portability::aarch64(&shell),
        Task::Ulp { quick, names } => ulp(&shell, quick, &names),
    }
}

fn ulp(shell: &Shell, quick: bool, names: &[String]) -> Result<()> {
    let quick = quick.then_some("--quick");
    Ok(cmd!(shell, "cargo run --release --package ulp -- {quick...} {names...}").run()?)
}

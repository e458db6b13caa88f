//! The checks that a change must pass.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{fuzz, tools};

/// Each crate must build alone, with its default features and with none.
const CRATES: [&str; 7] =
    ["nd-shape", "nd-buffer", "nd-index", "nd-linalg", "nd-random", "nd-io", "nd4rs"];

/// Each of `nd-io`'s features must build alone.
const FORMATS: [&str; 8] =
    ["nd4j", "npy", "npz", "csv", "safetensors", "image", "serde", "bincode"];

/// The folders that hold Python.
const PYTHON: [&str; 2] = ["benches", "xtask"];

pub(crate) fn run(shell: &Shell, full: bool) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    let fuzz = format!("{}/Cargo.toml", fuzz::FOLDER);
    cmd!(shell, "cargo fmt --check --manifest-path {fuzz}").run()?;
    crate::codegen::run(shell, true)?;
    check_python(shell)?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings")
        .run()?;
    cmd!(shell, "cargo test --workspace").run()?;
    cmd!(shell, "cargo doc --workspace --no-deps --all-features")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;

    for name in CRATES {
        cmd!(shell, "cargo clippy --package {name} -- -D warnings").run()?;
        cmd!(shell, "cargo clippy --package {name} --no-default-features -- -D warnings").run()?;
    }
    for format in FORMATS {
        cmd!(
            shell,
            "cargo clippy --package nd-io --no-default-features --features {format} -- -D warnings"
        )
        .run()?;
    }
    cmd!(shell, "cargo clippy --manifest-path {fuzz} --target-dir target -- -D warnings").run()?;
    cmd!(
        shell,
        "cargo clippy --package nd4rs --no-default-features --features openblas -- -D warnings"
    )
    .run()?;
    cmd!(shell, "cargo run --manifest-path xtask/no-std/Cargo.toml --target-dir target").run()?;
    // Optimised code takes other paths: vector loops and wrapping arithmetic.
    let optimised = "test --release --package nd4rs --no-default-features".split(' ');
    let optimised = || shell.cmd("cargo").args(optimised.clone());
    optimised().args(["--features=rayon,io,openblas", "--test=it", "--test=linalg"]).run()?;
    if full {
        optimised().args(["--features=rayon,io", "--test=linalg"]).run()?;
        cmd!(shell, "cargo test --package nd4rs --package nd-linalg --features nd4rs/openblas --lib --test linalg").run()?;
    }
    crate::ulp(shell, true)
}

fn check_python(shell: &Shell) -> Result<()> {
    let (python, caches) = (tools::python(shell)?, tools::folder(shell, "caches")?);
    let ruff = ["--no-cache", "--config", "xtask/ruff.toml"];
    cmd!(shell, "{python} -m ruff format --check {ruff...} {PYTHON...}").run()?;
    cmd!(shell, "{python} -m ruff check {ruff...} {PYTHON...}").run()?;
    Ok(cmd!(
        shell,
        "{python} -m mypy --config-file xtask/mypy.ini --cache-dir {caches} {PYTHON...}"
    )
    .run()?)
}

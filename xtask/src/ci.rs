//! The checks that a change must pass.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::fuzz::FOLDERS as FUZZ;
use crate::tools;

/// Each crate must build alone, with its default features and with none.
const CRATES: [&str; 12] = [
    "nd-shape",
    "nd-buffer",
    "nd-index",
    "nd-linalg",
    "nd-random",
    "nd-metrics",
    "nd-io",
    "nd-tensor",
    "nd-graph",
    "nd-nn",
    "nd-models",
    "nd4rs",
];

/// Each of `nd-io`'s features must build alone.
const FORMATS: [&str; 8] =
    ["nd4j", "npy", "npz", "csv", "safetensors", "image", "serde", "bincode"];

/// So must each of those of `nd-models`.
const MODEL_FORMATS: [&str; 4] = ["dl4j", "samediff", "onnx", "tensorflow"];

/// The folders that hold Python, apart from the package, whose types are checked where it is tested.
const PYTHON: [&str; 2] = ["benches", "xtask"];

pub(crate) fn run(shell: &Shell, full: bool) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    for (folder, _) in FUZZ {
        cmd!(shell, "cargo fmt --check --manifest-path {folder}/Cargo.toml").run()?;
    }
    crate::codegen::run(shell, true)?;
    // These use separate target folders, so each can fill the other's idle moments.
    let beside = shell.clone();
    let (tested, linted) = std::thread::scope(|scope| {
        let linted =
            scope.spawn(move || lint(&beside).and_then(|()| crate::ulp(&beside, true, &[])));
        (test(shell), linted.join().expect("a failed check is an error, not a panic"))
    });
    tested.and(linted)?;
    crate::python::run(shell, false, &[])?;
    crate::onnx::run(shell, false)?;
    crate::oracle::run(shell, &crate::oracle::Options::CI)?;
    if full { check_other_builds(shell) } else { Ok(()) }
}

fn test(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo test --workspace").run()?;
    // With both back ends built, the suite runs on each.
    cmd!(shell, "cargo test --workspace --features nd4rs/openblas --lib --test linalg").run()?;
    Ok(cmd!(shell, "cargo run --manifest-path xtask/no-std/Cargo.toml --target-dir target")
        .run()?)
}

fn lint(shell: &Shell) -> Result<()> {
    let _folder = shell.push_env("CARGO_TARGET_DIR", tools::folder(shell, "lint")?);
    check_python(shell)?;
    clippy(shell, "--locked --workspace --all-targets --all-features")?;
    clippy(shell, "--workspace --test oracle --all-features")?;
    for (folder, _) in FUZZ {
        clippy(shell, &format!("--manifest-path {folder}/Cargo.toml"))?;
    }
    cmd!(
        shell,
        "cargo check --target wasm32-unknown-unknown --features image,serde,bincode,models"
    )
    .run()?;

    let doc = cmd!(shell, "cargo doc --workspace --no-deps --all-features");
    Ok(doc.env("RUSTDOCFLAGS", "-D warnings").run()?)
}

fn clippy(shell: &Shell, arguments: &str) -> Result<()> {
    let arguments = arguments.split(' ');
    Ok(cmd!(shell, "cargo clippy {arguments...} -- -D warnings").run()?)
}

/// Checks the other sets of features, and optimised code.
fn check_other_builds(shell: &Shell) -> Result<()> {
    for name in CRATES {
        clippy(shell, &format!("--package {name}"))?;
        clippy(shell, &format!("--package {name} --no-default-features"))?;
    }
    for format in FORMATS {
        clippy(shell, &format!("--package nd-io --no-default-features --features {format}"))?;
    }
    for format in MODEL_FORMATS {
        clippy(shell, &format!("--package nd-models --no-default-features --features {format}"))?;
    }
    clippy(shell, "--package nd4rs --no-default-features --features openblas")?;
    check_oldest_rust(shell)?;

    crate::python::run(shell, true, &[])?;

    // Optimised code takes other paths: vector loops, wrapping arithmetic, and products without faer.
    let features = "--no-default-features --features rayon,io".split(' ');
    Ok(cmd!(shell, "cargo test --release --package nd4rs {features...} --test it --test linalg")
        .run()?)
}

fn check_oldest_rust(shell: &Shell) -> Result<()> {
    let version = env!("CARGO_PKG_RUST_VERSION");
    let folder = tools::folder(shell, "oldest")?;
    cmd!(shell, "rustup toolchain install {version} --profile minimal --no-self-update").run()?;
    Ok(cmd!(
        shell,
        "rustup run {version} cargo check --locked --workspace --all-targets --target-dir {folder}"
    )
    .run()?)
}

fn check_python(shell: &Shell) -> Result<()> {
    let (python, caches) = (tools::python(shell)?, tools::folder(shell, "caches")?);
    let ruff = ["--no-cache", "--config", "xtask/ruff.toml"];
    cmd!(shell, "{python} -m ruff format --check {ruff...} {PYTHON...} crates/nd-python").run()?;
    cmd!(shell, "{python} -m ruff check {ruff...} {PYTHON...} crates/nd-python").run()?;
    Ok(cmd!(
        shell,
        "{python} -m mypy --config-file xtask/mypy.ini --cache-dir {caches} {PYTHON...}"
    )
    .run()?)
}

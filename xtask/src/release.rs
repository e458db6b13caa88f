//! Optimised builds of the scoreboard and of the Python package, which share one build of the library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// Builds only `target`, but with the features of both packages, since other features mean another build.
fn build(shell: &Shell, target: &[&str]) -> Result<()> {
    let packages =
        "--package scoreboard --package nd-python --features scoreboard/peers".split(' ');
    Ok(cmd!(shell, "cargo build --release --target-dir target {packages...} {target...}").run()?)
}

/// Returns the scoreboard's program.
pub(crate) fn scoreboard(shell: &Shell) -> Result<PathBuf> {
    keep_scoreboard(shell, &[], "scoreboard")
}

/// Returns the scoreboard's program on OpenBLAS, for which most of the library is built again.
pub(crate) fn scoreboard_on_openblas(shell: &Shell) -> Result<PathBuf> {
    keep_scoreboard(shell, &["--features", "scoreboard/openblas"], "scoreboard-openblas")
}

/// Builds the scoreboard, and copies it to where no other build overwrites it.
fn keep_scoreboard(shell: &Shell, features: &[&str], name: &str) -> Result<PathBuf> {
    build(shell, &[&["--bin", "scoreboard"], features].concat())?;
    let program = tools::folder(shell, "")?.join(name);
    // The old one may be running.
    shell.remove_path(&program)?;
    shell.copy_file("target/release/scoreboard", &program)?;
    Ok(program)
}

/// Returns a Python that has our package, with the files that its wheel would have.
pub(crate) fn package(shell: &Shell) -> Result<PathBuf> {
    let python = tools::package_python(shell)?;
    build(shell, &["--lib"])?;
    let ask = "import sysconfig; print(sysconfig.get_path('platlib'))";
    let home = Path::new(&cmd!(shell, "{python} -c {ask}").read()?).join("nd4rs");
    shell.remove_path(&home)?;
    shell.create_dir(&home)?;
    for source in shell.read_dir("crates/nd-python/python/nd4rs")? {
        if source.extension().is_some_and(|extension| extension == "py" || extension == "pyi") {
            shell.copy_file(source, &home)?;
        }
    }
    let compiled = format!("target/release/{DLL_PREFIX}nd_python{DLL_SUFFIX}");
    shell.copy_file(compiled, home.join("_native.abi3.so"))?;
    Ok(python)
}

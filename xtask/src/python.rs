//! Building the Python package, and checking it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

const CRATE: &str = "crates/nd-python";

/// Installs the package as a user does, in a release build, and returns the Python that has it.
fn install(shell: &Shell) -> Result<PathBuf> {
    let python = tools::package_python(shell)?;
    cmd!(shell, "{python} -m pip install --quiet --force-reinstall --no-deps ./{CRATE}").run()?;
    Ok(python)
}

/// Puts a debug build of the compiled part beside the package's sources.
fn build_in_place(shell: &Shell) -> Result<()> {
    // With a test among the targets, the features are those of `cargo test`, whose build is then reused.
    cmd!(shell, "cargo build --workspace --lib --test scheduler").run()?;
    let module =
        format!("{CRATE}/python/nd4rs/_native.{}", if cfg!(windows) { "pyd" } else { "abi3.so" });
    // A Python that is running may have the old one mapped.
    shell.remove_path(&module)?;
    Ok(shell.copy_file(format!("target/debug/{DLL_PREFIX}nd_python{DLL_SUFFIX}"), module)?)
}

pub(crate) fn run(shell: &Shell, release: bool, arguments: &[String]) -> Result<()> {
    let sources = shell.current_dir().join(CRATE).join("python");
    let python = if release { install(shell)? } else { tools::package_python(shell)? };
    let _path =
        shell.push_env("PYTHONPATH", if release { PathBuf::new() } else { sources.clone() });
    if !release {
        build_in_place(shell)?;
    }
    let caches = tools::folder(shell, "caches/package")?;
    let _types = shell.push_env("MYPYPATH", &sources);
    cmd!(shell, "{python} -m mypy --config-file xtask/mypy.ini --cache-dir {caches} {sources}/nd4rs {CRATE}/examples").run()?;
    let _no_bytecode = shell.push_env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(cmd!(shell, "{python} -m pytest --quiet -p no:cacheprovider {CRATE}/tests {arguments...}")
        .run()?)
}

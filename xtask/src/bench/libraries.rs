//! Setting up and starting the program that runs each library.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::results::Case;
use super::runner::Runner;
use crate::tools;

pub(super) const OURS: &str = "nd4rs";
pub(super) const PEERS: [&str; 5] = ["ndarray", "numpy", "pytorch", "jax", "nd4j"];
/// Ours in other settings, which stand outside the ratio.
pub(super) const VARIANTS: [&str; 2] = ["workspace", "openblas"];
pub(super) const NAMES: [&str; 8] =
    [OURS, PEERS[0], PEERS[1], PEERS[2], PEERS[3], PEERS[4], VARIANTS[0], VARIANTS[1]];
pub(super) const PEERS_FOLDER: &str = "benches/scoreboard/peers";

/// A program with the arguments that `benches/scoreboard/src/main.rs` describes.
pub(super) struct Library {
    pub(super) name: &'static str,
    program: Vec<OsString>,
    /// Whether it runs the cases of the Python package, and no others.
    is_for_package: bool,
}

impl Library {
    pub(super) fn is_peer(&self) -> bool {
        PEERS.contains(&self.name)
    }

    /// Tells whether this library has a column for the case.
    pub(super) fn takes(&self, case: &Case) -> bool {
        if self.is_for_package || case.is_of_package() {
            return self.is_for_package && case.is_of_package();
        }
        match self.name {
            OURS => true,
            "openblas" => matches!(&*case.group, "linalg" | "programs"),
            "jax" => case.group == "fused",
            "ndarray" | "nd4j" if case.group == "fused" => false,
            _ => !case.is_extra(),
        }
    }

    pub(super) fn command<'a>(&self, shell: &'a Shell) -> Cmd<'a> {
        let command = shell.cmd(&self.program[0]).args(&self.program[1..]).quiet();
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE")
    }

    /// Starts the program on a task, under a name.
    pub(super) fn start(
        &self,
        shell: &Shell,
        [name, task]: [&str; 2],
        folder: &Path,
    ) -> Result<Runner> {
        Runner::start(self.name, self.command(shell).args([name, task]).arg(folder).into())
    }
}

/// Returns the libraries, with ours first. Those that cannot be set up are added to `absent`.
pub(super) fn set_up(
    shell: &Shell,
    without: &[String],
    absent: &mut Vec<String>,
) -> Result<Vec<Library>> {
    let ours = build(shell, "faer")?;
    let script = |name: &str| OsString::from(format!("{PEERS_FOLDER}/{name}_peer.py"));
    let program = |name| match name {
        "numpy" | "jax" => Ok(vec![tools::python(shell)?.into(), script(name)]),
        "pytorch" => Ok(vec![tools::pytorch(shell)?.into(), script("torch")]),
        "nd4j" => {
            let class_path = tools::java(shell, &format!("{PEERS_FOLDER}/java"))?;
            // OpenBLAS's LU overflows the usual stack.
            Ok(["java", "-Xss64m", "-cp", &class_path, "Runner"].map(OsString::from).into())
        }
        "openblas" => {
            let found = cmd!(shell, "pkg-config --exists openblas lapacke").quiet().run();
            found
                .context("OpenBLAS or LAPACKE is not installed")
                .and_then(|()| build(shell, "openblas"))
        }
        _ => Ok(ours.clone()),
    };
    let mut libraries = Vec::new();
    for name in NAMES {
        match (!without.iter().any(|unwanted| unwanted == name)).then(|| program(name)) {
            Some(Ok(program)) => libraries.push(Library { name, program, is_for_package: false }),
            failure => {
                failure.and_then(Result::err).inspect(|why| eprintln!("{name} is absent: {why:#}"));
                absent.push(name.into());
            }
        }
    }
    Ok(libraries)
}

/// Returns our Python package and NumPy, in one interpreter.
pub(super) fn of_package(shell: &Shell) -> Result<[Library; 2]> {
    let python = crate::python::install(shell)?;
    let program = vec![python.into(), format!("{PEERS_FOLDER}/package_peer.py").into()];
    Ok([OURS, "numpy"].map(|name| Library { name, program: program.clone(), is_for_package: true }))
}

fn build(shell: &Shell, back_end: &str) -> Result<Vec<OsString>> {
    cmd!(
        shell,
        "cargo build --release --target-dir target --package scoreboard --features {back_end}"
    )
    .run()?;
    let program = tools::folder(shell, "bench")?.join(format!("scoreboard-{back_end}"));
    shell.copy_file("target/release/scoreboard", &program)?;
    Ok(vec![program.into()])
}

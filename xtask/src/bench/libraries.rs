//! The libraries, and setting up and starting the program that runs each.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::results::Case;
use super::runner::Runner;
use crate::{release, tools};

pub(super) const OURS: &str = "nd4rs";
pub(super) const OPENBLAS: &str = "openblas";
pub(super) const PEERS_FOLDER: &str = "benches/scoreboard/peers";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Ours,
    Peer,
    /// Ours in another setting, which stands outside the ratio.
    Variant,
}

/// A program with the arguments that `benches/scoreboard/src/main.rs` describes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Program {
    Scoreboard,
    ScoreboardOnOpenBlas,
    /// A script that needs only `xtask/requirements.txt`.
    Python(&'static str),
    PyTorch,
    /// Our package and NumPy, in one interpreter.
    Package,
    Java,
}

/// One way to run cases. Those that share a heading share a column, which has the faster's time.
pub(super) struct Library {
    pub(super) name: &'static str,
    pub(super) heading: &'static str,
    pub(super) role: Role,
    program: Program,
    /// The letters of the cases that it takes, or their ids.
    cases: &'static str,
}

const fn library(
    name: &'static str,
    heading: &'static str,
    role: Role,
    program: Program,
    cases: &'static str,
) -> Library {
    Library { name, heading, role, program, cases }
}

#[rustfmt::skip]
pub(super) const LIBRARIES: &[Library] = &[
    library(OURS,            "nd4rs",        Role::Ours,    Program::Scoreboard,            "S E R M L P F C G N T X"),
    library(OURS,            "nd4rs",        Role::Ours,    Program::Package,               "Y"),
    library("ndarray",       "ndarray",      Role::Peer,    Program::Scoreboard,            "S E R M L P"),
    library("ndarray-rayon", "ndarray",      Role::Peer,    Program::Scoreboard,            "E R M L P"),
    library("faer",          "faer",         Role::Peer,    Program::Scoreboard,            "L"),
    library("faer-rayon",    "faer",         Role::Peer,    Program::Scoreboard,            "L"),
    library("numpy",         "NumPy",        Role::Peer,    Program::Python("numpy"),       "S E R M L P F C G"),
    library("numpy",         "NumPy",        Role::Peer,    Program::Package,               "Y"),
    library("pytorch",       "PyTorch",      Role::Peer,    Program::PyTorch,               "S E R M L P F C G T"),
    library("jax",           "JAX",          Role::Peer,    Program::Python("jax"),         "G T"),
    library("onnxruntime",   "ONNX Runtime", Role::Peer,    Program::Python("onnxruntime"), "N"),
    library("tract",         "tract",        Role::Peer,    Program::Python("tract"),       "N"),
    library("nd4j",          "ND4J",         Role::Peer,    Program::Java,                  "S E R M L P"),
    library("dl4j",          "DL4J",         Role::Peer,    Program::Java,                  "N5 N6 T1 T2 T3"),
    library("workspace",     "`Workspace`",  Role::Variant, Program::Scoreboard,            "S E R M L P F C G"),
    library(OPENBLAS,        "`openblas`",   Role::Variant, Program::ScoreboardOnOpenBlas,  "L P"),
];

/// Names the libraries that can be left out.
pub(super) fn optional_names() -> Vec<&'static str> {
    let optional = LIBRARIES.iter().filter(|library| library.role != Role::Ours);
    let mut names: Vec<_> = optional.map(|library| library.name).collect();
    names.dedup();
    names
}

impl Library {
    pub(super) fn takes(&self, case: &Case) -> bool {
        self.cases.split(' ').any(|name| name == case.id || name == &case.id[..1])
    }

    /// Tells whether `name` is its own, or that of the library of which it is a form.
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.name.split('-').next() == Some(name)
    }

    /// Tells whether it reads its inputs from files, and does not draw them.
    pub(super) fn reads_inputs(&self) -> bool {
        !matches!(self.program, Program::Scoreboard | Program::ScoreboardOnOpenBlas)
    }
}

impl Program {
    /// Builds or installs it, and returns the start of its command.
    fn set_up(self, shell: &Shell) -> Result<Vec<OsString>> {
        let script = |name: &str| OsString::from(format!("{PEERS_FOLDER}/{name}_peer.py"));
        Ok(match self {
            Self::Scoreboard => vec![release::scoreboard(shell)?.into()],
            Self::ScoreboardOnOpenBlas => {
                let found = cmd!(shell, "pkg-config --exists openblas lapacke").quiet().run();
                found.context("OpenBLAS or LAPACKE is not installed")?;
                vec![release::scoreboard_on_openblas(shell)?.into()]
            }
            Self::Python(name) => vec![tools::python(shell)?.into(), script(name)],
            Self::PyTorch => vec![tools::pytorch(shell)?.into(), script("torch")],
            Self::Package => vec![release::package(shell)?.into(), script("package")],
            Self::Java => {
                let class_path = tools::java(shell, &format!("{PEERS_FOLDER}/java"))?;
                // OpenBLAS's LU overflows the usual stack.
                ["java", "-Xss64m", "-cp", &class_path, "Runner"].map(OsString::from).into()
            }
        })
    }
}

/// A library that has been set up.
pub(super) struct Entrant {
    pub(super) library: &'static Library,
    command: Vec<OsString>,
}

impl Entrant {
    /// Returns our Rust side, which also lists the cases and makes their inputs.
    pub(super) fn scoreboard(shell: &Shell) -> Result<Self> {
        Ok(Self { library: &LIBRARIES[0], command: Program::Scoreboard.set_up(shell)? })
    }

    pub(super) fn command<'a>(&self, shell: &'a Shell) -> Cmd<'a> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let product_threads = if self.library.name == "ndarray" { 1 } else { threads };
        let command = shell.cmd(&self.command[0]).args(&self.command[1..]).quiet();
        command
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .env("MATMUL_NUM_THREADS", product_threads.to_string())
            .env("SCOREBOARD_THREADS", threads.to_string())
    }

    /// Starts the program on a task.
    pub(super) fn start(&self, shell: &Shell, task: &str, folder: &Path) -> Result<Runner> {
        self.start_as(shell, self.library.name, task, folder)
    }

    /// Starts the program on a task, under another name than its library's.
    pub(super) fn start_as(
        &self,
        shell: &Shell,
        name: &str,
        task: &str,
        folder: &Path,
    ) -> Result<Runner> {
        Runner::start(self.library.name, self.command(shell).args([name, task]).arg(folder).into())
    }
}

/// Sets up each of the libraries' programs once, and returns those that are ready. Others are added to `absent`.
pub(super) fn set_up(
    shell: &Shell,
    scoreboard: &Entrant,
    libraries: Vec<&'static Library>,
    absent: &mut Vec<String>,
) -> Result<Vec<Entrant>> {
    let mut commands = BTreeMap::from([(Program::Scoreboard, Ok(scoreboard.command.clone()))]);
    let mut entrants = Vec::new();
    for library in libraries {
        match commands.entry(library.program).or_insert_with(|| library.program.set_up(shell)) {
            Ok(command) => entrants.push(Entrant { library, command: command.clone() }),
            Err(why) if library.role == Role::Ours => anyhow::bail!("{why:#}"),
            Err(why) => {
                eprintln!("{} is absent: {why:#}", library.name);
                absent.push(library.name.into());
            }
        }
    }
    Ok(entrants)
}

/// Makes the models of `cases`, unless an earlier run of the same scripts has left them.
pub(super) fn make_models(shell: &Shell, cases: &[Case]) -> Result<()> {
    const SCRIPT: &str = "xtask/onnx/benchmarks.py";
    let folder = tools::folder(shell, "models")?;
    let recipe = shell.read_file(SCRIPT)? + &shell.read_file("xtask/onnx/resnet.py")?;
    if !shell.read_file(folder.join("recipe")).is_ok_and(|old| old == recipe) {
        shell.write_file(tools::empty_folder(shell, "models")?.join("recipe"), recipe)?;
    }
    for name in cases.iter().filter_map(|case| case.model.as_ref()) {
        if !folder.join(name).exists() {
            let python = tools::python(shell)?;
            cmd!(shell, "{python} -B {SCRIPT} {folder} {name}").run()?;
        }
    }
    Ok(())
}

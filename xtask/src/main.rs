//! Development tasks.

mod ci;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// Development tasks for nd4rs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check that CI runs.
    Ci,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match task {
        Task::Ci => ci::run(&shell),
    }
}

//! The `nd` command.

mod cast;
mod contents;
mod convert;
mod diff;
mod export;
mod info;
mod input;
mod model;
mod run;
mod show;
mod terminal;

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Inspect, convert and compare array files, and run models.
///
/// Reads ND4J's formats, DL4J model zips, npy, npz, safetensors, CSV, PNG and JPEG, told from the
/// content. `-` stands for standard input or output. Exits with 1 when `diff` finds a difference, and with 2 on an error.
#[derive(Parser)]
#[command(name = "nd", version)]
enum Command {
    Info(info::Info),
    Show(show::Show),
    Convert(convert::Convert),
    Diff(diff::Diff),
    Run(run::Run),
}

/// Runs the command, and tells whether it found a difference.
fn run(command: Command) -> Result<bool> {
    let mut out = BufWriter::new(terminal::Stdout::default());
    let differs = match command {
        Command::Info(info) => info.run(&mut out).map(|()| false),
        Command::Show(show) => show.run(&mut out).map(|()| false),
        Command::Convert(convert) => convert.run().map(|()| false),
        Command::Diff(diff) => diff.run(&mut out),
        Command::Run(run) => run.run(&mut out).map(|()| false),
    }?;
    out.flush()?;
    Ok(differs)
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(differs) => ExitCode::from(u8::from(differs)),
        Err(error) => {
            terminal::tell("error", terminal::with_flags(&error.to_string()));
            ExitCode::from(2)
        }
    }
}

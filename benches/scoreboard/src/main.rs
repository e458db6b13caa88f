//! Runs cases for `cargo xtask bench`, as the programs in `peers` do.
//!
//! - `scoreboard list` prints the cases as JSON.
//! - `scoreboard inputs save FOLDER CASE...` writes the inputs as `FOLDER/inputs/ID-N.npy`.
//! - `scoreboard LIBRARY save FOLDER CASE...` writes the results as `FOLDER/LIBRARY/ID-N.npy`.
//! - `scoreboard LIBRARY time FOLDER CASE...` prints `ID NANOSECONDS` for each.
//! - `scoreboard LIBRARY peak FOLDER CASE` prints `ID BYTES`: how far one run raises peak memory.
//!
//! A case is `ID:OPERATION`. A library passes over an operation that it lacks.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use nd4rs::{AnyArray, Workspace, io};
use scoreboard::{Case, Inputs};
use serde_json::{Value, json};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [library, task, folder, names @ ..] = &arguments[..] else {
        let describe = |case: Case| {
            let Case { id, operation, limit, check, title, .. } = case;
            json!({ "id": id, "group": case.group(), "operation": operation, "limit": limit, "check": check, "title": title })
        };
        println!("{}", Case::all().map(describe).collect::<Value>());
        return Ok(());
    };
    for name in names {
        let case = Case::all().find(|case| name.split(':').next() == Some(case.id));
        let run = || run(library, task, Path::new(folder), &case.context("there is no such case")?);
        if library == "workspace" { Workspace::new().scope(run) } else { run() }
            .with_context(|| name.clone())?;
    }
    Ok(())
}

fn run(library: &str, task: &str, folder: &Path, case: &Case) -> Result<()> {
    let save = |arrays: &[AnyArray]| {
        let path = |n| folder.join(library).join(format!("{}-{n}.npy", case.id));
        arrays.iter().enumerate().try_for_each(|(n, array)| io::save(path(n), array))
    };
    let inputs = Inputs::new(case, &folder.join("inputs"))?;
    let trial = match library {
        "inputs" => return Ok(save(inputs.arrays())?),
        "ndarray" => scoreboard::ndarray(case.operation, inputs),
        _ => scoreboard::nd4rs(case.operation, inputs),
    };
    let Some(mut trial) = trial else { return Ok(()) };
    match task {
        "save" => save(&trial.results()?)?,
        "time" => println!("{} {}", case.id, trial.measure()?),
        "peak" => {
            fs::write("/proc/self/clear_refs", "5").context("this needs Linux")?;
            let before = peak_bytes()?;
            trial.time(1)?;
            println!("{} {}", case.id, peak_bytes()?.saturating_sub(before));
        }
        _ => bail!("{task:?} is not save, time or peak"),
    }
    Ok(())
}

fn peak_bytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    Ok(line.trim_end_matches("kB").trim().parse::<u64>()? << 10)
}

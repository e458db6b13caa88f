//! Runs cases for `cargo xtask bench`, as the programs in `peers` do.
//!
//! `scoreboard list` prints the cases as JSON. Otherwise it prints `version` and any that it knows.
//! Then it reads lines of `ID:OPERATION`, and answers each with its `ID` and any figure.
//!
//! - `scoreboard inputs save FOLDER` writes the inputs as `FOLDER/inputs/ID-N.npy`.
//! - `scoreboard LIBRARY save FOLDER` writes the results as `FOLDER/LIBRARY/ID-N.npy`.
//! - `scoreboard LIBRARY time FOLDER` gives nanoseconds, unless the library lacks the operation.
//! - `scoreboard LIBRARY peak FOLDER` gives the bytes by which one run raises peak memory.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use nd4rs::{AnyArray, Workspace, io};
use scoreboard::{Case, Inputs};
use serde_json::{Value, json};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [library, task, folder] = &arguments[..] else {
        let describe = |case: Case| {
            let Case { id, operation, limit, check, title, .. } = case;
            json!({ "id": id, "group": case.group(), "operation": operation, "limit": limit, "check": check, "title": title })
        };
        println!("{}", Case::all().map(describe).collect::<Value>());
        return Ok(());
    };
    println!("version");
    for line in std::io::stdin().lines() {
        let line = line?;
        let case = Case::all().find(|case| line.split(':').next() == Some(case.id));
        let case = case.with_context(|| format!("there is no case {line:?}"))?;
        let run = || run(library, task, Path::new(folder), &case);
        let figure = if library == "workspace" { Workspace::new().scope(run) } else { run() };
        println!(
            "{} {}",
            case.id,
            figure.context(case.id)?.map_or(String::new(), |x| x.to_string())
        );
    }
    Ok(())
}

fn run(library: &str, task: &str, folder: &Path, case: &Case) -> Result<Option<f64>> {
    let save = |arrays: &[AnyArray]| {
        let path = |n| folder.join(library).join(format!("{}-{n}.npy", case.id));
        arrays.iter().enumerate().try_for_each(|(n, array)| io::save(path(n), array))
    };
    let inputs = Inputs::new(case, &folder.join("inputs"))?;
    let trial = match library {
        "inputs" => return Ok(save(inputs.arrays()).map(|()| None)?),
        "ndarray" => scoreboard::ndarray(case.operation, inputs),
        _ => scoreboard::nd4rs(case.operation, inputs),
    };
    let Some(mut trial) = trial else { return Ok(None) };
    Ok(match task {
        "save" => save(&trial.results()?).map(|()| None)?,
        "time" => Some(trial.measure()?),
        "peak" => {
            fs::write("/proc/self/clear_refs", "5").context("this needs Linux")?;
            let before = peak_bytes()?;
            trial.time(1)?;
            Some(peak_bytes()?.saturating_sub(before) as f64)
        }
        _ => bail!("{task:?} is not save, time or peak"),
    })
}

fn peak_bytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    Ok(line.trim_end_matches("kB").trim().parse::<u64>()? << 10)
}

//! Runs cases for `cargo xtask bench`, as the programs in `peers` do, and for a profiler.
//!
//! `CASES` is a list such as `N,T2,linalg`.
//!
//! - `scoreboard list [CASES]` prints the cases as JSON.
//! - `scoreboard run CASES [SECONDS]` times nd4rs on each, again and again for that long.
//! - `scoreboard scale CASES` times each on 1, 2, 4 and so on of the pool's threads.
//! - `scoreboard divide CASES` prints the speed-up that the division of each one's work allows on the pool's threads.
//! - `scoreboard profile CASES` prints the time of each step of those that are one compiled function.
//!
//! Otherwise it prints `version` and any that it knows. Then it reads lines of `ID:OPERATION`, with
//! `:paused` after them if each call follows a pause, and answers each with its `ID` and any figure.
//!
//! - `scoreboard inputs save FOLDER` writes the inputs as `FOLDER/inputs/ID-N.npy`, and one that is a file as `ID.*`.
//! - `scoreboard LIBRARY save FOLDER` writes the results as `FOLDER/LIBRARY/ID-N.npy`.
//! - `scoreboard LIBRARY time FOLDER` gives nanoseconds, unless the library lacks the operation.
//! - `scoreboard LIBRARY peak FOLDER` gives the bytes by which tracing and one run raise peak memory.

use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use nd_index::threads::{rehearse, thread_count, with_threads};
use nd4rs::{AnyArray, Workspace, io};
use scoreboard::{Case, Inputs, MODELS, Trial};
use serde_json::{Value, json};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["list"] => list(""),
        ["list", names] => list(names),
        ["run", names] => repeat(names, 0.0),
        ["run", names, seconds] => repeat(names, seconds.parse().context("SECONDS is a number")?),
        ["scale", names] => scale(names),
        ["divide", names] => divide(names),
        ["profile", names] => profile(names),
        [library, task, folder] => serve(library, task, Path::new(folder)),
        _ => bail!(
            "usage: scoreboard list [CASES] | run CASES [SECONDS] | scale CASES | divide CASES | profile CASES"
        ),
    }
}

fn named(names: &str) -> Result<Vec<Case>> {
    Case::named(&Vec::from_iter(names.split_terminator(',')))
}

fn list(names: &str) -> Result<()> {
    let describe = |case: Case| {
        let Case { id, operation, is_paused, limit, check, title, .. } = case;
        json!({
            "id": id, "group": case.group(), "operation": operation, "is_paused": is_paused,
            "model": case.model(), "limit": limit, "check": check, "title": title,
        })
    };
    println!("{}", named(names)?.into_iter().map(describe).collect::<Value>());
    Ok(())
}

/// Calls `visit` with our trial of each case that is named.
fn for_each_trial(names: &str, visit: impl Fn(&Case, &mut Trial) -> Result<()>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    for case in named(names)?.iter().filter(|case| case.group() != "python") {
        let inputs = Inputs::new(case, folder.path(), Path::new(MODELS))?;
        let trial = scoreboard::nd4rs(case.operation, inputs).context(case.id)?;
        visit(case, &mut trial.context("the case needs the `faer` feature")?).context(case.id)?;
    }
    Ok(())
}

fn repeat(names: &str, seconds: f64) -> Result<()> {
    for_each_trial(names, |case, trial| {
        let mut samples = vec![measure(case, trial)?];
        let start = Instant::now();
        while start.elapsed().as_secs_f64() < seconds {
            samples.push(measure(case, trial)?);
        }
        samples.sort_by(f64::total_cmp);
        println!("{:<4}{:>14.3} µs  {}", case.id, samples[samples.len() / 2] / 1e3, case.title);
        Ok(())
    })
}

fn scale(names: &str) -> Result<()> {
    let most = thread_count();
    let counts = Vec::from_iter((1..most).filter(|count| count.is_power_of_two()).chain([most]));
    println!("The time on one thread, and the speed-up on {:?}", &counts[1..]);
    for_each_trial(names, |case, trial| {
        let times = counts.iter().map(|&count| with_threads(count, || measure(case, trial)));
        let times = times.collect::<nd4rs::Result<Vec<_>>>()?;
        let speed_ups = times[1..].iter().map(|time| format!("{:>6.1}x", times[0] / time));
        let speed_ups = String::from_iter(speed_ups);
        println!("{:<4}{:>12.1} µs{speed_ups}  {}", case.id, times[0] / 1e3, case.title);
        Ok(())
    })
}

fn divide(names: &str) -> Result<()> {
    const REHEARSALS: usize = 7;
    for_each_trial(names, |case, trial| {
        trial.prepare()?;
        let mut speed_ups = Vec::new();
        for _ in 0..REHEARSALS {
            let mut outcome = Ok(());
            let [serial, shared] = rehearse(|| outcome = trial.time(1).map(drop));
            outcome?;
            speed_ups.push(serial.div_duration_f64(shared));
        }
        speed_ups.sort_by(f64::total_cmp);
        println!("{:<4}{:>8.1}x  {}", case.id, speed_ups[REHEARSALS / 2], case.title);
        Ok(())
    })
}

fn profile(names: &str) -> Result<()> {
    for_each_trial(names, |case, trial| {
        trial.measure()?;
        let profile = trial.profile()?.unwrap_or("It is not one compiled function.".into());
        println!("{} {}\n{profile}\n", case.id, case.title);
        Ok(())
    })
}

fn measure(case: &Case, trial: &mut Trial) -> nd4rs::Result<f64> {
    if case.is_paused { trial.measure_paused() } else { trial.measure() }
}

fn serve(library: &str, task: &str, folder: &Path) -> Result<()> {
    println!("version");
    for line in std::io::stdin().lines() {
        let line = line?;
        let case = Case::all().find(|case| line.split(':').next() == Some(case.id));
        let case = case.with_context(|| format!("there is no case {line:?}"))?;
        let run = || run(library, task, folder, &case);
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
    let inputs = Inputs::new(case, &folder.join("inputs"), Path::new(MODELS))?;
    let trial = match library {
        "inputs" => {
            if case.model().is_some() {
                fs::copy(inputs.file(), folder.join(library).join(format!("{}.onnx", case.id)))?;
            }
            return Ok(save(inputs.arrays()).map(|()| None)?);
        }
        "nd4rs" | "workspace" | "openblas" => scoreboard::nd4rs(case.operation, inputs)?,
        #[cfg(feature = "peers")]
        "ndarray" => scoreboard::ndarray(case.operation, inputs),
        #[cfg(feature = "peers")]
        "ndarray-rayon" => scoreboard::ndarray_rayon(case.operation, inputs),
        #[cfg(feature = "peers")]
        "faer" | "faer-rayon" => scoreboard::faer(case.operation, inputs, library == "faer-rayon"),
        _ => bail!("this build has no library {library:?}"),
    };
    let Some(mut trial) = trial else { return Ok(None) };
    Ok(match task {
        "save" => save(&trial.results()?).map(|()| None)?,
        "time" => Some(measure(case, &mut trial)?),
        "peak" => {
            fs::write("/proc/self/clear_refs", "5").context("this needs Linux")?;
            let before = peak_bytes()?;
            trial.prepare()?;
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

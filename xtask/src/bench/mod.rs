//! The scoreboard: running every library on every case, in turn.

mod chart;
mod libraries;
mod report;
mod results;
mod runner;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

use self::libraries::{Library, OURS, PEERS_FOLDER};
use self::results::{Case, Results};
use crate::tools;

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
/// The case that gives the copy bandwidth.
const COPY: &str = "X6";
/// Each case whose growth is followed, and its twin at ten times the size.
const SCALED: [[&str; 2]; 4] = [["E3", "X1"], ["R3", "X2"], ["M1", "X3"], ["M9", "X4"]];

/// Time nd4rs beside ndarray, NumPy, PyTorch, JAX and ND4J.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these cases.
    #[arg(long, value_delimiter = ',', value_name = "ID,ID")]
    filter: Vec<String>,
    /// Leave these libraries out.
    #[arg(long, value_delimiter = ',', value_parser = libraries::NAMES[1..].to_vec())]
    without: Vec<String>,
    /// How often each library takes its turn.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Write the results as JSON.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Fail if a case takes 1.5 times as long as in this earlier JSON.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Rewrite the table and the chart in `docs`.
    #[arg(long, conflicts_with = "filter")]
    docs: bool,
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let baseline = options.baseline.as_deref().map(Results::load).transpose()?;
    let (mut results, folder) = (Results::new(shell)?, tools::empty_folder(shell, "bench")?);
    let mut libraries = libraries::set_up(shell, &options.without, &mut results.absent)?;
    results.cases = serde_json::from_str(&libraries[0].command(shell).arg("list").read()?)?;
    if let Some(id) = options.filter.iter().find(|id| results.case(id).is_none()) {
        bail!("there is no case {id:?}; benches/scoreboard/cases.txt lists them");
    }
    let filter = &options.filter;
    results.cases.retain(|case| filter.is_empty() || filter.contains(&case.id) || case.id == COPY);
    if results.cases.iter().any(Case::is_of_package) {
        libraries.extend(libraries::of_package(shell)?);
    }

    check(shell, &libraries, &folder, &mut results)?;
    time(shell, &libraries, &folder, options.rounds, &mut results)?;
    for case in results.cases.iter_mut().filter(|case| SCALED.as_flattened().contains(&&*case.id)) {
        let bytes = libraries[0].start(shell, [OURS, "peak"], &folder)?.run(case)?;
        case.peak_bytes = bytes.map(|bytes| bytes as _);
    }
    shell.remove_path(folder)?;

    let text = report::text(&results);
    println!("{text}");
    if let Some(path) = &options.json {
        std::fs::write(path, serde_json::to_string_pretty(&results)?)?;
    }
    if options.docs {
        shell.write_file(PAGE, report::replace(&shell.read_file(PAGE)?, &text)?)?;
        shell.write_file(CHART, chart::svg(&results))?;
    }
    baseline.map_or(Ok(()), |baseline| results.check_against(&baseline))
}

/// Compares each library's results with NumPy's, and notes those that are wrong.
fn check(shell: &Shell, libraries: &[Library], folder: &Path, results: &mut Results) -> Result<()> {
    let checked: Vec<_> = results.cases.iter().filter(|case| !case.is_extra()).cloned().collect();
    shell.create_dir(folder.join("inputs"))?;
    let save = |library: &Library, name| {
        let mut runner = library.start(shell, [name, "save"], folder)?;
        checked
            .iter()
            .filter(|case| name == "inputs" || library.takes(case))
            .try_for_each(|case| runner.run(case).map(drop))
    };
    save(&libraries[0], "inputs")?;
    let (numpy, others): (Vec<_>, Vec<_>) =
        libraries.iter().partition(|library| library.name == "numpy");
    if results.absent.iter().any(|name| name == "numpy") {
        eprintln!("Without NumPy, no result is checked.");
        return Ok(());
    }
    let python = tools::python(shell)?;
    for library in numpy.into_iter().chain(others) {
        let (name, own) = (library.name, shell.create_dir(folder.join(library.name))?);
        eprintln!("Checking {name}");
        save(library, name)?;
        if name == "numpy" {
            continue;
        }
        let checks =
            checked.iter().map(|case| format!("{}:{}", case.id, case.check.replace(' ', ":")));
        let verdicts =
            cmd!(shell, "{python} {PEERS_FOLDER}/check.py {folder} {name} {checks...}").read()?;
        shell.remove_path(own)?;
        for id in verdicts.lines().filter_map(|line| line.strip_suffix(" 0")) {
            ensure!(library.is_peer(), "{id}: the result of {name} is not NumPy's");
            results
                .cases
                .iter_mut()
                .filter(|case| case.id == id)
                .for_each(|case| case.wrong.push(name.into()));
        }
    }
    shell.remove_path(folder.join("numpy"))?;
    // Files that are still being written out would disturb the timing.
    Ok(cmd!(shell, "sync").quiet().run()?)
}

/// The libraries take turns at each case, so that a slow spell of the machine falls on them all.
fn time(
    shell: &Shell,
    libraries: &[Library],
    folder: &Path,
    rounds: u8,
    results: &mut Results,
) -> Result<()> {
    let mut samples = BTreeMap::<(String, &str), Vec<f64>>::new();
    for round in 1..=rounds {
        eprintln!("Round {round}");
        let mut runners = Vec::new();
        for library in libraries {
            let runner = library.start(shell, [library.name, "time"], folder)?;
            if !runner.version.is_empty() {
                results.versions.insert(library.name.into(), runner.version.clone());
            }
            runners.push((library, runner));
        }
        for case in &results.cases {
            for (library, runner) in &mut runners {
                let name = library.name;
                if !library.takes(case) || case.wrong.iter().any(|wrong| wrong == name) {
                    continue;
                }
                let mut time = runner.run(case);
                // A peer's crash is not ours to mend, so it gets one more try.
                if let (Err(why), true) = (&time, library.is_peer()) {
                    eprintln!("{why:#}; starting it again");
                    *runner = library.start(shell, [name, "time"], folder)?;
                    time = runner.run(case);
                }
                if let Some(time) = time? {
                    samples.entry((case.id.clone(), name)).or_default().push(time);
                }
            }
        }
    }
    for ((id, name), mut times) in samples {
        times.sort_by(f64::total_cmp);
        let median = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2.0;
        results
            .cases
            .iter_mut()
            .filter(|case| case.id == id)
            .for_each(|case| case.record(name, median));
    }
    results.rounds = rounds;
    Ok(())
}

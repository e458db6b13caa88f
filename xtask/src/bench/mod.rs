//! The scoreboard: running every library on every case, in turn.

mod chart;
mod libraries;
mod report;
mod results;
mod runner;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use self::libraries::{Entrant, LIBRARIES, Library, OPENBLAS, PEERS_FOLDER, Role};
use self::results::{Case, Resident, Results};
use crate::tools;

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
/// The case that gives the copy bandwidth.
const COPY: &str = "X6";
/// Each case whose growth is followed, and its twin at ten times the size.
const SCALED: [[&str; 2]; 7] = [
    ["E3", "X1"],
    ["R3", "X2"],
    ["M1", "X3"],
    ["M9", "X4"],
    ["N1", "X9"],
    ["T2", "X10"],
    ["T3", "X11"],
];
/// The case for which the memory of each library's whole process is compared.
const WHOLE_PROCESS: &str = "N1";

/// Time nd4rs beside ndarray, faer, NumPy, PyTorch, JAX, ONNX Runtime, tract, ND4J and DL4J.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these cases, each an id, a group or a group's letter, as in `E3,linalg,N`.
    #[arg(long, value_delimiter = ',', value_name = "CASES")]
    filter: Vec<String>,
    /// Leave these libraries out.
    #[arg(long, value_delimiter = ',', value_parser = libraries::optional_names())]
    without: Vec<String>,
    /// Leave all other libraries out. No result is then checked.
    #[arg(long, conflicts_with_all = ["without", "docs"])]
    alone: bool,
    /// Also time nd4rs on OpenBLAS, which takes a second build of the library.
    #[arg(long)]
    openblas: bool,
    /// How often each library takes its turn.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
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

impl Options {
    /// Returns the libraries that take any of `cases` and are wanted. Those left out by name are added to `absent`.
    fn libraries(&self, cases: &[Case], absent: &mut Vec<String>) -> Vec<&'static Library> {
        let is_wanted = |library: &Library| match library.name {
            OPENBLAS => self.openblas,
            _ => library.role == Role::Ours || !self.alone,
        };
        let (left_out, libraries): (Vec<_>, Vec<_>) = LIBRARIES
            .iter()
            .filter(|library| is_wanted(library) && cases.iter().any(|case| library.takes(case)))
            .partition(|library| self.without.iter().any(|name| library.is_called(name)));
        absent.extend(left_out.iter().map(|library| library.name.into()));
        libraries
    }
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let baseline = options.baseline.as_deref().map(Results::load).transpose()?;
    let mut results = Results::new(shell)?;
    let scoreboard = Entrant::scoreboard(shell)?;
    results.cases = list(shell, &scoreboard, &options.filter)?;
    libraries::make_models(shell, &results.cases)?;
    let libraries = options.libraries(&results.cases, &mut results.absent);
    let entrants = libraries::set_up(shell, &scoreboard, libraries, &mut results.absent)?;
    results.absent.dedup();

    let folder = tools::empty_folder(shell, "bench")?;
    save_inputs(shell, &scoreboard, &entrants, &folder, &results.cases)?;
    check(shell, &entrants, &folder, &mut results.cases)?;
    // Files that are still being written out would disturb the timing.
    cmd!(shell, "sync").quiet().run()?;
    time(shell, &entrants, &folder, options.rounds, &mut results)?;
    weigh(shell, &scoreboard, &entrants, &folder, &mut results.cases)?;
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

/// Returns the cases that `filter` picks, and the copy if one of them is measured against it.
fn list(shell: &Shell, scoreboard: &Entrant, filter: &[String]) -> Result<Vec<Case>> {
    let list = |names: &str| -> Result<Vec<Case>> {
        Ok(serde_json::from_str(&scoreboard.command(shell).args(["list", names]).read()?)?)
    };
    let names = filter.join(",");
    let cases = list(&names)?;
    let needs_copy = !names.is_empty() && cases.iter().any(|case| case.limit.ends_with("MiB"));
    if needs_copy { list(&format!("{names},{COPY}")) } else { Ok(cases) }
}

/// Writes the inputs that some library will read.
fn save_inputs(
    shell: &Shell,
    scoreboard: &Entrant,
    entrants: &[Entrant],
    folder: &Path,
    cases: &[Case],
) -> Result<()> {
    shell.create_dir(folder.join("inputs"))?;
    let mut runner = scoreboard.start_as(shell, "inputs", "save", folder)?;
    let is_read = |case: &&Case| {
        entrants.iter().any(|Entrant { library, .. }| library.reads_inputs() && library.takes(case))
    };
    cases.iter().filter(is_read).try_for_each(|case| runner.run(case).map(drop))
}

/// Compares each library's results with those of the case's reference, and notes the peers that are wrong.
fn check(shell: &Shell, entrants: &[Entrant], folder: &Path, cases: &mut [Case]) -> Result<()> {
    let is_reference =
        |library: &Library, case: &Case| library.takes(case) && library.name == case.reference();
    let has_reference =
        |case: &Case| entrants.iter().any(|entrant| is_reference(entrant.library, case));
    let (mut checked, unchecked): (Vec<_>, Vec<_>) =
        cases.iter_mut().filter(|case| !case.is_extra()).partition(|case| has_reference(case));
    if !unchecked.is_empty() {
        let ids: Vec<_> = unchecked.iter().map(|case| &*case.id).collect();
        eprintln!("Without their reference, these are not checked: {}.", ids.join(", "));
    }
    let save = |entrant: &Entrant, cases: &[&mut &mut Case]| {
        shell.create_dir(folder.join(entrant.library.name))?;
        let mut runner = entrant.start(shell, "save", folder)?;
        cases.iter().try_for_each(|case| runner.run(case).map(drop))
    };
    for entrant in entrants {
        let own: Vec<_> =
            checked.iter_mut().filter(|case| is_reference(entrant.library, case)).collect();
        if !own.is_empty() {
            save(entrant, &own)?;
        }
    }
    for entrant @ Entrant { library, .. } in entrants {
        let name = library.name;
        let is_compared = |case: &Case| library.takes(case) && !is_reference(library, case);
        let compared: Vec<_> = checked.iter_mut().filter(|case| is_compared(case)).collect();
        if compared.is_empty() {
            continue;
        }
        eprintln!("Checking {name}");
        save(entrant, &compared)?;
        let python = tools::python(shell)?;
        let checks = compared.iter().map(|case| {
            format!("{}:{}:{}", case.id, case.reference(), case.check.replace(' ', ":"))
        });
        let verdicts =
            cmd!(shell, "{python} {PEERS_FOLDER}/check.py {folder} {name} {checks...}").read()?;
        for case in compared {
            if verdicts.lines().any(|line| line.strip_suffix(" 0") == Some(&case.id)) {
                let reference = case.reference();
                ensure!(
                    library.role == Role::Peer,
                    "{}: the result of {name} is not that of {reference}",
                    case.id
                );
                case.wrong.push(name.into());
            }
        }
        if checked.iter().all(|case| case.reference() != name) {
            shell.remove_path(folder.join(name))?;
        }
    }
    checked.iter().try_for_each(|case| Ok(shell.remove_path(folder.join(case.reference()))?))
}

/// The libraries take turns at each case, so that a slow spell of the machine falls on them all.
fn time(
    shell: &Shell,
    entrants: &[Entrant],
    folder: &Path,
    rounds: u8,
    results: &mut Results,
) -> Result<()> {
    // These are by the numbers of the case and of the entrant.
    let mut samples = BTreeMap::<(usize, usize), Vec<f64>>::new();
    for round in 1..=rounds {
        eprintln!("Round {round}");
        let mut runners = Vec::new();
        for entrant in entrants {
            let runner = entrant.start(shell, "time", folder)?;
            if !runner.version.is_empty() {
                results.versions.insert(entrant.library.name.into(), runner.version.clone());
            }
            runners.push(runner);
        }
        for (row, case) in results.cases.iter().enumerate() {
            for (column, (entrant, runner)) in entrants.iter().zip(&mut runners).enumerate() {
                if !case.counts(entrant.library) {
                    continue;
                }
                let mut time = runner.run(case);
                // A peer's crash is not ours to mend, so it gets one more try.
                if let (Err(why), Role::Peer) = (&time, entrant.library.role) {
                    eprintln!("{why:#}; starting it again");
                    *runner = entrant.start(shell, "time", folder)?;
                    time = runner.run(case);
                }
                if let Some(time) = time? {
                    samples.entry((row, column)).or_default().push(time);
                }
            }
        }
    }
    for ((row, column), mut times) in samples {
        times.sort_by(f64::total_cmp);
        let median = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2.0;
        results.cases[row].record(entrants[column].library, median);
    }
    results.rounds = rounds;
    Ok(())
}

/// Measures memory, each time in a new process.
fn weigh(
    shell: &Shell,
    scoreboard: &Entrant,
    entrants: &[Entrant],
    folder: &Path,
    cases: &mut [Case],
) -> Result<()> {
    for case in cases.iter_mut().filter(|case| SCALED.as_flattened().contains(&&*case.id)) {
        case.peak_bytes = scoreboard.start(shell, "peak", folder)?.run(case)?;
    }
    let Some(case) = cases.iter_mut().find(|case| case.id == WHOLE_PROCESS) else { return Ok(()) };
    for entrant in entrants {
        if case.counts(entrant.library) {
            let mut runner = entrant.start(shell, "time", folder)?;
            let idle_bytes = runner.memory("VmRSS")?;
            runner.run(case)?;
            let resident = Resident { idle_bytes, peak_bytes: runner.memory("VmHWM")? };
            case.resident.insert(entrant.library.name.into(), resident);
        }
    }
    Ok(())
}

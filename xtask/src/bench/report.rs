//! The results as Markdown.

use anyhow::{Context, Result};

use super::libraries::{LIBRARIES, Library};
use super::results::{Case, Resident, Results};
use super::{COPY, SCALED, WHOLE_PROCESS};

const START: &str = "<!-- `cargo xtask bench --docs` writes from here -->\n";
const END: &str = "<!-- to here -->";

/// The groups that are judged together, and the least that their mean and their worst ratio should be.
const TARGETS: [(&[&str], f64, f64); 9] = [
    (&["elementwise", "reduce", "move", "programs"], 1.8, 0.85),
    (&["small"], 1.5, 0.85),
    (&["linalg"], 1.35, 0.85),
    (&["search and FFT"], 1.0, 1.0),
    (&["convolution"], 0.7, 0.7),
    (&["fused"], 1.0, 0.7),
    (&["inference"], 1.0, 0.7),
    (&["training"], 1.3, 0.8),
    (&["python"], 1.5, 0.9),
];

/// Returns `page` with `text` in place of the last run's.
pub(super) fn replace(page: &str, text: &str) -> Result<String> {
    let (before, rest) = page.split_once(START).context("the page has lost its first mark")?;
    let (_, after) = rest.split_once(END).context("the page has lost its second mark")?;
    Ok(format!("{before}{START}\n{text}\n{END}{after}"))
}

pub(super) fn text(results: &Results) -> String {
    let mut parts = vec![setting(results), summary(results)];
    parts.extend(TARGETS.map(|(groups, ..)| cases(results, groups)));
    parts.extend([growth(results), processes(results), extras(results)]);
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn table(header: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    let rule = "---|".repeat(header.split('|').count());
    if rows.is_empty() { rows } else { format!("| {header} |\n|{rule}\n{rows}") }
}

fn duration(nanoseconds: f64) -> String {
    let (value, unit) = match nanoseconds {
        ..999.5 => (nanoseconds, "ns"),
        ..999.5e3 => (nanoseconds / 1e3, "µs"),
        _ => (nanoseconds / 1e6, "ms"),
    };
    format!("{value:.*} {unit}", usize::from(value < 99.95) + usize::from(value < 9.995))
}

fn size(bytes: f64) -> String {
    format!("{:.1} MiB", bytes / f64::from(1 << 20))
}

fn setting(results: &Results) -> String {
    let Results { cpu, threads, rounds, versions, absent, .. } = results;
    let versions: Vec<_> =
        versions.iter().map(|(name, version)| format!("{name} {version}")).collect();
    let absent =
        if absent.is_empty() { String::new() } else { format!("Absent: {}.\n", absent.join(", ")) };
    format!(
        "{cpu}, {threads} threads. Medians of {rounds} rounds.\nVersions: {}.\n{absent}",
        versions.join(", ")
    )
}

fn summary(results: &Results) -> String {
    let row = |(groups, mean_wanted, least_wanted): (&[&str], f64, f64)| {
        let is_judged = |case: &&Case| groups.contains(&&*case.group) && case.is_in_mean();
        let cases = results.cases.iter().filter(is_judged);
        let ratios: Vec<_> = cases.filter_map(|case| Some((case.ratio()?, &*case.id))).collect();
        let (least, id) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mean =
            (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let losses = ratios.iter().filter(|(ratio, _)| *ratio < 1.0).count();
        Some(vec![
            groups.join(", "),
            format!("**{mean:.2}**"),
            format!("{least:.2} ({id})"),
            format!("{losses} of {}", ratios.len()),
            format!("mean {mean_wanted}, worst {least_wanted}"),
        ])
    };
    table("Groups | Geometric mean | Worst | Losses | Target", TARGETS.into_iter().filter_map(row))
}

/// Returns the time of the fastest of a library's forms.
fn time_cell(case: &Case, forms: &[Library]) -> String {
    match forms.iter().filter_map(|form| case.time_in(form)).reduce(f64::min) {
        None if forms.iter().any(|form| case.is_wrong_in(form)) => "wrong".into(),
        time => time.map(duration).unwrap_or_default(),
    }
}

fn ratio_cell(case: &Case) -> String {
    let Some(ratio) = case.ratio() else { return String::new() };
    let loss = if ratio < 1.0 { " **loss**" } else { "" };
    let note = if case.is_in_mean() { "" } else { " (outside the mean)" };
    format!("{ratio:.2}{loss}{note}")
}

fn limit_cell(case: &Case, results: &Results) -> String {
    let bandwidth = results.case(COPY).and_then(|copy| copy.rate("MiB"));
    let share =
        case.rate("MiB").zip(bandwidth).map(|(rate, most)| format!("{:.0}%", 100.0 * rate / most));
    share
        .or(case.rate("MFLOP").map(|rate| format!("{:.0} GFLOP/s", rate * 1e6)))
        .unwrap_or_default()
}

/// Returns the table of the cases in `groups`, without the columns that would be empty.
fn cases(results: &Results, groups: &[&str]) -> String {
    let cases: Vec<_> =
        results.cases.iter().filter(|case| groups.contains(&&*case.group)).collect();
    let mut columns = Vec::new();
    let mut add = |heading, cell: &dyn Fn(&Case) -> String| {
        let cells: Vec<_> = cases.iter().map(|case| cell(case)).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            columns.push((heading, cells));
        }
    };
    let heading = groups.join(", ");
    add(&*heading, &|case| format!("{} {}", case.id, case.title));
    add("Ratio", &ratio_cell);
    for forms in LIBRARIES.chunk_by(|a, b| a.heading == b.heading) {
        add(forms[0].heading, &|case| time_cell(case, forms));
    }
    add("Limit", &|case| limit_cell(case, results));
    let headings: Vec<_> = columns.iter().map(|(heading, _)| *heading).collect();
    let row = |row: usize| columns.iter().map(|(_, cells)| cells[row].clone()).collect();
    table(&headings.join(" | "), (0..cases.len()).map(row))
}

fn processes(results: &Results) -> String {
    let row = |forms: &[Library]| {
        let resident = results.case(WHOLE_PROCESS)?.resident.get(forms[0].name)?;
        let Resident { idle_bytes, peak_bytes } = *resident;
        let sizes = [peak_bytes, idle_bytes, peak_bytes - idle_bytes].map(size);
        Some([&[forms[0].heading.into()], &sizes[..]].concat())
    };
    let header = format!(
        "A process that loads and runs {WHOLE_PROCESS} | Peak resident memory | Once started | Added"
    );
    table(&header, LIBRARIES.chunk_by(|a, b| a.heading == b.heading).filter_map(row))
}

fn growth(results: &Results) -> String {
    let row = |[base, large]: [&str; 2]| {
        let (base, large) = (results.case(base)?, results.case(large)?);
        let peak = |case: &Case| case.peak_bytes.map(size);
        let factor = format!("{:.1}x", large.ours_ns / base.ours_ns);
        Some(vec![base.id.clone(), duration(large.ours_ns), factor, peak(base)?, peak(large)?])
    };
    let header = "At ten times the size of | Time | Growth | Added peak memory before | after";
    table(header, SCALED.into_iter().filter_map(row))
}

fn extras(results: &Results) -> String {
    let is_twin = |case: &Case| {
        SCALED.iter().any(|&[base, large]| large == case.id && results.case(base).is_some())
    };
    let is_other = |case: &&Case| case.is_extra() && !is_twin(case);
    let row = |case: &Case| vec![format!("{} {}", case.id, case.title), duration(case.ours_ns)];
    table("Also | Time", results.cases.iter().filter(is_other).map(row))
}

#[test]
fn a_column_has_the_faster_form_and_a_case_with_only_nd4j_is_outside_the_mean() {
    let json = r#"{"cases": [
        {"id": "M1", "title": "copy", "group": "move", "ours_ns": 100, "wrong": ["nd4j"],
         "peers_ns": {"ndarray": 400, "ndarray-rayon": 200}},
        {"id": "M10", "title": "read", "group": "move", "ours_ns": 10, "peers_ns": {"nd4j": 300}}
    ]}"#;
    let results = serde_json::from_str(json).unwrap();
    assert!(summary(&results).contains("| **2.00** | 2.00 (M1) | 0 of 1 |"));
    assert_eq!(
        cases(&results, &["move"]),
        "| move | Ratio | nd4rs | ndarray | ND4J |\n\
         |---|---|---|---|---|\n\
         | M1 copy | 2.00 | 100 ns | 200 ns | wrong |\n\
         | M10 read | 30.00 (outside the mean) | 10.0 ns |  | 300 ns |\n"
    );
}

//! The results as Markdown.

use anyhow::{Context, Result};

use super::libraries::{PEERS, VARIANTS};
use super::results::{Case, Results};
use super::{COPY, SCALED};

const START: &str = "<!-- `cargo xtask bench --docs` writes from here -->\n";
const END: &str = "<!-- to here -->";

/// The groups that are judged together, and the least that their mean and their worst ratio should be.
const TARGETS: [(&[&str], f64, f64); 7] = [
    (&["elementwise", "reduce", "move", "programs"], 1.5, 0.8),
    (&["small"], 0.9, 0.67),
    (&["linalg"], 1.0, 0.6),
    (&["search and FFT"], 1.0, 1.0),
    (&["convolution"], 0.7, 0.7),
    (&["fused"], 1.0, 0.7),
    (&["python"], 1.5, 0.9),
];

/// Returns `page` with `text` in place of the last run's.
pub(super) fn replace(page: &str, text: &str) -> Result<String> {
    let (before, rest) = page.split_once(START).context("the page has lost its first mark")?;
    let (_, after) = rest.split_once(END).context("the page has lost its second mark")?;
    Ok(format!("{before}{START}\n{text}\n{END}{after}"))
}

pub(super) fn text(results: &Results) -> String {
    let parts =
        [setting(results), summary(results), cases(results), growth(results), extras(results)];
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
        let cases = results.cases.iter().filter(|case| groups.contains(&&*case.group));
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

fn cases(results: &Results) -> String {
    let bandwidth = results.case(COPY).and_then(|copy| copy.rate("MiB"));
    let row = |case: &Case| {
        let peers = PEERS.map(|peer| match case.peers_ns.get(peer) {
            None if case.wrong.iter().any(|name| name == peer) => "wrong".into(),
            time => time.copied().map(duration).unwrap_or_default(),
        });
        let ratio = case
            .ratio()
            .map(|ratio| format!("{ratio:.2}{}", if ratio < 1.0 { " **loss**" } else { "" }));
        let share = case
            .rate("MiB")
            .zip(bandwidth)
            .map(|(rate, most)| format!("{:.0}%", 100.0 * rate / most));
        let limit = share.or(case.rate("MFLOP").map(|rate| format!("{:.0} GFLOP/s", rate * 1e6)));
        let variants = VARIANTS
            .map(|name| case.variants_ns.get(name).copied().map(duration).unwrap_or_default());
        let first = [
            format!("{} {}", case.id, case.title),
            ratio.unwrap_or_default(),
            duration(case.ours_ns),
        ];
        [&first[..], &peers, &[limit.unwrap_or_default()], &variants].concat()
    };
    let header = "Case | Ratio | nd4rs | ndarray | NumPy | PyTorch | JAX | ND4J | Limit | `Workspace` | `openblas`";
    table(header, results.cases.iter().filter(|case| !case.is_extra()).map(row))
}

fn growth(results: &Results) -> String {
    let row = |[base, large]: [&str; 2]| {
        let (base, large) = (results.case(base)?, results.case(large)?);
        let peak = |case: &Case| Some(format!("{:.1} MiB", case.peak_bytes? / f64::from(1 << 20)));
        let factor = format!("{:.1}x", large.ours_ns / base.ours_ns);
        Some(vec![base.id.clone(), duration(large.ours_ns), factor, peak(base)?, peak(large)?])
    };
    let header = "At ten times the size of | Time | Growth | Added peak memory before | after";
    table(header, SCALED.into_iter().filter_map(row))
}

fn extras(results: &Results) -> String {
    let is_other = |case: &&Case| case.is_extra() && !SCALED.as_flattened().contains(&&*case.id);
    let row = |case: &Case| vec![format!("{} {}", case.id, case.title), duration(case.ours_ns)];
    table("Also | Time", results.cases.iter().filter(is_other).map(row))
}

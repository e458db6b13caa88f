//! The manual's table of operations, which is made from the tables in the code.

use std::fs;
use std::path::Path;

use crate::case::Case;

const REWRITE: &str = "ND4RS_REWRITE";

const INTRODUCTION: &str = "\
# TensorFlow operations

A frozen graph may use `Const`, `Placeholder` and these operations, on booleans, integers and real floats.
";

/// Returns each family's title and its operations, in the code's order.
fn families() -> Vec<(String, Vec<String>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tensorflow/ops");
    let read = |module: &str| fs::read_to_string(folder.join(format!("{module}.rs"))).unwrap();
    let family = |module: &str| {
        let source = read(module);
        let title = source.lines().next().unwrap().trim_matches(['/', '!', ' ', '.']);
        let rows = source.lines().skip_while(|line| !line.contains("const OPERATIONS"));
        let name = |row: &str| Some(row.strip_prefix("    (\"")?.split_once('"')?.0.to_owned());
        let mut names = Vec::from_iter(rows.take_while(|&line| line != "];").filter_map(name));
        names.sort();
        (title.to_owned(), names)
    };
    read("mod")
        .lines()
        .filter_map(|line| line.trim().strip_suffix("::OPERATIONS,"))
        .map(family)
        .collect()
}

#[test]
fn the_table_is_current() {
    let mut page = format!(
        "<!-- Written by `{REWRITE}=1 cargo test -p nd-models --test tensorflow`. -->\n{INTRODUCTION}"
    );
    page += "\n| Family | Operations |\n|---|---|\n";
    for (title, names) in families() {
        page += &format!("| {title} | {} |\n", names.join(", "));
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/tensorflow-operations.md");
    if std::env::var_os(REWRITE).is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "the page is stale: run with {REWRITE}=1");
}

#[test]
fn the_fixture_has_exactly_the_operations_of_the_table() {
    let mut used = Vec::new();
    for case in Case::all() {
        let summary = case.model().to_string();
        let rows = summary.lines().skip_while(|line| !line.starts_with("Name ")).skip(1);
        let kind = |row: &str| {
            row.split("  ")
                .filter(|cell| !cell.is_empty())
                .nth(1)
                .map(|cell| cell.trim().to_owned())
        };
        used.extend(rows.filter_map(kind));
    }
    let listed = Vec::from_iter(families().into_iter().flat_map(|(_, names)| names));
    let untested = Vec::from_iter(listed.iter().filter(|name| !used.contains(name)));
    let unlisted = Vec::from_iter(used.iter().filter(|name| !listed.contains(name)));
    assert!(
        untested.is_empty() && unlisted.is_empty(),
        "{untested:?} are untested, {unlisted:?} unlisted"
    );
}

//! Reading `operations.txt`, whose head describes the format.

use anyhow::{Context, Result};

pub(super) struct Operation<'a> {
    pub(super) name: &'a str,
    /// The scalar parameters, each as `name: type`.
    pub(super) parameters: Vec<&'a str>,
    pub(super) is_binary: bool,
    pub(super) result: &'a str,
    pub(super) bound: &'a str,
    pub(super) cost: usize,
    pub(super) flag: Option<Flag>,
    pub(super) value: &'a str,
    pub(super) aliases: Vec<&'a str>,
    pub(super) docs: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flag {
    Once,
    Runs,
    Divides,
}

pub(super) fn parse(table: &str) -> Result<Vec<Operation<'_>>> {
    let lines: Vec<_> =
        table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let row = |pair: &[_]| parse_row(pair).with_context(|| format!("cannot read the row {pair:?}"));
    lines.chunks(2).map(row).collect()
}

fn fields<const N: usize>(line: &str) -> Option<[&str; N]> {
    line.splitn(N, '|').map(str::trim).collect::<Vec<_>>().try_into().ok()
}

fn list(text: &str) -> Vec<&str> {
    text.split_terminator(", ").collect()
}

fn parse_row<'a>(lines: &[&'a str]) -> Option<Operation<'a>> {
    let [signature, bound, cost, flag, value] = fields(lines[0])?;
    let [aliases, docs] = fields(lines.get(1)?)?;
    let (call, result) = signature.split_once(") -> ")?;
    let (name, arguments) = call.split_once('(')?;
    let flag = match flag {
        "" => None,
        "once" => Some(Flag::Once),
        "runs" => Some(Flag::Runs),
        "divides" => Some(Flag::Divides),
        _ => return None,
    };
    let is_binary = arguments == "y";
    let parameters = if is_binary { Vec::new() } else { list(arguments) };
    let (cost, aliases) = (cost.parse().ok()?, list(aliases));
    Some(Operation { name, parameters, is_binary, result, bound, cost, flag, value, aliases, docs })
}

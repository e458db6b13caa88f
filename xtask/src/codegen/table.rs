//! Reading `operations.txt`, whose head describes the format.

use anyhow::{Context, Result};

pub(super) struct Operation<'a> {
    pub(super) name: &'a str,
    /// The parameters, each as its name and its type. That of another array is empty.
    pub(super) parameters: Vec<(&'a str, &'a str)>,
    pub(super) result: &'a str,
    pub(super) bound: &'a str,
    pub(super) cost: usize,
    flags: Vec<&'a str>,
    pub(super) value: &'a str,
    pub(super) aliases: Vec<&'a str>,
    pub(super) docs: &'a str,
}

const FLAGS: [&str; 13] = [
    "exact", "once", "runs", "divides", "operator", "updates", "commutes", "compares", "selects",
    "narrow", "signless", "whole", "double",
];

impl<'a> Operation<'a> {
    pub(super) fn has(&self, flag: &str) -> bool {
        self.setting(flag).is_some()
    }

    /// Returns what follows `flag=`, which is empty for the flag alone.
    pub(super) fn setting(&self, flag: &str) -> Option<&'a str> {
        self.flags
            .iter()
            .map(|each| split_flag(each))
            .find(|(name, _)| *name == flag)
            .map(|(_, setting)| setting)
    }

    /// Returns the value, computed as `f32` if it is a float of halves.
    pub(super) fn widened_value(&self) -> String {
        let value = self.value;
        if (self.bound, self.result) != ("Float", "T") || self.has("exact") {
            return value.into();
        }
        let names = if self.is_binary() { &["x", "y"][..] } else { &["x"] };
        let widened: String =
            names.iter().map(|name| format!("let {name} = {name}.cast::<T::Wide>();")).collect();
        format!("{{ {widened} let value: T::Wide = {value}; value.cast() }}")
    }

    /// Returns the names of its second and third arrays, if it takes three.
    pub(super) fn ternary(&self) -> Option<[&'a str; 2]> {
        if let [(second, ""), (third, "")] = self.parameters[..] {
            Some([second, third])
        } else {
            None
        }
    }

    /// Tells whether it takes a second array, and no third.
    pub(super) fn is_binary(&self) -> bool {
        self.parameters == [("y", "")]
    }
}

fn split_flag(flag: &str) -> (&str, &str) {
    flag.split_once('=').unwrap_or((flag, ""))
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

fn parse_row<'a>(lines: &[&'a str]) -> Option<Operation<'a>> {
    let [signature, bound, cost, flags, value] = fields(lines[0])?;
    let [aliases, docs] = fields(lines.get(1)?)?;
    let (call, result) = signature.split_once(") -> ")?;
    let (name, parameters) = call.split_once('(')?;
    let flags = Vec::from_iter(flags.split_whitespace());
    flags.iter().all(|flag| FLAGS.contains(&split_flag(flag).0)).then_some(Operation {
        name,
        parameters: parameters
            .split_terminator(", ")
            .map(|each| each.split_once(": ").unwrap_or((each, "")))
            .collect(),
        result,
        bound,
        cost: cost.parse().ok()?,
        flags,
        value,
        aliases: aliases.split_terminator(", ").collect(),
        docs,
    })
}

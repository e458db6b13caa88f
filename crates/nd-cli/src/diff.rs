//! `nd diff`.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use nd4rs::io::Format;
use nd4rs::io::csv::Labels;
use nd4rs::match_dtype;
use nd4rs::prelude::*;
use nd4rs::shape::unravel_index;

use crate::contents::{Contents, name_of};
use crate::input::Input;
use crate::terminal::printable;

/// Compare two files' arrays, and exit with 1 if they differ
///
/// Elements match when |a - b| <= atol + rtol * |b|, or both are NaN. Shapes must be equal, but
/// dtypes and formats need not be, and a table of one column matches a vector. Archives are compared name by name, and tables also by their text
/// and, if both have them, the names of their columns.
#[derive(Args)]
pub(crate) struct Diff {
    /// The first file
    a: PathBuf,
    /// The second file
    b: PathBuf,
    /// The tolerance, as a share of B's element
    #[arg(long, default_value_t = 0.0, value_parser = parse_tolerance)]
    rtol: f64,
    /// The absolute tolerance
    #[arg(long, default_value_t = 0.0, value_parser = parse_tolerance)]
    atol: f64,
    #[command(flatten)]
    input: Input,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let tolerance = text.parse().ok().filter(|x| (0.0..f64::INFINITY).contains(x));
    tolerance.ok_or("it must be a finite number, and not negative")
}

impl Diff {
    /// Prints each difference, and tells whether there is one.
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<bool> {
        let [mut a, mut b] =
            [self.input.load_to_compare(&self.a)?, self.input.load_to_compare(&self.b)?];
        for (path, contents) in [(&self.a, &a), (&self.b, &b)] {
            if let Some((_, reason)) = contents.refused.first() {
                bail!("{path:?}: {reason}; `--entry` compares another");
            }
        }
        let is_pair = (a.arrays.len(), b.arrays.len()) == (1, 1) && !(a.is_named() && b.is_named());
        if is_pair {
            a.arrays[0].0.clone_from(&b.arrays[0].0);
            match_table(&mut a, &b)?;
            match_table(&mut b, &a)?;
        }

        let texts = compare_texts(&a, &b);
        texts.iter().try_for_each(|finding| writeln!(out, "{}", printable(finding)))?;

        let order: Vec<_> = b.arrays.iter().map(|(name, _)| name.clone()).collect();
        let mut others = HashMap::<_, _>::from_iter(b.arrays);
        let mut findings = Vec::new();
        for (name, array) in a.arrays {
            let finding = match others.remove(&name) {
                Some(other) => self.compare(&array, &other)?,
                None => Some(format!("only in {:?}", self.a)),
            };
            findings.extend(finding.map(|finding| (name, finding)));
        }
        let unmatched = order.into_iter().filter(|name| others.contains_key(name));
        findings.extend(unmatched.map(|name| (name, format!("only in {:?}", self.b))));
        for (name, finding) in &findings {
            let label = if is_pair { String::new() } else { format!("{}: ", printable(name)) };
            writeln!(out, "{label}{finding}")?;
        }
        Ok(!findings.is_empty() || !texts.is_empty())
    }

    fn compare(&self, a: &AnyArray, b: &AnyArray) -> Result<Option<String>> {
        if a.shape() != b.shape() {
            return Ok(Some(format!("the shapes differ: {:?} and {:?}", a.shape(), b.shape())));
        }
        let mut count = 0;
        let mut worst = None::<(f64, usize)>;
        for (position, (x, y)) in exactly(a)?.zip(exactly(b)?).enumerate() {
            if let Some(excess) = self.excess(x, y) {
                count += 1;
                worst = worst.filter(|&(most, _)| most >= excess).or(Some((excess, position)));
            }
        }
        let Some((_, position)) = worst else { return Ok(None) };
        let index = unravel_index(position, a.shape(), Order::C)?;
        let spell = |any: &AnyArray| match_dtype!(any.dtype(), T => any.view::<T>().map(|view| format!("{:?}", view[&index])));
        Ok(Some(format!(
            "{count} of {} elements differ, most at {index:?}: {} and {}",
            a.len(),
            spell(a)?,
            spell(b)?
        )))
    }

    /// Returns how far a pair is beyond the tolerance, if it is.
    fn excess(&self, a: Exact, b: Exact) -> Option<f64> {
        let is_same = |x: f64, y: f64| x == y || x.is_nan() && y.is_nan();
        if is_same(a.nearest.re, b.nearest.re)
            && is_same(a.nearest.im, b.nearest.im)
            && a.rest == b.rest
        {
            return None;
        }
        let distance = (a.nearest - b.nearest + (a.rest - b.rest)).norm();
        match distance - (self.atol + self.rtol * b.nearest.norm()) {
            excess if excess.is_nan() || !b.nearest.is_finite() => Some(f64::INFINITY),
            excess => (excess > 0.0).then_some(excess),
        }
    }
}

/// Gives a table of one column the shape of `other`, if that is the vector or number that it would hold.
fn match_table(table: &mut Contents, other: &Contents) -> Result<()> {
    let array = &mut table.arrays[0].1;
    let other = &other.arrays[0].1;
    if table.format == Format::Csv && other.rank() < 2 && array.shape() == [other.len(), 1] {
        *array = if other.rank() == 0 { array.select(s![0, 0]) } else { array.select(s![.., 0]) }?;
    }
    Ok(())
}

/// Any element, with nothing rounded.
#[derive(Clone, Copy)]
struct Exact {
    nearest: Complex64,
    /// What a 64-bit integer has beyond that.
    rest: f64,
}

/// Returns the elements in row-major order.
fn exactly(any: &AnyArray) -> Result<Box<dyn Iterator<Item = Exact> + '_>> {
    fn exact<T: Element>(&x: &T) -> Exact {
        let nearest = x.cast::<Complex64>();
        let rest = match T::DTYPE {
            DType::I64 => i128::from(x.cast::<i64>()) - nearest.re as i128,
            DType::U64 => i128::from(x.cast::<u64>()) - nearest.re as i128,
            _ => 0,
        };
        Exact { nearest, rest: rest as f64 }
    }
    Ok(match_dtype!(any.dtype(), T => Box::new(any.view::<T>()?.into_iter().map(exact))))
}

/// Returns how the names and the columns of text of two tables differ.
fn compare_texts(a: &Contents, b: &Contents) -> Vec<String> {
    let mut findings = Vec::new();
    if let (Some(left), Some(right)) = (&a.column_names, &b.column_names) {
        let pair = left.iter().zip(right).find(|(left, right)| left != right);
        findings.extend(
            pair.map(|(left, right)| format!("the column names differ: {left:?} and {right:?}")),
        );
    }
    let are_alike = |(a, b): (&Labels, &Labels)| {
        a.position == b.position && (a.name.is_none() || b.name.is_none() || a.name == b.name)
    };
    let pairs = a.labels.iter().zip(&b.labels);
    if a.labels.len() != b.labels.len() || !pairs.clone().all(are_alike) {
        let [left, right] = [a, b].map(|table| {
            Vec::from_iter(table.labels.iter().map(|labels| (labels.position, name_of(labels))))
        });
        findings.push(format!("the columns of text differ: {left:?} and {right:?}"));
        return findings;
    }
    for (left, right) in pairs {
        let mut differing =
            left.texts().zip(right.texts()).enumerate().filter(|(_, (x, y))| x != y);
        if let Some((row, (x, y))) = differing.next() {
            let (name, count) = (name_of(left), 1 + differing.count());
            findings.push(format!(
                "{name}: {count} of {} labels differ, first at [{row}]: {x:?} and {y:?}",
                left.codes.len()
            ));
        }
    }
    findings
}

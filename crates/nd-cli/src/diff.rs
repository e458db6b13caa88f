//! `nd diff`.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use nd4rs::match_dtype;
use nd4rs::prelude::*;

use crate::input::Input;
use crate::terminal::printable;

/// Compare two files' arrays, and exit with 1 if they differ
///
/// Elements match when |a - b| <= atol + rtol * |b|, or both are NaN. Shapes must be equal, but
/// dtypes and formats need not be. Archives are compared name by name.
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
        let [mut a, b] =
            [self.input.load_to_compare(&self.a)?, self.input.load_to_compare(&self.b)?];
        for (path, contents) in [(&self.a, &a), (&self.b, &b)] {
            if let Some((_, reason)) = contents.refused.first() {
                bail!("{path:?}: {reason}; `--entry` compares another");
            }
        }
        let is_pair = (a.arrays.len(), b.arrays.len()) == (1, 1) && !(a.is_named() && b.is_named());
        if is_pair {
            a.arrays[0].0.clone_from(&b.arrays[0].0);
        }

        let order: Vec<_> = b.arrays.iter().map(|(name, _)| name.clone()).collect();
        let mut others = HashMap::<_, _>::from_iter(b.arrays);
        let mut findings = Vec::new();
        for (name, array) in a.arrays {
            let finding = match others.remove(&name) {
                Some(other) => self.compare(array, other)?,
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
        Ok(!findings.is_empty())
    }

    fn compare(&self, a: AnyArray, b: AnyArray) -> Result<Option<String>> {
        if a.shape() != b.shape() {
            return Ok(Some(format!("the shapes differ: {:?} and {:?}", a.shape(), b.shape())));
        }
        let (len, dtype) = (a.len(), a.dtype().promote(b.dtype()).unwrap_or(DType::F64));
        let [a, b] = [a, b].map(|x| if x.dtype() == dtype { x } else { x.to_dtype(dtype) });
        match_dtype!(dtype, T => self.compare_typed::<T>(a.into_array()?, b.into_array()?, len))
    }

    fn compare_typed<T: Element>(
        &self,
        mut a: Array<T>,
        mut b: Array<T>,
        len: usize,
    ) -> Result<Option<String>> {
        #[allow(clippy::eq_op)]
        let both_nan = |(x, y): &(&mut T, &mut T)| x != x && y != y;
        a.iter_mut()
            .zip(b.iter_mut())
            .filter(both_nan)
            .for_each(|(x, y)| (*x, *y) = (T::ZERO, T::ZERO));
        Ok(a.worst_mismatch(&b, self.rtol, self.atol)?.map(|worst| {
            let (count, index, left, right) = (worst.count, &worst.index, worst.left, worst.right);
            format!("{count} of {len} elements differ, most at {index:?}: {left:?} and {right:?}")
        }))
    }
}

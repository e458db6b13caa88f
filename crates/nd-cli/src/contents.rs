//! What a file holds.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use nd4rs::AnyArray;
use nd4rs::io::csv::Labels;
use nd4rs::io::{Archive, Format};
use nd4rs::shape::Selector;

use crate::terminal::tell;

pub(crate) struct Contents {
    pub(crate) format: Format,
    pub(crate) arrays: Vec<(String, AnyArray)>,
    /// The entries that are not numeric, each with the reason.
    pub(crate) refused: Vec<(String, String)>,
    pub(crate) column_names: Option<Vec<String>>,
    pub(crate) labels: Vec<Labels>,
    pub(crate) metadata: Vec<(String, String)>,
}

/// Returns the name of a column of text, or else its place.
pub(crate) fn name_of(labels: &Labels) -> String {
    labels.name.clone().unwrap_or_else(|| format!("column {}", labels.position + 1))
}

impl Contents {
    /// Takes over `archive`, and passes on its notes.
    pub(crate) fn new(path: &Path, mut archive: Archive) -> Self {
        archive.notes().iter().for_each(|note| tell("note", format_args!("{path:?}: {note}")));
        Self {
            format: archive.format(),
            refused: archive.refused().map(|(name, why)| (name.into(), why.to_string())).collect(),
            column_names: archive.column_names().map(Vec::from),
            labels: archive.take_labels(),
            metadata: archive.metadata().map(|(key, value)| (key.into(), value.into())).collect(),
            arrays: archive.into_iter().collect(),
        }
    }

    /// Tells whether the arrays need their names.
    pub(crate) fn is_named(&self) -> bool {
        self.format.is_archive() || self.arrays.len() != 1
    }

    /// Keeps only the part of each array that `selectors` pick. A table keeps its names and its text if
    /// they pick whole rows.
    pub(crate) fn slice(&mut self, path: &Path, selectors: &[Selector]) -> Result<()> {
        let is_named = self.arrays.len() != 1;
        for (name, array) in &mut self.arrays {
            *array = array.select(selectors).map_err(|error| match is_named {
                true => anyhow!("{path:?}: entry {name:?}: {error}; `--entry` picks one array"),
                false => anyhow!("{path:?}: {error}"),
            })?;
        }
        let is_matrix = self.arrays.iter().all(|(_, array)| array.rank() == 2);
        if let ([rows] | [rows, _], true) = (selectors, is_matrix)
            && selectors[1..].iter().all(|columns| *columns == Selector::ALL)
        {
            for labels in &mut self.labels {
                labels.codes = labels.codes.select(std::slice::from_ref(rows))?;
            }
            return Ok(());
        }
        self.column_names = None;
        for labels in std::mem::take(&mut self.labels) {
            tell(
                "note",
                format_args!(
                    "`--slice` picks from the numbers, and leaves out the text of {}",
                    name_of(&labels)
                ),
            );
        }
        Ok(())
    }

    /// Warns of the refused entries, or fails if there is nothing else.
    pub(crate) fn pass_over_refused(&self, path: &Path) -> Result<()> {
        if let ([], [(_, reason), ..]) = (&self.arrays[..], &self.refused[..]) {
            bail!("{path:?}: {reason}");
        }
        for (_, reason) in &self.refused {
            tell("warning", format_args!("{path:?}: left out: {reason}"));
        }
        Ok(())
    }
}

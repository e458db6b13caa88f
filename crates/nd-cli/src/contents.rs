//! What a file holds.

use std::path::Path;

use anyhow::{Result, bail};
use nd4rs::AnyArray;
use nd4rs::io::csv::Labels;
use nd4rs::io::{Archive, Format};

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

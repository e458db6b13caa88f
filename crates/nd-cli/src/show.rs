//! `nd show`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use nd4rs::shape::Selector;

use crate::contents::name_of;
use crate::input::Input;
use crate::terminal::printable;

/// A column of text with more rows than this is cut short, as an array is.
const MOST_LABELS: usize = 1000;

/// Print a file's arrays, as NumPy would
#[derive(Args)]
pub(crate) struct Show {
    /// The file to print
    file: PathBuf,
    /// Print only this part, in NumPy's notation, such as '0,:,2:4'
    #[arg(long, value_name = "INDEX", allow_hyphen_values = true)]
    slice: Option<String>,
    /// Print every element of a large array, and not just its edges
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    input: Input,
}

impl Show {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let selectors = self.slice.as_deref().map(Selector::parse_list).transpose()?;
        let mut contents = self.input.load(&self.file)?;
        contents.pass_over_refused(&self.file)?;
        let is_named = contents.arrays.len() != 1;
        if let Some(selectors) = &selectors {
            contents.slice(&self.file, selectors)?;
        }
        for (name, array) in &contents.arrays {
            if is_named {
                writeln!(out, "{}: {} {:?}", printable(name), array.dtype(), array.shape())?;
            }
            if self.all { writeln!(out, "{array:#}") } else { writeln!(out, "{array}") }?;
        }
        for labels in &contents.labels {
            let name = name_of(labels);

            let count = if self.all || labels.codes.len() <= MOST_LABELS { usize::MAX } else { 6 };
            let texts = Vec::from_iter(labels.texts().take(count));
            let more = if texts.len() < labels.codes.len() { " ..." } else { "" };
            writeln!(out, "{}", printable(format_args!("{name}: {texts:?}{more}")))?;
        }
        Ok(())
    }
}

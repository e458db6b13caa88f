//! `nd show`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use nd4rs::shape::Selector;

use crate::input::Input;
use crate::terminal::printable;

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
        for (name, array) in &mut contents.arrays {
            let Some(selectors) = &selectors else { break };
            *array = array.select(selectors).map_err(|error| match is_named {
                true => anyhow!("entry {name:?}: {error}; `--entry` picks one array"),
                false => error.into(),
            })?;
        }
        for (name, array) in &contents.arrays {
            if is_named {
                writeln!(out, "{}: {} {:?}", printable(name), array.dtype(), array.shape())?;
            }
            if self.all { writeln!(out, "{array:#}") } else { writeln!(out, "{array}") }?;
        }
        Ok(())
    }
}

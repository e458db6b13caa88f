//! Writing the element-wise methods from their table.

mod emit;
mod table;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const TARGET: &str = "crates/nd-linalg/src/kernels/elementwise/generated.rs";

/// Writes the generated file, or with `check` only compares it.
pub(crate) fn run(shell: &Shell, check: bool) -> Result<()> {
    let source = emit::file(&table::parse(include_str!("operations.txt"))?);
    let formatted = cmd!(shell, "rustfmt --edition 2024").stdin(source).read()? + "\n";
    if check {
        let committed = shell.read_file(TARGET)?;
        ensure!(
            committed.lines().eq(formatted.lines()),
            "{TARGET} is stale: run `cargo xtask codegen`"
        );
        return Ok(());
    }
    Ok(shell.write_file(TARGET, formatted)?)
}

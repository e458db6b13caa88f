//! Fuzzing the parsers. It needs nightly Rust and `cargo install cargo-fuzz`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

pub(crate) const FOLDER: &str = "crates/nd-io/fuzz";

pub(crate) fn run(shell: &Shell, seconds: u32, mut targets: Vec<String>) -> Result<()> {
    if targets.is_empty() {
        let listed = cmd!(shell, "cargo +nightly fuzz list --fuzz-dir {FOLDER}").read()?;
        targets = listed.lines().map(String::from).collect();
    }
    let (build, seconds) = (tools::folder(shell, "fuzz/build")?, seconds.to_string());
    for target in targets {
        let corpus = tools::folder(shell, &format!("fuzz/{target}"))?;
        // The readers have no `unsafe`, so a sanitizer would only slow them.
        cmd!(
            shell,
            "cargo +nightly fuzz run --fuzz-dir {FOLDER} --target-dir {build} --sanitizer none {target}
             {corpus} crates/nd4rs/tests/fixtures --
             -max_total_time={seconds} -rss_limit_mb=2048 -malloc_limit_mb=2048 -timeout=10 -max_len=8192"
        )
        .run()?;
    }
    Ok(())
}

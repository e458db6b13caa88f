//! Fuzzing the parsers. It needs nightly Rust and `cargo install cargo-fuzz`.

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::tools;

/// Each folder of targets, with that of the files that they start from.
pub(crate) const FOLDERS: [(&str, &str); 2] = [
    ("crates/nd-io/fuzz", "crates/nd4rs/tests/fixtures"),
    ("crates/nd-models/fuzz", "crates/nd-models/tests/dl4j/fixtures"),
];

pub(crate) fn run(shell: &Shell, seconds: u32, targets: Vec<String>) -> Result<()> {
    let mut all = Vec::new();
    for (folder, seeds) in FOLDERS {
        let listed = cmd!(shell, "cargo +nightly fuzz list --fuzz-dir {folder}").read()?;
        all.extend(listed.lines().map(|target| (target.to_owned(), folder, seeds)));
    }
    if let Some(unknown) =
        targets.iter().find(|wanted| all.iter().all(|(target, ..)| target != *wanted))
    {
        bail!("there is no target {unknown}");
    }
    all.retain(|(target, ..)| targets.is_empty() || targets.contains(target));
    let build = tools::folder(shell, "fuzz/build")?;
    let seconds = seconds.to_string();
    for (target, folder, seeds) in all {
        let corpus = tools::folder(shell, &format!("fuzz/{target}"))?;
        if target == "onnx" {
            for case in shell
                .read_dir(crate::onnx::write_cases(shell, "cases.py", "onnx")?.join("onnx/node"))?
            {
                let name = case.file_name().context("a case has a name")?;
                shell.copy_file(case.join("model.onnx"), corpus.join(name))?;
            }
        }
        // The readers have no `unsafe`, so a sanitizer would only slow them.
        cmd!(
            shell,
            "cargo +nightly fuzz run --fuzz-dir {folder} --target-dir {build} --sanitizer none --codegen-units 16 {target}
             {corpus} {seeds} --
             -max_total_time={seconds} -rss_limit_mb=2048 -malloc_limit_mb=2048 -timeout=10 -max_len=8192"
        )
        .run()?;
    }
    Ok(())
}

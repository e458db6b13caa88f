//! Checking the ONNX importer against ONNX's node tests and ONNX Runtime.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// Has a script write its cases into the folder `name`, and returns the folder above that.
pub(crate) fn write_cases(shell: &Shell, script: &str, name: &str) -> Result<PathBuf> {
    let python = tools::python(shell)?;
    let root = tools::empty_folder(shell, "onnx")?;
    cmd!(shell, "{python} -B xtask/onnx/{script}").arg(root.join(name)).run()?;
    Ok(root)
}

pub(crate) fn run(shell: &Shell, models: bool) -> Result<()> {
    let (root, test) = match models {
        true => (write_cases(shell, "models.py", "onnx-models")?, "agreement::real_models_agree"),
        false => (write_cases(shell, "cases.py", "onnx")?, "agreement::agrees_with_onnx"),
    };
    let test = cmd!(
        shell,
        "cargo test --quiet --workspace --test onnx -- --ignored --exact --nocapture {test}"
    );
    Ok(test.env("ND4RS_EXCHANGE", root).run()?)
}

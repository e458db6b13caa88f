//! Exchanging files with ND4J, NumPy and safetensors.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let (python, class_path) =
        (tools::python(shell)?, tools::java(shell, "xtask/interop/src/main/java")?);
    let root = tools::empty_folder(shell, "interop")?;
    let [nd4rs, nd4j, numpy] = ["nd4rs", "nd4j", "numpy"].map(|writer| root.join(writer));
    [&nd4rs, &nd4j, &numpy]
        .into_iter()
        .try_for_each(|folder| shell.create_dir(folder).map(drop))?;
    let ours = |test: &str| {
        cmd!(shell, "cargo test --quiet --workspace --test files -- --ignored --exact --nocapture exchange::{test}")
            .env("ND4RS_EXCHANGE", &root)
            .run()
    };

    ours("write_for_the_peers")?;
    cmd!(shell, "java -Dfile.encoding=UTF-8 -cp {class_path} Interop {nd4j} {nd4rs}")
        .quiet()
        .run()?;
    cmd!(shell, "{python} xtask/interop/exchange.py {numpy} {nd4rs}").run()?;
    Ok(ours("read_from_the_peers")?)
}

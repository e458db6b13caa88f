//! Exchanging files with ND4J, DL4J, NumPy and safetensors.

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
    let ours = |binary: &str, test: &str| {
        cmd!(
            shell,
            "cargo test --quiet --workspace --test {binary} -- --ignored --exact --nocapture {test}"
        )
        .env("ND4RS_EXCHANGE", &root)
        .run()
    };
    let java =
        |class: &str| cmd!(shell, "java -Dfile.encoding=UTF-8 -cp {class_path} {class}").quiet();

    ours("files", "exchange::write_for_the_peers")?;
    java("Interop").args([&nd4j, &nd4rs]).run()?;
    cmd!(shell, "{python} xtask/interop/exchange.py {numpy} {nd4rs}").run()?;
    ours("files", "exchange::read_from_the_peers")?;

    java("Networks").arg("make").arg(root.join("dl4j")).run()?;
    ours("dl4j", "exchange::agrees_with_dl4j")?;
    ours("dl4j", "exchange::write_for_dl4j")?;
    java("Networks").arg("check").arg(root.join("dl4j-saved")).run()?;

    ours("export", "write_for_onnx_runtime")?;
    cmd!(shell, "{python} xtask/interop/exported.py").arg(root.join("exported")).run()?;

    java("SameDiffs").arg(root.join("samediff")).run()?;
    Ok(ours("samediff", "agreement::agrees_with_samediff")?)
}

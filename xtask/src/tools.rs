//! Setting up Python, PyTorch and Java, under `target`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// Returns a folder under `target` for the tasks' own files.
pub(crate) fn folder(shell: &Shell, name: &str) -> Result<PathBuf> {
    Ok(shell.create_dir(Path::new("target/xtask").join(name))?)
}

/// Like [`folder`], but it starts empty.
pub(crate) fn empty_folder(shell: &Shell, name: &str) -> Result<PathBuf> {
    shell.remove_path(folder(shell, name)?)?;
    folder(shell, name)
}

/// Returns a Python that has `xtask/requirements.txt`.
pub(crate) fn python(shell: &Shell) -> Result<PathBuf> {
    let home = folder(shell, "python")?;
    let (python, installed) = (home.join("bin/python"), home.join("requirements.txt"));
    let wanted = shell.read_file("xtask/requirements.txt")?;
    if !shell.read_file(&installed).is_ok_and(|installed| installed == wanted) {
        cmd!(shell, "python3 -m venv {home}").run().context("this needs Python 3.11 or later")?;
        cmd!(shell, "{python} -m pip install --quiet --requirement xtask/requirements.txt")
            .run()?;
        shell.write_file(installed, wanted)?;
    }
    Ok(python)
}

/// Returns a Python that has conda-forge's PyTorch, on MKL.
pub(crate) fn pytorch(shell: &Shell) -> Result<PathBuf> {
    let home = folder(shell, "")?.join("torch");
    if !home.join("bin/torchrun").exists() {
        cmd!(shell, "micromamba create --quiet --yes --prefix {home} --channel conda-forge pytorch-cpu numpy libblas=*=*mkl")
            .run()
            .context("this needs micromamba")?;
    }
    Ok(home.join("bin/python"))
}

/// Compiles the Java in `sources` against ND4J, and returns the class path that runs it.
pub(crate) fn java(shell: &Shell, sources: &str) -> Result<String> {
    let (list, classes) =
        (folder(shell, "java")?.join("class-path"), empty_folder(shell, "java/classes")?);
    cmd!(shell, "mvn --batch-mode --quiet --file xtask/interop/pom.xml dependency:build-classpath -Dmdep.outputFile={list}")
        .run()
        .context("this needs Maven, and Java 17 or later on x86-64 Linux")?;
    let (jars, files) = (shell.read_file(list)?, shell.read_dir(sources)?);
    cmd!(
        shell,
        "javac -Xlint:all,-path,-classfile,-deprecation -Werror -cp {jars} -d {classes} {files...}"
    )
    .quiet()
    .run()?;
    Ok(format!("{}:{jars}", classes.display()))
}

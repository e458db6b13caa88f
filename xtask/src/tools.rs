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
    environment(shell, "python", "xtask/requirements.txt", || Ok("python3".into()))
}

/// Returns a Python for the tests of our package. Current NumPy, SciPy and Zarr need 3.12.
pub(crate) fn package_python(shell: &Shell) -> Result<PathBuf> {
    environment(shell, "package", "crates/nd-python/requirements.txt", || {
        let check = "import sys; sys.exit(sys.version_info < (3, 12))";
        if cmd!(shell, "python3 -c {check}").quiet().run().is_ok() {
            return Ok("python3".into());
        }
        let home = folder(shell, "")?.join("python3.12");
        if !home.join("bin/python").exists() {
            cmd!(
                shell,
                "micromamba create --quiet --yes --prefix {home} --channel conda-forge python=3.12"
            )
            .run()
            .context("this needs Python 3.12 or later, or micromamba")?;
        }
        Ok(home.join("bin/python"))
    })
}

/// Returns the Python of a virtual environment that has `requirements`. `base` finds one to make it from.
fn environment(
    shell: &Shell,
    name: &str,
    requirements: &str,
    base: impl FnOnce() -> Result<PathBuf>,
) -> Result<PathBuf> {
    let home = folder(shell, name)?;
    let python = home.join("bin/python");
    let installed = home.join("requirements.txt");
    let wanted = shell.read_file(requirements)?;
    if !shell.read_file(&installed).is_ok_and(|installed| installed == wanted) {
        let base = base()?;
        cmd!(shell, "{base} -m venv {home}").run().context("this needs Python 3.11 or later")?;
        cmd!(shell, "{python} -m pip install --quiet --requirement {requirements}").run()?;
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

//! Running the tests under a sanitizer, under Miri, and on another architecture.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::tools;

/// The tests of the crates that have `unsafe` are nearly all in the facade.
const PACKAGES: [&str; 4] =
    ["--package=nd-shape", "--package=nd-buffer", "--package=nd-random", "--package=nd4rs"];

pub(crate) fn sanitize(shell: &Shell) -> Result<()> {
    let folder = tools::folder(shell, "sanitize")?;
    let host = cmd!(shell, "rustc +nightly --print host-tuple")
        .read()
        .context("this needs nightly Rust")?;
    Ok(cmd!(
        shell,
        "cargo +nightly test {PACKAGES...} --package=nd-tensor --package=nd-graph --features nd4rs/image,nd4rs/bincode,nd4rs/tensor --tests --target {host} --target-dir {folder}"
    )
    .env("RUSTFLAGS", "-Zsanitizer=address")
    .env("CARGO_INCREMENTAL", "0")
    // Some tests ask for more memory than there is, and some forget values on purpose.
    .env("ASAN_OPTIONS", "allocator_may_return_null=1:detect_leaks=0")
    .run()?)
}

pub(crate) fn miri(shell: &Shell) -> Result<()> {
    let _folder = shell.push_env("CARGO_TARGET_DIR", tools::folder(shell, "miri")?);
    // rayon's workers outlive the tests, and its queues need the newer model of borrows.
    let _flags = shell.push_env(
        "MIRIFLAGS",
        "-Zmiri-ignore-leaks -Zmiri-tree-borrows -Zmiri-permissive-provenance -Zmiri-num-cpus=3",
    );
    cmd!(shell, "cargo +nightly miri test --package nd-tensor --package nd-index --test tensors --test scheduler -- ownership elementwise views scheduler")
        .run()
        .context("a test failed, or Miri is missing: `rustup +nightly component add miri rust-src`")
}

pub(crate) fn aarch64(shell: &Shell) -> Result<()> {
    const TARGET: &str = "aarch64-unknown-linux-gnu";
    let (home, folder) = (tools::folder(shell, "")?.join("arm-rust"), tools::folder(shell, "arm")?);
    if !home.join("bin/cargo").exists() {
        cmd!(shell, "micromamba create --quiet --yes --prefix {home} --channel conda-forge rust=1.94 rust-std-{TARGET}=1.94")
            .run()
            .context("this needs micromamba")?;
    }
    let variable = |name| format!("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{name}");
    cmd!(
        shell,
        "{home}/bin/cargo test {PACKAGES...} --no-default-features --features nd4rs/rayon --tests --target {TARGET} --target-dir {folder}"
    )
    .env("RUSTC", home.join("bin/rustc"))
    .env("CARGO_INCREMENTAL", "0")
    .env(variable("LINKER"), "aarch64-linux-gnu-gcc")
    .env(variable("RUNNER"), "qemu-aarch64 -L /usr/aarch64-linux-gnu")
    .run()
    .context("a test failed, or qemu-user or gcc-aarch64-linux-gnu is missing")
}

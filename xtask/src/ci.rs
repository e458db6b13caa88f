//! The checks that a change must pass.

use anyhow::Result;
use xshell::{Shell, cmd};

/// Each crate must build alone, with its default features and with none.
const CRATES: [&str; 7] =
    ["nd-shape", "nd-buffer", "nd-index", "nd-linalg", "nd-random", "nd-io", "nd4rs"];

pub(crate) fn run(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    crate::codegen::run(shell, true)?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings")
        .run()?;
    cmd!(shell, "cargo test --workspace").run()?;
    // With both back ends built, the suite runs on each. The tour runs on the default, which is now OpenBLAS.
    cmd!(shell, "cargo test --package nd4rs --package nd-linalg --features nd4rs/openblas --lib --test linalg").run()?;
    cmd!(shell, "cargo doc --workspace --no-deps --all-features")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;

    for name in CRATES {
        cmd!(shell, "cargo clippy --package {name} -- -D warnings").run()?;
        cmd!(shell, "cargo clippy --package {name} --no-default-features -- -D warnings").run()?;
    }
    cmd!(
        shell,
        "cargo clippy --package nd4rs --no-default-features --features openblas -- -D warnings"
    )
    .run()?;
    cmd!(shell, "cargo run --manifest-path xtask/no-std/Cargo.toml --target-dir target").run()?;
    // Optimised code takes other paths: vector loops, wrapping arithmetic, and products without faer.
    cmd!(
        shell,
        "cargo test --release --package nd4rs --no-default-features --features rayon,io --test it --test linalg"
    )
    .run()?;
    crate::ulp(shell, true)
}

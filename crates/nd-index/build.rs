//! Sets `cfg(vectorises)` unless the build is at an optimisation level that vectorises no loop.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vectorises)");
    if !matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("0" | "1")) {
        println!("cargo::rustc-cfg=vectorises");
    }
}

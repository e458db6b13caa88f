//! Names the configuration "some back end is on", and finds the system's LAPACK for OpenBLAS.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(backend)");
    if cfg!(any(feature = "faer", feature = "openblas")) {
        println!("cargo::rustc-cfg=backend");
    }
    #[cfg(feature = "openblas")]
    find_libraries();
}

/// openblas-src links OpenBLAS, but leaves a missing library to the linker's puzzling message.
#[cfg(feature = "openblas")]
fn find_libraries() {
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux")
        || std::env::var_os("DOCS_RS").is_some()
    {
        return;
    }
    let has_openblas = pkg_config::Config::new().cargo_metadata(false).probe("openblas").is_ok();
    // Most builds of OpenBLAS hold the C interface to LAPACK. Debian's leaves it to another library.
    let has_lapacke = pkg_config::probe_library("lapacke").is_ok();
    // Some systems, such as Fedora, do not tell pkg-config of OpenBLAS, and the linker finds it.
    if !(has_openblas && has_lapacke) && std::path::Path::new("/etc/debian_version").exists() {
        println!(
            "cargo::error=the `openblas` feature needs OpenBLAS and LAPACKE, and pkg-config did not find both. \
             Run `apt-get install libopenblas-dev liblapacke-dev pkg-config`."
        );
    }
}

//! How long a program on nd4rs takes to build.

use std::time::Instant;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

const ON_FAER: &str = "fn main() {
    let a = faer::Mat::<f64>::identity(std::env::args().count(), 3);
    println!(\"{:?} {:?}\", &a * a.transpose(), a.thin_svd().unwrap().S());
}";

const WITHOUT_FAER: &str = "use nd4rs::prelude::*;
fn main() -> nd4rs::Result<()> {
    let a = nd4rs::io::load(\"in.npy\")?.cast::<f64>();
    let centred = (&a - a.mean_axis(Keep(0))?).tanh();
    nd4rs::io::save(\"out.npy\", centred.t().matmul(&centred)?)
}";

const ON_TENSORS: &str = "use nd4rs::{Tensor, prelude::*};
fn main() -> nd4rs::Result<()> {
    let a = Tensor::from(nd4rs::io::load(\"in.npy\")?);
    let centred = (&a - a.mean_axis(Keep(0))?).tanh()?;
    println!(\"{}\", centred.svd()?.s);
    nd4rs::io::save(\"out.npy\", centred.t().matmul(&centred)?)
}";

/// What is timed.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Cold,
    Edit,
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let facade = shell.current_dir().join("crates/nd4rs");
    let examples = facade.join("examples");
    let pca = shell.read_file(examples.join("pca.rs"))?;
    let ours = |features: &str| format!("nd4rs = {{ path = {facade:?} {features} }}");
    let faer = r#"faer = { version = "0.24", default-features = false, features = ["std", "linalg", "rayon"] }"#;
    let light = r#", default-features = false, features = ["rayon", "io"]"#;

    println!("| Build | Time |\n|---|---|");
    let tensors = r#", features = ["tensor"]"#;
    let folder = tools::empty_folder(shell, "compile-time")?;
    for (title, dependency, program, step) in [
        ("an SVD on faer alone: cold, release", faer.into(), ON_FAER, Step::Cold),
        ("a program without faer: cold, release", ours(light), WITHOUT_FAER, Step::Cold),
        ("the PCA example: cold, release", ours(""), &*pca, Step::Cold),
        ("the same with the `tensor` feature: cold, release", ours(tensors), &*pca, Step::Cold),
        ("the PCA example after an edit: debug", ours(""), &*pca, Step::Edit),
        ("the program on tensors after an edit: debug", ours(tensors), ON_TENSORS, Step::Edit),
    ] {
        if step == Step::Cold {
            shell.remove_path(folder.join("target"))?;
        }
        shell.copy_file("Cargo.lock", &folder)?;
        let _inside = shell.push_dir(&folder);
        let package = "[workspace]\n[package]\nname = \"program\"\nedition = \"2024\"";
        shell.write_file("Cargo.toml", format!("{package}\n[dependencies]\n{dependency}"))?;
        shell.copy_file(examples.join("data/digits.npy"), shell.create_dir("src/data")?)?;
        shell.write_file("src/main.rs", program)?;
        cmd!(shell, "cargo fetch --quiet").quiet().run()?;

        let profile = if step == Step::Edit { "dev" } else { "release" };
        let build =
            cmd!(shell, "cargo build --quiet --target-dir target --profile {profile}").quiet();
        if step == Step::Edit {
            build.run()?;
            shell.write_file("src/main.rs", program.replace("fn main", "\n\n#[cold]\nfn main"))?;
        }
        let start = Instant::now();
        build.run()?;
        println!("| {title} | {:.1} s |", start.elapsed().as_secs_f64());
    }
    Ok(shell.remove_path(folder)?)
}

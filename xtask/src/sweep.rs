//! Starting the sweep, which is the Python in `benches/sweep`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// Time random cases of every operation beside NumPy, SciPy and PyTorch.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Options {
    /// The sweep's own options, which `--help` lists.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub(crate) fn run(shell: &Shell, Options { arguments }: &Options) -> Result<()> {
    let runs_nothing = arguments.iter().any(|each| matches!(&**each, "-h" | "--help" | "--list"));
    let python = if runs_nothing {
        tools::package_python(shell)?
    } else {
        if let Err(why) = tools::pytorch(shell) {
            eprintln!("PyTorch cannot be set up: {why:#}");
        }
        crate::release::package(shell)?
    };
    let sweep = cmd!(shell, "{python} -B -m benches.sweep {arguments...}");
    Ok(sweep.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE").run()?)
}

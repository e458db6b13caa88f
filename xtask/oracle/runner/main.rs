//! Starts the program in its arguments, and makes each call that it asks for.
//!
//! A message is a line of JSON, and then the bytes of each array that it lists.

// The tables of operations are read a row at a time.
#![recursion_limit = "256"]

mod call;
mod computing;
mod evaluating;
mod gradients;
mod moving;
mod settings;
mod table;
mod tensors;

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use nd_index::simd::{Level, with_level};
use nd4rs::{AnyArray, match_dtype, with_threads};
use serde_json::json;

use self::call::Call;

fn answer(call: &Call, out: &mut impl Write) -> Result<()> {
    let run = || match call.is_tensor {
        _ if call.is_gradient => gradients::run(call),
        true => evaluating::run(call).unwrap_or_else(|| tensors::run(call)),
        false => [moving::run, computing::run, evaluating::run]
            .iter()
            .find_map(|run| run(call))
            .expect("no such operation"),
    };
    let levels: Vec<_> = Level::supported().collect();
    let run = || with_threads(call.threads, || with_level(levels[call.level % levels.len()], run));
    match catch_unwind(AssertUnwindSafe(run)) {
        Err(_) => writeln!(out, "{}", json!({ "panic": true }))?,
        Ok(Err(error)) => writeln!(out, "{}", json!({ "error": error.to_string() }))?,
        Ok(Ok(arrays)) => {
            let describe = |array: &AnyArray| json!([array.dtype().name(), array.shape()]);
            writeln!(out, "{}", json!({ "arrays": Vec::from_iter(arrays.iter().map(describe)) }))?;
            for array in arrays {
                match_dtype!(array.dtype(), T => {
                    out.write_all(bytemuck::cast_slice(&array.into_array::<T>()?.into_vec()))?;
                });
            }
        }
    }
    Ok(out.flush()?)
}

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    let mut asker = Command::new(arguments.next().context("run `cargo xtask oracle`")?)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = BufReader::new(asker.stdout.take().context("it is piped")?);
    let mut output = BufWriter::new(asker.stdin.take().context("it is piped")?);
    while !input.fill_buf()?.is_empty() {
        answer(&Call::read(&mut input)?, &mut output)?;
    }
    Ok(if asker.wait()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

//! Talking to a library's running program.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::results::Case;

/// A program that is frozen between its turns, so that its idle threads cannot disturb another's.
pub(super) struct Runner {
    name: &'static str,
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
    pub(super) version: String,
}

impl Runner {
    pub(super) fn start(name: &'static str, mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        let mut runner = Self { name, child, output, version: String::new() };
        runner.version = runner.answer("version")?;
        Ok(runner)
    }

    /// Runs a case, and returns its figure if there is one.
    pub(super) fn run(&mut self, case: &Case) -> Result<Option<f64>> {
        self.signal("CONT")?;
        let input = self.child.stdin.as_mut().context("it has no input")?;
        let manner = if case.is_paused { ":paused" } else { "" };
        writeln!(input, "{}:{}{manner}", case.id, case.operation)
            .map_err(|_| self.ended(&case.id))?;
        let figure = self.answer(&case.id)?;
        Ok((!figure.is_empty()).then(|| figure.parse()).transpose()?)
    }

    /// Returns the bytes that Linux gives for a field of the process's status, such as `VmRSS`.
    pub(super) fn memory(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()));
        let status = status.context("this needs Linux")?;
        let figure = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        let figure = figure.with_context(|| format!("{} has no {field}", self.name))?;
        Ok(figure.trim_start_matches(':').trim().parse::<f64>()? * 1024.0)
    }

    /// Waits for the line that starts with `word`, and returns the rest of it.
    fn answer(&mut self, word: &str) -> Result<String> {
        loop {
            let line = self.output.next().ok_or_else(|| self.ended(word))??;
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            if first == word {
                return self.signal("STOP").map(|()| rest.into());
            }
        }
    }

    /// Says how the program ended, once it has closed a pipe.
    fn ended(&mut self, place: &str) -> Error {
        match self.child.wait() {
            Ok(status) => anyhow!("{} ended at {place} with {status}", self.name),
            Err(why) => why.into(),
        }
    }

    fn signal(&self, name: &str) -> Result<()> {
        let script = format!("kill -{name} {}", self.child.id());
        ensure!(Command::new("sh").args(["-c", &script]).status()?.success(), "{script} failed");
        Ok(())
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

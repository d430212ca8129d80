//! The native compiler beside llc: how long it takes, and how good its code is.

mod corpus;
mod piglit;
mod quality;

use std::process::Command;

use anyhow::{Result, ensure};

pub const PARTS: [&str; 1] = ["quality"];

/// `words` choose files of the corpus.
pub fn report(part: &str, words: &[&str]) -> Result<()> {
    match part {
        _ => quality::report(&corpus::prepare(words)?),
    }
}

fn wavekit(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavekit"));
    command.args(words.split(' '));
    command
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

//! Runs the programs that are timed as whole processes.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wavekit_testkit::{Scratch, Tool};

pub const WAVEKIT: &str = env!("CARGO_BIN_EXE_wavekit");
pub const GNU_TIME: Tool = Tool::file("GNU time", &["/usr/bin/time"]);

pub fn find(judge: Tool) -> Result<PathBuf> {
    judge
        .find()
        .with_context(|| format!("{} is missing", judge.name))
}

/// What it prints is thrown away.
pub fn command(program: impl AsRef<OsStr>, folder: &Scratch, words: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(words.split(' '))
        .current_dir(folder.folder())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// The most anonymous memory, in MB, that is seen while a command runs. Pages of a mapped file are
/// not heap.
pub fn peak_heap(command: &mut Command) -> Result<f64> {
    let mut child = command.spawn()?;
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()))?;
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
        peak = line
            .map_or(Ok(0), |kibibytes| kibibytes.trim().parse::<u64>())?
            .max(peak);
        std::thread::sleep(Duration::from_micros(200));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(peak as f64 * 1024.0 / 1e6)
}

/// In KiB, by GNU time. A child of this process would count its parent's memory as its own.
pub fn peak_memory(command: &Command) -> Result<f64> {
    let time = find(GNU_TIME)?;
    let output = Command::new(time)
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args())
        .output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8_lossy(&output.stderr)
        .lines()
        .last()
        .unwrap_or_default()
        .parse()?)
}

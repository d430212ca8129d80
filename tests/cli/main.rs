//! The `wavekit` program, as a user runs it.

mod adopting;
mod argument_types;
mod bad_input;
mod cache;
mod calls_across;
mod checks;
mod clang;
mod commands;
mod crossing;
mod cycles;
mod emulator;
mod enqueue;
mod gaps;
mod generations;
mod hip_launches;
mod linking;
mod manual;
mod ordinary;
mod packaging;
mod printf;
mod processors;
mod reports;
mod statements;
mod surroundings;
mod targets;
mod verdicts;

use std::process::Command;
use std::sync::LazyLock;

use wavekit_testkit::{Scratch, Suite, command_on_test_device, device_is_emulator, device_name};

fn main() {
    let mut suite = Suite::default();
    adopting::add(&mut suite);
    argument_types::add(&mut suite);
    bad_input::add(&mut suite);
    cache::add(&mut suite);
    cycles::add(&mut suite);
    calls_across::add(&mut suite);
    checks::add(&mut suite);
    clang::add(&mut suite);
    commands::add(&mut suite);
    crossing::add(&mut suite);
    emulator::add(&mut suite);
    enqueue::add(&mut suite);
    gaps::add(&mut suite);
    generations::add(&mut suite);
    hip_launches::add(&mut suite);
    linking::add(&mut suite);
    manual::add(&mut suite);
    ordinary::add(&mut suite);
    packaging::add(&mut suite);
    printf::add(&mut suite);
    processors::add(&mut suite);
    reports::add(&mut suite);
    statements::add(&mut suite);
    surroundings::add(&mut suite);
    targets::add(&mut suite);
    verdicts::add(&mut suite);
    suite.run();
}

/// A folder to work in, which starts with `kernels.s`. Command lines are split at spaces.
struct Shell {
    files: Scratch,
    variables: Vec<(&'static str, std::path::PathBuf)>,
    /// The device that `run` is told to use, and its processor.
    device: Option<(String, &'static str)>,
}

impl Shell {
    fn new() -> Shell {
        let files = Scratch::default();
        files.write("kernels.s", include_str!("kernels.s"));
        Shell {
            files,
            variables: Vec::new(),
            device: None,
        }
    }

    fn with_file(name: &str, contents: &str) -> Shell {
        let shell = Shell::new();
        shell.files.write(name, contents);
        shell
    }

    fn with(mut self, variable: &'static str, value: impl Into<std::path::PathBuf>) -> Shell {
        self.variables.push((variable, value.into()));
        self
    }

    /// For tests of the runtime, which hold on any device. Its processor takes the place of gfx900.
    fn on_test_device(self) -> Shell {
        static PROCESSOR: LazyLock<&str> = LazyLock::new(|| {
            wavekit::Device::open(&device_name())
                .unwrap()
                .target()
                .processor()
                .name()
        });
        Shell {
            device: Some((device_name(), *PROCESSOR)),
            ..self
        }
    }

    fn prepare(&self, mut command: Command, line: &str) -> Command {
        let mut line = line.to_owned();
        if let Some((device, processor)) = &self.device {
            line = line.replace("gfx900", processor);
            line = line
                .strip_prefix("run ")
                .map_or(line.clone(), |rest| format!("run --device {device} {rest}"));
            line = if device_is_emulator() {
                line
            } else {
                line.replace("--check all", "")
            };
        } else {
            command.env("HIP_VISIBLE_DEVICES", "-1");
        }
        command
            .current_dir(self.files.folder())
            .envs(self.variables.clone())
            .args(line.split_whitespace());
        command
    }

    fn command(&self, line: &str) -> Command {
        self.prepare(command_on_test_device(env!("CARGO_BIN_EXE_wavekit")), line)
    }

    /// The standard output and standard error of a command that must end with this status.
    #[track_caller]
    fn ends_with(&self, status: i32, line: &str) -> [String; 2] {
        let output = self.command(line).output().unwrap();
        let texts = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(
            output.status.code(),
            Some(status),
            "wavekit {line}\n{}",
            texts[1]
        );
        texts
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        self.ends_with(0, line)[0].clone()
    }

    /// Checks that a command fails with one error that has each of these parts, prints no result
    /// and leaves no file.
    #[track_caller]
    fn fails(&self, line: &str, parts: &[&str]) {
        let count = || std::fs::read_dir(self.files.folder()).unwrap().count();
        let before = count();
        let [stdout, stderr] = self.ends_with(1, line);
        assert!(
            parts.iter().all(|part| stderr.contains(part)),
            "wavekit {line}\nwanted {parts:?} in\n{stderr}"
        );
        assert_eq!(
            stderr
                .lines()
                .filter(|line| line.starts_with("error: "))
                .count(),
            1,
            "{stderr}"
        );
        assert_eq!((stdout.as_str(), count()), ("", before), "wavekit {line}");
    }

    #[track_caller]
    fn judge(&self, judge: wavekit_testkit::Tool, line: &str) -> String {
        wavekit_testkit::run(&mut self.prepare(judge.command(), line))
    }

    fn json(&self, file: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("inspect {file} --json"))).unwrap()
    }
}

/// Numbers as `--print` shows them.
fn printed<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
    values
        .into_iter()
        .map(|value| value.to_string())
        .collect::<Vec<_>>()
        .join(" ")
        + "\n"
}

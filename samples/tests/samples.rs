//! Runs each sample. A sample checks its own answer, and fails if that is wrong.

use std::process::Command;

use wavekit_testkit::{Judge, Scratch, Suite, run};

/// The name, the program, what it needs besides Rust, and what its last line says.
const SAMPLES: &[(&str, &str, &[Judge], &str)] =
    &[("life", env!("CARGO_BIN_EXE_life"), &[], "the CPU's board is the same")];

fn main() {
    let mut suite = Suite::default();
    for &(name, program, judges, verdict) in SAMPLES {
        suite.test(name, judges, move || {
            let folder = Scratch::default();
            let printed = run(Command::new(program).current_dir(folder.folder()));
            assert!(printed.lines().last().is_some_and(|line| line.contains(verdict)), "{printed}");
        });
    }
    suite.run();
}

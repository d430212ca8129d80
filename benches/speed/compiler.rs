//! Compiles clang's optimised IR text to an object with `wavekit compile` and with llc, as whole processes.

use crate::workloads::Workload;
use crate::{geometric_mean, race};
use anyhow::{Context, Result, ensure};
use std::process::Command;
use wavekit_testkit::{LLC, Scratch};

const ROUNDS: usize = 20;

pub fn report(workloads: &[Workload]) -> Result<()> {
    let llc = LLC.find().with_context(|| format!("{} is missing", LLC.name))?;
    let scratch = Scratch::default();
    let command = |program: &std::path::Path, words: &str| {
        let mut command = Command::new(program);
        command.args(words.split(' ')).current_dir(scratch.folder());
        command
    };
    let wavekit = |words| command(env!("CARGO_BIN_EXE_wavekit").as_ref(), words);

    println!("`wavekit compile` beside `{} -O2`\n", LLC.name);
    println!("| Kernel | wavekit, ms | llc, ms | Times as fast |\n|---|--:|--:|--:|");
    let mut ratios = Vec::new();
    for workload in workloads {
        scratch.write("kernel.cl", workload.source);
        run(&mut wavekit("compile kernel.cl --arch gfx900 --backend llvm -O2 --emit ir -o kernel.ll"))?;
        let mut ours = wavekit("compile kernel.ll --arch gfx900 --backend native -O2 -o ours.o");
        let mut peer = command(&llc, "kernel.ll -mcpu=gfx900 -O2 -filetype=obj -o peer.o");
        let [ours, peer] = race(ROUNDS, || run(&mut ours), || run(&mut peer))?;
        println!("| {} | {ours:.2} | {peer:.2} | {:.1} |", workload.name, peer / ours);
        ratios.push(peer / ours);
    }
    println!("| geometric mean | | | {:.1} |", geometric_mean(&ratios));
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

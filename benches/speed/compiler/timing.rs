//! Times `wavekit compile` and llc as whole processes, and takes the peak memory of each.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use wavekit::{Input, Language, Options, Source};
use wavekit_testkit::{Judge, Scratch};

use super::corpus::{Entry, llc};
use super::{run, wavekit};
use crate::{geometric_mean, race};

const ROUNDS: usize = 3;
const TIME: Judge = Judge::file("GNU time", &["/usr/bin/time"]);

/// In milliseconds and KiB.
struct Row {
    group: &'static str,
    ours: f64,
    on_one_thread: f64,
    peer: f64,
    memory: [f64; 2],
}

/// A child of this process would count its parent's memory as its own.
fn peak_memory(command: &Command) -> Result<f64> {
    let time = TIME.find().context("GNU time is missing; Debian's package is `time`")?;
    let output = Command::new(time).args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).output()?;
    Ok(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().parse()?)
}

fn measure(entry: &Entry, scratch: &Scratch) -> Result<Row> {
    let [mut ours, mut alone] = [(); 2].map(|()| wavekit("compile --arch gfx900 --backend native -O2 -o"));
    for command in [&mut ours, &mut alone] {
        command.arg(scratch.path("ours.o")).arg(entry.ir());
    }
    alone.env("RAYON_NUM_THREADS", "1");
    let mut peer = llc(&entry.ir(), &scratch.path("peer.o"));
    let memory = [peak_memory(&ours)?, peak_memory(&peer)?];
    let [ours, peer] = race(ROUNDS, || run(&mut ours), || run(&mut peer))?;
    let [on_one_thread, _] = race(ROUNDS, || run(&mut alone), || Ok(()))?;
    Ok(Row { group: entry.group, ours, on_one_thread, peer, memory })
}

fn summarize(name: &str, rows: &[Row], start_up: f64) {
    let mean = |ratio: &dyn Fn(&Row) -> f64| geometric_mean(&rows.iter().map(ratio).collect::<Vec<_>>());
    let total = |time: fn(&Row) -> f64| rows.iter().map(time).sum::<f64>();
    let (ours, alone, peer) = (total(|row| row.ours), total(|row| row.on_one_thread), total(|row| row.peer));
    let working = peer - start_up * rows.len() as f64;
    println!(
        "| {name} | {} | {ours:.0} | {peer:.0} | {:.1} ({:.1}) | {:.1} ({:.1}) | {:.2} | {:.2} |",
        rows.len(),
        mean(&|row| row.peer / row.ours),
        mean(&|row| row.peer / row.on_one_thread),
        working / ours,
        working / alone,
        mean(&|row| row.memory[0] / row.memory[1]),
        rows.iter().map(|row| row.memory[0] / row.memory[1]).fold(0.0, f64::max),
    );
}

pub fn report(entries: &[Entry]) -> Result<()> {
    let scratch = Scratch::default();
    let (empty, object) = (scratch.write("empty.ll", "!0 = !{}\n"), scratch.path("empty.o"));
    let (mut ours, mut peer) = (wavekit("compile --arch gfx900 -o"), llc(&empty, &object));
    ours.arg(&object).arg(&empty);
    let [ours, start_up] = race(50, || run(&mut ours), || run(&mut peer))?;
    println!("`wavekit compile` beside llc. On an empty module they take {ours:.2} and {start_up:.1} ms.\n");

    let rows = entries.iter().map(|entry| measure(entry, &scratch)).collect::<Result<Vec<_>>>()?;
    println!(
        "| Corpus | Files | wavekit, ms | llc, ms | Times as fast, mean (one thread) \
         | In total, without llc's start-up (one thread) | Memory over llc's, mean | At worst |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    rows.chunk_by(|a, b| a.group == b.group).for_each(|group| summarize(group[0].group, group, start_up));
    summarize("all", &rows, start_up);

    println!("\n| Kernel | From text to a code object in process, median of 1,000, ms |\n|---|--:|");
    for entry in entries.iter().filter(|entry| entry.group == "benchmark") {
        let (text, options) = (std::fs::read(entry.ir())?, Options::new("gfx900".parse()?));
        let once = |_| {
            let start = Instant::now();
            wavekit::build(&[Input::Source(&Source::new(&entry.name, Language::Ir, &text[..])?)], &options)?;
            Ok(start.elapsed())
        };
        let mut times = (0..1000).map(once).collect::<Result<Vec<_>>>()?;
        println!("| {} | {:.2} |", entry.name, times.select_nth_unstable(500).1.as_secs_f64() * 1e3);
    }
    Ok(())
}

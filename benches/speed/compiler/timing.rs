//! Times `wavekit compile` and llc as whole processes, and takes the peak memory of each.

use std::time::Instant;

use anyhow::Result;
use wavekit::{Input, Language, Options, Source, Target};
use wavekit_testkit::Scratch;

use super::corpus::{Entry, llc};
use super::{run, wavekit};
use crate::process::peak_memory;
use crate::{geometric_mean, race};

const ROUNDS: usize = 3;

/// In milliseconds and KiB.
struct Row {
    group: &'static str,
    ours: f64,
    on_one_thread: f64,
    peer: f64,
    memory: [f64; 2],
}

fn measure(target: Target, entry: &Entry, scratch: &Scratch) -> Result<Row> {
    let [mut ours, mut alone] =
        [(); 2].map(|()| wavekit(&format!("compile --arch {target} --backend native -O2 -o")));
    for command in [&mut ours, &mut alone] {
        command.arg(scratch.path("ours.o")).arg(entry.ir(target));
    }
    alone.env("RAYON_NUM_THREADS", "1");
    let mut peer = llc(target, &entry.ir(target), &scratch.path("peer.o"));
    let memory = [peak_memory(&ours)?, peak_memory(&peer)?];
    let [ours, peer] = race(ROUNDS, || run(&mut ours), || run(&mut peer))?;
    let [on_one_thread, _] = race(ROUNDS, || run(&mut alone), || Ok(()))?;
    Ok(Row {
        group: entry.group,
        ours,
        on_one_thread,
        peer,
        memory,
    })
}

fn summarize(name: &str, rows: &[Row], [our_start_up, start_up]: [f64; 2]) {
    let mean =
        |ratio: &dyn Fn(&Row) -> f64| geometric_mean(&rows.iter().map(ratio).collect::<Vec<_>>());
    let total = |time: fn(&Row) -> f64| rows.iter().map(time).sum::<f64>();
    let ours = total(|row| row.ours);
    let alone = total(|row| row.on_one_thread);
    let peer = total(|row| row.peer);
    let working = peer - start_up * rows.len() as f64;
    println!(
        "| {name} | {} | {ours:.0} | {peer:.0} | {:.1} ({:.1}) | {:.1} ({:.1}) | {:.1} | {:.2} | {:.2} |",
        rows.len(),
        mean(&|row| row.peer / row.ours),
        mean(&|row| row.peer / row.on_one_thread),
        working / ours,
        working / alone,
        working / (ours - our_start_up * rows.len() as f64),
        mean(&|row| row.memory[0] / row.memory[1]),
        rows.iter()
            .map(|row| row.memory[0] / row.memory[1])
            .fold(0.0, f64::max),
    );
}

pub fn report(target: Target, entries: &[Entry]) -> Result<()> {
    let scratch = Scratch::default();
    let empty = scratch.write("empty.ll", "!0 = !{}\n");
    let object = scratch.path("empty.o");
    let mut ours = wavekit(&format!("compile --arch {target} -o"));
    let mut peer = llc(target, &empty, &object);
    ours.arg(&object).arg(&empty);
    let start_up @ [ours, peer] = race(50, || run(&mut ours), || run(&mut peer))?;
    println!(
        "`wavekit compile` beside llc. On an empty module they take {ours:.2} and {peer:.1} ms.\n"
    );

    let rows = entries
        .iter()
        .map(|entry| measure(target, entry, &scratch))
        .collect::<Result<Vec<_>>>()?;
    println!(
        "| Corpus | Files | wavekit, ms | llc, ms | Times as fast, mean (one thread) \
         | In total, without llc's start-up (one thread) | Without either's | Memory over llc's, mean | At worst |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    rows.chunk_by(|a, b| a.group == b.group)
        .for_each(|group| summarize(group[0].group, group, start_up));
    summarize("all", &rows, start_up);

    println!(
        "\n| Kernel | From text to a code object in process, median of 1,000, ms |\n|---|--:|"
    );
    for entry in entries.iter().filter(|entry| entry.group == "benchmark") {
        let text = std::fs::read(entry.ir(target))?;
        let options = Options::new(target);
        let once = |_| {
            let start = Instant::now();
            wavekit::build(
                &[Input::Source(&Source::new(
                    &entry.name,
                    Language::Ir,
                    &text[..],
                )?)],
                &options,
            )?;
            Ok(start.elapsed())
        };
        let mut times = (0..1000).map(once).collect::<Result<Vec<_>>>()?;
        println!(
            "| {} | {:.2} |",
            entry.name,
            times.select_nth_unstable(500).1.as_secs_f64() * 1e3
        );
    }
    Ok(())
}

//! Times `wavekit compile` and llc as whole processes, and takes the peak memory of each.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use wavekit::{Input, Language, Options, Source, Target};
use wavekit_testkit::{LLC, LLC_22, Scratch};

use super::corpus::{self, Entry, Wanted, llc};
use super::selection::{Part, Selection, title};
use super::wavekit;
use crate::process::{GNU_TIME, find, peak_memory, run};
use crate::{geometric_mean, least_times};

const ROUNDS: usize = 3;
const START_UP_ROUNDS: usize = 50;
const LEVELS: [&str; 2] = ["-O2", "-O1"];

/// The milliseconds that an empty module takes.
#[derive(Clone, Copy)]
struct StartUp {
    ours: f64,
    peer: f64,
}

/// One file at one of our levels. Times are in milliseconds.
struct Row {
    part: Part,
    is_aside: bool,
    level: &'static str,
    ours: f64,
    on_one_thread: f64,
    peer: f64,
    start_up: StartUp,
    /// Our peak over llc's.
    memory: f64,
}

fn compile(target: Target, level: &str, ir: &Path, scratch: &Scratch) -> Command {
    let mut command = wavekit(&format!(
        "compile --arch {target} --backend native {level} -o"
    ));
    command.arg(scratch.path("ours.o")).arg(ir);
    command
}

/// By the name of each llc that is installed.
fn start_ups(target: Target, scratch: &Scratch) -> Result<HashMap<&'static str, StartUp>> {
    let empty = scratch.write("empty.ll", "!0 = !{}\n");
    let mut start_ups = HashMap::new();
    for tool in [LLC, LLC_22]
        .into_iter()
        .filter(|tool| tool.find().is_some())
    {
        let ours = compile(target, "-O2", &empty, scratch);
        let peer = llc(tool, target, &empty, &scratch.path("peer.o"));
        let mut commands = [peer, ours];
        // In the same order as for the files.
        let turns = std::iter::repeat_n([0, 1, 1], START_UP_ROUNDS).flatten();
        let times = least_times(commands.len(), turns, |index| run(&mut commands[index]))?;
        let peer = times[0];
        let ours = times[1];
        println!(
            "On an empty module, `wavekit compile` takes {ours:.2} ms and {} {peer:.1} ms.",
            tool.name
        );
        start_ups.insert(tool.name, StartUp { ours, peer });
    }
    Ok(start_ups)
}

/// Fails if either compiler refuses the file.
fn measure(
    entry: &Entry,
    start_ups: &HashMap<&str, StartUp>,
    scratch: &Scratch,
) -> Result<Vec<Row>> {
    find(entry.peer())?;
    let ours = |level| compile(entry.target, level, &entry.ir(), scratch);
    let peer = entry.llc(&scratch.path("peer.o"));
    let our_memory = LEVELS.map(|level| peak_memory(&ours(level)));
    let our_memory = our_memory.into_iter().collect::<Result<Vec<_>>>()?;
    let peer_memory = peak_memory(&peer)?;

    let mut commands = vec![peer];
    for level in LEVELS {
        commands.push(ours(level));
        commands.push_mut(ours(level)).env("RAYON_NUM_THREADS", "1");
    }
    // The run after llc's is slower than later ones, so the first of ours goes twice.
    let runners = commands.len();
    let round = [0, 1].into_iter().chain(1..runners);
    let turns = std::iter::repeat_n(round, ROUNDS).flatten();
    let times = least_times(runners, turns, |index| run(&mut commands[index]))?;
    let (our_times, _) = times[1..].as_chunks();
    let levels = LEVELS.into_iter().zip(our_times).zip(our_memory);
    let row = |((level, &[ours, on_one_thread]), memory): ((_, &[f64; 2]), f64)| Row {
        part: entry.part,
        is_aside: entry.is_aside(),
        level,
        ours,
        on_one_thread,
        peer: times[0],
        start_up: start_ups[entry.peer().name],
        memory: memory / peer_memory,
    };
    Ok(levels.map(row).collect())
}

fn summarize(name: &str, rows: &[&Row]) {
    if rows.is_empty() {
        return;
    }
    let mean =
        |ratio: fn(&Row) -> f64| geometric_mean(&Vec::from_iter(rows.iter().map(|row| ratio(row))));
    let total = |time: fn(&Row) -> f64| rows.iter().map(|row| time(row)).sum::<f64>();
    let ours = total(|row| row.ours);
    let working = total(|row| row.peer - row.start_up.peer);
    println!(
        "| {name} | {} | {ours:.0} | {:.0} | {:.1} ({:.1}) | {:.1} ({:.1}) | {:.1} | {:.2} | {:.2} |",
        rows.len(),
        total(|row| row.peer),
        mean(|row| row.peer / row.ours),
        mean(|row| row.peer / row.on_one_thread),
        working / ours,
        working / total(|row| row.on_one_thread),
        working / total(|row| row.ours - row.start_up.ours),
        mean(|row| row.memory),
        rows.iter().map(|row| row.memory).fold(0.0, f64::max),
    );
}

fn print_level(selection: &Selection, level: &str, rows: &[Row]) {
    println!("\nOur {level} beside llc -O2 on {}\n", selection.target);
    println!(
        "| Corpus | Files | wavekit, ms | llc, ms | Times as fast, mean (one thread) \
         | In total, without llc's start-up (one thread) | Without either's | Memory over llc's, mean | At worst |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for is_aside in [false, true] {
        let third: Vec<&Row> = rows
            .iter()
            .filter(|row| row.level == level && row.is_aside == is_aside)
            .collect();
        for part in third.chunk_by(|a, b| a.part == b.part) {
            summarize(&part[0].part.title(is_aside), part);
        }
        if selection.parts.len() > 1 {
            summarize(&title("together", is_aside), &third);
        }
    }
}

fn print_times_in_process(entries: &[&Entry]) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    println!(
        "\n| Kernel | From text to a code object in process, median of 1,000, ms |\n|---|--:|"
    );
    for entry in entries {
        let text = std::fs::read(entry.ir())?;
        let options = Options::new(entry.target);
        let once = |_| {
            let start = Instant::now();
            let source = Source::new(&entry.name, Language::Ir, &text[..])?;
            wavekit::build(&[Input::Source(&source)], &options)?;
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

pub fn report(selection: &Selection) -> Result<()> {
    find(GNU_TIME)?;
    let corpus = corpus::prepare(selection, Wanted::Objects);
    let scratch = Scratch::default();
    let start_ups = start_ups(selection.target, &scratch)?;
    let mut refused = Vec::from_iter(corpus.refused.iter().map(|(entry, _)| entry.part));
    let mut rows = Vec::new();
    for entry in &corpus.entries {
        match measure(entry, &start_ups, &scratch) {
            Ok(more) => rows.extend(more),
            Err(_) => refused.push(entry.part),
        }
    }
    for &part in &selection.parts {
        let count = refused.iter().filter(|&&found| found == part).count();
        if count > 0 {
            println!(
                "Files of `{}` that either side refuses, and that are left out: {count}",
                part.name()
            );
        }
    }
    for level in LEVELS {
        print_level(selection, level, &rows);
    }
    let workloads = corpus
        .entries
        .iter()
        .filter(|entry| entry.part == Part::Benchmark);
    print_times_in_process(&Vec::from_iter(workloads))
}

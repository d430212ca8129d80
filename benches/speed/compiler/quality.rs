//! Sums up, for each part of the corpus, what our code costs beside LLVM's.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::cache;
use super::corpus::{self, Entry, Wanted};
use super::costs::{self, Cause, Comparison, Cost};
use super::selection::{Part, Selection, title};
use crate::geometric_mean;

/// No kernel should take more cycles than so many times LLVM's.
const CYCLES_LIMIT: f64 = 1.3;
const WORST_SHOWN: usize = 10;
/// Mangled names can fill a screen.
const NAME_LENGTH: usize = 160;

type Measure = fn(&Cost) -> u64;
const EXECUTED: Measure = |cost| cost.counts.executed;
const CYCLES: Measure = |cost| cost.counts.cycles;
const BYTES: Measure = |cost| cost.bytes;
const VGPRS: Measure = |cost| cost.vgprs;

struct Row {
    part: Part,
    is_aside: bool,
    name: String,
    ours: Cost,
    peer: Cost,
}

struct LeftOut<'a> {
    entry: &'a Entry,
    cause: Cause,
    message: String,
}

impl Row {
    fn new(entry: &Entry, comparison: Comparison) -> Row {
        let name = format!("{}: {}", entry.name, comparison.kernel);
        Row {
            part: entry.part,
            is_aside: entry.has_aside(&comparison.kernel),
            name: name.chars().take(NAME_LENGTH).collect(),
            ours: comparison.ours,
            peer: comparison.peer,
        }
    }

    fn ratio(&self, measure: Measure) -> Option<f64> {
        let ours = measure(&self.ours);
        let peer = measure(&self.peer);
        (ours > 0 && peer > 0).then(|| ours as f64 / peer as f64)
    }

    /// Both may be right, since floats may be fused or approximated, and some results are undefined.
    fn differs(&self) -> bool {
        !self.fails() && self.ours.counts.digest != self.peer.counts.digest
    }

    /// Whether only LLVM's code gets through the launch.
    fn fails(&self) -> bool {
        EXECUTED(&self.ours) == 0 && EXECUTED(&self.peer) > 0
    }

    fn remark(&self) -> &'static str {
        if self.fails() {
            "ours fails"
        } else if self.differs() {
            "differs"
        } else {
            ""
        }
    }
}

pub fn report(selection: &Selection) -> Result<()> {
    let corpus = corpus::prepare(selection, Wanted::Objects);
    let counting_version = costs::counting_version()?;
    let outcomes: Vec<_> = corpus
        .entries
        .par_iter()
        .with_max_len(1)
        .map(|entry| costs::compare(entry, counting_version))
        .collect();
    let mut rows = Vec::new();
    let mut left_out = Vec::new();
    let mut leave_out = |entry, cause, error: &anyhow::Error| {
        left_out.push(LeftOut {
            entry,
            cause,
            message: format!("{error:#}"),
        })
    };
    for (entry, error) in &corpus.refused {
        leave_out(entry, Cause::PeerRefuses, error);
    }
    for (entry, outcome) in corpus.entries.iter().zip(outcomes) {
        match outcome {
            Ok(kernels) => rows.extend(kernels.into_iter().map(|kernel| Row::new(entry, kernel))),
            Err((cause, error)) => leave_out(entry, cause, &error),
        }
    }
    rows.retain(|row| selection.with_aside || !row.is_aside);
    let cycles = |row: &Row| row.ratio(CYCLES).unwrap_or(0.0);
    rows.sort_by(|a, b| cycles(b).total_cmp(&cycles(a)));

    let folder = cache::folder(selection.target);
    print_summary(selection, &rows);
    report_left_out(selection, &left_out, &folder.join("left-out.txt"))?;
    let (aside, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row.is_aside);
    if selection.with_aside {
        std::fs::write(folder.join("kernels-aside.md"), table(&aside)?)?;
    }
    let file = folder.join("kernels.md");
    std::fs::write(&file, table(&others)?)?;
    println!(
        "\nThe worst kernels by cycles, ours / LLVM's. {} has them all.\n",
        file.display()
    );
    print!("{}", table(&others[..others.len().min(WORST_SHOWN)])?);
    Ok(())
}

fn print_summary(selection: &Selection, rows: &[Row]) {
    println!(
        "Our code over LLVM's on {}, as geometric means\n",
        selection.target
    );
    println!(
        "| Corpus | Kernels | Launched | Executed instructions | Estimated cycles | Worst cycles \
         | Above {CYCLES_LIMIT} | Code size | VGPRs | Occupancy no lower | No new scratch | Output differs | Only ours fails |"
    );
    println!("|---{}|", "|--:".repeat(12));
    for is_aside in [false, true] {
        let third: Vec<&Row> = rows.iter().filter(|row| row.is_aside == is_aside).collect();
        for &part in &selection.parts {
            let mut rows = third.clone();
            rows.retain(|row| row.part == part);
            summarize(&part.title(is_aside), &rows);
        }
        if selection.parts.len() > 1 {
            summarize(&title("together", is_aside), &third);
        }
    }
}

fn summarize(name: &str, rows: &[&Row]) {
    if rows.is_empty() {
        return;
    }
    let ratios = |measure| Vec::from_iter(rows.iter().filter_map(|row| row.ratio(measure)));
    let mean = |measure| {
        let ratios = ratios(measure);
        figure((!ratios.is_empty()).then(|| geometric_mean(&ratios)))
    };
    let count = |holds: fn(&Row) -> bool| rows.iter().filter(|row| holds(row)).count();
    let percent = |some: usize, all: usize| match all {
        0 => "-".to_owned(),
        _ => format!("{:.1}%", 100.0 * some as f64 / all as f64),
    };
    let cycles = ratios(CYCLES);
    let cells = [
        rows.len().to_string(),
        cycles.len().to_string(),
        mean(EXECUTED),
        mean(CYCLES),
        figure(cycles.iter().copied().reduce(f64::max)),
        count(|row| row.ratio(CYCLES) > Some(CYCLES_LIMIT)).to_string(),
        mean(BYTES),
        mean(VGPRS),
        percent(count(|row| row.ours.waves >= row.peer.waves), rows.len()),
        percent(
            count(|row| row.peer.scratch == 0 && row.ours.scratch == 0),
            count(|row| row.peer.scratch == 0),
        ),
        count(Row::differs).to_string(),
        count(Row::fails).to_string(),
    ];
    println!("| {name} | {} |", cells.join(" | "));
}

fn figure(ratio: Option<f64>) -> String {
    ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.3}"))
}

fn table(rows: &[&Row]) -> Result<String> {
    let mut table = "| Part | Kernel | Cycles, ratio | Estimated cycles | Executed instructions \
                     | Bytes | VGPRs | Waves | Scratch | Output |\n"
        .to_owned();
    writeln!(table, "|---|---{}|---|", "|--:".repeat(7))?;
    let measures = [
        CYCLES,
        EXECUTED,
        BYTES,
        VGPRS,
        |cost| cost.waves.into(),
        |cost| cost.scratch.into(),
    ];
    for row in rows {
        let pairs =
            measures.map(|measure| format!("{} / {}", measure(&row.ours), measure(&row.peer)));
        writeln!(
            table,
            "| {} | {} | {} | {} | {} |",
            row.part.name(),
            row.name,
            figure(row.ratio(CYCLES)),
            pairs.join(" | "),
            row.remark(),
        )?;
    }
    Ok(table)
}

fn report_left_out(selection: &Selection, left_out: &[LeftOut], file: &Path) -> Result<()> {
    let mut text = String::new();
    for LeftOut {
        entry,
        cause,
        message,
    } in left_out
    {
        let part = entry.part.title(entry.is_aside());
        let start: Vec<&str> = message.lines().take(2).collect();
        writeln!(
            text,
            "{part}: {}: {}: {}",
            entry.name,
            cause.description(),
            start.join(" ")
        )?;
    }
    std::fs::write(file, text)?;
    if left_out.is_empty() {
        return Ok(());
    }
    println!("\nFiles that are left out. {} says why.\n", file.display());
    println!(
        "| Corpus | {} |",
        Cause::ALL.map(Cause::description).join(" | ")
    );
    println!("|---{}|", "|--:".repeat(Cause::ALL.len()));
    for is_aside in [false, true] {
        for &part in &selection.parts {
            let causes: Vec<Cause> = left_out
                .iter()
                .filter(|file| file.entry.part == part && file.entry.is_aside() == is_aside)
                .map(|file| file.cause)
                .collect();
            if !causes.is_empty() {
                let count = |cause| causes.iter().filter(|&&found| found == cause).count();
                let counts = Cause::ALL.map(|cause| count(cause).to_string());
                println!("| {} | {} |", part.title(is_aside), counts.join(" | "));
            }
        }
    }
    Ok(())
}

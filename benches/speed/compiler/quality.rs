//! Counts what our code and LLVM's cost, kernel by kernel. These are counts, not times on a GPU.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result};
use wavekit::{Device, Input, Language, Options, Source};
use wavekit_formats::CodeObject;
use wavekit_formats::object::SymbolKind;

use super::corpus::{self, Entry};
use crate::geometric_mean;

#[derive(Clone, Copy, Default)]
struct Cost {
    /// Wave instructions over all launches; 0 for a kernel that the corpus does not launch.
    executed: u64,
    bytes: u64,
    vgprs: u64,
    waves: u32,
    scratch: u32,
}

struct Row {
    group: &'static str,
    name: String,
    ours: Cost,
    peer: Cost,
}

const COUNTS: [fn(&Cost) -> u64; 3] = [|cost| cost.executed, |cost| cost.bytes, |cost| cost.vgprs];

impl Row {
    fn ratio(&self, count: fn(&Cost) -> u64) -> Option<f64> {
        (count(&self.peer) > 0 && count(&self.ours) > 0).then(|| count(&self.ours) as f64 / count(&self.peer) as f64)
    }

    fn badness(&self) -> f64 {
        geometric_mean(&COUNTS.into_iter().filter_map(|count| self.ratio(count)).collect::<Vec<_>>())
    }
}

fn waves(vgprs: u32, sgprs: u32) -> u32 {
    (256 / vgprs.max(1).next_multiple_of(4)).min([80, 88, 100].iter().filter(|&&most| sgprs <= most).count() as u32 + 7)
}

fn costs(entry: &Entry, device: &Device, object: &[u8]) -> Result<BTreeMap<String, Cost>> {
    let file = CodeObject::parse(object)?;
    let kernels = file.metadata()?.map(|metadata| metadata.kernels).unwrap_or_default();
    let functions = file.symbols()?.into_iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let mut sizes: BTreeMap<String, u64> = functions.map(|symbol| (symbol.name.to_string(), symbol.size)).collect();
    let mut costs = BTreeMap::new();
    for kernel in &kernels {
        let (bytes, vgprs) = (sizes.remove(&kernel.name).unwrap_or(0), kernel.vgpr_count.into());
        let (waves, scratch) = (waves(kernel.vgpr_count, kernel.sgpr_count), kernel.private_segment_fixed_size);
        costs.insert(kernel.name.clone(), Cost { executed: 0, bytes, vgprs, waves, scratch });
    }
    // The kernels share the cost of the other functions, so that it does not matter who inlines what.
    costs.values_mut().for_each(|cost| cost.bytes += sizes.values().sum::<u64>() / kernels.len() as u64);
    if entry.launches.is_empty() {
        return Ok(costs);
    }
    let input = Input::Object { name: &entry.name, bytes: object };
    let module = device.load(&wavekit::build(&[input], &Options::new(device.target()))?.bytes)?;
    for launch in &entry.launches {
        let arguments = launch.arguments.iter().map(|argument| argument.on(device)).collect::<Result<Vec<_>>>()?;
        let stats = module.kernel(&launch.kernel)?.launch(launch.grid.clone()).args(arguments).run();
        let executed = stats.with_context(|| launch.kernel.clone())?.wave_instructions.unwrap_or(0);
        costs.entry(launch.kernel.clone()).or_default().executed += executed;
    }
    Ok(costs)
}

fn compare(entry: &Entry, device: &Device) -> Result<Vec<Row>> {
    let source = Source::new(&entry.name, Language::Ir, std::fs::read(entry.ir())?)?;
    let ours = wavekit_compiler::compile(&source, &Options::new(device.target()))?.bytes;
    let ours = costs(entry, device, &ours).context("our code")?;
    let peer = costs(entry, device, &std::fs::read(entry.llvm_object())?).context("LLVM's code")?;
    let row = |(kernel, peer): (String, Cost)| {
        let ours = *ours.get(&kernel).with_context(|| format!("we have no kernel {kernel}"))?;
        Ok(Row { group: entry.group, name: format!("{}: {kernel}", entry.name), ours, peer })
    };
    peer.into_iter().map(row).collect()
}

fn summarize(name: &str, rows: &[&Row]) {
    let mean = |count| match &rows.iter().filter_map(|row| row.ratio(count)).collect::<Vec<_>>()[..] {
        [] => "not run".to_owned(),
        ratios => format!("{:.3}", geometric_mean(ratios)),
    };
    let share = |rows: &[&Row], holds: fn(&Row) -> bool| {
        100.0 * rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64
    };
    let without_scratch: Vec<&Row> = rows.iter().copied().filter(|row| row.peer.scratch == 0).collect();
    println!(
        "| {name} | {} | {} | {:.1}% | {:.1}% |",
        rows.len(),
        COUNTS.map(mean).join(" | "),
        share(rows, |row| row.ours.waves >= row.peer.waves),
        share(&without_scratch, |row| row.ours.scratch == 0),
    );
}

pub fn report(entries: &[Entry]) -> Result<()> {
    let (device, mut rows) = (Device::open("emu:gfx900")?, Vec::new());
    for entry in entries {
        match compare(entry, &device) {
            Ok(more) => rows.extend(more),
            Err(error) => println!("left out: {}: {error:#}", entry.name),
        }
    }
    println!("Our code over LLVM's, as geometric means\n");
    println!("| Corpus | Kernels | Executed instructions | Code size | VGPRs | Occupancy no lower | No new scratch |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for group in rows.chunk_by(|a, b| a.group == b.group) {
        summarize(group[0].group, &group.iter().collect::<Vec<_>>());
    }
    summarize("all", &rows.iter().collect::<Vec<_>>());

    rows.sort_by(|a, b| b.badness().total_cmp(&a.badness()));
    let mut table = "| Kernel | Executed instructions | Bytes | VGPRs | Waves | Scratch |\n".to_owned();
    table += "|---|--:|--:|--:|--:|--:|\n";
    for Row { name, ours, peer, .. } in &rows {
        let counts = COUNTS.map(|count| format!("{} / {}", count(ours), count(peer))).join(" | ");
        let name: String = name.chars().take(120).collect();
        writeln!(table, "| {name} | {counts} | {} / {} | {} / {} |", ours.waves, peer.waves, ours.scratch, peer.scratch)?;
    }
    let all = corpus::folder().join("kernels.md");
    std::fs::write(&all, &table)?;
    println!("\nThe ten worst kernels, ours / LLVM's. {} has them all.\n", all.display());
    table.lines().take(12).for_each(|line| println!("{line}"));
    Ok(())
}

//! Counts what our code and LLVM's cost, kernel by kernel. These are counts and estimates, not times
//! on a GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Context, Result};
use wavekit::{Device, Input, Language, LaunchOptions, Options, Source, Target};
use wavekit_formats::CodeObject;
use wavekit_formats::metadata::Kernel;
use wavekit_formats::object::SymbolKind;
use wavekit_isa::Processor;

use super::corpus::{self, Entry};
use crate::geometric_mean;

#[derive(Clone, Copy, Default)]
struct Cost {
    /// Wave instructions over all launches; 0 for a kernel that the corpus does not launch.
    executed: u64,
    cycles: u64,
    bytes: u64,
    vgprs: u64,
    waves: u32,
    scratch: u32,
    /// Of what the launches left in their buffers.
    digest: u64,
}

struct Row {
    group: &'static str,
    name: String,
    ours: Cost,
    peer: Cost,
}

const COUNTS: [fn(&Cost) -> u64; 4] = [
    |cost| cost.executed,
    |cost| cost.cycles,
    |cost| cost.bytes,
    |cost| cost.vgprs,
];

impl Row {
    fn ratio(&self, count: fn(&Cost) -> u64) -> Option<f64> {
        (count(&self.peer) > 0 && count(&self.ours) > 0)
            .then(|| count(&self.ours) as f64 / count(&self.peer) as f64)
    }

    fn badness(&self) -> f64 {
        geometric_mean(
            &COUNTS
                .into_iter()
                .filter_map(|count| self.ratio(count))
                .collect::<Vec<_>>(),
        )
    }
}

/// As far as registers decide, which is all that a compiler does.
fn waves(processor: Processor, kernel: &Kernel) -> u32 {
    processor
        .waves_with_vgprs(kernel.vgpr_count, kernel.wavefront_size)
        .min(processor.waves_with_sgprs(kernel.sgpr_count))
}

/// Each function of a module, with the names that its body mentions.
fn references(ir: &str) -> BTreeMap<&str, Vec<&str>> {
    let names = |text| {
        let is_end = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
        str::split(text, '@')
            .skip(1)
            .filter_map(move |rest: &str| rest.split(is_end).next())
            .collect::<Vec<_>>()
    };
    let functions = ir
        .split("\ndefine ")
        .skip(1)
        .map(|text| names(text.split("\n}").next().unwrap_or_default()));
    functions
        .filter_map(|names| Some((*names.first()?, names)))
        .collect()
}

/// The bytes of a kernel and of all that it calls, so that it does not matter who inlines what.
fn code_size(
    kernel: &str,
    references: &BTreeMap<&str, Vec<&str>>,
    sizes: &BTreeMap<String, u64>,
) -> u64 {
    let mut reached = BTreeSet::new();
    let mut pending = vec![kernel];
    while let Some(name) = pending.pop() {
        pending.extend(
            references
                .get(name)
                .filter(|_| reached.insert(name))
                .into_iter()
                .flatten(),
        );
    }
    reached.into_iter().filter_map(|name| sizes.get(name)).sum()
}

fn costs(
    entry: &Entry,
    ir: &str,
    device: &Device,
    object: &[u8],
) -> Result<BTreeMap<String, Cost>> {
    let file = CodeObject::parse(object)?;
    let kernels = file
        .metadata()?
        .map(|metadata| metadata.kernels)
        .unwrap_or_default();
    let functions = file
        .symbols()?
        .into_iter()
        .filter(|symbol| symbol.kind == SymbolKind::Function);
    let sizes: BTreeMap<String, u64> = functions
        .map(|symbol| (symbol.name.to_string(), symbol.size))
        .collect();
    let mut costs = BTreeMap::new();
    let references = references(ir);
    for kernel in &kernels {
        let bytes = code_size(&kernel.name, &references, &sizes);
        let vgprs = kernel.vgpr_count.into();
        let waves = waves(device.target().processor(), kernel);
        let scratch = kernel.private_segment_fixed_size;
        costs.insert(
            kernel.name.clone(),
            Cost {
                executed: 0,
                cycles: 0,
                bytes,
                vgprs,
                waves,
                scratch,
                digest: 0,
            },
        );
    }
    if entry.launches.is_empty() {
        return Ok(costs);
    }
    let input = Input::Object {
        name: &entry.name,
        bytes: object,
    };
    let module = device.load(&wavekit::build(&[input], &Options::new(device.target()))?.bytes)?;
    let mut options = LaunchOptions::default();
    options.cycles = true;
    for launch in &entry.launches {
        let mut buffers = Vec::new();
        let arguments = launch
            .arguments
            .iter()
            .map(|argument| argument.on(device, &mut buffers))
            .collect::<Result<Vec<_>>>()?;
        let stats = module
            .kernel(&launch.kernel)?
            .launch(launch.grid.clone())
            .args(arguments)
            .options(&options)
            .run()
            .with_context(|| launch.kernel.clone())?;
        let kinds = launch
            .arguments
            .iter()
            .filter(|argument| argument.is_buffer());
        let contents = kinds
            .zip(&buffers)
            .map(|(kind, buffer)| Ok(kind.without_padding(buffer.read()?)));
        let cost = costs.entry(launch.kernel.clone()).or_default();
        cost.executed += stats.wave_instructions.unwrap_or(0);
        cost.cycles += stats.wave_cycles.unwrap_or(0);
        cost.digest ^= BuildHasherDefault::<DefaultHasher>::default()
            .hash_one(contents.collect::<Result<Vec<_>>>()?);
    }
    Ok(costs)
}

fn compare(target: Target, entry: &Entry, device: &Device) -> Result<Vec<Row>> {
    let ir = std::fs::read_to_string(entry.ir(target))?;
    let source = Source::new(&entry.name, Language::Ir, ir.as_str())?;
    let ours = wavekit_compiler::compile(&source, &Options::new(target))?.bytes;
    let ours = costs(entry, &ir, device, &ours).context("our code")?;
    let peer = costs(
        entry,
        &ir,
        device,
        &std::fs::read(entry.llvm_object(target))?,
    )
    .context("LLVM's code")?;
    let row = |(kernel, peer): (String, Cost)| {
        let ours = *ours
            .get(&kernel)
            .with_context(|| format!("we have no kernel {kernel}"))?;
        Ok(Row {
            group: entry.group,
            name: format!("{}: {kernel}", entry.name),
            ours,
            peer,
        })
    };
    peer.into_iter().map(row).collect()
}

fn summarize(name: &str, rows: &[&Row]) {
    let mean = |count| match &rows
        .iter()
        .filter_map(|row| row.ratio(count))
        .collect::<Vec<_>>()[..]
    {
        [] => "not run".to_owned(),
        ratios => format!("{:.3}", geometric_mean(ratios)),
    };
    let share = |rows: &[&Row], holds: fn(&Row) -> bool| {
        100.0 * rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64
    };
    let without_scratch: Vec<&Row> = rows
        .iter()
        .copied()
        .filter(|row| row.peer.scratch == 0)
        .collect();
    println!(
        "| {name} | {} | {} | {:.1}% | {:.1}% |",
        rows.len(),
        COUNTS.map(mean).join(" | "),
        share(rows, |row| row.ours.waves >= row.peer.waves),
        share(&without_scratch, |row| row.ours.scratch == 0),
    );
}

pub fn report(target: Target, entries: &[Entry]) -> Result<()> {
    let device = Device::open(&format!("emu:{target}"))?;
    let mut rows = Vec::new();
    for entry in entries {
        match compare(target, entry, &device) {
            Ok(more) => rows.extend(more),
            Err(error) => println!("left out: {}: {error:#}", entry.name),
        }
    }
    println!("Our code over LLVM's, as geometric means\n");
    println!(
        "| Corpus | Kernels | Executed instructions | Estimated cycles | Code size | VGPRs | Occupancy no lower | No new scratch |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for group in rows.chunk_by(|a, b| a.group == b.group) {
        summarize(group[0].group, &group.iter().collect::<Vec<_>>());
    }
    summarize("all", &rows.iter().collect::<Vec<_>>());
    // Both may be right, since floats may be fused or approximated. docs/performance.md explains
    // those that are known.
    let differing = rows.iter().filter(|row| row.ours.digest != row.peer.digest);
    let differing: Vec<&str> = differing.map(|row| row.name.as_str()).collect();
    std::fs::write(
        corpus::folder(target).join("differing.txt"),
        differing.join("\n"),
    )?;
    println!(
        "\n{} kernels leave other bytes than LLVM's; differing.txt names them.",
        differing.len()
    );

    rows.sort_by(|a, b| b.badness().total_cmp(&a.badness()));
    let mut table =
        "| Kernel | Executed instructions | Estimated cycles | Bytes | VGPRs | Waves | Scratch |\n"
            .to_owned();
    table += "|---|--:|--:|--:|--:|--:|--:|\n";
    for Row {
        name, ours, peer, ..
    } in &rows
    {
        let counts = COUNTS
            .map(|count| format!("{} / {}", count(ours), count(peer)))
            .join(" | ");
        let name: String = name.chars().take(120).collect();
        writeln!(
            table,
            "| {name} | {counts} | {} / {} | {} / {} |",
            ours.waves, peer.waves, ours.scratch, peer.scratch
        )?;
    }
    let all = corpus::folder(target).join("kernels.md");
    std::fs::write(&all, &table)?;
    println!(
        "\nThe ten worst kernels, ours / LLVM's. {} has them all.\n",
        all.display()
    );
    table.lines().take(12).for_each(|line| println!("{line}"));
    Ok(())
}
